// Package vision takes pictures through Paddle's vision models: [OCR] for text, [Classifier] for classes, [Detector]
// for objects and page layout, and [Segmenter] for masks.
//
// Each is set up by the YAML file in its model's folder, takes the options of package paddle, and is safe for any
// number of goroutines. Each takes any [image.Image]; [Decode] and [ReadFile] make one from an encoded picture.
// Results are in the picture's own coordinates, and errors are of type [*paddle.Error].
package vision

// #cgo CFLAGS: -std=c11 -D_GNU_SOURCE -I${SRCDIR}/../../c -I${SRCDIR}/../../c/include
// #include "coracle.h"
import "C"

import (
	"fmt"

	"github.com/coracle-engine/coracle/go/internal/status"
	"github.com/coracle-engine/coracle/go/paddle"
)

func errorf(kind error, format string, arguments ...any) error {
	return &paddle.Error{Kind: kind, Message: fmt.Sprintf(format, arguments...)}
}

func errorFromC(failure *C.coracle_error) error {
	return errorf(status.Kind(int(failure.status)), "%s", C.GoString(&failure.message[0]))
}

// asError gives our type to an error that is only a kind, such as a context's.
func asError(err error) error {
	if _, ours := err.(*paddle.Error); ours || err == nil {
		return err
	}
	return errorf(err, "%v", err)
}

// within says in which file an error lies.
func within(name string, err error) error {
	if inner, ours := asError(err).(*paddle.Error); ours {
		return errorf(inner.Kind, "%s: %s", name, inner.Message)
	}
	return nil
}
