package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"image"
	"image/jpeg"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/vision"
)

// paddleXRequest has the fields of PaddleX's form that we follow.
type paddleXRequest struct {
	File      string
	FileType  *int
	Visualize *bool
	MinScore  float32 `json:"textRecScoreThresh"`
}

func (r *paddleXRequest) picture() ([]byte, error) {
	text := r.File
	if strings.HasPrefix(text, "data:") {
		_, text, _ = strings.Cut(text, ",")
	}
	if r.FileType != nil && *r.FileType != 1 {
		return nil, failf(http.StatusUnprocessableEntity, "fileType must be 1, a picture; a PDF document must be converted first")
	} else if strings.Contains(text, "://") {
		return nil, badRequest("file is an address, and this server fetches nothing; send the picture in base64")
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil, badRequest("file is not base64: %v", err)
	}
	return data, nil
}

// uploaded gives the form's first file, or its field "file".
func uploaded(body []byte, boundary string) ([]byte, error) {
	for form := multipart.NewReader(bytes.NewReader(body), boundary); ; {
		part, err := form.NextPart()
		if err == nil && part.FileName() == "" && part.FormName() != "file" {
			continue
		} else if err == nil {
			if body, err = io.ReadAll(part); err == nil {
				return body, nil
			}
		}
		return nil, badRequest("the form holds no whole file: %v", err)
	}
}

func (x *exchange) decode(data []byte) (image.Image, error) {
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if most := x.server.config.MaxPixels; err == nil && float64(size.Width)*float64(size.Height) > float64(most) {
		return nil, failf(http.StatusRequestEntityTooLarge, "the picture is %d x %d, which is over the limit of %d pixels", size.Width, size.Height, most)
	}
	return vision.Decode(data)
}

func cornersOf(line vision.Line) (corners [4][2]int) {
	for i, corner := range line.Box {
		corners[i] = [2]int{corner.X, corner.Y}
	}
	return corners
}

func ownAnswer(picture image.Image, page *vision.Page) object {
	lines := []object{}
	for _, line := range page.Lines {
		lines = append(lines, object{"text": line.Text, "score": line.Score, "box": cornersOf(line)})
	}
	return object{"width": picture.Bounds().Dx(), "height": picture.Bounds().Dy(), "turn": page.Turn, "lines": lines}
}

// boundsOf gives the left, top, right and bottom of the upright box around a line.
func boundsOf(line vision.Line) [4]int {
	low, high := line.Box[0], line.Box[0]
	for _, corner := range line.Box[1:] {
		low = image.Pt(min(low.X, corner.X), min(low.Y, corner.Y))
		high = image.Pt(max(high.X, corner.X), max(high.Y, corner.Y))
	}
	return [4]int{low.X, low.Y, high.X, high.Y}
}

// prunedResult lists every line that was detected, and the texts of those that score high enough.
func (r *paddleXRequest) prunedResult(page *vision.Page) object {
	detected, orientations := []any{}, []any{}
	texts, scores, polygons, boxes := []any{}, []any{}, []any{}, []any{}
	for _, line := range page.Lines {
		orientation := 0 // PaddleX gives the class, not the angle
		if line.UpsideDown {
			orientation = 1
		}
		detected = append(detected, cornersOf(line))
		orientations = append(orientations, orientation)
		if line.Score >= r.MinScore {
			texts = append(texts, line.Text)
			scores = append(scores, line.Score)
			polygons = append(polygons, cornersOf(line))
			boxes = append(boxes, boundsOf(line))
		}
	}
	return object{
		"text_type":                   "general",
		"text_rec_score_thresh":       r.MinScore,
		"dt_polys":                    detected,
		"textline_orientation_angles": orientations,
		"rec_texts":                   texts,
		"rec_scores":                  scores,
		"rec_polys":                   polygons,
		"rec_boxes":                   boxes,
	}
}

func (r *paddleXRequest) answer(logID string, picture image.Image, page *vision.Page) object {
	result := object{"prunedResult": r.prunedResult(page)}
	if r.Visualize == nil || *r.Visualize {
		var drawn bytes.Buffer
		c := canvas.New(picture)
		c.Page(page)
		if jpeg.Encode(&drawn, c.RGBA, nil) == nil {
			result["ocrImage"] = drawn.Bytes()
		}
	}
	return object{"logId": logID, "errorCode": 0, "errorMsg": "Success", "result": object{
		"ocrResults": []object{result}, "dataInfo": object{"width": picture.Bounds().Dx(), "height": picture.Bounds().Dy(), "type": "image"},
	}}
}

func (s *Server) readPicture(x *exchange) error {
	ocr := s.ocr.Load()
	if ocr == nil && !s.ready.Load() {
		return errNotReady
	} else if ocr == nil {
		return failf(http.StatusNotFound, "this server has no OCR models")
	}
	kind, parameters, _ := mime.ParseMediaType(x.request.Header.Get("Content-Type"))
	if kind == "application/json" {
		x.logID = rand.Text()
	}
	data, err := x.readBody(0)
	if err != nil {
		return err
	}
	var answer object
	if err := x.inTurn(func(ctx context.Context) (err error) {
		var request paddleXRequest
		if kind == "multipart/form-data" {
			data, err = uploaded(data, parameters["boundary"])
		} else if x.logID != "" || bytes.HasPrefix(data, []byte("{")) {
			x.logID = cmp.Or(x.logID, rand.Text())
			if err = parseJSON(data, &request); err == nil {
				data, err = request.picture()
			}
		}
		if err != nil {
			return err
		}
		picture, err := x.decode(data)
		if err != nil {
			return err
		}
		page, err := ocr.Read(ctx, picture)
		if err == nil && x.logID != "" {
			answer = request.answer(x.logID, picture, page)
		} else if err == nil {
			answer = ownAnswer(picture, page)
		}
		return err
	}); err != nil {
		return err
	}
	return x.reply(answer)
}
