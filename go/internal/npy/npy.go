// Package npy reads and writes tensors as NumPy's .npy files.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coracle-engine/coracle/go/paddle"
)

const magic = "\x93NUMPY"

var (
	codes = map[paddle.DType]string{
		paddle.Float32: "f4", paddle.Float64: "f8", paddle.Int64: "i8", paddle.Int32: "i4", paddle.Int8: "i1",
		paddle.Uint8: "u1", paddle.Bool: "b1",
	}
	typeField  = regexp.MustCompile(`'descr':\s*'([<>|=]?)(\w+)'`)
	orderField = regexp.MustCompile(`'fortran_order':\s*(True|False)`)
	shapeField = regexp.MustCompile(`'shape':\s*\(([^)]*)\)`)
	number     = regexp.MustCompile(`\d+`)
)

// ReadFile reads a tensor in either byte order, row-major or column-major.
func ReadFile(path string) (*paddle.Tensor, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	tensor, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tensor, nil
}

func splitHeader(file []byte) (header string, data []byte, err error) {
	if bytes.HasPrefix(file, []byte("PK")) {
		return "", nil, errors.New("it is an .npz archive; save each array with numpy.save")
	}
	if len(file) < 12 || !bytes.HasPrefix(file, []byte(magic)) {
		return "", nil, errors.New("it is not a .npy file")
	}
	length, rest := uint64(binary.LittleEndian.Uint16(file[8:])), file[10:]
	if file[6] > 1 {
		length, rest = uint64(binary.LittleEndian.Uint32(file[8:])), file[12:]
	}
	if length > uint64(len(rest)) {
		return "", nil, errors.New("it is cut short in its header")
	}
	return string(rest[:length]), rest[length:], nil
}

// Decode is ReadFile for a file's contents.
func Decode(file []byte) (*paddle.Tensor, error) {
	header, data, err := splitHeader(file)
	if err != nil {
		return nil, err
	}
	kind, order, dims := typeField.FindStringSubmatch(header), orderField.FindStringSubmatch(header), shapeField.FindStringSubmatch(header)
	if kind == nil || order == nil || dims == nil {
		return nil, errors.New("its header does not describe a plain array")
	}
	var shape []int
	for _, digits := range number.FindAllString(dims[1], -1) {
		extent, _ := strconv.Atoi(digits) // which saturates, and the shape is then refused
		shape = append(shape, extent)
	}
	code := kind[2]
	if code == "u8" { // how sequence offsets are often saved
		code = "i8"
	}
	for dtype, known := range codes {
		if known != code {
			continue
		}
		tensor, err := Zeros(dtype, len(data)/dtype.Size(), shape)
		if err != nil {
			return nil, fmt.Errorf("it is cut short or damaged: %d bytes do not make %v of shape %v", len(data), dtype, shape)
		}
		fill(tensor, data, kind[1] == ">", order[1] == "True")
		return tensor, nil
	}
	return nil, fmt.Errorf("its element type %q is not supported; convert it with astype", kind[2])
}

// Zeros makes a tensor of count elements, which must suit the shape.
func Zeros(dtype paddle.DType, count int, shape []int) (*paddle.Tensor, error) {
	switch dtype {
	case paddle.Float64:
		return paddle.NewTensor(make([]float64, count), shape...)
	case paddle.Int64:
		return paddle.NewTensor(make([]int64, count), shape...)
	case paddle.Int32:
		return paddle.NewTensor(make([]int32, count), shape...)
	case paddle.Int8:
		return paddle.NewTensor(make([]int8, count), shape...)
	case paddle.Uint8:
		return paddle.NewTensor(make([]uint8, count), shape...)
	case paddle.Bool:
		return paddle.NewTensor(make([]bool, count), shape...)
	default:
		return paddle.NewTensor(make([]float32, count), shape...)
	}
}

func fill(tensor *paddle.Tensor, data []byte, bigEndian, columnMajor bool) {
	to, size, shape := tensor.Bytes(), tensor.DType().Size(), tensor.Shape()
	copy(to, data)
	for i := 0; columnMajor && i < tensor.Len(); i++ {
		at, rest := 0, i
		for _, extent := range shape {
			at, rest = at*extent+rest%extent, rest/extent
		}
		copy(to[at*size:], data[i*size:(i+1)*size])
	}
	if bigEndian != (paddle.Endian() == binary.BigEndian) {
		for element := range slices.Chunk(to, size) {
			slices.Reverse(element)
		}
	}
}

// WriteFile saves a tensor.
func WriteFile(path string, tensor *paddle.Tensor) error {
	var dims strings.Builder
	for _, extent := range tensor.Shape() {
		fmt.Fprintf(&dims, "%d,", extent)
	}
	order := "<"
	if paddle.Endian() == binary.BigEndian {
		order = ">"
	}
	header := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, codes[tensor.DType()], dims.String())
	header += strings.Repeat(" ", 63-(10+len(header))%64) + "\n"
	file := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header)))
	return os.WriteFile(path, slices.Concat(file, []byte(header), tensor.Bytes()), 0o666)
}
