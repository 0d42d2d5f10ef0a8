package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/coracle-engine/coracle/go/paddle"
)

type object = map[string]any

// failure is an error with its HTTP status.
type failure struct {
	status  int
	message string
}

func (f *failure) Error() string { return f.message }

func failf(status int, format string, arguments ...any) error {
	return &failure{status, fmt.Sprintf(format, arguments...)}
}

func badRequest(format string, arguments ...any) error {
	return failf(http.StatusBadRequest, format, arguments...)
}

var errNotReady = failf(http.StatusServiceUnavailable, "the server is loading its models, or shutting down")

const statusClientLeft = 499

func failureOf(err error) *failure {
	var known *failure
	var engine *paddle.Error
	if errors.As(err, &known) {
		return known
	}
	f := &failure{http.StatusInternalServerError, err.Error()}
	if errors.As(err, &engine) {
		f.message = engine.Message
	}
	switch {
	case errors.Is(err, context.Canceled):
		f.status = statusClientLeft
	case errors.Is(err, context.DeadlineExceeded):
		f.status, f.message = http.StatusGatewayTimeout, "the run was stopped at the server's time limit"
	case errors.Is(err, paddle.ErrBadInput), errors.Is(err, paddle.ErrInvalidArgument):
		f.status = http.StatusBadRequest
	case errors.Is(err, paddle.ErrUnsupported):
		f.status = http.StatusUnprocessableEntity
	case errors.Is(err, paddle.ErrOutOfMemory):
		f.status = http.StatusRequestEntityTooLarge
	case errors.Is(err, paddle.ErrClosed):
		f.status = http.StatusServiceUnavailable
	}
	return f
}

// exchange is one request and its answer.
type exchange struct {
	http.ResponseWriter
	server       *Server
	request      *http.Request
	route, model string
	start        time.Time
	status       int
	problem      string
	bodyTouched  bool
	cleanups     []func()
	logID        string // set if the client is PaddleX's, which has its own form for errors
}

func newExchange(s *Server, w http.ResponseWriter, r *http.Request, route string) *exchange {
	x := &exchange{ResponseWriter: w, server: s, request: r, route: route, start: time.Now(), status: http.StatusOK}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if r.ContentLength != 0 { // the server lifts it when the body ends
		_ = http.NewResponseController(w).SetReadDeadline(x.start.Add(s.config.IOTimeout))
	}
	return x
}

func (x *exchange) later(cleanup func()) { x.cleanups = append(x.cleanups, cleanup) }

func (x *exchange) send(status int, contentType string, parts ...[]byte) error {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	controller := http.NewResponseController(x.ResponseWriter)
	_ = controller.SetWriteDeadline(time.Now().Add(x.server.config.IOTimeout))
	x.Header().Set("Content-Type", contentType)
	x.Header().Set("Content-Length", strconv.Itoa(size))
	x.status = status
	x.WriteHeader(status)
	for _, part := range parts {
		if _, err := x.Write(part); err != nil {
			x.status, x.problem = statusClientLeft, "the client did not take the answer"
			break
		}
	}
	return nil
}

func (x *exchange) sendJSON(status int, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return x.send(status, "application/json", text)
}

func (x *exchange) reply(value any) error { return x.sendJSON(http.StatusOK, value) }

func (x *exchange) replyIfReady(value any) error {
	if !x.server.ready.Load() {
		return errNotReady
	}
	return x.reply(value)
}

// fail accepts nil.
func (x *exchange) fail(err error) {
	if err == nil {
		return
	}
	f := failureOf(err)
	// Most clients send all of a body before they listen, and would see only a broken connection.
	if x.bodyTouched || x.request.Header.Get("Expect") == "" {
		_, _ = io.CopyN(io.Discard, x.request.Body, 2*x.server.config.MaxBodyBytes)
	}
	if f.status == http.StatusTooManyRequests || f.status == http.StatusServiceUnavailable {
		x.Header().Set("Retry-After", "1")
	}
	x.problem = fmt.Sprintf("%.1000s", f.message)
	answer := object{"error": x.problem}
	if x.logID != "" {
		answer["logId"], answer["errorCode"], answer["errorMsg"] = x.logID, f.status, x.problem
	}
	_ = x.sendJSON(f.status, answer)
}

func (x *exchange) finish() {
	for _, cleanup := range x.cleanups {
		cleanup()
	}
	took := time.Since(x.start)
	x.server.metrics.record(x.route, x.model, x.status, took)
	attributes := []any{"route", x.route, "model", x.model, "status", x.status, "seconds", took.Seconds(), "client", x.request.RemoteAddr}
	if x.problem != "" && x.route != "health" {
		x.server.config.Logger.Log(context.Background(), slog.LevelWarn, "request", append(attributes, "error", x.problem)...)
	} else if x.request.Method == http.MethodPost {
		x.server.config.Logger.Info("request", attributes...)
	}
}
