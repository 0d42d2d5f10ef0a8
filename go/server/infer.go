package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/internal/serving"
	"github.com/coracle-engine/coracle/go/paddle"
)

const headerLength = "Inference-Header-Content-Length"

var errLongList = fmt.Errorf("a list of inputs, outputs or dimensions is longer than %d", serving.MaxListed)

// few is a list that is refused once it is longer than any request needs, before it has taken much memory.
type few[T any] []T

func (f *few[T]) UnmarshalJSON(text []byte) error {
	var items [serving.MaxListed + 1]*T
	if err := json.Unmarshal(text, &items); err != nil {
		return err
	} else if items[serving.MaxListed] != nil {
		return errLongList
	}
	for _, item := range items {
		if item != nil {
			*f = append(*f, *item)
		}
	}
	return nil
}

type shape []int

func (s *shape) UnmarshalJSON(text []byte) error {
	if bytes.Contains(text, []byte("null")) {
		return errors.New("a shape has a null")
	}
	return (*few[int])(s).UnmarshalJSON(text)
}

type inferInput struct {
	Name, Datatype string
	Shape          shape
	Data           json.RawMessage
	Parameters     struct {
		BinarySize *int `json:"binary_data_size"`
		LoD        string
	}
}

type inferOutput struct {
	Name       string
	Parameters struct {
		Binary         *bool `json:"binary_data"`
		Classification json.RawMessage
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

// values takes the input's bytes, if it has any, from the start of those that follow the JSON.
func (in *inferInput) values(dtype paddle.DType, binary *[]byte) (*paddle.Tensor, error) {
	size, needed := in.Parameters.BinarySize, serving.ByteSize(in.Datatype, in.Shape)
	switch {
	case size != nil && *size != needed:
		return nil, fmt.Errorf("binary_data_size is %d, and %s of shape %v needs %d bytes", *size, in.Datatype, in.Shape, needed)
	case size != nil && *size > len(*binary):
		return nil, fmt.Errorf("it needs %d bytes, and %d are left after the JSON", *size, len(*binary))
	case size != nil:
		data := (*binary)[:*size]
		*binary = (*binary)[*size:]
		return serving.FromBytes(data, in.Datatype, dtype, in.Shape)
	case in.Data == nil:
		return nil, errors.New("it has neither data nor binary_data_size")
	}
	if nested, err := shapeOfArray(in.Data); err != nil {
		return nil, err
	} else if given, count := serving.ElementCount(nested), serving.ElementCount(in.Shape); given != count {
		return nil, fmt.Errorf("its data has %d values, and its shape %v needs %d", given, in.Shape, count)
	}
	return parseArray(in.Data, dtype, in.Shape)
}

func (r *inferRequest) run(ctx context.Context, x *exchange, m *serving.Model, binary []byte) ([]serving.Output, error) {
	var inputs []serving.Input
	var names []string
	unclaimed := len(binary)
	for _, in := range r.Inputs {
		if size := in.Parameters.BinarySize; size != nil {
			unclaimed -= min(max(*size, 0), unclaimed)
		}
		values := func(dtype paddle.DType) (*paddle.Tensor, error) { return in.values(dtype, &binary) }
		inputs = append(inputs, serving.Input{Name: in.Name, Datatype: in.Datatype, Shape: in.Shape, LoD: in.Parameters.LoD, Values: values})
	}
	if unclaimed > 0 {
		return nil, serving.BadRequest("%d bytes after the JSON belong to no input", unclaimed)
	}
	for _, output := range r.Outputs {
		names = append(names, output.Name)
	}
	return x.Infer(ctx, m, inputs, names)
}

// rawRequest is Triton's, which has no JSON: the body is the model's one input, whose shape follows from its size. Of several
// free dimensions, the first is a batch of one.
func rawRequest(m *serving.Model, size int) (r inferRequest, err error) {
	if len(m.In) != 1 {
		return r, serving.BadRequest("a raw binary request needs a model of one input, and this has %d", len(m.In))
	}
	in := inferInput{Name: m.In[0].Name, Datatype: serving.Datatypes[m.In[0].DType], Shape: slices.Clone(m.In[0].Shape)}
	if len(in.Shape) > 0 && in.Shape[0] < 0 && slices.Contains(in.Shape[1:], -1) {
		in.Shape[0] = 1
	}
	if free := slices.Index(in.Shape, -1); free >= 0 {
		if in.Shape[free] = 1; slices.Contains(in.Shape, -1) {
			return r, serving.BadRequest("the shape %v does not follow from the size of a raw binary request", m.In[0].Shape)
		}
		in.Shape[free] = size / max(serving.ByteSize(in.Datatype, in.Shape), 1)
	}
	if needed := serving.ByteSize(in.Datatype, in.Shape); needed != size {
		return r, serving.BadRequest("the body has %d bytes, and %s of shape %v needs %d bytes", size, in.Datatype, in.Shape, needed)
	}
	in.Parameters.BinarySize, r.Parameters.BinaryOutput = &size, true
	r.Inputs = append(r.Inputs, in)
	return r, nil
}

func (r *inferRequest) isBinary(output int) bool {
	if output < len(r.Outputs) && r.Outputs[output].Parameters.Binary != nil {
		return *r.Outputs[output].Parameters.Binary
	}
	return r.Parameters.BinaryOutput
}

func (r *inferRequest) writeJSON(out *bufio.Writer, m *serving.Model, outputs []serving.Output) {
	fmt.Fprintf(out, `%s,"outputs":[`, openObject(object{"model_name": m.Name, "model_version": "1", "id": r.ID}))
	for i, output := range outputs {
		parameters, fields := object{}, object{"name": output.Name, "datatype": serving.Datatypes[output.DType()], "shape": output.Shape()}
		if r.isBinary(i) {
			parameters["binary_data_size"] = len(output.Bytes())
		}
		if i < len(r.Outputs) && r.Outputs[i].Parameters.Classification != nil {
			parameters["warning"] = "classification is not followed; this is the tensor itself"
		}
		if lod := output.LoDText(); lod != "" {
			parameters["lod"] = lod
		}
		if len(parameters) > 0 {
			fields["parameters"] = parameters
		}
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		if fmt.Fprintf(out, "%s", openObject(fields)); !r.isBinary(i) {
			fmt.Fprint(out, `,"data":`)
			writeArray(out, output.Tensor, []int{output.Len()})
		}
		fmt.Fprint(out, "}")
	}
	fmt.Fprint(out, "]}")
}

// answer writes the JSON twice if tensors follow it: first only to learn its length, which a header must give.
func (r *inferRequest) answer(x *exchange, m *serving.Model, outputs []serving.Output) error {
	var tensors [][]byte
	jsonSize, size := 0, 0
	for i, output := range outputs {
		if r.isBinary(i) {
			tensors, size = append(tensors, output.Bytes()), size+len(output.Bytes())
		}
	}
	if tensors == nil {
		return x.stream("application/json", func(out *bufio.Writer) { r.writeJSON(out, m, outputs) })
	}
	out := bufio.NewWriter(writerFunc(func(data []byte) (int, error) { jsonSize += len(data); return len(data), x.Request.Context().Err() }))
	if r.writeJSON(out, m, outputs); out.Flush() != nil {
		return x.Request.Context().Err()
	}
	x.Header().Set(headerLength, strconv.Itoa(jsonSize))
	x.begin(http.StatusOK, "application/octet-stream", jsonSize+size)
	out.Reset(x)
	r.writeJSON(out, m, outputs)
	for _, tensor := range tensors {
		_, _ = out.Write(tensor)
	}
	return out.Flush()
}

func infer(x *exchange) error {
	m, err := x.model()
	if err != nil {
		return err
	}
	given := x.Request.Header.Get(headerLength)
	jsonLength, err := strconv.ParseInt(given, 10, 64)
	if given != "" && (err != nil || jsonLength < 0) {
		return serving.BadRequest("%s is %q, and not a length", headerLength, given)
	}
	body, err := x.readBody(jsonLength)
	if err != nil {
		return err
	} else if given == "" {
		jsonLength = int64(len(body))
	} else if jsonLength > int64(len(body)) {
		return serving.BadRequest("%s is %d, and the body has only %d bytes", headerLength, jsonLength, len(body))
	}
	var request inferRequest
	var outputs []serving.Output
	if err := x.Work(func(ctx context.Context) (err error) {
		defer func() { request.Inputs = nil }()
		if request = (inferRequest{}); given != "" && jsonLength == 0 {
			request, err = rawRequest(m, len(body))
		} else if err = native.Charge(ctx, jsonLength); err == nil { // for the copies of its arrays
			err = parseJSON(body[:jsonLength], &request)
		}
		if err == nil && len(request.ID) > longestID {
			err = serving.BadRequest("the id is over the limit of %d bytes", longestID)
		}
		if err == nil {
			outputs, err = request.run(ctx, x, m, body[jsonLength:])
		}
		return err
	}); err != nil {
		return err
	}
	x.DropBody()
	return request.answer(x, m, outputs)
}

const longestID = 1 << 20
