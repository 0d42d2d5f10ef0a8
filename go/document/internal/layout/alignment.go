package layout

import (
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/table"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// alignment is rows whose lines keep to the same columns.
type alignment struct {
	*page
	hull     geometry.Box
	shared   []text.Row // the latest rows of several lines
	channels []table.Channel
}

// crossings counts the channels that a row's lines run across.
func (a *alignment) crossings(row text.Row) int {
	return geometry.Count(a.channels, func(c table.Channel) bool {
		return slices.ContainsFunc(row.Lines, func(l *text.Line) bool { return l.Left < c.Left-a.body/2 && c.Right+a.body/2 < l.Right })
	})
}

// take reports whether a row has several lines, and leaves a channel open.
func (a *alignment) take(row text.Row) bool {
	const mostSampled = 12
	if len(row.Lines) < 2 || len(a.shared) >= 2 && a.crossings(row) == len(a.channels) {
		return false
	}
	a.shared, a.hull = append(a.shared[max(len(a.shared)-mostSampled, 0):], row), a.hull.Union(row.Box)
	a.channels = table.Channels(a.shared)
	return true
}

// isEndedBy tells a row that is no label or wrapped line: prose across the columns, a heading or a caption.
func (a *alignment) isEndedBy(row text.Row) bool {
	line := row.Lines[0]
	isProseAcross := line.IsProse() && 2*a.crossings(row) >= len(a.channels)
	isHeading := line.Size > max(1.2*text.UsualSize(a.shared[0].Lines), 1.12*a.body)
	return isProseAcross || isHeading || captionStart.MatchString(line.Text)
}

// reaches tells a lone line before the first row or after the last that is part of the table: it is wrapped from its neighbour, or
// one of the table's rules lies beyond it.
func (a *alignment) reaches(row, neighbour text.Row) bool {
	if len(row.Lines) > 1 || captionStart.MatchString(row.Lines[0].Text) {
		return false
	}
	beyond := a.rulesAt(a.hull, row.Bottom, row.Bottom+a.body)
	if row.Top < neighbour.Top {
		beyond = a.rulesAt(a.hull, row.Top-a.body, row.Top)
	}
	isWrapped := -row.OverlapY(neighbour.Box) < 0.45*a.body && (a.crossings(row) == 0 || row.Left > a.hull.Left+2*a.body)
	isRuledIn := beyond != nil && a.rulesAt(a.hull, a.hull.Top-a.body, a.hull.Bottom+a.body) != nil
	return isWrapped || isRuledIn && a.crossings(row) < len(a.channels) && !row.Lines[0].IsProse() && a.areClose(row, neighbour, a.hull)
}

// keepsStep tells whether the last of the rows is one with only its first cell filled.
func (a *alignment) keepsStep(rows []text.Row) bool {
	if len(rows) < 3 {
		return false
	}
	first, second, row := rows[len(rows)-3], rows[len(rows)-2], rows[len(rows)-1]
	isCell := len(row.Lines) == 1 && !row.Lines[0].IsProse() && a.crossings(row) == 0 && math.Abs(row.Left-a.hull.Left) < a.body/4
	return isCell && math.Abs((row.Bottom-second.Bottom)-(second.Bottom-first.Bottom)) < a.body/6
}

// alignedRows gives the range of an alignment around a seed, which is a row of several lines.
func (p *page) alignedRows(rows []text.Row, seed int) (first, end int) {
	const mostLoneRows = 8
	a := &alignment{page: p}
	a.take(rows[seed])
	first, end = seed, seed+1
	for next := end; next < len(rows) && next-end <= mostLoneRows; next++ {
		row := rows[next]
		if !p.areClose(rows[next-1], row, a.hull) || p.isSetOff(rows[seed:next], row, a.hull) {
			break
		} else if a.take(row) {
			end = next + 1
		} else if a.isEndedBy(row) {
			break
		}
	}
	for end < len(rows) && (a.keepsStep(rows[seed:end+1]) || a.reaches(rows[end], rows[end-1])) {
		end++
	}
	for first > 0 && rows[first-1].Left > a.hull.Left+2*p.body && a.reaches(rows[first-1], rows[first]) {
		first--
	}
	return first, end
}

// areClose allows more space where a rule runs between the rows.
func (p *page) areClose(a, b text.Row, hull geometry.Box) bool {
	blank := -a.OverlapY(b.Box)
	rules := p.rulesAt(hull, min(a.Bottom, b.Bottom), max(a.Top, b.Top))
	areTwoTables := len(rules) > 1 && geometry.Hull(rules).Height() > p.body
	return !areTwoTables && (blank < 2.2*p.body || blank < 3.5*p.body && len(rules) > 0)
}

// isSetOff tells a row after a blank that is much larger than any of those before it, or after a lesser one the head
// of a wider table.
func (p *page) isSetOff(before []text.Row, row text.Row, hull geometry.Box) bool {
	last, largest := before[len(before)-1], 0.0
	for i := max(len(before)-6, 1); i < len(before); i++ {
		largest = max(largest, before[i].Top-before[i-1].Bottom)
	}
	blank := row.Top - last.Bottom
	hasMoreColumns := !slices.ContainsFunc(before, func(r text.Row) bool { return len(r.Lines)+2 > len(row.Lines) })
	isFar := blank > max(1.7*p.body, 3*largest) && p.rulesAt(hull, last.Bottom, row.Top) == nil
	return len(before) > 1 && (isFar || hasMoreColumns && blank > max(0.7*p.body, 2*largest))
}
