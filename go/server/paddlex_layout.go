package server

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coracle-engine/coracle/go/document"
	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/internal/serving"
	"github.com/coracle-engine/coracle/go/pages"
)

var paddleXLabels = map[document.Kind]string{
	document.KindTitle: "doc_title", document.KindHeading: "paragraph_title", document.KindParagraph: "text", document.KindList: "text",
	document.KindTable: "table", document.KindPicture: "image", document.KindCaption: "figure_title",
	document.KindHeader: "header", document.KindFooter: "footer", document.KindPageNumber: "number",
}

func markdownOf(blocks ...document.Block) string {
	var text strings.Builder
	w, _ := document.NewWriter(&text, document.Markdown, "")
	_ = w.Write(&document.Page{Number: 1, Blocks: blocks})
	_ = w.Close()
	return strings.TrimSpace(text.String())
}

// layoutResult leaves the blocks with the ignored labels out of the Markdown.
func layoutResult(page *document.Page, ignored []string, withImages bool) object {
	var shown []document.Block
	parts, images := []object{}, object{}
	isStart, isEnd := true, true
	for i, block := range page.Blocks {
		label, content := paddleXLabels[block.Kind], block.Text
		if block.Table != nil || block.Items != nil {
			content = markdownOf(block)
		}
		parts = append(parts, object{"block_label": label, "block_content": content, "block_bbox": boundsOf(page.Corners(block.Box)), "block_id": i, "block_order": i + 1})
		if slices.Contains(ignored, label) {
			continue
		} else if block.Kind == document.KindPicture {
			if block.File = fmt.Sprintf("imgs/page%d_block%d.jpg", page.Number, i); withImages {
				images[block.File] = encodeJPEG(page.Crop(block.Box))
			}
		} else if block.Kind == document.KindParagraph {
			isStart = isStart && !(block.Continues && !slices.ContainsFunc(shown, func(b document.Block) bool { return b.Kind == document.KindParagraph }))
			isEnd = block.Text != strings.TrimRight(block.Text, `.!?:"”)。！？：`)
		}
		shown = append(shown, block)
	}
	size := page.Image.Bounds().Size()
	return object{
		"prunedResult": object{"width": size.X, "height": size.Y, "parsing_res_list": parts},
		"markdown":     object{"text": markdownOf(shown...), "images": images, "isStart": isStart, "isEnd": isEnd},
	}
}

func (s *Server) parseLayout(x *exchange) error {
	converter, ocr, err := s.documentModels(x)
	if err != nil {
		return err
	}
	u, err := x.receive(x.query(), true)
	if err != nil {
		return err
	}
	r := u.paddleX
	if r == nil {
		return serving.BadRequest("this route takes PaddleX's JSON; /document takes the file itself")
	}
	converter.Options, converter.KeepImages = r.readOptions(converter.Options, ocr.Config()), true
	converter.Options.MinScore = option(r, "textRecScoreThresh", converter.Options.MinScore, func(v float32) bool { return v >= 0 && v <= 1 })
	for name, what := range map[string]string{"useSealRecognition": "seals", "useFormulaRecognition": "formulas", "useChartRecognition": "charts"} {
		r.lacks(name, "model for "+what)
	}
	option(r, "useTableRecognition", true, func(isOn bool) bool { return isOn })
	option(r, "prettifyMarkdown", false, func(isOn bool) bool { return !isOn })
	ignored := option(r, "markdownIgnoreLabels", []string{"number", "header", "footer"})
	withImages, isDrawn := option(r, "returnMarkdownImages", true), option(r, "visualize", true)
	reader := converter.Reader((*pages.File)(u.File))
	empty := object{"prunedResult": object{}, "markdown": object{"text": "", "isStart": true, "isEnd": true}}
	return x.answerPaddleX(u, "layoutParsingResults", empty, func(ctx context.Context, index int) (object, []string, error) {
		page, err := x.documentPage(ctx, u, reader, index)
		if err == nil && (isDrawn || withImages) {
			err = x.chargeDrawing(ctx, u, index, ocr)
		}
		if err != nil {
			return nil, nil, err
		}
		result := layoutResult(page, ignored, withImages)
		if isDrawn {
			c := canvas.New(page.Image)
			for i, block := range page.Blocks {
				c.Box(page.Corners(block.Box), i, i, fmt.Sprint(i+1, " ", paddleXLabels[block.Kind]))
			}
			result["outputImages"] = object{"layout_order_res": encodeJPEG(c.RGBA)}
		}
		return result, page.Warnings, nil
	})
}
