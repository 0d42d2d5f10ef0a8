package kernel

// #include "plugin/custom.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/coracle-engine/coracle/go/paddle"
)

// Tensor is an input or output of a kernel: dense row-major elements, in Paddle's layout.
type Tensor[T paddle.Element] struct {
	Data  []T
	Shape []int
	LoD   [][]int // the sequence offsets, outermost level first
}

// Make returns a tensor of zeros.
func Make[T paddle.Element](shape ...int) Tensor[T] {
	count := 1
	for _, extent := range shape {
		count *= extent
	}
	return Tensor[T]{Data: make([]T, count), Shape: slices.Clone(shape)}
}

type storer interface{ store(*C.PD_Tensor) error }

type anyTensor interface {
	dtype() C.PD_DataType
	view(*C.PD_Tensor) error
}

func (*Tensor[T]) dtype() C.PD_DataType {
	empty, _ := paddle.NewTensor([]T{}, 0)
	return C.cr_pd_dtype(C.cr_dtype(empty.DType()))
}

func (t *Tensor[T]) view(from *C.PD_Tensor) error {
	if from.dtype != t.dtype() {
		return fmt.Errorf("it holds %v, and the kernel takes %T", paddle.DType(C.cr_dtype_from_pd(from.dtype)), t.Data)
	}
	for _, extent := range from.shape.dims[:from.shape.rank] {
		t.Shape = append(t.Shape, int(extent))
	}
	t.Data = unsafe.Slice((*T)(C.PD_TensorGetDataPointer(from, nil)), C.PD_TensorGetElementCount(from, nil))
	for _, level := range unsafe.Slice(from.sequences.tensor.lod.levels, from.sequences.tensor.lod.count) {
		t.LoD = append(t.LoD, slices.Clone(unsafe.Slice((*int)(unsafe.Pointer(level.offsets)), level.count)))
	}
	return nil
}

func (t Tensor[T]) store(to *C.PD_Tensor) error {
	if _, err := paddle.NewTensor(t.Data, t.Shape...); err != nil {
		return fmt.Errorf("%d elements do not make a tensor of shape %v", len(t.Data), t.Shape)
	}
	var dims [C.CORACLE_MAX_RANK]C.int64_t
	for i, extent := range t.Shape {
		dims[i] = C.int64_t(extent)
	}
	C.PD_TensorSetDims(to, C.int64_t(len(t.Shape)), &dims[0], nil)
	if memory := C.PD_DeviceContextAllocateTensor(nil, to, 0, t.dtype(), nil); memory != nil { // or else the run has failed
		copy(unsafe.Slice((*T)(memory), len(t.Data)), t.Data)
	}
	if t.LoD == nil {
		return nil
	}
	joined, starts := slices.Concat(t.LoD...), []int{0}
	for i, level := range t.LoD {
		starts = append(starts, starts[i]+len(level))
	}
	list := func(s []int) C.PD_List {
		return C.PD_List{size: C.size_t(len(s)), data: unsafe.Pointer(unsafe.SliceData(s))}
	}
	var status C.PD_Status
	if C.PD_TensorResetLoD(to, list(joined), list(starts), &status); status != C.C_SUCCESS {
		return errors.New("its LoD could not be kept")
	}
	return nil
}
