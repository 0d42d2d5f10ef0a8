package vision

// #include "coracle_ocr.h"
import "C"

import (
	"context"
	"image"
	"runtime"
	"strings"
	"time"
	"unsafe"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/paddle"
)

// OCR finds and reads lines of text, as PaddleOCR 3 does.
type OCR struct {
	readers *native.Pool[*C.coracle_ocr]
	cleanup runtime.Cleanup
}

// Page is what [OCR] read.
type Page struct {
	Lines []Line // in reading order
	// Turn is the degrees counter-clockwise that make the page upright. It is 0 without a page classifier.
	Turn int
	// NetworkTime is the part of the call that the networks took.
	NetworkTime time.Duration
}

// Line is one line of text.
type Line struct {
	Text  string  // empty where something looked like text, but could not be read
	Score float32 // the mean probability of its characters
	// Box goes clockwise from the corner that is top left when the page is upright.
	Box        [4]image.Point
	UpsideDown bool // on the upright page
}

// Text joins the lines that have any, with a newline after each.
func (p *Page) Text() string {
	var text strings.Builder
	for _, line := range p.Lines {
		if line.Text != "" {
			text.WriteString(line.Text + "\n")
		}
	}
	return text.String()
}

// OpenOCR loads the models of a pipeline.
func OpenOCR(config OCRConfig, options ...paddle.Option) (*OCR, error) {
	var arguments native.Arguments
	defer arguments.Unpin()
	cOptions, err := config.translate(&arguments, options)
	if err != nil {
		return nil, err
	}
	native.CollectIfGrown()
	var failure C.coracle_error
	original := C.coracle_ocr_open(cOptions, &failure)
	if original == nil {
		return nil, errorFromC(&failure)
	}
	o := &OCR{readers: native.NewPool(func() (*C.coracle_ocr, error) {
		var failure C.coracle_error
		if clone := C.coracle_ocr_clone(original, &failure); clone != nil {
			return clone, nil
		}
		return nil, errorFromC(&failure)
	}, func(idle []*C.coracle_ocr) {
		for _, reader := range append(idle, original) {
			C.coracle_ocr_close(reader)
		}
	})}
	o.cleanup = runtime.AddCleanup(o, (*native.Pool[*C.coracle_ocr]).Close, o.readers)
	return o, nil
}

// Read gives the text of a picture. When ctx ends, it stops at the networks' next step.
func (o *OCR) Read(ctx context.Context, picture image.Image) (*Page, error) {
	if err := checkPicture(picture); err != nil {
		return nil, err
	}
	reader, err := o.readers.Acquire(ctx)
	if err != nil {
		return nil, asError(err)
	}
	defer o.readers.Release(reader)
	var arguments native.Arguments
	defer arguments.Unpin()
	view, err := viewOf(&arguments, picture)
	if err != nil {
		return nil, err
	}
	defer native.Watch(ctx, func(cancelled bool) { C.coracle_ocr_set_cancelled(reader, C.bool(cancelled)) })()
	var failure C.coracle_error
	read := C.coracle_ocr_read(reader, view, &failure)
	if read == nil && failure.status == C.CORACLE_CANCELLED {
		return nil, asError(ctx.Err())
	} else if read == nil {
		return nil, errorFromC(&failure)
	}
	page := &Page{make([]Line, read.line_count), int(read.turn), time.Duration(read.network_seconds * 1e9)}
	for i, line := range unsafe.Slice(read.lines, read.line_count) {
		page.Lines[i] = Line{Text: C.GoString(line.text), Score: float32(line.score), UpsideDown: bool(line.upside_down)}
		for j, corner := range line.corners {
			page.Lines[i].Box[j] = image.Pt(int(corner[0]), int(corner[1])).Add(picture.Bounds().Min)
		}
	}
	return page, nil
}

// Close waits for the calls in progress and frees the models. It may be called more than once.
func (o *OCR) Close() error {
	o.cleanup.Stop()
	o.readers.Close()
	return nil
}
