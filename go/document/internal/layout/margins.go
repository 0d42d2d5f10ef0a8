package layout

import (
	"regexp"
	"slices"
	"strings"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/ink"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

var (
	pageNumber = regexp.MustCompile(`(?i)^[-–—·•(\[ ]*(?:page|p\.|seite|pagina|página|стр\.?|第)? ?(?:\d{1,4}|[ivx]{1,6}) ?(?:(?:of|/|von|de|sur|页,? ?共) ?\d{1,4} ?)?[页頁]?[-–—·•)\] ]*$`)
	digits     = regexp.MustCompile(`[\d ]+`)
)

// takeMargins takes the running headers and footers. Since Markdown hides them, text must have a reason to be one: it lies
// in the very margin, or else near it and is small, is ruled off, has a page number, or was there on an earlier page.
func (a *Analyzer) takeMargins(p *page, lines []*text.Line, floats []*Block) (head, foot []*Block, _ []*text.Line) {
	const fewestLinesOfAPage, mostRemembered = 35, 16
	rows := text.Rows(lines)
	if isStrip := max(p.Width(), p.Height()) > 1.8*min(p.Width(), p.Height()); isStrip || p.Height() < fewestLinesOfAPage*p.body { // a receipt, or a part of a page
		return nil, nil, lines
	}
	var seen []string
	for _, isTop := range []bool{true, false} {
		m := margin{page: p, isTop: isTop, known: a.margins}
		count := m.count(rows, floats)
		for _, row := range rows[:min(len(rows), 2)] {
			if m.depth(row.Box) < nearMargin {
				seen = append(seen, keyOf(row))
			}
		}
		for _, line := range text.LinesOf(text.Rows(text.LinesOf(rows[:count]))) {
			if block := m.blockOf(line); isTop {
				head = append(head, block)
			} else {
				foot = append(foot, block)
			}
		}
		rows = rows[count:]
		slices.Reverse(rows)
	}
	a.margins = append(a.margins, seen...)
	a.margins = slices.Clone(a.margins[max(len(a.margins)-mostRemembered, 0):])
	return head, foot, text.LinesOf(rows)
}

func keyOf(row text.Row) string {
	return strings.ToLower(digits.ReplaceAllString(text.Merge(row.Lines...).Text, ""))
}

// How far the margins reach, in heights of the page.
const veryMargin, nearMargin = 0.062, 0.14

// wideGap is the ems of a blank that is more than one between paragraphs.
const wideGap = 2.2

// margin is the top or the bottom of a page.
type margin struct {
	*page
	isTop bool
	known []string
}

// depth is how far the middle of a box is from the page's edge.
func (m margin) depth(box geometry.Box) float64 {
	if m.isTop {
		return box.CentreY() / m.Height()
	}
	return 1 - box.CentreY()/m.Height()
}

// count takes rows that begin at the edge, and says how many of them are in the margin.
func (m margin) count(rows []text.Row, floats []*Block) (count int) {
	for n := 1; n <= min(len(rows), 3) && m.depth(rows[n-1].Box) < nearMargin; n++ {
		inner, gap := rows[n-1], m.Height()
		if n < len(rows) {
			gap = -inner.OverlapY(rows[n].Box)
		}
		for _, float := range floats {
			if m.depth(float.Box) > m.depth(inner.Box) {
				gap = min(gap, -inner.OverlapY(float.Box))
			} else if float.Kind == Table {
				return count
			}
		}
		if gap > 0.9*m.body && m.isRunning(rows[count:n], gap/m.body) {
			count = n
		}
	}
	return count
}

// isRunning takes the blank between the rows and the body, in ems.
func (m margin) isRunning(rows []text.Row, gap float64) bool {
	lines, inner := text.LinesOf(rows), rows[len(rows)-1]
	some := func(test func(*text.Line) bool) bool { return slices.ContainsFunc(lines, test) }
	size, isInVeryMargin := text.UsualSize(lines)/m.body, m.depth(inner.Box) < veryMargin
	isBold := some(func(l *text.Line) bool { return l.Bold })
	isNumbered := some(func(l *text.Line) bool { return pageNumber.MatchString(l.Text) })
	isSentence := text.EndsSentence(lines[len(lines)-1].Text)
	isRuledOff := slices.ContainsFunc(m.rules, func(r ink.Rule) bool {
		return r.Width() > m.Width()/2 && r.Gap(inner.Box) < m.body && m.depth(r.Box) > m.depth(inner.Box)
	})
	isSmall := size < 0.94
	isProse := !isSmall && some(func(l *text.Line) bool { return l.Next != nil || l.Previous != nil }) || isSentence && text.StartsLower(lines[0].Text)
	switch {
	case isProse || captionStart.MatchString(lines[0].Text) || len(inner.Lines) > 3 || size > 1.3:
		return false
	case isInVeryMargin && (isSmall || isNumbered):
		return true
	case len(rows) > 1:
		return isInVeryMargin && gap > wideGap
	case isNumbered && len(lines) == 1:
		return gap > 1.2 || m.depth(inner.Box) < 1.5*veryMargin
	case keyOf(inner) != "" && slices.Contains(m.known, keyOf(inner)):
		return gap > 1.5 || isInVeryMargin || len(lines) == 1 && !isBold
	case isBold || size > 1.12:
		return false
	case isInVeryMargin:
		return gap > wideGap || !isSentence && gap > 1.5
	}
	isFootnote := !m.isTop && isSentence
	return !isFootnote && gap > 1.6 && (size < 0.88 || isRuledOff || isNumbered && gap > wideGap)
}

func (m margin) blockOf(line *text.Line) *Block {
	block := newBlock(Footer, []*text.Line{line})
	if block.Text = line.Text; pageNumber.MatchString(line.Text) {
		block.Kind = PageNumber
	} else if m.isTop {
		block.Kind = Header
	}
	return block
}
