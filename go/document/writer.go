package document

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/coracle-engine/coracle/go/paddle"
)

// Format is how a [Writer] writes. A table is written as CSV by [Table.WriteCSV].
type Format string

// The formats.
const (
	// Markdown is CommonMark with pipe tables, or HTML tables where cells are merged. Headers, footers and page breaks are comments.
	Markdown Format = "markdown"
	// JSON is one line: an object with the "file" and its "pages".
	JSON Format = "json"
	// Text has a paragraph on each line, tabs between cells, and a form feed after each page but the last.
	Text Format = "text"
	// HOCR is hOCR 1.2, with boxes in the pixels of the pages' pictures.
	HOCR Format = "hocr"
	// PDF has the pages' pictures, with invisible text on them. Each page needs its Image.
	PDF Format = "pdf"
)

// encoder writes one format. It need not check its writes, since a [bufio.Writer] keeps its first error.
type encoder interface {
	page(*Page) error
	end() error
}

// Writer writes the pages of one document as they come. Markdown holds a page's last paragraph back until the next page shows
// whether it goes on.
type Writer struct {
	out     *bufio.Writer
	encoder encoder // nil once it is closed
}

// NewWriter begins a document. The name is that of its source, which JSON, hOCR and PDF record.
func NewWriter(to io.Writer, format Format, name string) (*Writer, error) {
	w := &Writer{out: bufio.NewWriter(to)}
	switch format {
	case Markdown:
		w.encoder = &markdownEncoder{out: w.out}
	case JSON:
		w.encoder = newJSONEncoder(w.out, name)
	case Text:
		w.encoder = &textEncoder{out: w.out}
	case HOCR:
		w.encoder = newHOCREncoder(w.out, name)
	case PDF:
		w.encoder = newPDFEncoder(w.out, name)
	default:
		return nil, &paddle.Error{Kind: paddle.ErrInvalidArgument, Message: fmt.Sprintf("there is no format %q", format)}
	}
	return w, nil
}

// Write adds a page. One with an Error leaves a note of that in its place.
func (w *Writer) Write(page *Page) error {
	if w.encoder == nil {
		return &paddle.Error{Kind: paddle.ErrClosed, Message: "the writer is closed"}
	}
	return cmp.Or(w.encoder.page(page), w.out.Flush())
}

// Close ends the document. It does not close what that is written to.
func (w *Writer) Close() error {
	last := w.encoder
	if w.encoder = nil; last == nil {
		return nil
	}
	return cmp.Or(last.end(), w.out.Flush())
}
