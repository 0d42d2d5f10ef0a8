package serving

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/coracle-engine/coracle/go/buffer"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/x448/float16"
)

// Datatypes are the protocol's names.
var Datatypes = map[paddle.DType]string{
	paddle.Float32: "FP32", paddle.Float64: "FP64", paddle.Int64: "INT64", paddle.Int32: "INT32", paddle.Int8: "INT8", paddle.Uint8: "UINT8", paddle.Bool: "BOOL",
}

// sizes are in bytes.
var sizes = map[string]int{
	"BOOL": 1, "INT8": 1, "UINT8": 1, "INT16": 2, "UINT16": 2, "FP16": 2, "INT32": 4, "UINT32": 4, "FP32": 4, "INT64": 8, "UINT64": 8, "FP64": 8,
}

// converts allows any number where the model takes reals, and whole ones where it takes those.
func converts(datatype string, to paddle.DType) bool {
	isNumber := sizes[datatype] > 0 && datatype != "BOOL"
	return datatype == Datatypes[to] || isNumber && (strings.HasPrefix(Datatypes[to], "FP") || to != paddle.Bool && !strings.HasPrefix(datatype, "FP"))
}

// ByteSize is that of a tensor in binary form.
func ByteSize(datatype string, shape []int) int { return sizes[datatype] * ElementCount(shape) }

// Zeros makes a tensor.
func Zeros(dtype paddle.DType, shape []int) (*paddle.Tensor, error) {
	b, err := buffer.New(buffer.TypeOf(dtype), shape...)
	if err != nil {
		return nil, err
	}
	return b.Tensor()
}

// FromBytes takes little-endian elements. It borrows floats that are aligned, as most large inputs are.
func FromBytes(data []byte, datatype string, dtype paddle.DType, shape []int) (*paddle.Tensor, error) {
	first := unsafe.Pointer(unsafe.SliceData(data))
	switch {
	case len(data) != ByteSize(datatype, shape):
		return nil, fmt.Errorf("it has %d bytes, and %s of shape %v needs %d bytes", len(data), datatype, shape, ByteSize(datatype, shape))
	case datatype != Datatypes[dtype]:
		return converted(data, datatype, dtype, shape)
	case dtype == paddle.Float32 && len(data) > 0 && uintptr(first)%4 == 0:
		return paddle.NewTensor(unsafe.Slice((*float32)(first), len(data)/4), shape...)
	case dtype == paddle.Bool && slices.ContainsFunc(data, func(b byte) bool { return b > 1 }):
		return nil, errors.New("a BOOL must be 0 or 1")
	}
	tensor, err := Zeros(dtype, shape)
	if err == nil {
		copy(tensor.Bytes(), data)
	}
	return tensor, err
}

func converted(data []byte, datatype string, dtype paddle.DType, shape []int) (*paddle.Tensor, error) {
	size := sizes[datatype]
	bitsAt := func(i int) uint64 {
		var padded [8]byte
		copy(padded[:], data[i*size:][:size])
		return binary.LittleEndian.Uint64(padded[:])
	}
	switch {
	case datatype == "FP16":
		return FromValues(dtype, shape, func(i int) float32 { return float16.Frombits(uint16(bitsAt(i))).Float32() })
	case datatype == "FP32":
		return FromValues(dtype, shape, func(i int) float32 { return math.Float32frombits(uint32(bitsAt(i))) })
	case datatype == "FP64":
		return FromValues(dtype, shape, func(i int) float64 { return math.Float64frombits(bitsAt(i)) })
	case datatype[0] == 'U':
		return FromValues(dtype, shape, bitsAt)
	}
	unused := 64 - 8*size
	return FromValues(dtype, shape, func(i int) int64 { return int64(bitsAt(i)<<unused) >> unused })
}

// Number is what a request's elements may be.
type Number interface {
	float32 | float64 | int64 | int32 | int8 | uint64 | uint32 | uint8
}

// FromValues rounds to a type of reals. Any other type must hold each value exactly.
func FromValues[From Number](dtype paddle.DType, shape []int, at func(int) From) (*paddle.Tensor, error) {
	tensor, err := Zeros(dtype, shape)
	if err != nil {
		return nil, err
	}
	switch dtype {
	case paddle.Float32:
		return tensor, fill[float32](tensor, at, false)
	case paddle.Float64:
		return tensor, fill[float64](tensor, at, false)
	case paddle.Int64:
		return tensor, fill[int64](tensor, at, true)
	case paddle.Int32:
		return tensor, fill[int32](tensor, at, true)
	case paddle.Int8:
		return tensor, fill[int8](tensor, at, true)
	}
	return tensor, fill[uint8](tensor, at, true)
}

func fill[To, From Number](tensor *paddle.Tensor, at func(int) From, isExact bool) error {
	elements := unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(tensor.Bytes()))), tensor.Len())
	for i := range elements {
		value := at(i)
		if elements[i] = To(value); isExact && (From(elements[i]) != value || elements[i] < 0 != (value < 0)) {
			return fmt.Errorf("%v is not a value of type %s", value, Datatypes[tensor.DType()])
		}
	}
	return nil
}
