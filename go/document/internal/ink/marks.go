package ink

import (
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
)

// Mark is a connected piece of ink.
type Mark struct {
	geometry.Box
	Ink float64 // its pixels
}

// Marks gives the ink outside the words, without specks. It joins each row's runs to those that they touch in the row above.
func (m *Map) Marks(words []geometry.Box, em float64) []Mark {
	rest := &Map{m.Width, m.Height, slices.Clone(m.Pix)}
	for _, word := range words {
		rest.Fill(word.Grow(em/10+1, 1), 0)
	}
	type run struct{ left, right, mark int }
	var above, current []run
	var sets geometry.Sets
	var marks []Mark
	for y := range rest.Height {
		row, next := rest.row(y, 0, rest.Width), 0
		for x := 0; x < len(row); x++ {
			if row[x] <= inked {
				continue
			}
			r := run{left: x, mark: -1}
			for x < len(row) && row[x] > inked {
				x++
			}
			r.right = x
			for next < len(above) && above[next].right < r.left {
				next++
			}
			for _, touching := range above[next:] {
				if touching.left > r.right {
					break
				} else if r.mark < 0 {
					r.mark = touching.mark
				}
				sets.Join(r.mark, touching.mark)
			}
			if r.mark < 0 {
				r.mark, marks = sets.Add(), append(marks, Mark{})
			}
			marks[r.mark].add(Mark{geometry.Box{Left: float64(r.left), Top: float64(y), Right: float64(r.right), Bottom: float64(y + 1)}, float64(r.right - r.left)})
			current = append(current, r)
		}
		above, current = current, above[:0]
	}
	for i := range marks {
		if root := sets.Find(i); root != i {
			marks[root].add(marks[i])
			marks[i] = Mark{}
		}
	}
	return slices.DeleteFunc(marks, func(mark Mark) bool { return mark.Ink < max(em*em/50, 4) })
}

func (m *Mark) add(other Mark) { m.Box, m.Ink = m.Union(other.Box), m.Ink+other.Ink }

// IsFrame tells whether ink runs along all four sides of a box, as around a check box.
func (m *Map) IsFrame(box geometry.Box) bool {
	r, missing := m.clip(box), 0
	isInked := func(x, y, dx, dy int) bool { return max(m.Pix[y*m.Width+x], m.Pix[(y+dy)*m.Width+x+dx]) > inked }
	if r.Dx() < 5 || r.Dy() < 5 {
		return false
	}
	for x := r.Min.X; x < r.Max.X; x++ {
		if !isInked(x, r.Min.Y, 0, 1) || !isInked(x, r.Max.Y-1, 0, -1) {
			missing++
		}
	}
	for y := r.Min.Y; y < r.Max.Y; y++ {
		if !isInked(r.Min.X, y, 1, 0) || !isInked(r.Max.X-1, y, -1, 0) {
			missing++
		}
	}
	return 8*missing < r.Dx()+r.Dy()
}
