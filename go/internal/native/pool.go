package native

import (
	"context"
	"sync"

	"github.com/coracle-engine/coracle/go/internal/status"
)

// Pool lends handles that serve one call at a time. As many are out at once as the process has cores.
type Pool[T any] struct {
	create  func() (T, error)
	destroy func(idle []T)
	turns   chan struct{} // holds a token for each handle that is out
	closing chan struct{}
	once    sync.Once

	mutex sync.Mutex
	idle  []T
}

// NewPool makes handles as they are needed. Close gives them all to destroy.
func NewPool[T any](create func() (T, error), destroy func(idle []T)) *Pool[T] {
	return &Pool[T]{create: create, destroy: destroy, turns: make(chan struct{}, Cores()), closing: make(chan struct{})}
}

// Acquire waits for a turn. The error is the context's, [status.ErrClosed], or that of making a handle.
func (p *Pool[T]) Acquire(ctx context.Context) (handle T, err error) {
	select {
	case <-p.closing:
		return handle, status.ErrClosed
	default:
	}
	if err := ctx.Err(); err != nil {
		return handle, err
	}
	select {
	case p.turns <- struct{}{}:
	case <-p.closing:
		return handle, status.ErrClosed
	case <-ctx.Done():
		return handle, ctx.Err()
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if last := len(p.idle) - 1; last >= 0 { // the latest, so that a lone caller keeps one arena warm
		handle, p.idle = p.idle[last], p.idle[:last]
	} else if handle, err = p.create(); err != nil {
		<-p.turns
	}
	return handle, err
}

// Release takes a handle back.
func (p *Pool[T]) Release(handle T) {
	p.mutex.Lock()
	p.idle = append(p.idle, handle)
	p.mutex.Unlock()
	<-p.turns
}

// EachIdle visits the handles that are not out.
func (p *Pool[T]) EachIdle(visit func(T)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, handle := range p.idle {
		visit(handle)
	}
}

// Close waits for the handles that are out. It may be called more than once.
func (p *Pool[T]) Close() {
	p.once.Do(func() {
		close(p.closing)
		for range cap(p.turns) {
			p.turns <- struct{}{}
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.destroy(p.idle)
		p.idle = nil
	})
}
