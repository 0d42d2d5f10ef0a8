package paddle

// #include "coracle.h"
import "C"

import (
	"context"
	"runtime"
	"slices"
	"unsafe"

	"github.com/coracle-engine/coracle/go/internal/native"
)

// Model is a loaded model, safe for any number of goroutines. As many runs proceed at once as the process has cores,
// each with working memory of its own that later runs reuse; further callers wait their turn.
type Model struct {
	handle          *C.coracle_model
	sessions        *native.Pool[*session]
	inputs, outputs []TensorInfo
	precision       string
	cleanup         runtime.Cleanup
}

func newModel(handle *C.coracle_model, err error) (*Model, error) {
	if err != nil {
		return nil, err
	}
	inputs, outputs := describePorts(handle)
	m := &Model{handle: handle, inputs: inputs, outputs: outputs, precision: C.GoString(C.coracle_model_precision(handle))}
	m.sessions = native.NewPool(func() (*session, error) { return newSession(handle, inputs) }, func(idle []*session) {
		for _, s := range idle {
			s.close()
			C.coracle_session_destroy(s.handle)
		}
		C.coracle_model_close(handle)
	})
	m.cleanup = runtime.AddCleanup(m, (*native.Pool[*session]).Close, m.sessions)
	return m, nil
}

// Inputs describes the inputs, in the order in which [Model.Run] takes them.
func (m *Model) Inputs() []TensorInfo { return cloneInfos(m.inputs) }

// Outputs describes the outputs, in the order in which [Model.Run] returns them.
func (m *Model) Outputs() []TensorInfo { return cloneInfos(m.outputs) }

// Precision is "float32" or "reduced". Where reduced precision was asked for and cannot be had in full, the reason follows.
func (m *Model) Precision() string { return m.precision }

func cloneInfos(infos []TensorInfo) []TensorInfo {
	infos = slices.Clone(infos)
	for i := range infos {
		infos[i].Shape = slices.Clone(infos[i].Shape)
	}
	return infos
}

// Run computes the outputs. Inputs go by position, or by name where they have one; they are read in place, and only
// during the call. An output of any model may be an input: it goes by position unless there is an input of its name.
// Shapes may change on every run. When ctx ends, the run stops within a step.
func (m *Model) Run(ctx context.Context, inputs ...*Tensor) ([]*Tensor, error) {
	outputs := make([]*Tensor, len(m.outputs))
	if err := m.RunInto(ctx, outputs, inputs...); err != nil {
		return nil, err
	}
	return outputs, nil
}

// RunInto is [Model.Run] for a caller that reuses memory. It needs an entry in outputs for each of the model's. A nil
// entry gets a new tensor; any other is overwritten, and keeps its memory if that is large enough. An output may also be an
// input, as a decoder's state is. A failed run leaves the outputs as they were.
func (m *Model) RunInto(ctx context.Context, outputs []*Tensor, inputs ...*Tensor) error {
	return m.run(ctx, outputs, inputs, false)
}

// RunBound is [Model.RunInto] without the copy: the outputs are bound to the run, which writes straight into their memory
// wherever the sizes are known before it. A tensor that proves too small gets new memory, at the cost of one copy. No two
// outputs may share memory, and a run that fails may have overwritten their elements.
func (m *Model) RunBound(ctx context.Context, outputs []*Tensor, inputs ...*Tensor) error {
	return m.run(ctx, outputs, inputs, true)
}

func (m *Model) run(ctx context.Context, outputs, inputs []*Tensor, bound bool) error {
	if len(outputs) != len(m.outputs) {
		return errorf(ErrInvalidArgument, "there is room for %d outputs, and the model has %d", len(outputs), len(m.outputs))
	}
	s, err := m.acquire(ctx)
	if err != nil {
		return err
	}
	defer m.sessions.Release(s)
	native.JoinSession(ctx, unsafe.Pointer(s.handle))
	if bound {
		defer func() {
			for i := range outputs {
				s.unbindOutput(i)
			}
		}()
		for i, output := range outputs {
			if output == nil {
				continue
			}
			if err := s.bindOutput(i, output.data); err != nil {
				return err
			}
		}
	}
	if err := s.run(ctx, inputs); err != nil {
		return err
	}
	if err := native.Charge(ctx, s.outputBytes()); err != nil {
		return err
	}
	for i, output := range outputs {
		if output == nil {
			outputs[i] = new(Tensor)
		}
		outputs[i].name, outputs[i].namedByRun = m.outputs[i].Name, true
		s.takeOutput(i, outputs[i])
	}
	return nil
}

// Trim returns the working memory of past runs to the system, and says how many bytes that was. Runs in progress keep
// theirs.
func (m *Model) Trim() int64 {
	var freed int64
	m.sessions.EachIdle(func(s *session) { freed += int64(C.coracle_session_trim(s.handle)) })
	return freed
}

// Close waits for the runs in progress and frees the model. Runs that have not begun fail with [ErrClosed].
// It may be called more than once, and the error is always nil.
func (m *Model) Close() error {
	m.cleanup.Stop()
	m.sessions.Close()
	return nil
}

func (m *Model) acquire(ctx context.Context) (*session, error) {
	s, err := m.sessions.Acquire(ctx)
	if _, ours := err.(*Error); err != nil && !ours {
		err = errorOfKind(err)
	}
	return s, err
}
