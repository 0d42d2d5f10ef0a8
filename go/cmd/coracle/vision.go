package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"io"
	"math"
	"strings"

	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/internal/results"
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

func classText(c vision.Class) string { return fmt.Sprintf("%.3f %s", c.Score, printable(c.Label)) }

func classifyCommand() *cobra.Command {
	var top int
	command := visionCommand("classify", "Name what pictures show, or give their embeddings", new(pictureFlags), vision.OpenClassifier,
		func(ctx context.Context, model *vision.Classifier, picture image.Image) (*answer, error) {
			if model.IsEmbedding() {
				vector, err := model.Embed(ctx, picture)
				fields := map[string]any{"embedding": vector, "classes": []any{}}
				return &answer{fields: fields, text: []string{strings.Trim(fmt.Sprint(vector), "[]")}, draw: func(*canvas.Canvas) {}}, err
			}
			classes, err := model.Classify(ctx, picture, top)
			a := &answer{fields: map[string]any{"classes": results.Classes(classes)}}
			for _, class := range classes {
				a.text = append(a.text, classText(class))
			}
			a.draw = func(c *canvas.Canvas) { c.Caption(a.text) }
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
			a := &answer{fields: map[string]any{"objects": results.Objects(instances)}, draw: func(c *canvas.Canvas) { drawInstances(c, instances) }}
			for _, instance := range instances {
				a.text = append(a.text, instanceText(instance))
			}
			return a, err
		})
	command.Flags().Float32Var(&minScore, "min-score", 0, "leave out objects that score less (default: as the model's YAML says)")
	return command
}

func instanceText(instance vision.Instance) string {
	text := fmt.Sprint(classText(instance.Class), " ", results.Sides(instance.Box))
	if instance.Corners != canvas.Corners(instance.Box) {
		text += fmt.Sprint(" corners ", results.Corners(instance.Corners))
	}
	if instance.Mask != nil {
		text += fmt.Sprintf(" mask of %d pixels", bytes.Count(instance.Mask.Pix, []byte{math.MaxUint8}))
	}
	for _, k := range instance.Keypoints {
		text += fmt.Sprintf("\n  %.3f [%.1f %.1f]", k.Score, k.X, k.Y)
	}
	return text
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
			found, err := results.Segment(ctx, model, picture)
			if err != nil {
				return nil, err
			}
			return maskAnswer(found), nil
		})
	command.Flags().StringVar(&flags.maskFolder, "mask", "", "write each mask as a PNG file in `DIR`: its palette's indexes are the classes, or its greys a matte's opacities")
	return command
}

func maskAnswer(found results.Segmentation) *answer {
	regions := found.Regions()
	a := &answer{fields: map[string]any{"regions": regions}, mask: found.Picture}
	for _, region := range regions {
		a.text = append(a.text, fmt.Sprintf("%.1f%% class %d %v", 100*region.Share, region.Class, region.Box))
	}
	a.draw = func(c *canvas.Canvas) {
		if found.Matte != nil {
			c.Cut(found.Matte)
		} else {
			c.Mask(found.Classes, func(class uint8) int { return int(class) })
		}
	}
	return a
}
