package vision_test

import (
	"context"
	"image"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/vision"
)

var toys = vision.OCRConfig{Detector: fixture.Model("ink_finder"), Recognizer: fixture.Model("colour_reader")}

func openOCR(t *testing.T, config vision.OCRConfig, options ...paddle.Option) *vision.OCR {
	t.Helper()
	ocr := fixture.Must(vision.OpenOCR(config, options...))(t)
	t.Cleanup(func() { ocr.Close() })
	return ocr
}

func readText(t *testing.T, ocr *vision.OCR, lines ...string) string {
	return fixture.Must(ocr.Read(t.Context(), fixture.Must(vision.Decode(fixture.Page(lines...)))(t)))(t).Text()
}

func TestGoroutinesGetTheirOwnText(t *testing.T) {
	ocr := openOCR(t, vision.OCRConfig{Detector: "ink_finder", Recognizer: "colour_reader", LineOrientation: "never_turned"}, vision.WithFS(os.DirFS(fixture.Model(""))))
	var group sync.WaitGroup
	for _, line := range []string{"RGB", "BGR", "GRGB", "RBRBR", "GB", "BRG"} {
		group.Add(1)
		go func() {
			defer group.Done()
			if got := readText(t, ocr, line, "RG", line); got != line+"\nRG\n"+line+"\n" {
				t.Errorf("%s reads as %q", line, got)
			}
		}()
	}
	group.Wait()

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	dot := image.NewGray(image.Rect(0, 0, 1, 1))
	_, err := ocr.Read(ended, dot)
	refused(t, err, context.Canceled, "")
	_, err = ocr.Read(t.Context(), &image.Gray{Pix: []uint8{1}, Stride: 9, Rect: image.Rect(0, 0, 9, 9)})
	refused(t, err, paddle.ErrBadInput, "do not cover")
	ocr.Close()
	_, err = ocr.Read(t.Context(), dot)
	refused(t, err, paddle.ErrClosed, "")
}

func TestPicturesOfAnyShape(t *testing.T) {
	ocr := openOCR(t, toys)
	for _, size := range []image.Point{{1, 1}, {1, 5000}, {5000, 2}, {33, 31}} {
		if page := fixture.Must(ocr.Read(t.Context(), image.NewNRGBA(image.Rectangle{Max: size})))(t); len(page.Lines) > 0 {
			t.Errorf("a blank %v has %v", size, page.Lines)
		}
	}
	// Reduced to a side of 4000, this strip's line would be too thin to find.
	strip := image.NewNRGBA(image.Rect(-10, -10, 150, 24000))
	fixture.Patches(strip, image.Pt(20, 23000), "RGB")
	page := fixture.Must(ocr.Read(t.Context(), strip))(t)
	if page.Text() != "RGB\n" {
		t.Fatalf("the page reads %q", page.Text())
	}
	if corner := page.Lines[0].Box[0]; !corner.In(image.Rect(4, 22988, 11, 22994)) {
		t.Errorf("the line begins at %v", corner)
	}
}

func TestDictionariesAsPeopleSaveThem(t *testing.T) {
	const head = "PreProcess:\n  transform_ops:\n  - DecodeImage: {img_mode: BGR}\n  - KeepKeys:\nPostProcess:\n  name: CTCLabelDecode\n  character_dict:\n"
	for name, text := range map[string]string{"inference.yml": head + "  - ~\n  - \u3000\n  - 🐟\n" + strings.Repeat("  - 1\n", 35), "keys.txt": "~\n\u3000\n🐟\n" + strings.Repeat("1\n", 35)} {
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSuffix(text, "\n"), text + "\n\n", "\n" + text, strings.Replace(text, "\n", "\n\n", 2)} {
			config := vision.OCRConfig{Detector: toys.Detector, Recognizer: fixture.Copy(t, "colour_reader", t.TempDir())}
			if path := fixture.Write(t, saved, config.Recognizer, name); name == "keys.txt" {
				config.Dictionary = path
			}
			if got := readText(t, openOCR(t, config), "RGB"); got != "~\u3000🐟\n" {
				t.Errorf("%q gives %q", saved, got)
			}
		}
	}
}

func TestMistakenFoldersAreExplained(t *testing.T) {
	for _, c := range []struct {
		name, text string
		kind       error
		part       string
	}{
		{"other.txt", "a", paddle.ErrBadModel, "has no dictionary"},
		{"letters.txt", "\xb0\xa1", paddle.ErrBadModel, "not UTF-8"},
		{"letters.txt", "a\nb", paddle.ErrInvalidArgument, "has 2 entries"},
		{"inference.yml", "PostProcess: {name: DBPostProcess}", paddle.ErrBadModel, "is for text detection, not text recognition"},
		{"inference.yml", "PostProcess: [", paddle.ErrBadModel, "inference.yml: line 1"},
		{"inference.yml", "PreProcess: {transform_ops: [NormalizeImage: {scale: 1/0}]}", paddle.ErrBadModel, `"1/0" is not a number`},
		{"inference.yml", "{PreProcess: {transform_ops: [Warp: ]}, PostProcess: {name: CTCLabelDecode}}", paddle.ErrUnsupported, `"Warp"`},
	} {
		folder := fixture.Copy(t, "colour_reader", t.TempDir())
		fixture.Write(t, c.text, folder, c.name)
		_, err := vision.OpenOCR(vision.OCRConfig{Detector: toys.Detector, Recognizer: folder})
		refused(t, err, c.kind, c.part)
	}
	_, err := vision.OpenDetector(toys.Detector)
	refused(t, err, paddle.ErrBadModel, "has no inference.yml")
}

func TestEveryLineIsReadOrCounted(t *testing.T) {
	ocr := openOCR(t, toys)
	cells := image.NewNRGBA(image.Rect(0, 0, 35*96, 32*48))
	for i := range 35 * 32 {
		fixture.Patches(cells, image.Pt(i%35*96+24, i/35*48+16), "RG")
	}
	fixture.Equal(t, len(fixture.Must(ocr.Read(t.Context(), cells))(t).Lines), 1120)
	ocr.Trim()
	fixture.Equal(t, ocr.Config().Recognizer, toys.Recognizer)
	page := fixture.Must(ocr.ReadWith(t.Context(), cells, vision.ReadOptions{MaxLines: 3}))(t)
	fixture.Equal(t, []int{len(page.Lines), page.LeftOut}, []int{3, 1117})
}

func TestAVeryLongLineIsReadInPieces(t *testing.T) {
	text := strings.Repeat("RGBGRBG", 40)
	line := image.NewNRGBA(image.Rect(0, 0, 24*len(text), 16))
	fixture.Patches(line, image.Point{}, text)
	ocr := openOCR(t, vision.OCRConfig{Recognizer: toys.Recognizer})
	fixture.Equal(t, fixture.Must(ocr.ReadWith(t.Context(), line, vision.ReadOptions{RecognizeOnly: true}))(t).Text(), text+"\n")
	_, err := ocr.Read(t.Context(), line)
	refused(t, err, paddle.ErrInvalidArgument, "has no detector")
}

func TestRightToLeftTextComesInLogicalOrder(t *testing.T) {
	config := toys
	config.Dictionary = fixture.Write(t, "א\nב\n7\n"+strings.Repeat("x\n", 35), t.TempDir(), "keys.txt")
	picture := image.NewNRGBA(image.Rect(0, 0, 320, 64))
	fixture.Patches(picture, image.Pt(24, 24), "BGR")
	fixture.Patches(picture, image.Pt(200, 24), "RG")
	page := fixture.Must(openOCR(t, config).Read(t.Context(), picture))(t)
	fixture.Equal(t, page.Text(), "בא\nאב7\n")
}
