package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
)

func TestDocumentFetchesNoModelThatItDoesNotNeed(t *testing.T) {
	t.Setenv("CORACLE_CACHE", t.TempDir())
	t.Setenv("PADDLE_PDX_CACHE_HOME", t.TempDir())
	sample := fixture.Path("docs", "document.pdf")
	expect(t, true, []string{"document", sample}, "# Mill Lane footbridge\n")
	expect(t, false, []string{"document", sample, "--force-ocr"}, "downloads are switched off")
}

func TestWhereDocumentsGo(t *testing.T) {
	fixture.UseToyCache(t)
	folder := t.TempDir()
	in := func(name string) string { return filepath.Join(folder, name) }
	read := func(name string) string { return string(fixture.Must(os.ReadFile(in(name)))(t)) }
	sample := fixture.Write(t, fixture.Must(os.ReadFile(fixture.Path("docs", "document.pdf")))(t), in("a b.pdf"))
	scan := fixture.Write(t, fixture.Page("RGB"), in("scan.png"))

	expect(t, true, []string{"document", sample, scan, "--output", in("out"), "--draw", in("drawn")}, in("out/scan.md"))
	fixture.Contains(t, read("out/a b.md"), "(a%20b-picture1.png)")
	fixture.Equal(t, []string{read("out/a b-picture1.png")[1:4], read("drawn/scan.png")[1:4], read("out/scan.md")}, []string{"PNG", "PNG", "RGB\n"})
	expect(t, true, []string{"document", sample, scan, "--format", "csv", "-o", folder}, "scan.png: no table was found")
	fixture.Contains(t, read("a b-table1.csv"), "Repair,Days,Cost\n")
	expect(t, true, []string{"document", scan, "-o", in("scan.hocr")})
	fixture.Contains(t, read("scan.hocr"), ">RGB</span>")
	expect(t, true, []string{"document", sample, "--format", "pdf", "-o", folder}, "a b-2.pdf")

	fixture.Write(t, "my own", in("scan.md"))
	expect(t, true, []string{"document", scan, "-o", folder}, "scan.md is not replaced")
	expect(t, true, []string{"document", folder, "--format", "pdf", "-o", folder}, "skipped as an earlier result: a b-2.pdf")

	expect(t, false, []string{"document", scan, "-o", in("a.docx")}, "name one with --format")
	expect(t, false, []string{"document", sample, "-o", sample}, "is an input")
	expect(t, false, []string{"document", sample, scan, "-o", in("both.md")}, "must name a folder")
	expect(t, false, []string{"document", sample, "--format", "docx"}, "choose from")
	expect(t, false, []string{"document", in("absent.png"), scan, "--json"}, `{"error":"no such file`, `"kind":"paragraph"`, "1 of 2 pictures failed")
}
