package ink

import "github.com/coracle-engine/coracle/go/document/internal/geometry"

// RemovePaper makes paper 0 and print dark, whatever the light, the colour of the paper and the strength of the ink. `lines`
// are where the text is. Paper is the palest median among the tiles around a place, so shading and pictures stay.
func (m *Map) RemovePaper(lines []geometry.Box, em float64) {
	var text histogram
	for _, line := range lines {
		text.add(m, line, 2)
	}
	paper, print := text.quantile(0.5), text.quantile(0.98)
	if palest := text.quantile(0.02); paper-palest > print-paper && paper > 127 { // pale text on a dark page
		for i, darkness := range m.Pix {
			m.Pix[i] = 255 - darkness
		}
		paper, print = 255-paper, 255-palest
	}
	const usualPrint, mostGain = 220, 3.0
	gain := min(max(usualPrint/max(print-paper, 1), 1), mostGain)
	if len(lines) == 0 {
		gain = 1
	}

	side := max(int(3*em), 8)
	tiles := m.paperOfTiles(side)
	for y := range m.Height {
		for column := range tiles.Width {
			level := int(tiles.Pix[y/side*tiles.Width+column])
			if level == 0 && gain == 1 {
				continue
			}
			row, scale := m.row(y, column*side, min((column+1)*side, m.Width)), int(256*gain)
			for x, darkness := range row {
				row[x] = uint8(min(max(int(darkness)-level, 0)*scale>>8, 255))
			}
		}
	}
}

func (m *Map) paperOfTiles(side int) *Map {
	medians := Blank((m.Width+side-1)/side, (m.Height+side-1)/side)
	for i := range medians.Pix {
		left, top := float64(i%medians.Width*side), float64(i/medians.Width*side)
		tile := geometry.Box{Left: left, Top: top, Right: left + float64(side), Bottom: top + float64(side)}
		medians.Pix[i] = uint8(new(histogram).add(m, tile, 1+side/12).quantile(0.5))
	}
	const reach, deepestShadow = 2, 90
	darkest := new(histogram).add(medians, medians.Bounds(), 1).quantile(0.25) + deepestShadow
	paper := Blank(medians.Width, medians.Height)
	for i := range paper.Pix {
		x, y := float64(i%paper.Width), float64(i/paper.Width)
		around, palest := medians.clip(geometry.Box{Left: x, Top: y, Right: x + 1, Bottom: y + 1}.Grow(reach, reach)), uint8(min(darkest, 255))
		for y := around.Min.Y; y < around.Max.Y; y++ {
			for _, median := range medians.row(y, around.Min.X, around.Max.X) {
				palest = min(palest, median)
			}
		}
		paper.Pix[i] = palest
	}
	return paper
}

// ClearFills turns each dark fill behind a line into an outline, with the text dark inside it.
func (m *Map) ClearFills(lines []geometry.Box, em float64) {
	const leastFill = 60
	for _, line := range lines {
		level := m.Shade(line)
		if level < leastFill {
			continue
		}
		fill, isEven := m.fillAround(line, level, em)
		if !isEven {
			continue
		}
		r := m.clip(fill)
		for y := r.Min.Y; y < r.Max.Y; y++ {
			row := m.row(y, r.Min.X, r.Max.X)
			for x, darkness := range row {
				contrast := max(float64(darkness)-level, level-float64(darkness))
				row[x] = uint8(min(contrast*255/max(level, 255-level), 255))
			}
		}
		for _, side := range []geometry.Box{
			{Left: fill.Left, Top: fill.Top, Right: fill.Right, Bottom: fill.Top}, {Left: fill.Left, Top: fill.Bottom, Right: fill.Right, Bottom: fill.Bottom},
			{Left: fill.Left, Top: fill.Top, Right: fill.Left, Bottom: fill.Bottom}, {Left: fill.Right, Top: fill.Top, Right: fill.Right, Bottom: fill.Bottom},
		} {
			m.Fill(side.Grow(1, 1), 255)
		}
	}
}

// fillAround moves the sides of a line outwards as long as the background stays the same. Heavy type has no even margin.
func (m *Map) fillAround(line geometry.Box, level, em float64) (fill geometry.Box, isEven bool) {
	isFilled := func(strip geometry.Box) bool {
		h := new(histogram).add(m, strip, 1)
		return h.total > 0 && h.quantile(0.85) > level*0.65
	}
	fill = geometry.BoxOf(m.clip(line.Grow(0, -line.Height()/4)))
	for isFilled(geometry.Box{Left: fill.Left, Top: fill.Top - 1, Right: fill.Right, Bottom: fill.Top}) {
		fill.Top--
	}
	for isFilled(geometry.Box{Left: fill.Left, Top: fill.Bottom, Right: fill.Right, Bottom: fill.Bottom + 1}) {
		fill.Bottom++
	}
	inset := max(em/8, 2)
	margin := new(histogram).add(m, geometry.Box{Left: fill.Left, Top: fill.Top + inset - 1, Right: fill.Right, Bottom: fill.Top + inset}, 1)
	if margin.quantile(0.1) < level*0.65 {
		return fill, false
	}
	for isFilled(geometry.Box{Left: fill.Left - 1, Top: fill.Top, Right: fill.Left, Bottom: fill.Bottom}) {
		fill.Left--
	}
	for isFilled(geometry.Box{Left: fill.Right, Top: fill.Top, Right: fill.Right + 1, Bottom: fill.Bottom}) {
		fill.Right++
	}
	inside := new(histogram).add(m, fill, 2)
	return fill, inside.quantile(0.9)-inside.quantile(0.5) < 60 || inside.quantile(0.5)-inside.quantile(0.1) < 60
}
