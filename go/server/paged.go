package server

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/coracle-engine/coracle/go/internal/serving"
)

// pagedAnswer is written page by page, into a buffer that is sent after each.
type pagedAnswer struct {
	contentType string
	page        func(ctx context.Context, index int) error // it writes nothing if it fails
	failed      func(index int, message string) error
	end         func() error
}

func isPassing(err error) bool {
	status := serving.FailureOf(err).Status
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
}

// workOnPage waits out a shortage once the answer has begun, since the client can then no longer be told to try again.
func (x *exchange) workOnPage(u *upload, job func(context.Context) error) error {
	const pause = 200 * time.Millisecond
	for start := time.Now(); ; time.Sleep(pause) {
		err := x.Work(func(ctx context.Context) error {
			defer u.restIfBusy(x)
			return job(ctx)
		})
		if err == nil || !x.isAnswering || !isPassing(err) || time.Since(start) > x.Core.Timeout {
			return err
		}
	}
}

// eachPage does each page as a job of its own, so that others' requests come between. A page that fails is reported in its
// place, unless it is the only one, or the first and the server is short of something.
func (x *exchange) eachPage(u *upload, out *bytes.Buffer, answer pagedAnswer) error {
	for turn, index := range u.indexes {
		if err := x.workOnPage(u, func(ctx context.Context) error { return answer.page(ctx, index) }); err != nil {
			f := serving.FailureOf(err)
			if len(u.indexes) == 1 || turn == 0 && isPassing(err) || f.Status == serving.StatusClientLeft {
				return err
			} else if err := answer.failed(index, f.Message); err != nil {
				return err
			}
			x.Problem = fmt.Sprintf("page %d: %s", index+1, f.Message)
		}
		size := -1
		if turn == len(u.indexes)-1 {
			if err := answer.end(); err != nil {
				return err
			}
			size = out.Len()
		}
		x.Keep(int64(out.Cap()))
		if turn == 0 {
			x.begin(http.StatusOK, answer.contentType, size)
		}
		if _, err := x.Write(out.Bytes()); err != nil {
			return err
		}
		*out = bytes.Buffer{}
		x.Flush()
	}
	return nil
}
