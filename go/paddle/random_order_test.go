package paddle_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

// shadowed is a predictor of the model "linear", beside what it should hold.
type shadowed struct {
	*paddle.Predictor
	closed        bool
	input, output *paddle.ZeroCopyTensor // bound
	copied        value
	failed        bool // the last SetInput
	result        value
	taken         bool // the result is in output
}

// value is a copy of a tensor's shape and elements. The zero value stands for none.
type value struct {
	shape    []int32
	elements []float32
}

func valueOf(t *paddle.ZeroCopyTensor) value {
	elements, err := paddle.View[float32](t)
	if err != nil {
		return value{}
	}
	return value{t.Shape(), slices.Clone(elements)}
}

func (v value) suitsLinear() bool { return len(v.shape) == 2 && v.shape[1] == 2 }

func (v value) throughLinear() value {
	y := value{[]int32{v.shape[0], 3}, []float32{}}
	for x := range slices.Chunk(v.elements, 2) {
		y.elements = append(y.elements, x[0]+4*x[1]+10, 2*x[0]+5*x[1]+20, 3*x[0]+6*x[1]+30)
	}
	return y
}

// walk makes random calls on a few predictors and tensors, which it drops and replaces as it goes.
type walk struct {
	*testing.T
	*rand.Rand
	source     *paddle.Predictor
	predictors [2]*shadowed
	tensors    [4]*paddle.ZeroCopyTensor
	views      [8][]float32 // kept after their tensors and predictors have gone
	goodRuns   int
}

func (w *walk) expect(p *shadowed, err error, good bool) bool {
	w.Helper()
	if errors.Is(err, paddle.ErrClosed) != p.closed || (err == nil) != (good && !p.closed) {
		w.Fatalf("got the error %v, where closed is %v and success is %v", err, p.closed, good)
	}
	return err == nil
}

func (w *walk) holds(t *paddle.ZeroCopyTensor, want value) {
	w.Helper()
	if got := valueOf(t); !slices.Equal(got.shape, want.shape) || !slices.Equal(got.elements, want.elements) {
		w.Fatalf("the tensor of shape %v does not hold what was expected, of shape %v", got.shape, want.shape)
	}
}

func (w *walk) fill(t *paddle.ZeroCopyTensor) {
	rows := []int32{0, 1, 3, 12000}[w.IntN(4)]
	x := make([]float32, 1+2*rows)[1:] // aligned for float32, and no further
	for i := range x {
		x[i] = float32((i + w.goodRuns) % 50)
	}
	if w.IntN(4) > 0 {
		succeed(w, paddle.SetSlice(t, x, rows, 2))
	} else {
		t.SetValue(x)
		t.Reshape([]int32{rows, 2})
	}
}

func (w *walk) run(p *shadowed) {
	x := p.copied
	if p.input != nil {
		x = valueOf(p.input)
	}
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	if w.IntN(10) == 0 {
		cancel()
	}
	if w.IntN(10) == 0 {
		go runtime.GC()
	}
	p.result = value{}
	if w.expect(p, p.Run(ctx), x.suitsLinear() && !p.failed && ctx.Err() == nil) {
		p.result = x.throughLinear()
		w.goodRuns++
	}
	p.failed, p.taken = false, p.output != nil && p.result.shape != nil
	if p.output != nil && !p.closed {
		w.holds(p.output, p.result)
	}
}

func (p *shadowed) rebindOutput(t *paddle.ZeroCopyTensor) {
	if p.taken && p.output != t {
		p.taken, p.result = false, value{}
	}
	p.output = t
}

func (w *walk) useAsInput(p *shadowed, t *paddle.ZeroCopyTensor) {
	t.Rename("x")
	if w.IntN(2) == 0 {
		w.expect(p, p.BindInput(t), true)
		p.input, p.copied, p.failed = t, value{}, false
		return
	}
	x := valueOf(t)
	if x.shape != nil && !x.suitsLinear() {
		w.fill(t) // three columns would be taken, and fail only the run
		x = valueOf(t)
	}
	if p.failed = !w.expect(p, p.SetInput(t), x.suitsLinear()); !p.failed {
		p.input, p.copied = nil, x
	}
}

func (w *walk) useAsOutput(p *shadowed, t *paddle.ZeroCopyTensor) {
	t.Rename(p.GetOutputName(0))
	if w.IntN(2) == 0 {
		w.expect(p, p.BindOutput(t), true)
		p.rebindOutput(t)
		return
	}
	want := p.result
	if p.taken {
		want = valueOf(p.output)
	}
	if w.expect(p, p.GetOutput(t), p.result.shape != nil); !p.closed {
		w.holds(t, want)
	}
}

func (w *walk) step() {
	predictor, tensor, kept := &w.predictors[w.IntN(2)], &w.tensors[w.IntN(4)], &w.views[w.IntN(8)]
	p, t := *predictor, *tensor
	switch call := w.IntN(100); {
	case call < 20:
		w.fill(t)
	case call < 45:
		w.run(p)
	case call < 62:
		w.useAsInput(p, t)
	case call < 76:
		w.useAsOutput(p, t)
	case call < 80:
		p.Unbind(t)
		if p.input == t {
			p.input = nil
		}
		if p.output == t {
			p.rebindOutput(nil)
		}
	case call < 88:
		clear(*kept) // which the sanitizer would report if it were freed memory
		*kept, _ = paddle.View[float32](t)
	case call < 92:
		*tensor = paddle.NewZeroCopyTensor()
	case call < 96:
		clone, err := p.Clone()
		if !w.expect(p, err, true) {
			clone = fixture.Must(w.source.Clone())(w)
		}
		*predictor = &shadowed{Predictor: clone} // the old one is left to its finalizer
	case call < 97:
		succeed(w, p.Close())
		p.closed = true
	default:
		runtime.GC()
	}
}

// scripts/test.sh also runs it with GOEXPERIMENT=cgocheck2, and with -asan.
func TestCallsInRandomOrder(t *testing.T) {
	source, _, _ := bound(t, fixture.Model("linear"))
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := &walk{T: t, Rand: rand.New(rand.NewPCG(seed, 16)), source: source}
			for i := range w.predictors {
				w.predictors[i] = &shadowed{Predictor: fixture.Must(source.Clone())(t)}
			}
			for i := range w.tensors {
				w.tensors[i] = paddle.NewZeroCopyTensor()
			}
			for range 3000 {
				w.step()
			}
			if w.goodRuns < 100 {
				t.Errorf("only %d runs succeeded", w.goodRuns)
			}
		})
	}
}
