package layout

import (
	"slices"
	"strings"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/table"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// Region is a block that a layout model proposes. It is followed only where the page does not speak against it.
type Region struct {
	geometry.Box
	Label string
}

var kindOfLabel = map[string]Kind{
	"doc_title": Title, "paragraph_title": Heading, "title": Heading, "table": Table,
	"image": Picture, "figure": Picture, "chart": Picture, "seal": Picture, "header_image": Picture, "footer_image": Picture,
	"figure_title": Caption, "table_title": Caption, "chart_title": Caption, "figure_caption": Caption, "table_caption": Caption,
	"header": Header, "footer": Footer, "number": PageNumber,
}

// kind is Paragraph for every label of text that has no kind of its own, such as "abstract".
func (r Region) kind() Kind {
	if kind, isKnown := kindOfLabel[strings.ToLower(r.Label)]; isKnown {
		return kind
	}
	return Paragraph
}

// regionOf gives the index of the first region that holds a line, or -1.
func (p *page) regionOf(line *text.Line) int {
	return slices.IndexFunc(p.Regions, func(r Region) bool { return r.Holds(line.Box) })
}

// takeProposedFloats adds the tables and pictures that the ink did not show.
func (p *page) takeProposedFloats(floats []*Block, lines []*text.Line) ([]*Block, []*text.Line) {
	for _, region := range p.Regions {
		if slices.ContainsFunc(floats, func(f *Block) bool { return f.SharedArea(region.Box) > 0.2*min(f.Area(), region.Area()) }) {
			continue
		}
		inside, outside := within(region.Box, lines)
		if region.kind() == Picture && !p.isBackground(region.Box, lines) {
			floats, lines = append(floats, pictureBlock(region.Box, inside)), outside
		} else if region.kind() == Table && len(inside) >= 4 {
			rules := p.rulesAt(region.Box, region.Top-p.body, region.Bottom+p.body)
			if grid := p.secondOpinion(table.Build(inside, rules), inside); isTabular(grid) && !holdsArticles(grid) {
				floats, lines = append(floats, tableBlock(grid)), outside
				p.takeRules(rules)
			}
		}
	}
	return floats, lines
}

// applyLabels gives a short paragraph the kind of the region that it fills.
func (p *page) applyLabels(blocks []*Block) {
	for _, b := range blocks {
		for _, region := range p.Regions {
			kind, fills := region.kind(), region.SharedArea(b.Box) > max(0.7*b.Area(), 0.3*region.Area())
			isInMargin := min(b.CentreY(), p.Height()-b.CentreY()) < nearMargin*p.Height()
			isPossible := kind == Title || kind == Heading || kind == Caption || isInMargin && kind != Table && kind != Picture
			if b.Kind == Paragraph && fills && len(b.Lines) <= 3 && isPossible {
				b.Kind = kind
			}
		}
	}
}
