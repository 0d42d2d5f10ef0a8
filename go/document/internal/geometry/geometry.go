// Package geometry has the boxes and transforms in which a page is analysed. Y grows downwards.
package geometry

import (
	"image"
	"math"
	"slices"
)

// Box is an upright rectangle. The zero Box is no rectangle at all.
type Box struct{ Left, Top, Right, Bottom float64 }

// BoxOf converts a rectangle of pixels.
func BoxOf(r image.Rectangle) Box {
	return Box{float64(r.Min.X), float64(r.Min.Y), float64(r.Max.X), float64(r.Max.Y)}
}

// Pixels rounds each side to the nearest pixel.
func (b Box) Pixels() image.Rectangle {
	return image.Rect(int(math.Round(b.Left)), int(math.Round(b.Top)), int(math.Round(b.Right)), int(math.Round(b.Bottom)))
}

// Bounds lets [Hull] take anything that embeds a Box.
func (b Box) Bounds() Box { return b }

func (b Box) Width() float64   { return b.Right - b.Left }
func (b Box) Height() float64  { return b.Bottom - b.Top }
func (b Box) Area() float64    { return b.Width() * b.Height() }
func (b Box) CentreX() float64 { return (b.Left + b.Right) / 2 }
func (b Box) CentreY() float64 { return (b.Top + b.Bottom) / 2 }

// Grow moves the sides outwards.
func (b Box) Grow(x, y float64) Box { return Box{b.Left - x, b.Top - y, b.Right + x, b.Bottom + y} }

// Union is the least box that holds both.
func (b Box) Union(other Box) Box {
	if b == (Box{}) {
		return other
	} else if other == (Box{}) {
		return b
	}
	return Box{min(b.Left, other.Left), min(b.Top, other.Top), max(b.Right, other.Right), max(b.Bottom, other.Bottom)}
}

// OverlapX is the width that two boxes share. If they share none, it is the gap between them, negated.
func (b Box) OverlapX(other Box) float64 { return min(b.Right, other.Right) - max(b.Left, other.Left) }

// OverlapY is as [Box.OverlapX], for height.
func (b Box) OverlapY(other Box) float64 { return min(b.Bottom, other.Bottom) - max(b.Top, other.Top) }

// Gap is the larger of the gaps across and down. It is negative if the boxes overlap.
func (b Box) Gap(other Box) float64 { return -min(b.OverlapX(other), b.OverlapY(other)) }

// SharedArea is the area that lies in both.
func (b Box) SharedArea(other Box) float64 {
	return max(b.OverlapX(other), 0) * max(b.OverlapY(other), 0)
}

// Holds tells whether the other's centre is inside.
func (b Box) Holds(other Box) bool {
	x, y := other.CentreX(), other.CentreY()
	return b.Left <= x && x < b.Right && b.Top <= y && y < b.Bottom
}

// Boxed is anything that embeds a [Box].
type Boxed interface{ Bounds() Box }

// Hull is the union of all.
func Hull[T Boxed](things []T) (hull Box) {
	for _, thing := range things {
		hull = hull.Union(thing.Bounds())
	}
	return hull
}

// Quantile is the value that a share of the others are below, or 0 if there are none. It sorts the values.
func Quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[min(int(share*float64(len(values))), len(values)-1)]
}

// Median is the middle of what is measured of each thing, or 0 if there are none.
func Median[T any](things []T, measure func(T) float64) float64 {
	values := make([]float64, len(things))
	for i, thing := range things {
		values[i] = measure(thing)
	}
	return Quantile(values, 0.5)
}
