package vision

// #include "image/image.h"
import "C"

import (
	"image"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/paddle"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
)

func checkPicture(picture image.Image) error {
	if picture == nil {
		return errorf(paddle.ErrBadInput, "the picture is nil")
	}
	return checkSize(picture.Bounds().Dx(), picture.Bounds().Dy())
}

// viewOf describes a checked picture to the engine, in place if its pixels allow.
func viewOf(arguments *native.Arguments, picture image.Image, flatten func(image.Image) *image.RGBA) (*C.coracle_image, error) {
	size := picture.Bounds().Size()
	var pixels []uint8
	stride, step, format := 0, 4, C.CORACLE_PIXELS_RGBX
	if gray, ok := picture.(*image.Gray); ok {
		pixels, stride, step, format = gray.Pix, gray.Stride, 1, C.CORACLE_PIXELS_GRAY
	} else {
		flat := flatten(picture)
		pixels, stride = flat.Pix, flat.Stride
	}
	if stride < size.X*step || len(pixels) < size.X*step || (len(pixels)-size.X*step)/stride < size.Y-1 {
		return nil, errorf(paddle.ErrBadInput, "the picture's %d bytes do not cover its bounds", len(pixels))
	}
	return &C.coracle_image{
		pixels: (*C.uint8_t)(native.Pinned(arguments, pixels)), width: C.int32_t(size.X), height: C.int32_t(size.Y),
		stride: C.size_t(stride), format: C.coracle_pixel_format(format),
	}, nil
}

type filter = C.cr_filter

const (
	nearest       filter = C.CR_FILTER_NEAREST
	linear        filter = C.CR_FILTER_LINEAR
	cubic         filter = C.CR_FILTER_CUBIC
	area          filter = C.CR_FILTER_AREA
	lanczos       filter = C.CR_FILTER_LANCZOS
	smoothLinear  filter = C.CR_FILTER_SMOOTH_LINEAR
	smoothCubic   filter = C.CR_FILTER_SMOOTH_CUBIC
	smoothLanczos filter = C.CR_FILTER_SMOOTH_LANCZOS
)

// tensor makes the network's input, of shape [1, 3, height, width]. An empty instruction set is the default one.
func (l *layout) tensor(picture image.Image, instructionSet string) (*paddle.Tensor, error) {
	if l.warp != nil {
		picture = warped(picture, *l.warp, l.resized)
	}
	var arguments native.Arguments
	defer arguments.Unpin()
	view, err := viewOf(&arguments, picture, overWhite)
	if err != nil {
		return nil, err
	}
	axis := func(size, first, count, room int) C.cr_resize_axis {
		return C.cr_resize_axis{C.int64_t(size), C.int64_t(first), C.int64_t(count), C.int64_t(room)}
	}
	recipe := C.cr_preprocessing{
		x:      axis(l.resized.X, l.kept.Min.X, l.kept.Dx(), l.room.X),
		y:      axis(l.resized.Y, l.kept.Min.Y, l.kept.Dy(), l.room.Y),
		filter: l.filter, unrounded: C.bool(l.unrounded), bgr: C.bool(l.bgr),
	}
	for c := range 3 {
		recipe.scale[c], recipe.shift[c], recipe.padding[c] = C.float(l.scale[c]), C.float(l.shift[c]), C.float(l.padding[c])
	}
	planes := make([]float32, 3*l.room.X*l.room.Y)
	var (
		failure C.coracle_error
		source  C.cr_image
		scratch C.cr_storage
	)
	arguments.Pin(&failure)
	context := C.cr_image_context{err: &failure}
	defer C.cr_storage_release(&scratch, nil)
	var kernels *C.cr_kernels
	if C.cr_kernels_choose((*C.char)(arguments.Text(instructionSet)), &kernels, &failure) != C.CORACLE_OK {
		return nil, errorFromC(&failure)
	}
	context.kernels = kernels
	if C.cr_image_of(view, &source, &failure) != C.CORACLE_OK ||
		C.cr_image_to_planes(&context, &source, &recipe, (*C.float)(&planes[0]), &scratch) != C.CORACLE_OK {
		return nil, errorFromC(&failure)
	}
	// The engine pads only to the right and below, so moving a plane along takes padding from its end to its start.
	moved := l.before.Y*l.room.X + l.before.X
	for c, size := 0, len(planes)/3; c < 3 && moved > 0; c++ {
		plane := planes[c*size:][:size]
		copy(plane[moved:], plane)
		for i := range moved {
			plane[i] = float32(l.padding[c])
		}
	}
	return paddle.NewTensor(planes, 1, 3, l.room.Y, l.room.X)
}

func warped(picture image.Image, p placement, size image.Point) image.Image {
	from, to := *overWhite(picture), image.NewRGBA(image.Rectangle{Max: size})
	from.Rect = from.Rect.Sub(from.Rect.Min)
	draw.Draw(to, to.Rect, image.Black, image.Point{}, draw.Src)
	// Package draw has the centres of pixels at halves.
	shift := func(axis int) float64 { return p.offset[axis] + 0.5 - p.scale[axis]/2 }
	matrix := f64.Aff3{p.scale[0], 0, shift(0), 0, p.scale[1], shift(1)}
	draw.ApproxBiLinear.Transform(to, matrix, &from, from.Rect, draw.Src, nil)
	return to
}
