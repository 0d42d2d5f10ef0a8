package paddle

// #cgo CFLAGS: -std=c11 -D_GNU_SOURCE -I${SRCDIR}/../../c -I${SRCDIR}/../../c/include
// #include "coracle.h"
// #include "pd_inference_api.h"
import "C"

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/coracle-engine/coracle/go/internal/status"
	coracle "github.com/coracle-engine/coracle/go/paddle"
)

func fail(kind error, format string, arguments ...any) {
	panic(&coracle.Error{Kind: kind, Message: fmt.Sprintf(format, arguments...)})
}

func check(failure *C.coracle_error) {
	if failure != nil {
		fail(status.Kind(int(failure.status)), "%s", C.GoString(&failure.message[0]))
	}
}

func allocated[T any](pointer *T) *T {
	if pointer == nil {
		fail(coracle.ErrOutOfMemory, "the system refused memory")
	}
	return pointer
}

// text is a terminated copy in Go memory, good for the length of one C call.
func text(s string) *C.char {
	if strings.ContainsRune(s, 0) {
		fail(coracle.ErrInvalidArgument, "%q holds a NUL", s)
	}
	return (*C.char)(unsafe.Pointer(&append([]byte(s), 0)[0]))
}

func flag(on bool) C.PD_Bool {
	if on {
		return C.TRUE
	}
	return C.FALSE
}

func takeStrings(array *C.PD_OneDimArrayCstr) []string {
	defer C.PD_OneDimArrayCstrDestroy(allocated(array))
	texts := []string{}
	for _, item := range unsafe.Slice(array.data, array.size) {
		texts = append(texts, C.GoString(item))
	}
	return texts
}

// Version returns three lines: the version of Paddle whose API this is, and then Coracle's.
func Version() string { return C.GoString(C.PD_GetVersion()) }
