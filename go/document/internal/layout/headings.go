package layout

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

var (
	captionStart  = regexp.MustCompile(`^(?i:figure|fig\.|table|tab\.|tabelle|abbildung|abb\.|tableau|figura|tabla|chart|exhibit|plate|рис\.|рисунок|таблица|图|圖|図|表|그림|표) ?(?:[A-Z]?\d+|[IVX]+\b)`)
	sectionNumber = regexp.MustCompile(`^(\d{1,2}(?:\.\d{1,2})*)\.? ?\pL`)
	hanSection    = regexp.MustCompile(`^(?:[一二三四五六七八九十]+、|第[一二三四五六七八九十百\d]+[章节節])`)
)

// findCaptions takes the paragraphs next to a table or picture that begin as its name does, or that are small print under it.
func (p *page) findCaptions(blocks []*Block) {
	for _, b := range blocks {
		if b.Kind != Paragraph {
			continue
		}
		isNamed, isSmall := captionStart.MatchString(b.Text), text.UsualSize(b.Lines) < 0.9*p.body && len(b.Lines) <= 3
		if slices.ContainsFunc(blocks, func(f *Block) bool {
			return isNamed && f.isFloat() && f.OverlapY(b.Box) > -3*p.body || isSmall && f.Kind == Picture && f.Bottom < b.CentreY() && f.Gap(b.Box) < 1.5*p.body
		}) {
			b.Kind = Caption
		}
	}
}

// isHeading goes by the size and weight of a short paragraph's ink, or else by its numbering or its capitals.
func (p *page) isHeading(b *Block, before, after *Block) bool {
	size := text.UsualSize(b.Lines) / p.body
	isBold := b.Lines[0].Bold && 2*geometry.Count(b.Lines, func(l *text.Line) bool { return l.Bold }) >= len(b.Lines)
	letters := geometry.Count([]rune(b.Text), unicode.IsLetter)
	end, _ := utf8.DecodeLastRuneInString(b.Text)
	isPhrase := !strings.ContainsRune(".,;。，；", end) && !text.StartsLower(b.Text)
	if len(b.Lines) > 4 || letters < 2 || letters > 160 || b.Lines[0].Quarters != 0 || strings.HasPrefix(b.Text, "•") || captionStart.MatchString(b.Text) {
		return false
	}
	isByline := p.isByline(b, before, after)
	isLone := len(b.Lines) == 1 && isPhrase && after != nil && after.Kind == Paragraph && after.Lines[0].IsProse()
	isSubsection := strings.Contains(numberOf(b.Text), ".") || hanSection.MatchString(b.Text)
	switch {
	case size > 1.5:
		return true
	case !isPhrase:
		return false
	case isBold:
		return size > 0.8 && len(b.Lines) <= 3 && (size > 1.12 || end != ':' || isLone)
	case size > 1.14:
		return !isByline && !strings.Contains(b.Text, "\n")
	}
	isInCapitals := letters > 3 && b.Text == strings.ToUpper(b.Text) && b.Text != strings.ToLower(b.Text) && !text.IsUnspaced(b.Text)
	return isLone && !isByline && size > 0.9 && (isSubsection || isInCapitals || b.Lines[0].Size > 1.06*text.UsualSize(after.Lines) && after.Top-b.Bottom < 1.2*p.body)
}

// isByline tells the authors or a subtitle: smaller type under a heading, which is a list of names or leads no text of its own.
func (p *page) isByline(b, before, after *Block) bool {
	if before == nil || before.Kind != Heading || text.UsualSize(before.Lines) < 1.3*text.UsualSize(b.Lines) {
		return false
	} else if after == nil || after.Kind != Paragraph || strings.Contains(b.Text, ",") {
		return true
	}
	return areCentred(before.Lines[0], b.Lines[0]) && math.Abs(b.Left-after.Left) > 3*p.body
}

func numberOf(heading string) string {
	if match := sectionNumber.FindStringSubmatch(heading); match != nil {
		return match[1]
	}
	return ""
}

// findHeadings also gives them levels. The title is level 1. Below it, a numbered heading has the depth of its number, and any
// other the rank of its size among those of the pages so far.
func (a *Analyzer) findHeadings(p *page, blocks []*Block) {
	var headings []*Block
	padded := slices.Concat([]*Block{nil}, blocks, []*Block{nil})
	for i, b := range blocks {
		if b.Kind == Heading || b.Kind == Title || b.Kind == Paragraph && p.isHeading(b, padded[i], padded[i+2]) {
			b.Kind, b.Text = Heading, p.vocabulary.Join(b.Lines)
			headings = append(headings, b)
		}
	}
	if len(headings) == 0 {
		return
	}
	sizeOf := func(b *Block) float64 { return text.UsualSize(b.Lines) / p.Height() }
	largest := slices.MaxFunc(headings, func(a, b *Block) int { return cmp.Compare(sizeOf(a), sizeOf(b)) })
	peers := geometry.Count(headings, func(b *Block) bool { return sameSize*sizeOf(b) > sizeOf(largest) })
	if !a.hasText && peers == 1 && largest.Top < p.Height()/2 && sizeOf(largest) > 1.3*p.body/p.Height() && numberOf(largest.Text) == "" {
		largest.Kind, largest.Level = Title, 1
		headings = slices.DeleteFunc(headings, func(b *Block) bool { return b == largest })
	}
	for _, b := range headings {
		a.noteHeading(sizeOf(b))
	}
	for _, b := range headings {
		const deepest = 6
		rank := geometry.Count(a.headingSizes, func(size float64) bool { return size > sameSize*sizeOf(b) })
		if number := numberOf(b.Text); number != "" {
			rank = strings.Count(number, ".")
		}
		b.Level = min(2+rank, deepest)
	}
}

// sameSize is the ratio within which measured sizes are taken for one.
const sameSize = 1.11

func (a *Analyzer) noteHeading(size float64) {
	if !slices.ContainsFunc(a.headingSizes, func(known float64) bool { return max(known, size) <= sameSize*min(known, size) }) {
		a.headingSizes = append(a.headingSizes, size)
	}
}
