package paddle_test

import (
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

func TestOpenTakesATarFile(t *testing.T) {
	for _, name := range []string{"linear", "linear-protobuf", "linear-fluid"} {
		nested := fixture.Tar(t, fixture.Files(t, fixture.Model(name), "linear_infer"))
		for _, packed := range [][]byte{nested, fixture.Gzip(nested), fixture.Tar(t, fixture.Files(t, fixture.Model(name), "."))} {
			path := fixture.Write(t, packed, t.TempDir(), "linear_infer.tar")
			fixture.Equal(t, fixture.Must(paddle.Inspect(path))(t).Inputs[0].Name, "x")
			model := fixture.Must(paddle.Open(path))(t)
			outputs := fixture.Must(model.Run(t.Context(), fixture.Must(paddle.NewTensor([]float32{1, 0}, 1, 2))(t)))(t)
			fixture.Equal(t, fixture.Must(paddle.Data[float32](outputs[0]))(t), []float32{11, 22, 33})
			model.Close()
		}
		_, err := paddle.Open(fixture.Write(t, nested[:520], t.TempDir(), "cut.tar"))
		fixture.FailsWith(t, err, "cut.tar: ")
	}
}
