package server

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"image"

	"github.com/coracle-engine/coracle/go/document"
	"github.com/coracle-engine/coracle/go/pages"
	"github.com/coracle-engine/coracle/go/vision"
	"golang.org/x/image/draw"
)

var contentTypes = map[string]string{
	"markdown": "text/markdown; charset=utf-8", "json": "application/json", "text": "text/plain; charset=utf-8", "hocr": "text/html; charset=utf-8",
	"pdf": "application/pdf", "csv": "application/zip", "preview": "application/x-ndjson",
}

// documentModels gives a converter of the request's own.
func (s *Server) documentModels(x *exchange) (document.Converter, *vision.OCR, error) {
	converter := *s.converter.Load()
	ocr, err := need(x, s.ocr.Load(), "OCR models; start it with --det and --rec")
	converter.OCR = ocr
	return converter, ocr, err
}

func (x *exchange) documentPage(ctx context.Context, u *upload, reader *document.Reader, index int) (*document.Page, error) {
	const measuredInk = 1 // bytes of a pixel, in a few maps that are coarser than the picture
	if err := u.admit(ctx, x, index, measuredInk); err != nil {
		return nil, err
	}
	return reader.Page(ctx, index)
}

type pageWriter interface {
	Write(*document.Page) error
	Close() error
}

func (s *Server) readDocument(x *exchange) error {
	converter, ocr, err := s.documentModels(x)
	if err != nil {
		return err
	}
	q := x.query()
	format, _ := q.text("format")
	if format = cmp.Or(format, "markdown"); contentTypes[format] == "" {
		q.refuse("format", format, "markdown, json, text, hocr, csv, pdf or preview")
	}
	converter.ForceOCR, converter.KeepImages = q.flag("force_ocr") || converter.ForceOCR, format == "pdf" || format == "preview"
	u, err := x.receive(q, false)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	var writer pageWriter
	switch format {
	case "csv":
		writer = &tableWriter{Writer: zip.NewWriter(&out)}
	case "preview":
		writer = previewWriter{json.NewEncoder(&out), len(u.indexes)}
	default:
		writer, _ = document.NewWriter(&out, document.Format(format), u.name)
	}
	for _, warning := range u.warnings {
		x.Header().Add("X-Warning", fmt.Sprintf("%+q", warning))
	}
	x.Header().Set("Content-Security-Policy", "sandbox")
	reader := converter.Reader((*pages.File)(u.File))
	return x.eachPage(u, &out, pagedAnswer{
		contentType: contentTypes[format],
		page: func(ctx context.Context, index int) error {
			page, err := x.documentPage(ctx, u, reader, index)
			if err == nil && format == "pdf" {
				err = x.chargeDrawing(ctx, u, index, ocr)
			}
			if err != nil {
				return err
			}
			return writer.Write(page)
		},
		failed: func(index int, message string) error {
			return writer.Write(&document.Page{Number: index + 1, Blocks: []document.Block{}, Error: message})
		},
		end: writer.Close,
	})
}

// tableWriter makes an archive with a CSV file for each table, and a note for each page that failed.
type tableWriter struct {
	*zip.Writer
	count int
}

func (w *tableWriter) Write(page *document.Page) error {
	if page.Error != "" {
		note, err := w.Create(fmt.Sprintf("page%d-error.txt", page.Number))
		if err == nil {
			_, err = fmt.Fprintln(note, page.Error)
		}
		return err
	}
	for _, block := range page.Blocks {
		if block.Table == nil {
			continue
		}
		w.count++
		if file, err := w.Create(fmt.Sprintf("table%d.csv", w.count)); err != nil {
			return err
		} else if err := block.Table.WriteCSV(file); err != nil {
			return err
		}
	}
	return nil
}

// previewWriter gives each page on a line of its own, with a small picture of it as it is upright, for showing as it comes.
type previewWriter struct {
	*json.Encoder
	count int
}

func (w previewWriter) Close() error { return nil }

func (w previewWriter) Write(page *document.Page) error {
	const longestSide = 1600
	line := struct {
		*document.Page
		Count   int    `json:"page_count"`
		Preview []byte `json:"preview,omitempty"`
	}{Page: page, Count: w.count}
	if page.Image != nil {
		small := *page
		scale := min(longestSide/float64(max(page.Width, page.Height)), 1)
		scaled := func(length int) int { return max(int(scale*float64(length)), 1) }
		reduced := image.NewRGBA(image.Rect(0, 0, scaled(page.Image.Bounds().Dx()), scaled(page.Image.Bounds().Dy())))
		draw.ApproxBiLinear.Scale(reduced, reduced.Rect, page.Image, page.Image.Bounds(), draw.Src, nil)
		small.Image, small.Width, small.Height = reduced, scaled(page.Width), scaled(page.Height)
		small.ToPicture[2], small.ToPicture[5] = scale*page.ToPicture[2], scale*page.ToPicture[5]
		line.Preview = encodeJPEG(small.Crop(document.Box{0, 0, small.Width, small.Height}))
	}
	return w.Encode(line)
}
