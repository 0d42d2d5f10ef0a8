package vision_test

import (
	"image"
	"image/draw"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/vision"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

func TestTheCellsOfATable(t *testing.T) {
	model := fixture.Must(vision.OpenTableRecognizer(fixture.Corpus(t, "models", "SLANet_plus")))(t)
	defer model.Close()
	picture := image.NewGray(image.Rect(0, 0, 301, 91))
	var texts []image.Point
	for i, text := range []string{"Item", "Days", "Cost", "Stone", "14", "2,350", "Timber", "27", "480"} {
		corner := image.Pt(100*(i%3), 30*(i/3))
		draw.Draw(picture, image.Rect(1, 1, 100, 30).Add(corner), image.White, image.Point{}, draw.Src)
		(&font.Drawer{Dst: picture, Src: image.Black, Face: basicfont.Face7x13, Dot: fixed.P(corner.X+30, corner.Y+20)}).DrawString(text)
		texts = append(texts, corner.Add(image.Pt(38, 15)))
	}
	cells := fixture.Must(model.Cells(t.Context(), picture))(t)
	fixture.Equal(t, len(cells), len(texts))
	for i, cell := range cells {
		fixture.Equal(t, []any{cell.Row, cell.RowSpan, cell.ColumnSpan, texts[i].In(cell.Box)}, []any{i / 3, 1, 1, true})
	}
}
