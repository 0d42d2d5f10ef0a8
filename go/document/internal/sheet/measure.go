package sheet

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// measure gives each word its box, baseline, size and weight. A text layer knows them; for OCR they come from the ink.
func (s *Sheet) measure(read []readLine) (lines []*text.Line) {
	var unweighed []*text.Line
	namesBold := slices.ContainsFunc(read, func(l readLine) bool { return l.isTypeset() && l.words[0].typeset.Bold })
	for _, line := range read {
		for _, part := range s.place(line) {
			if lines = append(lines, part); !line.isTypeset() || !namesBold || text.IsUnspaced(part.Text) { // many Chinese fonts have no name
				unweighed = append(unweighed, part)
			}
		}
	}
	s.weigh(unweighed)
	return lines
}

// place cuts a line at its wide gaps, since the cells of a row need not share a size.
func (s *Sheet) place(read readLine) []*text.Line {
	toSheet := s.ToPicture.Inverse()
	scale, quad := math.Hypot(toSheet[0], toSheet[1]), toSheet.Quad(read.quad)
	quarters, bounds := int(math.Round(quad.Slant()/90))&3, quad.Bounds()
	if s.RightToLeft {
		quarters = (2 - quarters) & 3
	}
	isExact := read.isTypeset() && s.Turn == 0 && s.Skew == 0 && !s.Vertical
	words := make([]text.Word, len(read.words))
	for i, w := range read.words {
		word := text.Word{Box: toSheet.Quad(w.quad).Bounds(), Text: w.text, Score: w.score, Spaced: w.isSpaced, Size: scale * read.roughEm()}
		if w.typeset != nil {
			word.Size, word.Bold = scale*w.typeset.Size, w.typeset.Bold
		} else if quarters == 0 {
			word.Box = s.ink.Trim(word.Box)
		}
		if word.Size = max(word.Size, 1); isExact {
			word.Baseline = toSheet.Point(geometry.Point{Y: w.typeset.Baseline}).Y
		} else {
			word.Baseline = bounds.CentreY() + 0.3*word.Size
		}
		words[i] = word
	}
	line := text.NewLine(words)
	if quarters != 0 {
		line.Box, line.Quarters = geometry.Hull(words), quarters
		return []*text.Line{line}
	} else if isExact {
		return []*text.Line{line}
	}
	parts := line.Split(func(gap text.Gap) bool { return gap.Width() > line.Size })
	for i, part := range parts {
		parts[i] = s.fit(part, read.isTypeset())
	}
	return parts
}

// The heights of letters, in ems. They are the means of common fonts.
const capHeight, xHeight, hanHeight, hanDepth = 0.72, 0.5, 0.92, 0.09

// heightOf is how far a text reaches above its baseline, or 0 if its script or its characters do not tell.
func heightOf(characters string) (ems float64) {
	for _, c := range characters {
		isAlphabetic := unicode.In(c, unicode.Latin, unicode.Greek, unicode.Cyrillic)
		switch {
		case unicode.IsLetter(c) && !isAlphabetic:
			return 0
		case unicode.IsUpper(c) || unicode.IsDigit(c) || strings.ContainsRune("bdfhklß", c):
			ems = capHeight
		case c == 'i' || c == 'j' || c == 't':
			ems = max(ems, (capHeight+xHeight)/2)
		case isAlphabetic:
			ems = max(ems, xHeight)
		}
	}
	return ems
}

func mayDescend(c rune) bool {
	return c > unicode.MaxASCII || strings.ContainsRune("fgjpqyJQ,;()[]{}/|_@$", c)
}

// fit takes a line's baseline from its ink, and its size too unless that is known.
func (s *Sheet) fit(line *text.Line, hasSize bool) *text.Line {
	extent, isFound := s.ink.Extent(geometry.Hull(line.Words))
	baseline, size := extent.Baseline, line.Size
	isSquare := strings.ContainsFunc(line.Text, func(c rune) bool {
		return unicode.In(c, unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana)
	})
	if height := heightOf(line.Text); isSquare {
		size = (extent.Bottom - extent.Top) / hanHeight
		baseline = extent.Bottom - hanDepth*size
	} else if height > 0 {
		if !strings.ContainsFunc(line.Text, mayDescend) {
			baseline = extent.Bottom
		}
		size = (baseline - extent.Top) / height
	} else {
		isFound = false
	}
	if !isFound || size < 0.4*line.Size || size > 2.1*line.Size {
		return line
	}
	for i := range line.Words {
		if line.Words[i].Baseline = baseline; !hasSize {
			line.Words[i].Size = size
		}
	}
	return text.NewLine(line.Words)
}

// weigh calls those lines bold whose stems are wider, for their size, than most of their script's on the page.
func (s *Sheet) weigh(lines []*text.Line) {
	const boldOverRegular = 1.24
	weights, samples := make([]float64, len(lines)), map[bool][]float64{}
	for i, line := range lines {
		if line.Quarters == 0 {
			body := geometry.Box{Left: line.Left, Top: line.Baseline - 0.42*line.Size, Right: line.Right, Bottom: line.Baseline - 0.1*line.Size}
			weights[i] = s.ink.StemWidth(body) / line.Size
			for range 1 + len(line.Words)/2 {
				samples[text.IsUnspaced(line.Text)] = append(samples[text.IsUnspaced(line.Text)], weights[i])
			}
		}
	}
	regular := map[bool]float64{false: geometry.Quantile(samples[false], 0.45), true: geometry.Quantile(samples[true], 0.45)}
	for i, line := range lines {
		if weights[i] > boldOverRegular*regular[text.IsUnspaced(line.Text)] {
			line.Bold = true
			for j := range line.Words {
				line.Words[j].Bold = true
			}
		}
	}
}
