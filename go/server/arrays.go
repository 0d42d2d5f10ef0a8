package server

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/coracle-engine/coracle/go/buffer"
	"github.com/coracle-engine/coracle/go/paddle"
)

// Tensors as JSON arrays. They are read in place, since a tree of values would take many times the text's memory.

var datatypes = map[paddle.DType]string{
	paddle.Float32: "FP32", paddle.Float64: "FP64", paddle.Int64: "INT64", paddle.Int32: "INT32", paddle.Int8: "INT8", paddle.Uint8: "UINT8", paddle.Bool: "BOOL",
}

const maxRank = 9

// tokens gives the brackets and the other values of valid JSON.
func tokens(text []byte) iter.Seq[[]byte] {
	isGap := func(c byte) bool { return c <= ' ' || c == ',' }
	return func(yield func([]byte) bool) {
		for start, end := 0, 0; start < len(text); start = end {
			end = start + 1
			if isGap(text[start]) {
				continue
			}
			if text[start] != '[' && text[start] != ']' {
				for end < len(text) && !isGap(text[end]) && text[end] != ']' {
					end++
				}
			}
			if !yield(text[start:end]) {
				return
			}
		}
	}
}

// shapeOfArray measures nested lists.
func shapeOfArray(text []byte) ([]int, error) {
	ragged := errors.New("its lists differ in length or depth")
	shape, lengths, leafDepth := []int{}, []int{0}, -1
	for token := range tokens(text) {
		depth := len(lengths) - 1
		if token[0] == ']' {
			if shape[depth-1] >= 0 && shape[depth-1] != lengths[depth] {
				return nil, ragged
			}
			shape[depth-1], lengths = lengths[depth], lengths[:depth]
			continue
		}
		lengths[depth]++
		switch {
		case token[0] == '"' || token[0] == '{':
			return nil, fmt.Errorf("%.40s is not a number", token)
		case token[0] == '[' && depth == maxRank:
			return nil, fmt.Errorf("its lists are nested over the limit of %d", maxRank)
		case token[0] == '[':
			lengths = append(lengths, 0)
			if len(shape) == depth {
				shape = append(shape, -1)
			}
		case leafDepth >= 0 && leafDepth != depth:
			return nil, ragged
		default:
			leafDepth = depth
		}
	}
	if leafDepth >= 0 && leafDepth != len(shape) {
		return nil, ragged
	}
	return shape, nil
}

// elementCount saturates, and is negative if a dimension is.
func elementCount(shape []int) int {
	count := 1.0
	for _, extent := range shape {
		count = min(count*float64(extent), 1<<50)
	}
	if slices.ContainsFunc(shape, func(extent int) bool { return extent < 0 }) {
		return -1
	}
	return int(count)
}

func zeros(dtype paddle.DType, shape []int) (*paddle.Tensor, error) {
	b, err := buffer.New(buffer.TypeOf(dtype), shape...)
	if err != nil {
		return nil, err
	}
	return b.Tensor()
}

func parseWhole[T int64 | int32 | int8 | uint8](text string) (T, bool) {
	whole, err := strconv.ParseInt(text, 10, 64)
	if err != nil { // such as 3.0
		number, err := strconv.ParseFloat(text, 64)
		return T(number), err == nil && float64(T(number)) == number && math.Abs(number) <= 1<<53
	}
	return T(whole), int64(T(whole)) == whole
}

func parseReal[T float32 | float64](text string) (T, bool) {
	number, err := strconv.ParseFloat(text, 8*int(unsafe.Sizeof(T(0))))
	return T(number), err == nil
}

func parseBool(text string) (bool, bool) {
	value, err := strconv.ParseBool(text)
	return value, err == nil
}

func fillAs[T paddle.Element](tensor *paddle.Tensor, text []byte, parse func(string) (T, bool)) error {
	elements, _ := paddle.Data[T](tensor)
	for token := range tokens(text) {
		if token[0] == '[' || token[0] == ']' {
			continue
		}
		value, ok := parse(unsafe.String(&token[0], len(token)))
		if !ok {
			return fmt.Errorf("%.40s is not a value of type %s", token, datatypes[tensor.DType()])
		}
		elements[0], elements = value, elements[1:]
	}
	return nil
}

// parseArray takes text that is known to hold as many values as the shape.
func parseArray(text []byte, dtype paddle.DType, shape []int) (*paddle.Tensor, error) {
	tensor, err := zeros(dtype, shape)
	if err != nil {
		return nil, err
	}
	switch dtype {
	case paddle.Float32:
		return tensor, fillAs(tensor, text, parseReal[float32])
	case paddle.Float64:
		return tensor, fillAs(tensor, text, parseReal[float64])
	case paddle.Int64:
		return tensor, fillAs(tensor, text, parseWhole[int64])
	case paddle.Int32:
		return tensor, fillAs(tensor, text, parseWhole[int32])
	case paddle.Int8:
		return tensor, fillAs(tensor, text, parseWhole[int8])
	case paddle.Uint8:
		return tensor, fillAs(tensor, text, parseWhole[uint8])
	}
	return tensor, fillAs(tensor, text, parseBool)
}

func appendWhole[T int64 | int32 | int8 | uint8](text []byte, whole T) []byte {
	return strconv.AppendInt(text, int64(whole), 10)
}

// JSON has no NaN or infinity. A whole number keeps a point, so that clients take it for a real.
func appendReal[T float32 | float64](text []byte, number T) []byte {
	if math.IsNaN(float64(number - number)) {
		return append(text, "null"...)
	}
	start := len(text)
	text = strconv.AppendFloat(text, float64(number), 'g', -1, 8*int(unsafe.Sizeof(number)))
	if !bytes.ContainsAny(text[start:], ".e") {
		return append(text, ".0"...)
	}
	return text
}

// appendArray writes the tensor's elements as nested lists of a shape.
func appendArray(text []byte, tensor *paddle.Tensor, shape []int) []byte {
	if tensor.Len() == 0 { // however many empty lists its shape would call for
		return append(text, "[]"...)
	}
	switch tensor.DType() {
	case paddle.Float32:
		return appendAs(text, tensor, shape, appendReal[float32])
	case paddle.Float64:
		return appendAs(text, tensor, shape, appendReal[float64])
	case paddle.Int64:
		return appendAs(text, tensor, shape, appendWhole[int64])
	case paddle.Int32:
		return appendAs(text, tensor, shape, appendWhole[int32])
	case paddle.Int8:
		return appendAs(text, tensor, shape, appendWhole[int8])
	case paddle.Uint8:
		return appendAs(text, tensor, shape, appendWhole[uint8])
	}
	return appendAs(text, tensor, shape, strconv.AppendBool)
}

func appendAs[T paddle.Element](text []byte, tensor *paddle.Tensor, shape []int, appendOne func([]byte, T) []byte) []byte {
	elements, _ := paddle.Data[T](tensor)
	return appendNested(text, elements, shape, appendOne)
}

// appendNested takes a shape without zeros.
func appendNested[T any](text []byte, elements []T, shape []int, appendOne func([]byte, T) []byte) []byte {
	if len(shape) == 0 {
		return appendOne(text, elements[0])
	}
	perItem := len(elements) / shape[0]
	text = append(text, '[')
	for i := range shape[0] {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendNested(text, elements[i*perItem:(i+1)*perItem], shape[1:], appendOne)
	}
	return append(text, ']')
}
