package document

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/layout"
	"github.com/coracle-engine/coracle/go/document/internal/sheet"
	"github.com/coracle-engine/coracle/go/document/internal/table"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/vision"
)

// Converter is safe for any number of goroutines. It does not close its models. They are interfaces so that a caller can open
// one when it is first used.
type Converter struct {
	// OCR is a [*vision.OCR]. Without one, only pages with a text layer can be read.
	OCR interface {
		ReadWith(context.Context, image.Image, vision.ReadOptions) (*vision.Page, error)
	}
	Options vision.ReadOptions // thresholds for the OCR
	// Tables is a [*vision.TableRecognizer], or nil. It is asked about tables whose grid is not clear from the page.
	Tables interface {
		Cells(context.Context, image.Image) ([]vision.TableCell, error)
	}
	// Layout is a [*vision.Detector] of a PP-DocLayout or PicoDet layout model, or nil. It proposes blocks and their kinds.
	Layout interface {
		Detect(ctx context.Context, picture image.Image, minScore float32) ([]vision.Object, error)
	}

	ForceOCR   bool // ignore the text layers of PDFs
	KeepImages bool // give each page of a file its Image, which [Page.Crop] and the format [PDF] need
	Workers    int  // how many pages of a file are worked on at once, all but one of them in OCR; 0 means 2
}

// reading is a page whose text is known, and whose blocks are not.
type reading struct {
	page    *Page
	sheet   *sheet.Sheet
	picture image.Image // in which the sheet was found
	scale   float64     // its pixels to one of the page's
	regions []layout.Region
	isForm  bool
}

// Convert reads a picture as a document of one page.
func (c *Converter) Convert(ctx context.Context, picture image.Image) (*Page, error) {
	r := &reading{page: &Page{Number: 1, Image: picture}, picture: picture, scale: 1}
	if err := c.recognize(ctx, r, nil); err != nil {
		return nil, err
	}
	if err := c.findRegions(ctx, r); err != nil {
		return nil, err
	}
	return r.page, c.analyze(ctx, r, new(layout.Analyzer))
}

// recognize runs OCR. If there is a text layer, OCR adds only what that lacks.
func (c *Converter) recognize(ctx context.Context, r *reading, layer *sheet.Reading) error {
	if c.OCR == nil {
		return &paddle.Error{Kind: paddle.ErrInvalidArgument, Message: "the page needs OCR, and the converter has none"}
	} else if c.Options.DetectOnly || c.Options.RecognizeOnly {
		return &paddle.Error{Kind: paddle.ErrInvalidArgument, Message: "a document needs both detection and recognition"}
	}
	read, err := c.OCR.ReadWith(ctx, r.picture, c.Options)
	if err != nil {
		return err
	}
	bounds := r.picture.Bounds()
	text := sheet.FromOCR(read, bounds.Min)
	if layer != nil {
		text = layer.With(text)
	}
	r.sheet = sheet.New(r.picture, bounds.Size(), text)
	if read.LeftOut > 0 { // their ink must not be read after all
		r.warn("%d of %d lines are left out by the limit on lines or on their score", read.LeftOut, read.LeftOut+len(read.Lines))
		return nil
	}
	return r.sheet.ReadMissed(bounds, func(boxes [][4]image.Point) (*vision.Page, error) {
		return c.OCR.ReadWith(ctx, r.picture, vision.ReadOptions{RecognizeOnly: true, Boxes: boxes, MinScore: c.Options.MinScore, SkipLineOrientation: true, SkipPageOrientation: true})
	})
}

func (r *reading) warn(format string, arguments ...any) {
	r.page.Warnings = append(r.page.Warnings, fmt.Sprintf(format, arguments...))
}

// view gives a model an upright picture of a part of the sheet, and the way from that back to the sheet.
func (r *reading) view(part geometry.Box) (image.Image, geometry.Transform) {
	toScaled := r.sheet.ToPage.Then(geometry.Scaling(r.scale, r.scale))
	pixels := toScaled.Box(part).Pixels()
	toPicture := toScaled.Inverse().Then(r.sheet.ToPicture).Then(geometry.Scaling(r.scale, r.scale))
	return crop(r.picture, toPicture, pixels), geometry.Translation(float64(pixels.Min.X), float64(pixels.Min.Y)).Then(toScaled.Inverse())
}

func (c *Converter) findRegions(ctx context.Context, r *reading) error {
	if c.Layout == nil {
		return nil
	}
	picture, toSheet := r.view(r.sheet.Box)
	objects, err := c.Layout.Detect(ctx, picture, 0)
	for _, object := range objects {
		r.regions = append(r.regions, layout.Region{Box: toSheet.Box(geometry.BoxOf(object.Box)), Label: object.Label})
	}
	return err
}

// analyze goes on without the table model if that fails, and says so, unless it is for want of memory.
func (c *Converter) analyze(ctx context.Context, r *reading, analyzer *layout.Analyzer) error {
	var shortage error
	models := layout.Models{Regions: r.regions}
	if c.Tables != nil && !r.sheet.Vertical && !r.sheet.RightToLeft {
		models.Cells = func(box geometry.Box) (proposals []table.Proposal) {
			picture, toSheet := r.view(box)
			cells, err := c.Tables.Cells(ctx, picture)
			if errors.Is(err, paddle.ErrOutOfMemory) {
				shortage = err
			} else if err != nil {
				r.warn("the grid of a table is doubtful, and the table model could not be asked: %v", err)
			}
			for _, cell := range cells {
				proposals = append(proposals, table.Proposal{Box: toSheet.Box(geometry.BoxOf(cell.Box)), Row: cell.Row, RowSpan: cell.RowSpan, ColumnSpan: cell.ColumnSpan})
			}
			return proposals
		}
	}
	exporter{r.sheet}.fill(r.page, analyzer.Analyze(r.sheet, models))
	return cmp.Or(ctx.Err(), shortage)
}
