package vision_test

import (
	"image"
	"image/color"
	"math"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/vision"
	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/f64"
	"golang.org/x/image/math/fixed"
)

const sample = "Jolly café owners pay 3,708.84 yearly\nWe will fit a quiet grey pump by May\nIt is just 15 miles from the old quay"

// drawnWords gives a page that is turned clockwise, and for each word the same page with that word alone.
func drawnWords(degrees float64, ink color.Color) (page *image.RGBA, words []*image.RGBA) {
	const side = 640
	typeface, _ := opentype.Parse(goregular.TTF)
	face, _ := opentype.NewFace(typeface, &opentype.FaceOptions{Size: 28, DPI: 72})
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	turn := f64.Aff3{cos, -sin, side / 2 * (1 - cos + sin), sin, cos, side / 2 * (1 - sin - cos)}
	page = image.NewRGBA(image.Rect(0, 0, side, side))
	for row, line := range strings.Split(sample, "\n") {
		dot := fixed.P(60, 280+46*row)
		for word := range strings.FieldsSeq(line) {
			flat, turned := image.NewRGBA(page.Rect), image.NewRGBA(page.Rect)
			pen := font.Drawer{Dst: flat, Src: image.NewUniform(ink), Face: face, Dot: dot}
			bounds, _ := pen.BoundString(word)
			pen.DrawString(word + " ")
			around := image.Rect(bounds.Min.X.Floor(), bounds.Min.Y.Floor(), bounds.Max.X.Ceil(), bounds.Max.Y.Ceil()).Inset(-2)
			draw.BiLinear.Transform(turned, turn, flat, around, draw.Src, nil)
			draw.Draw(page, page.Rect, turned, image.Point{}, draw.Over)
			dot, words = pen.Dot, append(words, turned)
		}
	}
	return page, words
}

// inkOutside counts the word's pixels that are over a pixel outside the box.
func inkOutside(word *image.RGBA, box [4]image.Point) (count int) {
	for i := 3; i < len(word.Pix); i += 4 {
		for side := 0; side < 4 && word.Pix[i] > 128; side++ {
			from, along := box[side], box[(side+1)%4].Sub(box[side])
			x, y := float64(i%word.Stride/4-from.X)+0.5, float64(i/word.Stride-from.Y)+0.5
			if (float64(along.Y)*x-float64(along.X)*y)/math.Hypot(float64(along.X), float64(along.Y)) > 1 {
				count++
			}
		}
	}
	return count
}

func TestWordsHoldTheirInkOnAPageThatLiesAnyWay(t *testing.T) {
	ocr := openOCR(t, vision.OCRConfig{Detector: model(t, "PP-OCRv6_small_det"), Recognizer: model(t, "PP-OCRv6_small_rec")})
	for degrees, turn := range map[float64]int{0: 0, -10: 0, 97: 90, 180: 180, 262: 270} {
		ink := map[bool]color.Color{false: color.Black, true: color.White}[degrees == 0] // on a transparent page
		picture, inks := drawnWords(degrees, ink)
		page := fixture.Must(ocr.Read(t.Context(), picture))(t)
		if page.Turn != turn || page.Text() != sample+"\n" || len(page.Words) != len(inks) {
			t.Fatalf("at %v degrees it is turned by %d, and has %d words: %q", degrees, page.Turn, len(page.Words), page.Text())
		}
		for i, text := range strings.Fields(sample) {
			var word vision.Word = page.Words[i]
			if word.Text != text || word.Score < 0.8 || inkOutside(inks[i], word.Box) > 0 {
				t.Errorf("at %v degrees %q is %+v, with %d pixels outside", degrees, text, word, inkOutside(inks[i], word.Box))
			}
			if next := inks[(i+1)%len(inks)]; inkOutside(next, word.Box) < inkOutside(next, [4]image.Point{{0, 0}, {1, 0}, {1, 1}, {0, 1}})/3 {
				t.Errorf("at %v degrees %q has the ink of its neighbour", degrees, text)
			}
		}
	}
}
