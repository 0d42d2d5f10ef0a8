package table

import (
	"cmp"
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

func (c *Cell) lastLine() *text.Line { return c.Lines[len(c.Lines)-1] }
func (c *Cell) isNumber() bool       { return len(c.Lines) == 1 && text.IsNumber(c.Lines[0].Text) }

func byColumn(entries []*Cell) map[int][]*Cell {
	columns := map[int][]*Cell{}
	for _, entry := range entries {
		columns[entry.Column] = append(columns[entry.Column], entry)
	}
	return columns
}

// findRows sets the rows' edges, and gives the entries joined into cells. A band is what lies between two horizontal rules.
// Where the rules part the rows, a band is one row, however its text wraps.
func (b *builder) findRows(entries []*Cell) (cells []*Cell) {
	var places []float64
	for _, rule := range b.across {
		places = append(places, rule.CentreY())
	}
	ruled := edgesOf(b.bounds.Top, b.bounds.Bottom, places, 0.7*b.em)
	bands := make([][]*Cell, len(ruled)-1)
	straddling, entries := geometry.Partition(entries, func(entry *Cell) bool {
		below := indexAt(ruled, entry.Bottom-entry.Height()/6)
		side := geometry.Box{Left: entry.Left, Top: ruled[below].at, Right: entry.Right, Bottom: ruled[below].at}
		return indexAt(ruled, entry.Top+entry.Height()/6) < below && !b.isRuled(side)
	})
	for _, entry := range entries {
		band := indexAt(ruled, entry.CentreY())
		bands[band] = append(bands[band], entry)
	}
	areRowsRuled := len(bands) >= 3 && 4*geometry.Count(bands, hasRecords) <= len(bands)
	pitches := b.pitchesOf(entries)
	for i, band := range bands {
		if band == nil && !areRowsRuled && b.down == nil {
			continue
		}
		first := len(b.rowEdges)
		b.rowEdges = append(b.rowEdges, ruled[i])
		mayLackRules := b.down == nil || i == 0 && len(byColumn(band)) > 2 // a head's are lost on a dark fill
		if !areRowsRuled || hasRecords(band) || mayLackRules && b.isLoose(band) {
			band = b.unwrap(band, pitches)
			b.rowEdges = append(b.rowEdges, b.stack(band)...)
		}
		for _, cell := range band {
			cell.Row += first
		}
		cells = append(cells, band...)
	}
	if b.rowEdges == nil {
		b.rowEdges = ruled[:1:1]
	}
	b.rowEdges = append(b.rowEdges, ruled[len(ruled)-1])
	for _, entry := range straddling {
		entry.Row = indexAt(b.rowEdges, entry.Top)
	}
	return append(cells, straddling...)
}

// isLoose tells a band with lines that are further apart than wrapped ones would be.
func (b *builder) isLoose(band []*Cell) bool {
	for _, column := range byColumn(band) {
		for i := 1; i < len(column); i++ {
			if column[i].Bottom-column[i-1].Bottom > 1.65*b.em {
				return true
			}
		}
	}
	return false
}

// hasRecords tells a band of several rows: two of its columns have lines that are not wrapped text, one above the other.
func hasRecords(band []*Cell) bool {
	stacks, hasNumbers, tallest := 0, false, 0
	for _, column := range byColumn(band) {
		starts := geometry.Count(column, func(c *Cell) bool { return !text.StartsLower(c.Lines[0].Text) })
		if starts >= 2 && column[len(column)-1].Top > column[0].CentreY() {
			stacks, tallest = stacks+1, max(tallest, starts)
			hasNumbers = hasNumbers || geometry.Count(column, (*Cell).isNumber) >= 2
		}
	}
	return stacks >= 2 && (hasNumbers || tallest >= 3 && stacks == len(byColumn(band)))
}

// pitches are distances between baselines.
type pitches struct {
	row     float64 // between rows of one line. It shows in columns of numbers, or else in the column that wraps least.
	closest float64
}

func (b *builder) pitchesOf(entries []*Cell) pitches {
	var ofNumbers []float64
	widest, closest := 0.0, math.Inf(1)
	for _, column := range byColumn(entries) {
		least := math.Inf(1)
		for i := 1; i < len(column); i++ {
			if pitch := column[i].Bottom - column[i-1].Bottom; pitch > b.em/2 {
				if least = min(least, pitch); column[i].isNumber() && column[i-1].isNumber() {
					ofNumbers = append(ofNumbers, pitch)
				}
			}
		}
		if closest = min(closest, least); !math.IsInf(least, 1) && 3*len(column) >= len(entries)/len(b.columnEdges) {
			widest = max(widest, least)
		}
	}
	return pitches{cmp.Or(geometry.Quantile(ofNumbers, 0.1), widest), max(closest, b.em)}
}

// unwrap joins each line to the cell above it, if it is closer to that than rows are, or if it has nothing of a row's beside it.
func (b *builder) unwrap(entries []*Cell, usual pitches) (cells []*Cell) {
	isAlone := func(entry *Cell) bool {
		level, _ := geometry.Partition(entries, func(other *Cell) bool { return text.AreLevel(other.Lines[0], entry.Lines[0]) })
		return 2*len(level) < len(b.columnEdges) && !slices.ContainsFunc(level, func(c *Cell) bool { return c.isNumber() || c.Column == 0 && c != entry })
	}
	above := map[int]*Cell{}
	for _, entry := range entries {
		cell, line, joins := above[entry.Column], entry.Lines[0], false
		if cell != nil {
			before := cell.lastLine()
			pitch := line.Baseline - before.Baseline
			readsOn := entry.Column > 0 || text.StartsLower(line.Text) || line.Left > before.Left+b.em/2
			mayWrap := pitch < min(1.65*b.em, 1.3*usual.closest) && cell.ColumnSpan == entry.ColumnSpan && !(cell.isNumber() && entry.isNumber())
			joins = text.AreLevel(before, line) || mayWrap && (pitch < 0.85*usual.row || readsOn && isAlone(entry))
		}
		if joins {
			cell.Box, cell.Lines = cell.Union(entry.Box), append(cell.Lines, line)
		} else {
			started := *entry
			above[entry.Column], cells = &started, append(cells, &started)
		}
	}
	return cells
}

// level is the cells of a row.
type level []*Cell

func (l level) clashes(other level) bool {
	return slices.ContainsFunc(l, func(a *Cell) bool {
		return slices.ContainsFunc(other, func(b *Cell) bool {
			return a != b && a.Column < b.Column+b.ColumnSpan && b.Column < a.Column+a.ColumnSpan
		})
	})
}

func (l level) shares(other level) bool {
	return slices.ContainsFunc(l, func(c *Cell) bool { return slices.Contains(other, c) })
}

// stack sets the cells' rows, from 0, and gives the edges between them. Rows are the fewest horizontal lines that pass through
// every cell, so cells may be aligned at their tops, middles or bottoms.
func (b *builder) stack(cells []*Cell) (edges []edge) {
	inset := func(c *Cell) float64 { return min(b.em, c.Height()) * 0.3 }
	var levels []level
	lowest := math.Inf(-1)
	for _, cell := range slices.SortedStableFunc(slices.Values(cells), func(a, b *Cell) int { return cmp.Compare(a.Bottom-inset(a), b.Bottom-inset(b)) }) {
		if cell.Top+inset(cell) <= lowest {
			continue
		}
		lowest = cell.Bottom - inset(cell)
		passed, _ := geometry.Partition(cells, func(c *Cell) bool { return c.Top+inset(c) <= lowest && lowest <= c.Bottom-inset(c) })
		if last := len(levels) - 1; last >= 0 && levels[last].shares(passed) && !levels[last].clashes(passed) {
			levels[last] = append(levels[last], passed...)
		} else {
			levels = append(levels, passed)
		}
	}
	for i := 1; i+1 < len(levels); i++ { // cells that are centred between two rows span both
		above, between, below := levels[i-1], levels[i], levels[i+1]
		if !between.clashes(above) && !between.clashes(below) && geometry.Hull(below).Top-geometry.Hull(above).Bottom < geometry.Hull(between).Height()+0.6*b.em {
			levels[i-1], levels[i+1] = append(above, between...), append(below, between...)
			levels = slices.Delete(levels, i, i+1)
		}
	}
	isPlaced := map[*Cell]bool{}
	for row, l := range levels {
		for _, cell := range l {
			if !isPlaced[cell] {
				cell.Row, isPlaced[cell] = row, true
			}
			cell.RowSpan = row - cell.Row + 1
		}
		if row > 0 {
			own := func(l, other level) geometry.Box {
				return geometry.Hull(slices.DeleteFunc(slices.Clone(l), func(c *Cell) bool { return slices.Contains(other, c) }))
			}
			edges = append(edges, edge{at: (own(levels[row-1], l).Bottom + own(l, levels[row-1]).Top) / 2})
		}
	}
	return edges
}
