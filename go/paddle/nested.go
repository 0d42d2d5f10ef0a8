package paddle

import (
	"reflect"
	"unsafe"
)

// TensorOf copies a number, or slices or arrays of numbers nested to any depth, into a tensor of their shape.
// It fails for ragged data and for an element type that is not a [DType], such as int.
func TensorOf(value any) (*Tensor, error) {
	if value == nil {
		return nil, errorf(ErrBadInput, "a tensor cannot be made of nil")
	}
	root := reflect.ValueOf(value)
	shape, element := nestedShape(root)
	dtype := dtypeOf(element)
	if dtype == 0 {
		return nil, errorf(ErrBadInput, "a tensor cannot hold elements of type %v", element)
	}
	count, ok := elementCount(shape)
	if !ok {
		return nil, errorf(ErrBadInput, "shape %v is too large for a tensor", shape)
	}
	if !isRectangular(root, shape) {
		return nil, errorf(ErrBadInput, "the data is ragged: not all of it has the shape %v of its first items", shape)
	}
	return &Tensor{dtype: dtype, shape: shape, data: appendNested(resized(nil, count*dtype.Size(), dtype)[:0], root, len(shape))}, nil
}

// nestedShape follows the first item of each level. Below an empty level the sizes are 0.
func nestedShape(v reflect.Value) (shape []int, element reflect.Type) {
	element = v.Type()
	for (element.Kind() == reflect.Slice || element.Kind() == reflect.Array) && len(shape) <= maxRank {
		extent := 0
		if v.IsValid() {
			extent = v.Len()
		}
		if shape, element = append(shape, extent), element.Elem(); extent > 0 {
			v = v.Index(0)
		} else {
			v = reflect.Value{}
		}
	}
	return shape, element
}

func isRectangular(v reflect.Value, shape []int) bool {
	if len(shape) > 0 && v.Len() != shape[0] {
		return false
	}
	for i := 0; len(shape) > 1 && i < shape[0]; i++ {
		if !isRectangular(v.Index(i), shape[1:]) {
			return false
		}
	}
	return true
}

func appendNested(data []byte, v reflect.Value, rank int) []byte {
	switch {
	case rank > 1:
		for i := range v.Len() {
			data = appendNested(data, v.Index(i), rank-1)
		}
		return data
	case v.Kind() == reflect.Slice:
		return append(data, sliceBytes(v)...)
	default: // a number or an array, which may have no address
		return append(data, sliceBytes(reflect.Append(reflect.Zero(reflect.SliceOf(v.Type())), v))...)
	}
}

func sliceBytes(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}

// Value returns a copy of the elements in slices nested as deep as the rank: [][]float32 for a float32 matrix, and the
// bare element for a scalar.
func (t *Tensor) Value() any {
	if t.dtype.Size() == 0 {
		return nil
	}
	return nest(elementTypes[t.dtype], t.shape, t.data).Interface()
}

// nest copies as much of data as the shape holds, and cuts the copy into rows.
func nest(element reflect.Type, shape []int, data []byte) reflect.Value {
	count, _ := elementCount(shape)
	level := reflect.MakeSlice(reflect.SliceOf(element), count, count)
	copy(sliceBytes(level), data)
	if len(shape) == 0 {
		return level.Index(0)
	}
	for axis := len(shape) - 1; axis > 0; axis-- {
		count, _ = elementCount(shape[:axis])
		rows, width := reflect.MakeSlice(reflect.SliceOf(level.Type()), count, count), shape[axis]
		for i := range count {
			rows.Index(i).Set(level.Slice3(i*width, (i+1)*width, (i+1)*width))
		}
		level = rows
	}
	return level
}
