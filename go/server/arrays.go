package server

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"unsafe"

	"github.com/coracle-engine/coracle/go/internal/serving"
	"github.com/coracle-engine/coracle/go/paddle"
)

// Tensors as JSON arrays. They are read in place and written as a stream, since a tree of values would take many times the text's memory.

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
		case token[0] == '[' && depth == serving.MaxRank:
			return nil, fmt.Errorf("its lists are nested over the limit of %d", serving.MaxRank)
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
			return fmt.Errorf("%.40s is not a value of type %s", token, serving.Datatypes[tensor.DType()])
		}
		elements[0], elements = value, elements[1:]
	}
	return nil
}

// parseArray takes text that is known to hold as many values as the shape.
func parseArray(text []byte, dtype paddle.DType, shape []int) (*paddle.Tensor, error) {
	tensor, err := serving.Zeros(dtype, shape)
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

// writeArray writes the tensor's elements as nested lists of a shape. It stops early if the writer fails.
func writeArray(out *bufio.Writer, tensor *paddle.Tensor, shape []int) {
	if tensor.Len() == 0 { // however many empty lists its shape would call for
		fmt.Fprint(out, "[]")
		return
	}
	switch tensor.DType() {
	case paddle.Float32:
		writeAs(out, tensor, shape, appendReal[float32])
	case paddle.Float64:
		writeAs(out, tensor, shape, appendReal[float64])
	case paddle.Int64:
		writeAs(out, tensor, shape, appendWhole[int64])
	case paddle.Int32:
		writeAs(out, tensor, shape, appendWhole[int32])
	case paddle.Int8:
		writeAs(out, tensor, shape, appendWhole[int8])
	case paddle.Uint8:
		writeAs(out, tensor, shape, appendWhole[uint8])
	default:
		writeAs(out, tensor, shape, strconv.AppendBool)
	}
}

func writeAs[T paddle.Element](out *bufio.Writer, tensor *paddle.Tensor, shape []int, appendOne func([]byte, T) []byte) {
	elements, _ := paddle.Data[T](tensor)
	_ = writeNested(out, elements, shape, appendOne)
}

// writeNested takes a shape without zeros.
func writeNested[T any](out *bufio.Writer, elements []T, shape []int, appendOne func([]byte, T) []byte) error {
	if len(shape) == 0 {
		_, err := out.Write(appendOne(out.AvailableBuffer(), elements[0]))
		return err
	}
	perItem, separator := len(elements)/shape[0], byte('[')
	for i := range shape[0] {
		_ = out.WriteByte(separator)
		if err := writeNested(out, elements[i*perItem:(i+1)*perItem], shape[1:], appendOne); err != nil {
			return err
		}
		separator = ','
	}
	return out.WriteByte(']')
}
