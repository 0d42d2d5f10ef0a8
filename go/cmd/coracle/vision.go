package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/vision"
	"github.com/spf13/cobra"
)

// visionCommand makes a command that takes pictures through one model.
func visionCommand[M io.Closer](name, short string, flags *pictureFlags, open func(string, ...paddle.Option) (M, error),
	process func(context.Context, M, image.Image) (*answer, error),
) *cobra.Command {
	command := &cobra.Command{
		Use: name + " MODEL PICTURE...", Short: short, Long: short + ".\n\n" + picturesHelp, Args: atLeastOne,
		RunE: func(command *cobra.Command, arguments []string) error {
			path, err := locate(command, arguments[0])
			if err != nil {
				return err
			}
			files, err := flags.listPictures(command, arguments[1:])
			if err != nil {
				return err
			}
			model, err := open(path, flags.options()...)
			if err != nil {
				return err
			}
			defer model.Close()
			return flags.each(command, files, func(picture image.Image) (*answer, error) { return process(command.Context(), model, picture) })
		},
	}
	flags.register(command)
	return command
}

func classFields(c vision.Class) map[string]any {
	return map[string]any{"class": c.Index, "label": c.Label, "score": c.Score}
}

func classText(c vision.Class) string { return fmt.Sprintf("%.3f %s", c.Score, printable(c.Label)) }

func classifyCommand() *cobra.Command {
	var top int
	command := visionCommand("classify", "Name what pictures show, or give their embeddings", new(pictureFlags), vision.OpenClassifier,
		func(ctx context.Context, model *vision.Classifier, picture image.Image) (*answer, error) {
			if model.Embeds() {
				vector, err := model.Embed(ctx, picture)
				fields := map[string]any{"embedding": vector, "classes": []any{}}
				return &answer{fields: fields, text: []string{strings.Trim(fmt.Sprint(vector), "[]")}, draw: func(*canvas.Canvas) {}}, err
			}
			classes, err := model.Classify(ctx, picture, top)
			a, list := new(answer), []any{}
			for _, class := range classes {
				a.text, list = append(a.text, classText(class)), append(list, classFields(class))
			}
			a.fields, a.draw = map[string]any{"classes": list}, func(c *canvas.Canvas) { c.Caption(a.text) }
			return a, err
		})
	command.Flags().IntVar(&top, "top", 0, "how many classes to give (default: as the model's YAML says)")
	return command
}

func detectCommand() *cobra.Command {
	var minScore float32
	command := visionCommand("detect", "Find objects, their masks or keypoints, or the parts of pages", new(pictureFlags), vision.OpenDetector,
		func(ctx context.Context, model *vision.Detector, picture image.Image) (*answer, error) {
			instances, err := model.Instances(ctx, picture, minScore)
			a, list := &answer{draw: func(c *canvas.Canvas) { drawInstances(c, instances) }}, []any{}
			for _, instance := range instances {
				fields, text := describeInstance(instance)
				a.text, list = append(a.text, text), append(list, fields)
			}
			a.fields = map[string]any{"objects": list}
			return a, err
		})
	command.Flags().Float32Var(&minScore, "min-score", 0, "leave out objects that score less (default: as the model's YAML says)")
	return command
}

func describeInstance(instance vision.Instance) (map[string]any, string) {
	fields, box := classFields(instance.Class), []int{instance.Box.Min.X, instance.Box.Min.Y, instance.Box.Max.X, instance.Box.Max.Y}
	text := fmt.Sprint(classText(instance.Class), " ", box)
	fields["box"] = box
	if instance.Corners != canvas.Corners(instance.Box) {
		fields["corners"] = cornerList(instance.Corners)
		text += fmt.Sprint(" corners ", fields["corners"])
	}
	if instance.Mask != nil {
		fields["mask"] = runLengths(instance.Mask.Pix)
		text += fmt.Sprintf(" mask of %d pixels", bytes.Count(instance.Mask.Pix, []byte{math.MaxUint8}))
	}
	var keypoints [][3]float32
	for _, k := range instance.Keypoints {
		keypoints = append(keypoints, [3]float32{k.X, k.Y, k.Score})
		fields["keypoints"], text = keypoints, text+fmt.Sprintf("\n  %.3f [%.1f %.1f]", k.Score, k.X, k.Y)
	}
	return fields, text
}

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

func drawInstances(c *canvas.Canvas, instances []vision.Instance) {
	for i, instance := range instances {
		if instance.Mask != nil {
			c.Mask((*image.Gray)(instance.Mask), func(uint8) int { return instance.Index })
		}
		for joint, k := range instance.Keypoints {
			c.Dot(image.Pt(int(k.X), int(k.Y)), 3, joint)
		}
		c.Box(instance.Corners, instance.Index, i, classText(instance.Class))
	}
}

func segmentCommand() *cobra.Command {
	var flags pictureFlags
	command := visionCommand("segment", "Give each pixel a class, and say what each class covers", &flags, vision.OpenSegmenter,
		func(ctx context.Context, model *vision.Segmenter, picture image.Image) (*answer, error) {
			if model.Mattes() {
				matte, err := model.Matte(ctx, picture)
				if err != nil {
					return nil, err
				}
				return matteAnswer(matte), nil
			}
			mask, err := model.Segment(ctx, picture)
			if err != nil {
				return nil, err
			}
			return maskAnswer(mask), nil
		})
	command.Flags().StringVar(&flags.maskFolder, "mask", "", "write each mask as a PNG file in `DIR`: its palette's indexes are the classes, or its greys a matte's opacities")
	return command
}

func matteAnswer(matte *image.Alpha) *answer {
	halves := image.NewGray(matte.Rect)
	for i, opacity := range matte.Pix {
		halves.Pix[i] = opacity >> 7
	}
	a := maskAnswer(halves)
	a.draw, a.mask = func(c *canvas.Canvas) { c.Cut(matte) }, func() image.Image { return (*image.Gray)(matte) }
	return a
}

func withPalette(mask *image.Gray) image.Image {
	palette := color.Palette{color.Black}
	for class := range int(slices.Max(mask.Pix)) {
		palette = append(palette, canvas.Colour(class+1))
	}
	return &image.Paletted{Pix: mask.Pix, Stride: mask.Stride, Rect: mask.Rect, Palette: palette}
}

func maskAnswer(mask *image.Gray) *answer {
	var pixels [256]int
	var boxes [256][4]int
	for i, class := range mask.Pix {
		x, y, box := i%mask.Stride, i/mask.Stride, &boxes[class]
		if pixels[class]++; pixels[class] == 1 {
			*box = [4]int{x, y, x, y}
		}
		*box = [4]int{min(box[0], x), box[1], max(box[2], x+1), y + 1}
	}
	a, list := &answer{mask: func() image.Image { return withPalette(mask) }}, []any{}
	a.draw = func(c *canvas.Canvas) { c.Mask(mask, func(class uint8) int { return int(class) }) }
	for class, count := range pixels {
		if share := float64(count) / float64(len(mask.Pix)); count > 0 {
			a.text = append(a.text, fmt.Sprintf("%.1f%% class %d %v", 100*share, class, boxes[class]))
			list = append(list, map[string]any{"class": class, "share": share, "box": boxes[class]})
		}
	}
	a.fields = map[string]any{"regions": list}
	return a
}
