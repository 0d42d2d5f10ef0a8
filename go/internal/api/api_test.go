// Package api holds the public Go packages and the server's routes to their committed lists.
package api

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/internal/held"
)

func show(node any) string {
	var text bytes.Buffer
	_ = printer.Fprint(&text, token.NewFileSet(), node)
	return strings.Join(strings.Fields(text.String()), " ")
}

// receiverOf gives "Type." for a method, and otherwise nothing.
func receiverOf(f *ast.FuncDecl) string {
	if f.Recv == nil {
		return ""
	}
	return strings.TrimPrefix(show(f.Recv.List[0].Type), "*") + "."
}

// declarations lists a file's exported names, each followed by its declaration on one line.
func declarations(file *ast.File) (lines []string) {
	ast.FileExports(file)
	ast.Inspect(file, func(node ast.Node) bool {
		switch d := node.(type) {
		case *ast.FuncDecl:
			if name := receiverOf(d) + d.Name.Name; ast.IsExported(name) {
				lines = append(lines, name+" "+show(d.Type))
			}
		case *ast.TypeSpec:
			lines = append(lines, d.Name.Name+" type "+show(d.Type))
		case *ast.ValueSpec:
			for _, name := range d.Names {
				lines = append(lines, name.Name+" value")
			}
		default:
			return true
		}
		return false
	})
	return lines
}

// undocumented lists a file's exported functions and types that have no comment.
func undocumented(file *ast.File) (names []string) {
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Doc == nil && f.Name.IsExported() && ast.IsExported(receiverOf(f)+f.Name.Name) {
			names = append(names, receiverOf(f)+f.Name.Name)
		}
		if g, ok := declaration.(*ast.GenDecl); ok && g.Doc == nil && g.Tok == token.TYPE {
			for _, spec := range g.Specs {
				if t := spec.(*ast.TypeSpec); t.Doc == nil && t.Name.IsExported() {
					names = append(names, t.Name.Name)
				}
			}
		}
	}
	return names
}

func TestPublicNamesAreListedDocumentedAndTested(t *testing.T) {
	for _, name := range []string{"paddle", "goapi", "vision", "hub", "kernel", "buffer", "server", "server/grpcserver", "pages", "document"} {
		var lines []string
		var tests []byte
		for _, path := range fixture.Must(filepath.Glob(fixture.Path("go", name, "*.go")))(t) {
			if source := fixture.Must(os.ReadFile(path))(t); strings.HasSuffix(path, "_test.go") {
				tests = append(tests, source...)
			} else {
				lines = append(lines, declarations(fixture.Must(parser.ParseFile(token.NewFileSet(), path, source, 0))(t))...)
				if names := undocumented(fixture.Must(parser.ParseFile(token.NewFileSet(), path, source, parser.ParseComments))(t)); names != nil {
					t.Errorf("%s does not document %v", path, names)
				}
			}
		}
		slices.Sort(lines)
		listed := []byte(strings.Join(lines, "\n") + "\n")
		if *held.Update {
			if err := os.WriteFile(filepath.Base(name)+".txt", listed, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(listed, fixture.Must(os.ReadFile(filepath.Base(name)+".txt"))(t)) {
			t.Errorf("go/%s differs from its list; if that is meant, run scripts/compatibility.sh --update", name)
		}
		for _, line := range lines {
			qualified, rest, _ := strings.Cut(line, " ")
			use := regexp.MustCompile(`(\.|Is\(err, )` + qualified[strings.LastIndex(qualified, ".")+1:] + `\b`)
			if !strings.HasPrefix(rest, "type") && !use.Match(tests) {
				t.Errorf("no test of go/%s uses %s", name, qualified)
			}
		}
	}
}

func TestEveryNameOfThePredictorAPIIsInAnExample(t *testing.T) {
	var examples []byte
	for _, path := range fixture.Must(filepath.Glob(fixture.Path("go", "paddle", "example*_test.go")))(t) {
		examples = append(examples, fixture.Must(os.ReadFile(path))(t)...)
	}
	for _, name := range []string{"analysis_config.go", "predictor.go", "predictor_run.go", "reflection.go", "zero_copy_tensor.go"} {
		file := fixture.Must(parser.ParseFile(token.NewFileSet(), fixture.Path("go", "paddle", name), nil, 0))(t)
		for _, line := range declarations(file) {
			qualified, _, _ := strings.Cut(line, " ")
			use := regexp.MustCompile(`(\.|func Example)` + qualified[strings.LastIndex(qualified, ".")+1:] + `\b`)
			if !use.Match(examples) {
				t.Errorf("no example uses %s", qualified)
			}
		}
	}
}
