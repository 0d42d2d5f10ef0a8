package layout

import (
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// piece is a line, or else a table or a picture.
type piece struct {
	geometry.Box
	line  *text.Line
	float *Block
}

func piecesOf(lines []*text.Line, floats []*Block) (pieces []piece) {
	for _, line := range lines {
		pieces = append(pieces, piece{Box: line.Box, line: line})
	}
	for _, float := range floats {
		pieces = append(pieces, piece{Box: float.Box, float: float})
	}
	slices.SortStableFunc(pieces, geometry.ByTop)
	return pieces
}

func linesOf(pieces []piece) (lines []*text.Line) {
	for _, p := range pieces {
		if p.line != nil {
			lines = append(lines, p.line)
		}
	}
	return lines
}

// flow cuts pieces, which come from the top, into stacks in reading order. It takes the gutter with the most prose beside it,
// and then does the same above, left, right and below.
func (p *page) flow(pieces []piece, depth int) (stacks [][]piece) {
	const deepest = 40
	if len(pieces) == 0 {
		return nil
	}
	var best gutter
	for _, x := range p.columnStarts(pieces) {
		for _, g := range p.guttersAt(x, pieces) {
			if g.merit > best.merit {
				best = g
			}
		}
	}
	if best.merit == 0 || depth == deepest {
		return [][]piece{pieces}
	}
	var above, left, right, below []piece
	for _, each := range pieces {
		switch {
		case each.CentreY() < best.top:
			above = append(above, each)
		case each.CentreY() > best.bottom:
			below = append(below, each)
		case each.CentreX() < best.x:
			left = append(left, each)
		default:
			right = append(right, each)
		}
	}
	for _, part := range [][]piece{above, left, right, below} {
		stacks = append(stacks, p.flow(part, depth+1)...)
	}
	return stacks
}

// columnStarts are the places where a gutter may be: just outside of prose, or of a table or picture.
func (p *page) columnStarts(pieces []piece) (places []float64) {
	hull, margin := geometry.Hull(pieces), 0.4*p.body
	for _, each := range pieces {
		if each.float != nil || each.line.Next != nil || each.line.Previous != nil {
			for _, x := range []float64{each.Left - margin, each.Right + margin} {
				if x > hull.Left+2*p.body && x < hull.Right-2*p.body {
					places = append(places, math.Round(x/margin*2)*margin/2)
				}
			}
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}
