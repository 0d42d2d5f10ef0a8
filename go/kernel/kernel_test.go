package kernel_test

import (
	"errors"
	"io"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/kernel"
	"github.com/coracle-engine/coracle/go/paddle"
)

type floats = kernel.Tensor[float32]

func register(t *testing.T, operator string, function any) {
	t.Helper()
	if err := kernel.Register(operator, function); err != nil {
		t.Fatal(err)
	}
}

func TestAKernelReplacesABuiltInOneAndMayFail(t *testing.T) {
	register(t, "matmul", func(x, w floats, a struct {
		TransposeX bool
		Flipped    bool `paddle:"transpose_y"`
	}) (floats, error) {
		switch x.Data[0] {
		case 1:
			return x, io.ErrNoProgress
		case 2:
			return floats{Data: x.Data[:99]}, nil
		case 3:
			return x, nil
		case 4:
			return floats{Shape: []int{1, 3}}, nil
		}
		fixture.Equal(t, a.TransposeX, false)
		fixture.Equal(t, a.Flipped, false)
		return floats{Data: w.Data[3:], Shape: []int{1, 3}, LoD: x.LoD}, nil
	})
	for _, name := range []string{"linear", "linear-protobuf"} {
		model := fixture.Must(paddle.Open(fixture.Model(name)))(t)
		defer model.Close()
		run := func(x float32) ([]*paddle.Tensor, error) {
			return model.Run(t.Context(), fixture.Must(paddle.NewTensor([]float32{x, 0}, 1, 2))(t).WithLoD([]int{0, 1}))
		}
		for x, part := range map[float32]string{1: "no data or error", 2: "the kernel panicked", 3: "shape [1, 2], and it must have [1, 3]", 4: "0 elements"} {
			_, err := run(x)
			if fixture.FailsWith(t, err, part); errors.Is(err, io.ErrNoProgress) != (x == 1) {
				t.Errorf("for %v, the kind is wrong: %v", x, err)
			}
		}
		got := fixture.Must(run(0))(t)[0]
		fixture.Equal(t, got.Value(), [][]float32{{14, 25, 36}})
		fixture.Equal(t, got.LoD(), [][]int{{0, 1}})
	}
	register(t, "matmul", func(x floats) floats { return x })
	passedOver := fixture.Must(paddle.Open(fixture.Model("linear")))(t) // since the operator has two inputs
	defer passedOver.Close()
	outputs := fixture.Must(passedOver.Run(t.Context(), fixture.Must(paddle.NewTensor([]float32{1, 1}, 1, 2))(t)))(t)
	fixture.Equal(t, outputs[0].Value(), [][]float32{{15, 27, 39}})
}

func TestFunctionsThatCannotBeKernels(t *testing.T) {
	for part, function := range map[string]any{
		"not a function": 3, "parameter 0 is int": func(int) floats { return kernel.Make[float32]() }, "from 1 to 64 outputs": func(floats) error { return nil },
		"field X": func(struct{ X uint8 }) floats { return floats{} }, "result 0 is *": func() *floats { return nil },
	} {
		fixture.FailsWith(t, kernel.Register("any", function), part)
	}
	fixture.FailsWith(t, kernel.Register("", func(x floats) floats { return x }), "operator has no name")
	fixture.FailsWith(t, kernel.SetOrder("", kernel.Order{}), "no name")
	fixture.FailsWith(t, kernel.LoadPlugin("absent.so"), "plug-in absent.so")
}
