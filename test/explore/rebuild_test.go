package explore

import (
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	cases = flag.String("cases", ".", "run only the cases that match")
	first = flag.String("seed", "0", "the first seed")
	seeds = flag.String("seeds", "100", "how many seeds to try for each case")
)

// explored are the packages whose atomics and locks become steps.
var explored = []string{"internal/demand", "internal/drain", "internal/queue", "internal/stream", "operators", "reactive", "scheduler", "sink"}

// instrument turns a file's atomics, locks and go statements into the explorer's.
// It keeps the line numbers.
func instrument(t *testing.T, source string) string {
	const here = `"github.com/sluice/sluice/cmd/sluice/test/explore`
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	inserts := map[token.Pos]string{}
	for node := range ast.Preorder(file) {
		if statement, ok := node.(*ast.GoStmt); ok {
			inserts[file.Name.End()] = "; import " + here + `"`
			inserts[statement.Go], inserts[statement.Call.Pos()] = "explore.Go(func() { /*", "*/"
			inserts[statement.End()] = "})"
		}
	}
	for _, pos := range slices.Backward(slices.Sorted(maps.Keys(inserts))) {
		at := pos - file.FileStart
		source = source[:at] + inserts[pos] + source[at:]
	}
	return strings.NewReplacer(`"sync"`, here+`/sync"`, `"sync/atomic"`, here+`/atomic"`).Replace(source)
}

// A plant is a bug that is put into the real code on purpose.
type plant struct{ file, sound, broken string }

// rebuild runs the tests of ./cases on the real code, seen through an overlay.
func rebuild(t *testing.T, bug plant, args ...string) (string, error) {
	dir, replace := t.TempDir(), map[string]string{}
	write := func(name string, content []byte) string {
		name = filepath.Join(dir, strings.ReplaceAll(name, "/", "_"))
		if err := os.WriteFile(name, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}
	// The cases are read too, so that the test cache knows of them.
	for _, pkg := range append([]string{"test/explore/cases"}, explored...) {
		paths, _ := filepath.Glob("../../" + pkg + "/*.go")
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			name, text := strings.TrimPrefix(filepath.ToSlash(path), "../../"), instrument(t, string(source))
			if name == bug.file {
				if strings.Count(text, bug.sound) != 1 {
					t.Fatalf("%s must have %q once", name, bug.sound)
				}
				text = strings.Replace(text, bug.sound, bug.broken, 1)
			}
			replace[path] = write(name, []byte(text))
		}
	}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": replace})
	build := []string{"test", "-tags=explore", "-vet=off", "-count=1", "-v", "-overlay=" + write("overlay.json", overlay)}
	out, err := exec.Command("go", append(build, args...)...).CombinedOutput()
	return string(out), err
}

func TestRealCode(t *testing.T) {
	out, err := rebuild(t, plant{}, "./cases", "-run", *cases, "-seed", *first, "-seeds", *seeds)
	if t.Log("\n" + out); err != nil {
		t.Fatal(err)
	}
}

func TestPlantedBugsAreFound(t *testing.T) {
	for name, c := range map[string]struct {
		plant
		test, want string
	}{
		"Leave frees the loop with a plain store": {
			plant{"internal/drain/loop.go", "l.wip.Load() == 1 && l.wip.CompareAndSwap(1, 0) {", "l.wip.Load() == 1 { l.wip.Store(0)"},
			"TestDrain", "lost wake-up",
		},
		"Unlock forgets those who are parked": {
			plant{"internal/queue/lock.go", "l.state.Swap(awaited)", "l.state.Swap(taken)"},
			"TestLock", "deadlock",
		},
		"Peek reads past the end of a ring": {
			plant{"internal/queue/spsc.go", "end = min(end, next.first)", ""},
			"TestSPSC", "want the items",
		},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := rebuild(t, c.plant, "./cases", "-run", c.test)
			seed := regexp.MustCompile(`seed (\d+): ` + c.want + `.*\n.*`).FindStringSubmatch(out)
			if err == nil || !regexp.MustCompile(`execution \d+: `+c.want).MatchString(out) || seed == nil {
				t.Fatalf("want both the search and a seed to find %q, got:\n%s", c.want, out)
			}
			if again, _ := rebuild(t, c.plant, "./cases", "-run", c.test, "-seed", seed[1], "-seeds", "1"); !strings.Contains(again, seed[0]) {
				t.Errorf("want the replay to give\n%s\ngot:\n%s", seed[0], again)
			}
		})
	}
}
