package document

import (
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/layout"
	"github.com/coracle-engine/coracle/go/document/internal/sheet"
	"github.com/coracle-engine/coracle/go/document/internal/table"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// exporter makes the public tree of what was found on a sheet.
type exporter struct{ *sheet.Sheet }

func (e exporter) fill(page *Page, blocks []*layout.Block) {
	page.Width, page.Height, page.Turn, page.Skew = e.Page.X, e.Page.Y, e.Turn, math.Round(e.Skew*100)/100
	for i, value := range e.ToPage.Inverse().Then(e.ToPicture) {
		page.ToPicture[i] = math.Round(value*1e6)/1e6 + 0 // adding makes -0 a 0
	}
	page.picture = e.Picture
	page.Blocks = make([]Block, len(blocks))
	for i, block := range blocks {
		page.Blocks[i] = e.block(block)
	}
}

func (e exporter) box(box geometry.Box) Box {
	r := e.ToPage.Box(box).Pixels()
	across, down := func(x int) int { return min(max(x, 0), e.Page.X) }, func(y int) int { return min(max(y, 0), e.Page.Y) }
	return Box{across(r.Min.X), down(r.Min.Y), across(r.Max.X), down(r.Max.Y)}
}

func (e exporter) block(from *layout.Block) Block {
	block := Block{Kind: Kind(from.Kind), Text: from.Text, Level: from.Level, Continues: from.Continues, Lines: make([]Line, len(from.Lines))}
	hull := from.Box
	for i, line := range from.Lines {
		block.Lines[i], hull = e.line(line), hull.Union(geometry.Hull(line.Words))
	}
	block.Box = e.box(hull)
	next := 0
	take := func(lines []*text.Line) (indexes []int) {
		for range lines {
			indexes, next = append(indexes, next), next+1
		}
		return indexes
	}
	for _, item := range from.Items {
		block.Items = append(block.Items, Item{item.Marker, item.Text, item.Depth, take(item.Lines)})
	}
	if from.Grid != nil {
		block.Table = e.table(from.Grid, take)
	}
	return block
}

func (e exporter) table(grid *table.Grid, take func([]*text.Line) []int) *Table {
	t := &Table{Rows: grid.Rows, Columns: grid.Columns}
	for _, c := range grid.Cells {
		t.Cells = append(t.Cells, Cell{c.Row, c.Column, c.RowSpan, c.ColumnSpan, text.Vocabulary{}.Join(c.Lines), e.box(c.Box), take(c.Lines)})
	}
	return t
}

func (e exporter) line(from *text.Line) Line {
	line := Line{Text: from.Text, Box: e.box(geometry.Hull(from.Words)), Turn: 90 * from.Quarters}
	if e.Vertical {
		line.Turn = (line.Turn + 90) % 360
	} else if e.RightToLeft {
		line.Turn = (360 - line.Turn) % 360
	}
	line.Words = slices.Grow(line.Words, len(from.Words))
	for _, word := range from.Words {
		line.Words = append(line.Words, Word{word.Text, e.box(word.Box), word.Score})
	}
	return line
}
