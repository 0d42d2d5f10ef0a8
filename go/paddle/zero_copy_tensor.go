package paddle

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// PaddleDType is the type of a [ZeroCopyTensor]'s elements.
type PaddleDType uint32

// The types that a ZeroCopyTensor knows.
const (
	FLOAT32 PaddleDType = iota
	INT32
	INT64
	UINT8
	UNKDTYPE
)

var legacyDTypes = []DType{FLOAT32: Float32, INT32: Int32, INT64: Int64, UINT8: Uint8}

// String returns the name of the Go type, or "unknown".
func (d PaddleDType) String() string {
	if d >= UNKDTYPE {
		return "unknown"
	}
	return legacyDTypes[d].String()
}

func legacyDType(d DType) PaddleDType {
	if i := slices.Index(legacyDTypes, d); i >= 0 {
		return PaddleDType(i)
	}
	return UNKDTYPE
}

// ZeroCopyTensor is an input or output of a [Predictor]. Its data is Go memory, so it needs no closing, and the collector
// sees its true size. It serves one goroutine at a time, and a run uses the tensors that are bound to it.
type ZeroCopyTensor struct {
	name  string
	dtype PaddleDType
	shape []int32
	data  []byte // aligned for the element type
	lod   []uint

	unknownType DType   // what UNKDTYPE stands for
	lodWasSet   bool    // by SetLod, and not by a run
	reshaped    bool    // the shape is the one given to Reshape
	lostShape   []int32 // one given to Reshape, which SetValue of a flat slice then replaced
}

// NewZeroCopyTensor returns an empty, unnamed FLOAT32 tensor.
func NewZeroCopyTensor() *ZeroCopyTensor { return &ZeroCopyTensor{} }

// Name returns the name by which the tensor finds its input or output.
func (t *ZeroCopyTensor) Name() string { return t.name }

// Rename changes that name.
func (t *ZeroCopyTensor) Rename(name string) { t.name = name }

// Shape returns a copy of the dimensions.
func (t *ZeroCopyTensor) Shape() []int32 { return slices.Clone(t.shape) }

// Reshape sets the dimensions, and leaves the data alone.
func (t *ZeroCopyTensor) Reshape(shape []int32) {
	t.shape, t.reshaped, t.lostShape = append(t.shape[:0], shape...), true, nil
}

// DataType returns the type of the elements.
func (t *ZeroCopyTensor) DataType() PaddleDType { return t.dtype }

// Lod returns a copy of the sequence offsets, which is empty if there are none. An output has its first level.
func (t *ZeroCopyTensor) Lod() []uint { return append([]uint{}, t.lod...) }

// SetLod copies one level of sequence offsets: two sequences of 3 and 4 rows are {0, 3, 7}. They stay when the elements
// are set anew, and nil removes them.
func (t *ZeroCopyTensor) SetLod(offsets []uint) {
	t.lod, t.lodWasSet = append(t.lod[:0], offsets...), true
}

// Set copies a float32, int32, int64 or uint8, or slices or arrays of one nested to any depth, and takes on the value's
// type and shape. So a flat slice undoes an earlier [ZeroCopyTensor.Reshape]; [SetSlice] takes a slice and a shape.
func (t *ZeroCopyTensor) Set(value any) error {
	tensor, err := TensorOf(value)
	if err != nil {
		return err
	}
	if legacyDType(tensor.dtype) == UNKDTYPE {
		return errorf(ErrBadInput, "a ZeroCopyTensor cannot hold %v", tensor.dtype)
	}
	lostShape := t.lostShape
	if len(tensor.shape) != 1 {
		lostShape = nil
	} else if t.reshaped && len(t.shape) > 1 {
		lostShape = t.shape
	}
	t.setElements(tensor.dtype, tensor.data)
	t.shape, t.lostShape = converted[int32](tensor.shape), lostShape
	return nil
}

// SetValue is [ZeroCopyTensor.Set], and panics with its error.
func (t *ZeroCopyTensor) SetValue(value interface{}) { must(t.Set(value)) }

func (t *ZeroCopyTensor) setElements(dtype DType, data []byte) {
	t.dtype, t.unknownType, t.data = legacyDType(dtype), dtype, data
	t.reshaped, t.lostShape = false, nil
	if !t.lodWasSet {
		t.lod = t.lod[:0]
	}
}

// SetSlice makes the flat slice the tensor's elements, with the given shape. It borrows the slice: a later change to one
// shows in the other, and an output is written into the slice if it fits. With no dimensions the tensor is a scalar.
func SetSlice[T float32 | int32 | int64 | uint8](t *ZeroCopyTensor, data []T, shape ...int32) error {
	if t == nil {
		return errorf(ErrInvalidArgument, "the tensor is nil")
	}
	if count, ok := elementCount(shape); !ok || count != len(data) {
		return errorf(ErrBadInput, "%d elements do not make a tensor of shape %v", len(data), slices.Clone(shape))
	}
	t.setElements(dtypeOf(reflect.TypeFor[T]()), bytesOf(data))
	t.shape = append(t.shape[:0], shape...)
	return nil
}

// View returns the tensor's own elements as a flat slice, for reading or writing. It fails if they are not of type T, or
// if there are none, as after a failed run. The slice is safe to keep, but it is the tensor's only until that gets other
// memory: from Set, SetValue or SetSlice, or for an output that does not fit.
func View[T Element](t *ZeroCopyTensor) ([]T, error) {
	if t == nil {
		return nil, errorf(ErrInvalidArgument, "the tensor is nil")
	}
	count, err := t.count()
	if err != nil {
		return nil, err
	}
	if asked := dtypeOf(reflect.TypeFor[T]()); asked != t.elementType() {
		return nil, errorf(ErrInvalidArgument, "tensor %q holds %v, not %v", t.name, t.elementType(), asked)
	}
	if count == 0 {
		return []T{}, nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&t.data[0])), count), nil
}

func (t *ZeroCopyTensor) elementType() DType {
	if t.dtype == UNKDTYPE {
		return t.unknownType
	}
	return legacyDTypes[t.dtype]
}

// count returns the number of elements in the shape, having checked that the data holds them.
func (t *ZeroCopyTensor) count() (int, error) {
	if len(t.shape) == 0 && len(t.data) == 0 {
		return 0, errorf(ErrInvalidArgument, "tensor %q has no value: it was never filled, or its run failed", t.name)
	}
	count, ok := elementCount(t.shape)
	if !ok || count*t.elementType().Size() > len(t.data) {
		return 0, errorf(ErrInvalidArgument, "tensor %q has %d bytes, too few for %v of shape %v", t.name, len(t.data), t.elementType(), t.shape)
	}
	return count, nil
}

// advice is for the error of an input that lost its shape, and is empty for any other.
func (t *ZeroCopyTensor) advice() string {
	if t == nil || t.lostShape == nil {
		return ""
	}
	return fmt.Sprintf("; %q was reshaped to %v, and then SetValue of a flat slice made its shape %v: "+
		"call Reshape after SetValue, or SetSlice, which takes both", t.name, t.lostShape, t.shape)
}

// empty keeps the memory.
func (t *ZeroCopyTensor) empty() { t.data, t.shape, t.lod = t.data[:0], nil, nil }

// Value returns a copy of the elements in slices nested as deep as the rank. An output of the unknown type gives its
// raw bytes.
func (t *ZeroCopyTensor) Value() interface{} {
	if t.dtype >= UNKDTYPE {
		return slices.Clone(t.data)
	}
	_, err := t.count()
	must(err)
	return nest(elementTypes[t.elementType()], converted[int](t.shape), t.data).Interface()
}

func converted[To, From int | int32](shape []From) (result []To) {
	for _, extent := range shape {
		result = append(result, To(extent))
	}
	return result
}
