package server

import (
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"unsafe"
)

// limiter bounds the requests that are inside the server, the bytes of their bodies, and how many of them run.
type limiter struct {
	turns chan struct{} // holds a token for each run in progress
	spare sync.Pool     // of *[]byte, for bodies

	mutex                  sync.Mutex
	requests, mostRequests int
	bytes, mostBytes       int64
}

func newLimiter(c Config) *limiter {
	return &limiter{turns: make(chan struct{}, c.Workers), mostRequests: c.Workers + c.Queue, mostBytes: 8 * c.MaxBodyBytes}
}

// take reports whether there was room. Negative amounts give it back.
func (l *limiter) take(requests int, bytes int64) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.requests+requests > l.mostRequests || l.bytes+bytes > l.mostBytes {
		return false
	}
	l.requests, l.bytes = l.requests+requests, l.bytes+bytes
	return true
}

func (l *limiter) inside() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.requests
}

// hold counts something against the limiter until the exchange ends.
func (x *exchange) hold(requests int, bytes int64) error {
	if !x.server.limiter.take(requests, bytes) {
		return failf(http.StatusTooManyRequests, "the queue is full; try again shortly")
	}
	x.later(func() { x.server.limiter.take(-requests, -bytes) })
	return nil
}

// room gives size bytes, of which the one at offset is aligned for any element type.
func (x *exchange) room(size, offset int64) []byte {
	held, _ := x.server.limiter.spare.Get().(*[]byte)
	if held == nil || int64(len(*held)) < size+8 || int64(len(*held)) > 2*size+4096 {
		held = new([]byte)
		*held = make([]byte, size+size/64+8)
	}
	x.later(func() { x.server.limiter.spare.Put(held) })
	skipped := -(uintptr(unsafe.Pointer(&(*held)[0])) + uintptr(offset)) % 8
	return (*held)[skipped:][:size]
}

func (x *exchange) tooLarge() error {
	return failf(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes", x.server.config.MaxBodyBytes)
}

func bodyFailure(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return failf(http.StatusRequestTimeout, "the body did not arrive in time")
	}
	return badRequest("the body could not be read: %v", err)
}

// readBody admits the request or sheds it, and then reads its body, aligned at an offset. A body is read before the
// request waits for its turn, so a slow client holds no worker and one that leaves is noticed.
func (x *exchange) readBody(aligned int64) (body []byte, err error) {
	size, encoding := x.request.ContentLength, x.request.Header.Get("Content-Encoding")
	if size > x.server.config.MaxBodyBytes {
		return nil, x.tooLarge()
	} else if err := x.hold(1, max(size, 0)); err != nil {
		return nil, err
	}
	x.bodyTouched = true
	var source io.Reader = x.request.Body
	switch encoding {
	case "", "identity":
		if size >= 0 {
			body = x.room(size, aligned)
			if _, err := io.ReadFull(source, body); err != nil {
				return nil, bodyFailure(err)
			}
			return body, nil
		}
	case "gzip":
		source, err = gzip.NewReader(source)
	case "deflate":
		source, err = zlib.NewReader(source)
	default:
		return nil, failf(http.StatusUnsupportedMediaType, "Content-Encoding %q is not gzip or deflate", encoding)
	}
	for err == nil { // its length is not known, so it is counted as it grows
		if len(body) == cap(body) {
			more := min(int64(len(body))+4096, x.server.config.MaxBodyBytes+1-int64(len(body)))
			if err := x.hold(0, more); err != nil {
				return nil, err
			}
			body = append(make([]byte, 0, int64(len(body))+more), body...)
		}
		var n int
		n, err = source.Read(body[len(body):cap(body)])
		if body = body[:len(body)+n]; int64(len(body)) > x.server.config.MaxBodyBytes {
			return nil, x.tooLarge()
		}
	}
	if err != io.EOF {
		return nil, bodyFailure(err)
	}
	return body, nil
}

// inTurn waits for a worker, and does all that takes processor time or much memory.
func (x *exchange) inTurn(work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(x.request.Context(), x.server.config.Timeout)
	defer cancel()
	select {
	case x.server.limiter.turns <- struct{}{}:
		defer func() { <-x.server.limiter.turns }()
		return work(ctx)
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return failf(http.StatusServiceUnavailable, "no worker came free within the server's time limit")
		}
		return ctx.Err()
	}
}
