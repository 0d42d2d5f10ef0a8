// Package results has the JSON that both the command and the server give for pictures.
package results

import (
	"context"
	"image"
	"image/color"
	"slices"

	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/vision"
)

// Corners are x and y of each.
func Corners(box [4]image.Point) (list [4][2]int) {
	for i, corner := range box {
		list[i] = [2]int{corner.X, corner.Y}
	}
	return list
}

// Text is a line or a word.
type Text struct {
	Text  string    `json:"text"`
	Score float32   `json:"score"`
	Box   [4][2]int `json:"box"`
	Words []Text    `json:"words,omitempty"`

	UpsideDown bool `json:"upside_down,omitempty"`
}

// Lines is never nil.
func Lines(page *vision.Page, withWords bool) []Text {
	lines := make([]Text, len(page.Lines))
	for i, line := range page.Lines {
		lines[i] = Text{Text: line.Text, Score: line.Score, Box: Corners(line.Box), UpsideDown: line.UpsideDown}
	}
	for i := 0; withWords && i < len(page.Words); i++ {
		word := page.Words[i]
		lines[word.Line].Words = append(lines[word.Line].Words, Text{Text: word.Text, Score: word.Score, Box: Corners(word.Box)})
	}
	return lines
}

func classFields(c vision.Class) map[string]any {
	return map[string]any{"class": c.Index, "label": c.Label, "score": c.Score}
}

// Classes is never nil.
func Classes(classes []vision.Class) []any {
	list := []any{}
	for _, class := range classes {
		list = append(list, classFields(class))
	}
	return list
}

// Objects is never nil.
func Objects(instances []vision.Instance) []any {
	list := []any{}
	for _, instance := range instances {
		fields := classFields(instance.Class)
		fields["box"] = Sides(instance.Box)
		if instance.Corners != canvas.Corners(instance.Box) {
			fields["corners"] = Corners(instance.Corners)
		}
		if instance.Mask != nil {
			fields["mask"] = runLengths(instance.Mask.Pix)
		}
		var keypoints [][3]float32
		for _, k := range instance.Keypoints {
			keypoints = append(keypoints, [3]float32{k.X, k.Y, k.Score})
			fields["keypoints"] = keypoints
		}
		list = append(list, fields)
	}
	return list
}

// Sides are left, top, right and bottom.
func Sides(r image.Rectangle) [4]int { return [4]int{r.Min.X, r.Min.Y, r.Max.X, r.Max.Y} }

// runLengths count the pixels that are outside the mask and inside it by turns, row after row, beginning outside.
func runLengths(mask []uint8) []int {
	runs := []int{0}
	for _, value := range mask {
		if isInside := len(runs)%2 == 0; isInside != (value != 0) {
			runs = append(runs, 0)
		}
		runs[len(runs)-1]++
	}
	return runs
}

// Segmentation is a picture's classes. For a matting model, class 1 is what is more than half opaque.
type Segmentation struct {
	Classes *image.Gray
	Matte   *image.Alpha // nil unless the model is for matting
}

// Segment asks the model for what it is made for.
func Segment(ctx context.Context, model *vision.Segmenter, picture image.Image) (s Segmentation, err error) {
	if !model.IsMatting() {
		s.Classes, err = model.Segment(ctx, picture)
	} else if s.Matte, err = model.Matte(ctx, picture); err == nil {
		s.Classes = image.NewGray(s.Matte.Rect)
		for i, opacity := range s.Matte.Pix {
			s.Classes.Pix[i] = opacity >> 7
		}
	}
	return s, err
}

// Picture has the classes as the indexes of its palette, or the opacities as greys.
func (s Segmentation) Picture() image.Image {
	if s.Matte != nil {
		return (*image.Gray)(s.Matte)
	}
	palette := color.Palette{color.Black}
	for class := range int(slices.Max(s.Classes.Pix)) {
		palette = append(palette, canvas.Colour(class+1))
	}
	return &image.Paletted{Pix: s.Classes.Pix, Stride: s.Classes.Stride, Rect: s.Classes.Rect, Palette: palette}
}

// Region is what a class covers.
type Region struct {
	Box   [4]int  `json:"box"`
	Class int     `json:"class"`
	Share float64 `json:"share"`
}

// Regions has each class that has a pixel.
func (s Segmentation) Regions() (regions []Region) {
	var pixels [256]int
	var boxes [256][4]int
	for i, class := range s.Classes.Pix {
		x, y, box := i%s.Classes.Stride, i/s.Classes.Stride, &boxes[class]
		if pixels[class]++; pixels[class] == 1 {
			*box = [4]int{x, y, x, y}
		}
		*box = [4]int{min(box[0], x), box[1], max(box[2], x+1), y + 1}
	}
	for class, count := range pixels {
		if count > 0 {
			regions = append(regions, Region{boxes[class], class, float64(count) / float64(len(s.Classes.Pix))})
		}
	}
	return regions
}
