package paddle

import (
	"bytes"
	"encoding/binary"
	"reflect"
)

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
