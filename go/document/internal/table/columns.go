package table

import (
	"cmp"
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// Channel is a vertical band between two columns.
type Channel struct {
	text.Gap
	crossed int   // by so many lines
	gaps    []int // those that it runs through, by their number
}

// Middle is where the columns meet.
func (c Channel) Middle() float64 { return (c.Left + c.Right) / 2 }

// Channels finds the fewest that run through the gaps between the lines of each row, from the left. A few lines may cross one.
//
// Between any two neighbouring ends of lines there is a candidate. Those that the fewest lines cross are taken first, if they
// run through more new gaps than that. Then those go whose gaps all have another, as where a head is not above its numbers.
func Channels(rows []text.Row) (chosen []Channel) {
	var ends []float64
	var gaps []text.Gap
	lines := text.LinesOf(rows)
	for _, row := range rows {
		for i, line := range row.Lines {
			if ends = append(ends, math.Floor(line.Left), math.Ceil(line.Right)); i > 0 {
				gaps = append(gaps, text.Gap{Left: row.Lines[i-1].Right, Right: line.Left})
			}
		}
	}
	slices.Sort(ends)
	ends = slices.Compact(ends)
	var candidates []Channel
	for i := 1; i < len(ends); i++ {
		c := Channel{Gap: text.Gap{Left: ends[i-1], Right: ends[i]}}
		c.crossed = geometry.Count(lines, func(l *text.Line) bool { return l.Left < c.Middle() && c.Middle() < l.Right })
		for number, gap := range gaps {
			if gap.Left < c.Middle() && c.Middle() < gap.Right {
				c.gaps = append(c.gaps, number)
			}
		}
		if len(c.gaps) > c.crossed {
			candidates = append(candidates, c)
		}
	}
	slices.SortStableFunc(candidates, func(a, b Channel) int {
		return cmp.Or(cmp.Compare(a.crossed, b.crossed), cmp.Compare(len(b.gaps), len(a.gaps)), cmp.Compare(b.Width(), a.Width()))
	})
	served := make([]int, len(gaps)) // by how many channels
	serve := func(c Channel, change int) {
		for _, gap := range c.gaps {
			served[gap] += change
		}
	}
	for _, c := range candidates {
		if geometry.Count(c.gaps, func(gap int) bool { return served[gap] == 0 }) > c.crossed {
			chosen = append(chosen, c)
			serve(c, 1)
		}
	}
	for i := len(chosen) - 1; i >= 0; i-- {
		if !slices.ContainsFunc(chosen[i].gaps, func(gap int) bool { return served[gap] == 1 }) {
			serve(chosen[i], -1)
			chosen = slices.Delete(chosen, i, i+1)
		}
	}
	slices.SortFunc(chosen, func(a, b Channel) int { return cmp.Compare(a.Left, b.Left) })
	return chosen
}

// findColumns adds to the ruled columns those that most rows show between two rules.
func (b *builder) findColumns(lines []*text.Line) {
	var places []float64
	for _, rule := range b.down {
		places = append(places, rule.CentreX())
	}
	ruled := edgesOf(b.bounds.Left, b.bounds.Right, places, 0.7*b.em)
	between := make([][]*text.Line, len(ruled)-1)
	for _, line := range lines {
		column := indexAt(ruled, line.CentreX())
		between[column] = append(between[column], line)
	}
	for column, inside := range between {
		b.columnEdges = append(b.columnEdges, ruled[column])
		rows := text.Rows(inside)
		for _, channel := range Channels(rows) {
			isShared := len(channel.gaps) >= 3 && 3*len(channel.gaps) > 2*len(rows)
			if isInside := indexAt(ruled, channel.Middle()) == column; len(between) == 1 || isShared && isInside {
				b.columnEdges = append(b.columnEdges, edge{at: channel.Middle()})
			}
		}
	}
	b.columnEdges = append(b.columnEdges, ruled[len(ruled)-1])
}

// intoColumns makes a cell of each line, without its row. A line is split by its words where it crosses a rule, or where a
// wide space of it falls on an edge. Otherwise it spans the columns that it crosses.
func (b *builder) intoColumns(lines []*text.Line) (entries []*Cell) {
	for _, line := range lines {
		var cuts []text.Gap
		for _, e := range b.columnEdges[1 : len(b.columnEdges)-1] {
			if gaps := line.Gaps(); len(gaps) > 0 && line.Left < e.at && e.at < line.Right {
				distance := func(gap text.Gap) float64 { return max(gap.Left-e.at, e.at-gap.Right) }
				nearest := slices.MinFunc(gaps, func(a, b text.Gap) int { return cmp.Compare(distance(a), distance(b)) })
				if b.isRuled(geometry.Box{Left: e.at, Top: line.Top, Right: e.at, Bottom: line.Bottom}) || distance(nearest) < b.em/2 && nearest.Width() > 0.55*b.em {
					cuts = append(cuts, nearest)
				}
			}
		}
		for _, part := range line.Split(func(gap text.Gap) bool { return slices.Contains(cuts, gap) }) {
			overhang := min(b.em/2, part.Width()/2)
			first, last := indexAt(b.columnEdges, part.Left+overhang), indexAt(b.columnEdges, part.Right-overhang)
			if at := b.columnEdges[last].at; first < last && b.isRuled(geometry.Box{Left: at, Top: part.Top, Right: at, Bottom: part.Bottom}) {
				first = indexAt(b.columnEdges, part.CentreX())
				last = first
			}
			entries = append(entries, &Cell{Box: part.Box, Column: first, ColumnSpan: max(last-first, 0) + 1, RowSpan: 1, Lines: []*text.Line{part}})
		}
	}
	slices.SortStableFunc(entries, geometry.ByTop)
	return entries
}
