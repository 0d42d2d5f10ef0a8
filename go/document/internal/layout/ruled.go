package layout

import (
	"cmp"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/ink"
	"github.com/coracle-engine/coracle/go/document/internal/table"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// networks are the sets of rules that touch, the smallest first.
func (p *page) networks() [][]ink.Rule {
	networks := geometry.Cluster(p.rules, p.Em/2, geometry.Near)
	slices.SortStableFunc(networks, func(a, b []ink.Rule) int { return cmp.Compare(geometry.Hull(a).Area(), geometry.Hull(b).Area()) })
	return networks
}

func (p *page) takeRules(taken []ink.Rule) {
	p.rules = slices.DeleteFunc(p.rules, func(r ink.Rule) bool { return slices.Contains(taken, r) })
}

func within(box geometry.Box, lines []*text.Line) (inside, outside []*text.Line) {
	return geometry.Partition(lines, func(l *text.Line) bool { return box.Holds(l.Box) })
}

// takeRuledTables makes a table of each network whose vertical rules part text, unless it is a chart or a frame around columns.
func (p *page) takeRuledTables(lines []*text.Line) (tables []*Block, _ []*text.Line) {
	for _, network := range p.networks() {
		hull := geometry.Hull(network)
		inside, outside := within(hull, lines)
		down, across := geometry.Partition(network, func(r ink.Rule) bool { return r.Vertical })
		hasWall := slices.ContainsFunc(down, func(r ink.Rule) bool { return r.Left > hull.Left+p.Em && r.Right < hull.Right-p.Em })
		if len(inside) < 2 || len(across) == 0 || !hasWall || p.drawnShare(hull) > 0.25 || slices.ContainsFunc(tables, func(t *Block) bool { return hull.Holds(t.Box) }) {
			continue
		}
		rules, _ := geometry.Partition(p.rules, func(r ink.Rule) bool {
			return slices.Contains(network, r) || hull.Holds(r.Box) && r.Length() > 0.8*hull.Width()
		})
		if grid := table.Build(inside, rules); isTabular(grid) && !holdsArticles(grid) {
			tables, lines = append(tables, tableBlock(grid)), outside
			p.takeRules(rules)
		}
	}
	return tables, lines
}

// drawnShare is how much of a box lies under drawings.
func (p *page) drawnShare(box geometry.Box) float64 {
	var drawn geometry.Box
	for _, mark := range p.Marks {
		if p.IsDrawing(mark) && box.Holds(mark.Box) && mark.Area() < 1.1*box.Area() {
			drawn = drawn.Union(mark.Box)
		}
	}
	return drawn.Area() / box.Area()
}

func isTabular(g *table.Grid) bool {
	columns := map[int]bool{}
	for _, cell := range g.Cells {
		if cell.Lines != nil {
			columns[cell.Column] = true
		}
	}
	return g.Rows >= 2 && len(columns) >= 2
}

// holdsArticles tells the rules of a newsletter: most of the lines are prose, in columns that no horizontal rule parts.
func holdsArticles(g *table.Grid) bool {
	lines, linked, longest := 0, 0, 0
	for _, cell := range g.Cells {
		lines, longest = lines+len(cell.Lines), max(longest, len(cell.Lines))
		linked += geometry.Count(cell.Lines, func(l *text.Line) bool { return l.Next != nil })
	}
	return 2*linked > lines && (longest > 12 || g.Doubt() > 3 || slices.ContainsFunc(g.Cells, func(c *table.Cell) bool { return c.RowSpan > 3 }))
}

func tableBlock(grid *table.Grid) *Block {
	block := &Block{Box: grid.Box, Kind: Table, Grid: grid}
	for _, cell := range grid.Cells {
		block.Lines = append(block.Lines, cell.Lines...)
	}
	return block
}
