package paddle_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"

	"github.com/coracle-engine/coracle/go/paddle"
)

func ExamplePaddleDType() {
	for _, dtype := range []paddle.PaddleDType{paddle.FLOAT32, paddle.INT32, paddle.INT64, paddle.UINT8, paddle.UNKDTYPE} {
		fmt.Println(dtype, paddle.SizeofDataType(dtype))
	}
	// Output:
	// float32 4
	// int32 4
	// int64 8
	// uint8 1
	// unknown -1
}

func ExampleShapeAndTypeOf() {
	shape, dtype := paddle.ShapeAndTypeOf(reflect.ValueOf([][3]int32{{1, 2, 3}, {4, 5, 6}}))
	fmt.Println(shape, dtype, paddle.TypeOf(dtype, shape))
	// Output: [2 3] int32 [][]int32
}

func ExampleDecodeTensor() {
	encoded, err := binary.Append(nil, paddle.Endian(), []float32{1, 2, 3, 4})
	check(err)

	var matrix [][]float32
	shape := []int32{2, 2}
	paddle.DecodeTensor(bytes.NewReader(encoded), shape, paddle.TypeOfShape(paddle.FLOAT32, shape), reflect.ValueOf(&matrix))
	fmt.Println(matrix)
	// Output: [[1 2] [3 4]]
}

func ExampleConvertCBooleanToGo() {
	fmt.Println(paddle.ConvertCBooleanToGo(true))
	// Output: true
}
