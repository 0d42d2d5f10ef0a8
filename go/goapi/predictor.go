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

	"github.com/coracle-engine/coracle/go/internal/native"
	coracle "github.com/coracle-engine/coracle/go/paddle"
)

// Predictor is a loaded model with its own inputs and outputs. It serves one goroutine at a time; use a clone for each
// concurrent caller.
type Predictor struct {
	// Close holds both locks, Clone only cloning, and the other calls only mutex. So a clone need not wait for a run.
	mutex, cloning  sync.Mutex
	c               *C.PD_Predictor
	handles         map[port]*C.PD_Tensor // one for all the Tensors of a port
	cleanup         runtime.Cleanup
	closed          bool
	inputs, outputs []string
}

type port struct {
	name   string
	output bool
}

// release frees a predictor's C memory, which goes with the last of it and its handles.
func release(c *C.PD_Predictor, handles map[port]*C.PD_Tensor) {
	for _, handle := range handles {
		C.PD_TensorDestroy(handle)
	}
	C.PD_PredictorDestroy(c)
}

func newPredictor(config *C.PD_Config, source *C.PD_Predictor) *Predictor {
	native.CollectIfGrown()
	var failure C.coracle_error
	handles := map[port]*C.PD_Tensor{}
	p := &Predictor{c: C.create_or_clone(config, source, &failure), handles: handles}
	if p.c == nil {
		check(&failure)
	}
	p.cleanup = runtime.AddCleanup(p, func(c *C.PD_Predictor) { release(c, handles) }, p.c)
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
	p.cloning.Lock()
	defer p.cloning.Unlock()
	p.checkOpen()
	return newPredictor(nil, p.c)
}

// Close is Coracle's addition. It waits for a run in progress and frees the predictor, whose clones live on. Later calls
// on it or its tensors panic with ErrClosed. It may be called more than once, and the error is always nil.
func (p *Predictor) Close() error {
	if p == nil || p.c == nil {
		return nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.cloning.Lock()
	defer p.cloning.Unlock()
	if !p.closed {
		p.closed = true
		p.cleanup.Stop()
		release(p.c, p.handles)
	}
	return nil
}

func (p *Predictor) checkOpen() {
	if p.closed {
		fail(coracle.ErrClosed, "the predictor is closed")
	}
}

// call makes C calls on the predictor or its handles, and panics if the last one fails.
func (p *Predictor) call(calls func()) {
	if p == nil || p.c == nil {
		fail(coracle.ErrInvalidArgument, "the predictor or tensor did not come from NewPredictor")
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.checkOpen()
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
func (p *Predictor) GetInputHandle(name string) *Tensor { return p.newTensor(port{name, false}) }

// GetOutputHandle returns a handle to an output, good for every later run.
func (p *Predictor) GetOutputHandle(name string) *Tensor { return p.newTensor(port{name, true}) }

func (p *Predictor) newTensor(at port) *Tensor {
	t := &Tensor{predictor: p, name: at.name}
	p.call(func() {
		switch t.c = p.handles[at]; {
		case t.c != nil:
			t.shape() // a call that succeeds, so that an earlier failure is not reported again
		case at.output:
			t.c = C.PD_PredictorGetOutputHandle(p.c, text(at.name))
		default:
			t.c = C.PD_PredictorGetInputHandle(p.c, text(at.name))
		}
		if t.c != nil {
			p.handles[at] = t.c
		}
	})
	return t
}

// Run computes the outputs from the inputs that were last set.
func (p *Predictor) Run() { p.call(func() { C.PD_PredictorRun(p.c) }) }

// ClearIntermediateTensor does nothing: intermediate tensors never outlive their step.
func (p *Predictor) ClearIntermediateTensor() {}

// TryShrinkMemory returns the working memory and the outputs to the system.
func (p *Predictor) TryShrinkMemory() { p.call(func() { C.PD_PredictorTryShrinkMemory(p.c) }) }
