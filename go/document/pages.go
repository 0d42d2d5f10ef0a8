package document

import (
	"cmp"
	"context"
	"image"
	"iter"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/coracle-engine/coracle/go/document/internal/layout"
	"github.com/coracle-engine/coracle/go/document/internal/sheet"
	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/internal/pdf"
	"github.com/coracle-engine/coracle/go/internal/picture"
	"github.com/coracle-engine/coracle/go/internal/source"
	"github.com/coracle-engine/coracle/go/pages"
)

// Reader takes the pages of one file one at a time, and remembers what later pages depend on: running headers, the sizes of
// headings, and a paragraph that goes on. It serves one goroutine.
type Reader struct {
	converter *Converter
	file      *source.File
	analyzer  layout.Analyzer
	before    layout.Analyzer // as it was before the last page
	next      int             // the index after that of the last page
}

// Reader is for a caller that needs a context for each page. [Converter.Pages] is faster.
func (c *Converter) Reader(file *pages.File) *Reader {
	return &Reader{converter: c, file: (*source.File)(file)}
}

// Page reads the page at an index from 0; reading the last one again gives the same. If it fails,
// it gives with the error a page that has only its Number and Error.
func (r *Reader) Page(ctx context.Context, index int) (*Page, error) {
	read, err := r.converter.read(ctx, r.file, index, semaphore.NewWeighted(1))
	return r.finish(ctx, index, read, err)
}

func (r *Reader) finish(ctx context.Context, index int, read *reading, err error) (*Page, error) {
	if err == nil {
		if index == r.next-1 {
			r.analyzer = r.before
		} else if index != r.next {
			r.analyzer.SkipPage()
		}
		r.before = r.analyzer
		r.next, err = index+1, r.converter.analyze(ctx, read, &r.analyzer)
	}
	if err != nil {
		return &Page{Number: index + 1, Blocks: []Block{}, Error: strings.TrimPrefix(err.Error(), "paddle: ")}, err
	}
	return read.page, nil
}

// Pages reads the pages at the indexes, or else all, as a [Reader] would. They are read in parallel and come in order. The
// rest go on after one that fails, unless ctx has ended.
func (c *Converter) Pages(ctx context.Context, file *pages.File, indexes ...int) iter.Seq2[*Page, error] {
	if indexes == nil {
		for index := range file.PageCount() {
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
		reader, workers := c.Reader(file), max(cmp.Or(c.Workers, 2), 1)
		inOCR := semaphore.NewWeighted(int64(max(workers-1, 1))) // it takes most of the memory, and has threads of its own
		for turn, index := range indexes {
			for len(started) < workers && turn+len(started) < len(indexes) {
				done, index := make(chan result, 1), indexes[turn+len(started)]
				started = append(started, done)
				go func() {
					r, err := c.read(ctx, reader.file, index, inOCR)
					done <- result{r, err}
				}()
			}
			r := <-started[0]
			started = started[1:]
			if page, err := reader.finish(ctx, index, r.reading, r.err); !yield(page, err) || ctx.Err() != nil && err != nil {
				return
			}
		}
	}
}

// read gives a page's text, from its text layer as far as that goes.
func (c *Converter) read(ctx context.Context, file *source.File, index int, inOCR *semaphore.Weighted) (*reading, error) {
	r := &reading{page: &Page{Number: index + 1}}
	layer, err := c.readLayer(ctx, file, index, r)
	if err != nil {
		return nil, err
	}
	needsOCR := layer == nil || r.sheet.ShowsMoreText(r.isForm)
	if needsOCR && layer != nil && c.OCR == nil {
		r.warn("it shows text that its text layer lacks, and there is no OCR to read that")
		needsOCR = false
	}
	if needsOCR || c.KeepImages {
		whole, err := file.FlatPage(ctx, index, picture.OverContrast)
		if err != nil {
			return nil, err
		}
		if c.KeepImages {
			r.page.Image = whole.Image
		}
		if needsOCR {
			r.picture, r.scale, r.page.DPI = whole.Image, 1, whole.DPI
			r.page.Warnings = slices.Compact(slices.Sorted(slices.Values(append(r.page.Warnings, whole.Warnings...))))
			if err := inOCR.Acquire(ctx, 1); err != nil {
				return nil, err
			}
			err := c.recognize(ctx, r, layer)
			if inOCR.Release(1); err != nil {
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
		r.scale, r.page.DPI, r.isForm = min(coarseDPI/dpi, 1), dpi, d.HasForm()
		coarse := image.Pt(max(int(float64(size.X)*r.scale), 1), max(int(float64(size.Y)*r.scale), 1))
		const drawnCopiedAndMeasured = 10 // bytes of a pixel
		if err := native.Charge(ctx, drawnCopiedAndMeasured*int64(coarse.X)*int64(coarse.Y)); err != nil {
			return err
		}
		r.picture, r.page.Warnings, err = d.Render(ctx, index, coarse)
		return err
	})
	if err == pdf.ErrTooMuchText {
		r.warn("%v, so it is read by OCR", err)
		return nil, nil
	} else if err != nil || !sheet.IsSound(words) {
		return nil, err
	}
	layer := sheet.FromLayer(words, size)
	if r.sheet = sheet.New(r.picture, size, layer); !r.sheet.ShowsItsWords() {
		return nil, nil
	}
	return &layer, nil
}
