package document_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/document"
	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/internal/picture"
	"github.com/coracle-engine/coracle/go/pages"
	"github.com/coracle-engine/coracle/go/vision"
)

func report(t *testing.T, more string) *pages.File {
	contents := "0.2 0.4 0.8 rg 60 380 150 80 re f 0 g " + more
	for _, line := range []struct {
		font, text string
		x, y       int
	}{
		{"B 24", "Harbour report", 60, 700}, {"B 12", "Findings", 60, 660},
		{"F 12", "The outer wall of the harbour is sound, although the river has", 60, 640}, {"F 12", "scoured a hollow beside it.", 60, 625},
		{"F 12", "Item", 60, 580}, {"F 12", "Days", 200, 580}, {"F 12", "Stone", 60, 560}, {"F 12", "14", 200, 560}, {"F 12", "Timber", 60, 540}, {"F 12", "27", 200, 540},
	} {
		contents += fmt.Sprintf(" BT /%s Tf %d %d Td (%s) Tj ET", line.font, line.x, line.y, line.text)
	}
	data := fixture.PDF(612, 792, contents, "")
	file := fixture.Must(pages.New(bytes.NewReader(data), int64(len(data)), pages.Options{DPI: 144}))(t)
	t.Cleanup(func() { file.Close() })
	return file
}

const reportMarkdown = `# Harbour report

## Findings

The outer wall of the harbour is sound, although the river has scoured a hollow beside it.

| Item | Days |
| --- | --- |
| Stone | 14 |
| Timber | 27 |

![picture]()
`

func all(t *testing.T, c *document.Converter, file *pages.File, indexes ...int) (found []*document.Page) {
	for page, err := range c.Pages(t.Context(), file, indexes...) {
		fixture.Equal(t, page.Error == "", err == nil)
		found = append(found, page)
	}
	return found
}

func TestATextLayerNeedsNoModel(t *testing.T) {
	page := all(t, &document.Converter{KeepImages: true}, report(t, ""))[0]
	fixture.Equal(t, written(t, document.Markdown, page), reportMarkdown)
	fixture.Equal(t, []any{page.TextLayer, page.Width, page.Blocks[0].Kind}, []any{true, 1224, document.KindTitle})
	fixture.Equal(t, page.Corners(page.Blocks[4].Box)[0], image.Pt(120, 664))
	fixture.Equal(t, page.Crop(page.Blocks[4].Box).At(9, 9), color.RGBA{51, 102, 204, 255})
}

func TestWhenATextLayerIsNotEnough(t *testing.T) {
	fixture.Contains(t, all(t, &document.Converter{ForceOCR: true}, report(t, ""))[0].Error, "needs OCR")
	fixture.Contains(t, all(t, new(document.Converter), report(t, "3 Tr"))[0].Error, "needs OCR")
	outlines := "300 300 2 9 re 305 300 2 9 re 310 300 2 9 re 315 300 2 9 re f"
	fixture.Contains(t, fmt.Sprint(all(t, new(document.Converter), report(t, outlines))[0].Warnings), "its text layer lacks")
}

func TestPagesComeInOrderAndPastAFailure(t *testing.T) {
	ocr := fixture.Must(vision.OpenOCR(vision.OCRConfig{Detector: fixture.Model("ink_finder"), Recognizer: fixture.Model("colour_reader")}))(t)
	defer ocr.Close()
	file := fixture.Must(pages.Open(fixture.Path("tests/fixtures/pages/three.tiff"), pages.Options{}))(t)
	defer file.Close()
	c := &document.Converter{OCR: ocr, Workers: 3}
	text := written(t, document.Text, all(t, c, file, 2, 7, 1)...)
	fixture.Equal(t, strings.Split(text, "\f"), []string{"BR\n", "[page 8 could not be read: there is no page at index 7 of 3]\n", "GB\n"})
	for range c.Pages(t.Context(), file) {
		break
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	count := 0
	for _, err := range c.Pages(ctx, file) {
		count++
		fixture.Equal(t, errors.Is(err, context.Canceled), true)
	}
	fixture.Equal(t, count, 1)
}

func TestAScanThatIsSidewaysAndAskew(t *testing.T) {
	ocr := fixture.Must(vision.OpenOCR(vision.OCRConfig{Detector: fixture.Corpus(t, "models/PP-OCRv6_small_det"), Recognizer: fixture.Corpus(t, "models/PP-OCRv6_small_rec")}))(t)
	defer ocr.Close()
	layout := fixture.Must(vision.OpenDetector(fixture.Corpus(t, "models/PicoDet_layout_cdla")))(t)
	defer layout.Close()
	scan := fixture.Must(report(t, "0.9994 0.0349 -0.0349 0.9994 0 0 cm").Page(t.Context(), 0))(t).Image
	page := fixture.Must((&document.Converter{OCR: ocr, Layout: layout}).Convert(t.Context(), picture.Turn(scan, 270)))(t)
	page.Blocks[len(page.Blocks)-1].Text = "" // whatever OCR makes of a plain rectangle
	fixture.Equal(t, written(t, document.Markdown, page), reportMarkdown)
	if page.Turn != 90 || page.Skew < -2.15 || page.Skew > -1.85 {
		t.Errorf("it was turned by %d and %v", page.Turn, page.Skew)
	}
}

// Whatever a page draws and says, it becomes a tree that each format can write.
func FuzzDocuments(f *testing.F) {
	f.Add("BT /B 20 Tf 20 170 Td (Title) Tj /F 9 Tf 0 -30 Td (1. The outer wall of the harbour is-) Tj 0 -11 Td (sound.) Tj 0 1 -1 0 5 5 Tm (up) Tj ET 150 20 40 40 re f")
	f.Add("20 20 60 20 re 80 20 60 20 re 20 40 120 20 re S BT /F 9 Tf 25 45 Td (Fares) Tj 0 -20 Td (12) Tj 60 0 Td (3.5) Tj 0 70 Td (a) Tj -60 0 Td (b) Tj ET")
	f.Fuzz(func(t *testing.T, contents string) {
		data := fixture.PDF(200, 200, contents, "")
		file, err := pages.New(bytes.NewReader(data), int64(len(data)), pages.Options{DPI: 100})
		if err != nil {
			return
		}
		defer file.Close()
		page, _ := (&document.Converter{KeepImages: true}).Reader(file).Page(t.Context(), 0)
		for _, format := range []document.Format{document.Markdown, document.JSON, document.Text, document.HOCR, document.PDF} {
			written(t, format, page)
		}
	})
}

func TestGlyphsPlacedOneByOneInALongTableMakeWords(t *testing.T) {
	contents := ""
	for row := range 50 {
		for _, x := range []int{60, 400} {
			contents += fmt.Sprintf("BT /F 10 Tf %d %d Td (1) Tj 5.56 0 Td (2) Tj 5.56 0 Td (3) Tj ET ", x, 750-14*row)
		}
	}
	data := fixture.PDF(612, 792, contents, "")
	file := fixture.Must(pages.New(bytes.NewReader(data), int64(len(data)), pages.Options{}))(t)
	defer file.Close()
	fixture.Equal(t, strings.Count(written(t, document.Text, all(t, new(document.Converter), file)...), "123"), 100)
}

func TestAPageThatIsReadAgainIsTheSame(t *testing.T) {
	reader := new(document.Converter).Reader(report(t, ""))
	for range 2 {
		fixture.Equal(t, written(t, document.Markdown, fixture.Must(reader.Page(t.Context(), 0))(t)), reportMarkdown)
	}
}
