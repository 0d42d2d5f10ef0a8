// Package readme runs what the README tells users to run.
package readme

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
)

func read(t *testing.T, path ...string) string {
	return string(fixture.Must(os.ReadFile(fixture.Path(path...)))(t))
}

// block returns the README's code block in this language that holds the given text.
func block(t *testing.T, language, part string) string {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, "README.md"), -1) {
		if strings.Contains(match[1], part) {
			return match[1]
		}
	}
	t.Fatalf("the README has no %s block with %q", language, part)
	return ""
}

func shell(t *testing.T, folder, script, want string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "bash", "-ec", script)
	command.Dir = folder
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\nended with %v:\n%s", script, err, output)
	}
	if !strings.Contains(string(output), want) {
		t.Fatalf("%s\nwant %q, got:\n%s", script, want, output)
	}
}

func TestEveryBlockIsCoveredHere(t *testing.T) {
	if blocks := strings.Count(read(t, "README.md"), "```") / 2; blocks != 11 {
		t.Errorf("the README has %d code blocks, and eleven are tested", blocks)
	}
}

func TestFirstCommands(t *testing.T) {
	commands := strings.Split(block(t, "sh", "examples/digits "), "\n")
	shell(t, fixture.Path(), commands[0], "Coracle reads: 2718281828")
	if !strings.HasPrefix(commands[1], "scripts/test.sh") { // which is what runs this test
		t.Errorf("the second command is %q", commands[1])
	}
}

func TestCommandLine(t *testing.T) {
	shell(t, fixture.Path(), block(t, "sh", "coracle bench"), "GFLOP/s")
}

func TestTheDocument(t *testing.T) {
	command := exec.CommandContext(t.Context(), "bash", "-ec", block(t, "sh", "coracle document"))
	command.Dir = fixture.Path()
	shown := strings.ReplaceAll(regexp.QuoteMeta(block(t, "markdown", "#")), " …", " .*")
	if printed := fixture.Must(command.Output())(t); !regexp.MustCompile("^" + shown + "$").Match(printed) {
		t.Errorf("it prints:\n%s", printed)
	}
}

// newProject makes an empty folder beside a link to the clone, and saves the README's copy of an example in it.
func newProject(t *testing.T, language, part string) string {
	file := "main." + language
	program := block(t, language, part)
	if _, example, _ := strings.Cut(read(t, "examples", "tensors", language, file), "\n"); program != example {
		t.Errorf("the README's %s differs from the example", file)
	}
	parent := t.TempDir()
	if err := os.Symlink(fixture.Path(), filepath.Join(parent, "coracle")); err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(fixture.Write(t, program, parent, "app", file))
}

// printed is what the README says that both programs print.
func printed(t *testing.T) string {
	return regexp.MustCompile("`(a one, .*?)`").FindStringSubmatch(read(t, "README.md"))[1]
}

func TestGoFromANewModule(t *testing.T) {
	shell(t, newProject(t, "go", "BindInput"), block(t, "sh", "go mod tidy"), printed(t))
}

func TestCFromANewProject(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	// With -P, CMake meets the clone under its own path, and not the link's.
	shell(t, newProject(t, "c", "PD_BindZeroCopyInput"), "set -P\n"+block(t, "sh", "pkg-config"), printed(t))
	shell(t, fixture.Path(), block(t, "sh", "run_model"), "40 bytes of float32")
}

// The official models are played by stand-ins, in a cache of the test's own.
func TestOCR(t *testing.T) {
	if !strings.Contains(read(t, "examples", "ocr", "main.go"), block(t, "go", "func read")) {
		t.Error("the README's OCR differs from the example")
	}
	fixture.UseToyCache(t)
	t.Setenv("PICTURE", fixture.Write(t, fixture.Page("RGB"), t.TempDir(), "page.png"))
	shell(t, fixture.Path(), `go run ./examples/ocr "$PICTURE"`, "] RGB")
}

func TestTheModelSnippetIsThePackagesExample(t *testing.T) {
	if !strings.Contains(read(t, "go", "paddle", "example_test.go"), block(t, "go", "func classify")) {
		t.Error("the README's Go differs from the package's example")
	}
}
