package layout

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/ink"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// takePictures gathers the drawings that are near each other, with their axes, frames and labels. Ink behind much text is a
// background, and ink along the page's edge is the scanner's.
func (p *page) takePictures(lines []*text.Line, tables []*Block) (pictures []*Block, _ []*text.Line) {
	isClear := func(box geometry.Box) bool {
		return !p.isBackground(box, lines) && !slices.ContainsFunc(tables, func(t *Block) bool { return t.SharedArea(box) > 0.3*min(t.Area(), box.Area()) })
	}
	var parts []geometry.Box
	for _, mark := range p.Marks {
		if p.IsDrawing(mark) && !p.isEdge(mark) && isClear(mark.Box) {
			parts = append(parts, mark.Box)
		}
	}
	for _, network := range p.networks() {
		hull := geometry.Hull(network)
		marks := geometry.Count(p.Marks, func(m ink.Mark) bool { return hull.Holds(m.Box) && max(m.Width(), m.Height()) > p.Em/3 })
		isDrawnOn := marks >= 5 || slices.ContainsFunc(parts, hull.Grow(p.Em, p.Em).Holds)
		if isDrawnOn && min(hull.Width(), hull.Height()) > 2.5*p.Em && hull.Area() < 0.7*p.Area() && isClear(hull) {
			parts = append(parts, hull)
		}
	}
	for _, box := range joinWhile(parts, 2*p.Em, isClear) {
		if box = p.withMarksAround(box, lines); min(box.Width(), box.Height()) < 2.5*p.Em {
			continue
		}
		var labels []*text.Line
		labels, lines = geometry.Partition(lines, func(l *text.Line) bool { return p.isLabel(l, box) })
		pictures = append(pictures, pictureBlock(box, labels))
		p.rules = slices.DeleteFunc(p.rules, func(r ink.Rule) bool { return box.Grow(p.Em, p.Em).Holds(r.Box) })
	}
	return pictures, lines
}

func pictureBlock(box geometry.Box, labels []*text.Line) *Block {
	block := &Block{Box: box.Union(geometry.Hull(labels)), Kind: Picture, Lines: text.LinesOf(text.Rows(labels))}
	var texts []string
	for _, line := range block.Lines {
		texts = append(texts, line.Text)
	}
	block.Text = strings.Join(texts, " ")
	return block
}

func (p *page) isEdge(mark ink.Mark) bool {
	inner := p.Grow(-p.Em, -p.Em)
	isThin := min(mark.Width(), mark.Height()) < 5*p.Em || mark.Ink < mark.Area()/4
	return isThin && len(p.Lines) > 0 && inner.Union(mark.Box) != inner
}

// isBackground tells a box that holds prose, much text, a column of lines, or most of the page with most of its text.
func (p *page) isBackground(box geometry.Box, lines []*text.Line) bool {
	inside, _ := geometry.Partition(lines, func(l *text.Line) bool { return box.Holds(l.Box) && len(l.Text) > 2 })
	covered, prose := 0.0, 0
	byLeft := map[int]int{}
	for _, line := range inside {
		covered += line.SharedArea(box)
		if line.IsProse() {
			prose++
		}
		if line.Next != nil || line.Previous != nil {
			prose++
		}
		if !text.IsNumber(line.Text) && line.Size > 0.85*p.body {
			byLeft[int(math.Round(line.Left/p.body))]++
		}
	}
	hasColumn := slices.ContainsFunc(slices.Collect(maps.Values(byLeft)), func(count int) bool { return count >= 5 })
	isThePage := box.Area() > 0.7*p.Area() && len(inside) >= 2 && 2*len(inside) > len(lines)
	return prose >= 4 || covered > 0.2*box.Area() || hasColumn || isThePage
}

// joinWhile unites boxes that are within reach, for as long as any union is allowed.
func joinWhile(boxes []geometry.Box, reach float64, isAllowed func(geometry.Box) bool) (joined []geometry.Box) {
	for _, box := range boxes {
		for {
			i := slices.IndexFunc(joined, func(other geometry.Box) bool {
				return other.Gap(box) < 0 || other.Gap(box) < reach && isAllowed(other.Union(box))
			})
			if i < 0 {
				break
			}
			box, joined = box.Union(joined[i]), slices.Delete(joined, i, i+1)
		}
		joined = append(joined, box)
	}
	return joined
}

// withMarksAround grows a picture over the small marks near it, but not into prose.
func (p *page) withMarksAround(box geometry.Box, lines []*text.Line) geometry.Box {
	for range 3 {
		for _, mark := range p.Marks {
			grown := box.Union(mark.Box)
			if grown == box || mark.Gap(box) > p.Em || p.IsDrawing(mark) {
				continue
			}
			if !slices.ContainsFunc(lines, func(l *text.Line) bool { return l.IsProse() && l.SharedArea(grown) > l.SharedArea(box) }) {
				box = grown
			}
		}
	}
	return box
}

// isLabel tells the text in a picture, and the numbers and small print along its sides.
func (p *page) isLabel(line *text.Line, picture geometry.Box) bool {
	if line.SharedArea(picture) > 0.6*line.Area() {
		return true
	}
	isSlight := text.IsNumber(line.Text) || line.Quarters != 0 || line.Size < 0.8*p.body && !line.IsProse()
	return isSlight && line.Gap(picture) < 1.2*p.Em && line.Previous == nil && !captionStart.MatchString(line.Text)
}
