package paddle_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

// The two kinds of protobuf field that a program needs.

func number(field byte, value uint64) []byte { return binary.AppendUvarint([]byte{field << 3}, value) }

func message(field byte, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(binary.AppendUvarint([]byte{field<<3 | 2}, uint64(len(body))), body...)
}

// floatVariable declares a float32 tensor.
func floatVariable(name string, dims ...uint64) []byte {
	const denseTensor, float32Code = 7, 5
	description := number(1, float32Code)
	for _, extent := range dims {
		description = append(description, number(2, extent)...)
	}
	return message(3, message(1, []byte(name)), message(2, number(1, denseTensor), message(3, message(1, description))))
}

// oldOperator goes from X to Out, and may have an integer attribute.
func oldOperator(kind, x, out, attribute string, value uint64) []byte {
	slot := func(field byte, name, variable string) []byte {
		return message(field, message(1, []byte(name)), message(2, []byte(variable)))
	}
	var attributes []byte
	if attribute != "" {
		attributes = message(4, message(1, []byte(attribute)), number(2, 0), number(3, value))
	}
	return message(4, slot(1, "X", x), slot(2, "Out", out), message(3, []byte(kind)), attributes)
}

func TestOutputsAreDescribedAsTheyComeWhateverAnOldFileDeclares(t *testing.T) {
	program := message(1,
		floatVariable("x", 2, 3), floatVariable("best", 2), floatVariable("saved", 2), floatVariable("kept", 2, 3),
		oldOperator("feed", "feed", "x", "col", 0),
		oldOperator("arg_max", "x", "best", "axis", 1),
		oldOperator("scale", "best", "saved", "", 0), // as Paddle 1.x ends every model
		oldOperator("scale", "x", "kept", "", 0),
		oldOperator("fetch", "saved", "fetch", "col", 0),
		oldOperator("fetch", "kept", "fetch", "col", 1))
	model := open(t, fixture.Write(t, program, t.TempDir(), "inference.pdmodel"))
	equal(t, []paddle.DType{model.Outputs()[0].DType, model.Outputs()[1].DType}, []paddle.DType{paddle.Int64, paddle.Float32})
	equal(t, run(t, model, tensor(t, [][]float32{{1, 3, 2}, {6, 5, 4}}))[0].Value(), []int64{1, 0})
}

func TestRefusalsGiveTheReasonForEachOperator(t *testing.T) {
	program := message(1,
		floatVariable("x", 2, 3), floatVariable("y", 2, 3), floatVariable("z", 2, 3),
		oldOperator("feed", "feed", "x", "col", 0),
		oldOperator("relu", "x", "y", "", 0),
		oldOperator("tanh", "y", "z", "steepness", 3),
		oldOperator("fetch", "z", "fetch", "col", 0))
	reasons, err := paddle.Refusals(fixture.Write(t, program, t.TempDir(), "inference.pdmodel"))
	if err != nil || len(reasons) != 1 || !strings.Contains(reasons["tanh"], "steepness") {
		t.Errorf("got %q, %v", reasons, err)
	}
}
