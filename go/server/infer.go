package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/coracle-engine/coracle/go/paddle"
)

const headerLength = "Inference-Header-Content-Length"

// few is a list that is refused once it is longer than any request needs, before it has taken much memory.
type few[T any] []T

func (f *few[T]) UnmarshalJSON(text []byte) error {
	var items [257]*T
	if err := json.Unmarshal(text, &items); err != nil {
		return err
	} else if items[len(items)-1] != nil {
		return errors.New("a list of inputs, outputs or dimensions is longer than 256")
	}
	for _, item := range items {
		if item != nil {
			*f = append(*f, *item)
		}
	}
	return nil
}

// rawJSON is the text of a value, where it lies in the body.
type rawJSON []byte

func (r *rawJSON) UnmarshalJSON(text []byte) error { *r = text; return nil }

type inferInput struct {
	Name, Datatype string
	Shape          few[int]
	Data           rawJSON
	Parameters     struct {
		BinarySize *int `json:"binary_data_size"`
		LoD        string
	}
}

type inferOutput struct {
	Name       string
	Parameters struct {
		Binary *bool `json:"binary_data"`
	}
}

type inferRequest struct {
	ID         string
	Inputs     few[inferInput]
	Outputs    few[inferOutput]
	Parameters struct {
		BinaryOutput bool `json:"binary_data_output"`
	}
}

func parseJSON(text []byte, into any) error {
	var mistyped *json.UnmarshalTypeError
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), into); errors.As(err, &mistyped) {
		return badRequest("the request's JSON has a %s at %q, which does not belong there", mistyped.Value, mistyped.Field)
	} else if err != nil {
		return badRequest("the request is not valid JSON: %v", err)
	}
	return nil
}

func portIndex(ports []paddle.TensorInfo, kind, name string) (int, error) {
	var names []string
	for i, port := range ports {
		if port.Name == name {
			return i, nil
		}
		names = append(names, strconv.Quote(port.Name))
	}
	return 0, badRequest("the model has no %s %q; it has %s", kind, name, strings.Join(names, ", "))
}

// spend takes a tensor's elements from what the request may still have.
func (x *exchange) spend(left *int, shape []int) error {
	count := elementCount(shape)
	if count < 0 || len(shape) > maxRank {
		return badRequest("its shape %v has a negative dimension, or more than %d", shape, maxRank)
	} else if *left -= count; *left < 0 {
		return failf(http.StatusRequestEntityTooLarge, "its shape %v takes the request over the limit of %d elements", shape, x.server.config.MaxElements)
	}
	return nil
}

func aboutInput(name string, err error) error {
	f := failureOf(err)
	if f.status == http.StatusInternalServerError {
		f.status = http.StatusBadRequest
	}
	return failf(f.status, "input %q: %s", name, f.message)
}

// fromBytes borrows floats that are aligned, as most large inputs are.
func fromBytes(data []byte, dtype paddle.DType, shape []int) (*paddle.Tensor, error) {
	if first := unsafe.Pointer(unsafe.SliceData(data)); dtype == paddle.Float32 && len(data) > 0 && uintptr(first)%4 == 0 {
		return paddle.NewTensor(unsafe.Slice((*float32)(first), len(data)/4), shape...)
	} else if dtype == paddle.Bool && slices.ContainsFunc(data, func(b byte) bool { return b > 1 }) {
		return nil, errors.New("a BOOL must be 0 or 1")
	}
	tensor, err := zeros(dtype, shape)
	if err == nil {
		copy(tensor.Bytes(), data)
	}
	return tensor, err
}

func (in *inferInput) tensor(dtype paddle.DType, binary *[]byte) (*paddle.Tensor, error) {
	count, size := elementCount(in.Shape), in.Parameters.BinarySize
	switch {
	case in.Datatype != datatypes[dtype]:
		return nil, fmt.Errorf("its datatype is %q, and the model takes %s", in.Datatype, datatypes[dtype])
	case size != nil && *size != count*dtype.Size():
		return nil, fmt.Errorf("binary_data_size is %d, and %s of shape %v needs %d bytes", *size, in.Datatype, in.Shape, count*dtype.Size())
	case size != nil && *size > len(*binary):
		return nil, fmt.Errorf("it needs %d bytes, and %d are left after the JSON", *size, len(*binary))
	case size != nil:
		data := (*binary)[:*size]
		*binary = (*binary)[*size:]
		return fromBytes(data, dtype, in.Shape)
	case in.Data == nil:
		return nil, errors.New("it has neither data nor binary_data_size")
	}
	if nested, err := shapeOfArray(in.Data); err != nil {
		return nil, err
	} else if elementCount(nested) != count {
		return nil, fmt.Errorf("its data has %d values, and its shape %v needs %d", elementCount(nested), in.Shape, count)
	}
	return parseArray(in.Data, dtype, in.Shape)
}

func (x *exchange) inputsOf(m *model, request *inferRequest, binary []byte) (tensors []*paddle.Tensor, err error) {
	left := x.server.config.MaxElements
	for _, in := range request.Inputs {
		index, err := portIndex(m.inputs, "input", in.Name)
		if err != nil && len(m.inputs) != 1 { // as in KServe's own runtime, a lone input may have any name
			return nil, err
		}
		if err := x.spend(&left, in.Shape); err != nil {
			return nil, aboutInput(in.Name, err)
		}
		tensor, err := in.tensor(m.inputs[index].DType, &binary)
		if err != nil {
			return nil, aboutInput(in.Name, err)
		}
		var lod few[[]int]
		if in.Parameters.LoD != "" && json.Unmarshal([]byte(in.Parameters.LoD), &lod) != nil {
			return nil, badRequest("input %q: its lod is not text such as [[0,3,7]]", in.Name)
		}
		tensors = append(tensors, tensor.WithLoD(lod...).WithName(m.inputs[index].Name))
	}
	if len(binary) > 0 {
		return nil, badRequest("%d bytes after the JSON belong to no input", len(binary))
	}
	return tensors, nil
}

// run gives outputs whose memory goes to a later request when this one ends.
func (x *exchange) run(ctx context.Context, m *model, inputs []*paddle.Tensor) ([]*paddle.Tensor, error) {
	outputs, _ := m.spare.Get().(*[]*paddle.Tensor)
	if outputs == nil {
		outputs = new([]*paddle.Tensor)
		*outputs = make([]*paddle.Tensor, len(m.outputs))
	}
	x.later(func() { m.spare.Put(outputs) })
	return *outputs, m.RunInto(ctx, *outputs, inputs...)
}

// kserveOutput is what KServe's own runtime calls a lone output.
const kserveOutput = "output-0"

// wantedOutputs completes the request's list, and gives the model's index for each entry.
func (r *inferRequest) wantedOutputs(m *model) (indices []int, err error) {
	if len(r.Outputs) == 0 {
		for _, output := range m.outputs {
			r.Outputs = append(r.Outputs, inferOutput{Name: output.Name})
		}
		if len(m.outputs) == 1 && len(m.inputs) == 1 && len(r.Inputs) == 1 && r.Inputs[0].Name != m.inputs[0].Name {
			r.Outputs[0].Name = kserveOutput // a client that does not know the model's names
		}
	}
	for _, output := range r.Outputs {
		index, err := portIndex(m.outputs, "output", output.Name)
		if err != nil && output.Name != kserveOutput {
			return nil, err
		} else if slices.Contains(indices, index) {
			return nil, badRequest("output %q is asked for twice", output.Name)
		}
		indices = append(indices, index)
	}
	return indices, nil
}

// openObject appends an object without its closing brace.
func openObject(text []byte, fields object) []byte {
	encoded, _ := json.Marshal(fields)
	return append(text, encoded[:len(encoded)-1]...)
}

// answer gives the JSON, and then each binary tensor.
func (r *inferRequest) answer(m *model, outputs []*paddle.Tensor, indices []int) [][]byte {
	parts := [][]byte{nil}
	text := append(openObject(nil, object{"model_name": m.name, "model_version": "1", "id": r.ID}), `,"outputs":`...)
	for i, wanted := range r.Outputs {
		tensor, parameters := outputs[indices[i]], object{}
		fields := object{"name": wanted.Name, "datatype": datatypes[tensor.DType()], "shape": tensor.Shape()}
		binary := wanted.Parameters.Binary == nil && r.Parameters.BinaryOutput || wanted.Parameters.Binary != nil && *wanted.Parameters.Binary
		if binary {
			parameters["binary_data_size"], parts = len(tensor.Bytes()), append(parts, tensor.Bytes())
		}
		if lod, _ := json.Marshal(tensor.LoD()); tensor.LoD() != nil {
			parameters["lod"] = string(lod)
		}
		if len(parameters) > 0 {
			fields["parameters"] = parameters
		}
		if text = openObject(append(text, "[,"[min(i, 1)]), fields); !binary {
			text = appendArray(append(text, `,"data":`...), tensor, []int{tensor.Len()})
		}
		text = append(text, '}')
	}
	parts[0] = append(text, "]}"...)
	return parts
}

func infer(x *exchange, m *model) error {
	given := x.request.Header.Get(headerLength)
	jsonLength, err := strconv.ParseInt(given, 10, 64)
	if given != "" && (err != nil || jsonLength < 0) {
		return badRequest("%s is %q, and not a length", headerLength, given)
	}
	body, err := x.readBody(jsonLength)
	if err != nil {
		return err
	} else if given == "" {
		jsonLength = int64(len(body))
	} else if jsonLength > int64(len(body)) {
		return badRequest("%s is %d, and the body has only %d bytes", headerLength, jsonLength, len(body))
	}
	var parts [][]byte
	err = x.inTurn(func(ctx context.Context) error {
		var request inferRequest
		if err := parseJSON(body[:jsonLength], &request); err != nil {
			return err
		}
		indices, err := request.wantedOutputs(m)
		if err != nil {
			return err
		}
		inputs, err := x.inputsOf(m, &request, body[jsonLength:])
		if err != nil {
			return err
		}
		outputs, err := x.run(ctx, m, inputs)
		if err == nil {
			parts = request.answer(m, outputs, indices)
		}
		return err
	})
	if err != nil {
		return err
	} else if len(parts) == 1 {
		return x.send(http.StatusOK, "application/json", parts...)
	}
	x.Header().Set(headerLength, strconv.Itoa(len(parts[0])))
	return x.send(http.StatusOK, "application/octet-stream", parts...)
}
