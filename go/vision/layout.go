package vision

import (
	"image"
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/paddle"
)

// layout is all of a model's preprocessing for a picture of one size, folded into what the engine does in one pass.
type layout struct {
	picture               image.Point
	warp                  *placement // if set, the picture is first warped to the size `resized`
	resized               image.Point
	kept                  image.Rectangle // of the resized picture
	room                  image.Point     // the input's size: what is kept, and padding
	before                image.Point     // the padding to the left and above
	filter                filter
	unrounded, bgr        bool
	scale, shift, padding [3]float64
}

// placement takes a point p of the picture to p * scale + offset, by axis. Pixels have their centres at whole numbers.
type placement struct{ scale, offset [2]float64 }

func (p placement) invert(axis int, at float64) float64 { return (at - p.offset[axis]) / p.scale[axis] }

// placement says where the picture lies in the input.
func (l *layout) placement() placement {
	p := placement{scale: [2]float64{float64(l.resized.X) / float64(l.picture.X), float64(l.resized.Y) / float64(l.picture.Y)}}
	p = or(l.warp, p)
	p.offset[0] += float64(l.before.X - l.kept.Min.X)
	p.offset[1] += float64(l.before.Y - l.kept.Min.Y)
	return p
}

// A step is one entry of a YAML file's list.
type step func(*layout) error

func layOut(steps []step, size image.Point) (*layout, error) {
	l := &layout{picture: size, resized: size, kept: image.Rectangle{Max: size}, room: size, scale: [3]float64{1, 1, 1}}
	if err := sequence(steps...)(l); err != nil {
		return nil, err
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
		if l.room != l.resized || l.kept.Size() != l.resized || l.warp != nil {
			return errorf(paddle.ErrUnsupported, "resizing after cropping, padding or warping is not implemented")
		}
		l.unrounded = l.unrounded || l.scale != [3]float64{1, 1, 1} // normalised pixels are floats
		l.resized, l.filter = to(l.resized), f
		l.kept, l.room = image.Rectangle{Max: l.resized}, l.resized
		return nil
	}
}

// warp scales and shifts the picture, by linear interpolation, onto a black one of the size that `to` also gives.
func warp(to func(picture image.Point) (placement, image.Point)) step {
	return func(l *layout) error {
		if l.room != l.picture || l.kept.Size() != l.picture || l.warp != nil {
			return errorf(paddle.ErrUnsupported, "warping after another change of size is not implemented")
		}
		p, size := to(l.picture)
		l.warp, l.resized, l.kept, l.room = &p, size, image.Rectangle{Max: size}, size
		return nil
	}
}

// centred puts a point of the picture at the middle of a size, with the same scale on both axes.
func centred(x, y, scale float64, size image.Point) placement {
	return placement{[2]float64{scale, scale}, [2]float64{float64(size.X)/2 - scale*x, float64(size.Y)/2 - scale*y}}
}

// letterbox fits the picture into the middle of a size.
func letterbox(size image.Point, fill [3]float64) step {
	shrink := resize(area, func(from image.Point) image.Point {
		return scaled(from, min(float64(size.X)/float64(from.X), float64(size.Y)/float64(from.Y)))
	})
	return func(l *layout) error {
		err := shrink(l)
		l.room, l.before, l.padding = size, size.Sub(l.resized).Div(2), fill
		return err
	}
}

func reverseChannels(l *layout) error {
	l.bgr = !l.bgr
	for _, numbers := range [][]float64{l.scale[:], l.shift[:], l.padding[:]} {
		slices.Reverse(numbers)
	}
	return nil
}

func sequence(steps ...step) step {
	return func(l *layout) error {
		for _, step := range steps {
			if err := step(l); err != nil {
				return err
			}
		}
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
