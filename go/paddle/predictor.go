package paddle

/*
#include "api/paddle_v1/paddle_v1.h"

// In one call, because the reason is kept by a thread that the goroutine may leave.
static PD_Predictor *open_or_clone(const PD_AnalysisConfig *config, const PD_Predictor *source, coracle_error *failure)
{
    PD_Predictor *predictor = source ? cr_legacy_clone(source, NULL) : cr_legacy_open(config, NULL);
    if (!predictor)
        *failure = *cr_predictor_error(NULL);
    return predictor;
}
*/
import "C"

import (
	"runtime"
	"slices"
	"sync"

	"github.com/coracle-engine/coracle/go/internal/native"
)

// Predictor is a loaded model with its own inputs and outputs. It serves one goroutine at a time; use a
// [Predictor.Clone] for each concurrent caller. A finalizer releases it if [Predictor.Close] has not.
type Predictor struct {
	inputs, outputs []string
	inputIndex      map[string]int
	outputIndex     map[string]int

	// Close holds both locks, Clone only cloning, and the other calls only mutex. So a clone need not wait for a run.
	mutex, cloning sync.Mutex
	c              *C.PD_Predictor // nil once closed
	runner         runner
	inputPorts     []inputPort
	outputPorts    []outputPort
}

// OpenPredictor loads the model that the config names.
func OpenPredictor(config *AnalysisConfig) (*Predictor, error) {
	if config == nil {
		return nil, errorf(ErrInvalidArgument, "the config is nil")
	}
	defer runtime.KeepAlive(config)
	return newPredictor(config.c, nil)
}

// NewPredictor is [OpenPredictor], and panics with its error.
func NewPredictor(config *AnalysisConfig) *Predictor {
	p, err := OpenPredictor(config)
	must(err)
	return p
}

// Clone returns a predictor that shares the weights, with nothing set or bound. The source may be running, and may be
// closed first.
func (p *Predictor) Clone() (*Predictor, error) {
	p.cloning.Lock()
	defer p.cloning.Unlock()
	if p.c == nil {
		return nil, errPredictorClosed()
	}
	return newPredictor(nil, p.c)
}

func newPredictor(config *C.PD_AnalysisConfig, source *C.PD_Predictor) (*Predictor, error) {
	native.CollectIfGrown()
	var failure C.coracle_error
	c := C.open_or_clone(config, source, &failure)
	if c == nil {
		return nil, errorFromC(&failure)
	}
	p := &Predictor{
		c: c, runner: newRunner(c.core.session, int(c.output_count)),
		inputIndex: map[string]int{}, outputIndex: map[string]int{},
	}
	for i := range C.PD_GetInputNum(c) {
		name := C.PD_GetInputName(c, i)
		p.inputs, p.inputPorts = append(p.inputs, C.GoString(name)), append(p.inputPorts, newInputPort(name))
		p.inputIndex[p.inputs[i]] = int(i)
	}
	for i := range C.PD_GetOutputNum(c) {
		p.outputs = append(p.outputs, C.GoString(C.PD_GetOutputName(c, i)))
		if _, repeated := p.outputIndex[p.outputs[i]]; !repeated {
			p.outputIndex[p.outputs[i]] = int(i)
		}
	}
	p.outputPorts = make([]outputPort, len(p.outputs))
	runtime.SetFinalizer(p, (*Predictor).Close)
	return p, nil
}

// Close waits for a run in progress and releases the predictor. Its tensors keep their values, and later calls fail with
// [ErrClosed]. It may be called more than once, and the error is always nil.
func (p *Predictor) Close() error {
	if p == nil {
		return nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.cloning.Lock()
	defer p.cloning.Unlock()
	if p.c != nil {
		p.runner.close()
		C.PD_DeletePredictor(p.c)
		p.c, p.inputPorts, p.outputPorts = nil, nil, nil
	}
	return nil
}

// DeletePredictor is Paddle's name for [Predictor.Close].
func DeletePredictor(p *Predictor) { p.Close() }

func errPredictorClosed() error {
	return errorf(ErrClosed, "the predictor was closed or deleted, or did not come from NewPredictor")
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
