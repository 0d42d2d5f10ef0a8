package ink

import (
	"math"
	"testing"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/internal/fixture"
)

const em = 20

func box(left, top, right, bottom float64) geometry.Box {
	return geometry.Box{Left: left, Top: top, Right: right, Bottom: bottom}
}

// write draws stems that stand on a baseline, every fourth as high as a capital.
func write(m *Map, left, right, baseline, stem float64) geometry.Box {
	for i, x := 0, left; x < right; i, x = i+1, x+7 {
		m.Fill(box(x, baseline-[]float64{14, 10, 10, 10}[i%4], x+stem, baseline), 230)
	}
	return box(left-3, baseline-19, right+3, baseline+7)
}

func TestSkewIsFinerThanTheBoxes(t *testing.T) {
	m, turn := Blank(700, 300), geometry.Rotation(-2.3, geometry.Point{X: 350, Y: 150})
	var lines []geometry.Quad
	for y := 60.0; y < 250; y += 40 {
		lines = append(lines, geometry.Rotation(-2, geometry.Point{X: 350, Y: 150}).Quad(write(m, 50, 650, y, 2).Corners()))
	}
	if skew := m.Transformed(turn, 700, 300).Skew(lines); math.Abs(skew-2.3) > 0.06 {
		t.Errorf("the skew is %v", skew)
	}
}

func TestShortLinesShowTheSkewByTheirRows(t *testing.T) {
	var cells []geometry.Quad
	for i := range 12 {
		x := 150 * float64(i%4)
		y := 50*float64(i/4) + x*math.Tan(3*math.Pi/180)
		cells = append(cells, box(x, y, x+50, y+26).Corners())
	}
	if skew := Blank(700, 300).Skew(cells); math.Abs(skew-3) > 0.11 {
		t.Errorf("the skew is %v", skew)
	}
}

func TestRulesMarksAndTypeOnGreyPaper(t *testing.T) {
	m := Blank(400, 300)
	m.Fill(m.Bounds(), 60)
	regular, bold := write(m, 30, 200, 50, 2), write(m, 30, 200, 90, 3)
	m.Fill(box(20, 110, 380, 111), 100)
	m.Fill(box(250, 20, 252, 110), 230)
	m.Fill(box(40, 150, 140, 230), 200)
	words := []geometry.Box{regular, bold}
	m.RemovePaper(words, em)
	fixture.Equal(t, m.TakeRules(words, em), []Rule{{box(20, 110, 380, 111), false}, {box(250, 20, 252, 110), true}})
	fixture.Equal(t, m.Marks(words, em), []Mark{{box(40, 150, 140, 230), 8000}})
	extent, _ := m.Extent(regular)
	fixture.Equal(t, extent, Extent{36, 50, 50})
	fixture.Equal(t, math.Round(100*m.StemWidth(box(30, 82, 200, 88))/m.StemWidth(box(30, 42, 200, 48))), 150.0)
}
