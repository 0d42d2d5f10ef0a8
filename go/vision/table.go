package vision

import (
	"context"
	"image"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coracle-engine/coracle/go/paddle"
)

// TableRecognizer finds the cells in a picture of a table. It reads no text.
type TableRecognizer struct {
	network
	squareBoxes bool // its boxes are fractions of the picture's longer side, and not of each side
}

// TableCell is a cell as a model proposes it. Nothing ensures that the cells fill a grid.
type TableCell struct {
	Row, RowSpan, ColumnSpan int // the cells of a row come from the left
	Box                      image.Rectangle
	Score                    float32
}

// OpenTableRecognizer loads SLANet or SLANet_plus.
func OpenTableRecognizer(model string, options ...paddle.Option) (*TableRecognizer, error) {
	f, err := openFolder(model, options)
	if err != nil {
		return nil, err
	}
	if err := f.expect(findingCells); err != nil {
		return nil, err
	}
	tokens := append([]string{""}, f.yaml.PostProcess.Characters...)
	if f.yaml.PostProcess.Others["merge_no_span_structure"].Value != "false" {
		tokens = append(slices.DeleteFunc(tokens, func(token string) bool { return token == "<td>" }), "<td></td>")
	}
	t := &TableRecognizer{network{labels: tokens}, f.yaml.Global.Name != "SLANet"}
	if err := t.open(f, f.yaml.transforms(), tableStep, options); err != nil {
		return nil, err
	}
	return t, nil
}

func tableStep(p *parameters) (step, error) {
	switch p.Type {
	case "ResizeTableImage":
		side, err := p.widthAndHeight(extents{p.MaxLength}, "max_len")
		return resize(linear, func(size image.Point) image.Point { return fitted(size, side) }), err
	case "PaddingTableImage":
		size, err := p.widthAndHeight(p.Size, "size")
		return pad(triple{}, always(image.Pt(size.Y, size.X))), err
	case "TableLabelEncode", "TableBoxEncode": // for training
		return nil, nil
	}
	return classifierStep(p)
}

var spanToken = regexp.MustCompile(`(row|col)span="(\d+)"`)

// Cells gives them row by row. The model stops after 500 tokens, which is a few hundred cells.
func (t *TableRecognizer) Cells(ctx context.Context, picture image.Image) (cells []TableCell, err error) {
	outputs, l, err := t.run(ctx, picture)
	if err != nil {
		return nil, err
	}
	const coordinates = 8
	classes := len(t.labels) + 1 // the last ends the table
	boxes, _ := paddle.Data[float32](outputs[0])
	scores, _ := paddle.Data[float32](outputs[len(outputs)-1])
	if len(boxes) == 0 || len(boxes)/coordinates*classes != len(scores) {
		return nil, unexpectedOutput(outputs[len(outputs)-1], "a score for each token of the YAML's character_dict")
	}
	sides, row := l.picture, 0
	if t.squareBoxes {
		sides = image.Pt(int(longer(sides)), int(longer(sides)))
	}
	for step := 0; step < len(scores)/classes; step++ {
		own := scores[step*classes:][:classes]
		best := max(slices.Index(own, slices.Max(own)), 0)
		if best == len(t.labels) {
			break
		}
		switch token := t.labels[best]; {
		case strings.HasPrefix(token, "<td"):
			cell := TableCell{Row: row, RowSpan: 1, ColumnSpan: 1, Score: own[best]}
			for corner := range slices.Chunk(boxes[step*coordinates:][:coordinates], 2) {
				at := image.Pt(int(corner[0]*float32(sides.X)), int(corner[1]*float32(sides.Y))).Add(picture.Bounds().Min)
				cell.Box = cell.Box.Union(image.Rectangle{at, at.Add(image.Pt(1, 1))})
			}
			cells = append(cells, cell)
		case token == "</tr>":
			row++
		case spanToken.MatchString(token) && cells != nil:
			parts, last := spanToken.FindStringSubmatch(token), &cells[len(cells)-1]
			*map[string]*int{"row": &last.RowSpan, "col": &last.ColumnSpan}[parts[1]], _ = strconv.Atoi(parts[2])
		}
	}
	return cells, nil
}

// Close waits for the calls in progress and frees the model.
func (t *TableRecognizer) Close() error { return t.model.Close() }
