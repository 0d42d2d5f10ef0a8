package paddle

/*
#include "api/paddle_v1/paddle_v1.h"

// In one call, because the reason is kept by a thread that the goroutine may leave.
static PD_Predictor *new_predictor(const PD_AnalysisConfig *config, coracle_error *failure)
{
    PD_Predictor *predictor = PD_NewPredictor(config);
    if (!predictor)
        *failure = *cr_predictor_error(NULL);
    return predictor;
}

static const coracle_error *last_error(const PD_Predictor *predictor)
{
    return cr_predictor_error(&predictor->core);
}

// Its sizes let Go supply buffers that PD_GetZeroCopyOutput will not need to replace.
static const coracle_tensor *peek_output(PD_Predictor *predictor, const char *name)
{
    size_t index;
    return cr_predictor_find(&predictor->core, name, true, &index) ? NULL : cr_predictor_output(&predictor->core, index);
}
*/
import "C"

import (
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/coracle-engine/coracle/go/internal/native"
)

// Predictor is a loaded model with its own inputs and outputs. It serves one goroutine at a time; different predictors
// run at once. A finalizer releases it if [DeletePredictor] has not.
type Predictor struct {
	mutex           sync.Mutex
	c               *C.PD_Predictor
	inputs, outputs []string
}

// NewPredictor loads the model that the config names.
func NewPredictor(config *AnalysisConfig) *Predictor {
	if config == nil {
		panic(errorf(ErrInvalidArgument, "the config is nil"))
	}
	defer runtime.KeepAlive(config)
	var failure C.coracle_error
	p := &Predictor{c: C.new_predictor(config.c, &failure)}
	if p.c == nil {
		panic(errorFromC(&failure))
	}
	for i := range C.PD_GetInputNum(p.c) {
		p.inputs = append(p.inputs, C.GoString(C.PD_GetInputName(p.c, i)))
	}
	for i := range C.PD_GetOutputNum(p.c) {
		p.outputs = append(p.outputs, C.GoString(C.PD_GetOutputName(p.c, i)))
	}
	runtime.SetFinalizer(p, DeletePredictor)
	return p
}

// DeletePredictor releases the predictor now. It may be called more than once.
func DeletePredictor(p *Predictor) {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	C.PD_DeletePredictor(p.c)
	p.c = nil
}

// call makes C calls on the predictor, and panics if the last one fails.
func (p *Predictor) call(calls func(*native.Arguments)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.c == nil {
		panic(errorf(ErrClosed, "the predictor was deleted, or did not come from NewPredictor"))
	}
	var arguments native.Arguments
	defer arguments.Unpin()
	calls(&arguments)
	if failure := C.last_error(p.c); failure != nil {
		panic(errorFromC(failure))
	}
}

// GetInputNum returns the number of inputs.
func (p *Predictor) GetInputNum() int { return len(p.inputs) }

// GetOutputNum returns the number of outputs.
func (p *Predictor) GetOutputNum() int { return len(p.outputs) }

// GetInputName returns the name of the input at an index.
func (p *Predictor) GetInputName(index int) string { return nameAt(p.inputs, index, "input") }

// GetOutputName returns the name of the output at an index.
func (p *Predictor) GetOutputName(index int) string { return nameAt(p.outputs, index, "output") }

// GetInputNames returns the inputs' names in order.
func (p *Predictor) GetInputNames() []string { return slices.Clone(p.inputs) }

// GetOutputNames returns the outputs' names in order.
func (p *Predictor) GetOutputNames() []string { return slices.Clone(p.outputs) }

// GetInputTensors returns a new tensor for each input, holding only its name.
func (p *Predictor) GetInputTensors() []*ZeroCopyTensor { return namedTensors(p.inputs) }

// GetOutputTensors returns a new tensor for each output, holding only its name.
func (p *Predictor) GetOutputTensors() []*ZeroCopyTensor { return namedTensors(p.outputs) }

func nameAt(names []string, index int, what string) string {
	if index < 0 || index >= len(names) {
		panic(errorf(ErrInvalidArgument, "the model has no %s %d", what, index))
	}
	return names[index]
}

func namedTensors(names []string) []*ZeroCopyTensor {
	tensors := make([]*ZeroCopyTensor, len(names))
	for i, name := range names {
		tensors[i] = &ZeroCopyTensor{name: name}
	}
	return tensors
}

func buffer[T any](arguments *native.Arguments, slice []T) C.PD_Buffer {
	var item T
	size := C.size_t(uintptr(len(slice)) * unsafe.Sizeof(item))
	return C.PD_Buffer{data: native.Pinned(arguments, slice), length: size, capacity: size}
}

func (t *ZeroCopyTensor) view(arguments *native.Arguments) *C.PD_ZeroCopyTensor {
	if t == nil {
		panic(errorf(ErrInvalidArgument, "the tensor is nil"))
	}
	return &C.PD_ZeroCopyTensor{
		data: buffer(arguments, t.data), shape: buffer(arguments, t.shape), lod: buffer(arguments, t.lod),
		dtype: C.PD_DataType(t.dtype), name: cText(arguments, t.name),
	}
}

// SetZeroCopyInput copies the tensor into the input of its name.
func (p *Predictor) SetZeroCopyInput(t *ZeroCopyTensor) {
	p.call(func(arguments *native.Arguments) { C.PD_SetZeroCopyInput(p.c, t.view(arguments)) })
}

// ZeroCopyRun runs the model on the inputs that were last set.
func (p *Predictor) ZeroCopyRun() {
	p.call(func(*native.Arguments) { C.PD_ZeroCopyRun(p.c) })
}

// GetZeroCopyOutput fills the tensor from the output of its name.
func (p *Predictor) GetZeroCopyOutput(t *ZeroCopyTensor) {
	p.call(func(arguments *native.Arguments) {
		output := C.peek_output(p.c, t.view(arguments).name)
		t.data, t.shape, t.lod = t.data[:0], nil, nil
		if output != nil {
			t.data, t.shape = resized(t.data, int(output.size)), make([]int32, output.rank)
			if output.lod_levels > 0 {
				t.lod = make([]uint, output.lod.count)
			}
		}
		view := t.view(arguments)
		C.PD_GetZeroCopyOutput(p.c, view)
		t.dtype = PaddleDType(view.dtype)
	})
}
