// Package sheet makes a page ready for analysis. Whatever it was, it becomes level lines that are read from the left and from
// the top, with the rules and the other marks around them. Vertical writing is turned, and right-to-left writing mirrored.
package sheet

import (
	"image"
	"math"
	"unicode/utf8"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/ink"
	"github.com/coracle-engine/coracle/go/document/internal/text"
)

// Sheet has lengths in pixels of its own, of which about 20 make an em.
type Sheet struct {
	geometry.Box
	Em    float64 // the size of most of its text
	Lines []*text.Line
	Rules []ink.Rule
	Marks []ink.Mark // the ink that is neither

	Picture, Page         image.Point // the sizes of that, and of the upright, straightened page
	ToPage, ToPicture     geometry.Transform
	Turn                  int     // degrees counter-clockwise from the picture to the page
	Skew                  float64 // and the rest of them
	Vertical, RightToLeft bool

	ink *ink.Map
}

// New analyses a picture whose text is known. `size` is the one that the reading refers to; the picture may be smaller.
func New(picture image.Image, size image.Point, r Reading) *Sheet {
	const usualEm = 18
	em := r.roughEm(size) * float64(picture.Bounds().Dx()) / float64(size.X)
	reduction := min(max(int(em/usualEm), 1), picture.Bounds().Dx(), picture.Bounds().Dy())
	seen := ink.FromPicture(picture, reduction)
	scaleX := float64(picture.Bounds().Dx()) / float64(size.X*reduction)
	scaleY := float64(picture.Bounds().Dy()) / float64(size.Y*reduction)
	toSeen := geometry.Scaling(scaleX, scaleY)

	s := &Sheet{Picture: size, Em: max(em/float64(reduction), 4), Turn: r.Turn, Vertical: r.Vertical, RightToLeft: r.isRightToLeft()}
	seen.RemovePaper(r.lineBoxes(toSeen), s.Em)
	s.Skew = seen.Skew(r.scannedLines(toSeen))
	toPage := s.straighten(size, r)
	pageToSheet := s.normalize(scaleX)
	s.ToPage, s.ToPicture = pageToSheet.Inverse(), toPage.Then(pageToSheet).Inverse()
	toSheet := s.ToPicture.Inverse()
	s.ink = seen.Transformed(toSeen.Inverse().Then(toSheet), int(s.Right), int(s.Bottom))

	s.ink.ClearFills(r.lineBoxes(toSheet), s.Em)
	s.Rules = s.ink.TakeRules(r.wordBoxes(toSheet), s.Em)
	s.Lines = s.measure(r.lines)
	if len(s.Lines) > 0 {
		s.Em = max(text.UsualSize(s.Lines), 4)
	}
	var words []geometry.Box
	for _, line := range s.Lines {
		isMisread := line.Size > 5*s.Em && utf8.RuneCountInString(line.Text) <= 2 // as a face may be, for an O
		for _, word := range withoutDot(line) {
			if !isMisread {
				words = append(words, word.Box)
			}
		}
	}
	s.Marks = s.ink.Marks(words, s.Em)
	s.takeBullets()
	s.takeDashes()
	return s
}

// straighten sets the page's size, which grows if a corner with text would be turned out of it.
func (s *Sheet) straighten(size image.Point, r Reading) (toPage geometry.Transform) {
	whole := geometry.BoxOf(image.Rectangle{Max: size})
	centre := geometry.Point{X: whole.CentreX(), Y: whole.CentreY()}
	page := geometry.Rotation(float64(s.Turn), centre).Box(whole)
	toPage = geometry.Rotation(float64(s.Turn)+s.Skew, centre)
	if s.Skew != 0 {
		page = page.Union(geometry.Hull(r.lineBoxes(toPage)))
	}
	s.Page = image.Pt(int(math.Ceil(page.Width())), int(math.Ceil(page.Height())))
	return toPage.Then(geometry.Translation(-page.Left, -page.Top))
}

// normalize sets the sheet's bounds.
func (s *Sheet) normalize(scale float64) (fromPage geometry.Transform) {
	fromPage = geometry.Scaling(scale, scale)
	if s.Vertical {
		fromPage = fromPage.Then(geometry.Rotation(90, geometry.Point{}))
	} else if s.RightToLeft {
		fromPage = fromPage.Then(geometry.Scaling(-1, 1))
	}
	bounds := fromPage.Box(geometry.BoxOf(image.Rectangle{Max: s.Page}))
	s.Box = geometry.Box{Right: max(math.Floor(bounds.Width()), 1), Bottom: max(math.Floor(bounds.Height()), 1)}
	return fromPage.Then(geometry.Translation(-bounds.Left, -bounds.Top))
}

// Walls are the vertical rules.
func (s *Sheet) Walls() (walls []geometry.Box) {
	for _, rule := range s.Rules {
		if rule.Vertical {
			walls = append(walls, rule.Box)
		}
	}
	return walls
}
