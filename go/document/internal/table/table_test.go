package table

import (
	"fmt"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/sketch"
	"github.com/coracle-engine/coracle/go/document/internal/text"
	"github.com/coracle-engine/coracle/go/internal/fixture"
)

// show also checks that the cells cover each slot once.
func show(t *testing.T, g *Grid) string {
	rows, covered := make([]string, g.Rows), map[[2]int]int{}
	for _, c := range g.Cells {
		rows[c.Row] += "|" + strings.Join(sketch.Texts(c.Lines), " ")
		if c.RowSpan*c.ColumnSpan > 1 {
			rows[c.Row] += fmt.Sprintf(" %dx%d", c.RowSpan, c.ColumnSpan)
		}
		for i := range c.RowSpan * c.ColumnSpan {
			covered[[2]int{c.Row + i/c.ColumnSpan, c.Column + i%c.ColumnSpan}]++
		}
	}
	for i := range g.Rows * g.Columns {
		fixture.Equal(t, covered[[2]int{i / g.Columns, i % g.Columns}], 1)
	}
	fixture.Equal(t, len(covered), g.Rows*g.Columns)
	return strings.Join(rows, " ")
}

func TestGrids(t *testing.T) {
	for want, drawing := range map[string]string{
		"|Port 2x1|Fares 1x2 |In|Out |North 2x1|1|2 ||4 |All of them 1x2|6": `
┼───────┼─────────┼
│ Port  │  Fares  │
│       ┼────┼────┼
│       │ In │ Out│
┼───────┼────┼────┼
│       │ 1  │ 2  │
│ North ┼────┼────┼
│       │    │ 4  │
┼───────┼────┼────┼
│ All of them│ 6  │
┼────────────┼────┼`,
		"|Day|Details|Out|In |3 May|Card payment to the joiner|84.00| |5 May|Wages||900.00 |9 May|Rent|50.00|": `
Day     Details          Out      In
3 May   Card payment   84.00
        to the joiner
5 May   Wages                 900.00
9 May   Rent           50.00`,
		"|Item|Price |Tea|2 |Cake|3": `
Item    Price
Tea             2
Cake            3`,
		"|Port 2x1|2029 1x2|2030 1x2 |In|Out|In|Out |North|1|2|3|4 |South|5|6|7|8": `
Port       2029        2030

         In   Out    In   Out

North     1     2     3     4

South     5     6     7     8`,
		"|Item|Cost |Tea|2.00 |Cake|3.00 |Total|5.00": `
┼───────┼──────┼
│ Item  │ Cost │
┼───────┼──────┼
│ Tea   │ 2.00 │
│ Cake  │ 3.00 │
┼───────┼──────┼
│ Total │ 5.00 │
┼───────┼──────┼`,
	} {
		page := sketch.Of(drawing)
		fixture.Equal(t, show(t, Build(page.Lines, page.Rules)), want)
	}
}

func TestALineAcrossARuleIsSplitByItsWords(t *testing.T) {
	page := sketch.Of(`
┼─────┼────┼
│ Item│Cost│
┼─────┼────┼
│ Cake│3.00│
┼─────┼────┼`)
	lines := append(page.Lines[:2:2], text.Merge(page.Lines[2:]...))
	fixture.Equal(t, show(t, Build(lines, page.Rules)), "|Item|Cost |Cake|3.00")
}

func TestAModelsCellsMustFillARectangle(t *testing.T) {
	lines := sketch.Of("\nFares\nIn  Out").Lines
	around := func(i int) geometry.Box { return lines[i].Grow(2, 2) }
	proposals := []Proposal{{around(0), 0, 1, 2}, {around(1), 1, 1, 1}, {around(2), 1, 1, 1}}
	fixture.Equal(t, show(t, FromProposals(proposals, lines)), "|Fares 1x2 |In|Out")
	proposals[0].ColumnSpan = 3
	fixture.Equal(t, FromProposals(proposals, lines) == nil, true)
}
