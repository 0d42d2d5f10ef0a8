package paddle

// #include "coracle.h"
import "C"

import (
	"context"
	"time"
)

// Profile is where the time of a run goes.
type Profile struct {
	InstructionSet string
	// What one core of this machine was measured to do at best, per second.
	PeakFLOPs, PeakBytes float64
	Steps                []StepProfile
}

// StepProfile is the cost of one step of the optimised graph in an average run.
type StepProfile struct {
	Description string
	Time        time.Duration
	FLOPs       float64 // two for each multiplication in the definition of a convolution or matmul
	Bytes       float64 // of inputs, weights and outputs, each counted once
}

// Profile runs the model once to warm up, and then the given number of times with each step timed.
func (m *Model) Profile(ctx context.Context, runs int, inputs ...*Tensor) (*Profile, error) {
	if runs < 1 {
		return nil, errorf(ErrInvalidArgument, "a profile needs at least one run")
	}
	s, err := m.acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer m.sessions.Release(s)
	defer C.coracle_session_set_profiling(s.handle, false)
	for run := range runs + 1 {
		if run == 1 {
			C.coracle_session_set_profiling(s.handle, true)
		}
		if err := s.run(ctx, inputs); err != nil {
			return nil, err
		}
	}
	var flops, bytes C.double
	if C.coracle_model_measure_peak(m.handle, &flops, &bytes, s.failure) != C.CORACLE_OK {
		return nil, errorFromC(s.failure)
	}
	profile := &Profile{C.GoString(C.coracle_model_instruction_set(m.handle)), float64(flops), float64(bytes), nil}
	for i, n := C.size_t(0), float64(runs); ; i++ {
		step := C.coracle_session_profile(s.handle, i)
		if step == nil {
			return profile, nil
		}
		if step.calls > 0 {
			profile.Steps = append(profile.Steps, StepProfile{
				C.GoString(step.description), time.Duration(float64(step.seconds) / n * 1e9), float64(step.flops) / n, float64(step.bytes) / n,
			})
		}
	}
}
