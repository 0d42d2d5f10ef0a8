package paddle_test

import (
	"math"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

func TestNewTensorBorrows(t *testing.T) {
	numbers := []int32{1, 2, 3, 4, 5, 6}
	borrowed := fixture.Must(paddle.NewTensor(numbers, 3, 2))(t)
	numbers[5] = 9
	equal(t, borrowed.Value(), [][]int32{{1, 2}, {3, 4}, {5, 9}})
	equal(t, &fixture.Must(paddle.Data[int32](borrowed))(t)[0] == &numbers[0], true)
	failsWith(t, errorOf(paddle.Data[float32](borrowed)), paddle.ErrInvalidArgument, "int32, not float32")
	for _, shape := range [][]int{{}, {7}, {-2, -3}, {math.MaxInt, math.MaxInt, 6}, {1, 1, 1, 1, 1, 1, 1, 1, 1, 6}} {
		failsWith(t, errorOf(paddle.NewTensor(numbers, shape...)), paddle.ErrBadInput)
	}
}

type endless []endless

func TestNestedValues(t *testing.T) {
	for _, value := range []any{float32(2), true, []int8{}, [][]int64{{1}, {2}}, [][][]float64{{{}, {}}}, [][][]uint8{{{1, 2}}, {{3, 4}}}} {
		equal(t, tensor(t, value).Value(), value)
	}
	equal(t, tensor(t, [2][2]int32{{1, 2}, {3, 4}}).Value(), [][]int32{{1, 2}, {3, 4}})
	equal(t, tensor(t, [][]float32{}).Shape(), []int{0, 0})
	failsWith(t, errorOf(paddle.TensorOf([][]float32{{1}, {2, 3}})), paddle.ErrBadInput, "ragged")
	for _, value := range []any{nil, []int{1}, "text", []any{float32(1)}, endless{}} {
		failsWith(t, errorOf(paddle.TensorOf(value)), paddle.ErrBadInput)
	}
}

func TestTypesAndErrorsDescribeThemselves(t *testing.T) {
	sizes := map[paddle.DType]int{paddle.Float32: 4, paddle.Float64: 8, paddle.Int64: 8, paddle.Int32: 4, paddle.Int8: 1, paddle.Uint8: 1, paddle.Bool: 1, 0: 0}
	for dtype, size := range sizes {
		equal(t, dtype.Size(), size)
	}
	err := &paddle.Error{Kind: paddle.ErrUnsupported, Message: "why"}
	equal(t, []any{err.Error(), err.Unwrap()}, []any{"paddle: why", paddle.ErrUnsupported})
}
