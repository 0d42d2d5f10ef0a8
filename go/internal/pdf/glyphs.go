package pdf

import (
	"context"
	"image"
	"slices"
	"unicode"

	"github.com/coracle-engine/coracle/go/internal/fonts"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// PDFium has stand-ins for the Latin fonts that a file leaves out, and none for these characters.
func needsOwnFont(c rune) bool { return IsUnspaced(c) || unicode.Is(unicode.Hangul, c) }

func (r *textReader) isEmbedded(index int) bool {
	object := ask(r, r.engine.FPDFText_GetTextObject, requests.FPDFText_GetTextObject{TextPage: r.page, Index: index}).TextObject
	typeface := ask(r, r.engine.FPDFTextObj_GetFont, requests.FPDFTextObj_GetFont{PageObject: object}).Font
	return ask(r, r.engine.FPDFFont_GetIsEmbedded, requests.FPDFFont_GetIsEmbedded{Font: typeface}).IsEmbedded
}

// lacksFont looks at the first character of each run that needs a font of its own.
func (d *Document) lacksFont(ctx context.Context, index int) (lacks bool, err error) {
	err = d.withText(ctx, index, func(r *textReader, _ requests.Page, count int) {
		text := []rune(ask(r, d.engine.FPDFText_GetText, requests.FPDFText_GetText{TextPage: r.page, Count: min(count, MaxCharacters)}).Text)
		for i := 0; i < len(text) && !lacks; i++ {
			if needsOwnFont(text[i]) && (i == 0 || !needsOwnFont(text[i-1])) {
				c, _ := r.character(i)
				lacks = needsOwnFont(c) && !r.isEmbedded(i) && !r.isInvisible(i)
			}
		}
	})
	return lacks, err
}

// supplyGlyphs draws, in a font of the system's, the words that PDFium had none for. It tells whether it drew them all.
func supplyGlyphs(page *image.RGBA, words []Word) bool {
	drewAll := true
	for _, w := range slices.DeleteFunc(words, func(w Word) bool { return !w.lacksFont }) {
		typeface := fonts.For(w.Text)
		if typeface == nil || w.Quarters != 0 || !(w.Size > 0 && w.Size < float64(page.Rect.Dy())) {
			drewAll = false
			continue
		}
		face, _ := opentype.NewFace(typeface, &opentype.FaceOptions{Size: w.Size, DPI: 72})
		(&font.Drawer{Dst: page, Src: image.Black, Face: face, Dot: fixed.P(int(w.origin), int(w.Baseline))}).DrawString(w.Text)
	}
	return drewAll
}
