package paddle

// #include "pd_inference_api.h"
import "C"

import (
	"runtime"
	"unsafe"

	coracle "github.com/coracle-engine/coracle/go/paddle"
)

// DataType is the type of a [Tensor]'s elements.
type DataType int32

// The types. Unk stands for bool and float64, whose bytes can be copied to a []uint8.
const (
	Unk DataType = iota - 1
	Float32
	Int32
	Int64
	Uint8
	Int8
)

// PlaceType is where a tensor's memory is. Here that is always the CPU.
type PlaceType int32

// The places.
const (
	UnkPlace PlaceType = iota - 1
	CpuPlace
	GpuPlace
	XpuPlace
)

// Tensor is a handle to an input or output of a [Predictor], which it keeps alive.
type Tensor struct {
	c         *C.PD_Tensor // the predictor's
	predictor *Predictor
	name      string
}

func (t *Tensor) call(calls func()) { t.predictor.call(calls) }

// Name returns the name of the input or output.
func (t *Tensor) Name() string { return t.name }

// Type returns the type of the elements.
func (t *Tensor) Type() (dtype DataType) {
	t.call(func() {
		dtype = DataType(C.PD_TensorGetDataType(t.c))
		t.shape() // a call that succeeds, so that an earlier failure is not reported again
	})
	return dtype
}

// Reshape sets an input's dimensions. It comes before [Tensor.CopyFromCpu].
func (t *Tensor) Reshape(shape []int32) {
	t.call(func() { C.PD_TensorReshape(t.c, C.size_t(len(shape)), (*C.int32_t)(unsafe.SliceData(shape))) })
}

// Shape returns a copy of the dimensions, which is nil for a scalar.
func (t *Tensor) Shape() (shape []int32) {
	t.call(func() { shape = t.shape() })
	return shape
}

func (t *Tensor) shape() []int32 {
	array := C.PD_TensorGetShape(t.c)
	if array == nil {
		return nil
	}
	defer C.PD_OneDimArrayInt32Destroy(array)
	return append([]int32(nil), unsafe.Slice((*int32)(array.data), array.size)...)
}

// room returns the slice's memory, having checked that it can hold the tensor.
func room[T any](t *Tensor, slice []T) unsafe.Pointer {
	shape, count := t.shape(), 1.0
	for _, extent := range shape {
		count *= float64(extent)
	}
	if count > float64(len(slice)) {
		fail(coracle.ErrBadInput, "%q has shape %v, and the slice has only %d elements", t.name, shape, len(slice))
	}
	return unsafe.Pointer(unsafe.SliceData(slice))
}

// CopyFromCpu sets an input's type and elements from the front of a []float32, []int32, []int64, []uint8 or []int8.
func (t *Tensor) CopyFromCpu(value interface{}) {
	t.call(func() {
		switch slice := value.(type) {
		case []float32:
			C.PD_TensorCopyFromCpuFloat(t.c, (*C.float)(room(t, slice)))
		case []int32:
			C.PD_TensorCopyFromCpuInt32(t.c, (*C.int32_t)(room(t, slice)))
		case []int64:
			C.PD_TensorCopyFromCpuInt64(t.c, (*C.int64_t)(room(t, slice)))
		case []uint8:
			C.PD_TensorCopyFromCpuUint8(t.c, (*C.uint8_t)(room(t, slice)))
		case []int8:
			C.PD_TensorCopyFromCpuInt8(t.c, (*C.int8_t)(room(t, slice)))
		default:
			fail(coracle.ErrBadInput, "%q cannot be copied from a %T", t.name, value)
		}
	})
}

// CopyToCpu fills the front of a flat slice of the tensor's type.
func (t *Tensor) CopyToCpu(value interface{}) {
	t.call(func() {
		var size C.int32_t
		switch slice := value.(type) {
		case []float32:
			copyOut(t, slice, unsafe.Pointer(C.PD_TensorDataFloat(t.c, nil, &size)), &size)
		case []int32:
			copyOut(t, slice, unsafe.Pointer(C.PD_TensorDataInt32(t.c, nil, &size)), &size)
		case []int64:
			copyOut(t, slice, unsafe.Pointer(C.PD_TensorDataInt64(t.c, nil, &size)), &size)
		case []uint8:
			copyOut(t, slice, unsafe.Pointer(C.PD_TensorDataUint8(t.c, nil, &size)), &size)
		case []int8:
			copyOut(t, slice, unsafe.Pointer(C.PD_TensorDataInt8(t.c, nil, &size)), &size)
		default:
			fail(coracle.ErrBadInput, "%q cannot be copied to a %T", t.name, value)
		}
	})
}

func copyOut[T any](t *Tensor, slice []T, data unsafe.Pointer, size *C.int32_t) {
	if int(*size) > len(slice) {
		fail(coracle.ErrBadInput, "%q has %d elements, and the slice has only %d", t.name, *size, len(slice))
	}
	copy(slice, unsafe.Slice((*T)(data), *size))
}

// SetLod sets an input's sequence offsets, outermost level first.
func (t *Tensor) SetLod(lod [][]uint) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	levels := make([]*C.PD_OneDimArraySize, len(lod), len(lod)+1)
	for i, offsets := range lod {
		levels[i] = &C.PD_OneDimArraySize{size: C.size_t(len(offsets)), data: (*C.size_t)(unsafe.Pointer(unsafe.SliceData(offsets)))}
		pinner.Pin(levels[i].data)
		pinner.Pin(levels[i])
	}
	pinner.Pin(unsafe.SliceData(levels))
	t.call(func() {
		C.PD_TensorSetLod(t.c, &C.PD_TwoDimArraySize{size: C.size_t(len(lod)), data: unsafe.SliceData(levels)})
	})
}

// Lod returns a copy of the sequence offsets, which is empty if there are none.
func (t *Tensor) Lod() [][]uint {
	var array *C.PD_TwoDimArraySize
	t.call(func() { array = C.PD_TensorGetLod(t.c) })
	defer C.PD_TwoDimArraySizeDestroy(array)
	lod := [][]uint{}
	for _, level := range unsafe.Slice(array.data, array.size) {
		lod = append(lod, append([]uint{}, unsafe.Slice((*uint)(unsafe.Pointer(level.data)), level.size)...))
	}
	return lod
}
