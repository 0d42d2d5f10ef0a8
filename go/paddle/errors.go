package paddle

// #cgo CFLAGS: -std=c11 -D_GNU_SOURCE -I${SRCDIR}/../../c -I${SRCDIR}/../../c/include
// #include "coracle.h"
import "C"

import (
	"fmt"
	"io/fs"

	"github.com/coracle-engine/coracle/go/internal/status"
)

// The kinds of failure, for [errors.Is].
var (
	ErrInvalidArgument = status.Kind(C.CORACLE_INVALID_ARGUMENT)
	ErrIO              = status.Kind(C.CORACLE_IO_ERROR)
	ErrBadModel        = status.Kind(C.CORACLE_BAD_MODEL)
	ErrUnsupported     = status.Kind(C.CORACLE_UNSUPPORTED)
	ErrBadInput        = status.Kind(C.CORACLE_BAD_INPUT)
	ErrOutOfMemory     = status.Kind(C.CORACLE_OUT_OF_MEMORY)
	ErrDevice          = status.Kind(C.CORACLE_DEVICE_ERROR)
	ErrClosed          = status.ErrClosed
)

// Error is the type of every error that this package returns or panics with.
type Error struct {
	// Kind is one of the Err values, the context's error for a run that was cancelled, or a Go kernel's own error.
	Kind error
	// Message names the file, operator, input or limit at fault.
	Message string
}

// Error returns the message.
func (e *Error) Error() string { return "paddle: " + e.Message }

// Unwrap returns the kind.
func (e *Error) Unwrap() error { return e.Kind }

// Is makes an error of the kind [ErrIO] also match [fs.ErrNotExist] if a model or file is missing.
func (e *Error) Is(target error) bool {
	return target == fs.ErrNotExist && e.Kind == ErrIO && status.SaysMissing(e.Message)
}

func errorf(kind error, format string, arguments ...any) error {
	return &Error{kind, fmt.Sprintf(format, arguments...)}
}

// must is for the calls to which Paddle gave no error result.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func errorOfKind(kind error) error { return &Error{kind, kind.Error()} }

func errorFromC(failure *C.coracle_error) error {
	return &Error{status.Kind(int(failure.status)), C.GoString(&failure.message[0])}
}
