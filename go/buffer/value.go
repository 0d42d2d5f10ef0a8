package buffer

// #include "coracle_buffer.h"
import "C"

import (
	"reflect"
	"unsafe"

	"github.com/coracle-engine/coracle/go/paddle"
)

// Value is one thing of a type that is known at run time.
type Value struct {
	c    C.coracle_value
	held any // a string or a buffer, which the engine may not point at for longer than a call
}

// Payload is what a [Value] can hold.
type Payload interface {
	paddle.Element | int16 | uint16 | uint32 | uint64 | string | *Buffer
}

var tags = map[reflect.Kind]C.coracle_tag{
	reflect.Bool: C.CORACLE_TAG_BOOL, reflect.Int8: C.CORACLE_TAG_INT8, reflect.Int16: C.CORACLE_TAG_INT16, reflect.Int32: C.CORACLE_TAG_INT32,
	reflect.Int64: C.CORACLE_TAG_INT64, reflect.Uint8: C.CORACLE_TAG_UINT8, reflect.Uint16: C.CORACLE_TAG_UINT16,
	reflect.Uint32: C.CORACLE_TAG_UINT32, reflect.Uint64: C.CORACLE_TAG_UINT64, reflect.Float32: C.CORACLE_TAG_FLOAT32,
	reflect.Float64: C.CORACLE_TAG_FLOAT64, reflect.String: C.CORACLE_TAG_STRING, reflect.Pointer: C.CORACLE_TAG_BUFFER,
}

// ValueOf tags a Go value.
func ValueOf[T Payload](payload T) Value {
	tag := tags[reflect.TypeFor[T]().Kind()]
	if tag >= C.CORACLE_TAG_STRING {
		return Value{C.coracle_value{tag: tag}, payload}
	}
	return Value{c: C.coracle_value_make(tag, unsafe.Pointer(&payload))}
}

// As returns what a value holds. It fails unless that is exactly a T; the 16-bit floats count as float32.
func As[T Payload](v Value) (payload T, err error) {
	tag := tags[reflect.TypeFor[T]().Kind()]
	if tag == C.CORACLE_TAG_FLOAT32 && (v.c.tag == C.CORACLE_TAG_FLOAT16 || v.c.tag == C.CORACLE_TAG_BFLOAT16) {
		tag = v.c.tag
	}
	var word uint64
	var failure C.coracle_error
	if C.coracle_value_get(v.c, tag, unsafe.Pointer(&word), &failure) != C.CORACLE_OK {
		return payload, errorFromC(&failure)
	} else if v.held != nil {
		return v.held.(T), nil
	}
	return *(*T)(unsafe.Pointer(&word)), nil
}

// At reads the number at a row-major index, lanes counted.
func (b *Buffer) At(index int) (Value, error) {
	var read C.coracle_value
	err := b.withC(func(c *C.coracle_buffer, failure *C.coracle_error) C.coracle_status {
		return C.coracle_buffer_read(c, C.size_t(index), &read, failure)
	})
	return Value{c: read}, err
}
