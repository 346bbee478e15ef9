// Package docs_test keeps the Markdown files true to the code.
package docs_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = ".."

var (
	goBlock   = regexp.MustCompile("(?ms)^[ \t]*```go[ \t]*\n(.*?)^[ \t]*```")
	anyBlock  = regexp.MustCompile("(?ms)^[ \t]*```.*?^[ \t]*```|`[^`\n]*`")
	localLink = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)
	program   = regexp.MustCompile(`(?m)^\s*package main$`)
)

// Every Go block is a whole program that compiles, or an excerpt of a Go file.
func TestGoBlocksCompile(t *testing.T) {
	var sources, programs []string
	for _, source := range readAll(t, ".go") {
		sources = append(sources, unindented(source))
	}
	for path, page := range readAll(t, ".md") {
		for _, match := range goBlock.FindAllStringSubmatchIndex(page, -1) {
			code, line := page[match[2]:match[3]], 1+strings.Count(page[:match[2]], "\n")
			if program.MatchString(code) {
				// The directive makes the compiler's messages point into the page.
				programs = append(programs, fmt.Sprintf("//line %s:%d\n%s", path, line, code))
				continue
			}
			excerpt := unindented(code)
			if !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, excerpt) }) {
				t.Errorf("%s:%d: this block is neither a whole program nor an excerpt of a Go file", path, line)
			}
		}
	}
	if len(programs) > 0 {
		compile(t, programs)
	}
}

func TestLinksLeadToFiles(t *testing.T) {
	for path, page := range readAll(t, ".md") {
		for _, match := range localLink.FindAllStringSubmatch(anyBlock.ReplaceAllString(page, ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), match[1])); err != nil {
				t.Errorf("%s: broken link: %v", path, err)
			}
		}
	}
}

// compile builds the programs as packages of this module, without writing into it.
func compile(t *testing.T, programs []string) {
	t.Helper()
	scratch := t.TempDir()
	overlay := filepath.Join(scratch, "overlay.json")
	args := []string{"build", "-overlay", overlay, "-o", os.DevNull}
	files := map[string]string{}
	for i, code := range programs {
		name := fmt.Sprint("program", i)
		file := filepath.Join(scratch, name+".go")
		check(t, os.WriteFile(file, []byte(code), 0o600))
		files[filepath.Join(name, "main.go")] = file
		args = append(args, "./"+name)
	}
	config, err := json.Marshal(map[string]map[string]string{"Replace": files})
	check(t, err)
	check(t, os.WriteFile(overlay, config, 0o600))
	if out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// readAll returns the repository's files that have the extension, by path.
func readAll(t *testing.T, extension string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case filepath.Ext(path) != extension:
			return nil
		}
		content, err := os.ReadFile(path)
		files[path] = string(content)
		return err
	}))
	return files
}

// unindented puts a line end on both sides of each line, so that only whole lines match.
func unindented(code string) string {
	var lines strings.Builder
	lines.WriteByte('\n')
	for line := range strings.Lines(code) {
		lines.WriteString(strings.TrimSpace(line) + "\n")
	}
	return lines.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
