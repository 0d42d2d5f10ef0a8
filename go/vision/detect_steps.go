package vision

import (
	"cmp"
	"image"
	"slices"

	"github.com/coracle-engine/coracle/go/paddle"
)

// detectorStep reads a step of PaddleDetection, whose sizes have the height first, but for trainsize.
func (s *sideFile) detectorStep(p *parameters) (step, error) {
	switch p.Type {
	case "Resize":
		size, err := p.widthAndHeight(p.TargetSize, "target_size")
		if err = cmp.Or(err, p.refuse("size_divisor")); err != nil {
			return nil, err
		}
		if p.MaxSize != nil || p.UsesOpenCV != nil {
			return s.firstResize(p, size.X)
		}
		f, err := p.filter(linear)
		if or(p.KeepRatio, true) {
			return resize(f, func(from image.Point) image.Point { return fitted(from, size) }), err
		}
		return resize(f, always(image.Pt(size.Y, size.X))), err
	case "LetterBoxResize":
		size, err := p.widthAndHeight(p.TargetSize, "target_size")
		return letterbox(image.Pt(size.Y, size.X), triple{128, 128, 128}), err
	case "WarpAffine":
		return sequence(reverseChannels, warp(p.centreWarp)), nil
	case "TopDownEvalAffine":
		size, err := p.widthAndHeight(p.TrainSize, "trainsize")
		return warp(func(picture image.Point) (placement, image.Point) { return poseWarp(picture, size, p.Unbiased), size }), err
	case "NormalizeImage", "Normalize":
		return p.normalize(1./255, triple{}, triple{1, 1, 1})
	case "PadStride":
		return pad(triple{}, func(size image.Point) image.Point { return roundedUp(size, min(p.Stride, 1<<14)) }), nil
	case "Pad":
		size, err := p.widthAndHeight(p.Size, "size")
		return pad(or(p.Fill, triple{114, 114, 114}), always(image.Pt(size.Y, size.X))), err
	case "Permute":
		if p.given["channel_first"] == false {
			return nil, errorf(paddle.ErrUnsupported, "Permute with channel_first false is not implemented")
		} else if p.ToBGR {
			return reverseChannels, nil
		}
		return nil, nil
	}
	return nil, p.unsupported()
}

// firstResize is that of PaddleDetection 1.x, where the architecture decides whether proportions are kept.
func (s *sideFile) firstResize(p *parameters, target int) (step, error) {
	if !or(p.UsesOpenCV, true) {
		pillowNames := map[string]string{"0": "nearest", "1": "lanczos", "2": "linear", "3": "cubic", "4": "box"}
		p.Interp, p.Backend = cmp.Or(pillowNames[p.Interp], p.Interp), "pil"
	}
	f, err := p.filter(linear)
	longest := int(or(p.MaxSize, 0))
	scaling := resize(f, always(image.Pt(target, target)))
	if longest > 0 && slices.Contains([]string{"RCNN", "RetinaNet", "FCOS", "SOLOv2", "EfficientDet"}, s.Arch) {
		scaling = resize(f, func(from image.Point) image.Point {
			return scaled(from, min(float64(target)/shorter(from), float64(longest)/longer(from)))
		})
	}
	if longest > 0 && p.ImageShape != nil {
		return sequence(scaling, pad(triple{}, always(image.Pt(longest, longest)))), err
	}
	return scaling, err
}

// centreWarp is CenterNet's: the picture is padded on all sides, or else its longer side is scaled to the input's width.
func (p *parameters) centreWarp(picture image.Point) (placement, image.Point) {
	if or(p.KeepsResolution, false) {
		bits := int(or(p.PadBits, 31))
		size := image.Pt((picture.X|bits)+1, (picture.Y|bits)+1)
		middle := picture.Div(2)
		return centred(float64(middle.X), float64(middle.Y), 1, size), size
	}
	size := image.Pt(cmp.Or(int(p.Width), 512), cmp.Or(int(p.Height), 512))
	return centred(float64(picture.X)/2, float64(picture.Y)/2, float64(size.X)/longer(picture), size), size
}

func poseWarp(picture, size image.Point, unbiased bool) placement {
	width, height := float64(picture.X), float64(picture.Y)
	if unbiased {
		return placement{scale: [2]float64{float64(max(size.X-1, 1)) / width, float64(max(size.Y-1, 1)) / height}}
	}
	return centred(width/2, height/2, float64(size.X)/width, size)
}
