package layout

import (
	"strings"
	"unicode"

	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// gatherLists makes one block of the paragraphs in a row that begin with markers.
func (p *page) gatherLists(blocks []*Block) (gathered []*Block) {
	var list *Block
	var indents []float64 // of the open levels
	for _, b := range blocks {
		marker := text.Marker(b.Text)
		rest := strings.TrimSpace(strings.TrimPrefix(b.Text, marker))
		if b.Kind != Paragraph || marker == "" || !strings.ContainsFunc(rest, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }) {
			gathered, list = append(gathered, b), nil
			continue
		}
		if list == nil || b.isOpener {
			list, indents = &Block{Kind: List, column: b.column, isOpener: b.isOpener}, nil
			gathered = append(gathered, list)
		}
		for len(indents) > 0 && b.Left < indents[len(indents)-1]+p.body {
			indents = indents[:len(indents)-1]
		}
		list.Items = append(list.Items, Item{marker, strings.ReplaceAll(rest, "\n", " "), len(indents), b.Lines})
		list.Box, list.Lines, indents = list.Union(b.Box), append(list.Lines, b.Lines...), append(indents, b.Left)
	}
	return gathered
}
