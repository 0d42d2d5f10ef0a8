package pdf

import (
	"context"
	"errors"
	"image"

	"github.com/coracle-engine/coracle/go/internal/picture"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

const renderFlags = enums.FPDF_RENDER_FLAG_ANNOT | enums.FPDF_RENDER_FLAG_REVERSE_BYTE_ORDER | enums.FPDF_RENDER_FLAG_RENDER_LIMITEDIMAGECACHE

// Render draws a page, with its annotations and filled fields, on white. The gaps name what it does not show.
func (d *Document) Render(ctx context.Context, index int, size image.Point) (drawn *image.RGBA, gaps []string, err error) {
	if d.form == enums.FPDF_FORMTYPE_XFA_FULL {
		gaps = append(gaps, "it is an XFA form, of which only the stand-in page can be drawn; print it to a PDF from Adobe Reader")
	}
	if drawn, err = d.render(ctx, index, size); err != nil {
		return nil, nil, err
	}
	if lacks, err := d.lacksFont(ctx, index); err != nil || !lacks {
		return drawn, gaps, err
	}
	words, err := d.Words(ctx, index, size)
	if err == ErrTooMuchText {
		return drawn, append(gaps, "some Chinese, Japanese or Korean text is not drawn: "+err.Error()), nil
	} else if !supplyGlyphs(drawn, words) {
		gaps = append(gaps, "some Chinese, Japanese or Korean text is not drawn: the PDF has no font for it, and it is turned or Noto Sans CJK is not installed")
	}
	return drawn, gaps, err
}

func (d *Document) render(ctx context.Context, index int, size image.Point) (drawn *image.RGBA, err error) {
	err = d.use(ctx, index, func(page requests.Page) error {
		if d.form != enums.FPDF_FORMTYPE_NONE {
			drawn, err = d.renderForm(page, size)
			return err
		}
		made, err := d.engine.FPDFBitmap_Create(&requests.FPDFBitmap_Create{Width: size.X, Height: size.Y, Alpha: 1})
		if err != nil {
			return err
		}
		if err := d.draw(ctx, page, made.Bitmap, size); err != nil {
			return err
		}
		pixels, err := d.engine.FPDFBitmap_GetBuffer(&requests.FPDFBitmap_GetBuffer{Bitmap: made.Bitmap})
		if err != nil {
			return err
		}
		drawn = image.NewRGBA(image.Rectangle{Max: size})
		copy(drawn.Pix, pixels.Buffer)
		_, err = d.engine.FPDFBitmap_Destroy(&requests.FPDFBitmap_Destroy{Bitmap: made.Bitmap})
		return err
	})
	return drawn, err
}

// draw has PDFium ask often whether to pause. That is how it is cancelled, and it gives Go's collector its turn.
func (d *Document) draw(ctx context.Context, page requests.Page, bitmap references.FPDF_BITMAP, size image.Point) error {
	const white = 0xffffffff
	if _, err := d.engine.FPDFBitmap_FillRect(&requests.FPDFBitmap_FillRect{Bitmap: bitmap, Width: size.X, Height: size.Y, Color: white}); err != nil {
		return err
	}
	drawn, err := d.engine.FPDF_RenderPageBitmap_Start(&requests.FPDF_RenderPageBitmap_Start{
		Bitmap: bitmap, Page: page, SizeX: size.X, SizeY: size.Y, Flags: renderFlags, NeedToPauseNowCallback: func() bool { return ctx.Err() != nil },
	})
	if err != nil {
		return err
	}
	if _, err := d.engine.FPDF_RenderPage_Close(&requests.FPDF_RenderPage_Close{Page: page}); err != nil || drawn.RenderStatus == enums.FPDF_RENDER_STATUS_DONE {
		return err
	}
	return errors.New("it was not drawn to its end")
}

// renderForm takes the binding's only way to fields, which cannot pause, and which keeps the page's exact proportions.
func (d *Document) renderForm(page requests.Page, size image.Point) (*image.RGBA, error) {
	made, err := d.engine.RenderPageInPixels(&requests.RenderPageInPixels{Page: page, Width: size.X, Height: size.Y, RenderFlags: renderFlags, RenderForm: true})
	if err != nil {
		return nil, err
	}
	defer made.Cleanup()
	drawn, lent := image.NewNRGBA(image.Rectangle{Max: size}), made.Result.Image
	for y := range min(size.Y, lent.Rect.Dy()) {
		copy(drawn.Pix[y*drawn.Stride:][:drawn.Stride], lent.Pix[y*lent.Stride:][:lent.Stride])
	}
	return picture.OverWhite(drawn), nil
}
