package paddle

// #cgo CFLAGS: -std=c11 -D_GNU_SOURCE -I${SRCDIR}/../../c -I${SRCDIR}/../../c/include
// #include "coracle.h"
import "C"

import (
	"errors"
	"fmt"

	_ "github.com/coracle-engine/coracle/go/internal/engine" // the C that this package calls
)

// The kinds of failure, for [errors.Is].
var (
	ErrInvalidArgument = errors.New("invalid argument")
	ErrIO              = errors.New("a file is missing or unreadable")
	ErrBadModel        = errors.New("the model's files are damaged or mismatched")
	ErrUnsupported     = errors.New("the model needs something that is not implemented")
	ErrBadInput        = errors.New("an input does not suit the model")
	ErrOutOfMemory     = errors.New("out of memory")
	ErrClosed          = errors.New("the model is closed")
)

// Error is the type of every error that this package returns or panics with.
type Error struct {
	// Kind is one of the Err values, or the context's error for a run that was cancelled.
	Kind error
	// Message names the file, operator, input or limit at fault.
	Message string
}

func (e *Error) Error() string { return "paddle: " + e.Message }

// Unwrap returns the kind.
func (e *Error) Unwrap() error { return e.Kind }

func errorf(kind error, format string, arguments ...any) error {
	return &Error{kind, fmt.Sprintf(format, arguments...)}
}

func errorOfKind(kind error) error { return &Error{kind, kind.Error()} }

var kinds = map[C.coracle_status]error{
	C.CORACLE_INVALID_ARGUMENT: ErrInvalidArgument,
	C.CORACLE_IO_ERROR:         ErrIO,
	C.CORACLE_BAD_MODEL:        ErrBadModel,
	C.CORACLE_UNSUPPORTED:      ErrUnsupported,
	C.CORACLE_BAD_INPUT:        ErrBadInput,
	C.CORACLE_OUT_OF_MEMORY:    ErrOutOfMemory,
}

func errorFromC(failure *C.coracle_error) error {
	return &Error{kinds[failure.status], C.GoString(&failure.message[0])}
}
