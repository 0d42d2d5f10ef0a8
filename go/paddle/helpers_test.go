package paddle_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

func open(t testing.TB, path string, options ...paddle.Option) *paddle.Model {
	t.Helper()
	model := fixture.Must(paddle.Open(path, options...))(t)
	t.Cleanup(func() { model.Close() })
	return model
}

func tensor(t testing.TB, value any) *paddle.Tensor {
	t.Helper()
	return fixture.Must(paddle.TensorOf(value))(t)
}

func run(t testing.TB, model *paddle.Model, inputs ...*paddle.Tensor) []*paddle.Tensor {
	t.Helper()
	return fixture.Must(model.Run(t.Context(), inputs...))(t)
}

var equal = fixture.Equal

func failsWith(t testing.TB, err, kind error, parts ...string) {
	t.Helper()
	var ours *paddle.Error
	if !errors.As(err, &ours) {
		t.Fatalf("got error %v, want a *paddle.Error", err)
	}
	if !errors.Is(err, kind) {
		t.Fatalf("got error %v, want one of the kind %q", err, kind)
	}
	for _, part := range parts {
		if !strings.Contains(ours.Message, part) {
			t.Errorf("%q does not mention %q", ours.Message, part)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func checkLinear(t testing.TB, model *paddle.Model) {
	t.Helper()
	equal(t, run(t, model, tensor(t, [][]float32{{1, 0}, {1, 1}}))[0].Value(), [][]float32{{11, 22, 33}, {15, 27, 39}})
}
