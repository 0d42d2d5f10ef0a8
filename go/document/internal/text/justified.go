package text

import (
	"math"
	"slices"
	"strings"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
)

// mendJustified joins the words of lines whose spaces were stretched until they look like gaps. Each line that is mended is
// evidence for the ones next to it.
func (s spacing) mendJustified(lines []*Line) []*Line {
	const mostRounds = 8
	for round, before := 0, 0; round < mostRounds && len(lines) != before; round++ {
		before = len(lines)
		lines = s.joinFlush(lines)
		byTop := slices.SortedFunc(slices.Values(lines), geometry.ByTop)
		lines = joinNeighbours(lines, func(a, b *Line) bool {
			readsOn := StartsLower(a.Text) || StartsLower(b.Text) || strings.ContainsAny(string(last(a.Text))+string(first(b.Text)), ",.")
			return readsOn && min(a.Width(), b.Width()) < 9*a.Size && !s.isWalled(a, Gap{a.Right, b.Left}) && isClosedIn(a, b, byTop)
		})
	}
	return lines
}

// near gives the lines whose tops lie between two heights.
func near(byTop []*Line, from, to float64) []*Line {
	index := func(top float64) int {
		i, _ := slices.BinarySearchFunc(byTop, &Line{Box: geometry.Box{Top: top}}, geometry.ByTop)
		return i
	}
	return byTop[index(from):index(to)]
}

// isClosedIn tells a gap that the line just above or below closes, and that runs on through the next rows in neither direction.
func isClosedIn(a, b *Line, byTop []*Line) bool {
	const rowPitch = 1.9 // at most, in ems
	gap, em := Gap{a.Right, b.Left}, a.Size
	runsOn := func(rows []*Line) bool {
		hasRight := geometry.Count(rows, func(l *Line) bool { return l.Left > gap.Left && l.Left < gap.Right+3*em }) >= 2
		hasLeft := geometry.Count(rows, func(l *Line) bool { return l.Left < gap.Left && l.Right > a.Left }) >= 2
		return widestBlank(gap, rows) > 0.7*em && (hasRight || hasLeft)
	}
	above, below := near(byTop, a.Top-3*rowPitch*em, a.Top-em/2), near(byTop, a.Top+em/2, a.Top+3*rowPitch*em)
	return widestBlank(gap, near(byTop, a.Top-rowPitch*em, a.Top+rowPitch*em)) <= 0.7*em && !runsOn(above) && !runsOn(below)
}

// widestBlank is the widest part of a gap that none of the lines reaches into.
func widestBlank(gap Gap, lines []*Line) (widest float64) {
	for _, line := range slices.SortedFunc(slices.Values(lines), geometry.ByLeft) {
		widest, gap.Left = max(widest, min(line.Left, gap.Right)-gap.Left), max(gap.Left, line.Right)
	}
	return max(widest, gap.Width())
}

// joinFlush joins words that are equally far apart, and that reach from side to side of the prose just above or below.
func (s spacing) joinFlush(lines []*Line) []*Line {
	const mostWords = 12 // more would share the stretch among them
	neighbours := rightNeighbours(lines)
	prose, _ := geometry.Partition(lines, (*Line).IsProse)
	slices.SortFunc(prose, geometry.ByTop)
	return joinRuns(lines, func(start *Line) []*Line {
		run := []*Line{start}
		for end := start; neighbours[end] != nil && !s.isWalled(end, Gap{end.Right, neighbours[end].Left}); {
			end = neighbours[end]
			if run = append(run, end); len(run) > mostWords || !isEvenlySpaced(Merge(run...)) {
				break
			}
			if slices.ContainsFunc(near(prose, start.Top-1.9*start.Size, start.Top+1.9*start.Size), func(p *Line) bool {
				return !AreLevel(p, start) && math.Abs(p.Right-end.Right) < 0.35*p.Size && math.Abs(p.Left-start.Left) < 2.6*p.Size
			}) {
				return run
			}
		}
		return run[:1]
	})
}

func isEvenlySpaced(l *Line) bool {
	narrowest, widest := math.Inf(1), 0.0
	for _, gap := range l.Gaps() {
		narrowest, widest = min(narrowest, gap.Width()), max(widest, gap.Width())
	}
	return widest < 1.35*narrowest+l.Size/5
}
