package paddle_test

import (
	"math"
	"slices"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

func runWide(t *testing.T, options ...paddle.Option) (precision string, y []float32) {
	model := fixture.Must(paddle.Open(fixture.WideModel(t), options...))(t)
	defer model.Close()
	x := fixture.Must(paddle.NewTensor(fixture.Randoms(fixture.Width), 1, fixture.Width))(t)
	outputs := fixture.Must(model.Run(t.Context(), x))(t)
	return model.Precision(), fixture.Must(paddle.Data[float32](outputs[0]))(t)
}

func TestReducedPrecision(t *testing.T) {
	t.Setenv("CORACLE_PRECISION", "")
	precision, exact := runWide(t)
	fixture.Equal(t, precision, "float32")
	precision, reduced := runWide(t, paddle.WithReducedPrecision(true))
	if precision != "reduced" {
		fixture.Equal(t, reduced, exact)
		t.Skip(precision)
	}
	if slices.Equal(reduced, exact) {
		t.Error("it computed in float32")
	}
	for i := range exact {
		if math.Abs(float64(reduced[i]-exact[i])) > 5e-3 {
			t.Errorf("element %d is %v, and in float32 %v", i, reduced[i], exact[i])
		}
	}

	t.Setenv("CORACLE_PRECISION", "reduced")
	_, y := runWide(t)
	fixture.Equal(t, y, reduced)
	_, y = runWide(t, paddle.WithReducedPrecision(false))
	fixture.Equal(t, y, exact)
	precision, _ = runWide(t, paddle.WithOptimization(paddle.OptimizeNone))
	fixture.Equal(t, precision, "float32: reduced precision needs optimization")
}

func TestAPredictorsSwitchForPrecision(t *testing.T) {
	t.Setenv("CORACLE_PRECISION", "which the switch overrides")
	for _, on := range []bool{false, true} {
		config := paddle.NewAnalysisConfig()
		config.SetModel(fixture.WideModel(t), "")
		config.SwitchReducedPrecision(on)
		predictor := fixture.Must(paddle.OpenPredictor(config))(t)
		defer predictor.Close()
		x, y := predictor.GetInputTensors()[0], predictor.GetOutputTensors()[0]
		x.SetValue([][]float32{fixture.Randoms(fixture.Width)})
		predictor.SetZeroCopyInput(x)
		predictor.ZeroCopyRun()
		predictor.GetZeroCopyOutput(y)
		_, want := runWide(t, paddle.WithReducedPrecision(on))
		fixture.Equal(t, y.Value(), [][]float32{want})
	}
}
