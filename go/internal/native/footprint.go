package native

// #include "base/footprint.h"
import "C"

import (
	"runtime"
	"runtime/metrics"
	"sync"
)

// leastGrowth spares small programs a collection for every few objects.
const leastGrowth = 64 << 20

var footprint struct {
	sync.Mutex
	lowest int64 // since the last forced collection
}

// Footprint returns the bytes of weights, inputs and working memory that the engine holds.
func Footprint() int64 { return int64(C.cr_footprint()) }

// CollectIfGrown comes before making an object that owns C memory. The collector cannot see that memory, so a program
// that drops such objects unclosed would give it no reason to run. This applies its default rule to the sum: collect when
// the C memory has grown by as much as was live, in C and Go together.
func CollectIfGrown() {
	footprint.Lock()
	defer footprint.Unlock()
	now := Footprint()
	footprint.lowest = min(footprint.lowest, now) // it falls as finalizers run, some time after the collection
	if growth := now - footprint.lowest; growth > leastGrowth && growth > footprint.lowest+liveGoBytes() {
		runtime.GC()
		footprint.lowest = now
	}
}

func liveGoBytes() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
