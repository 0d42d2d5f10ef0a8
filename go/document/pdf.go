package document

import (
	"bufio"
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/searchable"
	"github.com/coracle-engine/coracle/go/paddle"
)

// spacedWords gives each word with the space that follows it in the line, if one does.
func (l Line) spacedWords() iter.Seq2[Word, string] {
	return func(yield func(Word, string) bool) {
		rest := l.Text
		for _, word := range l.Words {
			_, rest, _ = strings.Cut(rest, word.Text)
			if !yield(word, rest[:len(rest)-len(strings.TrimPrefix(rest, " "))]) {
				return
			}
		}
	}
}

type pdfEncoder struct{ file *searchable.File }

func newPDFEncoder(out *bufio.Writer, name string) pdfEncoder {
	return pdfEncoder{searchable.New(out, name)}
}

func (e pdfEncoder) end() error { return e.file.Close() }

func (e pdfEncoder) page(page *Page) error {
	const assumedDPI = 200
	if page.Error != "" {
		e.file.AddNote(plain(fmt.Sprintf("Page %d could not be read: %s", page.Number, page.Error)))
		return nil
	} else if page.Image == nil {
		return &paddle.Error{Kind: paddle.ErrInvalidArgument, Message: fmt.Sprintf("page %d has no Image, which a PDF needs; set the converter's KeepImages", page.Number)}
	}
	var words []searchable.Word
	for _, block := range page.Blocks {
		for _, line := range block.Lines {
			for word, after := range line.spacedWords() {
				box := word.Box // as thick as its line, so that readers see one baseline
				if line.Turn%180 == 0 {
					box[1], box[3] = line.Box[1], line.Box[3]
				} else {
					box[0], box[2] = line.Box[0], line.Box[2]
				}
				words = append(words, searchable.Word{Box: geometry.BoxOf(box.rectangle()), Text: plain(word.Text), Quarters: line.Turn / 90, HasSpace: after != ""})
			}
		}
	}
	return e.file.AddPage(searchable.Page{
		Width: page.Width, Height: page.Height, DPI: cmp.Or(page.DPI, assumedDPI),
		Picture: page.Image, FromPicture: geometry.Transform(page.ToPicture).Inverse(), Words: words,
	})
}
