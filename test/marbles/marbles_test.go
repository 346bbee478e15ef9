package marbles

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the page and its pictures again")

const docs = "../../docs"

const preface = `# Marble diagrams

Each picture is drawn from a real run in virtual time. Inputs are above the operator and results below it. Under each
stream is its demand: what its subscriber asked for.

| Sign | Meaning |
|---|---|
| A marble | An item. An input's item waits until it is requested. |
| A dashed marble | An item that reached the [discard hook](contract.md#discards) |
| A bar, a red cross, two slashes | Completion, an error, a cancel |
| +2, all | Requested in that second |
| Green height | Demand left at the end of the second: one to three, or more |

A test fails when a picture is stale; ` + "`go test -C test ./marbles -update`" + ` writes this page again.
For the other operators see [Which operator do I need?](operators.md)
`

// everyday lists the operators that must have a picture.
const everyday = `BlockFirst BlockLast Buffer BufferTimeout Cache CollectList CombineLatest Concat ConcatMap ConcatWith
Count Create DefaultIfEmpty Defer DelayElements Distinct DistinctUntilChanged DoFinally DoOnComplete DoOnError DoOnNext
DoOnSubscribe Empty Error Filter FlatMap FlatMapSlice Ordered From FromSlice FromSeq Generate GroupBy Interval Just
LimitRate Log Map Merge MergeWith Next sink.Buffer sink.Unbounded sink.Drop sink.Latest OnErrorMap OnErrorResume
OnErrorReturn PublishOn Range Reduce Retry Backoff Share Skip Subscribe SubscribeOn SwitchIfEmpty SwitchMap Take
TakeUntil TakeWhile Then Timeout Transform Zip ZipWith`

var word = regexp.MustCompile(`[\w.]+`)

func TestEverydayOperatorsHaveAPicture(t *testing.T) {
	var drawn []string
	for _, family := range families {
		for _, d := range family.diagrams {
			drawn = append(drawn, word.FindAllString(d.code, -1)...)
		}
	}
	for name := range strings.FieldsSeq(everyday) {
		if !slices.Contains(drawn, name) {
			t.Errorf("%s has no picture", name)
		}
	}
}

func TestPicturesAreFresh(t *testing.T) {
	files := map[string]string{}
	page := preface
	for _, family := range families {
		page += "\n## " + family.name + "\n"
		for _, d := range family.diagrams {
			file := "marbles/" + strings.ToLower(strings.Join(word.FindAllString(d.title, -1), "-")) + ".svg"
			files[file] = draw(d.code, record(t, d.play))
			page += fmt.Sprintf("\n### %s\n\n%s\n\n![%s](%s)\n", d.title, d.note, d.code, file)
		}
	}
	files["marbles.md"] = page

	if *update {
		must(t, os.RemoveAll(filepath.Join(docs, "marbles")))
		must(t, os.Mkdir(filepath.Join(docs, "marbles"), 0o750))
	}
	for file, want := range files {
		path := filepath.Join(docs, file)
		if *update {
			must(t, os.WriteFile(path, []byte(want), 0o600))
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("docs/%s is stale or missing: run go test -C test ./marbles -update", file)
		}
	}
	found, err := os.ReadDir(filepath.Join(docs, "marbles"))
	must(t, err)
	for _, entry := range found {
		if files["marbles/"+entry.Name()] == "" {
			t.Errorf("docs/marbles/%s is drawn by no run", entry.Name())
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
