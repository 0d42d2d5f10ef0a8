package vision

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/paddle"
)

// Detector finds objects, or the parts of a page.
type Detector struct {
	network
	minScore float32
	heads    *picoHeads // nil if the model decodes its own boxes
}

// Object is one thing that a [Detector] found.
type Object struct {
	Class
	Box image.Rectangle // within the picture
}

// candidate is a box in the pixels of the picture, counted from its corner.
type candidate struct {
	class        int
	score, order float32
	box          [4]float32
}

// OpenDetector loads a model of PaddleDetection or PaddleX.
func OpenDetector(model string, options ...paddle.Option) (*Detector, error) {
	f, err := openFolder(model, options)
	if err != nil {
		return nil, err
	}
	if err := f.expect(findingObjects); err != nil {
		return nil, err
	}
	d := &Detector{network: network{labels: f.yaml.Labels}, minScore: cmp.Or(f.yaml.Threshold, 0.5)}
	if f.yaml.Arch == "PicoDet" {
		d.heads = &picoHeads{f.yaml.Strides, cmp.Or(f.yaml.NMS.Overlap, 0.5), cmp.Or(max(f.yaml.NMS.Keep, 0), 100)}
	}
	if err := d.open(model, f, f.yaml.Preprocess, detectorStep, options); err != nil {
		return nil, err
	}
	return d, nil
}

func detectorStep(p *parameters) (step, error) {
	switch p.Type {
	case "Resize":
		size, err := p.widthAndHeight(p.TargetSize, "target_size")
		if err != nil {
			return nil, err
		}
		f, err := p.filter(linear)
		if or(p.KeepRatio, true) {
			return resize(f, func(from image.Point) image.Point { return fitted(from, size) }), err
		}
		return resize(f, always(image.Pt(size.Y, size.X))), err
	case "NormalizeImage":
		scale := 1.0
		if or(p.IsScale, true) {
			scale /= 255
		}
		if p.NormType == "none" {
			p.Mean, p.Std = nil, nil
		}
		return p.normalize(scale, triple{}, triple{1, 1, 1})
	case "PadStride":
		return pad(triple{}, func(size image.Point) image.Point { return roundedUp(size, min(p.Stride, 1<<14)) }), nil
	case "Pad":
		size, err := p.widthAndHeight(p.Size, "size")
		return pad(or(p.Fill, triple{114, 114, 114}), always(image.Pt(size.Y, size.X))), err
	case "Permute":
		return nil, nil
	}
	return nil, p.unsupported()
}

// rowsOf reads class, score and corners, and the reading order of the layout models that give one.
func rowsOf(output *paddle.Tensor, minScore float32) (found []candidate, err error) {
	numbers, err := paddle.Data[float32](output)
	shape := output.Shape()
	if err == nil && len(numbers) <= 1 { // how older models say that they found nothing
		return nil, nil
	}
	if err != nil || len(shape) != 2 || shape[1] < 6 {
		return nil, unexpectedOutput(output, "rows of class, score and box")
	}
	for row := range slices.Chunk(numbers, shape[1]) {
		if row[0] >= 0 && row[0] < math.MaxInt32 && row[1] > minScore {
			found = append(found, candidate{int(row[0]), row[1], -row[1], [4]float32(row[2:])})
			if len(row) > 6 {
				found[len(found)-1].order = row[6]
			}
		}
	}
	return found, nil
}

// Detect gives the objects that score above minScore, which for 0 is the YAML's threshold. They come best first, or in
// reading order if the model gives one.
func (d *Detector) Detect(ctx context.Context, picture image.Image, minScore float32) ([]Object, error) {
	outputs, l, err := d.run(ctx, picture)
	if err != nil {
		return nil, err
	}
	bounds, minScore := picture.Bounds(), cmp.Or(minScore, d.minScore)
	var found []candidate
	if d.heads != nil && len(outputs[0].Shape()) == 3 {
		found, err = d.heads.decode(outputs, l, bounds.Size(), minScore)
	} else {
		found, err = rowsOf(outputs[0], minScore)
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(a.order, b.order) })
	objects := []Object{}
	for _, c := range found {
		whole := func(i int) int { return int(math.Round(min(max(float64(c.box[i]), 0), MaxPixels))) }
		box := image.Rectangle{image.Pt(whole(0), whole(1)), image.Pt(whole(2), whole(3))}.Add(bounds.Min).Intersect(bounds)
		if !box.Empty() {
			objects = append(objects, Object{Class{c.class, d.label(c.class), c.score}, box})
		}
	}
	return objects, nil
}

// Close waits for the calls in progress and frees the model.
func (d *Detector) Close() error { return d.model.Close() }
