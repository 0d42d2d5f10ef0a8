package serving

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/paddle"
)

// pollEvery is how often a request that waits for memory looks again. The engine tells nobody when it frees some.
const pollEvery = 50 * time.Millisecond

var (
	errNoRoom   = &paddle.Error{Kind: paddle.ErrOutOfMemory, Message: "the memory budget has no room"}
	errNoMemory = Failf(http.StatusTooManyRequests, "other requests hold the memory that this one needs; try again shortly")
)

// Work waits for a worker, and does what takes processor time or much memory. The time limit counts for each call.
//
// What a job needs shows only as it runs. So a job that finds no room is undone and tried again: in the spare memory, which
// is enough if it is small, and then with a claim on all the rest. It must therefore be safe to repeat. What it charged to its
// context stays counted until the next job, or until [Exchange.Keep].
func (x *Exchange) Work(job func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(x.Request.Context(), x.Core.Timeout)
	defer cancel()
	m := x.Core.memory
	x.patience = x.Core.IOTimeout
	if !m.isClaimed() {
		if err := x.attempt(ctx, m.main, job); err != errNoRoom {
			return err
		}
	}
	err := x.attempt(ctx, m.spare, job)
	if used := m.spare.Used(); err == errNoRoom {
		if m.trim(); m.spare.Used() < used {
			err = x.attempt(ctx, m.spare, job)
		}
	}
	if err != errNoRoom {
		return err
	} else if !x.holdBody(m.main, x.body.bytes) {
		return errNoMemory
	}
	select {
	case m.claim <- struct{}{}:
		defer func() { <-m.claim }()
		return x.attemptWithClaim(ctx, job)
	case <-ctx.Done():
		return whileWaiting(ctx, errNoMemory)
	}
}

func whileWaiting(ctx context.Context, timedOut error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return timedOut
	}
	return ctx.Err()
}

// attemptWithClaim tries whenever others have given some of main back, until only bodies are left in it. Those wait for the claim.
func (x *Exchange) attemptWithClaim(ctx context.Context, job func(context.Context) error) error {
	m := x.Core.memory
	little := m.total / 64
	for {
		m.reclaim(true)
		before, bodies := m.main.Used(), m.bodyBytes()
		switch err := x.attempt(ctx, m.main, job); {
		case err != errNoRoom:
			return err
		case before-x.body.bytes < little:
			return Failf(http.StatusRequestEntityTooLarge, "the request needs more memory than the server's budget of %d MiB leaves for it", x.Core.MemoryBudget>>20)
		case before-bodies < little && !x.Core.queue.endStalled():
			return errNoMemory
		}
		for start := time.Now(); m.main.Used() > before-little/2; m.trim() {
			select {
			case <-time.After(pollEvery):
			case <-ctx.Done():
				return whileWaiting(ctx, errNoMemory)
			}
			if isFreeing := x.Core.queue.endStalled(); !isFreeing && time.Since(start) > stalledAfter && m.main.Used()-m.bodyBytes() < little {
				break
			}
		}
	}
}

// attempt gives errNoRoom only if this budget refused, and not for a model's own limit.
func (x *Exchange) attempt(ctx context.Context, from *native.Budget, job func(context.Context) error) error {
	x.Keep(0)
	select {
	case x.Core.queue.turns <- struct{}{}:
		defer func() { <-x.Core.queue.turns }()
	case <-ctx.Done():
		return whileWaiting(ctx, Failf(http.StatusServiceUnavailable, "no worker came free within the server's time limit"))
	}
	x.Core.memory.measure()
	x.results.from = from
	refusals := from.Refusals()
	err := job(native.WithAccount(ctx, native.Account{Budget: from, Take: x.charge}))
	if err != nil {
		x.Keep(0)
	}
	if errors.Is(err, paddle.ErrOutOfMemory) && from.Refusals() > refusals {
		return errNoRoom
	}
	return err
}

func (x *Exchange) charge(bytes int64) error {
	m := x.Core.memory
	if !m.resize(&x.results, max(x.results.bytes+bytes, 0)) {
		return errNoRoom
	} else if -bytes > m.total/32 { // the run that follows may need it
		m.collect()
	}
	return nil
}

// Keep gives back all but so many bytes of what the latest job charged.
func (x *Exchange) Keep(bytes int64) { x.Core.memory.resize(&x.results, min(bytes, x.results.bytes)) }
