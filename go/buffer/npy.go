package buffer

// #include "coracle_buffer.h"
import "C"

import (
	"os"
	"unsafe"

	"github.com/coracle-engine/coracle/go/internal/status"
	"github.com/coracle-engine/coracle/go/paddle"
)

// ReadFile reads a .npy file of any numeric type, in either byte order, row-major or column-major.
func ReadFile(path string) (*Buffer, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, errorf(paddle.ErrIO, "%v", err)
	}
	var c C.coracle_buffer
	var failure C.coracle_error
	if C.coracle_buffer_from_npy(&c, unsafe.Pointer(unsafe.SliceData(file)), C.size_t(len(file)), &failure) != C.CORACLE_OK {
		return nil, errorf(status.Kind(int(failure.status)), "%s: %s", path, C.GoString(&failure.message[0]))
	}
	defer C.coracle_buffer_destroy(&c)
	var shape []int
	for _, extent := range c.shape[:c.rank] {
		shape = append(shape, int(extent))
	}
	b, err := New(typeFromC(c._type), shape...)
	if err == nil {
		copy(b.data, unsafe.Slice((*byte)(c.host), len(b.data)))
	}
	return b, err
}

// ReadTensor reads a .npy file as a model's input.
func ReadTensor(path string) (*paddle.Tensor, error) {
	b, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	tensor, err := b.Tensor()
	if err != nil {
		return nil, errorf(paddle.ErrUnsupported, "%s: no model takes %v; convert it with astype", path, b.element)
	}
	return tensor, nil
}

// WriteFile saves the buffer as a .npy file.
func (b *Buffer) WriteFile(path string) error {
	var file C.coracle_buffer
	defer C.coracle_buffer_destroy(&file)
	if err := b.withC(func(c *C.coracle_buffer, failure *C.coracle_error) C.coracle_status {
		return C.coracle_buffer_to_npy(c, &file, failure)
	}); err != nil {
		return err
	}
	if err := os.WriteFile(path, unsafe.Slice((*byte)(file.host), file.shape[0]), 0o666); err != nil {
		return errorf(paddle.ErrIO, "%v", err)
	}
	return nil
}
