package ink

import (
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
)

// Rule is a thin straight line.
type Rule struct {
	geometry.Box
	Vertical bool
}

// Length is along the rule.
func (r Rule) Length() float64 {
	if r.Vertical {
		return r.Height()
	}
	return r.Width()
}

// TakeRules finds the rules, and erases them.
//
// A rule is a long run of ridge pixels: those darker than the ones a little to either side, so that a pale rule counts, on
// shading too, and a filled area does not. Runs that touch are joined, which follows a rule that is not quite straight.
func (m *Map) TakeRules(words []geometry.Box, em float64) (rules []Rule) {
	contrast := int(max(16, 3*m.noise()))
	var erased []Rule
	for _, vertical := range []bool{false, true} {
		shortest := 2 * em
		if vertical {
			shortest = 1.15 * em
		}
		inLine := func(a, b Rule) bool {
			if vertical {
				return a.OverlapX(b.Box) >= 0
			}
			return a.OverlapY(b.Box) >= 0
		}
		runs := withoutStrokes(m.ridgeRuns(vertical, contrast, em), words, em)
		for _, joined := range geometry.Cluster(runs, em/4, inLine) {
			if rule := (Rule{geometry.Hull(joined), vertical}); rule.Length() >= shortest && min(rule.Width(), rule.Height()) < max(em/2, rule.Length()/25) {
				rules, erased = append(rules, rule), append(erased, joined...)
			}
		}
	}
	for _, run := range erased {
		m.Fill(run.Grow(1, 1), 0)
	}
	return rules
}

// noise is the usual difference between pixels that are near each other.
func (m *Map) noise() float64 {
	var differences histogram
	for i := 2; i < len(m.Pix); i += 61 {
		differences.counts[max(m.Pix[i], m.Pix[i-2])-min(m.Pix[i], m.Pix[i-2])]++
		differences.total++
	}
	return differences.quantile(0.6)
}

// ridgeRun is the state of the search along one row or column.
type ridgeRun struct {
	first, last int // its ridge pixels
	ridges      int
	darkness    int // their sum
	lastDark    int // a crossing rule hides the ridge, but is as dark
}

func (m *Map) ridgeRuns(vertical bool, contrast int, em float64) (runs []Rule) {
	const longestBreak = 3
	reach, shortest := max(int(em/5+0.5), 2), int(0.9*em)
	open, aside := make([]ridgeRun, m.Height), reach*m.Width
	if vertical {
		open, aside = make([]ridgeRun, m.Width), reach
	}
	finish := func(across int) {
		run := &open[across]
		if length := run.last - run.first + 1; length >= shortest && 2*run.ridges > length {
			box := geometry.Box{Left: float64(run.first), Top: float64(across), Right: float64(run.last + 1), Bottom: float64(across + 1)}
			if vertical {
				box = geometry.Box{Left: box.Top, Top: box.Left, Right: box.Bottom, Bottom: box.Right}
			}
			runs = append(runs, Rule{box, vertical})
		}
		*run = ridgeRun{}
	}
	darknessAt := func(i int) int {
		if i < 0 || i >= len(m.Pix) {
			return 0
		}
		return int(m.Pix[i])
	}
	for y := range m.Height {
		for x, level := range m.row(y, 0, m.Width) {
			darkness := int(level)
			if darkness < contrast {
				continue
			}
			along, across, i := x, y, y*m.Width+x
			if vertical {
				along, across = y, x
			}
			run := &open[across]
			if run.ridges > 0 && (along-run.lastDark > longestBreak || along-run.last > shortest) {
				finish(across)
			}
			if darkness-max(darknessAt(i-aside), darknessAt(i+aside)) >= contrast {
				if run.ridges == 0 {
					run.first = along
				}
				run.last, run.lastDark, run.ridges, run.darkness = along, along, run.ridges+1, run.darkness+darkness
			} else if 2*darkness*run.ridges > run.darkness {
				run.lastDark = along
			}
		}
	}
	for across := range open {
		finish(across)
	}
	return runs
}

// withoutStrokes leaves out the runs that are parts of letters.
func withoutStrokes(runs []Rule, words []geometry.Box, em float64) []Rule {
	words = slices.SortedFunc(slices.Values(words), geometry.ByTop)
	tallest := 0.0
	for _, word := range words {
		tallest = max(tallest, word.Height())
	}
	return slices.DeleteFunc(runs, func(run Rule) bool {
		first, _ := slices.BinarySearchFunc(words, geometry.Box{Top: run.Top - tallest - 1}, geometry.ByTop)
		covered := 0.0
		for _, word := range words[first:] {
			if word.Top > run.Bottom {
				break
			} else if word = word.Grow(em/8, 1); word.Gap(run.Box) >= 0 {
				continue
			} else if run.Vertical {
				covered += word.OverlapY(run.Box)
			} else {
				covered += word.OverlapX(run.Box)
			}
		}
		return covered > 0.9*run.Length() || run.Vertical && run.Length() < 3*em && covered > 0.75*run.Length()
	})
}
