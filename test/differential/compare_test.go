package differential

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const sampleFile = "testdata/reactor.tsv"

// compare runs each line that the Java harness wrote: pipeline, script, Reactor's
// trace and, where our contract calls for another, that trace and the reasons.
// Sluice must give the last trace exactly.
func compare(t *testing.T, answers string) {
	uses, differences := map[string]int{}, map[string]int{}
	var cases, same int
	var failures []string
	for line := range strings.Lines(answers) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		pipeline, _ := parse(strings.Fields(fields[0]))
		pipeline.count(uses)
		cases++
		want, report := fields[2], fields[0]+"\nscript:   "+fields[1]+"\nReactor:  "+fields[2]
		if len(fields) == 3 {
			same++
		} else {
			want, report = fields[3], report+"\ncontract: "+fields[3]+" ("+fields[4]+")"
			for name := range strings.FieldsSeq(fields[4]) {
				differences[name]++
			}
		}
		if got := trace(t, pipeline, fields[1]); got != want {
			failures = append(failures, report+"\nSluice:   "+got)
		}
	}
	// The shortest are the easiest to understand.
	slices.SortFunc(failures, func(a, b string) int { return strings.Index(a, "\n") - strings.Index(b, "\n") })
	if len(failures) > 0 {
		t.Fatalf("%d of %d pipelines differ, among them:\n%s", len(failures), cases, strings.Join(failures[:min(len(failures), 12)], "\n\n"))
	}
	for name := range operators {
		if uses[name] == 0 {
			t.Errorf("no pipeline has %s: record the sample again", name)
		}
	}
	t.Logf("%d pipelines of %d kinds of stage: %d as on Reactor, the rest by the contract: %v", cases, len(uses), same, differences)
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestRecordedSample(t *testing.T) { compare(t, read(t, sampleFile)) }

func TestEachDifferenceIsDocumented(t *testing.T) {
	page := read(t, "../../docs/testing.md")
	names := regexp.MustCompile(`(?m)^  ([A-Z_]+),`).FindAllStringSubmatch(read(t, "reactor/Difference.java"), -1)
	if len(names) == 0 {
		t.Fatal("found no differences")
	}
	for _, name := range names {
		if !strings.Contains(page, "`"+name[1]+"`") {
			t.Errorf("docs/testing.md does not list %s", name[1])
		}
	}
}
