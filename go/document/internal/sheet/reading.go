package sheet

import (
	"image"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/text"
	"github.com/coracle-engine/coracle/go/internal/pdf"
	"github.com/coracle-engine/coracle/go/vision"
)

// Reading is the text of a picture, from OCR or from a PDF's text layer, in the picture's pixels.
type Reading struct {
	Turn     int
	Vertical bool
	lines    []readLine
}

type readLine struct {
	quad  geometry.Quad // its first side goes the way that it is read, or against that if it is read from the right
	words []readWord
}

type readWord struct {
	quad     geometry.Quad
	text     string
	score    float32
	isSpaced bool
	typeset  *pdf.Word // nil if it comes from OCR
}

// boxOverEm is how much thicker the detector's box is than the type in it.
const boxOverEm = 1.3

func quadOf(corners [4]image.Point, origin image.Point) (q geometry.Quad) {
	for i, corner := range corners {
		q[i] = geometry.Point{X: float64(corner.X - origin.X), Y: float64(corner.Y - origin.Y)}
	}
	return q
}

// startingAt gives the same corners, from another one.
func startingAt(q geometry.Quad, corner int) geometry.Quad {
	return geometry.Quad{q[corner&3], q[(corner+1)&3], q[(corner+2)&3], q[(corner+3)&3]}
}

// FromOCR leaves out the lines in which nothing was read. `origin` is the corner of the picture's bounds.
func FromOCR(page *vision.Page, origin image.Point) Reading {
	lines := make([]readLine, len(page.Lines))
	rests := make([]string, len(page.Lines)) // the text after each line's last word so far
	for i, line := range page.Lines {
		quad, corner := quadOf(line.Box, origin), 0
		if quad.Thickness() >= 1.5*quad.Length() && utf8.RuneCountInString(line.Text) > 1 || page.Vertical && quad.Thickness() > 0.7*quad.Length() {
			corner++
		}
		if line.UpsideDown {
			corner += 2
		}
		lines[i].quad, rests[i] = startingAt(quad, corner), line.Text
	}
	for _, word := range page.Words {
		before, after, isFound := strings.Cut(rests[word.Line], word.Text)
		if isFound {
			rests[word.Line] = after
		}
		isSpaced := !isFound || before != ""
		lines[word.Line].words = append(lines[word.Line].words, readWord{quadOf(word.Box, origin), word.Text, word.Score, isSpaced, nil})
	}
	for i, line := range page.Lines {
		if lines[i].words == nil && strings.TrimSpace(line.Text) != "" {
			lines[i].words = []readWord{{quad: lines[i].quad, text: line.Text, score: line.Score}}
		}
	}
	return Reading{page.Turn, page.Vertical, slices.DeleteFunc(lines, func(l readLine) bool { return l.words == nil })}
}

func boxOf(w *pdf.Word) geometry.Box {
	return geometry.Box{Left: w.Left, Top: w.Top, Right: w.Right, Bottom: w.Bottom}
}

// IsSound tells a text layer that can be trusted from the hidden one of an earlier OCR, and from one whose fonts do not say
// what their glyphs mean.
func IsSound(words []pdf.Word) bool {
	unmapped := geometry.Count(words, func(w pdf.Word) bool { return w.Unmapped })
	return len(words) > 0 && 20*unmapped <= len(words) && !slices.ContainsFunc(words, func(w pdf.Word) bool { return w.Invisible })
}

// FromLayer joins the words that follow each other closely, in the file and on the page. It leaves out those that are off the
// page, and those that are printed twice to look bold.
func FromLayer(words []pdf.Word, size image.Point) (r Reading) {
	var byQuarters [4]int
	var before *pdf.Word
	var hull geometry.Box
	stacked, page := 0, geometry.BoxOf(image.Rectangle{Max: size})
	for i := range words {
		w, box := &words[i], boxOf(&words[i])
		if !(box.Gap(page) <= 0 && w.Size > 0) || before != nil && before.Text == w.Text && boxOf(before).SharedArea(box) > 0.7*box.Area() {
			continue
		}
		corner := max(w.Quarters, 0)
		byQuarters[corner]++
		isAlong, isStacked := false, false
		if before != nil && before.Quarters == w.Quarters && box.Gap(boxOf(before)) < 1.2*w.Size {
			isAlong = math.Abs(w.Baseline-before.Baseline) < w.Size/2 && w.Quarters == 0 || w.Quarters%2 == 1 && box.OverlapX(hull) > 0 || w.Quarters == 2 && box.OverlapY(hull) > 0
			isStacked = !isAlong && pdf.IsUnspaced([]rune(w.Text)[0]) && hull.Width() < 1.3*w.Size && box.OverlapX(hull) > 0 && w.Baseline > before.Baseline
		}
		if isStacked {
			stacked, corner = stacked+1, 1
		} else if !isAlong {
			r.lines, hull = append(r.lines, readLine{}), geometry.Box{}
		}
		line := &r.lines[len(r.lines)-1]
		isTight := isStacked || isAlong && text.IsUnspaced(before.Text) && text.IsUnspaced(w.Text) && w.Left-before.Right < w.Size/2
		hull, before = hull.Union(box), w
		line.quad, line.words = startingAt(hull.Corners(), corner), append(line.words, readWord{box.Corners(), w.Text, 1, w.Spaced && !isTight, w})
	}
	r.Turn, r.Vertical = 90*slices.Index(byQuarters[:], slices.Max(byQuarters[:])), 2*stacked > len(words)
	return r
}

// With adds the lines of another reading of the same picture, where this one has none.
func (r Reading) With(other Reading) Reading {
	known := r.wordBoxes(geometry.Scaling(1, 1))
	both := Reading{r.Turn, r.Vertical, slices.Clone(r.lines)}
	for _, line := range other.lines {
		line.words = slices.DeleteFunc(slices.Clone(line.words), func(w readWord) bool {
			box := w.quad.Bounds()
			return slices.ContainsFunc(known, func(k geometry.Box) bool { return box.SharedArea(k) > 0.3*min(box.Area(), k.Area()) })
		})
		if len(line.words) > 0 {
			both.lines = append(both.lines, line)
		}
	}
	if len(both.lines) > 2*len(r.lines) {
		both.Turn, both.Vertical = other.Turn, other.Vertical
	}
	return both
}

func (l readLine) isTypeset() bool { return l.words[0].typeset != nil }

func (l readLine) roughEm() float64 {
	if l.isTypeset() {
		return l.words[0].typeset.Size
	}
	return l.quad.Thickness() / boxOverEm
}

func (r Reading) roughEm(size image.Point) float64 {
	const linesOnAPage = 80
	if len(r.lines) == 0 {
		return float64(max(size.X, size.Y)) / linesOnAPage
	}
	return geometry.Median(r.lines, readLine.roughEm)
}

func (r Reading) isRightToLeft() bool {
	balance := 0
	for _, line := range r.lines {
		for _, word := range line.words {
			if c, _ := utf8.DecodeRuneInString(word.text); IsRightToLeft(c) {
				balance++
			} else if unicode.IsLetter(c) {
				balance--
			}
		}
	}
	return balance > 0
}

// IsRightToLeft tells the letters of scripts that are written from the right.
func IsRightToLeft(c rune) bool {
	return unicode.IsLetter(c) && unicode.In(c, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana)
}

func (r Reading) lineBoxes(t geometry.Transform) (boxes []geometry.Box) {
	for _, line := range r.lines {
		box := t.Quad(line.quad).Bounds()
		if line.isTypeset() { // with a margin, as the detector's have
			margin := min(box.Width(), box.Height()) / 4
			box = box.Grow(margin, margin)
		}
		boxes = append(boxes, box)
	}
	return boxes
}

func (r Reading) wordBoxes(t geometry.Transform) (boxes []geometry.Box) {
	for _, line := range r.lines {
		for _, word := range line.words {
			boxes = append(boxes, t.Quad(word.quad).Bounds())
		}
	}
	return boxes
}

// scannedLines are those that may be askew. There are none if most of the text is typeset.
func (r Reading) scannedLines(t geometry.Transform) (quads []geometry.Quad) {
	for _, line := range r.lines {
		if !line.isTypeset() {
			quads = append(quads, t.Quad(line.quad))
		}
	}
	if 2*len(quads) < len(r.lines) {
		return nil
	}
	return quads
}
