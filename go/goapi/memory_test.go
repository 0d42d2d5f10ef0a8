package paddle_test

import (
	"strings"
	"testing"

	pd "github.com/coracle-engine/coracle/go/goapi"
	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/paddle"
)

func linear() *pd.Predictor {
	config := pd.NewConfig()
	config.SetModelDir(fixture.Model("linear"))
	return pd.NewPredictor(config)
}

// serve makes the predictor hold 16 MiB: 800,000 rows of two inputs and three outputs.
func serve(predictor *pd.Predictor, rows []float32) *pd.Tensor {
	x := predictor.GetInputHandle("x")
	x.Reshape([]int32{int32(len(rows) / 2), 2})
	x.CopyFromCpu(rows)
	predictor.Run()
	return x
}

func TestACloneForEachRequestStaysLevel(t *testing.T) {
	source, rows := linear(), make([]float32, 1_600_000)
	fixture.StaysLevel(t, native.Footprint, func() { serve(source.Clone(), rows) })
}

func TestConfigsWithModelBuffersStayLevel(t *testing.T) {
	weights := strings.Repeat("w", 16<<20)
	fixture.StaysLevel(t, native.Footprint, func() { pd.NewConfig().SetModelBuffer("{}", weights) })
}

func TestCloseFreesAtOnceThoughHandlesLive(t *testing.T) {
	source, rows := linear(), make([]float32, 1_600_000)
	clone := source.Clone()
	x := serve(source, rows)
	held := native.Footprint()
	equal(t, []error{source.Close(), source.Close()}, []error{nil, nil})
	if freed := held - native.Footprint(); freed < 16e6 {
		t.Errorf("Close freed %d bytes", freed)
	}
	panics(t, paddle.ErrClosed, "closed", func() { x.Shape() })
	panics(t, paddle.ErrClosed, "closed", func() { source.Clone() })
	panics(t, paddle.ErrBadInput, "no input", func() { clone.GetInputHandle("y") })
	x = serve(clone, rows[:2])
	panics(t, paddle.ErrBadInput, "dimension -1", func() { x.Reshape([]int32{-1, 2}) })
	serve(clone, rows[:2])
}
