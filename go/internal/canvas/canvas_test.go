package canvas

import (
	"image"
	"image/draw"
	"testing"

	"github.com/coracle-engine/coracle/go/vision"
)

func TestALinesLabelStaysInItsBoxWhicheverWayItRuns(t *testing.T) {
	paper := image.NewRGBA(image.Rect(0, 0, 300, 300))
	draw.Draw(paper, paper.Rect, image.White, image.Point{}, draw.Src)
	for _, box := range []image.Rectangle{image.Rect(20, 100, 280, 130), image.Rect(100, 20, 130, 280)} {
		for first := range 4 {
			corners, c := Corners(box), New(paper)
			c.Page(&vision.Page{Lines: []vision.Line{{Text: "a line that fills most of its box", Box: [4]image.Point(append(corners[first:], corners[:first]...))}}})
			var ink image.Rectangle
			for i := range 300 * 300 {
				at := image.Pt(i%300, i/300)
				if pixel := c.RGBAAt(300+at.X, at.Y); max(pixel.R, pixel.G, pixel.B) < 100 {
					ink = ink.Union(image.Rectangle{at, at.Add(image.Pt(1, 1))})
				}
			}
			if !ink.In(box) || max(ink.Dx(), ink.Dy()) < 200 {
				t.Errorf("from corner %d of %v, the label covers %v", first, box, ink)
			}
		}
	}
}
