package vision

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/paddle"
)

// Segmenter gives each pixel a class, or an opacity.
type Segmenter struct {
	network
	mattes bool
}

// OpenSegmenter loads a model of PaddleSeg.
func OpenSegmenter(model string, options ...paddle.Option) (*Segmenter, error) {
	f, err := openFolder(model, options)
	if err != nil {
		return nil, err
	}
	if err := f.expect(segmenting); err != nil {
		return nil, err
	}
	s := &Segmenter{mattes: slices.ContainsFunc(f.yaml.Deploy.Transforms, func(p parameters) bool { return p.Type == "LoadImages" })}
	if err := s.open(f, f.yaml.Deploy.Transforms, segmenterStep, options); err != nil {
		return nil, err
	}
	s.steps = append(s.steps, func(l *layout) error { l.unrounded = true; return nil })
	return s, nil
}

func segmenterStep(p *parameters) (step, error) {
	f, err := p.filter(linear)
	if err != nil {
		return nil, err
	}
	by := func(factor func(image.Point) float64) (step, error) {
		if factor(image.Pt(1, 1)) == 0 {
			return nil, errorf(paddle.ErrBadModel, "%s needs %s", p.Type, followed[p.Type])
		}
		return resize(f, func(size image.Point) image.Point { return scaled(size, factor(size)) }), nil
	}
	switch p.Type {
	case "Resize":
		target, err := p.widthAndHeight(p.TargetSize, "target_size")
		return resize(f, func(size image.Point) image.Point {
			if or(p.KeepRatio, false) {
				return roundedUp(fitted(size, target), int(p.Divisor))
			}
			return roundedUp(target, int(p.Divisor))
		}), cmp.Or(err, p.refuse("max_size", "image_shape"))
	case "ResizeByShort":
		return by(func(size image.Point) float64 { return float64(p.ShortSize) / shorter(size) })
	case "ResizeByLong":
		return by(func(size image.Point) float64 { return float64(p.LongSize) / longer(size) })
	case "LimitLong":
		return by(func(size image.Point) float64 {
			return min(max(longer(size), float64(p.MinLong)), cmp.Or(float64(p.MaxLong), math.Inf(1))) / longer(size)
		})
	case "LimitShort":
		return by(func(size image.Point) float64 {
			return min(max(shorter(size), float64(p.MinShort)), cmp.Or(float64(p.MaxShort), math.Inf(1))) / shorter(size)
		})
	case "ResizeToIntMult":
		multiple := cmp.Or(int(p.Multiple), 32)
		return resize(f, func(size image.Point) image.Point {
			return image.Pt(max(size.X/multiple, 1), max(size.Y/multiple, 1)).Mul(multiple)
		}), nil
	case "LoadImages":
		return func(l *layout) error { l.bgr = !or(p.ToRGB, true); return nil }, nil
	case "Padding":
		target, err := p.widthAndHeight(p.TargetSize, "target_size")
		return pad(or(p.PaddingValue, triple{127.5, 127.5, 127.5}), always(target)), err
	case "Normalize":
		return p.normalize(1./255, triple{0.5, 0.5, 0.5}, triple{0.5, 0.5, 0.5})
	}
	return nil, p.unsupported()
}

// classMap is a model's answer at the model's own size.
type classMap struct {
	size    image.Point
	classes []uint8
	scores  []float32 // a plane for each class; nil if the model gives only classes
}

func narrowed[T int32 | int64](output *paddle.Tensor) ([]uint8, bool) {
	wide, err := paddle.Data[T](output)
	classes := make([]uint8, len(wide))
	for i, class := range wide {
		if classes[i] = uint8(class); class < 0 || class > math.MaxUint8 {
			return nil, false
		}
	}
	return classes, err == nil
}

func classMapOf(output *paddle.Tensor) (*classMap, error) {
	refusal := unexpectedOutput(output, "a map of at most 256 classes")
	shape := output.Shape()
	if len(shape) < 3 || output.Len() == 0 {
		return nil, refusal
	}
	m := &classMap{size: image.Pt(shape[len(shape)-1], shape[len(shape)-2])}
	pixels := m.size.X * m.size.Y
	var ok bool
	if m.classes, ok = narrowed[int32](output); !ok {
		m.classes, ok = narrowed[int64](output)
	}
	if ok && len(m.classes) == pixels {
		return m, nil
	}
	if m.scores, _ = paddle.Data[float32](output); m.scores == nil || len(m.scores) > 256*pixels {
		return nil, refusal
	}
	if len(m.scores) == pixels { // the probability of the foreground
		m.scores = append(make([]float32, pixels), m.scores...)
		for i := range pixels {
			m.scores[i] = 1 - m.scores[pixels+i]
		}
	}
	m.classes = make([]uint8, pixels)
	for class := 1; class < len(m.scores)/pixels; class++ {
		for i, best := range m.classes {
			if m.scores[class*pixels+i] > m.scores[int(best)*pixels+i] {
				m.classes[i] = uint8(class)
			}
		}
	}
	return m, nil
}

// between is the two places of the map around a pixel of the picture, and how near it is to the second.
type between struct {
	places [2]int
	weight float32
}

// spread lays count pixels over the part of the map's size that is not padding.
func spread(count, size int, part float64) []between {
	all := make([]between, count)
	for i := range all {
		at := max((float64(i)+0.5)*float64(size)*part/float64(count)-0.5, 0)
		all[i] = between{[2]int{min(int(at), size-1), min(int(at)+1, size-1)}, float32(at - math.Floor(at))}
	}
	return all
}

// classAt lets the four neighbours' classes compete, on their scores if there are any, so that outlines are smooth.
func (m *classMap) classAt(x, y between) uint8 {
	top, bottom := y.places[0]*m.size.X, y.places[1]*m.size.X
	places := [4]int{top + x.places[0], top + x.places[1], bottom + x.places[0], bottom + x.places[1]}
	best := m.classes[places[0]]
	if best == m.classes[places[1]] && best == m.classes[places[2]] && best == m.classes[places[3]] {
		return best
	}
	weights := [4]float32{(1 - x.weight) * (1 - y.weight), x.weight * (1 - y.weight), (1 - x.weight) * y.weight, x.weight * y.weight}
	highest := float32(math.Inf(-1))
	for _, own := range places {
		var score float32
		for i, place := range places {
			if m.scores != nil {
				score += weights[i] * m.scores[int(m.classes[own])*len(m.classes)+place]
			} else if m.classes[place] == m.classes[own] {
				score += weights[i]
			}
		}
		if score > highest {
			best, highest = m.classes[own], score
		}
	}
	return best
}

// opacityAt is 1 less the background's score.
func (m *classMap) opacityAt(x, y between) uint8 {
	along := func(row int) float32 {
		scores := m.scores[row*m.size.X:]
		return scores[x.places[0]]*(1-x.weight) + scores[x.places[1]]*x.weight
	}
	background := along(y.places[0])*(1-y.weight) + along(y.places[1])*y.weight
	return uint8(255*min(max(1-background, 0), 1) + 0.5)
}

// Segment gives a mask with the picture's bounds, in which each pixel's value is its class.
func (s *Segmenter) Segment(ctx context.Context, picture image.Image) (*image.Gray, error) {
	return s.paint(ctx, picture, false)
}

// IsMatting tells whether the model's YAML is that of a matting model, which is made for [Segmenter.Matte].
func (s *Segmenter) IsMatting() bool { return s.mattes }

// Matte gives the opacity of the foreground, with the picture's bounds. It needs a model that gives probabilities.
func (s *Segmenter) Matte(ctx context.Context, picture image.Image) (*image.Alpha, error) {
	matte, err := s.paint(ctx, picture, true)
	return (*image.Alpha)(matte), err
}

func (s *Segmenter) paint(ctx context.Context, picture image.Image, opacities bool) (*image.Gray, error) {
	outputs, l, err := s.run(ctx, picture)
	if err != nil {
		return nil, err
	}
	m, err := classMapOf(outputs[0])
	if err != nil {
		return nil, err
	}
	valueAt := m.classAt
	if opacities {
		if m.scores == nil {
			return nil, unexpectedOutput(outputs[0], "probabilities")
		}
		valueAt = m.opacityAt
	}
	mask := image.NewGray(picture.Bounds())
	columns := spread(mask.Rect.Dx(), m.size.X, float64(l.resized.X)/float64(l.room.X))
	for y, row := range spread(mask.Rect.Dy(), m.size.Y, float64(l.resized.Y)/float64(l.room.Y)) {
		for x, column := range columns {
			mask.Pix[y*mask.Stride+x] = valueAt(column, row)
		}
	}
	return mask, nil
}

// Close waits for the calls in progress and frees the model.
func (s *Segmenter) Close() error { return s.model.Close() }
