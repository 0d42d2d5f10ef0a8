// Package buffer has the engine's buffers, which hold more element types than a model takes, with .npy files, tagged
// values, the random seed and the determinism switch. Errors are of type [*paddle.Error].
package buffer

// #cgo CFLAGS: -std=c11 -I${SRCDIR}/../../c -I${SRCDIR}/../../c/include
// #include "buffer/buffer.h"
import "C"

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/internal/status"
	"github.com/coracle-engine/coracle/go/paddle"
)

// Code is the family of an element type, numbered as in DLPack.
type Code uint8

// The families.
const (
	Int Code = iota
	Uint
	Float
	Handle
	BFloat
	Complex
	Bool
)

// Type is an element: Lanes numbers of Bits each.
type Type struct {
	Code  Code
	Bits  uint8
	Lanes uint16
}

// Element is the Go types that have a [Type].
type Element interface {
	paddle.Element | int16 | uint16 | uint32 | uint64 | complex64 | complex128
}

// TypeFor describes a Go type.
func TypeFor[T Element]() Type {
	t := reflect.TypeFor[T]()
	var code Code
	switch t.Kind() {
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		code = Int
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		code = Uint
	case reflect.Float32, reflect.Float64:
		code = Float
	case reflect.Complex64, reflect.Complex128:
		code = Complex
	case reflect.Bool:
		code = Bool
	}
	return Type{Code: code, Bits: uint8(8 * t.Size()), Lanes: 1}
}

// TypeOf describes a model's type.
func TypeOf(dtype paddle.DType) Type { return typeFromC(C.coracle_type_of(C.coracle_dtype(dtype))) }

func typeFromC(t C.coracle_type) Type { return Type{Code(t.code), uint8(t.bits), uint16(t.lanes)} }

func (t Type) c() C.coracle_type {
	return C.coracle_type{C.uint8_t(t.Code), C.uint8_t(t.Bits), C.uint16_t(t.Lanes)}
}

// String gives a name such as float16 or uint8x4.
func (t Type) String() string {
	text := C.cr_type_format(t.c())
	return C.GoString(&text.text[0])
}

// Buffer is dense row-major elements in Go memory. It needs no closing.
type Buffer struct {
	element Type
	shape   []int
	data    []byte // aligned for the type
}

func errorf(kind error, format string, arguments ...any) error {
	return &paddle.Error{Kind: kind, Message: fmt.Sprintf(format, arguments...)}
}

func errorFromC(failure *C.coracle_error) error {
	return errorf(status.Kind(int(failure.status)), "%s", C.GoString(&failure.message[0]))
}

// describe checks a type and shape, and gives a C buffer without memory.
func describe(element Type, shape []int) (*C.coracle_buffer, error) {
	dims := make([]C.int64_t, len(shape)+1)
	for i, extent := range shape {
		dims[i] = C.int64_t(extent)
	}
	var failure C.coracle_error
	c := new(C.coracle_buffer)
	if C.coracle_buffer_init(c, element.c(), C.int32_t(min(len(shape), 1<<20)), &dims[0], &failure) != C.CORACLE_OK {
		return nil, errorFromC(&failure)
	}
	return c, nil
}

// withC lends the buffer to the engine for one call.
func (b *Buffer) withC(call func(*C.coracle_buffer, *C.coracle_error) C.coracle_status) error {
	c, err := describe(b.element, b.shape)
	if err != nil {
		return err
	}
	var arguments native.Arguments
	defer arguments.Unpin()
	c.host, c.capacity, c.on_host = native.Pinned(&arguments, b.data), C.size_t(len(b.data)), true
	var failure C.coracle_error
	if call(c, &failure) != C.CORACLE_OK {
		return errorFromC(&failure)
	}
	return nil
}

// New makes a buffer of zeros.
func New(element Type, shape ...int) (*Buffer, error) {
	b := &Buffer{element: element}
	if err := b.Resize(shape...); err != nil {
		return nil, err
	}
	return b, nil
}

// Resize changes the shape. The memory is kept if it is large enough; if not, the elements become zeros.
func (b *Buffer) Resize(shape ...int) error {
	c, err := describe(b.element, shape)
	if err != nil {
		return err
	}
	size := int(C.coracle_buffer_size(c))
	if size > 1<<40 {
		return errorf(paddle.ErrOutOfMemory, "%v of shape %v is over the limit of 2^40 bytes", b.element, shape)
	} else if size > cap(b.data) {
		b.data = cast[byte](make([]uint64, (size+7)/8))
	}
	b.shape, b.data = slices.Clone(shape), b.data[:size]
	return nil
}

func cast[To, From any](from []From) []To {
	size := uintptr(len(from)) * unsafe.Sizeof(*new(From)) / unsafe.Sizeof(*new(To))
	if size == 0 {
		return []To{}
	}
	return unsafe.Slice((*To)(unsafe.Pointer(&from[0])), size)
}

// FromSlice gives a shape to data, which it borrows.
func FromSlice[T Element](data []T, shape ...int) (*Buffer, error) {
	b := &Buffer{TypeFor[T](), slices.Clone(shape), cast[byte](data)}
	if c, err := describe(b.element, shape); err != nil {
		return nil, err
	} else if int(C.coracle_buffer_size(c)) != len(b.data) {
		return nil, errorf(paddle.ErrBadInput, "%d elements do not make a buffer of shape %v", len(data), shape)
	}
	return b, nil
}

// Slice returns the buffer's own numbers, lane after lane. It fails if they are not of type T.
func Slice[T Element](b *Buffer) ([]T, error) {
	if asked := TypeFor[T](); asked.Code != b.element.Code || asked.Bits != b.element.Bits {
		return nil, errorf(paddle.ErrInvalidArgument, "the buffer holds %v, not %v", b.element, asked)
	}
	return cast[T](b.data), nil
}

// FromTensor makes a buffer over a tensor's memory.
func FromTensor(t *paddle.Tensor) *Buffer { return &Buffer{TypeOf(t.DType()), t.Shape(), t.Bytes()} }

// Tensor makes a tensor over the buffer's memory. It fails for a type that no model takes.
func (b *Buffer) Tensor() (*paddle.Tensor, error) {
	switch paddle.DType(C.coracle_type_dtype(b.element.c())) {
	case paddle.Float32:
		return paddle.NewTensor(cast[float32](b.data), b.shape...)
	case paddle.Float64:
		return paddle.NewTensor(cast[float64](b.data), b.shape...)
	case paddle.Int64:
		return paddle.NewTensor(cast[int64](b.data), b.shape...)
	case paddle.Int32:
		return paddle.NewTensor(cast[int32](b.data), b.shape...)
	case paddle.Int8:
		return paddle.NewTensor(cast[int8](b.data), b.shape...)
	case paddle.Uint8:
		return paddle.NewTensor(b.data, b.shape...)
	case paddle.Bool:
		return paddle.NewTensor(cast[bool](b.data), b.shape...)
	}
	return nil, errorf(paddle.ErrUnsupported, "no model takes %v; convert it first", b.element)
}

// Type returns the type of the elements.
func (b *Buffer) Type() Type { return b.element }

// Shape returns a copy of the dimensions.
func (b *Buffer) Shape() []int { return append([]int{}, b.shape...) }

// Bytes returns the buffer's own memory, in the host's byte order.
func (b *Buffer) Bytes() []byte { return slices.Clip(b.data) }
