package vision

import (
	"cmp"
	"context"
	"image"
	"maps"
	"math"
	"slices"
	"unicode"

	"github.com/coracle-engine/coracle/go/paddle"
	"go.yaml.in/yaml/v3"
)

// Classifier names what a picture shows, or gives a vector that stands for it.
type Classifier struct {
	network
	top         int
	thresholds  *thresholds // of a multi-label model
	embeds      bool
	labelSource string // for messages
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
	if err := c.choosePostProcessing(f); err != nil {
		return nil, err
	}
	if err := c.open(f, list, classifierStep, options); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Classifier) choosePostProcessing(f *folder) error {
	post := &f.yaml.PostProcess
	applies := func(step string) bool { return post.Chosen == "" || post.Chosen == step }
	c.embeds = post.Name == normalizingFeatures
	for _, step := range slices.Sorted(maps.Keys(post.Others)) {
		looksLikeStep := unicode.IsUpper(rune(cmp.Or(step, "?")[0])) || post.Others[step].Kind == yaml.MappingNode
		isStep := looksLikeStep && step != "SavePreLabel" // which only sorts files
		if step == normalizingFeatures {
			c.embeds = applies(step)
		} else if isStep && applies(step) {
			return errorf(paddle.ErrUnsupported, "%s: the post-processing step %q is not implemented", f.yamlName, step)
		}
	}
	if c.embeds {
		return nil
	}
	if multiple := post.MultiLabel; multiple != nil && applies("MultiLabelThreshOutput") {
		c.thresholds, c.top = &multiple.Threshold, math.MaxInt
		return c.findLabels(f, multiple.Labels, multiple.LabelFile)
	}
	if !applies("Topk") {
		return errorf(paddle.ErrBadModel, "%s: main_indicator names %q, which is not among the steps", f.yamlName, post.Chosen)
	}
	for _, name := range slices.Sorted(maps.Keys(post.Topk.Others)) {
		if !isOff(post.Topk.Others[name]) {
			return errorf(paddle.ErrUnsupported, "%s: the parameter %q of Topk is not implemented", f.yamlName, name)
		}
	}
	return c.findLabels(f, post.Topk.Labels, post.Topk.LabelFile)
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
		if p.Mode != "" && p.Mode != "RGB" && p.Mode != "BGR" {
			return nil, p.refuse("img_mode")
		}
		return func(l *layout) error { l.bgr = p.Mode == "BGR" || !or(p.ToRGB, true); return nil }, nil
	case "ToCHWImage", "KeepKeys":
		return nil, nil
	}
	return nil, p.unsupported()
}

func (c *Classifier) vector(ctx context.Context, picture image.Image) ([]float32, error) {
	outputs, _, err := c.run(ctx, picture)
	if err != nil {
		return nil, err
	}
	numbers, err := paddle.Data[float32](outputs[0])
	if shape := outputs[0].Shape(); err != nil || len(shape) < 2 || shape[1] != len(numbers) {
		return nil, unexpectedOutput(outputs[0], "a score for each class")
	}
	return numbers, nil
}

// Classify gives the top likeliest classes, best first. For 0 it gives as many as the YAML says, or else five. A model
// of several labels or attributes gives only the classes that pass their thresholds, and for 0 all of those.
func (c *Classifier) Classify(ctx context.Context, picture image.Image, top int) ([]Class, error) {
	if top < 0 {
		return nil, errorf(paddle.ErrInvalidArgument, "the number of classes is negative")
	}
	if c.embeds {
		return nil, errorf(paddle.ErrUnsupported, "the model gives an embedding, and no classes; use Embed")
	}
	scores, err := c.vector(ctx, picture)
	if err != nil {
		return nil, err
	}
	labels, err := fitLabels(c.labels, len(scores))
	if err != nil {
		return nil, within(c.labelSource, err)
	}
	classes := make([]Class, 0, len(scores))
	for i, score := range scores {
		if c.thresholds == nil || score > c.thresholds.of(i, 0.5) {
			classes = append(classes, Class{i, label(labels, i), score})
		}
	}
	slices.SortStableFunc(classes, func(a, b Class) int { return cmp.Compare(b.Score, a.Score) })
	return slices.Clone(classes[:min(cmp.Or(top, c.top), len(classes))]), nil
}

// IsEmbedding tells whether the model's YAML says that it gives an embedding, and no classes.
func (c *Classifier) IsEmbedding() bool { return c.embeds }

// Embed gives the model's output scaled to length 1, so that the dot product of two is their cosine similarity. An
// output of zeros stays so.
func (c *Classifier) Embed(ctx context.Context, picture image.Image) ([]float32, error) {
	vector, err := c.vector(ctx, picture)
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	length := cmp.Or(math.Sqrt(squares), 1)
	for i, x := range vector {
		vector[i] = float32(float64(x) / length)
	}
	return vector, err
}

// Close waits for the calls in progress and frees the model.
func (c *Classifier) Close() error { return c.model.Close() }
