package main

import (
	"bytes"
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
	expect(t, false, []string{"ocr", folder, "--draw", folder}, "a.png <==\nRGB\nGB\n", "b.pdf: it is a PDF", "a.scan <==\nBR\n", "1 of 3 pictures failed")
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
