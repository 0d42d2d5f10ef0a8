// Package kernel lets a program compute operators itself: a model's custom ones, or Paddle's own in place of the
// engine. A kernel is a Go function, or comes from a plug-in. It serves the models that are opened afterwards.
package kernel

// #cgo CFLAGS: -std=c11 -D_GNU_SOURCE -I${SRCDIR}/../../c -I${SRCDIR}/../../c/include
// #cgo linux LDFLAGS: -rdynamic
// #include "plugin/custom.h"
// extern void coracleCallGoKernel(PD_KernelContext *);
import "C"

import (
	"fmt"
	"reflect"
	"runtime/cgo"
	"strings"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/internal/status"
	"github.com/coracle-engine/coracle/go/paddle"
)

func invalid(format string, arguments ...any) error {
	return &paddle.Error{Kind: paddle.ErrInvalidArgument, Message: fmt.Sprintf(format, arguments...)}
}

// withC makes a call whose arguments are Go's memory.
func withC(call func(text func(string) *C.char, failure *C.coracle_error) C.coracle_status, texts ...string) error {
	if strings.ContainsRune(strings.Join(texts, ""), 0) {
		return invalid("%q holds a NUL", texts)
	}
	var arguments native.Arguments
	defer arguments.Unpin()
	var failure C.coracle_error
	if call(func(s string) *C.char { return (*C.char)(arguments.Text(s)) }, &failure) != C.CORACLE_OK {
		return &paddle.Error{Kind: status.Kind(int(failure.status)), Message: C.GoString(&failure.message[0])}
	}
	return nil
}

// LoadPlugin opens a shared library of kernels, built against pd_kernel.h or Paddle's own headers, and keeps it for
// good. A C++ kernel that throws ends the process. A statically linked program cannot open plug-ins.
func LoadPlugin(path string) error {
	return withC(func(text func(string) *C.char, failure *C.coracle_error) C.coracle_status {
		return C.coracle_plugin_load(text(path), failure)
	}, path)
}

// Order names an operator's arguments in the order in which its kernel takes them. A list that is nil is worked out
// from the model, where that is possible.
type Order struct{ Inputs, Attributes, Outputs []string }

// SetOrder gives the order for the kernels of an operator. Opening a model says when one is needed.
func SetOrder(operator string, order Order) error {
	list := func(names []string) string {
		if names == nil {
			return ""
		}
		return strings.Join(names, ",") + ","
	}
	inputs, attributes, outputs := list(order.Inputs), list(order.Attributes), list(order.Outputs)
	return withC(func(text func(string) *C.char, failure *C.coracle_error) C.coracle_status {
		return C.coracle_kernel_set_order(text(operator), text(inputs), text(attributes), text(outputs), failure)
	}, operator, inputs, attributes, outputs)
}

// Register makes a function the kernel of an operator, where the operator's first input is of the function's type.
//
// The parameters are the inputs in order, each a [Tensor], a pointer to one if it is optional, or a slice of them. A last
// parameter may be a struct of attributes. A field takes the one named by its tag `paddle:"name"`, or else by its own
// name in snake case, and is a bool, int, int32, int64, float32, float64 or string, or a slice of one of those.
// The results are the outputs, each a Tensor or a slice of them, and may end with an error.
//
// Inputs are the engine's memory: they must not be written, or kept after the call. Outputs are copied. The function
// may be called by several runs at once, and its error or panic becomes the run's error. If its signature
// does not fit a built-in operator, a model that has one warns on stderr and runs the built-in.
func Register(operator string, function any) error {
	if operator == "" {
		return invalid("the kernel's operator has no name")
	}
	f, err := describe(reflect.ValueOf(function))
	if err != nil {
		return invalid("the kernel for %q: %v", operator, err)
	}
	return withC(func(text func(string) *C.char, failure *C.coracle_error) C.coracle_status {
		entry := C.cr_registration{
			what: C.CR_KERNEL, name: text(operator), dtype: f.key, kernel: (*[0]byte)(C.coracleCallGoKernel), data: C.uintptr_t(cgo.NewHandle(f)),
		}
		entry.names[C.CR_ATTRIBUTES] = text(strings.Join(f.names, ",") + ",")
		for group, kinds := range f.kinds {
			entry.counts[group] = C.int(copy(entry.kinds[group][:], kinds))
		}
		return C.cr_register(&entry, failure)
	}, append([]string{operator}, f.names...)...)
}
