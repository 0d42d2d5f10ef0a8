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
	config  OCRConfig
}

// Page is what [OCR] read.
type Page struct {
	Lines []Line // in reading order
	// Turn is the degrees counter-clockwise that make the page upright.
	Turn int
	// NetworkTime is the part of the call that the networks took.
	NetworkTime time.Duration
	Words       []Word // in reading order
	LeftOut     int    // the lines that MaxLines and MinScore left out
	Vertical    bool   // it is written in columns, which are read from the right
}

// Word is a run of characters between spaces or wide gaps, or one Chinese or Japanese character.
type Word struct {
	Text  string
	Score float32
	Box   [4]image.Point // around its ink, along its line, and in the order of the line's
	Line  int            // its index in the page's lines
}

// ReadOptions are what one call does differently. A number that is 0 keeps the setting of the [OCRConfig].
type ReadOptions struct {
	// DetectOnly gives lines without text, with the detector's scores.
	DetectOnly bool
	// RecognizeOnly reads Boxes, in their order. If that is nil, it reads the whole picture as one line.
	RecognizeOnly bool
	Boxes         [][4]image.Point // as a [Line] has them, within the picture

	MinSide, MaxSide                                    int
	PixelThreshold, BoxThreshold, UnclipRatio, MinScore float32
	MaxLines                                            int  // read only so many lines, the first in reading order
	SkipLineOrientation, SkipPageOrientation            bool // leave out those classifiers
}

func (r *ReadOptions) translate(arguments *native.Arguments, origin image.Point) (*C.coracle_ocr_request, error) {
	request := &C.coracle_ocr_request{
		struct_size: C.sizeof_coracle_ocr_request, min_side: narrow(r.MinSide), max_side: narrow(r.MaxSide), max_lines: narrow(r.MaxLines),
		pixel_threshold: C.float(r.PixelThreshold), box_threshold: C.float(r.BoxThreshold), unclip_ratio: C.float(r.UnclipRatio),
		min_score: C.float(r.MinScore), skip_line_orientation: C.bool(r.SkipLineOrientation), skip_page_orientation: C.bool(r.SkipPageOrientation),
	}
	switch {
	case r.DetectOnly && r.RecognizeOnly:
		return nil, errorf(paddle.ErrInvalidArgument, "DetectOnly and RecognizeOnly exclude each other")
	case r.DetectOnly:
		request.task = C.CORACLE_OCR_DETECT
	case r.RecognizeOnly:
		request.task = C.CORACLE_OCR_RECOGNIZE
	}
	var coordinates []C.int32_t
	for _, box := range r.Boxes {
		for _, corner := range box {
			coordinates = append(coordinates, narrow(corner.X-origin.X), narrow(corner.Y-origin.Y))
		}
	}
	if r.Boxes != nil && len(r.Boxes) == 0 {
		coordinates = make([]C.int32_t, 1) // NULL would mean the whole picture
	}
	request.boxes, request.box_count = (*C.int32_t)(native.Pinned(arguments, coordinates)), C.size_t(len(r.Boxes))
	return request, nil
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
	o := &OCR{config: config, readers: native.NewPool(func() (*C.coracle_ocr, error) {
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

// Config is the one that it was opened with.
func (o *OCR) Config() OCRConfig { return o.config }

// Read gives the text of a picture. When ctx ends, it stops at the networks' next step.
func (o *OCR) Read(ctx context.Context, picture image.Image) (*Page, error) {
	return o.ReadWith(ctx, picture, ReadOptions{})
}

// ReadWith is [OCR.Read] with other thresholds, or for one of its tasks alone.
func (o *OCR) ReadWith(ctx context.Context, picture image.Image, options ReadOptions) (*Page, error) {
	if err := checkPicture(picture); err != nil {
		return nil, err
	}
	reader, err := o.readers.Acquire(ctx)
	if err != nil {
		return nil, asError(err)
	}
	defer o.readers.Release(reader)
	native.JoinOCR(ctx, unsafe.Pointer(reader))
	var arguments native.Arguments
	defer arguments.Unpin()
	request, err := options.translate(&arguments, picture.Bounds().Min)
	if err != nil {
		return nil, err
	}
	view, err := viewOf(&arguments, picture, overContrast)
	if err != nil {
		return nil, err
	}
	defer native.Watch(ctx, func(cancelled bool) { C.coracle_ocr_set_cancelled(reader, C.bool(cancelled)) })()
	var failure C.coracle_error
	read := C.coracle_ocr_read_with(reader, view, request, &failure)
	if read == nil && failure.status == C.CORACLE_CANCELLED {
		return nil, asError(ctx.Err())
	} else if read == nil {
		return nil, errorFromC(&failure)
	}
	return pageOf(read, picture.Bounds().Min), nil
}

func pageOf(read *C.coracle_ocr_page, origin image.Point) *Page {
	boxOf := func(corners [4][2]C.int32_t) (box [4]image.Point) {
		for i, corner := range corners {
			box[i] = image.Pt(int(corner[0]), int(corner[1])).Add(origin)
		}
		return box
	}
	var wordCount C.size_t
	words := C.coracle_ocr_page_words(read, &wordCount)
	page := &Page{
		Lines: make([]Line, read.line_count), Words: make([]Word, wordCount), Turn: int(read.turn),
		NetworkTime: time.Duration(read.network_seconds * 1e9), LeftOut: int(C.coracle_ocr_page_left_out(read)), Vertical: bool(C.coracle_ocr_page_is_vertical(read)),
	}
	for i, line := range unsafe.Slice(read.lines, read.line_count) {
		page.Lines[i] = Line{C.GoString(line.text), float32(line.score), boxOf(line.corners), bool(line.upside_down)}
	}
	for i, word := range unsafe.Slice(words, wordCount) {
		page.Words[i] = Word{C.GoString(word.text), float32(word.score), boxOf(word.corners), int(word.line)}
	}
	return page
}

// Trim gives back the working memory that no call is using. It grows again as it is needed.
func (o *OCR) Trim() { o.readers.EachIdle(func(reader *C.coracle_ocr) { C.coracle_ocr_trim(reader) }) }

// Close waits for the calls in progress and frees the models. It may be called more than once.
func (o *OCR) Close() error {
	o.cleanup.Stop()
	o.readers.Close()
	return nil
}
