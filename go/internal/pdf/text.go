package pdf

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// MaxCharacters is the most that are taken from a page's text layer.
const MaxCharacters = 500_000

// ErrTooMuchText is for a page of over [MaxCharacters].
var ErrTooMuchText = fmt.Errorf("its text layer is over the limit of %d characters", MaxCharacters)

// Word is a run of a page's own characters between spaces, or one Chinese or Japanese character. Lengths are in the pixels
// of the page as it is shown.
type Word struct {
	Text                     string
	Left, Top, Right, Bottom float64 // around its glyphs
	Baseline, Size           float64
	Quarters                 int  // its turns clockwise; negative if it is at another angle
	Spaced                   bool // after the word before it
	Bold, Invisible          bool
	Unmapped                 bool // its font does not say which characters its glyphs are

	origin    float64
	lacksFont bool
}

// textReader keeps its first error, after which it gives zeros.
type textReader struct {
	*Document
	page     references.FPDF_TEXTPAGE
	toPixels [2][3]float64
	err      error
}

// ask makes one call of PDFium's.
func ask[Request, Response any](r *textReader, call func(*Request) (*Response, error), request Request) (response Response) {
	if r.err == nil {
		var answer *Response
		if answer, r.err = call(&request); r.err == nil {
			response = *answer
		}
	}
	return response
}

// locate works out the page's rotation and crop from where three corners of its picture lie.
func (r *textReader) locate(page requests.Page, size image.Point) {
	var corners [3][2]float64
	for i, at := range []image.Point{{}, {X: size.X}, {Y: size.Y}} {
		point := ask(r, r.engine.FPDF_DeviceToPage, requests.FPDF_DeviceToPage{Page: page, SizeX: size.X, SizeY: size.Y, DeviceX: at.X, DeviceY: at.Y})
		corners[i] = [2]float64{point.PageX, point.PageY}
	}
	for axis, pixels := range []int{size.X, size.Y} {
		x, y := corners[1+axis][0]-corners[0][0], corners[1+axis][1]-corners[0][1]
		scale := float64(pixels) / (x*x + y*y)
		r.toPixels[axis] = [3]float64{x * scale, y * scale, -(x*corners[0][0] + y*corners[0][1]) * scale}
	}
}

// pixels takes a point, or with a weight of 0 a direction.
func (r *textReader) pixels(x, y, weight float64) (float64, float64) {
	m := &r.toPixels
	return m[0][0]*x + m[0][1]*y + m[0][2]*weight, m[1][0]*x + m[1][1]*y + m[1][2]*weight
}

var boldName = regexp.MustCompile(`(?i)bold|black|heavy|demi|semib|-medi|cmbx|sfbx|hei$`)

// begin gives a word without text, in the style of the character at an index.
func (r *textReader) begin(index int) Word {
	e := r.engine
	m := ask(r, e.FPDFText_GetMatrix, requests.FPDFText_GetMatrix{TextPage: r.page, Index: index}).Matrix
	origin := ask(r, e.FPDFText_GetCharOrigin, requests.FPDFText_GetCharOrigin{TextPage: r.page, Index: index})
	fontSize := ask(r, e.FPDFText_GetFontSize, requests.FPDFText_GetFontSize{TextPage: r.page, Index: index}).FontSize
	font := ask(r, e.FPDFText_GetFontInfo, requests.FPDFText_GetFontInfo{TextPage: r.page, Index: index})
	w := Word{Left: math.Inf(1), Top: math.Inf(1), Right: math.Inf(-1), Bottom: math.Inf(-1), Bold: boldName.MatchString(font.FontName)}
	alongX, alongY := r.pixels(float64(m.A), float64(m.B), 0)
	upX, upY := r.pixels(float64(m.C), float64(m.D), 0)
	w.Size = math.Abs(fontSize * (alongX*upY - alongY*upX) / max(math.Hypot(alongX, alongY), 1e-9))
	w.origin, w.Baseline = r.pixels(origin.X, origin.Y, 1)
	quarters := math.Atan2(alongY, alongX) / (math.Pi / 2)
	if w.Quarters = int(math.Round(quarters)) & 3; math.Abs(quarters-math.Round(quarters)) > 0.05 {
		w.Quarters = -1
	}
	w.Unmapped = ask(r, e.FPDFText_HasUnicodeMapError, requests.FPDFText_HasUnicodeMapError{TextPage: r.page, Index: index}).HasUnicodeMapError
	return w
}

func (r *textReader) isInvisible(index int) bool {
	object := ask(r, r.engine.FPDFText_GetTextObject, requests.FPDFText_GetTextObject{TextPage: r.page, Index: index}).TextObject
	mode := ask(r, r.engine.FPDFTextObj_GetTextRenderMode, requests.FPDFTextObj_GetTextRenderMode{PageObject: object}).TextRenderMode
	return mode == enums.FPDF_TEXTRENDERMODE_INVISIBLE
}

// character joins a pair of surrogates, and says how many indexes it takes.
func (r *textReader) character(index int) (c rune, length int) {
	at := func(index int) rune {
		return rune(ask(r, r.engine.FPDFText_GetUnicode, requests.FPDFText_GetUnicode{TextPage: r.page, Index: index}).Unicode)
	}
	switch c = at(index); {
	case utf16.IsSurrogate(c):
		return utf16.DecodeRune(c, at(index+1)), 2
	case c == 2 || c == 0xfffe || c == 0xad: // a hyphen at the end of a line
		return '-', 1
	case c == 0xf0b7 || c == 0xf0a7: // the bullets of the fonts Symbol and Wingdings
		return '•', 1
	}
	return c, 1
}

// IsUnspaced tells Chinese and Japanese characters, with their punctuation.
func IsUnspaced(c rune) bool {
	return c >= 0x2e80 && c <= 0x9fff || c >= 0xf900 && c <= 0xfaff || c >= 0xff01 && c <= 0xff9f || c >= 0x20000 && c <= 0x3ffff
}

var ligatures = strings.NewReplacer("ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl")

// abut tells whether the second character stands where the first one's advance ends.
func (r *textReader) abut(first, second int) bool {
	a := ask(r, r.engine.FPDFText_GetLooseCharBox, requests.FPDFText_GetLooseCharBox{TextPage: r.page, Index: first}).Rect
	b := ask(r, r.engine.FPDFText_GetLooseCharBox, requests.FPDFText_GetLooseCharBox{TextPage: r.page, Index: second}).Rect
	across, down := max(b.Left-a.Right, a.Left-b.Right), max(b.Bottom-a.Top, a.Bottom-b.Top)
	return across < (a.Top-a.Bottom)/10 && down < -(a.Top-a.Bottom)/2
}

// words takes PDFium's line breaks for spaces only where the characters are apart. On a page that it takes for vertical writing,
// such as a long table, it puts one after each.
func (r *textReader) words(ctx context.Context, count int) (words []Word) {
	spaced, isBroken, wasUnspaced, previous := true, false, false, 0
	for index, length := 0, 0; index < count && r.err == nil; index += length {
		var c rune
		if c, length = r.character(index); unicode.IsSpace(c) {
			isBroken = c == '\r' || c == '\n'
			spaced, r.err = spaced || !isBroken, cmp.Or(r.err, ctx.Err())
			continue
		}
		spaced = spaced || isBroken && !r.abut(previous, index)
		isBroken, previous = false, index
		box := ask(r, r.engine.FPDFText_GetCharBox, requests.FPDFText_GetCharBox{TextPage: r.page, Index: index})
		x0, y0 := r.pixels(box.Left, box.Top, 1)
		x1, y1 := r.pixels(box.Right, box.Bottom, 1)
		left, top, right, bottom := min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
		isFar := func(w *Word) bool {
			return max(left-w.Right, w.Left-right, top-w.Bottom, w.Top-bottom) > 0.6*w.Size || top > w.Baseline+w.Size/4 && w.Quarters == 0
		}
		if spaced || wasUnspaced || IsUnspaced(c) || isFar(&words[len(words)-1]) {
			w := r.begin(index)
			w.Spaced, w.Invisible = spaced, len(words)%16 == 0 && r.isInvisible(index)                 // a sample is enough
			if w.lacksFont = needsOwnFont(c) && !r.isEmbedded(index); w.lacksFont && w.Quarters == 0 { // then its box is a guess
				left, top, right, bottom = w.origin+w.Size/20, w.Baseline-0.83*w.Size, w.origin+0.95*w.Size, w.Baseline+w.Size/10
			}
			words = append(words, w)
		}
		w := &words[len(words)-1]
		w.Text += ligatures.Replace(string(c))
		w.Left, w.Top, w.Right, w.Bottom = min(w.Left, left), min(w.Top, top), max(w.Right, right), max(w.Bottom, bottom)
		w.Unmapped = w.Unmapped || c == unicode.ReplacementChar || unicode.In(c, unicode.Cc, unicode.Co)
		spaced, wasUnspaced = false, IsUnspaced(c)
	}
	return words
}

// withText does no work on a page without text.
func (d *Document) withText(ctx context.Context, index int, work func(r *textReader, page requests.Page, count int)) error {
	return d.use(ctx, index, func(page requests.Page) error {
		r := &textReader{Document: d}
		r.page = ask(r, d.engine.FPDFText_LoadPage, requests.FPDFText_LoadPage{Page: page}).TextPage
		if count := ask(r, d.engine.FPDFText_CountChars, requests.FPDFText_CountChars{TextPage: r.page}).Count; count > 0 {
			work(r, page, count)
		}
		ask(r, d.engine.FPDFText_ClosePage, requests.FPDFText_ClosePage{TextPage: r.page})
		return r.err
	})
}

// Words gives a page's text layer in the order of the file, for a picture of that size.
func (d *Document) Words(ctx context.Context, index int, size image.Point) (words []Word, err error) {
	var refusal error
	err = d.withText(ctx, index, func(r *textReader, page requests.Page, count int) {
		if count > MaxCharacters {
			refusal = ErrTooMuchText
			return
		}
		r.locate(page, size)
		words = r.words(ctx, count)
	})
	return words, cmp.Or(err, refusal)
}

// HasForm tells whether the document has fields. Their values are drawn, and are not among a page's words.
func (d *Document) HasForm() bool { return d.form != enums.FPDF_FORMTYPE_NONE }
