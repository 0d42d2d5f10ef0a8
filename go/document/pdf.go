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
			words = append(words, wordsOf(line)...)
		}
	}
	return e.file.AddPage(searchable.Page{
		Width: page.Width, Height: page.Height, DPI: cmp.Or(page.DPI, assumedDPI),
		Picture: page.Image, FromPicture: geometry.Transform(page.ToPicture).Inverse(), Words: words,
	})
}

// wordsOf makes each word as thick as its line, so that readers see one baseline. Words without a space between them are made to
// meet, or readers would put one there.
func wordsOf(line Line) (words []searchable.Word) {
	whole, isLevel := geometry.BoxOf(line.Box.rectangle()), line.Turn%180 == 0
	for word, after := range line.spacedWords() {
		box := geometry.BoxOf(word.Box.rectangle())
		if isLevel {
			box.Top, box.Bottom = whole.Top, whole.Bottom
		} else {
			box.Left, box.Right = whole.Left, whole.Right
		}
		if last := len(words) - 1; last >= 0 && !words[last].HasSpace && line.Turn == 0 {
			words[last].Right = max(box.Left, words[last].Left+1)
		} else if last >= 0 && !words[last].HasSpace && line.Turn == 90 {
			words[last].Bottom = max(box.Top, words[last].Top+1)
		}
		words = append(words, searchable.Word{Box: box, Text: plain(word.Text), Quarters: line.Turn / 90, HasSpace: after != ""})
	}
	return words
}
