// Package canvas draws results on pictures.
package canvas

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/coracle-engine/coracle/go/vision"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// Canvas is a copy of a picture whose bounds start at the origin.
type Canvas struct {
	*image.RGBA
	font *opentype.Font
	pen  int // the width of lines
}

// New lays the picture over white.
func New(picture image.Image) *Canvas {
	c := &Canvas{RGBA: image.NewRGBA(picture.Bounds())}
	draw.Draw(c.RGBA, c.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(c.RGBA, c.Rect, picture, c.Rect.Min, draw.Over)
	c.font, _ = opentype.Parse(goregular.TTF)
	c.pen = 2 + min(c.Rect.Dx(), c.Rect.Dy())/1000
	return c
}

func colour(index int) color.RGBA {
	palette := []color.RGBA{{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 138, 100, 255}, {170, 68, 153, 255}, {150, 110, 0, 255}}
	return palette[index%len(palette)]
}

func length(p image.Point) int { return int(math.Hypot(float64(p.X), float64(p.Y))) }

func (c *Canvas) fill(r image.Rectangle, index int) {
	draw.Draw(c.RGBA, r, image.NewUniform(colour(index)), image.Point{}, draw.Src)
}

func (c *Canvas) outline(corners [4]image.Point, index int) {
	nib := image.Rect(0, 0, c.pen, c.pen).Sub(image.Pt(c.pen/2, c.pen/2))
	for i, from := range corners {
		side := corners[(i+1)%4].Sub(from)
		for step, steps := 0, length(side)+1; step <= steps; step++ {
			c.fill(nib.Add(from.Add(side.Mul(step).Div(steps))), index)
		}
	}
}

// write puts text on a patch whose bottom left is at a point, or as near as the picture allows. The font has only
// European letters; text with others is replaced by its number in the results.
func (c *Canvas) write(at image.Point, size, index int, text string) {
	face, err := opentype.NewFace(c.font, &opentype.FaceOptions{Size: float64(size), DPI: 72})
	if err != nil || text == "" {
		return
	}
	if strings.ContainsFunc(text, func(r rune) bool { glyph, _ := c.font.GlyphIndex(nil, r); return glyph == 0 }) {
		text = "#" + strconv.Itoa(index+1)
	}
	width, height := font.MeasureString(face, text).Ceil()+4, size*5/4
	at = image.Pt(max(min(at.X, c.Rect.Max.X-width), 0), max(at.Y, height))
	c.fill(image.Rect(at.X, at.Y-height, at.X+width, at.Y), index)
	(&font.Drawer{Dst: c.RGBA, Src: image.White, Face: face, Dot: fixed.P(at.X+2, at.Y-size/4-1)}).DrawString(text)
}

func (c *Canvas) tag(corners [4]image.Point, index int, text string) {
	thickness := min(length(corners[1].Sub(corners[0])), length(corners[3].Sub(corners[0])))
	c.write(corners[0].Sub(image.Pt(c.pen/2, 0)), min(max(thickness*2/5, 9), 8*c.pen), index, text)
}

// Box outlines and labels an object, in the colour of its class.
func (c *Canvas) Box(r image.Rectangle, class int, label string) {
	corners := [4]image.Point{r.Min, {r.Max.X, r.Min.Y}, r.Max, {r.Min.X, r.Max.Y}}
	c.outline(corners, class)
	c.tag(corners, class, label)
}

// Page outlines and labels lines of text.
func (c *Canvas) Page(page *vision.Page) {
	for i, line := range page.Lines {
		c.outline(line.Box, i)
	}
	for i, line := range page.Lines {
		c.tag(line.Box, i, line.Text)
	}
}

// Caption writes lines in the top left corner.
func (c *Canvas) Caption(lines []string) {
	for i, line := range lines {
		c.write(image.Pt(0, (i+1)*10*c.pen), 8*c.pen, i, line)
	}
}

// Mask tints and outlines every class but 0, the background.
func (c *Canvas) Mask(mask *image.Gray) {
	for i, class := range mask.Pix {
		x, y := i%mask.Stride, i/mask.Stride
		if class == 0 {
			continue
		}
		tint, own := colour(int(class)), c.RGBAAt(x, y)
		differs := func(x, y int) bool { return image.Pt(x, y).In(mask.Rect) && mask.GrayAt(x, y).Y != class }
		if !differs(x-c.pen, y) && !differs(x+c.pen, y) && !differs(x, y-c.pen) && !differs(x, y+c.pen) {
			tint = color.RGBA{own.R/3*2 + tint.R/3, own.G/3*2 + tint.G/3, own.B/3*2 + tint.B/3, 255}
		}
		c.SetRGBA(x, y, tint)
	}
}

// Save writes a PNG file.
func (c *Canvas) Save(path string) error {
	var encoded bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, c.RGBA); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o666)
}
