package table

import (
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

func (b *builder) isBoxed() bool {
	return slices.ContainsFunc(b.columnEdges, func(e edge) bool { return e.isRuled })
}

func (b *builder) isGone(cell *Cell) bool { return b.slots[cell.Row][cell.Column] != cell }

// mergeAcross joins cells between which a rule is missing that other rows have, unless both have text.
func (b *builder) mergeAcross() {
	for _, cell := range b.cells() {
		for right := b.rightOf(cell); right != nil && !b.isGone(cell) && b.columnEdges[right.Column].isRuled; right = b.rightOf(cell) {
			side := b.boxOf(right)
			if side.Right = side.Left; b.isRuled(side) || cell.Lines != nil && right.Lines != nil {
				break
			}
			b.merge(cell, right)
		}
	}
}

// mergeDown joins cells between which a rule is missing that other columns have. Where only rows are ruled, that says nothing
// below the head, since sums are underlined in their own columns.
func (b *builder) mergeDown() {
	isBoxed := b.isBoxed()
	for _, cell := range b.cells() {
		for below := b.below(cell); below != nil && !b.isGone(cell); below = b.below(cell) {
			side, isPartlyRuled := b.boxOf(below), b.rowEdges[below.Row].isRuled
			isInHead := below.Row == 1 && (isPartlyRuled || isBoxed && b.rowEdges[2].isRuled)
			mayJoin := isInHead && (cell.Lines == nil || below.Lines == nil) || isBoxed && isPartlyRuled && !(cell.isNumber() && below.isNumber())
			if side.Bottom = side.Top; !mayJoin || b.isRuled(side) {
				break
			}
			b.merge(cell, below)
		}
	}
}

// spanGroupHeads finds a head of two rows where no rules part the columns. Each head of the first row that stands over those
// of the second takes its share of them, and the heads beside those take both rows.
func (b *builder) spanGroupHeads() {
	if len(b.slots) < 3 || b.isBoxed() {
		return
	}
	top, second := b.slots[0], b.slots[1]
	isOwn := func(c *Cell) bool { return c.RowSpan == 1 && c.Lines != nil }
	first := slices.IndexFunc(second[1:], isOwn) + 1
	end := first
	for end < len(second) && isOwn(second[end]) {
		end++
	}
	groups, _ := geometry.Partition(slices.Compact(slices.Clone(top[first:end])), isOwn)
	isStubShared := !isOwn(top[0]) || !isOwn(second[0])
	isValue := func(c *Cell) bool { return c.isNumber() && len(c.Lines[0].Text) != len("2026") }
	if first == 0 || !isStubShared || len(groups) == 0 || 2*len(groups) > end-first || slices.ContainsFunc(second[first:end], isValue) {
		return
	}
	for i, group := range groups {
		from, to := b.shareOf(groups, i, first, end)
		b.widen(group, from, to)
	}
	for _, cell := range slices.Compact(slices.Clone(top)) {
		if below := b.below(cell); below != nil && cell.RowSpan == 1 && (cell.Lines == nil || below.Lines == nil) {
			b.merge(cell, below)
		}
	}
}

// shareOf gives the columns of one of the groups: an equal share if each lies over that, or else those nearest to it.
func (b *builder) shareOf(groups []*Cell, index, first, end int) (from, to int) {
	each := (end - first) / len(groups)
	areEqual := each*len(groups) == end-first
	for i, group := range groups {
		areEqual = areEqual && (group.Column-first)/each == i
	}
	if areEqual {
		return first + index*each, first + (index+1)*each
	}
	from, to = groups[index].Column, groups[index].Column+1
	for column := first; column < end; column++ {
		centre := b.boxOf(b.slots[1][column]).CentreX()
		distance := func(group *Cell) float64 { return math.Abs(geometry.Hull(group.Lines).CentreX() - centre) }
		if !slices.ContainsFunc(groups, func(other *Cell) bool { return distance(other) < distance(groups[index]) }) {
			from, to = min(from, column), max(to, column+1)
		}
	}
	return from, to
}

// Doubt counts the signs that a grid is wrong: cells with lines that are far apart or with several numbers, and empty cells
// beyond a third of all.
func (g *Grid) Doubt() (signs int) {
	empty := 0
	for _, cell := range g.Cells {
		isSplit := slices.ContainsFunc(text.Rows(cell.Lines), func(r text.Row) bool { return len(r.Lines) > 1 })
		numbers := geometry.Count(cell.Lines, func(l *text.Line) bool { return text.IsNumber(l.Text) })
		if cell.Lines == nil {
			empty++
		} else if isSplit || numbers > 1 {
			signs++
		}
	}
	return signs + max(empty-len(g.Cells)/3, 0)
}
