// Package canvas draws results on pictures. Labels go on a blank panel to the right, at the same place, so that they cover
// nothing.
package canvas

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"strconv"

	"github.com/coracle-engine/coracle/go/internal/fonts"
	"github.com/coracle-engine/coracle/go/internal/picture"
	"github.com/coracle-engine/coracle/go/vision"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// Canvas is a copy of a picture whose bounds start at the origin.
type Canvas struct {
	*image.RGBA
	Font *fonts.Font // tried first, if it is set
	// Unwritten counts the labels that no font could show, and that stand as their number in the results.
	Unwritten int

	pen   int             // the width of lines
	panel image.Rectangle // empty until there is a label
}

// New lays the picture over a background on which it shows.
func New(from image.Image) *Canvas {
	c := &Canvas{RGBA: image.NewRGBA(from.Bounds())}
	draw.Draw(c.RGBA, c.Rect, picture.OverContrast(from), c.Rect.Min, draw.Src)
	c.pen = 2 + min(c.Rect.Dx(), c.Rect.Dy())/1000
	return c
}

// Colour is that of a class, or of the result at an index.
func Colour(index int) color.RGBA {
	palette := []color.RGBA{{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 138, 100, 255}, {170, 68, 153, 255}, {150, 110, 0, 255}}
	return palette[index%len(palette)]
}

func length(p image.Point) int { return int(math.Hypot(float64(p.X), float64(p.Y))) }

func (c *Canvas) addPanel() {
	if c.panel.Empty() {
		alone := c.RGBA
		c.panel = alone.Rect.Add(image.Pt(alone.Rect.Dx(), 0))
		c.RGBA = image.NewRGBA(alone.Rect.Union(c.panel))
		draw.Draw(c.RGBA, alone.Rect, alone, alone.Rect.Min, draw.Src)
		draw.Draw(c.RGBA, c.panel, image.NewUniform(color.Gray{248}), image.Point{}, draw.Src)
	}
}

// Dot marks a point.
func (c *Canvas) Dot(at image.Point, radius, index int) {
	nib := image.Rect(0, 0, radius*c.pen, radius*c.pen).Sub(image.Pt(radius*c.pen/2, radius*c.pen/2))
	draw.Draw(c.RGBA, nib.Add(at), image.NewUniform(Colour(index)), image.Point{}, draw.Src)
}

// Outline draws a box on the picture.
func (c *Canvas) Outline(corners [4]image.Point, index int) {
	for i, from := range corners {
		side := corners[(i+1)%4].Sub(from)
		for step, steps := 0, length(side)+1; step <= steps; step++ {
			c.Dot(from.Add(side.Mul(step).Div(steps)), 1, index)
		}
	}
}

// write puts text on the panel, from a point of the picture at its top left. It is made smaller to fit `room`.
func (c *Canvas) write(at image.Point, size, room, number int, text string) {
	const smallest = 7
	c.addPanel()
	typeface := fonts.For(text, c.Font)
	if typeface == nil {
		typeface, text = fonts.BuiltIn(), "#"+strconv.Itoa(number+1)
		c.Unwritten++
	}
	faceOf := func(size int) font.Face {
		face, _ := opentype.NewFace(typeface, &opentype.FaceOptions{Size: float64(size), DPI: 72})
		return face
	}
	size = max(min(size, size*room/max(font.MeasureString(faceOf(size), text).Ceil(), 1)), smallest)
	face := faceOf(size)
	left := max(min(at.X, c.panel.Dx()-font.MeasureString(face, text).Ceil()), 0)
	(&font.Drawer{Dst: c.RGBA, Src: image.Black, Face: face, Dot: fixed.P(c.panel.Min.X+left, at.Y+size)}).DrawString(text)
}

// Box outlines a result in the colour of its class, and labels it on the panel. Its number is its place in the results.
func (c *Canvas) Box(corners [4]image.Point, class, number int, label string) {
	c.label(corners, class, number, label, 10*c.pen)
}

func (c *Canvas) label(corners [4]image.Point, class, number int, text string, largest int) {
	c.addPanel()
	c.Outline(corners, class)
	onPanel, topLeft := corners, corners[0]
	for i, corner := range corners {
		onPanel[i].X += c.panel.Dx()
		topLeft = image.Pt(min(topLeft.X, corner.X), min(topLeft.Y, corner.Y))
	}
	c.Outline(onPanel, class)
	sides := [2]int{length(corners[1].Sub(corners[0])), length(corners[3].Sub(corners[0]))}
	size := min(max(min(sides[0], sides[1])*2/3, 1), largest)
	c.write(topLeft.Add(image.Pt(2*c.pen, c.pen)), size, max(sides[0], sides[1])-3*c.pen, number, text)
}

// Corners are a rectangle's, clockwise from the top left.
func Corners(r image.Rectangle) [4]image.Point {
	return [4]image.Point{r.Min, {r.Max.X, r.Min.Y}, r.Max, {r.Min.X, r.Max.Y}}
}

// Page outlines lines of text, and writes what was read.
func (c *Canvas) Page(page *vision.Page) {
	for i, line := range page.Lines {
		c.label(line.Box, i, i, line.Text, 100*c.pen)
	}
}

// Caption writes lines at the top of the panel.
func (c *Canvas) Caption(lines []string) {
	width := c.Rect.Dx()
	for i, line := range lines {
		c.write(image.Pt(2*c.pen, i*10*c.pen), 8*c.pen, width, i, line)
	}
}

// Mask tints and outlines each pixel of a mask that is not 0, in the colour of the class that its value stands for.
func (c *Canvas) Mask(mask *image.Gray, classOf func(value uint8) int) {
	for i, value := range mask.Pix {
		x, y := mask.Rect.Min.X+i%mask.Stride, mask.Rect.Min.Y+i/mask.Stride
		if value == 0 {
			continue
		}
		tint, own := Colour(classOf(value)), c.RGBAAt(x, y)
		differs := func(x, y int) bool { return image.Pt(x, y).In(mask.Rect) && mask.GrayAt(x, y).Y != value }
		if !differs(x-c.pen, y) && !differs(x+c.pen, y) && !differs(x, y-c.pen) && !differs(x, y+c.pen) {
			tint = color.RGBA{own.R/3*2 + tint.R/3, own.G/3*2 + tint.G/3, own.B/3*2 + tint.B/3, 255}
		}
		c.SetRGBA(x, y, tint)
	}
}

// Cut fades the picture to white where a matte of its size is transparent.
func (c *Canvas) Cut(matte *image.Alpha) {
	whole := c.RGBA
	c.RGBA = image.NewRGBA(whole.Rect)
	draw.Draw(c.RGBA, c.Rect, image.White, image.Point{}, draw.Src)
	draw.DrawMask(c.RGBA, c.Rect, whole, c.Rect.Min, matte, c.Rect.Min, draw.Over)
}
