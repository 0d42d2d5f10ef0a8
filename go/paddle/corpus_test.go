package paddle_test

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/buffer"
	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

// An output matches when it is off by no more than this share of its largest magnitude.
const tolerance = 2e-3

func caseInputs(t *testing.T, model *paddle.Model, folder string) (inputs []*paddle.Tensor) {
	for _, info := range model.Inputs() {
		input := fixture.Must(buffer.ReadTensor(filepath.Join(folder, "in", info.Name+".npy")))(t)
		if lod, err := buffer.ReadTensor(filepath.Join(folder, "in", info.Name+".lod.npy")); err == nil {
			var offsets []int
			for _, offset := range fixture.Must(paddle.Data[int64](lod))(t) {
				offsets = append(offsets, int(offset))
			}
			input = input.WithLoD(offsets)
		}
		inputs = append(inputs, input.WithName(info.Name))
	}
	return inputs
}

func gap(a, b, scale float32) float64 { return math.Abs(float64(a-b)) / max(float64(scale), 1e-6) }

func largest(numbers []float32, step int) (result float32) {
	for i := 0; i < len(numbers); i += step {
		result = max(result, numbers[i], -numbers[i])
	}
	return result
}

// Rows are class, score and box. Scores must agree in order, but rows whose scores tie may swap, and one in a hundred
// may differ, since a tie at a cut-off decides it.
func detectionDistance(got, want []float32, width int) float64 {
	var scales [6]float32
	for column := range scales {
		scales[column] = largest(want[column:], width)
	}
	worstScore, nearest := 0.0, []float64{}
	for i := 0; i < len(want); i += width {
		worstScore = max(worstScore, gap(got[i+1], want[i+1], scales[1]))
		best := math.Inf(1)
		for row := range slices.Chunk(got, width) {
			distance := 0.0
			for column, scale := range scales {
				distance = max(distance, gap(row[column], want[i+column], scale))
			}
			best = min(best, distance)
		}
		nearest = append(nearest, best)
	}
	slices.SortFunc(nearest, func(a, b float64) int { return cmp.Compare(b, a) })
	return max(worstScore, nearest[len(nearest)/100])
}

func isDetections(shape []int, numbers []float32) bool {
	if len(shape) != 2 || shape[0] == 0 || (shape[1] != 6 && shape[1] != 8) {
		return false
	}
	for row := range slices.Chunk(numbers, shape[1]) {
		if row[0] != float32(int(row[0])) {
			return false
		}
	}
	return true
}

// Simulated quantisation rounds at every layer, so single values jump, and such models are judged on average.
func distance(got, want *paddle.Tensor, onAverage bool) float64 {
	if got.DType() != want.DType() || !slices.Equal(got.Shape(), want.Shape()) {
		return math.Inf(1)
	}
	a, _ := paddle.Data[float32](got)
	b, err := paddle.Data[float32](want)
	if err != nil && !slices.Equal(got.Bytes(), want.Bytes()) {
		return math.Inf(1)
	}
	if isDetections(want.Shape(), b) && err == nil {
		return detectionDistance(a, b, want.Shape()[1])
	}
	worst, total, scale := 0.0, 0.0, largest(b, 1)
	for i := range b {
		worst, total = max(worst, gap(a[i], b[i], scale)), total+gap(a[i], b[i], scale)
	}
	if onAverage {
		return total / float64(len(b)) / 10
	}
	return worst
}

func checkCases(t *testing.T, model *paddle.Model, name string) {
	folders := fixture.Must(filepath.Glob(fixture.Corpus(t, "cases", name, "*")))(t)
	if len(folders) == 0 {
		t.Fatalf("the corpus has no cases for %s", name)
	}
	for _, folder := range folders {
		for i, got := range run(t, model, caseInputs(t, model, folder)...) {
			want := fixture.Must(buffer.ReadTensor(filepath.Join(folder, "out", fmt.Sprintf("%d.npy", i))))(t)
			if described := model.Outputs()[i].DType; described != want.DType() {
				t.Errorf("output %d is described as %v, and is %v", i, described, want.DType())
			}
			if d := distance(got, want, strings.Contains(name, "quant")); !(d <= tolerance) {
				t.Errorf("%s: output %d is off by %.1e", filepath.Base(folder), i, d)
			}
		}
	}
}

func megabytes(t *testing.T, folder string) int64 {
	var size int64
	for _, entry := range fixture.Must(os.ReadDir(folder))(t) {
		size += fixture.Must(os.Stat(filepath.Join(folder, entry.Name())))(t).Size()
	}
	return size / 1e6
}

func TestCorpusMatchesPaddle(t *testing.T) {
	levels := map[string]paddle.Optimization{"full": paddle.OptimizeFull, "unfused": paddle.OptimizeUnfused, "none": paddle.OptimizeNone}
	models := fixture.Must(os.ReadDir(fixture.Corpus(t, "models")))(t)
	if len(models) == 0 {
		t.Fatal("the corpus has no models")
	}
	for _, entry := range models {
		for label, level := range levels {
			name := entry.Name()
			t.Run(name+"/"+label, func(t *testing.T) {
				t.Parallel()
				folder := fixture.Corpus(t, "models", name)
				if level == paddle.OptimizeNone && megabytes(t, folder) > 80 && os.Getenv("CORACLE_TEST_ALL_PLAIN") == "" {
					t.Skip("the reference operators take up to a minute on a model of this size")
				}
				model := open(t, folder, paddle.WithOptimization(level))
				checkCases(t, model, name)
			})
		}
	}
}

func TestCorpusConcurrentRuns(t *testing.T) {
	model := open(t, fixture.Corpus(t, "models", "PP-OCRv6_tiny_det"))
	checkConcurrentRuns(t, model, func(i int) *paddle.Tensor { return noise(uint64(i), 1+i%2, 3, 32*(1+i%4), 32*(2+i/4)) })
}

func TestCorpusBatchOfDetections(t *testing.T) {
	model := open(t, fixture.Corpus(t, "models", "BlazeFace_fluid"))
	one := caseInputs(t, model, fixture.Must(filepath.Glob(fixture.Corpus(t, "cases", "BlazeFace_fluid", "*")))(t)[0])[0]
	shape := one.Shape()
	face := fixture.Must(paddle.Data[float32](one))(t)[:one.Len()/shape[0]]
	dimmed, reversed := slices.Clone(face), slices.Clone(face)
	for i := range dimmed {
		dimmed[i] *= 0.8
	}
	for row := range slices.Chunk(reversed, shape[3]) {
		slices.Reverse(row)
	}
	pictures := [][]float32{face, dimmed, make([]float32, len(face)), reversed}
	batch := run(t, model, fixture.Must(paddle.NewTensor(slices.Concat(pictures...), 4, 3, shape[2], shape[3]))(t))[0]
	offsets, rows := batch.LoD()[0], batch.Value().([][]float32)
	for i, picture := range pictures {
		single := run(t, model, fixture.Must(paddle.NewTensor(picture, 1, 3, shape[2], shape[3]))(t))[0].Value().([][]float32)
		single = slices.DeleteFunc(single, func(row []float32) bool { return len(row) == 1 }) // this model's mark for none
		equal(t, rows[offsets[i]:offsets[i+1]], single)
		equal(t, slices.ContainsFunc(single, func(row []float32) bool { return row[1] > 0.5 }), i != 2)
	}
}
