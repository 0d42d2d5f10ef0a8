package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"image"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/internal/pdf"
	"github.com/coracle-engine/coracle/go/internal/serving"
	"github.com/coracle-engine/coracle/go/internal/source"
)

// upload is the file of a request, which comes as the body, in a form, or in PaddleX's JSON.
type upload struct {
	*source.File
	name     string
	indexes  []int
	paddleX  *paddleXRequest // nil unless it came so
	warnings []string        // about the request as a whole
}

// need gives a model, or the reason why a route cannot be served.
func need[T any](x *exchange, model *T, what string) (*T, error) {
	if model == nil && !x.Core.Ready.Load() {
		return nil, serving.ErrNotReady
	} else if model == nil {
		return nil, serving.Failf(http.StatusNotFound, "this server has no %s", what)
	}
	return model, nil
}

// fromForm gives the form's first file, or its field "file".
func (u *upload) fromForm(body []byte, boundary string) (data []byte, err error) {
	form := multipart.NewReader(bytes.NewReader(body), boundary)
	for part, err := form.NextPart(); err != io.EOF || data == nil; part, err = form.NextPart() {
		isFile := err == nil && (part.FileName() != "" || part.FormName() == "file")
		if isFile && data == nil {
			read := bytes.NewBuffer(make([]byte, 0, len(body)+bytes.MinRead))
			if _, err = read.ReadFrom(part); err == nil {
				data, u.name = read.Bytes(), part.FileName()
			}
		} else if err == nil {
			u.warn("the form's part %.80q is ignored; options go in the address, and a request takes one file", cmp.Or(part.FileName(), part.FormName()))
		}
		if err != nil && data == nil {
			return nil, serving.BadRequest("the form holds no whole file: %v", err)
		} else if err != nil {
			break
		}
	}
	return data, nil
}

func (u *upload) warn(format string, arguments ...any) {
	const most = 64
	if len(u.warnings) < most {
		u.warnings = append(u.warnings, fmt.Sprintf(format, arguments...))
	}
}

// receive opens the file until the exchange ends. It comes after the route has read its own parameters.
func (x *exchange) receive(q *query, takesPaddleX bool) (*upload, error) {
	kind, parameters, _ := mime.ParseMediaType(x.Request.Header.Get("Content-Type"))
	if kind == "application/json" && takesPaddleX {
		x.logID = rand.Text()
	}
	var ranges source.Ranges
	if text, isGiven := q.text("pages"); isGiven && ranges.Set(text) != nil {
		q.refuse("pages", text, "like 2-5 or 1,3,7-")
	}
	dpi := q.number("dpi", source.MaxDPI)
	if q.err != nil {
		return nil, q.err
	}
	body, err := x.readBody(0)
	if err != nil {
		return nil, err
	}
	var u *upload
	err = x.Work(func(ctx context.Context) (err error) {
		u = new(upload)
		data := body
		if kind == "multipart/form-data" {
			if err = native.Charge(ctx, int64(len(body))); err == nil {
				data, err = u.fromForm(body, parameters["boundary"])
			}
		} else if takesPaddleX && (x.logID != "" || bytes.HasPrefix(body, []byte("{"))) {
			x.logID = cmp.Or(x.logID, rand.Text())
			data, err = u.fromPaddleX(ctx, x, body)
		}
		if err != nil {
			return err
		}
		defer u.restIfBusy(x)
		return u.open(x, body[:copy(body, data)], dpi) // which lies where it stays counted
	})
	if err != nil {
		return nil, err
	}
	x.Later(func() { _ = u.Close() })
	for name := range q.values {
		u.warn("the parameter %.80q is not known, and is ignored", name)
	}
	if q.isMalformed {
		u.warn("some of the parameters are not of the form name=value&name=value, and are ignored")
	}
	if dpi > 0 && !u.IsPDF() {
		u.warn("dpi is ignored, since the file is no PDF")
	}
	slices.Sort(u.warnings)
	return u, u.choose(x, &ranges)
}

// open does not fail for want of memory, since the body may have been overwritten, and the job could not be repeated.
func (u *upload) open(x *exchange, data []byte, dpi float64) (err error) {
	if u.File, err = source.Open(source.Bytes(data), int64(len(data)), nil, x.Request.Header.Get("X-PDF-Password"), dpi); errors.Is(err, pdf.ErrPassword) {
		return serving.Failf(http.StatusUnprocessableEntity, "%s; send it in the header X-PDF-Password", serving.FailureOf(err).Message)
	}
	return err
}

// restIfBusy ends each job, since PDFium is charged only during one, and many requests may be waiting.
func (u *upload) restIfBusy(x *exchange) {
	if u.File != nil && x.Core.IsBusy() {
		u.Rest()
	}
}

func (u *upload) choose(x *exchange, ranges *source.Ranges) error {
	var isBeyond bool
	switch u.indexes, isBeyond = ranges.Indexes(u.Count()); {
	case u.indexes == nil:
		return serving.BadRequest("the file ends at page %d, before pages=%v", u.Count(), ranges)
	case len(u.indexes) > x.Core.MaxPages:
		return serving.Failf(http.StatusRequestEntityTooLarge, "%d pages are over the limit of %d; ask for some with pages=1-%[2]d", len(u.indexes), x.Core.MaxPages)
	case isBeyond:
		u.warn("the file ends at page %d", u.Count())
	}
	return nil
}

// admit checks a page's size, and charges what will be made of it besides its picture.
func (u *upload) admit(ctx context.Context, x *exchange, index int, bytesOfAPixel int64) error {
	const pdfium = 24 << 20
	size, _, err := u.Measure(index)
	if pixels := int64(size.X) * int64(size.Y); pixels > int64(x.Core.MaxPixels) {
		return serving.Failf(http.StatusRequestEntityTooLarge, "the picture is %d x %d, which is over the limit of %d pixels", size.X, size.Y, x.Core.MaxPixels)
	} else if err != nil {
		return err
	} else if u.IsPDF() {
		return native.Charge(ctx, bytesOfAPixel*pixels+pdfium)
	} else {
		return native.Charge(ctx, bytesOfAPixel*pixels)
	}
}

func (u *upload) picture(ctx context.Context, x *exchange, index int, bytesOfAPixel int64, flatten func(image.Image) *image.RGBA) (*source.Page, error) {
	if err := u.admit(ctx, x, index, bytesOfAPixel); err != nil {
		return nil, err
	}
	return u.FlatPage(ctx, index, flatten)
}
