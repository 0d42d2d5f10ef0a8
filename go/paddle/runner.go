package paddle

// #include "coracle.h"
import "C"

import (
	"context"
	"runtime"
	"unsafe"

	"github.com/coracle-engine/coracle/go/internal/native"
)

// runner is what a [Model] and a [Predictor] both need around a C session, which it does not own: cancelling, the errors
// of Go kernels, and outputs in Go memory. None of it allocates.
type runner struct {
	handle      *C.coracle_session
	watcher     *native.Watcher
	failure     *C.coracle_error
	kernelError *error // set by a Go kernel that fails
	stopWaiting func()

	// One for each output, since a Pinner allocates when it holds more than a few objects.
	outputPins []runtime.Pinner
}

func newRunner(handle *C.coracle_session, outputs int) runner {
	r := runner{handle: handle, failure: new(C.coracle_error), outputPins: make([]runtime.Pinner, outputs)}
	r.watcher = native.NewWatcher(func(cancelled bool) { C.coracle_session_set_cancelled(handle, C.bool(cancelled)) })
	r.kernelError, r.stopWaiting = native.AwaitKernelErrors(unsafe.Pointer(handle))
	return r
}

// close comes before the session is destroyed.
func (r *runner) close() {
	r.watcher.Close()
	r.stopWaiting()
}

// runError translates the failure of a run.
func (r *runner) runError(ctx context.Context, failure *C.coracle_error) error {
	kernelError := *r.kernelError
	*r.kernelError = nil
	switch {
	case failure.status == C.CORACLE_CANCELLED:
		return errorOfKind(ctx.Err())
	case kernelError != nil:
		return &Error{kernelError, C.GoString(&failure.message[0])}
	default:
		return errorFromC(failure)
	}
}

// bindOutput lends the whole capacity of the memory to the session, until unbindOutput. An output that does not fit stays
// in the session.
func (r *runner) bindOutput(index int, memory []byte) error {
	if cap(memory) == 0 {
		return nil
	}
	r.outputPins[index].Pin(unsafe.SliceData(memory))
	// Written so, cgo checks these bytes for Go pointers, and not the rest of a struct that they may lie in.
	if C.coracle_session_bind_output(r.handle, C.size_t(index), unsafe.Pointer(&memory[:1][0]), C.size_t(cap(memory)),
		C.CORACLE_OVERFLOW_TO_SESSION, r.failure) != C.CORACLE_OK {
		return errorFromC(r.failure)
	}
	return nil
}

func (r *runner) unbindOutput(index int) {
	C.coracle_session_bind_output(r.handle, C.size_t(index), nil, 0, C.CORACLE_OVERFLOW_TO_SESSION, nil)
	r.outputPins[index].Unpin()
}

// assigned returns the elements in the given memory if they fit there, without a copy if that is where they are.
func assigned(memory, elements []byte, dtype DType) []byte {
	if unsafe.SliceData(memory) == unsafe.SliceData(elements) {
		return memory[:len(elements)]
	}
	memory = resized(memory, len(elements), dtype)
	copy(memory, elements)
	return memory
}

func elementsOf(tensor *C.coracle_tensor) []byte {
	return unsafe.Slice((*byte)(tensor.data), tensor.size)
}
