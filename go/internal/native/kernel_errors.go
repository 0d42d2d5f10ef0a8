package native

import (
	"sync"
	"unsafe"
)

// The engine carries only a failure's text. So that [errors.Is] finds a Go kernel's own error, that goes round it,
// under the address of the coracle_error of the run.
var kernelErrors sync.Map

// AwaitKernelErrors makes room for those of the runs that report to this address, until stop is called.
func AwaitKernelErrors(failure unsafe.Pointer) (slot *error, stop func()) {
	slot = new(error)
	kernelErrors.Store(failure, slot)
	return slot, func() { kernelErrors.Delete(failure) }
}

// KeepKernelError passes an error to whoever awaits it, if anyone does.
func KeepKernelError(failure unsafe.Pointer, err error) {
	if slot, awaited := kernelErrors.Load(failure); awaited {
		*slot.(*error) = err
	}
}
