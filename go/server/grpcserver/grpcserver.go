// Package grpcserver serves the models of a [server.Server] over gRPC: the Open Inference Protocol, and gRPC's health checks.
package grpcserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"math"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/coracle-engine/coracle/go/internal/serving"
	"github.com/coracle-engine/coracle/go/server"
	"github.com/coracle-engine/coracle/go/server/grpcserver/internal/protocol"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

const serviceName = "inference.GRPCInferenceService"

// New gives a handler for an [http.Server] that speaks HTTP/2: with TLS, or with UnencryptedHTTP2 among its Protocols. Its calls
// share the server's queue, workers, memory budget, token and metrics.
func New(s *server.Server) http.Handler {
	h := handler{serving.CoreOf(s), grpc.NewServer(grpc.UnaryInterceptor(intercept), grpc.MaxRecvMsgSize(math.MaxInt32))}
	description := protocol.GRPCInferenceService_ServiceDesc
	description.ServiceName = serviceName
	h.grpc.RegisterService(&description, service{})
	health.RegisterHealthServer(h.grpc, healthService{})
	return h
}

// handler reads a call's message itself, as the server reads any body, and lets gRPC do the rest. gRPC alone would read a
// message before anything could count or refuse it.
type handler struct {
	core *serving.Core
	grpc *grpc.Server
}

// call is what the service needs besides the message. gRPC runs the service in another goroutine, and does not wait for that if
// the client leaves; the mutex does.
type call struct {
	*serving.Exchange
	message []byte // of ModelInfer, which decodes it in its turn

	mutex   sync.Mutex
	refusal error
}

type callKey struct{}

func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

// routes label the methods in the metrics and the log. Only those of "health" need no token.
var routes = map[string]string{
	"ModelInfer": "infer", "ModelMetadata": "metadata", "ServerMetadata": "metadata",
	"ServerLive": "health", "ServerReady": "health", "ModelReady": "health", "Check": "health", "Watch": "health",
}

const prefixSize = 5

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ProtoMajor != 2 || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc") {
		http.Error(w, "this port serves gRPC only", http.StatusUnsupportedMediaType)
		return
	}
	route := cmp.Or(routes[path.Base(r.URL.Path)], "other")
	c := &call{Exchange: h.core.Begin(w, r, route)}
	defer func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.refusal = context.Canceled
		c.Finish()
	}()
	if route == "other" {
		c.Status = http.StatusNotFound
	}
	if route != "health" {
		c.refusal = c.Authorize()
	}
	var message []byte
	if c.refusal == nil {
		message, c.refusal = c.readMessage()
	}
	if route == "infer" {
		message, c.message = nil, message
	}
	inner := r.Clone(context.WithValue(r.Context(), callKey{}, c))
	inner.Header.Del("Grpc-Encoding")
	inner.Body = io.NopCloser(bytes.NewReader(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)))
	h.grpc.ServeHTTP(c.Exchange, inner)
}

// readMessage gives a short one at once, since health checks must not wait in the queue.
func (c *call) readMessage() ([]byte, error) {
	const longestShort = 4 << 10
	var prefix [prefixSize]byte
	if _, err := io.ReadFull(c.Request.Body, prefix[:]); err != nil {
		return nil, serving.BadRequest("the call has no message: %v", err)
	}
	size, encoding := int64(binary.BigEndian.Uint32(prefix[1:])), ""
	if prefix[0] != 0 {
		encoding = c.Request.Header.Get("Grpc-Encoding")
	}
	c.Request.Body = io.NopCloser(io.LimitReader(c.Request.Body, size))
	if c.Route == "infer" {
		return c.ReadBody(size, encoding, 0)
	}
	source, err := serving.Decoded(c.Request.Body, encoding)
	if err != nil {
		return nil, err
	}
	message, err := io.ReadAll(http.MaxBytesReader(nil, source, longestShort))
	if err != nil {
		return nil, serving.BadRequest("the message could not be read: %v", err)
	}
	return message, nil
}

var codeOfStatus = map[int]codes.Code{
	http.StatusBadRequest: codes.InvalidArgument, http.StatusUnauthorized: codes.Unauthenticated, http.StatusNotFound: codes.NotFound,
	http.StatusRequestTimeout: codes.DeadlineExceeded, http.StatusGatewayTimeout: codes.DeadlineExceeded,
	http.StatusRequestEntityTooLarge: codes.ResourceExhausted, http.StatusTooManyRequests: codes.ResourceExhausted,
	http.StatusUnsupportedMediaType: codes.Unimplemented, http.StatusUnprocessableEntity: codes.Unimplemented,
	http.StatusServiceUnavailable: codes.Unavailable, serving.StatusClientLeft: codes.Canceled, http.StatusInternalServerError: codes.Internal,
}

func intercept(ctx context.Context, request any, _ *grpc.UnaryServerInfo, serve grpc.UnaryHandler) (answer any, err error) {
	c := callOf(ctx)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err = c.refusal; err == context.Canceled {
		return nil, err
	} else if err == nil {
		answer, err = serve(ctx, request)
	}
	if err == nil {
		return answer, nil
	}
	f := serving.FailureOf(err)
	c.Status, c.Problem = f.Status, f.Message
	return nil, status.Error(codeOfStatus[f.Status], f.Message)
}
