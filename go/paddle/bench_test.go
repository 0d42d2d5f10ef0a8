package paddle_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

func benchmarkRuns(b *testing.B, ctx context.Context, model *paddle.Model, input *paddle.Tensor) {
	outputs := make([]*paddle.Tensor, len(model.Outputs()))
	b.ReportAllocs()
	for b.Loop() {
		if err := model.RunInto(ctx, outputs, input); err != nil {
			b.Fatal(err)
		}
	}
}

// The model is so small that this is nearly all the cost of a call. bench/overhead.c is its twin in C.
func BenchmarkOverhead(b *testing.B) {
	model, input := open(b, fixture.Model("linear")), noise(1, 1, 2)
	b.Run("background", func(b *testing.B) { benchmarkRuns(b, context.Background(), model, input) })
	b.Run("cancellable", func(b *testing.B) { benchmarkRuns(b, b.Context(), model, input) })
}

func BenchmarkCorpus(b *testing.B) {
	for _, workload := range []struct {
		model         string
		height, width int
	}{{"PP-OCRv6_tiny_det", 640, 640}, {"PP-OCRv6_tiny_rec", 48, 560}, {"PP-OCRv5_mobile_det", 640, 640}, {"PP-OCRv5_mobile_rec", 48, 560}} {
		for _, threads := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/threads=%d", workload.model, threads), func(b *testing.B) {
				model := open(b, fixture.Corpus(b, "models", workload.model), paddle.WithThreads(threads))
				benchmarkRuns(b, b.Context(), model, noise(1, 1, 3, workload.height, workload.width))
			})
		}
	}
}

// BenchmarkChain times eight elementwise operators over 16 million floats, as one elementwise program and one by one.
func BenchmarkChain(b *testing.B) {
	x, y := noise(1, 4096, 4096), noise(2, 4096, 4096)
	var models [2]*paddle.Model
	for i, level := range []paddle.Optimization{paddle.OptimizeFull, paddle.OptimizeUnfused} {
		models[i] = fixture.Must(paddle.Open(fixture.Model("chain"), paddle.WithThreads(1), paddle.WithOptimization(level)))(b)
		defer models[i].Close()
	}
	var seconds [2]float64
	for b.Loop() {
		for i, model := range models {
			for _, step := range fixture.Must(model.Profile(b.Context(), 3, x, y))(b).Steps {
				seconds[i] += step.Time.Seconds()
			}
		}
	}
	b.ReportMetric(1e3*seconds[0]/float64(b.N), "ms-fused")
	b.ReportMetric(seconds[1]/seconds[0], "times-faster")
}
