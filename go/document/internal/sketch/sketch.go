// Package sketch makes pages for tests from drawings in characters.
//
// A character is half an em wide, and a row is 1.3 ems high. The characters │ ─ ┼ are rules, and █ is a picture. A word that
// begins with * is bold, and one that begins with ^ is 1.6 times as large; the sign takes no room.
package sketch

import (
	"strings"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/ink"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// The lengths, in pixels.
const (
	Em                        = 20
	advance, rowPitch, margin = Em / 2, 1.3 * Em, 100
)

// Page has a line for each run of words, as OCR would give them.
type Page struct {
	Lines []*text.Line
	Rules []ink.Rule
	Marks []ink.Mark
}

// Of leaves out the drawing's first row, which is that of its opening quotation mark.
func Of(drawing string) (p Page) {
	var across, down, filled []geometry.Box
	for y, row := range strings.Split(drawing, "\n")[1:] {
		var words []text.Word
		style, x, wasLetter := ' ', 0, false
		for _, c := range row + "  " {
			box := geometry.Box{Left: margin + advance*float64(x), Top: margin + rowPitch*float64(y)}
			box.Right, box.Bottom = box.Left+advance, box.Top+rowPitch
			isLetter := !strings.ContainsRune(" │─┼█", c)
			switch {
			case (c == '*' || c == '^') && !wasLetter:
				style = c
				continue
			case isLetter && !wasLetter:
				words, style = append(words, newWord(box, style)), ' '
			case !isLetter && words != nil && (!wasLetter || c != ' '):
				p.Lines, words = append(p.Lines, text.NewLine(words)), nil
			}
			if isLetter {
				words[len(words)-1].Text += string(c)
				words[len(words)-1].Right = box.Right
			}
			if c == '─' || c == '┼' {
				across = append(across, box.Grow(0, 1-rowPitch/2))
			}
			if c == '│' || c == '┼' {
				down = append(down, box.Grow(1-advance/2, 0))
			}
			if c == '█' {
				filled = append(filled, box)
			}
			x, wasLetter = x+1, isLetter
		}
	}
	for _, hull := range touching(across) {
		p.Rules = append(p.Rules, ink.Rule{Box: hull})
	}
	for _, hull := range touching(down) {
		p.Rules = append(p.Rules, ink.Rule{Box: hull, Vertical: true})
	}
	for _, hull := range touching(filled) {
		p.Marks = append(p.Marks, ink.Mark{Box: hull, Ink: hull.Area()})
	}
	return p
}

func newWord(box geometry.Box, style rune) text.Word {
	word := text.Word{Box: box.Grow(0, -0.15*Em), Score: 1, Baseline: box.Bottom - 0.35*Em, Size: Em, Bold: style == '*', Spaced: true}
	if style == '^' {
		word.Size *= 1.6
	}
	return word
}

func touching(boxes []geometry.Box) (hulls []geometry.Box) {
	for _, group := range geometry.Cluster(boxes, 0, geometry.Near) {
		hulls = append(hulls, geometry.Hull(group))
	}
	return hulls
}

// Texts are those of lines.
func Texts(lines []*text.Line) (texts []string) {
	for _, line := range lines {
		texts = append(texts, line.Text)
	}
	return texts
}
