package document

import (
	"bufio"
	"fmt"
	"strings"
	"unicode"

	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// plain keeps a page's text from commanding a terminal, and from making lines, cells or pages of its own.
func plain(characters string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) && unicode.IsControl(c) {
			return ' '
		} else if unicode.IsControl(c) || c == 0xfffe || c == 0xffff {
			return unicode.ReplacementChar
		}
		return c
	}, characters)
}

// joined is a text with its rest from another column or page.
func joined(start, rest string) string {
	dropped, between := text.Vocabulary{}.Seam(start, rest)
	return start[:len(start)-dropped] + between + rest
}

// mend appends a block to those before it, or if it continues one of them, its text to that. It changes no caller's block.
func mend(blocks []Block, next Block) []Block {
	i := lastProse(blocks)
	if !next.Continues || i < 0 {
		return append(blocks, next)
	}
	if items := blocks[i].Items; len(items) > 0 {
		last := items[len(items)-1]
		last.Text = joined(last.Text, next.Text)
		blocks[i].Items = append(items[:len(items)-1:len(items)-1], last)
	} else {
		blocks[i].Text = joined(blocks[i].Text, next.Text)
	}
	return blocks
}

// lastProse is the index of the last block that could be continued, or -1.
func lastProse(blocks []Block) int {
	for i := len(blocks) - 1; i >= 0; i-- {
		if b := blocks[i]; b.Kind == KindList || b.Kind == KindParagraph && (len(b.Lines) == 0 || b.Lines[0].Turn == 0 || b.Continues || len(b.Lines) > 1) {
			return i
		}
	}
	return -1
}

type textEncoder struct {
	out       *bufio.Writer
	separator string
}

func (e *textEncoder) page(page *Page) error {
	fmt.Fprint(e.out, e.separator)
	if e.separator = "\f"; page.Error != "" {
		fmt.Fprintf(e.out, "[page %d could not be read: %s]\n", page.Number, plain(page.Error))
	}
	var blocks []Block
	for _, block := range page.Blocks {
		blocks = mend(blocks, block)
	}
	blank := ""
	for _, block := range blocks {
		if lines := linesOf(block); lines != nil {
			fmt.Fprint(e.out, blank, strings.Join(lines, "\n"), "\n")
			blank = "\n"
		}
	}
	return nil
}

func (e *textEncoder) end() error { return nil }

func linesOf(block Block) (lines []string) {
	for line := range strings.Lines(block.Text) {
		lines = append(lines, plain(strings.TrimSuffix(line, "\n")))
	}
	for _, item := range block.Items {
		lines = append(lines, strings.Repeat("  ", item.Depth)+plain(item.Marker+" "+item.Text))
	}
	if block.Table != nil {
		for _, row := range block.Table.texts(plain) {
			lines = append(lines, strings.Join(row, "\t"))
		}
	}
	return lines
}
