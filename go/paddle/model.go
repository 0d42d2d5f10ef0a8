package paddle

// #include "coracle.h"
import "C"

import (
	"context"
	"runtime"
	"slices"
	"sync"
)

// Model is a loaded model, safe for any number of goroutines. As many runs proceed at once as the process has cores,
// each with working memory of its own that later runs reuse; further callers wait their turn.
type Model struct {
	*sessions
	inputs, outputs []TensorInfo
	cleanup         runtime.Cleanup
}

// sessions owns a model's C memory. It is apart from Model so that a cleanup can hold it.
type sessions struct {
	handle  *C.coracle_model
	turns   chan struct{} // holds a token for each run in progress
	closing chan struct{}
	once    sync.Once

	mutex sync.Mutex
	idle  []*session
}

func newModel(handle *C.coracle_model, err error) (*Model, error) {
	if err != nil {
		return nil, err
	}
	m := &Model{sessions: &sessions{handle: handle, turns: make(chan struct{}, C.coracle_cpu_count()), closing: make(chan struct{})}}
	m.inputs, m.outputs = describePorts(handle)
	m.cleanup = runtime.AddCleanup(m, (*sessions).close, m.sessions)
	return m, nil
}

// Inputs describes the inputs, in the order in which [Model.Run] takes them.
func (m *Model) Inputs() []TensorInfo { return cloneInfos(m.inputs) }

// Outputs describes the outputs, in the order in which [Model.Run] returns them.
func (m *Model) Outputs() []TensorInfo { return cloneInfos(m.outputs) }

func cloneInfos(infos []TensorInfo) []TensorInfo {
	infos = slices.Clone(infos)
	for i := range infos {
		infos[i].Shape = slices.Clone(infos[i].Shape)
	}
	return infos
}

// Run computes the outputs. Inputs go by position, or by name where they have one; they are read in place, and only
// during the call. Shapes may change on every run. When ctx ends, the run stops at its next step.
func (m *Model) Run(ctx context.Context, inputs ...*Tensor) ([]*Tensor, error) {
	outputs := make([]*Tensor, len(m.outputs))
	if err := m.RunInto(ctx, outputs, inputs...); err != nil {
		return nil, err
	}
	return outputs, nil
}

// RunInto is [Model.Run] for a caller that reuses memory. It needs an entry in outputs for each of the model's. A nil
// entry gets a new tensor; any other is overwritten, and keeps its memory if that is large enough. A failed run leaves
// them as they were.
func (m *Model) RunInto(ctx context.Context, outputs []*Tensor, inputs ...*Tensor) error {
	if len(outputs) != len(m.outputs) {
		return errorf(ErrInvalidArgument, "there is room for %d outputs, and the model has %d", len(outputs), len(m.outputs))
	}
	s, err := m.acquire(ctx)
	if err != nil {
		return err
	}
	defer m.release(s)
	if err := s.run(ctx, inputs); err != nil {
		return err
	}
	for i, output := range outputs {
		if output == nil {
			outputs[i] = new(Tensor)
		}
		outputs[i].name = m.outputs[i].Name
		s.copyOutput(i, outputs[i])
	}
	return nil
}

// Trim returns the working memory of past runs to the system, and says how many bytes that was. Runs in progress keep
// theirs.
func (m *Model) Trim() int64 {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var freed int64
	for _, s := range m.idle {
		freed += int64(C.coracle_session_trim(s.handle))
	}
	return freed
}

// Close waits for the runs in progress and frees the model. Runs that have not begun fail with [ErrClosed].
// It may be called more than once, and the error is always nil.
func (m *Model) Close() error {
	m.cleanup.Stop()
	m.close()
	return nil
}

func (p *sessions) close() {
	p.once.Do(func() {
		close(p.closing)
		for range cap(p.turns) {
			p.turns <- struct{}{}
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		for _, s := range p.idle {
			C.coracle_session_destroy(s.handle)
		}
		p.idle = nil
		C.coracle_model_close(p.handle)
	})
}

func (m *Model) acquire(ctx context.Context) (*session, error) {
	select {
	case <-m.closing:
		return nil, errorOfKind(ErrClosed)
	default:
	}
	if err := ctx.Err(); err != nil {
		return nil, errorOfKind(err)
	}
	select {
	case m.turns <- struct{}{}:
	case <-m.closing:
		return nil, errorOfKind(ErrClosed)
	case <-ctx.Done():
		return nil, errorOfKind(ctx.Err())
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if last := len(m.idle) - 1; last >= 0 { // the latest, so that a lone caller keeps one arena warm
		s := m.idle[last]
		m.idle = m.idle[:last]
		return s, nil
	}
	s, err := newSession(m.handle, m.inputs)
	if err != nil {
		<-m.turns
	}
	return s, err
}

func (m *Model) release(s *session) {
	m.mutex.Lock()
	m.idle = append(m.idle, s)
	m.mutex.Unlock()
	<-m.turns
}
