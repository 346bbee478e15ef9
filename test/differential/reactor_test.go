//go:build reactor

package differential

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	seed      = flag.Uint64("seed", 1, "seed of the pipelines")
	pipelines = flag.Int("pipelines", 20_000, "how many to run")
	record    = flag.Bool("record", false, "keep the first of them as the sample")
)

const sampleSize = 1000

func run(t *testing.T, input, program string, args ...string) string {
	var errors strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &errors
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", program, err, out[max(0, len(out)-2000):], &errors)
	}
	return string(out)
}

func TestAgainstReactor(t *testing.T) {
	dir := t.TempDir()
	classPath := dir + string(os.PathListSeparator) + filepath.Join(dir, "*")
	sources, _ := filepath.Glob("reactor/*.java")
	run(t, "", "mvn", "-q", "-B", "-f", "reactor/pom.xml", "dependency:copy-dependencies", "-DoutputDirectory="+dir)
	run(t, "", "javac", append([]string{"-cp", classPath, "-d", dir}, sources...)...)

	cases := newGenerator(*seed).cases(*pipelines)
	answers := run(t, strings.Join(cases, "\n"), "java", "-XX:TieredStopAtLevel=1", "-cp", classPath, "Harness")
	lines := slices.Collect(strings.Lines(answers))
	if len(lines) != len(cases) {
		t.Fatalf("%d cases got %d answers", len(cases), len(lines))
	}
	if *record {
		if err := os.WriteFile(sampleFile, []byte(strings.Join(lines[:sampleSize], "")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	compare(t, answers)
}
