package layout

import (
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/ink"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// A gap between columns of prose looks like one between the columns of a table. They differ in what happens across the gap:
// a table's rows end on both sides at once, and paragraphs do not. So the pieces beside a gap are cut into *strips* wherever
// there is blank on both sides. Prose makes tall strips, and a table makes many low ones.

// gutter is a gap between columns. Its merit is 0 if it is none.
type gutter struct {
	x, top, bottom float64
	merit          int
}

type strip struct {
	geometry.Box
	left, right []piece
}

// links counts the lines whose sentence goes on below.
func links(pieces []piece) int {
	return geometry.Count(pieces, func(p piece) bool { return p.line != nil && p.line.Next != nil })
}

func (s strip) links() int       { return links(s.left) + links(s.right) }
func (s strip) isTwoSided() bool { return s.left != nil && s.right != nil }

// guttersAt looks at each stretch of a vertical line that nothing crosses.
func (p *page) guttersAt(x float64, pieces []piece) (gutters []gutter) {
	var obstacles []geometry.Box
	hull := geometry.Hull(pieces)
	crossing, beside := geometry.Partition(pieces, func(each piece) bool { return each.Left < x && x < each.Right })
	for _, each := range crossing {
		obstacles = append(obstacles, each.Box)
	}
	for _, rule := range p.rules {
		if !rule.Vertical && rule.Left < x-p.body && x+p.body < rule.Right && hull.Holds(rule.Box) {
			obstacles = append(obstacles, rule.Box)
		}
	}
	slices.SortFunc(obstacles, geometry.ByTop)
	var above geometry.Box
	for _, below := range append(obstacles, geometry.Box{Top: math.Inf(1), Bottom: math.Inf(1)}) {
		if below.Top-above.Bottom > 1.5*p.body {
			free, _ := geometry.Partition(beside, func(each piece) bool { return above.Bottom < each.CentreY() && each.CentreY() < below.Top })
			for _, strips := range p.sections(p.stripsOf(x, free)) {
				gutters = append(gutters, p.judge(x, p.trim(x, strips, above, below)))
			}
		}
		if below.Bottom > above.Bottom {
			above = below
		}
	}
	return gutters
}

func (p *page) stripsOf(x float64, pieces []piece) (strips []strip) {
	leastBlank, linkedDown := (p.leading-1+0.22)*p.body, math.Inf(-1)
	for _, each := range pieces {
		if len(strips) == 0 || each.Top > strips[len(strips)-1].Bottom+leastBlank && each.Top > linkedDown {
			strips = append(strips, strip{})
		}
		s := &strips[len(strips)-1]
		if s.Box = s.Union(each.Box); each.CentreX() < x {
			s.left = append(s.left, each)
		} else {
			s.right = append(s.right, each)
		}
		if each.line != nil && each.line.Next != nil {
			linkedDown = max(linkedDown, each.line.Next.Top)
		}
	}
	return strips
}

// tableRows is how many rows of a table a strip has, or 0 if it is something else.
func (s strip) tableRows() int {
	left, right := linesOf(s.left), linesOf(s.right)
	if len(left) == 0 || len(right) == 0 || len(left)+len(right) < len(s.left)+len(s.right) {
		return 0
	}
	fewer := min(len(text.Rows(left)), len(text.Rows(right)))
	isShort := func(lines []*text.Line) bool { return 2*geometry.Count(lines, (*text.Line).IsProse) < len(lines) }
	areLevel := len(text.Rows(append(left, right...))) == max(len(text.Rows(left)), len(text.Rows(right)))
	if s.links() == 0 && areLevel && (isShort(left) || isShort(right)) || fewer == 1 && s.links() <= 3 && isShort(append(left, right...)) {
		return fewer
	}
	return 0
}

// sections leaves out the rows of a table that lies across the gap, and cuts above a headline that has the whole width.
func (p *page) sections(strips []strip) (sections [][]strip) {
	start := 0
	for i := 0; i < len(strips); i++ {
		end, rows := i, 0
		for ; end < len(strips) && strips[end].tableRows() > 0; end++ {
			rows += strips[end].tableRows()
		}
		if rows >= 3 {
			sections, start, i = append(sections, strips[start:i]), end, end-1
		} else if i > start && p.startsAnew(strips, i) {
			sections, start = append(sections, strips[start:i]), i
		}
	}
	return append(sections, strips[start:])
}

// startsAnew tells a strip above which both columns end, and below which both go on.
func (p *page) startsAnew(strips []strip, i int) bool {
	s, blank := strips[i], strips[i].Top-strips[i-1].Bottom
	if !slices.ContainsFunc(strips[:i], strip.isTwoSided) || !slices.ContainsFunc(strips[i:], strip.isTwoSided) {
		return false
	}
	lines := linesOf(s.left)
	isHeadline := s.right == nil && len(lines) == len(s.left) && len(lines) <= 2 && text.UsualSize(lines) > 1.5*p.body
	return isHeadline || blank > 3.5*p.body
}

// isScrap tells a strip of a few short lines.
func (s strip) isScrap() bool {
	lines := linesOf(slices.Concat(s.left, s.right))
	return s.links() == 0 && len(lines) == len(s.left)+len(s.right) && (s.tableRows() > 0 || !s.isTwoSided() && len(lines) <= 3)
}

// trim leaves out what stands above or below the columns, and merely does not reach across the gap: the last line of a wide
// paragraph, or the caption and the head of a wide table.
func (p *page) trim(x float64, strips []strip, above, below geometry.Box) []strip {
	for len(strips) > 0 && strips[0].isScrap() && (strips[0].Top-above.Bottom < (p.leading-0.6)*p.body || strips[0].left == nil) {
		above, strips = strips[0].Box, strips[1:]
	}
	for last := len(strips) - 1; last >= 0 && strips[last].isScrap() && below.Top-strips[last].Bottom < 1.3*p.body; last-- {
		below, strips = strips[last].Box, strips[:last]
	}
	end := len(strips)
	for end > 0 && strips[end-1].right == nil {
		end--
	}
	if end == 0 || end == len(strips) {
		return strips
	}
	last, rest := strips[end-1], strips[end:]
	areEven := math.Abs(geometry.Hull(last.left).Bottom-geometry.Hull(last.right).Bottom) < 2.2*p.leading*p.body
	isApart := rest[0].Top-last.Bottom > 3.5*p.body
	hasProse := slices.ContainsFunc(rest, func(s strip) bool {
		lines := linesOf(s.left)
		return slices.ContainsFunc(lines, (*text.Line).IsProse) && len(text.Rows(lines)) == len(s.left) && !captionStart.MatchString(lines[0].Text)
	})
	lastRows := text.Rows(linesOf(last.left))
	isInTable := len(lastRows) > 0 && len(lastRows[len(lastRows)-1].Lines) > 1
	if (isApart || areEven && !hasProse && !isInTable && rest[0].Top-last.Bottom > p.body) && !p.isRuledAlong(x, rest[0].Box) {
		return strips[:end]
	}
	return strips
}

func (p *page) judge(x float64, strips []strip) gutter {
	var left, right []piece
	twoSided, aligned, mostLinks, besideFloat := 0, 0, 0, 0
	for _, s := range strips {
		left, right = append(left, s.left...), append(right, s.right...)
		if !s.isTwoSided() {
			continue
		}
		twoSided, mostLinks = twoSided+1, max(mostLinks, links(s.left), links(s.right))
		a, b := geometry.Hull(s.left), geometry.Hull(s.right)
		if math.Abs(a.Top-b.Top) < p.body/4 || math.Abs(a.CentreY()-b.CentreY()) < p.body/4 {
			aligned++
		}
		if len(linesOf(s.left))+len(linesOf(s.right)) < len(s.left)+len(s.right) {
			besideFloat++
		}
	}
	if twoSided == 0 {
		return gutter{}
	}
	g := gutter{x: x, top: strips[0].Top, bottom: strips[len(strips)-1].Bottom}
	fewer, more := min(links(left), links(right)), max(links(left), links(right))
	isRuled := p.isRuledAlong(x, geometry.Hull(right))
	isTable := twoSided >= 3 && aligned == twoSided && mostLinks < 6 && besideFloat == 0
	if !isTable && (fewer > 0 || mostLinks >= 3 || besideFloat > 0 || isRuled && more > 0) {
		g.merit = len(left) + len(right) + 4*(4*fewer+more)
	}
	return g
}

// isRuledAlong tells whether a rule runs down a gap, beside a box.
func (p *page) isRuledAlong(x float64, box geometry.Box) bool {
	return slices.ContainsFunc(p.rules, func(r ink.Rule) bool {
		return r.Vertical && math.Abs(r.CentreX()-x) < 2*p.body && r.OverlapY(box) > 0.8*box.Height()
	})
}
