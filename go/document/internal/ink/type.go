package ink

import (
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
)

// Trim moves the left and right sides of a box in to its ink. Without any, it stays.
func (m *Map) Trim(box geometry.Box) geometry.Box {
	r := m.clip(box.Grow(0, -box.Height()/8))
	left, right := r.Max.X, r.Min.X
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x, darkness := range m.row(y, r.Min.X, r.Max.X) {
			if darkness > inked {
				left, right = min(left, r.Min.X+x), max(right, r.Min.X+x+1)
			}
		}
	}
	if left < right {
		box.Left, box.Right = float64(left), float64(right)
	}
	return box
}

// Extent is where the ink of a line of text lies, to a fraction of a pixel.
type Extent struct{ Top, Baseline, Bottom float64 }

// Extent measures the line in a box. The baseline is where the ink falls off most, going down. The top and bottom are where it
// ends, going outwards from the middle, so that the lines above and below do not count.
func (m *Map) Extent(box geometry.Box) (_ Extent, found bool) {
	r := m.clip(box.Grow(0, 1))
	if r.Dy() < 4 {
		return Extent{}, false
	}
	background := int(m.Shade(box)) + inked/4
	sums, peaks := make([]float64, r.Dy()+1), make([]float64, r.Dy()+1) // of each row, and a blank one
	for y := range r.Dy() {
		sum, peak := 0, 0
		for _, darkness := range m.row(r.Min.Y+y, r.Min.X, r.Max.X) {
			sum, peak = sum+max(int(darkness)-background, 0), max(peak, int(darkness)-background)
		}
		sums[y], peaks[y] = float64(sum), float64(peak)
	}
	middle := sums[r.Dy()/4 : r.Dy()-r.Dy()/4]
	densest := r.Dy()/4 + slices.Index(middle, slices.Max(middle))
	if peaks[densest] < inked/2 {
		return Extent{}, false
	}
	faintest := 0.4 * peaks[densest]
	isBlank := func(y int) bool { return y < 0 || peaks[y] < faintest || sums[y] < sums[densest]/250 }
	top, bottom := densest, densest
	for !isBlank(top - 1) {
		top--
	}
	for !isBlank(bottom + 1) {
		bottom++
	}

	fall := func(y int) float64 { return sums[y] - sums[min(y+2, r.Dy())] }
	steepest := bottom
	for y := (top + bottom) / 2; y < bottom; y++ {
		if fall(y) > fall(steepest) {
			steepest = y
		}
	}
	baseline := float64(steepest+1) + share(sums[steepest+1]-sums[min(steepest+2, r.Dy())], fall(steepest))
	coverage := func(y int) float64 { return share(peaks[y], peaks[densest]) }
	origin := float64(r.Min.Y)
	return Extent{origin + float64(top+1) - coverage(top), origin + baseline, origin + float64(bottom) + coverage(bottom)}, true
}

func share(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return math.Min(math.Max(part/whole, 0), 1)
}

// StemWidth is the usual ink in one stroke that a row of the box crosses, in pixels of full darkness. Blur spreads a stroke's
// ink, and leaves that the same.
func (m *Map) StemWidth(box geometry.Box) float64 {
	r, background := m.clip(box), int(m.Shade(box.Grow(box.Height(), 2*box.Height())))
	var stems []float64
	for y := r.Min.Y; y < r.Max.Y; y += 1 + r.Dy()/4 {
		sum, peak, before := 0, 0, 0
		for _, level := range m.row(y, r.Min.X, r.Max.X) {
			darkness := max(int(level)-background, 0)
			isValley := darkness > before && 3*before < 2*peak
			if darkness < inked/5 || isValley {
				if peak > inked {
					stems = append(stems, float64(sum)/255)
				}
				sum, peak = 0, 0
			}
			sum, peak, before = sum+darkness, max(peak, darkness), darkness
		}
	}
	if len(stems) == 0 {
		return 0
	}
	slices.Sort(stems)
	usual, sum := stems[len(stems)/4:len(stems)*3/4+1], 0.0
	for _, stem := range usual {
		sum += stem
	}
	return sum / float64(len(usual))
}

// Crossings counts the strokes along the middle of a box.
func (m *Map) Crossings(box geometry.Box) (count int) {
	if r := m.clip(box); !r.Empty() {
		before := uint8(0)
		for _, darkness := range m.row((r.Min.Y+r.Max.Y)/2, r.Min.X, r.Max.X) {
			if darkness > inked && before <= inked {
				count++
			}
			before = darkness
		}
	}
	return count
}
