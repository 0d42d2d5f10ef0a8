package vision

import (
	"context"
	"image"
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/paddle"
)

// network is a model that takes one picture, with its preprocessing and the names of its classes.
type network struct {
	model  *paddle.Model
	inputs []paddle.TensorInfo
	steps  []step
	labels []string

	instructionSet string
}

func (n *network) open(f *folder, list []parameters, parse func(*parameters) (step, error), options []paddle.Option) (err error) {
	if n.steps, err = parseSteps(list, parse); err != nil {
		return within(f.yamlName, err)
	}
	n.instructionSet = native.Apply(options).InstructionSet
	if n.model, err = paddle.Open(f.model, append(slices.Clone(options), WithFS(f.fsys))...); err != nil {
		return err
	}
	n.inputs = n.model.Inputs()
	pictures := slices.DeleteFunc(slices.Clone(n.inputs), isSizeInput)
	if len(pictures) > 1 {
		_ = n.model.Close()
		return errorf(paddle.ErrUnsupported, "%s: the model takes both %q and %q, and only one picture can be given", f.path, pictures[0].Name, pictures[1].Name)
	}
	return nil
}

func isSizeInput(input paddle.TensorInfo) bool {
	return slices.Contains([]string{"im_shape", "scale_factor", "im_size", "im_info"}, input.Name)
}

// sizeInput gives what PaddleDetection's models ask for, so that they can give boxes in the picture's coordinates.
func (l *layout) sizeInput(input paddle.TensorInfo) (*paddle.Tensor, error) {
	scale := l.placement().scale
	height, width := float32(l.picture.Y), float32(l.picture.X)
	switch {
	case input.Name == "im_size":
		return paddle.NewTensor([]int32{int32(l.picture.Y), int32(l.picture.X)}, 1, 2)
	case input.Name == "im_info":
		return paddle.NewTensor([]float32{float32(l.room.Y), float32(l.room.X), float32(scale[0])}, 1, 3)
	case input.Name == "scale_factor" && slices.Contains(input.Shape, 4): // 1.x
		return paddle.NewTensor(slices.Repeat([]float32{float32(scale[0]), float32(scale[1])}, 2), 1, 4)
	case input.Name == "scale_factor":
		return paddle.NewTensor([]float32{float32(scale[1]), float32(scale[0])}, 1, 2)
	case slices.Contains(input.Shape, 3): // im_shape of 1.x
		return paddle.NewTensor([]float32{height, width, 1}, 1, 3)
	}
	shown := func(side float32, axis int) float32 { return float32(math.Round(float64(side) * scale[axis])) }
	return paddle.NewTensor([]float32{shown(height, 1), shown(width, 0)}, 1, 2)
}

// run gives at least one output.
func (n *network) run(ctx context.Context, picture image.Image) ([]*paddle.Tensor, *layout, error) {
	if err := checkPicture(picture); err != nil {
		return nil, nil, err
	}
	l, err := layOut(n.steps, picture.Bounds().Size())
	if err != nil {
		return nil, nil, err
	}
	const bytesOfAPixel = 3 * 4
	if err := native.Charge(ctx, bytesOfAPixel*int64(l.room.X)*int64(l.room.Y)); err != nil {
		return nil, nil, err
	}
	inputs := make([]*paddle.Tensor, len(n.inputs))
	for i, input := range n.inputs {
		if isSizeInput(input) {
			inputs[i], err = l.sizeInput(input)
		} else {
			inputs[i], err = l.tensor(picture, n.instructionSet)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	outputs, err := n.model.Run(ctx, inputs...)
	if err == nil && len(outputs) == 0 {
		err = errorf(paddle.ErrBadModel, "the model has no outputs")
	}
	return outputs, l, err
}

// Trim gives back the working memory that no call is using. It grows again as it is needed.
func (n *network) Trim() { n.model.Trim() }

func unexpectedOutput(output *paddle.Tensor, wanted string) error {
	return errorf(paddle.ErrUnsupported, "the model's output %q is %v of shape %v, and not %s", output.Name(), output.DType(), output.Shape(), wanted)
}
