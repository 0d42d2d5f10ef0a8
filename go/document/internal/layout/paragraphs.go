package layout

import (
	"math"
	"slices"
	"strings"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// paragraphs cuts rows first where their spacing or type changes, and then by their indents and short lines.
func (p *page) paragraphs(rows []text.Row, column geometry.Box) (blocks []*Block) {
	lines := make([]*text.Line, len(rows))
	for i, row := range rows {
		lines[i] = text.Merge(row.Lines...)
	}
	text.Link(lines)
	for _, run := range cut(lines, func(sofar, rest []*text.Line) bool { return p.isApart(sofar, rest[0]) }) {
		margins := marginsOf(run, column)
		for _, paragraph := range cut(run, func(sofar, rest []*text.Line) bool { return beginsParagraph(sofar, rest, margins) }) {
			block := newBlock(Paragraph, paragraph)
			block.column, block.Text = margins, p.textOf(paragraph, margins)
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// cut asks at each seam, giving the lines since the last cut and those after the seam.
func cut(lines []*text.Line, isCut func(sofar, rest []*text.Line) bool) (parts [][]*text.Line) {
	start := 0
	for i := 1; i <= len(lines); i++ {
		if i == len(lines) || isCut(lines[start:i], lines[i:]) {
			parts, start = append(parts, lines[start:i:i]), i
		}
	}
	return parts
}

// marginsOf gives a run of several lines of prose its own margins, as a quotation has.
func marginsOf(run []*text.Line, column geometry.Box) geometry.Box {
	if geometry.Count(run, func(l *text.Line) bool { return l.Next != nil }) >= 2 {
		return geometry.Hull(run)
	}
	return column
}

func (p *page) isApart(sofar []*text.Line, next *text.Line) bool {
	last := sofar[len(sofar)-1]
	size, isLinked := text.UsualSize(sofar), last.Next == next || text.StartsLower(next.Text) && !text.EndsSentence(last.Text)
	if math.Abs(size/p.body-1) < 0.06 {
		size = p.body
	}
	pitch, usual := (next.Baseline-last.Baseline)/size, p.leading
	if len(sofar) > 1 {
		usual = (last.Baseline - sofar[0].Baseline) / float64(len(sofar)-1) / size
	} else if isLinked {
		usual = max(usual, 1.9)
	}
	tolerance := 1.14
	if isLinked || next.Width() < 4*size && !text.EndsSentence(last.Text) && last.IsProse() { // a few letters do not show their size well
		tolerance = 1.35
	}
	isOtherWeight := sofar[0].Bold != next.Bold && last.Bold != next.Bold && !isLinked && (sofar[0].Bold || len(sofar) == 1 || text.EndsSentence(last.Text))
	isOtherType := isOtherWeight || max(size, next.Size) > tolerance*min(size, next.Size)
	return pitch > usual+0.22 || isOtherType || next.OverlapX(last.Box) < -3*size || !isLinked && p.regionOf(last) != p.regionOf(next)
}

// isShort tells a line that had room for the first word of the next.
func isShort(line, next *text.Line, margins geometry.Box) bool {
	return line.Right+next.Words[0].Width()+1.2*line.Size < margins.Right
}

func areCentred(a, b *text.Line) bool {
	return math.Abs(a.CentreX()-b.CentreX()) < a.Size/2 && math.Abs(a.Left-b.Left) > a.Size/2
}

// beginsParagraph decides at a seam where the spacing and the type do not.
func beginsParagraph(sofar, rest []*text.Line, margins geometry.Box) bool {
	first, last, next := sofar[0], sofar[len(sofar)-1], rest[0]
	em := last.Size
	hasEnded, hadRoom := text.EndsSentence(last.Text), isShort(last, next, margins)
	indent, fromFirst := (next.Left-last.Left)/em, (next.Left-first.Left)/em
	isInItem, isFirstSeam := text.Marker(first.Text) != "", len(sofar) == 1
	readsOn := !hasEnded && (last.Next == next || math.Abs(last.Right-next.Right) < em/4)
	switch {
	case text.Marker(next.Text) != "": // or else a number or a dash that the wrapping has put first
		isSibling := isInItem && fromFirst < 1
		return isSibling || hasEnded || hadRoom || strings.HasPrefix(next.Text, "•")
	case isInItem:
		isUnderMarker := fromFirst < 0.5 && (hadRoom || !isFirstSeam && indent < -0.5)
		return hasEnded && isUnderMarker || fromFirst < -0.5 && last.Next != next
	case readsOn || areCentred(last, next):
		return false
	case indent > 0.8: // a first line, or else the second of a hanging indent
		return hasEnded || hadRoom || !isFirstSeam
	case indent < -0.8 && !isFirstSeam: // the next entry with a hanging indent
		return hasEnded
	case indent > -0.5 && isFirstSeam && next.Left > margins.Left+0.8*em: // two first lines
		return hasEnded
	}
	return hasEnded && hadRoom
}

// textOf keeps the line breaks that are meant, as in an address.
func (p *page) textOf(lines []*text.Line, margins geometry.Box) string {
	var parts []string
	isNarrow := geometry.Hull(lines).Width() < 16*p.body && !slices.ContainsFunc(lines, func(l *text.Line) bool { return l.Next != nil }) && !text.IsUnspaced(lines[0].Text)
	for _, wrapped := range cut(lines, func(sofar, rest []*text.Line) bool {
		last, next := sofar[len(sofar)-1], rest[0]
		isWrapped := last.Next == next && last.Width() > margins.Width()/2 || strings.HasSuffix(last.Text, "-") || isNarrow && text.StartsLower(next.Text)
		isHeadline := last.Size > 1.15*p.body || last.Bold && next.Bold
		isCutShort := last.Right < margins.Right-margins.Width()/4 && isShort(last, next, margins)
		return !isWrapped && !isHeadline && (isCutShort || isNarrow && !text.EndsSentence(lines[len(lines)-1].Text))
	}) {
		parts = append(parts, p.vocabulary.Join(wrapped))
	}
	return strings.Join(parts, "\n")
}
