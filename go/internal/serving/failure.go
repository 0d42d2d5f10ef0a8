package serving

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/coracle-engine/coracle/go/paddle"
)

// Failure is an error with its HTTP status.
type Failure struct {
	Status  int
	Message string
}

func (f *Failure) Error() string { return f.Message }

// Failf makes a [Failure].
func Failf(status int, format string, arguments ...any) error {
	return &Failure{status, fmt.Sprintf(format, arguments...)}
}

// BadRequest makes a [Failure] with the status 400.
func BadRequest(format string, arguments ...any) error {
	return Failf(http.StatusBadRequest, format, arguments...)
}

// ErrNotReady is the answer before the models are added, and while the server shuts down.
var ErrNotReady = Failf(http.StatusServiceUnavailable, "the server is loading its models, or shutting down")

// StatusClientLeft is logged, and reaches nobody.
const StatusClientLeft = 499

// FailureOf gives any error a status, and a message that is not too long.
func FailureOf(err error) *Failure {
	var known *Failure
	var engine *paddle.Error
	f := &Failure{http.StatusInternalServerError, err.Error()}
	if errors.As(err, &engine) {
		f.Message = engine.Message
	}
	switch {
	case errors.As(err, &known):
		*f = *known
	case errors.Is(err, context.Canceled):
		f.Status = StatusClientLeft
	case errors.Is(err, context.DeadlineExceeded):
		f.Status, f.Message = http.StatusGatewayTimeout, "the run was stopped at the server's time limit"
	case errors.Is(err, paddle.ErrBadInput), errors.Is(err, paddle.ErrInvalidArgument):
		f.Status = http.StatusBadRequest
	case errors.Is(err, paddle.ErrUnsupported):
		f.Status = http.StatusUnprocessableEntity
	case errors.Is(err, paddle.ErrOutOfMemory):
		f.Status = http.StatusRequestEntityTooLarge
	case errors.Is(err, paddle.ErrClosed):
		f.Status = http.StatusServiceUnavailable
	}
	f.Message = fmt.Sprintf("%.1000s", f.Message)
	return f
}
