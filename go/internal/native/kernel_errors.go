package native

/*
#include "exec/session.h"

static void *context_of(void *session)
{
    return &((coracle_session *)session)->context;
}
*/
import "C"

import (
	"sync"
	"unsafe"
)

// The engine carries only a failure's text. So that [errors.Is] finds a Go kernel's own error, that goes round it,
// under the address of the session's cr_context.
var kernelErrors sync.Map

// AwaitKernelErrors makes room for those of a coracle_session's runs, until stop is called.
func AwaitKernelErrors(session unsafe.Pointer) (slot *error, stop func()) {
	context := uintptr(C.context_of(session))
	slot = new(error)
	kernelErrors.Store(context, slot)
	return slot, func() { kernelErrors.Delete(context) }
}

// KeepKernelError passes an error to whoever awaits those of a cr_context, if anyone does.
func KeepKernelError(context unsafe.Pointer, err error) {
	if slot, awaited := kernelErrors.Load(uintptr(context)); awaited {
		*slot.(*error) = err
	}
}
