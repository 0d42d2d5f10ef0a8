package serving

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/coracle-engine/coracle/go/paddle"
)

// The limits on a request's lists.
const MaxRank, MaxListed = 9, 256

// Input is a tensor of a request, in any protocol's form.
type Input struct {
	Name, Datatype string
	Shape          []int
	LoD            string
	// Values makes the tensor, once all else has been checked and charged.
	Values func(paddle.DType) (*paddle.Tensor, error)
}

// Output is a tensor of an answer.
type Output struct {
	*paddle.Tensor
	Name string
}

// LoDText gives the offsets as a parameter has them, or nothing.
func (o Output) LoDText() string {
	if o.LoD() == nil {
		return ""
	}
	text, _ := json.Marshal(o.LoD())
	return string(text)
}

// ElementCount saturates, and is negative if a dimension is.
func ElementCount(shape []int) int {
	count := 1.0
	for _, extent := range shape {
		count = min(count*float64(extent), 1<<50)
	}
	if slices.ContainsFunc(shape, func(extent int) bool { return extent < 0 }) {
		return -1
	}
	return int(count)
}

func portIndex(ports []paddle.TensorInfo, kind, name string) (int, error) {
	var names []string
	for i, port := range ports {
		if port.Name == name {
			return i, nil
		}
		names = append(names, strconv.Quote(port.Name))
	}
	return 0, BadRequest("the model has no %s %q; it has %s", kind, name, strings.Join(names, ", "))
}

// AboutInput names the input in an error.
func AboutInput(name string, err error) error {
	f := FailureOf(err)
	if errors.Is(err, paddle.ErrOutOfMemory) {
		return err
	} else if f.Status == http.StatusInternalServerError {
		f.Status = http.StatusBadRequest
	}
	return Failf(f.Status, "input %q: %s", name, f.Message)
}

// tensorOf takes the elements from those that the request has left.
func (x *Exchange) tensorOf(in Input, port paddle.TensorInfo, left *int) (*paddle.Tensor, error) {
	count := ElementCount(in.Shape)
	var lod [MaxRank + 1][]int
	switch *left -= count; {
	case count < 0 || len(in.Shape) > MaxRank:
		return nil, fmt.Errorf("its shape %v has a negative dimension, or more than %d", in.Shape, MaxRank)
	case *left < 0:
		return nil, Failf(http.StatusRequestEntityTooLarge, "its shape %v takes the request over the limit of %d elements", in.Shape, x.Core.MaxElements)
	case !converts(in.Datatype, port.DType):
		return nil, fmt.Errorf("its datatype is %q, and the model takes %s", in.Datatype, Datatypes[port.DType])
	}
	const bytesOfAnOffset = 16 // for each character of its text
	if err := x.charge(int64(count*port.DType.Size() + bytesOfAnOffset*len(in.LoD))); err != nil {
		return nil, err
	} else if in.LoD != "" && (json.Unmarshal([]byte(in.LoD), &lod) != nil || lod[MaxRank] != nil) {
		return nil, errors.New("its lod is not text such as [[0,3,7]]")
	}
	tensor, err := in.Values(port.DType)
	if err != nil {
		return nil, err
	}
	return tensor.WithLoD(slices.DeleteFunc(lod[:], func(level []int) bool { return level == nil })...).WithName(port.Name), nil
}

// kserveOutput is what KServe's own runtime calls a lone output.
const kserveOutput = "output-0"

// wantedOutputs gives the model's index for each name, after filling in the names if there are none.
func wantedOutputs(m *Model, inputs []Input, names []string) (_ []string, indexes []int, err error) {
	if len(names) == 0 && len(m.Out) == 1 && len(m.In) == 1 && len(inputs) == 1 && inputs[0].Name != m.In[0].Name {
		names = []string{kserveOutput} // a client that does not know the model's names
	} else if len(names) == 0 {
		for _, output := range m.Out {
			names = append(names, output.Name)
		}
	}
	for _, name := range names {
		index, err := portIndex(m.Out, "output", name)
		if err != nil && name != kserveOutput {
			return nil, nil, err
		} else if slices.Contains(indexes, index) {
			return nil, nil, BadRequest("output %q is asked for twice", name)
		}
		indexes = append(indexes, index)
	}
	return names, indexes, nil
}

// Infer is called within [Exchange.Work]. It gives the named outputs, or else all. Their memory is all that stays counted.
func (x *Exchange) Infer(ctx context.Context, m *Model, inputs []Input, names []string) (outputs []Output, err error) {
	names, indexes, err := wantedOutputs(m, inputs, names)
	if err != nil {
		return nil, err
	}
	tensors, left := make([]*paddle.Tensor, len(inputs)), x.Core.MaxElements
	for i, in := range inputs {
		index, err := portIndex(m.In, "input", in.Name)
		if err != nil && len(m.In) != 1 { // as in KServe's own runtime, a lone input may have any name
			return nil, err
		}
		if tensors[i], err = x.tensorOf(in, m.In[index], &left); err != nil {
			return nil, AboutInput(in.Name, err)
		}
	}
	results, _ := m.spare.Get().(*[]*paddle.Tensor)
	if results == nil {
		results = new([]*paddle.Tensor)
		*results = make([]*paddle.Tensor, len(m.Out))
	}
	if err := m.RunInto(ctx, *results, tensors...); err != nil {
		return nil, err
	}
	var kept int64
	for _, result := range *results {
		kept += int64(len(result.Bytes()))
	}
	x.Keep(kept)
	if x.ReusesOutputs && kept < x.Core.memory.little() { // a larger one would be held by small requests, uncounted
		x.Later(func() { m.spare.Put(results) })
	}
	for i, index := range indexes {
		outputs = append(outputs, Output{(*results)[index], names[i]})
	}
	return outputs, nil
}
