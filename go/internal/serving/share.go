package serving

import (
	"net/http"
	"time"

	"github.com/coracle-engine/coracle/go/internal/native"
)

// A request is admitted in these steps, and gets 429 at the first that fails.
//
//  1. It needs a place in the queue. Quiet clients give theirs up, unless there is a backlog of work anyway.
//  2. Its body must be expected to fit. Bodies wait, and so may be many: they get a third of main, and a twelfth while that is
//     claimed. A lone body may pass that share, and a small one may lie in spare.
//  3. The body takes room as it arrives. If there is none, and no backlog, stalled transfers are cut to make some.
//  4. The queue must not have filled meanwhile.

func (m *memory) bodyShare() int64 {
	if m.isClaimed() {
		return min(m.mostBodies, m.main.Limit()/12)
	}
	return min(m.mostBodies, m.main.Limit()/3)
}

func (m *memory) bodyBytes() int64 {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.bodies
}

// countBody changes what one body has of main, and reports whether the share allows it.
func (m *memory) countBody(from, to int64, must bool) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if others := m.bodies - from; !must && to > from && others > 0 && others+to > m.bodyShare() {
		return false
	}
	m.bodies += to - from
	return true
}

// spareTakes tells a body that leaves room for a run there, and must not give way to others: a tiny one, any while main is
// claimed, and one far below the limit unless there is a backlog.
func (c *Core) spareTakes(bytes int64) bool {
	if bytes > c.memory.spare.Limit()/8 {
		return false
	}
	return bytes < transferStep || c.memory.isClaimed() || bytes <= c.MaxBodyBytes/8 && !c.queue.isBehind()
}

// mayHold tells whether there will be room for a body, after those that are expected. A client that has only just stalled is
// still expected, so a body that is small beside the others does not give way to them.
func (c *Core) mayHold(bytes int64) bool {
	m := c.memory
	bodies := m.bodyBytes() + min(c.queue.expected(), 8*bytes)
	return m.bodyBytes() == 0 || bodies+bytes <= m.bodyShare() || c.spareTakes(bytes) && m.spare.Used()+bytes < m.spare.Limit()
}

func (m *memory) inMain(h holding) int64 {
	if h.from == m.main {
		return h.bytes
	}
	return 0
}

// holdBody counts the body as so many bytes of a budget, or leaves it as it was.
func (x *Exchange) holdBody(from *native.Budget, bytes int64) bool {
	m, old := x.Core.memory, x.body.holding
	had, wants := m.inMain(old), m.inMain(holding{from, bytes})
	if !m.countBody(had, wants, false) {
		return false
	}
	next := holding{from: from}
	if old.from == from {
		next, old = old, holding{}
	}
	if !m.resize(&next, bytes) {
		if m.reclaim(false); !m.resize(&next, bytes) {
			m.countBody(wants, had, true)
			return false
		}
	}
	m.resize(&old, 0)
	x.body.holding = next
	return true
}

// makeRoom waits only if stalled transfers are about to give some back.
func (x *Exchange) makeRoom(bytes int64) error {
	m := x.Core.memory
	for start := time.Now(); ; time.Sleep(pollEvery) {
		isAlone := x.Core.queue.inside() == 1
		if x.holdBody(m.main, bytes) || x.Core.spareTakes(bytes) && x.holdBody(m.spare, bytes) {
			return nil
		} else if bytes > m.total || isAlone && time.Since(start) > reclaimPause {
			return Failf(http.StatusRequestEntityTooLarge, "the body needs more memory than the server's budget of %d MiB leaves for it", x.Core.MemoryBudget>>20)
		}
		mayFree := x.Core.queue.cutStalledForBody()
		if !isAlone && (!mayFree || time.Since(start) > stalledAfter+quietAfter) {
			return errNoMemory
		}
	}
}
