// Package ink measures what a page's pixels show: its skew, its rules, the size and weight of its type, and its other marks.
package ink

import (
	"image"
	"math"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/internal/picture"
)

// inked is the darkness above which a pixel is ink. Shading behind text stays below it.
const inked = 80

// Map has the darkness of each pixel, from 0 to 255.
type Map struct {
	Width, Height int
	Pix           []uint8
}

// Blank is a map without ink.
func Blank(width, height int) *Map { return &Map{width, height, make([]uint8, width*height)} }

// Bounds is the whole map.
func (m *Map) Bounds() geometry.Box {
	return geometry.Box{Right: float64(m.Width), Bottom: float64(m.Height)}
}

func (m *Map) clip(box geometry.Box) image.Rectangle {
	return box.Pixels().Intersect(image.Rect(0, 0, m.Width, m.Height))
}

func (m *Map) row(y, left, right int) []uint8 { return m.Pix[y*m.Width+left : y*m.Width+right] }

// Fill gives a box one darkness.
func (m *Map) Fill(box geometry.Box, darkness uint8) {
	r := m.clip(box)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		row := m.row(y, r.Min.X, r.Max.X)
		for x := range row {
			row[x] = darkness
		}
	}
}

// brightnessOf gives a function that reads the rows of a picture, from 0.
func brightnessOf(from image.Image) func(y int) []uint8 {
	width := from.Bounds().Dx()
	switch from := from.(type) {
	case *image.Gray:
		return func(y int) []uint8 { return from.Pix[y*from.Stride:][:width] }
	case *image.YCbCr:
		return func(y int) []uint8 { return from.Y[y*from.YStride:][:width] }
	}
	flat, row := picture.OverContrast(from), make([]uint8, width)
	return func(y int) []uint8 {
		pixels := flat.Pix[y*flat.Stride:]
		for x := range row {
			pixel := (*[4]uint8)(pixels[4*x:])
			row[x] = uint8((5*uint(pixel[0]) + 9*uint(pixel[1]) + 2*uint(pixel[2])) / 16)
		}
		return row
	}
}

// FromPicture makes one pixel of each square of the picture whose side is `reduction`.
func FromPicture(from image.Image, reduction int) *Map {
	m := Blank(from.Bounds().Dx()/reduction, from.Bounds().Dy()/reduction)
	brightness, sums := brightnessOf(from), make([]int, m.Width)
	for y := range m.Height {
		row := m.row(y, 0, m.Width)
		if reduction == 1 {
			for x, level := range brightness(y) {
				row[x] = 255 - level
			}
			continue
		}
		clear(sums)
		for down := range reduction {
			levels := brightness(y*reduction + down)
			for x := range sums {
				for _, level := range levels[x*reduction:][:reduction] {
					sums[x] += int(level)
				}
			}
		}
		for x, sum := range sums {
			row[x] = 255 - uint8(sum/(reduction*reduction))
		}
	}
	return m
}

// at interpolates between the four nearest pixels. Outside the map there is no ink.
func (m *Map) at(x, y float64) float64 {
	x, y = x-0.5, y-0.5
	if !(x >= 0 && y >= 0 && x < float64(m.Width-1) && y < float64(m.Height-1)) {
		return 0
	}
	left, top := int(x), int(y)
	across, down, i := x-float64(left), y-float64(top), top*m.Width+left
	upper := float64(m.Pix[i])*(1-across) + float64(m.Pix[i+1])*across
	lower := float64(m.Pix[i+m.Width])*(1-across) + float64(m.Pix[i+m.Width+1])*across
	return upper*(1-down) + lower*down
}

// Transformed gives the map as a transform leaves it, up to a size.
func (m *Map) Transformed(t geometry.Transform, width, height int) *Map {
	if t == geometry.Scaling(1, 1) && width == m.Width && height == m.Height {
		return m
	}
	to, back := Blank(width, height), t.Inverse()
	for y := range height {
		start, row := back.Point(geometry.Point{X: 0.5, Y: float64(y) + 0.5}), to.row(y, 0, width)
		for x := range row {
			row[x] = uint8(m.at(start.X+float64(x)*back[0], start.Y+float64(x)*back[3]) + 0.5)
		}
	}
	return to
}

// histogram counts pixels by their darkness.
type histogram struct {
	counts [256]int
	total  int
}

// add takes every step-th pixel of every step-th row.
func (h *histogram) add(m *Map, box geometry.Box, step int) *histogram {
	r := m.clip(box)
	for y := r.Min.Y; y < r.Max.Y; y += step {
		for row, x := m.row(y, r.Min.X, r.Max.X), 0; x < len(row); x += step {
			h.counts[row[x]]++
			h.total++
		}
	}
	return h
}

func (h *histogram) quantile(share float64) float64 {
	wanted, below := int(math.Ceil(share*float64(h.total))), 0
	for darkness, count := range h.counts {
		if below += count; below >= wanted {
			return float64(darkness)
		}
	}
	return 255
}

// Shade is the darkness of the background in a box.
func (m *Map) Shade(box geometry.Box) float64 { return new(histogram).add(m, box, 1).quantile(0.5) }

// HasInk tells whether anything in a box stands out from its background.
func (m *Map) HasInk(box geometry.Box) bool {
	h := new(histogram).add(m, box.Grow(1, 1), 1)
	return h.quantile(0.99)-h.quantile(0.01) > inked/3
}
