package paddle

// #include "api/paddle_v1/paddle_v1.h"
import "C"

// The way of ZeroCopyTensors into and out of a run. Bindings are kept here and not in C: each run pins the memory that
// its tensors then have, lends it, and takes it back before it returns. So C holds no Go pointer between calls, and a
// tensor never holds a pointer into C.

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unsafe"

	"github.com/coracle-engine/coracle/go/internal/native"
)

type inputPort struct {
	name      *C.char
	bound     *ZeroCopyTensor
	advice    string // about the tensor that was last copied in
	view      *C.PD_ZeroCopyTensor
	arguments *native.Arguments // pins what view points to
}

type outputPort struct {
	bound *ZeroCopyTensor
	place C.cr_output_place
}

func newInputPort(name *C.char) inputPort {
	return inputPort{name: name, view: new(C.PD_ZeroCopyTensor), arguments: new(native.Arguments)}
}

func buffer[T any](arguments *native.Arguments, slice []T) C.PD_Buffer {
	size := C.size_t(uintptr(len(slice)) * unsafe.Sizeof(slice[0]))
	return C.PD_Buffer{data: native.Pinned(arguments, slice), length: size, capacity: size}
}

// pin describes the tensor to C, until unpin.
func (port *inputPort) pin(t *ZeroCopyTensor) *C.PD_ZeroCopyTensor {
	*port.view = C.PD_ZeroCopyTensor{
		data: buffer(port.arguments, t.data), shape: buffer(port.arguments, t.shape), lod: buffer(port.arguments, t.lod),
		dtype: C.PD_DataType(t.dtype), name: port.name,
	}
	return port.view
}

func (port *inputPort) unpin() {
	*port.view = C.PD_ZeroCopyTensor{}
	port.arguments.Unpin()
}

func (port *outputPort) bind(t *ZeroCopyTensor) {
	if port.place == C.CR_IN_BOUND_TENSOR && port.bound != t {
		port.place = C.CR_IN_UNBOUND_TENSOR
	}
	port.bound = t
}

// check comes first in a call that takes a tensor.
func (p *Predictor) check(t *ZeroCopyTensor) error {
	if p.c == nil {
		return errPredictorClosed()
	}
	if t == nil {
		return errorf(ErrInvalidArgument, "the tensor is nil")
	}
	return nil
}

func (p *Predictor) findOutput(t *ZeroCopyTensor) (int, error) {
	if err := p.check(t); err != nil {
		return 0, err
	}
	index, found := p.outputIndex[t.name]
	if !found {
		return 0, errorf(ErrBadInput, "the model has no output %q; it has %q", t.name, p.outputs)
	}
	return index, nil
}

func withAdvice(err error, advice string) error {
	var ours *Error
	if errors.As(err, &ours) && ours.Kind == ErrBadInput {
		ours.Message += advice
	}
	return err
}

// SetInput copies the tensor into the input of its name, and ends any binding of that input. If this fails, so does the
// next run, unless the input is set or bound first.
func (p *Predictor) SetInput(t *ZeroCopyTensor) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err := p.check(t); err != nil {
		return err
	}
	var port *inputPort
	if index, found := p.inputIndex[t.name]; found {
		port = &p.inputPorts[index]
	} else { // C refuses it, and makes the next run fail
		unknown := newInputPort(nil)
		unknown.name = cText(unknown.arguments, strings.ReplaceAll(t.name, "\x00", `\x00`))
		port = &unknown
	}
	defer port.unpin()
	port.advice = t.advice()
	if C.cr_legacy_set_input(p.c, port.pin(t)) != C.CORACLE_OK {
		return withAdvice(errorFromC(&p.c.core.error), port.advice)
	}
	port.bound = nil
	return nil
}

// GetOutput copies the last run's output of the tensor's name into it, in its own memory if that is large enough. A
// failure leaves the tensor empty.
func (p *Predictor) GetOutput(t *ZeroCopyTensor) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	err := p.getOutput(t)
	if err != nil && t != nil && p.c != nil {
		t.empty()
	}
	return err
}

func (p *Predictor) getOutput(t *ZeroCopyTensor) error {
	index, err := p.findOutput(t)
	if err != nil {
		return err
	}
	switch port := p.outputPorts[index]; port.place {
	case C.CR_IN_SESSION:
		return p.fetchFromSession(index, t)
	case C.CR_IN_BOUND_TENSOR:
		from := *port.bound
		t.setElements(from.elementType(), assigned(t.data, from.data, from.elementType()))
		t.shape, t.lod, t.lodWasSet = append(t.shape[:0], from.shape...), append(t.lod[:0], from.lod...), false
		return nil
	default:
		return errorf(ErrInvalidArgument, "output %q of the last run is in a tensor that has been unbound", t.name)
	}
}

func (p *Predictor) fetchFromSession(index int, t *ZeroCopyTensor) error {
	from := C.cr_legacy_output(p.c, C.size_t(index))
	if from == nil {
		return errorFromC(&p.c.core.error)
	}
	t.lodWasSet = false
	t.setElements(DType(from.dtype), assigned(t.data, elementsOf(from), DType(from.dtype)))
	t.shape = t.shape[:0]
	if t.shape == nil {
		t.shape = []int32{} // a scalar's shape is empty, and nil is that of no value
	}
	for _, extent := range from.shape[:from.rank] {
		t.shape = append(t.shape, int32(extent))
	}
	if from.lod_levels > 0 {
		t.lod = append(t.lod, unsafe.Slice((*uint)(unsafe.Pointer(from.lod.offsets)), from.lod.count)...)
	}
	return nil
}

// BindInput makes runs read the input of the tensor's name from the tensor, in place, until it is unbound. Each run takes
// the tensor as it then is, so between runs it may be refilled, reshaped or given another slice.
func (p *Predictor) BindInput(t *ZeroCopyTensor) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err := p.check(t); err != nil {
		return err
	}
	index, found := p.inputIndex[t.name]
	if !found {
		return errorf(ErrBadInput, "the model has no input %q; it has %q", t.name, p.inputs)
	}
	C.cr_predictor_unset(&p.c.core, C.size_t(index))
	p.inputPorts[index].bound, p.inputPorts[index].advice = t, ""
	return nil
}

// BindOutput makes runs write the output of the tensor's name into the tensor, in place, until it is unbound. If its
// memory proves too small it gets more, at the cost of one copy. A failed run leaves the tensor empty.
func (p *Predictor) BindOutput(t *ZeroCopyTensor) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	index, err := p.findOutput(t)
	if err != nil {
		return err
	}
	other := slices.IndexFunc(p.outputPorts, func(port outputPort) bool { return port.bound == t })
	if other >= 0 && other != index {
		return errorf(ErrInvalidArgument, "the tensor is already bound to output %q", p.outputs[other])
	}
	p.outputPorts[index].bind(t)
	return nil
}

// Unbind ends all of the tensor's bindings to this predictor. An input is then not set.
func (p *Predictor) Unbind(t *ZeroCopyTensor) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i := range p.inputPorts {
		if p.inputPorts[i].bound == t {
			p.inputPorts[i].bound = nil
		}
	}
	for i := range p.outputPorts {
		if p.outputPorts[i].bound == t {
			p.outputPorts[i].bind(nil)
		}
	}
}

// Run runs the model on the inputs that are bound or were last set. When ctx ends, it stops within a step.
func (p *Predictor) Run(ctx context.Context) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.c == nil {
		return errPredictorClosed()
	}
	err := p.runIntoBoundTensors(ctx)
	p.c.core.outputs_hidden = err != nil
	for i := range p.outputPorts {
		port := &p.outputPorts[i]
		port.place = C.CR_IN_SESSION
		if port.bound == nil {
			continue
		}
		p.runner.unbindOutput(i)
		if err == nil {
			port.place = C.CR_IN_BOUND_TENSOR
		} else {
			port.bound.empty()
		}
	}
	return err
}

func (p *Predictor) runIntoBoundTensors(ctx context.Context) error {
	for i, port := range p.outputPorts {
		if port.bound == nil {
			continue
		}
		if err := p.runner.bindOutput(i, port.bound.data); err != nil {
			return err
		}
	}
	if err := p.runOnInputs(ctx); err != nil {
		for _, port := range p.inputPorts {
			err = withAdvice(err, port.advice+port.bound.advice())
		}
		return err
	}
	for i, port := range p.outputPorts {
		if port.bound == nil {
			continue
		}
		if err := p.fetchFromSession(i, port.bound); err != nil {
			return err
		}
	}
	return nil
}

func (p *Predictor) runOnInputs(ctx context.Context) error {
	p.runner.watcher.Start(ctx)
	defer p.runner.watcher.Stop()
	for i := range p.inputPorts {
		if port := &p.inputPorts[i]; port.bound != nil {
			C.cr_legacy_lend_input(p.c, C.size_t(i), port.pin(port.bound))
		}
	}
	status := C.cr_predictor_run(&p.c.core)
	for i := range p.inputPorts {
		p.inputPorts[i].unpin()
	}
	if status != C.CORACLE_OK {
		return p.runner.runError(ctx, &p.c.core.error)
	}
	return nil
}

// SetZeroCopyInput is [Predictor.SetInput], and panics with its error.
func (p *Predictor) SetZeroCopyInput(t *ZeroCopyTensor) { must(p.SetInput(t)) }

// ZeroCopyRun is [Predictor.Run] without a context, and panics with its error.
func (p *Predictor) ZeroCopyRun() { must(p.Run(context.Background())) }

// GetZeroCopyOutput is [Predictor.GetOutput], and panics with its error.
func (p *Predictor) GetZeroCopyOutput(t *ZeroCopyTensor) { must(p.GetOutput(t)) }
