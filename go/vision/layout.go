package vision

import (
	"image"
	"math"

	"github.com/coracle-engine/coracle/go/paddle"
)

// layout is all of a model's preprocessing for a picture of one size, folded into what the engine does in one pass.
type layout struct {
	resized               image.Point
	kept                  image.Rectangle // of the resized picture
	room                  image.Point     // the input's size: what is kept, then padding
	filter                filter
	unrounded, bgr        bool
	scale, shift, padding [3]float64
}

// A step is one entry of a YAML file's list.
type step func(*layout) error

func layOut(steps []step, size image.Point) (*layout, error) {
	l := &layout{resized: size, kept: image.Rectangle{Max: size}, room: size, scale: [3]float64{1, 1, 1}}
	for _, step := range steps {
		if err := step(l); err != nil {
			return nil, err
		}
	}
	if checkSize(l.room.X, l.room.Y) != nil {
		return nil, errorf(paddle.ErrBadInput, "a picture of %d x %d would make an input of %d x %d, which is over the limit of %d megapixels",
			size.X, size.Y, l.room.X, l.room.Y, MaxPixels/1_000_000)
	}
	return l, nil
}

func scaled(size image.Point, factor float64) image.Point {
	side := func(n int) int { return int(min(max(math.RoundToEven(float64(n)*factor), 1), math.MaxInt32)) }
	return image.Pt(side(size.X), side(size.Y))
}

func shorter(size image.Point) float64 { return float64(min(size.X, size.Y)) }
func longer(size image.Point) float64  { return float64(max(size.X, size.Y)) }

// fitted scales a size to the largest that lies within the target, whichever way round that is.
func fitted(size, target image.Point) image.Point {
	return scaled(size, min(shorter(target)/shorter(size), longer(target)/longer(size)))
}

func roundedUp(size image.Point, multiple int) image.Point {
	multiple = max(multiple, 1)
	return size.Add(image.Pt(multiple-1, multiple-1)).Div(multiple).Mul(multiple)
}

func resize(f filter, to func(image.Point) image.Point) step {
	return func(l *layout) error {
		if l.room != l.resized || l.kept.Size() != l.resized {
			return errorf(paddle.ErrUnsupported, "resizing after cropping or padding is not implemented")
		}
		l.resized, l.filter = to(l.resized), f
		l.kept, l.room = image.Rectangle{Max: l.resized}, l.resized
		return nil
	}
}

func cropCentre(size image.Point) step {
	return func(l *layout) error {
		spare := l.kept.Size().Sub(size)
		if spare.X < 0 || spare.Y < 0 {
			return errorf(paddle.ErrBadInput, "the picture is %d x %d where the model crops it to %d x %d", l.kept.Dx(), l.kept.Dy(), size.X, size.Y)
		}
		l.kept, l.room = image.Rectangle{Max: size}.Add(l.kept.Min.Add(spare.Div(2))), size
		return nil
	}
}

// normalize makes x into (x * scale - mean) / deviation.
func normalize(scale float64, mean, deviation [3]float64) step {
	return func(l *layout) error {
		for c := range 3 {
			l.scale[c] *= scale / deviation[c]
			l.shift[c] = (l.shift[c]*scale - mean[c]) / deviation[c]
			l.padding[c] = (l.padding[c]*scale - mean[c]) / deviation[c]
		}
		return nil
	}
}

func pad(fill [3]float64, to func(image.Point) image.Point) step {
	return func(l *layout) error {
		room := to(l.room)
		if room.X < l.room.X || room.Y < l.room.Y {
			return errorf(paddle.ErrBadInput, "the picture is %d x %d where the model pads it to %d x %d", l.room.X, l.room.Y, room.X, room.Y)
		}
		if room != l.room {
			l.room, l.padding = room, fill
		}
		return nil
	}
}

func always(size image.Point) func(image.Point) image.Point {
	return func(image.Point) image.Point { return size }
}
