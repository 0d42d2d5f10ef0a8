package table

import (
	"cmp"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// Proposal is a cell as a model gives it. Those of a row come from the left.
type Proposal struct {
	geometry.Box
	Row, RowSpan, ColumnSpan int
}

// FromProposals lays a model's cells out as HTML would, and gives each line to the one that it overlaps most. It gives nil
// unless they fill a rectangle and every line lies in one.
func FromProposals(proposals []Proposal, lines []*text.Line) *Grid {
	g := &Grid{Box: geometry.Hull(lines)}
	isTaken := map[[2]int]bool{}
	for _, p := range proposals {
		cell := &Cell{Box: p.Box, Row: p.Row, RowSpan: max(p.RowSpan, 1), ColumnSpan: max(p.ColumnSpan, 1)}
		for isTaken[[2]int{cell.Row, cell.Column}] {
			cell.Column++
		}
		for i := range cell.RowSpan * cell.ColumnSpan {
			slot := [2]int{cell.Row + i/cell.ColumnSpan, cell.Column + i%cell.ColumnSpan}
			if isTaken[slot] {
				return nil
			}
			isTaken[slot] = true
		}
		g.Rows, g.Columns, g.Cells = max(g.Rows, cell.Row+cell.RowSpan), max(g.Columns, cell.Column+cell.ColumnSpan), append(g.Cells, cell)
	}
	if g.Rows < 2 || g.Columns < 2 || len(isTaken) != g.Rows*g.Columns {
		return nil
	}
	for _, line := range text.LinesOf(text.Rows(lines)) {
		best := slices.MaxFunc(g.Cells, func(a, b *Cell) int { return cmp.Compare(a.SharedArea(line.Box), b.SharedArea(line.Box)) })
		if best.SharedArea(line.Box) < line.Area()/2 {
			return nil
		}
		best.Lines = append(best.Lines, line)
	}
	return g
}
