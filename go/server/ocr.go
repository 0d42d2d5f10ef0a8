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

func (r *paddleXRequest) answer(logID string, picture image.Image, page *vision.Page) object {
	lists := map[string][]any{"dt_polys": {}, "textline_orientation_angles": {}, "rec_texts": {}, "rec_scores": {}, "rec_polys": {}, "rec_boxes": {}}
	add := func(key string, value any) { lists[key] = append(lists[key], value) }
	for _, line := range page.Lines {
		add("dt_polys", cornersOf(line))
		add("textline_orientation_angles", map[bool]int{true: 1}[line.UpsideDown])
		if b := line.Box; line.Score >= r.MinScore {
			add("rec_texts", line.Text)
			add("rec_scores", line.Score)
			add("rec_polys", cornersOf(line))
			add("rec_boxes", []int{min(b[0].X, b[1].X, b[2].X, b[3].X), min(b[0].Y, b[1].Y, b[2].Y, b[3].Y), max(b[0].X, b[1].X, b[2].X, b[3].X), max(b[0].Y, b[1].Y, b[2].Y, b[3].Y)})
		}
	}
	pruned := object{"text_type": "general", "text_rec_score_thresh": r.MinScore}
	for key, list := range lists {
		pruned[key] = list
	}
	result := object{"prunedResult": pruned}
	if r.Visualize == nil || *r.Visualize {
		var drawn bytes.Buffer
		c := canvas.New(picture)
		if c.Page(page); jpeg.Encode(&drawn, c.RGBA, nil) == nil {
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
			if x.logID, err = cmp.Or(x.logID, rand.Text()), parseJSON(data, &request); err == nil {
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
