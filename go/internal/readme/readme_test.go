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
	if blocks := strings.Count(read(t, "README.md"), "```") / 2; blocks != 6 {
		t.Errorf("the README has %d code blocks, and six are tested", blocks)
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
	shell(t, fixture.Path(), block(t, "sh", "cmd/coracle"), "GFLOP/s")
}

func TestC(t *testing.T) {
	shell(t, fixture.Path(), block(t, "sh", "cmake"), "40 bytes of float32")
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

func TestGoFromANewModule(t *testing.T) {
	snippet := block(t, "go", "func classify")
	if !strings.Contains(read(t, "go", "paddle", "example_test.go"), snippet) {
		t.Error("the README's Go differs from the package's example")
	}
	parent := t.TempDir()
	folder := filepath.Join(parent, "app")
	program := `package main
import ("context"; "fmt"; "github.com/coracle-engine/coracle/go/paddle")
func main() { scores, err := classify("../coracle/examples/digits/model", make([]float32, 28*28)); fmt.Println(len(scores), err) }
` + snippet
	for _, err := range []error{
		os.Symlink(fixture.Path(), filepath.Join(parent, "coracle")), os.Mkdir(folder, 0o777),
		os.WriteFile(filepath.Join(folder, "main.go"), []byte(program), 0o666),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	shell(t, folder, "go mod init app\n"+block(t, "sh", "go mod edit")+"go run .", "10 <nil>")
}
