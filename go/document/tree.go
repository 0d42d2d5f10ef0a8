// Package document turns pages into a tree of blocks, and writes that as Markdown, JSON, text, hOCR, CSV or searchable PDF.
//
// A [Converter] finds the structure from the page's geometry and ink. Every line that was read is in exactly one [Block]. A
// [Writer] takes the pages one at a time, so memory does not grow with their number.
//
// It imports package pages, and so adds as much to a program's size.
package document

import (
	"image"
	"math"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
)

// Page is the root of a tree. Its boxes are in the pixels of the page as it is upright and straight.
type Page struct {
	Number int     `json:"page"` // from 1
	Width  int     `json:"width"`
	Height int     `json:"height"`
	DPI    float64 `json:"dpi,omitempty"` // 0 if the file does not say
	// Turn and Skew together are the degrees counter-clockwise by which the picture was turned. Turn is a multiple of 90.
	Turn int     `json:"turn,omitempty"`
	Skew float64 `json:"skew,omitempty"`
	// ToPicture takes a point back to the picture: x' = [0] x + [1] y + [2], and y' = [3] x + [4] y + [5].
	ToPicture [6]float64 `json:"to_picture"`
	TextLayer bool       `json:"text_layer,omitempty"` // the PDF's own text was used
	Blocks    []Block    `json:"blocks"`               // in reading order
	Warnings  []string   `json:"warnings,omitempty"`   // each names something that may be missing
	Error     string     `json:"error,omitempty"`      // why the page could not be read

	// Image is the picture, not turned. The pages of a file have it only with [Converter.KeepImages].
	Image image.Image `json:"-"`

	picture image.Point // its size, if that is known
}

// Kind is what a block is. A later release may add kinds.
type Kind string

// The kinds of block.
const (
	KindTitle      Kind = "title"
	KindHeading    Kind = "heading"
	KindParagraph  Kind = "paragraph"
	KindList       Kind = "list"
	KindTable      Kind = "table"
	KindPicture    Kind = "picture"
	KindCaption    Kind = "caption"
	KindHeader     Kind = "header"
	KindFooter     Kind = "footer"
	KindPageNumber Kind = "page_number"
)

// Box is left, top, right and bottom.
type Box [4]int

// Block is a part of a page.
type Block struct {
	Kind Kind `json:"kind"`
	Box  Box  `json:"box"`
	// Text has the lines joined and their broken words mended. A newline is a break that is meant, as in an address. A list
	// and a table have theirs in their items and cells. A picture's is the text in it.
	Text  string `json:"text,omitempty"`
	Level int    `json:"level,omitempty"` // 1 for the title, and from 2 to 6 for a heading
	// Continues tells that a paragraph is the rest of the last paragraph or item, which is in an earlier column or page.
	Continues bool   `json:"continues,omitempty"`
	Items     []Item `json:"items,omitempty"`
	Table     *Table `json:"table,omitempty"`
	// File is where a picture was saved, relative to the output. The caller sets it before the page is written.
	File  string `json:"file,omitempty"`
	Lines []Line `json:"lines"`
}

// Line is words that stand side by side, within one column and one cell.
type Line struct {
	Text  string `json:"text"`
	Box   Box    `json:"box"`
	Turn  int    `json:"turn,omitempty"` // degrees clockwise: 90 if it is read downwards
	Words []Word `json:"words"`
}

// Word is a run of characters between spaces, or one Chinese or Japanese character.
type Word struct {
	Text  string  `json:"text"`
	Box   Box     `json:"box"`
	Score float32 `json:"score"` // 1 if it comes from a text layer
}

// Item is an entry of a list.
type Item struct {
	Marker string `json:"marker"` // its bullet or number
	Text   string `json:"text"`
	Depth  int    `json:"depth,omitempty"` // how many items it is nested in
	Lines  []int  `json:"lines"`           // indexes into the block's
}

// Table is a grid. Its cells come row by row, and cover each row and column once.
type Table struct {
	Rows    int    `json:"rows"`
	Columns int    `json:"columns"`
	Cells   []Cell `json:"cells"`
}

// Cell is a rectangle of a table. Rows and columns count from 0, in reading order.
type Cell struct {
	Row        int    `json:"row"`
	Column     int    `json:"column"`
	RowSpan    int    `json:"row_span"`
	ColumnSpan int    `json:"column_span"`
	Text       string `json:"text"`
	Box        Box    `json:"box"`
	Lines      []int  `json:"lines,omitempty"` // indexes into the block's
}

func (b Box) rectangle() image.Rectangle { return image.Rect(b[0], b[1], b[2], b[3]) }

// Corners are those of a box in the page's picture, clockwise from its top left.
func (p *Page) Corners(box Box) (corners [4]image.Point) {
	for i, corner := range geometry.Transform(p.ToPicture).Quad(geometry.BoxOf(box.rectangle()).Corners()) {
		corners[i] = image.Pt(int(math.Round(corner.X)), int(math.Round(corner.Y)))
	}
	return corners
}

// Crop gives the part of the page's Image that is in a box, upright and straight. It is nil if the page has no Image.
func (p *Page) Crop(box Box) image.Image {
	if p.Image == nil {
		return nil
	}
	return crop(p.Image, p.ToPicture, box.rectangle().Intersect(image.Rect(0, 0, p.Width, p.Height)))
}
