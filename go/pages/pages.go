// Package pages gives the pages of a PDF, of a TIFF or of a single picture, one at a time, as pictures for package vision.
//
// Importing it adds about 13 MB to a program. PDFium is started only when a PDF is opened. It runs as WebAssembly, so it
// needs no system library and sees no file but the PDF. Errors are of type [*paddle.Error].
package pages

import (
	"context"
	"errors"
	"image"
	"io"
	"os"

	"github.com/coracle-engine/coracle/go/internal/pdf"
	"github.com/coracle-engine/coracle/go/internal/source"
	"github.com/coracle-engine/coracle/go/paddle"
)

// MaxPages is the most that a file may have.
const MaxPages = source.MaxPages

// ErrPassword is the kind of the error for a PDF whose password is missing or wrong.
var ErrPassword = pdf.ErrPassword

// Options matter only for PDF.
type Options struct {
	Password string
	// DPI is the pixels to an inch at which pages are drawn. 0 means 200, or less for a page that would pass 16 megapixels.
	DPI float64
}

// File is an open file of pages. It is safe for any number of goroutines.
type File source.File

// Open tells the format by content, and reads no page yet.
func Open(path string, options Options) (*File, error) {
	contents, err := os.Open(path)
	if err != nil {
		return nil, &paddle.Error{Kind: paddle.ErrIO, Message: err.Error()}
	}
	size, _ := contents.Seek(0, io.SeekEnd)
	f, err := source.Open(contents, size, contents, options.Password, options.DPI)
	if err != nil {
		_ = contents.Close()
		failure := &paddle.Error{Kind: paddle.ErrIO, Message: err.Error()}
		errors.As(err, &failure)
		return nil, &paddle.Error{Kind: failure.Kind, Message: path + ": " + failure.Message}
	}
	return (*File)(f), nil
}

// New is [Open] for contents that stay readable until the file is closed, such as a [bytes.Reader].
func New(contents io.ReaderAt, size int64, options Options) (*File, error) {
	f, err := source.Open(contents, size, nil, options.Password, options.DPI)
	return (*File)(f), err
}

// PageCount is at least 1.
func (f *File) PageCount() int { return (*source.File)(f).Count() }

// Page is a picture of a page.
type Page struct {
	Image    image.Image
	DPI      float64  // pixels to an inch; 0 if the file does not say
	Warnings []string // each names something that the picture may lack, such as the later frames of an animation
}

// Page decodes or draws the page at an index from 0. A page that fails leaves the others readable. One of more than
// [vision.MaxPixels] is refused before it is decoded.
func (f *File) Page(ctx context.Context, index int) (*Page, error) {
	page, err := (*source.File)(f).Page(ctx, index)
	return (*Page)(page), err
}

// Close may be called more than once.
func (f *File) Close() error { return (*source.File)(f).Close() }
