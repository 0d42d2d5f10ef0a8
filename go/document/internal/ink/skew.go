package ink

import (
	"cmp"
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
)

// Skew is the degrees, within 45 either way, by which lines are turned clockwise from the nearest axis.
//
// The slant of their boxes is right to half a degree. Around that, it takes the angle along which their ink has the sharpest
// profile. Each line has a profile of its own, since one of the whole page would align the baselines of different columns.
func (m *Map) Skew(lines []geometry.Quad) float64 {
	const mostLines, reach, step, leastSkew = 16, 0.6, 0.05, 0.08
	longest := slices.DeleteFunc(slices.Clone(lines), func(q geometry.Quad) bool { return q.Length() < 2.5*q.Thickness() })
	slices.SortFunc(longest, func(a, b geometry.Quad) int { return cmp.Compare(b.Length(), a.Length()) })
	longest = longest[:min(len(longest), mostLines)]
	offAxis := func(q geometry.Quad) float64 { return math.Remainder(q.Slant(), 90) }
	rough := geometry.Median(longest, offAxis)
	longest = slices.DeleteFunc(longest, func(q geometry.Quad) bool { return math.Abs(offAxis(q)-rough) > 2 || q.Length() < 8*q.Thickness() })

	const steps = reach / step
	sharpness := make([]float64, 2*steps+1)
	for _, line := range longest {
		cut := m.slicesOf(line, line.Slant()-offAxis(line)+rough)
		for i := range sharpness {
			sharpness[i] += cut.sharpness(float64(i-steps) * step)
		}
	}
	skew := rough + float64(slices.Index(sharpness, slices.Max(sharpness))-steps)*step
	if len(longest) < 2 {
		skew = skewOfRows(lines, rough)
	}
	if math.Abs(skew) < leastSkew {
		return 0
	}
	return skew
}

// skewOfRows is for a page of short lines, such as a table. It takes the angle at which most of them are level with others.
func skewOfRows(lines []geometry.Quad, rough float64) float64 {
	const mostLines, reach, step, fewestPairs = 120, 5.0, 0.1, 3
	lines = lines[:min(len(lines), mostLines)]
	votes := make([]float64, 2*reach/step+1)
	for i, a := range lines {
		for _, b := range lines[:i] {
			between := geometry.Quad{{X: a.Bounds().CentreX(), Y: a.Bounds().CentreY()}, {X: b.Bounds().CentreX(), Y: b.Bounds().CentreY()}}
			isAlong := math.Abs(math.Remainder(between.Slant()-a.Slant(), 180)) < 45
			if slant := math.Remainder(between.Slant()-rough, 90); isAlong && math.Abs(slant) < reach {
				spread := 0.12 * min(a.Thickness(), b.Thickness()) / between.Length() * 180 / math.Pi
				for j := range votes {
					votes[j] += math.Exp(-math.Pow((float64(j)*step-reach-slant)/spread, 2) / 2)
				}
			}
		}
	}
	if best := slices.Index(votes, slices.Max(votes)); best >= 0 && votes[best] > fewestPairs && votes[best] > 1.2*votes[len(votes)/2] {
		return rough + float64(best)*step - reach
	}
	return rough
}

// sliced is a line cut into short lengths, each with the profile of its ink from top to bottom.
type sliced struct {
	profiles [][]float64
	length   float64 // of each
}

func (m *Map) slicesOf(line geometry.Quad, slant float64) sliced {
	bounds, thickness := line.Bounds(), math.Ceil(line.Thickness())
	toPage := geometry.Rotation(-slant, geometry.Point{}).Then(geometry.Translation(bounds.CentreX(), bounds.CentreY()))
	s := sliced{profiles: make([][]float64, min(int(line.Length()/thickness), 64)), length: thickness}
	for i := range s.profiles {
		s.profiles[i] = make([]float64, int(thickness))
		left := (float64(i) - float64(len(s.profiles))/2) * s.length
		for y := range s.profiles[i] {
			for x := 0.0; x < s.length; x += 1 + s.length/32 {
				at := toPage.Point(geometry.Point{X: left + x, Y: float64(y) - thickness/2})
				s.profiles[i][y] += m.at(at.X, at.Y)
			}
		}
	}
	return s
}

// sharpness sums the squared slopes of the profile that the slices give together, along a further slant.
func (s sliced) sharpness(slant float64) (sum float64) {
	const parts = 4 // of a pixel. Shifting by whole parts blurs no slant more than another.
	together, slope := make([]float64, parts*int(s.length)), math.Tan(slant*math.Pi/180)
	for i, profile := range s.profiles {
		shift := int(math.Round(parts * slope * (float64(i) - float64(len(s.profiles)-1)/2) * s.length))
		for y := range together {
			from := min(max(y+shift, 0), len(together)-parts-1)
			between := float64(from%parts) / parts
			together[y] += profile[from/parts]*(1-between) + profile[from/parts+1]*between
		}
	}
	for y := parts; y < len(together); y++ {
		sum += (together[y] - together[y-parts]) * (together[y] - together[y-parts])
	}
	return sum
}
