package paddle

/*
#include "api/paddle_v2/paddle_v2.h"

// In one call, because the reason is kept by a thread that the goroutine may leave.
static PD_Predictor *create_or_clone(PD_Config *config, PD_Predictor *source, coracle_error *failure)
{
    PD_Predictor *predictor = source ? PD_PredictorClone(source) : PD_PredictorCreate(config);
    if (!predictor)
        *failure = *cr_predictor_error(NULL);
    return predictor;
}

static const coracle_error *last_error(const PD_Predictor *predictor)
{
    return cr_predictor_error(&predictor->core);
}
*/
import "C"

import (
	"runtime"
	"slices"
	"sync"

	coracle "github.com/coracle-engine/coracle/go/paddle"
)

// Predictor is a loaded model with its own inputs and outputs. It serves one goroutine at a time; use a clone for each
// concurrent caller.
type Predictor struct {
	mutex           sync.Mutex
	c               *C.PD_Predictor
	inputs, outputs []string
}

func newPredictor(config *C.PD_Config, source *C.PD_Predictor) *Predictor {
	var failure C.coracle_error
	p := &Predictor{c: C.create_or_clone(config, source, &failure)}
	if p.c == nil {
		check(&failure)
	}
	runtime.AddCleanup(p, func(c *C.PD_Predictor) { C.PD_PredictorDestroy(c) }, p.c)
	p.call(func() {
		p.inputs, p.outputs = takeStrings(C.PD_PredictorGetInputNames(p.c)), takeStrings(C.PD_PredictorGetOutputNames(p.c))
	})
	return p
}

// NewPredictor loads the model that the config names. A config serves once.
func NewPredictor(config *Config) *Predictor {
	if config == nil {
		fail(coracle.ErrInvalidArgument, "the config is nil")
	}
	defer runtime.KeepAlive(config)
	return newPredictor(config.c, nil)
}

// Clone returns a predictor that shares the weights. The source may be running.
func (p *Predictor) Clone() *Predictor {
	defer runtime.KeepAlive(p)
	return newPredictor(nil, p.c)
}

// call makes C calls on the predictor or its handles, and panics if the last one fails.
func (p *Predictor) call(calls func()) {
	if p == nil || p.c == nil {
		fail(coracle.ErrInvalidArgument, "the predictor or tensor did not come from NewPredictor")
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	calls()
	check(C.last_error(p.c))
}

// GetInputNum returns the number of inputs.
func (p *Predictor) GetInputNum() uint { return uint(len(p.inputs)) }

// GetOutputNum returns the number of outputs.
func (p *Predictor) GetOutputNum() uint { return uint(len(p.outputs)) }

// GetInputNames returns the inputs' names in order.
func (p *Predictor) GetInputNames() []string { return slices.Clone(p.inputs) }

// GetOutputNames returns the outputs' names in order.
func (p *Predictor) GetOutputNames() []string { return slices.Clone(p.outputs) }

// GetInputHandle returns a handle to an input, good for every later run.
func (p *Predictor) GetInputHandle(name string) *Tensor {
	return p.newTensor(name, func() *C.PD_Tensor { return C.PD_PredictorGetInputHandle(p.c, text(name)) })
}

// GetOutputHandle returns a handle to an output, good for every later run.
func (p *Predictor) GetOutputHandle(name string) *Tensor {
	return p.newTensor(name, func() *C.PD_Tensor { return C.PD_PredictorGetOutputHandle(p.c, text(name)) })
}

func (p *Predictor) newTensor(name string, handle func() *C.PD_Tensor) *Tensor {
	t := &Tensor{predictor: p, name: name}
	p.call(func() { t.c = handle() })
	runtime.AddCleanup(t, func(c *C.PD_Tensor) { C.PD_TensorDestroy(c) }, t.c)
	return t
}

// Run computes the outputs from the inputs that were last set.
func (p *Predictor) Run() { p.call(func() { C.PD_PredictorRun(p.c) }) }

// ClearIntermediateTensor does nothing: intermediate tensors never outlive their step.
func (p *Predictor) ClearIntermediateTensor() {}

// TryShrinkMemory returns the working memory and the outputs to the system.
func (p *Predictor) TryShrinkMemory() { p.call(func() { C.PD_PredictorTryShrinkMemory(p.c) }) }
