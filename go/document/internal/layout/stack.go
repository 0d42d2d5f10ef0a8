package layout

import (
	"math"
	"slices"
	"strings"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/ink"
	"github.com/coracle-engine/coracle/go/document/internal/table"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// read makes blocks of a stack, from the top.
func (p *page) read(stack []piece) (blocks []*Block) {
	column := geometry.Hull(linesOf(stack))
	for len(stack) > 0 {
		end := slices.IndexFunc(stack, func(each piece) bool { return each.float != nil })
		if end == 0 {
			blocks, stack = append(blocks, stack[0].float), stack[1:]
			continue
		} else if end < 0 {
			end = len(stack)
		}
		blocks, stack = append(blocks, p.readRows(text.Rows(linesOf(stack[:end])), column)...), stack[end:]
	}
	if i := slices.IndexFunc(blocks, func(b *Block) bool { return !b.isFloat() }); i >= 0 {
		blocks[i].isOpener = true
	}
	return blocks
}

// readRows finds the unruled tables, and makes paragraphs of the rows between them.
func (p *page) readRows(rows []text.Row, column geometry.Box) (blocks []*Block) {
	done := 0
	for seed := 0; seed < len(rows); seed++ {
		if len(rows[seed].Lines) < 2 {
			continue
		}
		first, end := p.alignedRows(rows[done:], seed-done)
		aligned := rows[done:][first:end]
		if found := p.readAligned(aligned); found != nil {
			blocks = append(append(blocks, p.paragraphs(rows[done:][:first], column)...), found...)
			done += end
			seed = done - 1
		}
	}
	return append(blocks, p.paragraphs(rows[done:], column)...)
}

// rulesAt gives the horizontal rules between two heights, under or over some of a box.
func (p *page) rulesAt(box geometry.Box, top, bottom float64) []ink.Rule {
	rules, _ := geometry.Partition(p.rules, func(r ink.Rule) bool {
		return !r.Vertical && top < r.CentreY() && r.CentreY() < bottom && r.OverlapX(box) > 0.6*r.Width()-3*p.body
	})
	return rules
}

// alignedRows gives the range of rows around a seed whose lines keep to the same columns.
func (p *page) alignedRows(rows []text.Row, seed int) (first, end int) {
	const mostSampled, mostLoneRows = 12, 8
	var shared []text.Row // the latest rows of several lines
	var channels []table.Channel
	crossings := func(row text.Row) int {
		return geometry.Count(channels, func(c table.Channel) bool {
			return slices.ContainsFunc(row.Lines, func(l *text.Line) bool { return l.Left < c.Left-p.body/2 && c.Right+p.body/2 < l.Right })
		})
	}
	hull := rows[seed].Box
	for next := seed; next < len(rows) && next-end <= mostLoneRows || next == seed; next++ {
		row := rows[next]
		if next > seed && (!p.areClose(rows[next-1], row, hull) || p.isSetOff(rows[seed:next], row, hull)) {
			break
		}
		if len(row.Lines) > 1 && (len(shared) < 2 || crossings(row) < len(channels)) {
			shared, end, hull = append(shared[max(len(shared)-mostSampled, 0):], row), next+1, hull.Union(row.Box)
			channels = table.Channels(shared)
		} else if line := row.Lines[0]; 2*crossings(row) >= len(channels) && line.IsProse() || line.Size > 1.2*text.UsualSize(rows[seed].Lines) && line.Size > 1.12*p.body || captionStart.MatchString(line.Text) {
			break
		}
	}
	belongs := func(row, neighbour text.Row, beyond []ink.Rule) bool {
		isWrapped := -row.OverlapY(neighbour.Box) < 0.45*p.body && (crossings(row) == 0 || row.Left > hull.Left+2*p.body)
		isRuledIn := len(beyond) > 0 && crossings(row) < len(channels) && len(p.rulesAt(hull, hull.Top-p.body, hull.Bottom+p.body)) > 0 && !row.Lines[0].IsProse()
		return len(row.Lines) == 1 && !captionStart.MatchString(row.Lines[0].Text) && (isWrapped || isRuledIn && p.areClose(row, neighbour, hull))
	}
	keepsStep := func(i int) bool { // a last row with one cell filled
		pitch := func(i int) float64 { return rows[i].Bottom - rows[i-1].Bottom }
		isCell := len(rows[i].Lines) == 1 && !rows[i].Lines[0].IsProse() && crossings(rows[i]) == 0 && math.Abs(rows[i].Left-hull.Left) < p.body/4
		return i >= seed+2 && isCell && math.Abs(pitch(i)-pitch(i-1)) < p.body/6
	}
	for end < len(rows) && (keepsStep(end) || belongs(rows[end], rows[end-1], p.rulesAt(hull, rows[end].Bottom, rows[end].Bottom+p.body))) {
		end++
	}
	first = seed
	for first > 0 && rows[first-1].Left > hull.Left+2*p.body && belongs(rows[first-1], rows[first], p.rulesAt(hull, rows[first-1].Top-p.body, rows[first-1].Top)) {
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

// isSetOff tells a row after a blank that is much larger than any of those before it.
func (p *page) isSetOff(before []text.Row, row text.Row, hull geometry.Box) bool {
	last, largest := before[len(before)-1], 0.0
	for i := max(len(before)-6, 1); i < len(before); i++ {
		largest = max(largest, before[i].Top-before[i-1].Bottom)
	}
	return len(before) > 1 && row.Top-last.Bottom > max(1.7*p.body, 3*largest) && p.rulesAt(hull, last.Bottom, row.Top) == nil
}

// standsAlone tells the lines on one side of a channel that are a paragraph, and keep to no rows of the other side.
func standsAlone(side, other []*text.Line) bool {
	level := geometry.Count(side, func(a *text.Line) bool {
		return slices.ContainsFunc(other, func(b *text.Line) bool { return math.Abs(a.Baseline-b.Baseline) < a.Size/6 })
	})
	isOneColumn := len(text.Rows(side)) == len(side)
	return isOneColumn && len(side) >= 2 && 2*level <= min(len(side), len(text.Rows(other))) && geometry.Hull(side).Height() < 1.5*text.UsualSize(side)*float64(len(side))
}

// readAligned gives a table, or blocks that stand side by side, such as two addresses. It gives nil for neither.
func (p *page) readAligned(rows []text.Row) []*Block {
	lines, channels := text.LinesOf(rows), table.Channels(rows)
	hull := geometry.Hull(lines)
	rules := p.rulesAt(hull, hull.Top-1.2*p.body, hull.Bottom+1.2*p.body)
	shared := geometry.Count(rows, func(r text.Row) bool { return len(r.Lines) > 1 })
	hasValues := 3*geometry.Count(lines, func(l *text.Line) bool { return text.IsNumber(l.Text) || strings.HasSuffix(l.Text, ":") }) >= shared
	isTight := hull.Height() < 1.55*p.body*float64(len(rows))
	isJustified := len(rules) < 2 && isTight && hull.Width() < 25*p.body && 2*geometry.Count(lines, func(l *text.Line) bool { return text.StartsLower(l.Text) }) > len(lines)
	if len(rows) < 2 || len(channels) == 0 || isJustified {
		return nil
	}
	for _, channel := range channels {
		left, right := geometry.Partition(lines, func(l *text.Line) bool { return l.CentreX() < channel.Middle() })
		areParagraphs := isTight && len(channels) == 1 && (shared == 1 || !hasValues && len(rows) <= 8)
		if len(rules) < 2 && channel.Width() > 1.2*p.body && (areParagraphs || standsAlone(left, right) || standsAlone(right, left)) {
			return append(p.readRows(text.Rows(left), geometry.Hull(left)), p.readRows(text.Rows(right), geometry.Hull(right))...)
		}
	}
	if shared < 2 || shared == 2 && len(channels) == 1 && len(rules) < 2 {
		return nil
	}
	for _, rule := range p.rules {
		if rule.Vertical && hull.Holds(rule.Box) && rule.Height() > hull.Height()/2 && rule.Height() < hull.Height()+3*p.body {
			rules = append(rules, rule)
		}
	}
	if grid := p.secondOpinion(table.Build(lines, rules), lines); isTabular(grid) {
		p.takeRules(rules)
		return []*Block{tableBlock(grid)}
	}
	return nil
}

// secondOpinion asks the table model about a doubtful grid, and takes its answer if that is less so.
func (p *page) secondOpinion(grid *table.Grid, lines []*text.Line) *table.Grid {
	if p.Cells == nil || grid.Doubt() < 2 {
		return grid
	}
	if other := table.FromProposals(p.Cells(grid.Grow(p.body/2, p.body/2)), lines); other != nil && other.Doubt() < grid.Doubt() {
		return other
	}
	return grid
}
