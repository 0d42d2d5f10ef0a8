package server

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"maps"

	"github.com/coracle-engine/coracle/go/internal/picture"
	"github.com/coracle-engine/coracle/go/internal/results"
	"github.com/coracle-engine/coracle/go/vision"
)

// task makes the fields of one picture's answer.
type task struct {
	flatten       func(image.Image) *image.RGBA
	bytesOfAPixel int64 // that it needs beside the picture and the models' memory
	run           func(context.Context, image.Image) (object, error)
}

// answerPictures gives the fields of the first page. For a PDF or a TIFF of several pages, "pages" follows with those of each.
func (x *exchange) answerPictures(u *upload, t task) error {
	var out bytes.Buffer
	separator := ""
	write := func(index int, fields object) error {
		if separator == "" {
			first := maps.Clone(fields)
			if own, _ := fields["warnings"].([]string); u.warnings != nil {
				first["warnings"] = append(u.warnings, own...)
			}
			if encoded, err := json.Marshal(first); err != nil || u.IsStill() {
				out.Write(encoded)
				return err
			} else {
				fmt.Fprintf(&out, `%s,"page_count":%d,"pages":[`, encoded[:len(encoded)-1], u.Count())
			}
		}
		fields["page"] = index + 1
		encoded, err := json.Marshal(fields)
		fmt.Fprintf(&out, "%s%s", separator, encoded)
		separator = ","
		return err
	}
	return x.eachPage(u, &out, pagedAnswer{
		contentType: "application/json",
		page: func(ctx context.Context, index int) error {
			page, err := u.picture(ctx, x, index, t.bytesOfAPixel, t.flatten)
			if err != nil {
				return err
			}
			fields, err := t.run(ctx, page.Image)
			if err != nil {
				return err
			}
			fields["width"], fields["height"] = page.Image.Bounds().Dx(), page.Image.Bounds().Dy()
			if page.DPI > 0 {
				fields["dpi"] = page.DPI
			}
			if page.Warnings != nil {
				fields["warnings"] = page.Warnings
			}
			return write(index, fields)
		},
		failed: func(index int, message string) error { return write(index, object{"error": message}) },
		end: func() (err error) {
			if !u.IsStill() {
				_, err = out.WriteString("]}")
			}
			return err
		},
	})
}

func (x *exchange) serveTask(q *query, t task) error {
	u, err := x.receive(q, false)
	if err != nil {
		return err
	}
	return x.answerPictures(u, t)
}

func (s *Server) readText(x *exchange) error {
	ocr, err := need(x, s.ocr.Load(), "OCR models; start it with --det and --rec")
	if err != nil {
		return err
	}
	q := x.query()
	withWords, options := q.flag("words"), vision.ReadOptions{MinScore: float32(q.number("min_score", 1))}
	u, err := x.receive(q, true)
	if err != nil {
		return err
	} else if u.paddleX != nil {
		if withWords || options.MinScore > 0 {
			u.warn("words and min_score are ignored; PaddleX's JSON has returnWordBox and textRecScoreThresh")
		}
		return x.answerPaddleXOCR(u, ocr)
	}
	return x.answerPictures(u, task{flatten: picture.OverContrast, run: func(ctx context.Context, picture image.Image) (object, error) {
		page, err := ocr.ReadWith(ctx, picture, options)
		if err != nil {
			return nil, err
		}
		fields := object{"turn": page.Turn, "lines": results.Lines(page, withWords)}
		if page.LeftOut > 0 {
			fields["left_out"] = page.LeftOut
		}
		return fields, nil
	}})
}

func (s *Server) classify(x *exchange) error {
	model, err := need(x, s.classifier.Load(), "classifier; start it with --classify")
	if err != nil {
		return err
	}
	q := x.query()
	top := q.count("top")
	return x.serveTask(q, task{flatten: picture.OverWhite, run: func(ctx context.Context, picture image.Image) (object, error) {
		if model.IsEmbedding() {
			vector, err := model.Embed(ctx, picture)
			return object{"embedding": vector, "classes": results.Classes(nil)}, err
		}
		classes, err := model.Classify(ctx, picture, top)
		return object{"classes": results.Classes(classes)}, err
	}})
}

func (s *Server) detect(x *exchange) error {
	model, err := need(x, s.detector.Load(), "detector; start it with --detect")
	if err != nil {
		return err
	}
	q := x.query()
	minScore := float32(q.number("min_score", 1))
	return x.serveTask(q, task{flatten: picture.OverWhite, run: func(ctx context.Context, picture image.Image) (object, error) {
		instances, err := model.Instances(ctx, picture, minScore)
		return object{"objects": results.Objects(instances)}, err
	}})
}

func (s *Server) segment(x *exchange) error {
	model, err := need(x, s.segmenter.Load(), "segmenter; start it with --segment")
	if err != nil {
		return err
	}
	const masksAndTheirFile = 3
	return x.serveTask(x.query(), task{picture.OverWhite, masksAndTheirFile, func(ctx context.Context, picture image.Image) (object, error) {
		found, err := results.Segment(ctx, model, picture)
		if err != nil {
			return nil, err
		}
		var mask bytes.Buffer
		err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&mask, found.Picture())
		return object{"regions": found.Regions(), "mask": mask.Bytes()}, err
	}})
}
