package sheet

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/ink"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// withoutDot gives a line's words but for a first one that may be a misread bullet.
func withoutDot(line *text.Line) []text.Word {
	if slices.Contains([]string{".", "。", "°", "o"}, line.Words[0].Text) {
		return line.Words[1:]
	}
	return line.Words
}

// takeBullets makes a word of each dot, small square or check box before a line, which OCR tends to pass over or to misread.
func (s *Sheet) takeBullets() {
	s.Marks = slices.DeleteFunc(s.Marks, func(mark ink.Mark) bool {
		i := slices.IndexFunc(s.Lines, func(l *text.Line) bool { return s.bulletOf(l, mark) != "" })
		if i < 0 || slices.ContainsFunc(s.Lines, func(l *text.Line) bool { return l != s.Lines[i] && l.Gap(mark.Box) < 0 && len(withoutDot(l)) > 0 }) {
			return false
		}
		line, words := s.Lines[i], withoutDot(s.Lines[i])
		bullet := text.Word{Box: mark.Box, Text: s.bulletOf(line, mark), Score: 1, Baseline: line.Baseline, Size: line.Size, Bold: line.Bold}
		words[0].Spaced = true
		s.Lines[i] = text.NewLine(append([]text.Word{bullet}, words...))
		s.Lines = slices.DeleteFunc(s.Lines, func(l *text.Line) bool { return len(withoutDot(l)) == 0 && l.Words[0].Gap(mark.Box) < 0 })
		return true
	})
}

// bulletOf is the character that a mark is if it leads a line, or else nothing.
func (s *Sheet) bulletOf(l *text.Line, mark ink.Mark) string {
	side, rise, words := mark.Height()/l.Size, (l.Baseline-mark.CentreY())/l.Size, withoutDot(l)
	if side < 0.18 || side > 1.3 || rise < 0.15 || rise > 0.55 || len(words) == 0 || l.Quarters != 0 {
		return ""
	}
	gap, isSquare := (words[0].Left-mark.Right)/l.Size, max(mark.Width(), mark.Height()) < 1.45*min(mark.Width(), mark.Height())
	switch {
	case gap < 0.15 || gap > 2.2 || !isSquare || text.Marker(words[0].Text) != "" || !strings.ContainsFunc(l.Text, unicode.IsLetter):
		return ""
	case side < 0.56 && mark.Ink > 0.4*mark.Area():
		return "•"
	case side < 0.56 || !s.ink.IsFrame(mark.Box):
		return ""
	case s.ink.Crossings(mark.Box) > 2:
		return "☑"
	}
	return "☐"
}

// takeDashes makes a word of each dash that stands alone in a row of a table.
func (s *Sheet) takeDashes() {
	s.Marks = slices.DeleteFunc(s.Marks, func(mark ink.Mark) bool {
		if mark.Height() > 0.2*s.Em+1 || mark.Width() < 1.6*mark.Height() || mark.Width() > 1.3*s.Em || s.isInDrawing(mark.Box) {
			return false
		}
		i := slices.IndexFunc(s.Lines, func(l *text.Line) bool { return math.Abs(l.Baseline-0.28*l.Size-mark.CentreY()) < 0.13*l.Size })
		hasNumbers := geometry.Count(s.Lines, func(l *text.Line) bool {
			return l.OverlapX(mark.Box) > 0 && l.Gap(mark.Box) < 5*s.Em && text.IsNumber(l.Text)
		}) > 0
		if i < 0 || !hasNumbers || slices.ContainsFunc(s.Lines, func(l *text.Line) bool { return l.Gap(mark.Box) < s.Em/4 }) {
			return false
		}
		dash := text.Word{Box: mark.Box, Text: "-", Score: 1, Baseline: s.Lines[i].Baseline, Size: s.Lines[i].Size}
		if mark.Width() > 0.75*dash.Size {
			dash.Text = "—"
		}
		s.Lines = append(s.Lines, text.NewLine([]text.Word{dash}))
		return true
	})
}
