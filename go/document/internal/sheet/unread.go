package sheet

import (
	"image"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/ink"
	"github.com/coracle-engine/coracle/go/document/internal/text"
	"github.com/coracle-engine/coracle/go/vision"
)

// IsDrawing tells a mark that is too large for a letter.
func (s *Sheet) IsDrawing(mark ink.Mark) bool {
	return max(mark.Width(), mark.Height()) > 2.5*s.Em && min(mark.Width(), mark.Height()) > 1.2*s.Em
}

// letterRuns are the marks of about a letter's size that stand side by side.
func (s *Sheet) letterRuns(tallest float64) (runs [][]ink.Mark) {
	letters, _ := geometry.Partition(s.Marks, func(m ink.Mark) bool { return m.Height() < tallest && m.Width() < 8*s.Em })
	all := geometry.Cluster(letters, 0.6*s.Em, func(a, b ink.Mark) bool { return a.OverlapY(b.Box) > -s.Em/8 })
	return slices.DeleteFunc(all, func(run []ink.Mark) bool {
		height := geometry.Hull(run).Height()
		return height < 0.45*s.Em || height > tallest
	})
}

func (s *Sheet) isInDrawing(box geometry.Box) bool {
	return slices.ContainsFunc(s.Marks, func(m ink.Mark) bool { return s.IsDrawing(m) && m.Area() < s.Area()/2 && m.Grow(s.Em, s.Em).Holds(box) })
}

// ShowsMoreText tells whether the ink has text that the reading lacks: a scan on the page, a filled field, or outlines. In a form
// one character is enough.
func (s *Sheet) ShowsMoreText(isForm bool) bool {
	return slices.ContainsFunc(s.letterRuns(3*s.Em), func(run []ink.Mark) bool {
		hull := geometry.Hull(run)
		strokes := s.ink.Crossings(hull)
		if s.isInDrawing(hull) {
			return strokes >= 12 && len(run) >= 6 && hull.Width() > 5*hull.Height()
		}
		return strokes >= 3 && len(run) >= 2 && hull.Width() > hull.Height() || isForm && !s.ink.IsFrame(hull)
	})
}

// ShowsItsWords tells whether most of the reading's lines have any ink.
func (s *Sheet) ShowsItsWords() bool {
	seen := geometry.Count(s.Lines, func(l *text.Line) bool { return s.ink.HasInk(l.Box) })
	return 2*seen > len(s.Lines)
}

// Recognizer reads boxes of the picture.
type Recognizer func(boxes [][4]image.Point) (*vision.Page, error)

// ReadMissed reads what the detector passed over, such as a lone digit in a table. It takes only ink that is level with other
// text or in the margin, and only a confident reading of it. More such pieces than a table could have are noise.
func (s *Sheet) ReadMissed(bounds image.Rectangle, recognize Recognizer) error {
	const mostBoxes, leastScore = 1000, 0.8
	var boxes [][4]image.Point
	for _, run := range s.letterRuns(1.5 * s.Em) {
		hull := geometry.Hull(run)
		isLevel := slices.ContainsFunc(s.Lines, func(l *text.Line) bool { return l.OverlapY(hull) > hull.Height()/2 })
		isTouching := slices.ContainsFunc(s.Lines, func(l *text.Line) bool { return l.Gap(hull) < s.Em/8 })
		isInMargin := hull.Top > 0.88*s.Bottom && hull.Bottom < s.Bottom-s.Em
		if len(boxes) < mostBoxes && (isLevel || isInMargin || len(run) > 2) && !isTouching && !s.isInDrawing(hull) {
			boxes = append(boxes, s.cornersIn(bounds, hull.Grow(0.35*s.Em, 0.3*s.Em)))
		}
	}
	if boxes == nil || len(s.Lines) == 0 {
		return nil
	}
	page, err := recognize(boxes)
	if err != nil {
		return err
	}
	isMeaningful := func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
	for _, read := range FromOCR(page, bounds.Min).lines {
		if word := read.words[0]; word.score >= leastScore && strings.ContainsFunc(word.text, isMeaningful) {
			s.Lines = append(s.Lines, s.place(read)...)
			covered := s.ToPicture.Inverse().Quad(read.quad).Bounds()
			s.Marks = slices.DeleteFunc(s.Marks, func(m ink.Mark) bool { return !s.IsDrawing(m) && covered.Holds(m.Box) })
		}
	}
	return nil
}

// cornersIn gives a box as the picture has it, clockwise from its top left on the upright page.
func (s *Sheet) cornersIn(bounds image.Rectangle, box geometry.Box) (corners [4]image.Point) {
	onPage := s.ToPage.Box(box).Corners()
	for i, corner := range s.ToPage.Inverse().Then(s.ToPicture).Quad(onPage) {
		x, y := min(max(math.Round(corner.X), 0), float64(bounds.Dx())), min(max(math.Round(corner.Y), 0), float64(bounds.Dy()))
		corners[i] = image.Pt(int(x), int(y)).Add(bounds.Min)
	}
	return corners
}
