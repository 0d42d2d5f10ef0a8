// Package text has the words and lines of a page, and what their characters say about how they go together.
//
// Lengths are in the pixels of the page as it is analysed. Thresholds are in ems, the size of the type.
package text

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
)

// Word is a run of characters between spaces, or one Chinese or Japanese character.
type Word struct {
	geometry.Box
	Text           string
	Score          float32
	Baseline, Size float64
	Bold           bool
	Spaced         bool // after the word before it
}

// Line is words that stand side by side.
type Line struct {
	geometry.Box        // one em high, whichever letters it has
	Words        []Word // in logical order
	Text         string

	Baseline, Size float64
	Bold           bool // all of it, or nearly
	Quarters       int  // its turns clockwise. If it has any, its box is that of its words.

	// Next is the line below on which its sentence goes on, and Previous the reverse. [Link] sets them.
	Next, Previous *Line
}

// NewLine takes at least one word.
func NewLine(words []Word) *Line {
	l := &Line{Words: words, Box: geometry.Hull(words)}
	var text strings.Builder
	var sizes, baselines []float64
	boldCharacters := 0
	for i, word := range words {
		if isStray := (word.Text == "." || word.Text == ",") && i > 0 && unicode.IsLetter(last(words[i-1].Text)); word.Spaced && i > 0 && !isStray {
			text.WriteByte(' ')
		}
		text.WriteString(word.Text)
		for range min(utf8.RuneCountInString(word.Text), 8) {
			sizes, baselines = append(sizes, word.Size), append(baselines, word.Baseline)
			if word.Bold {
				boldCharacters++
			}
		}
	}
	l.Text, l.Bold = text.String(), 10*boldCharacters >= 8*len(sizes)
	l.Size, l.Baseline = geometry.Quantile(sizes, 0.5), geometry.Quantile(baselines, 0.5)
	l.Top, l.Bottom = l.Baseline-0.8*l.Size, l.Baseline+0.2*l.Size
	return l
}

// Merge makes one line of several that stand side by side, from the left.
func Merge(lines ...*Line) *Line {
	if len(lines) == 1 {
		return lines[0]
	}
	var words []Word
	for i, line := range lines {
		first := len(words)
		words = append(words, line.Words...)
		if i > 0 {
			gap := (line.Left - lines[i-1].Right) / line.Size
			isLastLetter := gap < 0.12 && len(words[first].Text) == 1 && StartsLower(line.Text) && line.Text[0] != 'a' // which the detector cut off
			isApart := gap-blankOfPunctuation(lines[i-1].Text, line.Text) > 0.5
			words[first].Spaced = !isLastLetter && (isApart || !joinsUnspaced(lines[i-1].Text, line.Text))
		}
	}
	return NewLine(words)
}

// Gap is the space between two words of a line.
type Gap struct{ Left, Right float64 }

func (g Gap) Width() float64 { return g.Right - g.Left }

// Gaps come from the left.
func (l *Line) Gaps() (gaps []Gap) {
	words := slices.SortedFunc(slices.Values(l.Words), geometry.ByLeft)
	right := words[0].Right
	for _, word := range words[1:] {
		if word.Left >= right {
			gaps = append(gaps, Gap{right, word.Left})
		}
		right = max(right, word.Right)
	}
	return gaps
}

// Split cuts a line at the chosen gaps. The parts come from the left.
func (l *Line) Split(isCut func(Gap) bool) (parts []*Line) {
	cuts := slices.DeleteFunc(l.Gaps(), func(gap Gap) bool { return !isCut(gap) })
	if len(cuts) == 0 || l.Quarters != 0 {
		return []*Line{l}
	}
	groups := make([][]Word, len(cuts)+1)
	for _, word := range l.Words {
		part, _ := slices.BinarySearchFunc(cuts, word.CentreX(), func(gap Gap, x float64) int { return cmp.Compare(gap.Right, x) })
		groups[part] = append(groups[part], word)
	}
	for _, words := range groups {
		if words != nil {
			parts = append(parts, NewLine(words))
		}
	}
	return parts
}

// Row is the lines that share a baseline, from the left.
type Row struct {
	geometry.Box
	Lines []*Line
}

// AreLevel tells whether two lines are on one row.
func AreLevel(a, b *Line) bool { return a.OverlapY(b.Box) > 0.6*min(a.Height(), b.Height()) }

// Rows come from the top. A line much taller than the others, such as a drop cap, joins the first row that it is level with.
func Rows(lines []*Line) (rows []Row) {
	var smallest *Line // of the last row
	for _, line := range slices.SortedStableFunc(slices.Values(lines), geometry.ByTop) {
		if smallest == nil || !AreLevel(smallest, line) {
			rows, smallest = append(rows, Row{}), line
		} else if line.Height() < smallest.Height()/1.5 {
			smallest = line
		}
		row := &rows[len(rows)-1]
		row.Box, row.Lines = row.Union(line.Box), append(row.Lines, line)
	}
	for _, row := range rows {
		slices.SortStableFunc(row.Lines, geometry.ByLeft)
	}
	return rows
}

// LinesOf gives the lines of rows, in order.
func LinesOf(rows []Row) (lines []*Line) {
	for _, row := range rows {
		lines = append(lines, row.Lines...)
	}
	return lines
}

// UsualSize is the size of the median character.
func UsualSize(lines []*Line) float64 {
	var sizes []float64
	for _, line := range lines {
		for range 1 + len(line.Text)/4 {
			sizes = append(sizes, line.Size)
		}
	}
	return geometry.Quantile(sizes, 0.5)
}
