package vision

import (
	"context"
	"image"
	"strconv"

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

func (n *network) open(model string, f *folder, list []parameters, parse func(*parameters) (step, error), options []paddle.Option) (err error) {
	if n.steps, err = parseSteps(list, parse); err != nil {
		return within(f.yamlName, err)
	}
	n.instructionSet = native.Apply(options).InstructionSet
	if n.model, err = paddle.Open(model, options...); err == nil {
		n.inputs = n.model.Inputs()
	}
	return err
}

// run also gives PaddleDetection's models the sizes that they ask for. There is at least one output.
func (n *network) run(ctx context.Context, picture image.Image) ([]*paddle.Tensor, *layout, error) {
	if err := checkPicture(picture); err != nil {
		return nil, nil, err
	}
	size := picture.Bounds().Size()
	l, err := layOut(n.steps, size)
	if err != nil {
		return nil, nil, err
	}
	inputs := make([]*paddle.Tensor, len(n.inputs))
	for i, input := range n.inputs {
		height, width := float32(l.resized.Y), float32(l.resized.X)
		switch input.Name {
		case "im_shape":
			inputs[i], err = paddle.NewTensor([]float32{height, width}, 1, 2)
		case "scale_factor":
			inputs[i], err = paddle.NewTensor([]float32{height / float32(size.Y), width / float32(size.X)}, 1, 2)
		default:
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

func (n *network) label(class int) string {
	if class < len(n.labels) {
		return n.labels[class]
	}
	return strconv.Itoa(class)
}

func unexpectedOutput(output *paddle.Tensor, wanted string) error {
	return errorf(paddle.ErrUnsupported, "the model's output %q is %v of shape %v, and not %s", output.Name(), output.DType(), output.Shape(), wanted)
}
