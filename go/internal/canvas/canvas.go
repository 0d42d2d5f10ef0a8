// Package canvas draws results on pictures. Labels go on a blank panel to the right, at the same place, so that they cover
// nothing.
package canvas

import (
	"image"
	"image/color"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/coracle-engine/coracle/go/internal/fonts"
	"github.com/coracle-engine/coracle/go/internal/picture"
	"github.com/coracle-engine/coracle/go/vision"
	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/f64"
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

// fit chooses a face for the text, of that size or smaller, so that it fits `room`. If no font has it, its number stands for it.
func (c *Canvas) fit(text string, number, size, room int) (string, font.Face) {
	const smallest = 7
	typeface := fonts.For(text, c.Font)
	if typeface == nil {
		typeface, text = fonts.BuiltIn(), "#"+strconv.Itoa(number+1)
		c.Unwritten++
	}
	faceOf := func(size int) font.Face {
		face, _ := opentype.NewFace(typeface, &opentype.FaceOptions{Size: float64(size), DPI: 72})
		return face
	}
	width := max(font.MeasureString(faceOf(size), text).Ceil(), 1)
	return text, faceOf(max(min(size, size*room/width), smallest))
}

// write puts level text on the panel, from a point of the picture at its top left.
func (c *Canvas) write(at image.Point, size, room, number int, text string) {
	c.addPanel()
	text, face := c.fit(text, number, size, room)
	left := max(min(at.X, c.panel.Dx()-font.MeasureString(face, text).Ceil()), 0)
	(&font.Drawer{Dst: c.RGBA, Src: image.Black, Face: face, Dot: fixed.P(c.panel.Min.X+left, at.Y+face.Metrics().Ascent.Ceil())}).DrawString(text)
}

// writeAlong fills a box of the picture, on the panel, with text that runs from its first corner to its second.
func (c *Canvas) writeAlong(corners [4]image.Point, number int, text string) {
	along := corners[1].Sub(corners[0])
	room, thickness := length(along), length(corners[3].Sub(corners[0]))
	text, face := c.fit(text, number, min(max(thickness*2/3, 1), 100*c.pen), room-3*c.pen)
	ascent := face.Metrics().Ascent.Ceil()
	level := image.NewRGBA(image.Rect(0, 0, 3*c.pen+font.MeasureString(face, text).Ceil(), c.pen+2*ascent))
	(&font.Drawer{Dst: level, Src: image.Black, Face: face, Dot: fixed.P(2*c.pen, c.pen+ascent)}).DrawString(text)

	sin, cos := math.Sincos(math.Atan2(float64(along.Y), float64(along.X)))
	toPanel := f64.Aff3{cos, -sin, float64(corners[0].X + c.panel.Dx()), sin, cos, float64(corners[0].Y)}
	draw.ApproxBiLinear.Transform(c.SubImage(c.panel).(*image.RGBA), toPanel, level, level.Rect, draw.Over, nil)
}

func (c *Canvas) outlineOnBoth(corners [4]image.Point, class int) {
	c.addPanel()
	c.Outline(corners, class)
	for i := range corners {
		corners[i].X += c.panel.Dx()
	}
	c.Outline(corners, class)
}

// Box outlines a result in the colour of its class, and labels it on the panel. Its number is its place in the results.
func (c *Canvas) Box(corners [4]image.Point, class, number int, label string) {
	c.outlineOnBoth(corners, class)
	topLeft := corners[0]
	for _, corner := range corners {
		topLeft = image.Pt(min(topLeft.X, corner.X), min(topLeft.Y, corner.Y))
	}
	width, height := length(corners[1].Sub(corners[0])), length(corners[3].Sub(corners[0]))
	size := min(max(min(width, height)*2/3, 1), 10*c.pen)
	c.write(topLeft.Add(image.Pt(2*c.pen, c.pen)), size, max(width, height)-3*c.pen, number, label)
}

// Corners are a rectangle's, clockwise from the top left.
func Corners(r image.Rectangle) [4]image.Point {
	return [4]image.Point{r.Min, {r.Max.X, r.Min.Y}, r.Max, {r.Min.X, r.Max.Y}}
}

// Page outlines lines of text, and writes what was read in the direction of each.
func (c *Canvas) Page(page *vision.Page) {
	for i, line := range page.Lines {
		c.outlineOnBoth(line.Box, i)
		box, first := line.Box, 0
		isTall := 2*length(box[3].Sub(box[0])) >= 3*length(box[1].Sub(box[0]))
		if isTall && utf8.RuneCountInString(line.Text) > 1 {
			first = 1
		}
		if line.UpsideDown {
			first += 2
		}
		c.writeAlong([4]image.Point(append(box[first:], box[:first]...)), i, line.Text)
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
