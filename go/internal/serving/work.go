package serving

import (
	"context"
	"errors"
	"math"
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
		if err := x.attempt(ctx, m.main, false, job); err != errNoRoom {
			return err
		}
	}
	err := x.attemptInSpare(ctx, sharesSpare, job)
	if used := m.spare.Used(); err == errNoRoom {
		if m.trim(); m.spare.Used() < used {
			err = x.attemptInSpare(ctx, sharesSpare, job)
		}
	}
	if err != errNoRoom {
		return err
	}
	if !x.holdBody(m.main, x.body.bytes) { // so it cannot wait for the claim; but another job may have been in its way
		if err := x.attemptInSpare(ctx, ownsSpare, job); err != errNoRoom {
			return err
		}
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

// The weights of a job in memory.spareJobs.
const sharesSpare, ownsSpare = 1, math.MaxInt32

func (x *Exchange) attemptInSpare(ctx context.Context, weight int64, job func(context.Context) error) error {
	m := x.Core.memory
	if m.spareJobs.Acquire(ctx, weight) != nil {
		return whileWaiting(ctx, errNoMemory)
	}
	defer m.spareJobs.Release(weight)
	if weight == ownsSpare {
		m.trim()
	}
	return x.attempt(ctx, m.spare, false, job)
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
	for {
		m.reclaim(true)
		used, bodies, isWhole := m.main.Used(), m.bodyBytes(), m.isMainWhole()
		if err := x.attempt(ctx, m.main, true, job); err != errNoRoom {
			return err
		}
		m.trim()
		wasAlone := max(used, m.main.Used())-x.body.bytes < m.little() && (isWhole || x.Core.queue.inside() == 1)
		if wasAlone {
			return Failf(http.StatusRequestEntityTooLarge, "the request needs more memory than the server's budget of %d MiB leaves for it", x.Core.MemoryBudget>>20)
		}
		if isStalling := x.Core.queue.cutStalled(); used-bodies < m.little() && !isStalling {
			return errNoMemory
		}
		if err := x.awaitLessThan(ctx, used-m.little()/2); err != nil {
			return err
		}
	}
}

// awaitLessThan returns when main holds less, or when nothing is left in it that would go.
func (x *Exchange) awaitLessThan(ctx context.Context, bytes int64) error {
	m := x.Core.memory
	for start := time.Now(); m.main.Used() >= bytes; {
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return whileWaiting(ctx, errNoMemory)
		}
		m.trim()
		isStalling, hasOnlyBodies := x.Core.queue.cutStalled(), m.main.Used()-m.bodyBytes() < m.little()
		if hasOnlyBodies && !isStalling && time.Since(start) > stalledAfter {
			break
		}
	}
	return nil
}

// attempt gives errNoRoom only if this budget refused, and not for a model's own limit.
func (x *Exchange) attempt(ctx context.Context, from *native.Budget, hasClaim bool, job func(context.Context) error) error {
	x.Keep(0)
	select {
	case x.Core.queue.turns <- struct{}{}:
		defer func() { <-x.Core.queue.turns }()
	case <-ctx.Done():
		return whileWaiting(ctx, Failf(http.StatusServiceUnavailable, "no worker came free within the server's time limit"))
	}
	m := x.Core.memory
	if from == m.main && !hasClaim && m.isClaimed() { // since it began to wait
		return errNoRoom
	}
	m.measure()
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
	} else if -bytes > 2*m.little() { // the run that follows may need it
		m.collect()
	}
	return nil
}

// Keep gives back all but so many bytes of what the latest job charged.
func (x *Exchange) Keep(bytes int64) { x.Core.memory.resize(&x.results, min(bytes, x.results.bytes)) }
