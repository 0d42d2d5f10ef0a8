package vision

import (
	"cmp"
	"context"
	"image"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/coracle-engine/coracle/go/paddle"
)

// Classifier names what a picture shows.
type Classifier struct {
	network
	top int
}

// Class is one answer of a [Classifier].
type Class struct {
	Index int
	Label string  // the index as text, if the model names no classes
	Score float32 // as the model gives it, which is usually a probability
}

// OpenClassifier loads a model of PaddleClas or PaddleX. Without a YAML file it takes the picture as ImageNet models
// do, as the middle 224 of 256 pixels, and the labels from the folder's one text file, if there is one.
func OpenClassifier(model string, options ...paddle.Option) (*Classifier, error) {
	f, err := openFolder(model, options)
	if err != nil {
		return nil, err
	}
	list := []parameters{{Type: "ResizeImage", ResizeShort: 256}, {Type: "CropImage"}, {Type: "NormalizeImage"}}
	if f.yamlName != "" {
		if err := f.expect(classifying); err != nil {
			return nil, err
		}
		list = f.yaml.transforms()
	}
	c := &Classifier{top: cmp.Or(int(f.yaml.PostProcess.Topk.Topk), 5)}
	if c.labels, err = classLabels(f); err != nil {
		return nil, err
	}
	if err := c.open(model, f, list, classifierStep, options); err != nil {
		return nil, err
	}
	return c, nil
}

// classLabels looks only in the model's folder, wherever the YAML says that the list once was.
func classLabels(f *folder) ([]string, error) {
	topk := f.yaml.PostProcess.Topk
	file, found := f.soleList()
	if name := path.Base(topk.LabelFile); slices.Contains(f.names, name) {
		file, found = f.join(name), true
	}
	if topk.Labels != nil || !found {
		return topk.Labels, nil
	}
	labels, err := readLines(f.fsys, file)
	for i := range labels {
		labels[i] = strings.TrimPrefix(labels[i], strconv.Itoa(i)+" ")
	}
	return labels, err
}

func classifierStep(p *parameters) (step, error) {
	switch p.Type {
	case "ResizeImage":
		f, err := p.filter(linear)
		if err != nil || p.ResizeShort > 0 {
			return resize(f, func(size image.Point) image.Point { return scaled(size, float64(p.ResizeShort)/shorter(size)) }), err
		}
		size, err := p.widthAndHeight(p.Size, "size or resize_short")
		return resize(f, always(size)), err
	case "CropImage":
		if p.Size == nil {
			return cropCentre(image.Pt(224, 224)), nil
		}
		size, err := p.widthAndHeight(p.Size, "size")
		return cropCentre(size), err
	case "NormalizeImage":
		return p.normalize(1./255, imageNetMean, imageNetDeviation)
	case "DecodeImage":
		return func(l *layout) error { l.bgr = p.Mode == "BGR"; return nil }, nil
	case "ToCHWImage":
		return nil, nil
	}
	return nil, p.unsupported()
}

// Classify gives the top likeliest classes, best first. For 0 it gives as many as the YAML says, or else five.
func (c *Classifier) Classify(ctx context.Context, picture image.Image, top int) ([]Class, error) {
	if top < 0 {
		return nil, errorf(paddle.ErrInvalidArgument, "the number of classes is negative")
	}
	outputs, _, err := c.run(ctx, picture)
	if err != nil {
		return nil, err
	}
	scores, err := paddle.Data[float32](outputs[0])
	if shape := outputs[0].Shape(); err != nil || len(shape) < 2 || shape[1] != len(scores) {
		return nil, unexpectedOutput(outputs[0], "a score for each class")
	}
	classes := make([]Class, len(scores))
	for i, score := range scores {
		classes[i] = Class{i, c.label(i), score}
	}
	slices.SortStableFunc(classes, func(a, b Class) int { return cmp.Compare(b.Score, a.Score) })
	return slices.Clone(classes[:min(cmp.Or(top, c.top), len(classes))]), nil
}

// Close waits for the calls in progress and frees the model.
func (c *Classifier) Close() error { return c.model.Close() }
