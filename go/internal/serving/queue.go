package serving

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// A transfer must move by transferStep bytes now and then. One that has not for quietAfter holds no place in the queue, and
// one that has not for stalledAfter is ended if its memory is needed.
const (
	transferStep = 256 << 10
	quietAfter   = 200 * time.Millisecond
	stalledAfter = 2 * time.Second
)

// queue bounds the requests that are inside the server, and how many of them run.
type queue struct {
	turns  chan struct{} // holds a token for each run in progress
	drains *rate.Limiter // of the bytes of refused bodies

	mutex          sync.Mutex
	requests, most int
	transfers      map[*transfer]bool
}

// transfer is a body that is arriving, or a piece of an answer that is leaving.
type transfer struct {
	size        int64        // of a body, if that is known
	bytes       atomic.Int64 // that its request holds
	moved       atomic.Int64 // when, since the process began
	setDeadline func(time.Time) error
	isEnded     bool
}

var processStart = time.Now()

func (t *transfer) move() { t.moved.Store(int64(time.Since(processStart))) }
func (t *transfer) still() time.Duration {
	return time.Since(processStart) - time.Duration(t.moved.Load())
}

func (t *transfer) isQuiet() bool { return t.still() > quietAfter }

func newQueue(c Config) *queue {
	const drainedInASecond = 16 << 20 // which takes a few hundredths of a core
	return &queue{
		turns: make(chan struct{}, c.Workers), most: c.Workers + c.Queue, transfers: map[*transfer]bool{},
		drains: rate.NewLimiter(drainedInASecond, int(min(2*c.MaxBodyBytes, 1<<30))),
	}
}

// enter reports whether there was room. Clients that have gone quiet take none.
func (q *queue) enter() bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.requests >= q.most && (q.hasBacklog() || q.requests-q.countQuiet() >= q.most) {
		return false
	}
	q.requests++
	return true
}

// hasBacklog tells that many requests wait for a worker. A place that a slow client gave up would then be of no use.
// It needs the mutex.
func (q *queue) hasBacklog() bool {
	workers := cap(q.turns)
	return q.requests-len(q.transfers) >= workers+max((q.most-workers)/8, 1)
}

// expected is the room that bodies which are arriving have yet to take.
func (q *queue) expected() (bytes int64) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	hasBacklog := q.hasBacklog()
	for t := range q.transfers {
		if hasBacklog || !t.isQuiet() {
			bytes += max(t.size-t.bytes.Load(), 0)
		}
	}
	return bytes
}

// isBehind is hasBacklog for those who do not hold the mutex.
func (q *queue) isBehind() bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.hasBacklog()
}

// cutStalledForBody is cutStalled, unless there is a backlog.
func (q *queue) cutStalledForBody() bool { return !q.isBehind() && q.cutStalled() }

// isOverfull is asked when a body has arrived, since that may have been quiet when others were let in.
func (q *queue) isOverfull() bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.requests-len(q.transfers) > q.most
}

// countQuiet needs the mutex.
func (q *queue) countQuiet() (count int) {
	for t := range q.transfers {
		if t.isQuiet() {
			count++
		}
	}
	return count
}

func (q *queue) leave() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.requests--
}

func (q *queue) inside() int {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.requests
}

func (q *queue) begin(bytes, size int64, setDeadline func(time.Time) error) *transfer {
	t := &transfer{size: size, setDeadline: setDeadline}
	t.bytes.Store(bytes)
	t.move()
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.transfers[t] = true
	return t
}

// end tells whether the transfer was ended for having stalled.
func (q *queue) end(t *transfer) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	delete(q.transfers, t)
	return t.isEnded
}

// cutStalled ends the stalled transfers that hold memory. It tells whether some may soon come free, from those or from quiet ones.
func (q *queue) cutStalled() bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	mayFree := false
	for t := range q.transfers {
		if t.bytes.Load() == 0 || !t.isQuiet() {
			continue
		}
		mayFree = true
		if t.still() > stalledAfter && !t.isEnded {
			t.isEnded = true
			_ = t.setDeadline(time.Now())
		}
	}
	return mayFree
}
