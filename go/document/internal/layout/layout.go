// Package layout makes blocks of a sheet's lines, and puts them in reading order.
//
// Ruled tables and pictures are found first, by their ink, and then the running headers and footers. What remains is cut at
// its gutters into stacks, each of which is read from the top: there the unruled tables are found, and then the paragraphs.
// Every stage hands on all the lines that it does not take, so each ends in exactly one block.
package layout

import (
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/ink"
	"github.com/coracle-engine/coracle/go/document/internal/sheet"
	"github.com/coracle-engine/coracle/go/document/internal/table"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// Kind is what a block is. Package document has the same values.
type Kind string

// The kinds.
const (
	Title      Kind = "title"
	Heading    Kind = "heading"
	Paragraph  Kind = "paragraph"
	List       Kind = "list"
	Table      Kind = "table"
	Picture    Kind = "picture"
	Caption    Kind = "caption"
	Header     Kind = "header"
	Footer     Kind = "footer"
	PageNumber Kind = "page_number"
)

// Block is a part of a page.
type Block struct {
	geometry.Box
	Kind      Kind
	Text      string
	Lines     []*text.Line
	Level     int
	Continues bool
	Items     []Item
	Grid      *table.Grid

	column   geometry.Box // the margins of the text that it is part of
	isOpener bool         // no text comes before it in its stack
}

// Item is an entry of a list.
type Item struct {
	Marker, Text string
	Depth        int
	Lines        []*text.Line
}

func newBlock(kind Kind, lines []*text.Line) *Block {
	return &Block{Box: geometry.Hull(lines), Kind: kind, Lines: lines}
}

func (b *Block) isFloat() bool { return b.Kind == Table || b.Kind == Picture }

// Models are optional.
type Models struct {
	Regions []Region                            // what a layout model found
	Cells   func(geometry.Box) []table.Proposal // asks a table model
}

// Analyzer takes the pages of one document in order. It keeps little of each.
type Analyzer struct {
	bodySize     float64   // in heights of the page, as all its sizes are
	headingSizes []float64 // falling
	hasText      bool
	margins      []string // the latest texts in the top and bottom margins, without their digits
	last         ending
	indents      bool // paragraphs begin with an indent
}

// page is a sheet under analysis.
type page struct {
	*sheet.Sheet
	Models
	rules      []ink.Rule // those of no block yet
	body       float64    // the size of running text
	leading    float64    // the distance between its baselines, in ems
	vocabulary text.Vocabulary
}

// Analyze gives the blocks in reading order.
func (a *Analyzer) Analyze(s *sheet.Sheet, models Models) []*Block {
	lines := text.Fragments(s.Lines, s.Walls())
	text.Link(lines)
	p := &page{Sheet: s, Models: models, rules: slices.Clone(s.Rules), vocabulary: text.VocabularyOf(lines)}
	p.body, p.leading = a.sizeOfBody(p, lines), leadingOf(lines)

	tables, lines := p.takeRuledTables(lines)
	pictures, lines := p.takePictures(lines, tables)
	floats, lines := p.takeProposedFloats(append(tables, pictures...), lines)
	turned, lines := geometry.Partition(lines, func(l *text.Line) bool { return l.Quarters != 0 })
	head, foot, lines := a.takeMargins(p, lines, floats)
	text.Link(lines)

	var body []*Block
	for _, stack := range p.flow(piecesOf(lines, floats), 0) {
		body = append(body, p.read(stack)...)
	}
	for _, line := range turned {
		body = append(body, &Block{Box: line.Box, Kind: Paragraph, Lines: []*text.Line{line}, Text: line.Text})
	}
	p.findCaptions(body)
	p.applyLabels(body)
	a.findHeadings(p, body)
	body = p.gatherLists(body)
	a.findContinuations(body)
	a.hasText = a.hasText || len(lines) > 0
	return slices.Concat(head, body, foot)
}

// sizeOfBody goes by prose. A page with little of that has the size of the pages before it.
func (a *Analyzer) sizeOfBody(p *page, lines []*text.Line) float64 {
	prose, _ := geometry.Partition(lines, func(l *text.Line) bool { return l.Next != nil || l.Previous != nil && l.IsProse() })
	switch {
	case len(prose) >= 3:
		a.bodySize = text.UsualSize(prose) / p.Height()
	case a.bodySize == 0 || a.bodySize*p.Height() > 1.5*p.Em || a.bodySize*p.Height() < p.Em/1.5:
		return p.Em
	}
	return a.bodySize * p.Height()
}

// leadingOf goes by lines whose sentence goes on below.
func leadingOf(lines []*text.Line) float64 {
	const usual = 1.35
	linked, _ := geometry.Partition(lines, func(l *text.Line) bool { return l.Next != nil })
	if len(linked) == 0 {
		return usual
	}
	return geometry.Median(linked, func(l *text.Line) float64 { return l.Next.Baseline - l.Baseline }) / text.UsualSize(linked)
}
