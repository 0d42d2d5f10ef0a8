package geometry

import "math"

// Point is a place on a page.
type Point struct{ X, Y float64 }

// Transform is an affine map: the first two rows of its matrix.
type Transform [6]float64

// Scaling is about the origin.
func Scaling(x, y float64) Transform { return Transform{x, 0, 0, 0, y, 0} }

// Translation moves every point alike.
func Translation(x, y float64) Transform { return Transform{1, 0, x, 0, 1, y} }

// Rotation turns counter-clockwise about a point.
func Rotation(degrees float64, about Point) Transform {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	if math.Mod(degrees, 90) == 0 {
		sin, cos = math.Round(sin), math.Round(cos)
	}
	return Translation(-about.X, -about.Y).Then(Transform{cos, sin, about.X, -sin, cos, about.Y})
}

// Then gives the transform that applies t first.
func (t Transform) Then(next Transform) Transform {
	return Transform{
		next[0]*t[0] + next[1]*t[3], next[0]*t[1] + next[1]*t[4], next[0]*t[2] + next[1]*t[5] + next[2],
		next[3]*t[0] + next[4]*t[3], next[3]*t[1] + next[4]*t[4], next[3]*t[2] + next[4]*t[5] + next[5],
	}
}

// Inverse undoes t.
func (t Transform) Inverse() Transform {
	determinant := t[0]*t[4] - t[1]*t[3]
	linear := Transform{t[4] / determinant, -t[1] / determinant, 0, -t[3] / determinant, t[0] / determinant, 0}
	return Translation(-t[2], -t[5]).Then(linear)
}

// Point applies t.
func (t Transform) Point(p Point) Point {
	return Point{t[0]*p.X + t[1]*p.Y + t[2], t[3]*p.X + t[4]*p.Y + t[5]}
}

// Quad is four corners, clockwise from the top left of what they surround.
type Quad [4]Point

// Corners are clockwise from the top left.
func (b Box) Corners() Quad {
	return Quad{{b.Left, b.Top}, {b.Right, b.Top}, {b.Right, b.Bottom}, {b.Left, b.Bottom}}
}

// Quad applies t to each corner.
func (t Transform) Quad(q Quad) Quad {
	return Quad{t.Point(q[0]), t.Point(q[1]), t.Point(q[2]), t.Point(q[3])}
}

// Box gives the upright box around where t puts b.
func (t Transform) Box(b Box) Box { return t.Quad(b.Corners()).Bounds() }

// Bounds is the upright box around the corners.
func (q Quad) Bounds() Box {
	return Box{
		min(q[0].X, q[1].X, q[2].X, q[3].X), min(q[0].Y, q[1].Y, q[2].Y, q[3].Y),
		max(q[0].X, q[1].X, q[2].X, q[3].X), max(q[0].Y, q[1].Y, q[2].Y, q[3].Y),
	}
}

// Length is that of the top side.
func (q Quad) Length() float64 { return math.Hypot(q[1].X-q[0].X, q[1].Y-q[0].Y) }

// Thickness is the length of the left side.
func (q Quad) Thickness() float64 { return math.Hypot(q[3].X-q[0].X, q[3].Y-q[0].Y) }

// Slant is the degrees by which the top side is turned clockwise.
func (q Quad) Slant() float64 { return math.Atan2(q[1].Y-q[0].Y, q[1].X-q[0].X) * 180 / math.Pi }
