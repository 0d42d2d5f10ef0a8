package main

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/vision"
)

func TestModelsByName(t *testing.T) {
	fixture.UseToyCache(t)
	expect(t, true, []string{"pull", "PP-OCRv6_small_rec"}, "PP-OCRv6_small_rec\n")
	expect(t, true, []string{"inspect", "PaddlePaddle/PP-OCRv6_small_det"}, "conv2d")
	expect(t, false, []string{"bench", "Absent"}, "there is no folder Absent", "downloads are switched off")
	expect(t, false, []string{"bench", "models/Absent"}, "models/Absent")
}

func TestOCRGoesOnPastABadPicture(t *testing.T) {
	fixture.UseToyCache(t)
	folder := t.TempDir()
	original := fixture.Write(t, fixture.Page("RGB", "GB"), folder, "a.png")
	fixture.Write(t, "%PDF-1.4", folder, "b.pdf")
	fixture.Write(t, fixture.Page("BR"), folder, "inner", "a.scan")
	fixture.Write(t, "not a picture", folder, "notes.txt")
	expect(t, false, []string{"ocr", folder, "--draw", folder}, "a.png <==\nRGB\nGB\n", "b.pdf: the PDF is damaged", "skipped as not a picture or PDF: notes.txt", "is not Coracle's to replace", "a.scan <==\nBR\n", "1 of 3 pictures failed")
	if !bytes.Equal(fixture.Must(os.ReadFile(original))(t), fixture.Page("RGB", "GB")) {
		t.Error("a drawing replaced its picture")
	}
	for name, height := range map[string]int{"a-2.png": 112, "a-3.png": 64} {
		if drawn := fixture.Must(vision.ReadFile(filepath.Join(folder, name)))(t); drawn.Bounds().Dy() != height {
			t.Errorf("%s is %v", name, drawn.Bounds())
		}
	}
	expect(t, false, []string{"ocr", t.TempDir()}, "no pictures")
}

func TestOCRFromStandardInputToJSON(t *testing.T) {
	fixture.UseToyCache(t)
	var output strings.Builder
	command := rootCommand()
	command.SetIn(bytes.NewReader(fixture.Page("RGB")))
	command.SetOut(&output)
	command.SetArgs([]string{"ocr", "--json"})
	err := command.ExecuteContext(t.Context())
	fixture.Equal(t, err, nil)
	if got := output.String(); !strings.HasPrefix(got, `{"file":"-","lines":[{"text":"RGB","score":`) {
		t.Errorf("it begins wrongly: %s", got)
	}
	if got := output.String(); !strings.HasSuffix(got, `"box":[[11,15],[108,15],[108,48],[11,48]]}]}`+"\n") {
		t.Errorf("it ends wrongly: %s", got)
	}
}

func TestTheOtherTasks(t *testing.T) {
	run := func(task, model, picture string, parts ...string) {
		expect(t, true, []string{task, fixture.Corpus(t, "models", model), fixture.Corpus(t, "images", picture), "--json", "--draw", t.TempDir()}, parts...)
	}
	run("classify", "PP-LCNet_x1_0_doc_ori", "page_a4.png", `"classes":[{"class":0,"label":"0"`)
	run("detect", "PP-DocLayoutV2", "document.jpg", `"objects":[{"box":[`)
	run("segment", "PP-HumanSegV2_lite", "face.jpg", `"class":1,"share":0.8`)
}

func TestEveryPageIsReadOrReported(t *testing.T) {
	fixture.UseToyCache(t)
	t.Setenv("CORACLE_PDF_PASSWORD", "")
	document, locked := fixture.Path("tests/fixtures/pages/three.pdf"), fixture.Path("tests/fixtures/pages/locked.pdf")
	expect(t, true, []string{"ocr", document, "--pages", "2-5", "--dpi", "72"}, "ends at page 3", "page 2 <==\nGB\n==>", "page 3 <==\nBR\n")
	expect(t, true, []string{"ocr", document, "--pages", "1", "--pages", "3", "--dpi", "72"}, "page 1 <==", "page 3 <==")
	expect(t, false, []string{"ocr", document, "--pages", "4-"}, "ends at page 3, before --pages 4-")
	expect(t, false, []string{"ocr", document, "--pages", "3-1"}, "count from 1", "Usage:")
	expect(t, false, []string{"ocr", locked, "--json"}, `{"error":"the PDF is encrypted, and needs a password; give it with --password`)
	expect(t, true, []string{"ocr", locked, "--password", "tide", "--dpi", "72", "--json", "--words"}, `"page":3,"pages":3}`, `{"dpi":72,`, `"words":[{"text":"BR"`)
	whole := fixture.Must(os.ReadFile(fixture.Path("tests/fixtures/pages/three.tiff")))(t)
	cut := fixture.Write(t, whole[:len(whole)*3/4], t.TempDir(), "cut.tif")
	expect(t, false, []string{"ocr", cut}, "page 2 <==\nGB\n", "cut.tif, page 3: the tiff picture is damaged", "1 of 3 pages failed")
}

func TestOneTaskAlone(t *testing.T) {
	fixture.UseToyCache(t)
	page := fixture.Write(t, fixture.Page("RGB", "GB"), t.TempDir(), "a.png")
	expect(t, true, []string{"ocr", page, "--detect-only", "--rec", "Absent"}, "--rec does nothing with --detect-only", "1.000 [[9 14] [110 14] [110 49] [9 49]]\n")
	expect(t, true, []string{"ocr", page, "--max-lines", "1", "--json"}, `"left_out":1`, "1 of 2 lines are left out")
	for _, boxes := range []string{"[[48, 24, 96, 40]]", "\ufeff" + `{"lines": [{"box": [[48, 24], [96, 24], [96, 40], [48, 40]]}]}` + "\r\n"} {
		expect(t, true, []string{"ocr", page, "--det", "Absent", "--json", "--boxes", fixture.Write(t, boxes, t.TempDir(), "b.json")}, `"lines":[{"text":"GB"`)
	}
	expect(t, true, []string{"ocr", page, "--json", "--boxes", fixture.Write(t, `{"lines": []}`, t.TempDir(), "blank.json")}, `"lines":[]`)
	document, found := fixture.Path("tests/fixtures/pages/three.pdf"), fixture.Write(t, `{"dpi": 72, "lines": []}`, t.TempDir(), "b.json")
	expect(t, true, []string{"ocr", document, "--json", "--boxes", found}, `"dpi":72`)
	expect(t, false, []string{"ocr", document, "--boxes", found, "--dpi", "144"}, "found at --dpi 72, not 144")
	expect(t, true, []string{"ocr", page, "--box-threshold", "0", "--font", "a.ttf"}, "selects the default, which is 0.6", "--font does nothing without --draw")
	expect(t, false, []string{"ocr", page, "--box-threshold", "1.5"}, "the box threshold is 1.5")
	expect(t, false, []string{"ocr", page, "--lang", "ru-RU"}, "eslav_PP-OCRv5_mobile_rec")
	expect(t, false, []string{"ocr", page, "--lang", "xx"}, "the codes are")
}

func TestLabelsCoverNothingAndOnlyDrawingsAreReplaced(t *testing.T) {
	fixture.UseToyCache(t)
	page, folder := fixture.Write(t, fixture.Page("RGB", "GB"), t.TempDir(), "a.png"), t.TempDir()
	for range 2 {
		expect(t, true, []string{"ocr", page, "--draw", folder})
	}
	fixture.Equal(t, len(fixture.Must(os.ReadDir(folder))(t)), 1)
	original, drawn := fixture.Must(vision.ReadFile(page))(t), fixture.Must(vision.ReadFile(filepath.Join(folder, "a.png")))(t)
	for i := range original.Bounds().Dx() * original.Bounds().Dy() {
		x, y := i%original.Bounds().Dx(), i/original.Bounds().Dx()
		if ink := color.RGBAModel.Convert(original.At(x, y)); ink != (color.RGBA{}) && ink != color.RGBAModel.Convert(drawn.At(x, y)) {
			t.Fatalf("the ink at %d, %d is covered", x, y)
		}
	}
}

func TestAnInterruptEndsTheWaitForStandardInput(t *testing.T) {
	fixture.UseToyCache(t)
	never, writer := io.Pipe()
	defer writer.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	go func() { _, _ = writer.Write([]byte("%")); interrupt() }()
	command := rootCommand()
	command.SetIn(never)
	command.SetArgs([]string{"ocr"})
	fixture.Equal(t, command.ExecuteContext(ctx), context.Canceled)
}

func TestEveryCommandFailsIfItsOutputIsLost(t *testing.T) {
	_, closed := io.Pipe()
	closed.Close()
	for _, arguments := range [][]string{{"--version"}, {"devices"}, {"inspect", fixture.Model("linear")}, {"completion", "bash"}} {
		var said strings.Builder
		command := rootCommand()
		command.SetOut(closed)
		command.SetErr(&said)
		command.SetArgs(arguments)
		fixture.Equal(t, execute(t.Context(), command), 1)
		fixture.Contains(t, said.String(), "the output cannot be written")
	}
}

func TestAMaskIsWrittenWithItsClasses(t *testing.T) {
	model, folder := fixture.Copy(t, "ink_finder", t.TempDir()), t.TempDir()
	fixture.Write(t, "Deploy: {transforms: [{type: Normalize, mean: 0, std: 0.5}]}", model, "deploy.yaml")
	expect(t, true, []string{"segment", model, fixture.Write(t, fixture.Page("RGB"), t.TempDir(), "a.png"), "--mask", folder, "--json"}, `"mask":"`)
	mask := fixture.Must(vision.ReadFile(filepath.Join(folder, "a.png")))(t).(*image.Paletted)
	fixture.Equal(t, []uint8{mask.ColorIndexAt(2, 2), mask.ColorIndexAt(50, 30)}, []uint8{0, 1})
}
