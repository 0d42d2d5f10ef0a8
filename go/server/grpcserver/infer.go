package grpcserver

import (
	"context"
	"fmt"
	"slices"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/internal/serving"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/server/grpcserver/internal/protocol"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// decodedSize is at most the memory that a message takes once it is decoded, which may be a hundred times its own size.
func decodedSize(message []byte, kind protoreflect.MessageDescriptor) (size int64) {
	const ofAField = 256
	for len(message) > 0 {
		number, wireType, tagSize := protowire.ConsumeTag(message)
		_, _, fieldSize := protowire.ConsumeField(message)
		if fieldSize < 0 {
			return size
		}
		size += ofAField
		if field := kind.Fields().ByNumber(number); field == nil || wireType != protowire.BytesType {
			size += 2 * int64(fieldSize)
		} else if value, _ := protowire.ConsumeBytes(message[tagSize:]); field.Message() != nil {
			size += decodedSize(value, field.Message())
		} else if slices.Contains([]protoreflect.Kind{protoreflect.BytesKind, protoreflect.StringKind, protoreflect.FloatKind, protoreflect.DoubleKind}, field.Kind()) {
			size += int64(len(value))
		} else {
			size += 8 * int64(len(value))
		}
		message = message[fieldSize:]
	}
	return size
}

func (service) ModelInfer(ctx context.Context, _ *protocol.ModelInferRequest) (answer *protocol.ModelInferResponse, err error) {
	c := callOf(ctx)
	err = c.Work(func(ctx context.Context) error {
		var request protocol.ModelInferRequest
		if err := native.Charge(ctx, decodedSize(c.message, request.ProtoReflect().Descriptor())); err != nil {
			return err
		} else if err := proto.Unmarshal(c.message, &request); err != nil {
			return serving.BadRequest("the message is no ModelInferRequest: %v", err)
		}
		answer, err = c.infer(ctx, &request)
		return err
	})
	c.message = nil
	c.DropBody()
	return answer, err
}

func (c *call) infer(ctx context.Context, request *protocol.ModelInferRequest) (*protocol.ModelInferResponse, error) {
	m, err := c.Find(request.ModelName, request.ModelVersion)
	raw := request.RawInputContents
	if err != nil {
		return nil, err
	} else if len(raw) > 0 && len(raw) != len(request.Inputs) {
		return nil, serving.BadRequest("there are %d raw_input_contents for %d inputs", len(raw), len(request.Inputs))
	} else if max(len(request.Inputs), len(request.Outputs)) > serving.MaxListed {
		return nil, serving.BadRequest("a list of inputs or outputs is longer than %d", serving.MaxListed)
	}
	var inputs []serving.Input
	var names []string
	for i, given := range request.Inputs {
		in := serving.Input{Name: given.Name, Datatype: given.Datatype, LoD: given.Parameters["lod"].GetStringParam()}
		for _, extent := range given.Shape[:min(len(given.Shape), serving.MaxRank+1)] {
			in.Shape = append(in.Shape, int(extent))
		}
		in.Values = func(dtype paddle.DType) (*paddle.Tensor, error) {
			if len(raw) > 0 {
				return serving.FromBytes(raw[i], in.Datatype, dtype, in.Shape)
			}
			return fromContents(given.Contents, in, dtype)
		}
		inputs = append(inputs, in)
	}
	for _, output := range request.Outputs {
		names = append(names, output.Name)
	}
	outputs, err := c.Infer(ctx, m, inputs, names)
	if err != nil {
		return nil, err
	}
	answer := &protocol.ModelInferResponse{ModelName: m.Name, ModelVersion: "1", Id: request.Id}
	for _, output := range outputs {
		tensor := describe(output.Name, output.DType(), output.Shape())
		if lod := output.LoDText(); lod != "" {
			tensor.Parameters = map[string]*protocol.Parameter{"lod": {ParameterChoice: &protocol.Parameter_StringParam{StringParam: lod}}}
		}
		if answer.Outputs = append(answer.Outputs, tensor); len(raw) > 0 { // as KServe does, it answers in the form of the request
			answer.RawOutputContents = append(answer.RawOutputContents, output.Bytes())
		} else if tensor.Contents, err = contentsOf(ctx, output.Tensor); err != nil {
			return nil, err
		}
	}
	return answer, native.Charge(ctx, int64(proto.Size(answer)))
}

func fromList[T serving.Number](values []T, in serving.Input, dtype paddle.DType) (*paddle.Tensor, error) {
	if count := serving.ElementCount(in.Shape); len(values) != count {
		return nil, fmt.Errorf("its contents have %d values of type %s, and its shape %v needs %d", len(values), in.Datatype, in.Shape, count)
	}
	return serving.FromValues(dtype, in.Shape, func(i int) T { return values[i] })
}

func fromContents(contents *protocol.Contents, in serving.Input, dtype paddle.DType) (*paddle.Tensor, error) {
	switch in.Datatype {
	case "BOOL":
		return paddle.NewTensor(contents.GetBoolContents(), in.Shape...)
	case "INT8", "INT16", "INT32":
		return fromList(contents.GetIntContents(), in, dtype)
	case "INT64":
		return fromList(contents.GetInt64Contents(), in, dtype)
	case "UINT8", "UINT16", "UINT32":
		return fromList(contents.GetUintContents(), in, dtype)
	case "UINT64":
		return fromList(contents.GetUint64Contents(), in, dtype)
	case "FP32":
		return fromList(contents.GetFp32Contents(), in, dtype)
	case "FP64":
		return fromList(contents.GetFp64Contents(), in, dtype)
	}
	return nil, fmt.Errorf("%s can be sent only in raw_input_contents", in.Datatype)
}

func widened[From int8 | uint8, To int32 | uint32](ctx context.Context, tensor *paddle.Tensor) ([]To, error) {
	narrow, _ := paddle.Data[From](tensor)
	if err := native.Charge(ctx, 4*int64(len(narrow))); err != nil {
		return nil, err
	}
	wide := make([]To, len(narrow))
	for i, value := range narrow {
		wide[i] = To(value)
	}
	return wide, nil
}

func contentsOf(ctx context.Context, tensor *paddle.Tensor) (c *protocol.Contents, err error) {
	switch c = new(protocol.Contents); tensor.DType() {
	case paddle.Float32:
		c.Fp32Contents, err = paddle.Data[float32](tensor)
	case paddle.Float64:
		c.Fp64Contents, err = paddle.Data[float64](tensor)
	case paddle.Int64:
		c.Int64Contents, err = paddle.Data[int64](tensor)
	case paddle.Int32:
		c.IntContents, err = paddle.Data[int32](tensor)
	case paddle.Int8:
		c.IntContents, err = widened[int8, int32](ctx, tensor)
	case paddle.Uint8:
		c.UintContents, err = widened[uint8, uint32](ctx, tensor)
	default:
		c.BoolContents, err = paddle.Data[bool](tensor)
	}
	return c, err
}
