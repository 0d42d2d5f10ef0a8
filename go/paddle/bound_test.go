package paddle_test

import (
	"context"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/kernel"
	"github.com/coracle-engine/coracle/go/paddle"
)

func succeed(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func view[T paddle.Element](t testing.TB, tensor *paddle.ZeroCopyTensor) []T {
	t.Helper()
	return fixture.Must(paddle.View[T](tensor))(t)
}

// bound opens a model, and binds a new tensor to each of its inputs and outputs.
func bound(t testing.TB, folder string) (p *paddle.Predictor, inputs, outputs []*paddle.ZeroCopyTensor) {
	t.Helper()
	config := paddle.NewAnalysisConfig()
	config.SetModel(folder, "")
	p = fixture.Must(paddle.OpenPredictor(config))(t)
	t.Cleanup(func() { p.Close() })
	inputs, outputs = p.GetInputTensors(), p.GetOutputTensors()
	for _, input := range inputs {
		succeed(t, p.BindInput(input))
	}
	for _, output := range outputs {
		succeed(t, p.BindOutput(output))
	}
	return p, inputs, outputs
}

// witnessed writes a model with the outputs relu(x) and witness(x, relu(x)). The witness notes where it finds its two
// inputs, and fails if x begins with 13.
func witnessed(t *testing.T) (folder string, addresses *[2]*float32) {
	addresses = new([2]*float32)
	succeed(t, kernel.Register("witness", func(x, y kernel.Tensor[float32]) (kernel.Tensor[float32], error) {
		*addresses = [2]*float32{&x.Data[0], &y.Data[0]}
		if x.Data[0] == 13 {
			return x, io.ErrNoProgress
		}
		return x, nil
	}))
	operator := func(id int, kind, name, operands string) string {
		return fmt.Sprintf(`{"#":"1.%s","A":[{"N":"name","AT":{"D":%q}},{"N":"col","AT":{"D":%d}}],"I":[%s],`+
			`"O":[{"%%":%d,"TT":{"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[-1]]}}]}`, kind, name, id%2, operands, id)
	}
	folder = t.TempDir()
	fixture.Write(t, fmt.Sprintf(`{"base_code":{"magic":"pir","version":3},"program":{"regions":[{"blocks":[{"ops":[%s,%s,%s,%s,%s]}]}]}}`,
		operator(1, "data", "x", ""), operator(2, "relu", "", `{"%":1}`), operator(3, "witness", "", `{"%":1},{"%":2}`),
		operator(4, "fetch", "y", `{"%":2}`), operator(5, "fetch", "z", `{"%":3}`)), folder, "inference.json")
	return folder, addresses
}

func TestOperatorsUseBoundTensorsAtTheirOwnAddresses(t *testing.T) {
	folder, addresses := witnessed(t)
	p, inputs, outputs := bound(t, folder)
	for _, round := range []struct {
		count int32
		fits  bool
	}{{100, false}, {100, true}, {7, true}, {5000, false}, {5000, true}} {
		x := make([]float32, round.count)
		succeed(t, paddle.SetSlice(inputs[0], x, round.count))
		x[0], x[1] = -1, float32(round.count)
		succeed(t, p.Run(t.Context()))
		y := view[float32](t, outputs[0])
		equal(t, []bool{addresses[0] == &x[0], addresses[1] == &y[0]}, []bool{true, round.fits})
		equal(t, []any{len(y), y[0], y[1]}, []any{len(x), float32(0), x[1]})
	}

	// Arrays beside a Go pointer, which cgo refuses unless it is shown only the elements.
	request := &struct {
		name *string
		x, y [4]float32
	}{name: new(string), x: [4]float32{-1, 2, -3, 4}}
	succeed(t, paddle.SetSlice(inputs[0], request.x[:], 4), paddle.SetSlice(outputs[0], request.y[:], 4), p.Run(t.Context()))
	equal(t, *addresses == [2]*float32{&request.x[0], &request.y[0]}, true)
	equal(t, request.y, [4]float32{0, 2, 0, 4})

	succeed(t, p.SetInput(inputs[0]), p.Run(t.Context()))
	equal(t, addresses[0] == &request.x[0], false)
	request.x[0] = 13
	succeed(t, p.BindInput(inputs[0]))
	failsWith(t, p.Run(t.Context()), io.ErrNoProgress)
	failsWith(t, errorOf(paddle.View[float32](outputs[0])), paddle.ErrInvalidArgument, "no value")
}

func TestRunBoundWritesInPlaceAndRunIntoDoesNot(t *testing.T) {
	folder, addresses := witnessed(t)
	model, x, y := open(t, folder), []float32{-1, 2}, []float32{7, 7}
	input := fixture.Must(paddle.NewTensor(x, 2))(t)
	outputs := []*paddle.Tensor{fixture.Must(paddle.NewTensor(y, 1, 2))(t), nil}
	succeed(t, model.RunBound(t.Context(), outputs, input))
	equal(t, *addresses == [2]*float32{&x[0], &y[0]}, true)
	equal(t, []any{outputs[0].Value(), outputs[1].Value()}, []any{[]float32{0, 2}, x})

	x[0] = 13
	failsWith(t, model.RunInto(t.Context(), outputs, input), io.ErrNoProgress)
	equal(t, y, []float32{0, 2})
	failsWith(t, model.RunBound(t.Context(), []*paddle.Tensor{outputs[0], outputs[0]}, input), paddle.ErrInvalidArgument, "overlaps")
	succeed(t, model.RunBound(t.Context(), outputs, outputs[0]))
	equal(t, outputs[1].Value(), []float32{0, 2})
	succeed(t, model.RunBound(t.Context(), outputs, tensor(t, []float32{1, -2, 3})))
	equal(t, []any{outputs[0].Value(), y}, []any{[]float32{1, 0, 3}, []float32{0, 2}})
}

func TestASteadyRequestAllocatesNothing(t *testing.T) {
	for name, ctx := range map[string]context.Context{"background": context.Background(), "cancellable": t.Context()} {
		p, inputs, outputs := bound(t, fixture.Model("words"))
		ids, offsets := []int64{2, 1, 0}, []uint{0, 2, 3}
		model, input := open(t, fixture.Model("linear")), tensor(t, [][]float32{{1, 1}})
		results := make([]*paddle.Tensor, 1)
		var sums []float32
		request := func() {
			inputs[0].SetLod(offsets)
			succeed(t, paddle.SetSlice(inputs[0], ids, 3, 1), p.Run(ctx), model.RunBound(ctx, results, input))
			sums, _ = paddle.View[float32](outputs[1])
		}
		request()
		request()
		if count := testing.AllocsPerRun(100, request); count > 0 {
			t.Errorf("under a %s context, a request makes %v allocations", name, count)
		}
		equal(t, []any{sums, outputs[0].Lod()}, []any{[]float32{6, 8, 0, 1}, offsets})
	}
}

func TestAPredictorStopsWithItsContextAndCanBeClonedMeanwhile(t *testing.T) {
	p, inputs, outputs := bound(t, fixture.Model("counter"))
	limit := []int64{3}
	ctx, cancel := context.WithCancel(t.Context())
	succeed(t, paddle.SetSlice(inputs[0], limit, 1), p.Run(ctx), p.Run(ctx))
	limit[0] = 1 << 60
	go func() {
		time.Sleep(20 * time.Millisecond)
		clone, err := p.Clone()
		equal(t, []error{err, clone.Close()}, []error{nil, nil})
		cancel()
	}()
	failsWith(t, p.Run(ctx), context.Canceled)
	failsWith(t, p.Run(ctx), context.Canceled)
	limit[0] = 5
	succeed(t, p.Run(t.Context()), p.Close())
	equal(t, view[int64](t, outputs[0]), limit)
	for _, err := range []error{p.Run(t.Context()), p.BindInput(inputs[0]), p.GetOutput(outputs[0]), errorOf(p.Clone())} {
		failsWith(t, err, paddle.ErrClosed)
	}
}

func TestAnOutputIsCopiedIntoABorrowedSliceThatFits(t *testing.T) {
	p, inputs, outputs := bound(t, fixture.Model("linear"))
	p.Unbind(outputs[0])
	y := make([]float32, 4)[1:] // aligned for float32, and no further
	succeed(t, paddle.SetSlice(inputs[0], []float32{1, 1}, 1, 2), paddle.SetSlice(outputs[0], y, 3))
	succeed(t, p.Run(t.Context()), p.GetOutput(outputs[0]))
	equal(t, y, []float32{15, 27, 39})
}

func TestTheErrorExplainsALostShape(t *testing.T) {
	p, inputs, outputs := bound(t, fixture.Model("linear"))
	x := inputs[0]
	x.Reshape([]int32{1, 2})
	x.SetValue([]float32{1, 1})
	for _, err := range []error{p.Run(t.Context()), p.SetInput(x), p.Run(t.Context())} {
		failsWith(t, err, paddle.ErrBadInput, "rank 1", `"x" was reshaped to [1 2], and then SetValue`, "SetSlice")
	}
	failsWith(t, p.SetInput(x), paddle.ErrBadInput)
	x.Reshape([]int32{1, 2})
	succeed(t, p.SetInput(x), p.Run(t.Context()))
	equal(t, view[float32](t, outputs[0]), []float32{15, 27, 39})
}

func TestViewsAndSlicesAreChecked(t *testing.T) {
	p, inputs, outputs := bound(t, fixture.Model("words"))
	ids := inputs[0]
	failsWith(t, errorOf(paddle.View[float32](ids)), paddle.ErrInvalidArgument, "no value")
	failsWith(t, paddle.SetSlice(ids, []int64{1, 2}, 3), paddle.ErrBadInput, "2 elements")
	failsWith(t, paddle.SetSlice(nil, []int64{1}), paddle.ErrInvalidArgument)
	failsWith(t, ids.Set([][]int64{{1}, {}}), paddle.ErrBadInput, "ragged")
	failsWith(t, p.BindInput(outputs[0]), paddle.ErrBadInput, `it has ["ids"]`)
	failsWith(t, p.BindOutput(nil), paddle.ErrInvalidArgument)
	ids.SetLod([]uint{0, 2})
	succeed(t, ids.Set([][]int64{{1}, {2}}), p.Run(t.Context()))
	failsWith(t, errorOf(paddle.View[int32](ids)), paddle.ErrInvalidArgument, "holds int64, not int32")
	ids.Reshape([]int32{3, 1})
	failsWith(t, errorOf(paddle.View[int64](ids)), paddle.ErrInvalidArgument, "too few")
	failsWith(t, p.Run(t.Context()), paddle.ErrBadInput, "needs 24 bytes")
	ids.Reshape(make([]int32, 10))
	failsWith(t, p.Run(t.Context()), paddle.ErrBadInput, "over 9 dimensions")
	ids.Rename("ids\x00x")
	ids.Reshape([]int32{2, 1})
	failsWith(t, p.SetInput(ids), paddle.ErrBadInput, "no input")
	equal(t, fmt.Sprint(paddle.FLOAT32, paddle.INT32, paddle.INT64, paddle.UINT8, paddle.UNKDTYPE), "float32 int32 int64 uint8 unknown")
}

func TestUnclosedObjectsStayLevel(t *testing.T) {
	const rows = 1_400_000 // whose outputs take 16 MiB
	source, inputs, _ := bound(t, fixture.Model("linear"))
	x := make([]float32, 2*rows)
	succeed(t, paddle.SetSlice(inputs[0], x, rows, 2))
	t.Run("Predictor", func(t *testing.T) {
		fixture.StaysLevel(t, native.Footprint, func() {
			clone := fixture.Must(source.Clone())(t)
			succeed(t, clone.BindInput(inputs[0]), clone.Run(t.Context()))
		})
	})
	t.Run("Model", func(t *testing.T) {
		input, outputs := fixture.Must(paddle.NewTensor(x, rows, 2))(t), make([]*paddle.Tensor, 1)
		fixture.StaysLevel(t, native.Footprint, func() {
			succeed(t, fixture.Must(paddle.Open(fixture.Model("linear")))(t).RunInto(t.Context(), outputs, input))
		})
	})
}
