package grpcserver_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/server"
	"github.com/coracle-engine/coracle/go/server/grpcserver"
	"github.com/coracle-engine/coracle/go/server/grpcserver/internal/protocol"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
)

func newServer(t testing.TB, config server.Config) *server.Server {
	s := server.New(config)
	for _, name := range []string{"linear", "counter", "words"} {
		model := fixture.Must(paddle.Open(fixture.Model(name)))(t)
		t.Cleanup(func() { model.Close() })
		fixture.Equal(t, s.AddModel(name, model), nil)
	}
	fixture.Equal(t, s.AddFailure("broken", errors.New("it is torn")), nil)
	s.SetReady(true)
	return s
}

func dial(t *testing.T, config server.Config) *grpc.ClientConn {
	listening := httptest.NewUnstartedServer(grpcserver.New(newServer(t, config)))
	listening.Config.Protocols = new(http.Protocols)
	listening.Config.Protocols.SetUnencryptedHTTP2(true)
	listening.Start()
	t.Cleanup(listening.Close)
	usualName := func(ctx context.Context, method string, request, reply any, c *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		return invoke(ctx, strings.Replace(method, "/coracle.", "/", 1), request, reply, c, options...)
	}
	connection := fixture.Must(grpc.NewClient(listening.Listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithUnaryInterceptor(usualName)))(t)
	t.Cleanup(func() { connection.Close() })
	return connection
}

func request(model, datatype string, shape []int64, contents *protocol.Contents, raw ...[]byte) *protocol.ModelInferRequest {
	return &protocol.ModelInferRequest{ModelName: model, Id: "a", Inputs: []*protocol.Tensor{{Name: "in", Datatype: datatype, Shape: shape, Contents: contents}}, RawInputContents: raw}
}

func TestInference(t *testing.T) {
	client := protocol.NewGRPCInferenceServiceClient(dial(t, server.Config{MaxBodyBytes: 1 << 20}))
	typed := fixture.Must(client.ModelInfer(t.Context(), request("linear", "FP64", []int64{1, 2}, &protocol.Contents{Fp64Contents: []float64{1, 0}})))(t)
	fixture.Equal(t, []any{typed.Id, typed.Outputs[0].Name, typed.Outputs[0].Contents.Fp32Contents}, []any{"a", "output-0", []float32{11, 22, 33}})
	raw := fixture.Must(client.ModelInfer(t.Context(), request("linear", "FP32", []int64{100_000, 2}, nil, make([]byte, 800_000)), grpc.UseCompressor(gzip.Name)))(t)
	fixture.Equal(t, string(raw.RawOutputContents[0]), strings.Repeat("\x00\x00\x20\x41\x00\x00\xa0\x41\x00\x00\xf0\x41", 100_000))
	sequence := request("words", "INT32", []int64{2, 1}, &protocol.Contents{IntContents: []int32{2, 1}})
	sequence.Inputs[0].Parameters = map[string]*protocol.Parameter{"lod": {ParameterChoice: &protocol.Parameter_StringParam{StringParam: "[[0,2]]"}}}
	fixture.Equal(t, fixture.Must(client.ModelInfer(t.Context(), sequence))(t).Outputs[1].Contents.Fp32Contents, []float32{6, 8})

	for part, bad := range map[string]*protocol.ModelInferRequest{
		"NotFound":                          request("absent", "FP32", nil, nil),
		"Unavailable desc = model \"broken": request("broken", "FP32", nil, nil),
		"InvalidArgument desc = input":      request("linear", "FP32", []int64{1, 2}, nil),
		"needs 8 bytes":                     request("linear", "FP32", []int64{1, 2}, nil, []byte{1}),
		"ResourceExhausted desc = the body": request("linear", "FP32", []int64{1 << 18, 2}, nil, make([]byte, 2<<20)),
	} {
		_, err := client.ModelInfer(t.Context(), bad)
		fixture.FailsWith(t, err, part)
	}
}

func TestHealthNeedsNoTokenAndNoPlaceInTheQueue(t *testing.T) {
	connection := dial(t, server.Config{Token: "secret", Workers: 1, Queue: 1})
	client, checks := protocol.NewGRPCInferenceServiceClient(connection), health.NewHealthClient(connection)
	_, err := client.ServerMetadata(t.Context(), new(protocol.ServerMetadataRequest))
	fixture.FailsWith(t, err, "Unauthenticated")
	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer secret")
	fixture.Equal(t, fixture.Must(client.ModelMetadata(ctx, &protocol.ModelMetadataRequest{Name: "linear"}))(t).Inputs[0].Shape, []int64{-1, 2})

	endless, leave := context.WithCancel(ctx)
	failures := make(chan error, 3)
	for range cap(failures) {
		go func() {
			_, err := client.ModelInfer(endless, request("counter", "INT64", []int64{1}, &protocol.Contents{Int64Contents: []int64{9e18}}))
			failures <- err
		}()
	}
	fixture.FailsWith(t, <-failures, "the queue is full")
	for name, want := range map[string]string{"": "SERVING", "linear": "SERVING", "broken": "NOT_SERVING"} {
		fixture.Equal(t, fixture.Must(checks.Check(t.Context(), &health.HealthCheckRequest{Service: name}))(t).Status.String(), want)
	}
	fixture.Equal(t, fixture.Must(client.ModelReady(t.Context(), &protocol.ModelReadyRequest{Name: "broken"}))(t).Ready, false)
	for leave(); err != nil; time.Sleep(time.Millisecond) {
		_, err = client.ModelInfer(ctx, request("counter", "INT64", []int64{1}, &protocol.Contents{Int64Contents: []int64{3}}))
	}
}

// Whatever the message, the call ends with a result or the client's fault.
func FuzzMessages(f *testing.F) {
	handler := grpcserver.New(newServer(f, server.Config{MaxElements: 1000, Timeout: 50 * time.Millisecond}))
	f.Add("\x0a\x06linear\x2a\x0d\x0a\x01x\x12\x04FP32\x1a\x02\x01\x02\x3a\x08\x00\x00\x80\x3f\x00\x00\x00\x00")
	f.Add("\x0a\x05words\x2a\x15\x0a\x01x\x12\x05INT64\x1a\x02\x01\x01\x2a\x03\x1a\x01\x01\x32\x00")
	f.Fuzz(func(t *testing.T, message string) {
		size := len(message)
		call := httptest.NewRequest(http.MethodPost, "/inference.GRPCInferenceService/ModelInfer", strings.NewReader(string([]byte{0, 0, byte(size >> 16), byte(size >> 8), byte(size)})+message))
		call.ProtoMajor, call.Header = 2, http.Header{"Content-Type": {"application/grpc"}}
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, call)
		if code := answer.Header().Get("Grpc-Status"); code == "" || code == "2" || code == "13" {
			t.Fatalf("the status is %q: %s", code, answer.Header().Get("Grpc-Message"))
		}
	})
}
