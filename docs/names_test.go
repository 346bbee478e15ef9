package docs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeSpan = regexp.MustCompile("`[^`]+`")
	exported = regexp.MustCompile(`\b[A-Z]\w+`)
)

// Every exported name in the second column of the operator pages is declared.
func TestOperatorPagesNameWhatExists(t *testing.T) {
	declared := declaredNames(t, "flux", "sink", "scheduler", "reactive")
	for _, page := range []string{"operators.md", "from-reactor.md", "from-rxgo.md"} {
		for _, row := range tableRows(t, page) {
			for _, name := range exported.FindAllString(strings.Join(codeSpan.FindAllString(row[1], -1), " "), -1) {
				if !declared[name] {
					t.Errorf("%s: %s does not exist", page, name)
				}
			}
		}
	}
}

func TestEveryNameOfReactorIsMapped(t *testing.T) {
	names := map[string]bool{}
	for _, row := range tableRows(t, "from-reactor.md") {
		names[row[0]] = true
	}
	if len(names) != 184 {
		t.Errorf("%d names are mapped, want 184", len(names))
	}
}

// tableRows returns the cells of a page's two-column tables, without their heads.
func tableRows(t *testing.T, page string) (rows [][]string) {
	text, err := os.ReadFile(page)
	check(t, err)
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "|-") {
			rows = rows[:len(rows)-1]
		} else if strings.HasPrefix(line, "|") {
			rows = append(rows, strings.Split(line, "|")[1:3])
		}
	}
	return rows
}

func declaredNames(t *testing.T, packages ...string) map[string]bool {
	names := map[string]bool{}
	declare := func(idents ...*ast.Ident) {
		for _, ident := range idents {
			names[ident.Name] = true
		}
	}
	for path, source := range readAll(t, ".go") {
		if strings.HasSuffix(path, "_test.go") || !slices.Contains(packages, filepath.Base(filepath.Dir(path))) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
		check(t, err)
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.FuncDecl:
				declare(node.Name)
			case *ast.TypeSpec:
				declare(node.Name)
			case *ast.ValueSpec:
				declare(node.Names...)
			case *ast.Field:
				declare(node.Names...)
			}
		}
	}
	return names
}
