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
