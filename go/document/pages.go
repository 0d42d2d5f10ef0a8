package document

import (
	"cmp"
	"context"
	"image"
	"iter"
	"strings"

	"github.com/coracle-engine/coracle/go/document/internal/layout"
	"github.com/coracle-engine/coracle/go/document/internal/sheet"
	"github.com/coracle-engine/coracle/go/internal/pdf"
	"github.com/coracle-engine/coracle/go/internal/source"
	"github.com/coracle-engine/coracle/go/pages"
)

// Pages reads the pages at the indexes, or else all. They are read in parallel and come in order. A page that fails comes with
// its error, and has only its Number and Error; the rest go on, unless ctx has ended.
func (c *Converter) Pages(ctx context.Context, file *pages.File, indexes ...int) iter.Seq2[*Page, error] {
	if indexes == nil {
		for index := range file.Count() {
			indexes = append(indexes, index)
		}
	}
	type result struct {
		*reading
		err error
	}
	return func(yield func(*Page, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var started []chan result
		defer func() {
			cancel()
			for _, done := range started {
				<-done
			}
		}()
		var analyzer layout.Analyzer
		for turn, index := range indexes {
			for len(started) < max(cmp.Or(c.Workers, 2), 1) && turn+len(started) < len(indexes) {
				done, index := make(chan result, 1), indexes[turn+len(started)]
				started = append(started, done)
				go func() {
					r, err := c.read(ctx, (*source.File)(file), index)
					done <- result{r, err}
				}()
			}
			r := <-started[0]
			if started = started[1:]; turn > 0 && index != indexes[turn-1]+1 || r.err != nil {
				analyzer.SkipPage()
			}
			if r.err == nil {
				r.err = c.analyze(ctx, r.reading, &analyzer)
			}
			if r.err != nil {
				r.reading = &reading{page: &Page{Number: index + 1, Blocks: []Block{}, Error: strings.TrimPrefix(r.err.Error(), "paddle: ")}}
			}
			if !yield(r.page, r.err) || ctx.Err() != nil && r.err != nil {
				return
			}
		}
	}
}

// read gives a page's text, from its text layer as far as that goes.
func (c *Converter) read(ctx context.Context, file *source.File, index int) (*reading, error) {
	r := &reading{page: &Page{Number: index + 1}}
	layer, err := c.readLayer(ctx, file, index, r)
	if err != nil {
		return nil, err
	}
	needsOCR := layer == nil || r.sheet.ShowsMoreText()
	if needsOCR && layer != nil && c.OCR == nil {
		r.warn("it shows text that its text layer lacks, and there is no OCR to read that")
		needsOCR = false
	}
	if needsOCR || c.KeepImages {
		whole, err := file.Page(ctx, index)
		if err != nil {
			return nil, err
		}
		if c.KeepImages {
			r.page.Image = whole.Image
		}
		if needsOCR {
			r.picture, r.scale, r.page.DPI, r.page.Warnings = whole.Image, 1, whole.DPI, whole.Warnings
			if err := c.recognize(ctx, r, layer); err != nil {
				return nil, err
			}
		}
	}
	r.page.TextLayer = layer != nil
	return r, c.findRegions(ctx, r)
}

// readLayer gives nil unless the page has a sound text layer. For its rules and pictures, a coarse drawing of it is enough.
func (c *Converter) readLayer(ctx context.Context, file *source.File, index int, r *reading) (*sheet.Reading, error) {
	const coarseDPI = 100
	size, dpi, err := file.Measure(index)
	if err != nil || c.ForceOCR {
		return nil, err
	}
	var words []pdf.Word
	err = file.WithPDF(func(d *pdf.Document) (err error) {
		if words, err = d.Words(ctx, index, size); err != nil || !sheet.IsSound(words) {
			return err
		}
		r.scale, r.page.DPI = min(coarseDPI/dpi, 1), dpi
		coarse := image.Pt(max(int(float64(size.X)*r.scale), 1), max(int(float64(size.Y)*r.scale), 1))
		r.picture, r.page.Warnings, err = d.Render(ctx, index, coarse)
		return err
	})
	if err != nil || !sheet.IsSound(words) {
		return nil, err
	}
	layer := sheet.FromLayer(words, size)
	if r.sheet = sheet.New(r.picture, size, layer); !r.sheet.ShowsItsWords() {
		return nil, nil
	}
	return &layer, nil
}
