package docs_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

var (
	messageTable = regexp.MustCompile(`(?s)\| It says \|.*?\n(\n|$)`)
	firstCell    = regexp.MustCompile("(?m)^\\| `(.*?)` \\|")
	betweenParts = regexp.MustCompile(" … |`, `")
)

func TestQuotedMessagesAreInTheCode(t *testing.T) {
	var code strings.Builder
	for path, source := range readAll(t, ".go") {
		if !strings.HasSuffix(path, "_test.go") {
			code.WriteString(source)
		}
	}
	page, err := os.ReadFile("troubleshooting.md")
	check(t, err)
	cells := firstCell.FindAllStringSubmatch(strings.Join(messageTable.FindAllString(string(page), -1), ""), -1)
	if len(cells) == 0 {
		t.Fatal("the page quotes no message")
	}
	for _, cell := range cells {
		for _, part := range betweenParts.Split(cell[1], -1) {
			if !strings.Contains(code.String(), part) {
				t.Errorf("no code says %q", part)
			}
		}
	}
}
