package paddle

// #include "coracle.h"
import "C"

import "github.com/coracle-engine/coracle/go/internal/native"

// TensorInfo is an input or output as the model declares it.
type TensorInfo struct {
	Name  string
	DType DType
	// Shape has -1 for a free dimension. It is nil if the model does not declare even the rank.
	Shape []int
}

// OperatorUse is one kind of operator in a program.
type OperatorUse struct {
	Name      string // as the file spells it
	Count     int
	Supported bool
}

// Description is what a model's program says about itself.
type Description struct {
	Format          string
	Inputs, Outputs []TensorInfo
	Operators       []OperatorUse // in order of first use
}

// Inspect describes the model at a path that [Open] would take. It reads no weights, and accepts a program with
// operators that are not supported.
func Inspect(path string) (*Description, error) {
	handle, err := open(path, "", native.Settings{DescribeOnly: true})
	if err != nil {
		return nil, err
	}
	defer C.coracle_model_close(handle)
	d := &Description{Format: C.GoString(C.coracle_model_format(handle))}
	d.Inputs, d.Outputs = describePorts(handle)
	for {
		use := C.coracle_model_operator(handle, C.size_t(len(d.Operators)))
		if use == nil {
			return d, nil
		}
		d.Operators = append(d.Operators, OperatorUse{C.GoString(use.name), int(use.count), bool(use.supported)})
	}
}

// Refusals gives the reason for each operator that [Inspect] calls not supported, by its name. It may be an attribute, a
// version or a declared shape.
func Refusals(path string) (map[string]string, error) {
	handle, err := open(path, "", native.Settings{DescribeOnly: true})
	if err != nil {
		return nil, err
	}
	defer C.coracle_model_close(handle)
	reasons := map[string]string{}
	for i := C.size_t(0); C.coracle_model_operator(handle, i) != nil; i++ {
		if reason := C.coracle_model_operator_refusal(handle, i); reason != nil {
			reasons[C.GoString(C.coracle_model_operator(handle, i).name)] = C.GoString(reason)
		}
	}
	return reasons, nil
}

func describePorts(handle *C.coracle_model) (inputs, outputs []TensorInfo) {
	describe := func(t *C.coracle_tensor) TensorInfo {
		info := TensorInfo{Name: C.GoString(t.name), DType: DType(t.dtype)}
		if t.rank >= 0 {
			info.Shape = appendShape([]int{}, t)
		}
		return info
	}
	for i := range C.coracle_model_input_count(handle) {
		inputs = append(inputs, describe(C.coracle_model_input(handle, i)))
	}
	for i := range C.coracle_model_output_count(handle) {
		outputs = append(outputs, describe(C.coracle_model_output(handle, i)))
	}
	return inputs, outputs
}

func appendShape(shape []int, t *C.coracle_tensor) []int {
	for _, extent := range t.shape[:t.rank] {
		shape = append(shape, int(extent))
	}
	return shape
}
