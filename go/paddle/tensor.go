package paddle

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"unsafe"
)

// DType is the type of a [Tensor]'s elements.
type DType int

// The element types. The numbers are those of coracle.h.
const (
	Float32 DType = iota + 1
	Float64
	Int64
	Int32
	Int8
	Uint8
	Bool
)

// Element is the Go type behind each [DType].
type Element interface {
	float32 | float64 | int64 | int32 | int8 | uint8 | bool
}

const maxRank = 9

var elementTypes = [...]reflect.Type{
	Float32: reflect.TypeFor[float32](), Float64: reflect.TypeFor[float64](), Int64: reflect.TypeFor[int64](),
	Int32: reflect.TypeFor[int32](), Int8: reflect.TypeFor[int8](), Uint8: reflect.TypeFor[uint8](),
	Bool: reflect.TypeFor[bool](),
}

// Size returns the bytes in one element, or 0 for an invalid type.
func (d DType) Size() int {
	if d < Float32 || d > Bool {
		return 0
	}
	return int(elementTypes[d].Size())
}

// String returns the name of the Go type.
func (d DType) String() string {
	if d.Size() == 0 {
		return "DType(" + strconv.Itoa(int(d)) + ")"
	}
	return elementTypes[d].Name()
}

// dtypeOf gives 0 for a type that no tensor can hold.
func dtypeOf(t reflect.Type) DType {
	for d := Float32; d <= Bool; d++ {
		if elementTypes[d].Kind() == t.Kind() {
			return d
		}
	}
	return 0
}

// Tensor is a dense row-major array in Go memory. It needs no closing.
type Tensor struct {
	name  string
	dtype DType
	shape []int
	data  []byte // aligned for the element type
	lod   [][]int

	namedByRun bool // so the name is an output's, and no mistake if the next model has no such input
}

// NewTensor gives a shape to data, which it borrows: a later change to the slice shows in the tensor.
// With no dimensions the tensor is a scalar.
func NewTensor[T Element](data []T, shape ...int) (*Tensor, error) {
	dtype := dtypeOf(reflect.TypeFor[T]())
	if count, ok := elementCount(shape); !ok || count != len(data) {
		return nil, errorf(ErrBadInput, "%d elements do not make a tensor of shape %v", len(data), slices.Clone(shape))
	}
	return &Tensor{dtype: dtype, shape: slices.Clone(shape), data: bytesOf(data)}, nil
}

func bytesOf[T Element](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data))*unsafe.Sizeof(data[0]))
}

func elementCount[Extent int | int32](shape []Extent) (count int, ok bool) {
	count = 1
	for _, extent := range shape {
		if extent < 0 || (extent > 0 && count > math.MaxInt/8/int(extent)) {
			return 0, false
		}
		count *= int(extent)
	}
	return count, len(shape) <= maxRank
}

// Data returns the tensor's own elements, not a copy. It fails if they are not of type T.
func Data[T Element](t *Tensor) ([]T, error) {
	if t == nil {
		return nil, errorf(ErrInvalidArgument, "the tensor is nil")
	}
	if asked := dtypeOf(reflect.TypeFor[T]()); asked != t.dtype {
		return nil, errorf(ErrInvalidArgument, "the tensor holds %v, not %v", t.dtype, asked)
	}
	if len(t.data) == 0 {
		return []T{}, nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&t.data[0])), t.Len()), nil
}

// Name returns the name of the model's output that the tensor holds, or the one given to [Tensor.WithName].
func (t *Tensor) Name() string { return t.name }

// DType returns the type of the elements.
func (t *Tensor) DType() DType { return t.dtype }

// Shape returns a copy of the dimensions.
func (t *Tensor) Shape() []int { return append([]int{}, t.shape...) }

// Len returns the number of elements.
func (t *Tensor) Len() int { return len(t.data) / max(t.dtype.Size(), 1) }

// Bytes returns the tensor's own memory, in the host's byte order.
func (t *Tensor) Bytes() []byte { return t.data[:len(t.data):len(t.data)] }

// LoD returns a copy of the sequence offsets, outermost level first, or nil if there are none.
func (t *Tensor) LoD() [][]int { return cloneLevels(t.lod) }

// WithName returns a tensor over the same elements that goes to the model's input of this name.
// An empty name makes it go by position.
func (t *Tensor) WithName(name string) *Tensor {
	named := *t
	named.name, named.namedByRun, named.shape = name, false, slices.Clone(t.shape)
	return &named
}

// WithLoD returns a tensor over the same elements with these sequence offsets, outermost level first.
// Two sequences of 3 and 4 rows are []int{0, 3, 7}.
func (t *Tensor) WithLoD(levels ...[]int) *Tensor {
	sequences := t.WithName(t.name)
	sequences.lod, sequences.namedByRun = cloneLevels(levels), t.namedByRun
	return sequences
}

func cloneLevels(levels [][]int) (clone [][]int) {
	for _, level := range levels {
		clone = append(clone, slices.Clone(level))
	}
	return clone
}

// resized returns size bytes aligned for the type, in the old memory if they fit there.
func resized(old []byte, size int, dtype DType) []byte {
	if size <= cap(old) && uintptr(unsafe.Pointer(unsafe.SliceData(old)))%uintptr(max(dtype.Size(), 1)) == 0 {
		return old[:size]
	}
	words := make([]uint64, (size+7)/8)
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), size)
}
