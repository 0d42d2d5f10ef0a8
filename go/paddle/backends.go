package paddle

// #include "coracle_backend.h"
import "C"

import (
	"context"
	"unsafe"

	"github.com/coracle-engine/coracle/go/internal/native"
)

// WithBackend hands what it can of the model to an accelerator: "opencl" for the first GPU or else the first OpenCL
// device, "auto" for a GPU if one works and else the CPU, or a name that [Devices] gives. The rest stays
// on the CPU. The default is "cpu".
func WithBackend(name string) Option { return func(s *native.Settings) { s.Backend = name } }

// Device is something that a model can run on.
type Device struct {
	Backend     string // for [WithBackend]
	Description string
	IsGPU       bool
}

// Devices lists the CPU, and then the accelerators.
func Devices() (devices []Device) {
	var info C.coracle_device_info
	for C.coracle_device_describe(C.size_t(len(devices)), &info) {
		devices = append(devices, Device{C.GoString(&info.backend[0]), C.GoString(&info.description[0]), bool(info.is_gpu)})
	}
	return devices
}

// Placement is one operator of the optimised graph.
type Placement struct {
	Description string
	Program     string // the compiled program that it is part of; or, if that is empty,
	Reason      string // why it stayed behind
	Sources     []int  // the operators whose results it reads
}

// Placements lists the operators in order, with where each runs.
func (m *Model) Placements() (placements []Placement, err error) {
	s, err := m.acquire(context.Background()) // which keeps the model open
	if err != nil {
		return nil, err
	}
	defer m.sessions.Release(s)
	var c C.coracle_placement
	for C.coracle_model_placement(m.handle, C.size_t(len(placements)), &c) {
		p := Placement{Description: C.GoString(&c.description[0]), Program: C.GoString(c.program), Reason: C.GoString(c.reason)}
		for _, source := range unsafe.Slice(c.sources, c.source_count) {
			p.Sources = append(p.Sources, int(source))
		}
		placements = append(placements, p)
	}
	return placements, nil
}
