// Package table puts lines into a grid. Columns come from vertical rules or from gaps that the rows share, rows from
// horizontal rules or from the lines' spacing, and merged cells from rules that are missing and lines that cross.
package table

import (
	"cmp"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/ink"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// Grid is a table. Its cells cover each row and column once.
type Grid struct {
	geometry.Box
	Rows, Columns int
	Cells         []*Cell // row by row
}

// Cell is a rectangle of the grid.
type Cell struct {
	geometry.Box
	Row, Column, RowSpan, ColumnSpan int
	Lines                            []*text.Line // in reading order
}

// builder is a grid in the making.
type builder struct {
	bounds       geometry.Box
	em           float64
	across, down []ink.Rule // horizontal and vertical
	columnEdges  []edge     // from the left side to the right
	rowEdges     []edge
	slots        [][]*Cell // the cell that covers each row and column
}

// edge is where two rows or two columns meet.
type edge struct {
	at      float64
	isRuled bool // along some of its length
}

// Build takes at least one line, and the rules in and around the table.
func Build(lines []*text.Line, rules []ink.Rule) *Grid {
	b := &builder{bounds: geometry.Hull(lines).Union(geometry.Hull(rules)), em: text.UsualSize(lines)}
	b.down, b.across = geometry.Partition(rules, func(r ink.Rule) bool { return r.Vertical })
	b.findColumns(lines)
	entries := b.findRows(b.intoColumns(lines))
	b.slots = emptySlots(len(b.rowEdges)-1, len(b.columnEdges)-1)
	for _, entry := range entries {
		b.place(entry)
	}
	b.mergeDown()
	b.mergeAcross()
	b.mergeDown() // those that are now as wide
	b.spanGroupHeads()
	return b.grid()
}

func emptySlots(rows, columns int) [][]*Cell {
	slots := make([][]*Cell, rows)
	for row := range slots {
		for column := range columns {
			slots[row] = append(slots[row], &Cell{Row: row, Column: column, RowSpan: 1, ColumnSpan: 1})
		}
	}
	return slots
}

// place gives a cell's lines to its first slot, and as much of its span as is free.
func (b *builder) place(wanted *Cell) {
	cell := b.slots[wanted.Row][wanted.Column]
	cell.Lines = append(cell.Lines, wanted.Lines...)
	b.widen(cell, wanted.Column, wanted.Column+wanted.ColumnSpan)
	for cell.Row+cell.RowSpan < wanted.Row+wanted.RowSpan && cell.ColumnSpan == 1 {
		if below := b.below(cell); below == nil || below.Lines != nil {
			break
		} else {
			b.merge(cell, below)
		}
	}
}

// widen takes in the empty cells on either side, up to a range of columns.
func (b *builder) widen(cell *Cell, first, end int) {
	for right := b.rightOf(cell); right != nil && right.Lines == nil && right.Column < end; right = b.rightOf(cell) {
		b.merge(cell, right)
	}
	for cell.Column > first {
		left := b.slots[cell.Row][cell.Column-1]
		if left.Lines != nil || b.rightOf(left) != cell {
			break
		}
		b.merge(cell, left)
	}
}

// rightOf gives the next cell if the two make a rectangle.
func (b *builder) rightOf(cell *Cell) *Cell {
	if row, column := b.slots[cell.Row], cell.Column+cell.ColumnSpan; column < len(row) && row[column].Row == cell.Row && row[column].RowSpan == cell.RowSpan {
		return row[column]
	}
	return nil
}

// below is as rightOf.
func (b *builder) below(cell *Cell) *Cell {
	if row := cell.Row + cell.RowSpan; row < len(b.slots) {
		if other := b.slots[row][cell.Column]; other.Column == cell.Column && other.ColumnSpan == cell.ColumnSpan {
			return other
		}
	}
	return nil
}

// merge takes two cells that make a rectangle.
func (b *builder) merge(cell, other *Cell) {
	if cell.Row == other.Row {
		cell.Column, cell.ColumnSpan = min(cell.Column, other.Column), cell.ColumnSpan+other.ColumnSpan
	} else {
		cell.Row, cell.RowSpan = min(cell.Row, other.Row), cell.RowSpan+other.RowSpan
	}
	cell.Lines = append(cell.Lines, other.Lines...)
	for _, row := range b.slots[other.Row:][:other.RowSpan] {
		for column := range other.ColumnSpan {
			row[other.Column+column] = cell
		}
	}
}

// cells gives each once, row by row.
func (b *builder) cells() (cells []*Cell) {
	for row := range b.slots {
		for column, cell := range b.slots[row] {
			if cell.Row == row && cell.Column == column {
				cells = append(cells, cell)
			}
		}
	}
	return cells
}

func (b *builder) boxOf(cell *Cell) geometry.Box {
	return geometry.Box{
		Left: b.columnEdges[cell.Column].at, Right: b.columnEdges[cell.Column+cell.ColumnSpan].at,
		Top: b.rowEdges[cell.Row].at, Bottom: b.rowEdges[cell.Row+cell.RowSpan].at,
	}
}

func (b *builder) grid() *Grid {
	g := &Grid{Box: b.bounds, Rows: len(b.slots), Columns: len(b.slots[0]), Cells: b.cells()}
	for _, cell := range g.Cells {
		cell.Box, cell.Lines = b.boxOf(cell), text.LinesOf(text.Rows(cell.Lines))
	}
	return g
}

// indexAt gives the row or column that holds a place, or the nearest.
func indexAt(edges []edge, at float64) int {
	after, _ := slices.BinarySearchFunc(edges, at, func(e edge, at float64) int { return cmp.Compare(e.at, at) })
	return min(max(after-1, 0), len(edges)-2)
}

// edgesOf gives the sides, and between them the places of rules. Rules within `near` of each other, or of a side, are one.
func edgesOf(from, to float64, places []float64, near float64) []edge {
	edges := []edge{{at: from}}
	for _, at := range slices.Sorted(slices.Values(places)) {
		if at-edges[len(edges)-1].at > near && to-at > near {
			edges = append(edges, edge{at, true})
		}
	}
	return append(edges, edge{at: to})
}

// isRuled tells whether rules run along most of a side of a cell, which is a box without width or without height.
func (b *builder) isRuled(side geometry.Box) bool {
	covered, near := 0.0, 0.6*b.em
	if side.Width() == 0 {
		for _, rule := range b.down {
			if rule.OverlapX(side) > -near {
				covered += max(rule.OverlapY(side), 0)
			}
		}
	} else {
		for _, rule := range b.across {
			if rule.OverlapY(side) > -near {
				covered += max(rule.OverlapX(side), 0)
			}
		}
	}
	return covered > (side.Width()+side.Height())/2
}
