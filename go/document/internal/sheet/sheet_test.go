package sheet

import (
	"image"
	"image/draw"
	"testing"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/sketch"
	"github.com/coracle-engine/coracle/go/document/internal/text"
	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/internal/pdf"
	"github.com/coracle-engine/coracle/go/vision"
)

func paper(marks ...image.Rectangle) image.Image {
	picture := image.NewGray(image.Rect(0, 0, 400, 300))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	for _, mark := range marks {
		draw.Draw(picture, mark, image.Black, image.Point{}, draw.Src)
	}
	return picture
}

func line(text string, left, top, right, bottom int) vision.Line {
	return vision.Line{Text: text, Score: 1, Box: canvas.Corners(image.Rect(left, top, right, bottom))}
}

func sheetOf(picture image.Image, page vision.Page) *Sheet {
	return New(picture, picture.Bounds().Size(), FromOCR(&page, image.Point{}))
}

func order(s *Sheet) []string { return sketch.Texts(text.LinesOf(text.Rows(s.Lines))) }

func TestEveryWritingIsReadFromTheLeftAndTheTop(t *testing.T) {
	fixture.Equal(t, order(sheetOf(paper(), vision.Page{Lines: []vision.Line{line("ثاني", 20, 20, 120, 46), line("أول", 220, 20, 320, 46)}})), []string{"أول", "ثاني"})
	vertical := sheetOf(paper(), vision.Page{Vertical: true, Lines: []vision.Line{line("第二行", 20, 20, 46, 100), line("第一行", 80, 20, 106, 100)}})
	fixture.Equal(t, order(vertical), []string{"第一行", "第二行"})
	fixture.Equal(t, vertical.ToPicture.Box(vertical.Lines[0].Words[0].Box), geometry.Box{Left: 20, Top: 20, Right: 46, Bottom: 100})
}

func TestWhatOCRPassesOver(t *testing.T) {
	bullet, digit, dash := image.Rect(30, 30, 36, 36), image.Rect(300, 26, 303, 40), image.Rect(296, 73, 306, 75)
	picture := paper(bullet, digit, dash)
	s := sheetOf(picture, vision.Page{Lines: []vision.Line{line("Tea", 50, 20, 120, 46), line("Jam", 50, 60, 120, 86), line("12", 290, 100, 316, 126)}})
	fixture.Equal(t, s.ReadMissed(picture.Bounds(), func(boxes [][4]image.Point) (*vision.Page, error) {
		fixture.Equal(t, len(boxes), 1)
		return &vision.Page{Lines: []vision.Line{{Text: "1", Score: 0.9, Box: boxes[0]}}}, nil
	}), nil)
	fixture.Equal(t, order(s), []string{"• Tea", "1", "Jam", "-", "12"})
}

func TestWhichTextLayersAreTrusted(t *testing.T) {
	word := pdf.Word{Text: "Tea", Left: 20, Top: 20, Right: 60, Bottom: 34, Baseline: 34, Size: 20}
	hidden, unmapped := word, word
	hidden.Invisible, unmapped.Unmapped = true, true
	fixture.Equal(t, []bool{IsSound([]pdf.Word{word}), IsSound([]pdf.Word{word, hidden}), IsSound([]pdf.Word{word, unmapped}), IsSound(nil)}, []bool{true, false, false, false})
	on := func(picture image.Image) *Sheet {
		return New(picture, picture.Bounds().Size(), FromLayer([]pdf.Word{word, word}, picture.Bounds().Size()))
	}
	own := image.Rect(20, 20, 30, 34)
	fixture.Equal(t, order(on(paper(own))), []string{"Tea"})
	fixture.Equal(t, []bool{on(paper(own)).ShowsItsWords(), on(paper()).ShowsItsWords()}, []bool{true, false})
	more := paper(own, image.Rect(20, 80, 23, 94), image.Rect(28, 80, 31, 94), image.Rect(36, 80, 39, 94))
	fixture.Equal(t, []bool{on(paper(own)).ShowsMoreText(false), on(more).ShowsMoreText(false)}, []bool{false, true})
	lone := on(paper(own, image.Rect(100, 20, 103, 34)))
	fixture.Equal(t, []bool{lone.ShowsMoreText(false), lone.ShowsMoreText(true)}, []bool{false, true})
}
