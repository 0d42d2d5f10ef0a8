package paddle

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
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

func legacyDType(d DType) PaddleDType {
	if i := slices.Index(legacyDTypes, d); i >= 0 {
		return PaddleDType(i)
	}
	return UNKDTYPE
}

// ZeroCopyTensor is an input or output of a [Predictor]. Its data is Go memory, so the collector sees its true size.
type ZeroCopyTensor struct {
	name  string
	dtype PaddleDType
	shape []int32
	data  []byte
	lod   []uint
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
func (t *ZeroCopyTensor) Reshape(shape []int32) { t.shape = slices.Clone(shape) }

// DataType returns the type of the elements.
func (t *ZeroCopyTensor) DataType() PaddleDType { return t.dtype }

// Lod returns a copy of an output's first level of sequence offsets, which is empty if it has none.
func (t *ZeroCopyTensor) Lod() []uint { return append([]uint{}, t.lod...) }

// SetValue copies a float32, int32, int64 or uint8, or slices or arrays of one nested to any depth, and takes on the
// value's type and shape.
func (t *ZeroCopyTensor) SetValue(value interface{}) {
	tensor, err := TensorOf(value)
	if err != nil {
		panic(err)
	}
	if legacyDType(tensor.dtype) == UNKDTYPE {
		panic(errorf(ErrBadInput, "a ZeroCopyTensor cannot hold %v", tensor.dtype))
	}
	t.dtype, t.shape, t.data, t.lod = legacyDType(tensor.dtype), converted[int32](tensor.shape), tensor.data, nil
}

// Value returns a copy of the elements in slices nested as deep as the rank. An output of the unknown type gives its
// raw bytes.
func (t *ZeroCopyTensor) Value() interface{} {
	if t.dtype >= UNKDTYPE {
		return slices.Clone(t.data)
	}
	shape, dtype := converted[int](t.shape), legacyDTypes[t.dtype]
	if count, ok := elementCount(shape); !ok || count*dtype.Size() > len(t.data) {
		panic(errorf(ErrInvalidArgument, "tensor %q has %d bytes, too few for %v of shape %v", t.name, len(t.data), dtype, shape))
	}
	return nest(elementTypes[dtype], shape, t.data).Interface()
}

func converted[To, From int | int32](shape []From) (result []To) {
	for _, extent := range shape {
		result = append(result, To(extent))
	}
	return result
}

// ShapeAndTypeOf follows the first item of nested slices and arrays. Below an empty level the sizes are 0.
func ShapeAndTypeOf(value reflect.Value) (shape []int32, dt PaddleDType) {
	if !value.IsValid() {
		return nil, UNKDTYPE
	}
	dims, element := nestedShape(value)
	return converted[int32](dims), legacyDType(dtypeOf(element))
}

// TypeOf is [TypeOfShape], except that it gives nil for a scalar of an unknown type.
func TypeOf(dtype PaddleDType, shape []int32) reflect.Type {
	if dtype >= UNKDTYPE && len(shape) == 0 {
		return nil
	}
	return TypeOfShape(dtype, shape)
}

// TypeOfShape returns the element type inside one level of slices for each dimension.
func TypeOfShape(dtype PaddleDType, shape []int32) reflect.Type {
	if dtype >= UNKDTYPE {
		panic(errorf(ErrInvalidArgument, "data type %d has no Go type", dtype))
	}
	t := elementTypes[legacyDTypes[dtype]]
	for range shape {
		t = reflect.SliceOf(t)
	}
	return t
}

// SizeofDataType returns the bytes in one element, or -1 for an unknown type.
func SizeofDataType(dtype PaddleDType) int32 {
	if dtype >= UNKDTYPE {
		return -1
	}
	return int32(legacyDTypes[dtype].Size())
}

// Endian returns the host's byte order, as binary.LittleEndian or binary.BigEndian.
func Endian() binary.ByteOrder {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return binary.LittleEndian
	}
	return binary.BigEndian
}

// DecodeTensor reads row-major elements in the host's byte order into nested slices of type t, and stores those where
// ptr points. Elements past the end of the input are zero.
func DecodeTensor(r *bytes.Reader, shape []int32, t reflect.Type, ptr reflect.Value) {
	dims, element := converted[int](shape), t
	for range dims {
		if element.Kind() != reflect.Slice {
			panic(errorf(ErrInvalidArgument, "%v does not have %d dimensions", t, len(dims)))
		}
		element = element.Elem()
	}
	count, ok := elementCount(dims)
	if !ok || dtypeOf(element) == 0 {
		panic(errorf(ErrInvalidArgument, "no tensor has type %v and shape %v", t, shape))
	}
	data := make([]byte, min(count*int(element.Size()), r.Len()))
	_, _ = r.Read(data) // it holds at least that much
	reflect.Indirect(ptr).Set(nest(element, dims, data))
}

// ConvertCBooleanToGo returns its argument.
func ConvertCBooleanToGo(b bool) bool { return b }
