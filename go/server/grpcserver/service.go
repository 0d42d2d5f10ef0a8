package grpcserver

import (
	"context"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/internal/serving"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/server/grpcserver/internal/protocol"
	health "google.golang.org/grpc/health/grpc_health_v1"
)

type service struct {
	protocol.UnimplementedGRPCInferenceServiceServer
}

func (service) ServerLive(context.Context, *protocol.ServerLiveRequest) (*protocol.ServerLiveResponse, error) {
	return &protocol.ServerLiveResponse{Live: true}, nil
}

func (service) ServerReady(ctx context.Context, _ *protocol.ServerReadyRequest) (*protocol.ServerReadyResponse, error) {
	return &protocol.ServerReadyResponse{Ready: callOf(ctx).Core.Ready.Load()}, nil
}

// isReady fails only for a model that the server does not have.
func (c *call) isReady(name, version string) (bool, error) {
	m, err := c.Find(name, version)
	if m == nil && err != serving.ErrNotReady {
		return false, err
	}
	return err == nil && c.Core.Ready.Load(), nil
}

func (service) ModelReady(ctx context.Context, request *protocol.ModelReadyRequest) (*protocol.ModelReadyResponse, error) {
	isReady, err := callOf(ctx).isReady(request.Name, request.Version)
	return &protocol.ModelReadyResponse{Ready: isReady}, err
}

func (service) ServerMetadata(context.Context, *protocol.ServerMetadataRequest) (*protocol.ServerMetadataResponse, error) {
	return &protocol.ServerMetadataResponse{Name: "coracle", Version: native.Version(), Extensions: []string{"binary_tensor_data"}}, nil
}

func describe(name string, dtype paddle.DType, shape []int) *protocol.Tensor {
	tensor := &protocol.Tensor{Name: name, Datatype: serving.Datatypes[dtype]}
	for _, extent := range shape {
		tensor.Shape = append(tensor.Shape, int64(extent))
	}
	return tensor
}

func (service) ModelMetadata(ctx context.Context, request *protocol.ModelMetadataRequest) (*protocol.ModelMetadataResponse, error) {
	m, err := callOf(ctx).Find(request.Name, request.Version)
	if err != nil {
		return nil, err
	}
	answer := &protocol.ModelMetadataResponse{Name: m.Name, Versions: []string{"1"}, Platform: "paddle"}
	for _, port := range m.In {
		answer.Inputs = append(answer.Inputs, describe(port.Name, port.DType, port.Shape))
	}
	for _, port := range m.Out {
		answer.Outputs = append(answer.Outputs, describe(port.Name, port.DType, port.Shape))
	}
	return answer, nil
}

// healthService knows the server as a whole, the inference service, and each model by its name.
type healthService struct {
	health.UnimplementedHealthServer
}

func (healthService) Check(ctx context.Context, request *health.HealthCheckRequest) (_ *health.HealthCheckResponse, err error) {
	c := callOf(ctx)
	isReady := c.Core.Ready.Load()
	if request.Service != "" && request.Service != serviceName {
		isReady, err = c.isReady(request.Service, "")
	}
	if isReady {
		return &health.HealthCheckResponse{Status: health.HealthCheckResponse_SERVING}, nil
	}
	return &health.HealthCheckResponse{Status: health.HealthCheckResponse_NOT_SERVING}, err
}
