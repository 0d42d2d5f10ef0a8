package buffer

// #include "coracle_buffer.h"
import "C"

// SetSeed starts the random numbers of all models and plug-ins afresh, and returns the seed that was set before.
// A seed of 0 clears it, so that they differ from run to run. An operator with a seed of its own ignores this.
func SetSeed(seed uint64) uint64 { return uint64(C.coracle_set_seed(C.uint64_t(seed))) }

// Seed returns the seed that is set, or 0.
func Seed() uint64 { return uint64(C.coracle_seed()) }

// SetDeterministic asks back ends for results that are the same on every run. The CPU's always are.
func SetDeterministic(deterministic bool) { C.coracle_set_deterministic(C.bool(deterministic)) }

// Deterministic returns the switch, which is off at first.
func Deterministic() bool { return bool(C.coracle_deterministic()) }
