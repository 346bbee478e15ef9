package contract

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// An export is an exported function or method of package flux.
type export struct {
	*ast.FuncDecl
	receiver string
}

func (e export) rowName() string {
	switch e.receiver {
	case "":
		return "flux." + e.Name.Name
	case "Flux":
		return e.Name.Name
	}
	return e.receiver + "." + e.Name.Name
}

func (e export) givesStream() bool {
	return e.Type.Results != nil && slices.Contains([]string{"Flux", "Mono"}, typeName(e.Type.Results.List[0].Type))
}

func typeName(expr ast.Expr) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(types.ExprString(expr), "*"), "[")
	return name
}

func declarations(t *testing.T, packages ...string) (found []ast.Decl) {
	for _, pkg := range packages {
		paths, _ := filepath.Glob("../../" + pkg + "/*.go")
		if len(paths) == 0 {
			t.Fatal("found no source of package", pkg)
		}
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			if !strings.HasSuffix(path, "_test.go") {
				found = append(found, file.Decls...)
			}
		}
	}
	return found
}

func exports(t *testing.T) (found []export) {
	for _, decl := range declarations(t, "flux") {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			e := export{FuncDecl: fn}
			if fn.Recv != nil {
				e.receiver = typeName(fn.Recv.List[0].Type)
			}
			if fn.Name.IsExported() && (e.receiver == "" || ast.IsExported(e.receiver)) {
				found = append(found, e)
			}
		}
	}
	return found
}

func listed(entries []entry, name string) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return strings.HasPrefix(e.name+"/", name+"/") })
}

func TestEveryOperatorHasARow(t *testing.T) {
	for _, e := range exports(t) {
		if !e.givesStream() {
			continue
		}
		if !listed(rows, e.rowName()) {
			t.Errorf("no row(%q, ...)", e.rowName())
		}
		for _, parameter := range e.Type.Params.List {
			if _, isFunc := parameter.Type.(*ast.FuncType); isFunc && !listed(rejections, e.rowName()) {
				t.Errorf("no rejects(%q, %q, ...) for a nil function", e.rowName(), parameter.Names[0].Name)
			}
		}
	}
}

// A method with no type parameter of its own is compiled for every element
// type, used or not, with all that it calls. Only an interface is worth that.
func TestEveryMethodOutsideAnInterfaceIsGeneric(t *testing.T) {
	for _, e := range exports(t) {
		if (e.receiver == "Flux" || e.receiver == "Mono") && e.Name.Name != "Subscribe" && e.Name.Name != "Discarded" && e.Type.TypeParams == nil {
			t.Errorf("%s.%s needs a type parameter; [_ Lazy] will do", e.receiver, e.Name.Name)
		}
	}
}

func TestCoreImportsOnlyTheStandardLibrary(t *testing.T) {
	const foreign = `{{if not (or .Standard .Module.Main)}}{{.ImportPath}} {{end}}`
	out, err := exec.Command("go", "list", "-C", "../..", "-deps", "-f", foreign, "./flux", "./fluxtest").CombinedOutput()
	if err != nil || strings.TrimSpace(string(out)) != "" {
		t.Errorf("the core imports: %s (%v)", out, err)
	}
}

// Rule 12. Sentinel errors, type descriptors and the table of small integers are the
// only values that cannot be constants.
func TestCoreHasNoMutableGlobals(t *testing.T) {
	for _, decl := range declarations(t, "flux", "operators", "sink", "scheduler", "reactive", "internal/stream") {
		if general, ok := decl.(*ast.GenDecl); ok && general.Tok == token.VAR {
			for _, spec := range general.Specs {
				v := spec.(*ast.ValueSpec)
				name := strings.ToLower(v.Names[0].Name)
				isType := len(v.Values) > 0 && strings.HasPrefix(types.ExprString(v.Values[0]), "reflect.TypeFor[")
				if name != "_" && name != "firstintegers" && !strings.HasPrefix(name, "err") && !isType {
					t.Errorf("%s is a global variable", v.Names[0])
				}
			}
		}
	}
}
