package server

import (
	"context"
	"image"

	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/internal/picture"
	"github.com/coracle-engine/coracle/go/internal/results"
	"github.com/coracle-engine/coracle/go/vision"
)

// drawnBytesOfAPixel are those of a canvas with its panel, and of the JPEG file of that.
const drawnBytesOfAPixel = 13

// boundsOf gives the left, top, right and bottom of the upright box around some corners.
func boundsOf(corners [4]image.Point) [4]int {
	low, high := corners[0], corners[0]
	for _, corner := range corners[1:] {
		low = image.Pt(min(low.X, corner.X), min(low.Y, corner.Y))
		high = image.Pt(max(high.X, corner.X), max(high.Y, corner.Y))
	}
	return [4]int{low.X, low.Y, high.X, high.Y}
}

// prunedResult lists every line that was detected, and the texts of those that score high enough.
func prunedResult(page *vision.Page, minScore float32, withWords bool) object {
	words, wordBoxes := make([][]string, len(page.Lines)), make([][][4]int, len(page.Lines))
	for _, word := range page.Words {
		words[word.Line], wordBoxes[word.Line] = append(words[word.Line], word.Text), append(wordBoxes[word.Line], boundsOf(word.Box))
	}
	lists := map[string][]any{"dt_polys": {}, "textline_orientation_angles": {}, "rec_texts": {}, "rec_scores": {}, "rec_polys": {}, "rec_boxes": {}}
	if withWords {
		lists["text_word"], lists["text_word_boxes"] = []any{}, []any{}
	}
	add := func(name string, value any) {
		if lists[name] != nil {
			lists[name] = append(lists[name], value)
		}
	}
	for i, line := range page.Lines {
		orientation := 0 // PaddleX gives the class, not the angle
		if line.UpsideDown {
			orientation = 1
		}
		add("dt_polys", results.Corners(line.Box))
		add("textline_orientation_angles", orientation)
		if line.Score >= minScore {
			add("rec_texts", line.Text)
			add("rec_scores", line.Score)
			add("rec_polys", results.Corners(line.Box))
			add("rec_boxes", boundsOf(line.Box))
			add("text_word", append([]string{}, words[i]...))
			add("text_word_boxes", append([][4]int{}, wordBoxes[i]...))
		}
	}
	result := object{"text_type": "general", "text_rec_score_thresh": minScore, "return_word_box": withWords, "doc_preprocessor_res": object{"angle": page.Turn}}
	for name, list := range lists {
		result[name] = list
	}
	return result
}

func (x *exchange) answerPaddleXOCR(u *upload, ocr *vision.OCR) error {
	r := u.paddleX
	options := r.readOptions(vision.ReadOptions{}, ocr.Config())
	minScore, withWords, isDrawn := option(r, "textRecScoreThresh", float32(0)), option(r, "returnWordBox", false), option(r, "visualize", true)
	empty := object{"prunedResult": prunedResult(new(vision.Page), minScore, withWords)}
	return x.answerPaddleX(u, "ocrResults", empty, func(ctx context.Context, index int) (object, []string, error) {
		source, err := u.picture(ctx, x, index, 0, picture.OverContrast)
		if err != nil {
			return nil, nil, err
		}
		page, err := ocr.ReadWith(ctx, source.Image, options)
		if err != nil {
			return nil, nil, err
		}
		pruned := prunedResult(page, minScore, withWords)
		pruned["width"], pruned["height"] = source.Image.Bounds().Dx(), source.Image.Bounds().Dy()
		result := object{"prunedResult": pruned}
		if isDrawn {
			if err := x.chargeDrawing(ctx, u, index, ocr); err != nil {
				return nil, nil, err
			}
			c := canvas.New(source.Image)
			c.Page(page)
			result["ocrImage"] = encodeJPEG(c.RGBA)
		}
		return result, source.Warnings, nil
	})
}

// chargeDrawing takes the room of the working memory if there is no other.
func (x *exchange) chargeDrawing(ctx context.Context, u *upload, index int, ocr *vision.OCR) error {
	if u.admit(ctx, x, index, drawnBytesOfAPixel) == nil {
		return nil
	}
	ocr.Trim()
	return u.admit(ctx, x, index, drawnBytesOfAPixel)
}
