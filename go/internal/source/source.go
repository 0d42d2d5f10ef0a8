// Package source is a file of pages, whether that is a PDF, a TIFF or a single picture. Package pages shows it to users.
package source

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"io"
	"math"
	"sync"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/internal/pdf"
	"github.com/coracle-engine/coracle/go/internal/picture"
	"github.com/coracle-engine/coracle/go/paddle"
)

// The limits.
const (
	MaxPages      = 10_000
	MaxStillBytes = 1 << 30
	MaxDPI        = 2400
)

// A PDF page is drawn at this resolution, unless that would make more pixels than the detector looks at.
const usualDPI, mostUsualPixels = 200, 4000 * 4000

func errorf(kind error, format string, arguments ...any) error {
	return &paddle.Error{Kind: kind, Message: fmt.Sprintf(format, arguments...)}
}

// File has one of still, tiff and pdf. It is safe for any number of goroutines.
type File struct {
	count  int
	dpi    float64
	closer io.Closer

	still *picture.Still
	tiff  []picture.TIFFPage

	mutex  sync.Mutex
	pdf    *pdf.Document
	closed bool
}

// IsPDF tells by a file's first kilobyte, where its header may follow a mail's or a printer's.
func IsPDF(start []byte) bool {
	_, format, _ := image.DecodeConfig(bytes.NewReader(start))
	return format == "" && bytes.Contains(start[:min(len(start), 1024)], []byte("%PDF-"))
}

// Open tells the format by content. The closer, which may be nil, is closed with the file.
func Open(contents io.ReaderAt, size int64, closer io.Closer, password string, dpi float64) (_ *File, err error) {
	if !(dpi >= 0 && dpi <= MaxDPI) {
		return nil, errorf(paddle.ErrInvalidArgument, "the resolution must be from 0 to %d dpi", MaxDPI)
	}
	start, err := readStart(contents, min(size, 1024))
	f := &File{count: 1, dpi: dpi, closer: closer}
	switch {
	case err != nil:
	case picture.IsTIFF(start):
		f.tiff, err = picture.OpenTIFF(contents, size, MaxPages+1)
		f.count = len(f.tiff)
	case IsPDF(start):
		if f.pdf, err = pdf.Open(contents, size, password); err == nil {
			f.count = f.pdf.Count()
		}
	case size > MaxStillBytes:
		err = errorf(paddle.ErrBadInput, "it is over the limit of %d GiB", MaxStillBytes>>30)
	default:
		if start, err = readStart(contents, size); err == nil {
			f.still, err = picture.OpenStill(start)
		}
	}
	if err == nil && f.count > MaxPages {
		f.closer = nil
		_ = f.Close()
		err = errorf(paddle.ErrBadInput, "it has more pages than the limit of %d", MaxPages)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Bytes is a file in memory, which is then not copied.
type Bytes []byte

// ReadAt implements [io.ReaderAt].
func (b Bytes) ReadAt(data []byte, offset int64) (int, error) {
	return bytes.NewReader(b).ReadAt(data, offset)
}

func readStart(contents io.ReaderAt, size int64) ([]byte, error) {
	if inMemory, ok := contents.(Bytes); ok {
		return inMemory[:size], nil
	}
	data := make([]byte, max(size, 0))
	if n, err := contents.ReadAt(data, 0); n < len(data) {
		return nil, errorf(paddle.ErrIO, "%v", err)
	}
	return data, nil
}

// Count is the number of pages.
func (f *File) Count() int { return f.count }

// IsStill is false for a PDF, and for a TIFF of several pages.
func (f *File) IsStill() bool { return f.pdf == nil && f.count == 1 }

// IsPDF is false for pictures.
func (f *File) IsPDF() bool { return f.pdf != nil }

func (f *File) checkIndex(index int) error {
	if index < 0 || index >= f.count {
		return errorf(paddle.ErrInvalidArgument, "there is no page at index %d of %d", index, f.count)
	}
	return nil
}

// WithPDF lends the document to one caller at a time. It does nothing if the file is no PDF.
func (f *File) WithPDF(work func(*pdf.Document) error) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.closed {
		return errorf(paddle.ErrClosed, "the file is closed")
	} else if f.pdf == nil {
		return nil
	}
	return work(f.pdf)
}

// Measure gives a page's size in pixels, and its pixels to an inch or 0, without decoding it.
func (f *File) Measure(index int) (size image.Point, dpi float64, err error) {
	if err := f.checkIndex(index); err != nil {
		return size, 0, err
	} else if f.still != nil {
		return f.still.Size(), f.still.Resolution(), nil
	} else if f.tiff != nil {
		return f.tiff[index].Measure()
	}
	err = f.WithPDF(func(d *pdf.Document) error {
		width, height, err := d.Inches(index)
		if err != nil {
			return err
		}
		if dpi = f.dpi; dpi == 0 {
			dpi = min(usualDPI, math.Floor(math.Sqrt(mostUsualPixels/(width*height))*10)/10)
		}
		pixels := func(inches float64) int { return int(min(max(math.Round(inches*dpi), 1), math.MaxInt32)) }
		size = image.Pt(pixels(width), pixels(height))
		return picture.CheckSize(size.X, size.Y)
	})
	return size, dpi, err
}

// bytesOfAPixel is at most what a page takes while it is decoded or drawn, and laid over a background.
func (f *File) bytesOfAPixel(index int) int64 {
	const drawnAndCopied = 8
	if f.still != nil {
		return f.still.BytesOfAPixel()
	} else if f.tiff != nil {
		return f.tiff[index].BytesOfAPixel()
	}
	return drawnAndCopied
}

// Page is a picture of a page.
type Page struct {
	Image    image.Image
	DPI      float64
	Warnings []string
}

// Page decodes or draws a page.
func (f *File) Page(ctx context.Context, index int) (*Page, error) {
	size, dpi, err := f.Measure(index)
	page := &Page{DPI: dpi}
	switch {
	case err != nil:
	case f.still != nil:
		page.Warnings = f.still.Gaps()
		page.Image, err = f.still.Decode()
	case f.tiff != nil:
		page.Image, err = f.tiff[index].Decode()
	default:
		err = f.WithPDF(func(d *pdf.Document) error { return f.draw(ctx, d, index, size, page) })
	}
	if err != nil {
		return nil, err
	}
	return page, nil
}

// FlatPage gives a picture that the engine reads in place, and so only once. It charges the memory to the context's account.
func (f *File) FlatPage(ctx context.Context, index int, flatten func(image.Image) *image.RGBA) (*Page, error) {
	size, _, err := f.Measure(index)
	if err != nil {
		return nil, err
	}
	pixels := int64(size.X) * int64(size.Y)
	peak := pixels * f.bytesOfAPixel(index)
	if err := native.Charge(ctx, peak); err != nil {
		return nil, err
	}
	page, err := f.Page(ctx, index)
	if err != nil {
		return nil, err
	}
	kept := pixels
	if _, isGray := page.Image.(*image.Gray); !isGray {
		page.Image, kept = flatten(page.Image), 4*pixels
	}
	return page, native.Charge(ctx, kept-peak)
}

func (f *File) draw(ctx context.Context, d *pdf.Document, index int, size image.Point, page *Page) error {
	drawn, gaps, err := d.Render(ctx, index, size)
	if err != nil {
		return err
	}
	page.Image, page.Warnings = drawn, gaps
	if f.dpi == 0 && page.DPI < usualDPI/2 {
		page.Warnings = append(page.Warnings, fmt.Sprintf("it is so large that it is drawn at %g dpi, which loses small print", page.DPI))
	}
	if bytes.Count(drawn.Pix, []byte{0xff}) == len(drawn.Pix) { // PDFium draws nothing of what it cannot decode, and does not say so
		page.Warnings = append(page.Warnings, "it is blank, or else its contents are damaged")
	}
	return nil
}

// Rest gives back PDFium's memory until a page is next asked for.
func (f *File) Rest() {
	_ = f.WithPDF(func(d *pdf.Document) error { d.Close(); return nil })
}

// Close may be called more than once.
func (f *File) Close() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	wasClosed := f.closed
	if f.closed = true; f.pdf != nil {
		f.pdf.Close()
	}
	if wasClosed || f.closer == nil {
		return nil
	}
	return f.closer.Close()
}
