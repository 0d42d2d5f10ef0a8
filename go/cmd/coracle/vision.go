package main

import (
	"context"
	"fmt"
	"image"
	"io"

	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/vision"
	"github.com/spf13/cobra"
)

// visionCommand makes a command that takes pictures through one model.
func visionCommand[M io.Closer](name, short string, open func(string, ...paddle.Option) (M, error),
	process func(context.Context, M, image.Image) (*answer, error),
) *cobra.Command {
	var flags pictureFlags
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
	command := visionCommand("classify", "Name what pictures show", vision.OpenClassifier,
		func(ctx context.Context, model *vision.Classifier, picture image.Image) (*answer, error) {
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
	command := visionCommand("detect", "Find objects, or the parts of pages", vision.OpenDetector,
		func(ctx context.Context, model *vision.Detector, picture image.Image) (*answer, error) {
			objects, err := model.Detect(ctx, picture, minScore)
			a, list := new(answer), []any{}
			for _, object := range objects {
				fields, box := classFields(object.Class), []int{object.Box.Min.X, object.Box.Min.Y, object.Box.Max.X, object.Box.Max.Y}
				fields["box"] = box
				a.text, list = append(a.text, fmt.Sprint(classText(object.Class), " ", box)), append(list, fields)
			}
			a.fields, a.draw = map[string]any{"objects": list}, func(c *canvas.Canvas) {
				for _, object := range objects {
					c.Box(object.Box, object.Index, classText(object.Class))
				}
			}
			return a, err
		})
	command.Flags().Float32Var(&minScore, "min-score", 0, "leave out objects that score less (default: as the model's YAML says)")
	return command
}

func segmentCommand() *cobra.Command {
	return visionCommand("segment", "Give each pixel a class, and say what each class covers", vision.OpenSegmenter,
		func(ctx context.Context, model *vision.Segmenter, picture image.Image) (*answer, error) {
			mask, err := model.Segment(ctx, picture)
			if err != nil {
				return nil, err
			}
			return maskAnswer(mask), nil
		})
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
	a, list := &answer{draw: func(c *canvas.Canvas) { c.Mask(mask) }}, []any{}
	for class, count := range pixels {
		if share := float64(count) / float64(len(mask.Pix)); count > 0 {
			a.text = append(a.text, fmt.Sprintf("%.1f%% class %d %v", 100*share, class, boxes[class]))
			list = append(list, map[string]any{"class": class, "share": share, "box": boxes[class]})
		}
	}
	a.fields = map[string]any{"regions": list}
	return a
}
