package layout

import (
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// ending is how the last paragraph or item ended.
type ending struct {
	isOpen          bool    // there is one, with no heading after it
	hasEnded        bool    // its sentence
	room            float64 // the ems left on its last line
	isJustified     bool    // and so its last line would be short if it ended there
	isItem, isProse bool
}

func endingOf(b *Block) ending {
	last := b.Lines[len(b.Lines)-1]
	room := (b.column.Right - last.Right) / last.Size
	flush := geometry.Count(b.Lines, func(l *text.Line) bool { return math.Abs(b.column.Right-l.Right) < l.Size/4 })
	return ending{
		isOpen: true, isProse: slices.ContainsFunc(b.Lines, (*text.Line).IsProse), hasEnded: text.EndsSentence(last.Text), room: room, isItem: b.Kind == List,
		isJustified: len(b.Lines) > 1 && flush == len(b.Lines) && !text.IsUnspaced(last.Text),
	}
}

// findContinuations marks the paragraphs that go on from another column or page, or from above a table or picture.
func (a *Analyzer) findContinuations(blocks []*Block) {
	indented, flush := 0, 0
	for _, b := range blocks {
		if b.Kind == Paragraph && len(b.Lines) > 1 && isIndented(b) {
			indented++
		} else if b.Kind == Paragraph && len(b.Lines) > 1 && !b.isOpener {
			flush++
		}
	}
	if indented+flush > 0 {
		a.indents = indented > flush
	}
	isInterrupted := true
	for _, b := range blocks {
		switch {
		case slices.Contains([]Kind{Table, Picture, Caption, Header, Footer, PageNumber}, b.Kind):
			isInterrupted = true
		case b.Kind == Paragraph && b.Lines[0].Quarters != 0:
		case b.Kind == Paragraph || b.Kind == List:
			b.Continues = b.Kind == Paragraph && (isInterrupted || b.isOpener) && a.goesOn(b)
			wasItem := b.Continues && a.last.isItem
			a.last, isInterrupted = endingOf(b), false
			a.last.isItem = a.last.isItem || wasItem
		default:
			a.last = ending{}
		}
	}
}

func isIndented(b *Block) bool {
	left := b.column.Left
	if len(b.Lines) > 1 {
		left = b.Lines[1].Left
	}
	return b.Lines[0].Left > left+0.7*b.Lines[0].Size
}

func (a *Analyzer) goesOn(b *Block) bool {
	first := b.Lines[0]
	wasFull := a.last.room < first.Words[0].Width()/first.Size+1.2
	switch {
	case !a.last.isOpen:
		return false
	case !a.last.hasEnded && text.StartsLower(b.Text) && (a.last.isProse || first.IsProse()):
		return true
	case !a.last.isProse || !wasFull || isIndented(b) && !a.last.isItem:
		return false
	case !a.last.hasEnded:
		return first.IsProse() || text.EndsSentence(b.Text)
	}
	wouldShowItsEnd := a.indents || a.last.isJustified
	return b.isOpener && !a.last.isItem && wouldShowItsEnd
}

// SkipPage says that the next page does not follow the last.
func (a *Analyzer) SkipPage() { a.last = ending{} }
