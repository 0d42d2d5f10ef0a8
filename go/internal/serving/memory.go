package serving

import (
	"runtime"
	"runtime/debug"
	goMetrics "runtime/metrics"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/coracle-engine/coracle/go/internal/native"
)

// memory divides the budget of the process.
//
//	| margin | weights | Go's garbage | main                                | spare |
//
// The margin is for code, stacks and what is too small to count. Requests take from main, in Go before they allocate and in the
// engine as it plans a run. Spare lets small requests go on while a large one has all of main. Garbage is measured, and makes
// main smaller until it is reclaimed; so does whatever else the program has in Go.
type memory struct {
	total       int64
	mostBodies  int64
	main, spare *native.Budget
	spareJobs   *semaphore.Weighted
	claim       chan struct{} // holds a token while one request waits for all of main, or uses it
	trim        func()

	mutex     sync.Mutex
	inGo      int64 // of what the two have given out
	bodies    int64 // of that, in main
	weights   int64
	largest   int64 // that main has been, but for the weights
	reclaimed time.Time
	idle      *time.Timer
}

// holding is memory in Go that is counted in a budget.
type holding struct {
	from  *native.Budget
	bytes int64
}

func newMemory(c Config, trim func()) *memory {
	margin := min(c.MemoryBudget/4, 64<<20+c.MemoryBudget/32)
	m := &memory{total: c.MemoryBudget - margin, mostBodies: 8 * c.MaxBodyBytes, main: native.NewBudget(), spare: native.NewBudget(), claim: make(chan struct{}, 1), trim: trim}
	m.spareJobs = semaphore.NewWeighted(ownsSpare)
	m.spare.SetLimit(m.total / 12)
	m.measure()
	return m
}

func goResident() int64 {
	samples := []goMetrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	goMetrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// measure sets the size of main.
func (m *memory) measure() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	working := m.main.Used() + m.spare.Used() - m.inGo
	if uncounted := native.Footprint() - working; working == 0 || uncounted > m.weights { // a block is counted just before it exists
		m.weights = uncounted
	}
	room := m.total - m.spare.Limit() - max(goResident()-m.inGo, 0)
	m.largest = max(m.largest, room)
	m.main.SetLimit(room - m.weights)
}

// little is an amount that decides nothing.
func (m *memory) little() int64 { return m.total / 64 }

// isMainWhole is false while other requests have much in Go that they have not charged.
func (m *memory) isMainWhole() bool {
	const buffersAndTables = 24 << 20 // that Go keeps once it has served anything
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.main.Limit()+m.weights > m.largest-m.little()-buffersAndTables
}

// Room is the bytes that the budget leaves for requests.
func (c *Core) Room() int64 {
	c.memory.collect()
	return c.memory.main.Limit()
}

// IsBusy tells whether any request has to wait for a worker.
func (c *Core) IsBusy() bool { return c.queue.inside() > c.Workers }

// resize reports whether there was room.
func (m *memory) resize(h *holding, bytes int64) bool {
	more := bytes - h.bytes
	if more == 0 {
		return true
	} else if more > transferStep {
		m.measure()
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if more < 0 {
		h.from.GiveBack(-more)
	} else if !h.from.Take(more) {
		return false
	}
	h.bytes, m.inGo = bytes, m.inGo+more
	return true
}

func (m *memory) isClaimed() bool { return len(m.claim) > 0 }

// collect gives Go's garbage back to the system.
func (m *memory) collect() {
	debug.FreeOSMemory()
	m.measure()
}

const reclaimPause = 200 * time.Millisecond

// reclaim also gives back the working memory of idle models. Unless it must, it does nothing if it has just been done.
func (m *memory) reclaim(must bool) {
	m.mutex.Lock()
	isDue := must || time.Since(m.reclaimed) > reclaimPause
	if isDue {
		m.reclaimed = time.Now()
	}
	m.mutex.Unlock()
	if isDue {
		m.trim()
		runtime.GC() // a sync.Pool lasts through one collection
		m.collect()
	}
}

// noteWork has all given back if the server is idle some time from now.
func (m *memory) noteWork(isIdle func() bool) {
	const idleAfter = 10 * time.Second
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.idle != nil {
		m.idle.Reset(idleAfter)
		return
	}
	m.idle = time.AfterFunc(idleAfter, func() {
		if isIdle() {
			m.reclaim(true)
		}
	})
}
