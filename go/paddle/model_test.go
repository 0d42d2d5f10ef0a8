package paddle_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

func TestEveryFormatOpensEveryWay(t *testing.T) {
	for name, program := range map[string]string{"linear": "inference.json", "linear-protobuf": "inference.pdmodel", "linear-fluid": "__model__"} {
		folder := fixture.Model(name)
		checkLinear(t, open(t, folder))
		checkLinear(t, open(t, filepath.Join(folder, program), paddle.WithOptimization(paddle.OptimizeNone)))
		checkLinear(t, fixture.Must(paddle.OpenFS(os.DirFS(filepath.Dir(folder)), name, paddle.WithInstructionSet("portable")))(t))
	}
	checkLinear(t, fixture.Must(paddle.OpenFiles(fixture.Model("linear/inference.json"), fixture.Model("linear-protobuf/inference.pdiparams")))(t))
}

func TestFilesAreNotNeededAfterOpening(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "模型 🙂")
	if err := os.CopyFS(folder, os.DirFS(fixture.Model("linear"))); err != nil {
		t.Fatal(err)
	}
	model := open(t, folder)
	weights := filepath.Join(folder, "inference.pdiparams")
	if err := os.WriteFile(weights, []byte("version https://git-lfs.github.com/spec/v1\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	checkLinear(t, model)
	failsWith(t, errorOf(paddle.Open(folder)), paddle.ErrBadModel, weights, "Git LFS")
	os.Remove(weights)
	failsWith(t, errorOf(paddle.Open(folder)), paddle.ErrIO, ".pdiparams")
}

func TestAFolderOfLinksOpens(t *testing.T) {
	snapshot := t.TempDir()
	for _, name := range []string{"inference.json", "inference.pdiparams", ".."} {
		if err := os.Symlink(filepath.Join(fixture.Model("linear"), name), filepath.Join(snapshot, strings.ReplaceAll(name, "..", "others"))); err != nil {
			t.Fatal(err)
		}
	}
	checkLinear(t, open(t, snapshot))
	model := fixture.Must(paddle.OpenFS(os.DirFS(snapshot), "."))(t)
	defer model.Close()
	checkLinear(t, model)
}

func TestOpenRefuses(t *testing.T) {
	failsWith(t, errorOf(paddle.Open("nowhere")), paddle.ErrIO, "nowhere")
	failsWith(t, errorOf(paddle.Open(t.TempDir())), paddle.ErrIO, "no model")
	failsWith(t, errorOf(paddle.OpenFS(os.DirFS("."), "nowhere")), paddle.ErrIO, "nowhere")
	failsWith(t, errorOf(paddle.Open("")), paddle.ErrInvalidArgument)
	failsWith(t, errorOf(paddle.Open(fixture.Model("linear")+"\x00x")), paddle.ErrInvalidArgument, "NUL")
	failsWith(t, errorOf(paddle.Open(fixture.Model("linear"), paddle.WithThreads(-1))), paddle.ErrInvalidArgument)
	failsWith(t, errorOf(paddle.OpenFiles(fixture.Model("linear/inference.json"), fixture.Model("words/inference.pdiparams"))),
		paddle.ErrBadModel, "does not belong")
}

func TestWhatIsMissingDoesNotExist(t *testing.T) {
	noWeights := fixture.Copy(t, "linear", t.TempDir())
	equal(t, os.Remove(filepath.Join(noWeights, "inference.pdiparams")), nil)
	for _, err := range []error{
		errorOf(paddle.Open("nowhere")),
		errorOf(paddle.Open(t.TempDir())),
		errorOf(paddle.Open(noWeights)),
		errorOf(paddle.Inspect("nowhere")),
		errorOf(paddle.OpenFiles(fixture.Model("linear/inference.json"), "nowhere")),
		errorOf(paddle.OpenFS(os.DirFS("."), "nowhere")),
		errorOf(paddle.OpenFS(os.DirFS(t.TempDir()), ".")),
		errorOf(paddle.OpenFS(os.DirFS(noWeights), ".")),
		errorOf(paddle.OpenFS(fstest.MapFS{}, "nowhere")),
		fixture.Panic(func() { newPredictor("nowhere", "") }),
	} {
		failsWith(t, err, fs.ErrNotExist)
		equal(t, err.(*paddle.Error).Kind, paddle.ErrIO)
	}
	weightsAreAFolder := errorOf(paddle.OpenFiles(fixture.Model("linear/inference.json"), t.TempDir()))
	failsWith(t, weightsAreAFolder, paddle.ErrIO)
	equal(t, weightsAreAFolder.(*paddle.Error).Is(fs.ErrNotExist), false)
}

func TestOtherEnginesModelsAreNamed(t *testing.T) {
	for _, file := range []struct{ name, start, what string }{
		{"model.onnx", "\x08\x07\x12\x07pytorch\x1a\x032.1", "an ONNX model: use the Paddle model"},
		{"model.onnx", "\x08\x0a\x3a\xc5\x01\x0a", "an ONNX model"}, // with no producer
		{"model.nb", "\x02\x00v2.12\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00", "a Paddle Lite model"},
		{"model.nb", "\x00\x0068b64e0eb\x00\x00\x00\x00\x00\x00\x00", "paddle_lite_opt"},
	} {
		path := fixture.Write(t, file.start, t.TempDir(), file.name)
		failsWith(t, errorOf(paddle.Open(path)), paddle.ErrBadModel, path, file.what)
		failsWith(t, errorOf(paddle.Open(filepath.Dir(path))), paddle.ErrIO, "no model", path, file.what)
		renamed := fixture.Write(t, file.start, t.TempDir(), "inference.pdmodel")
		failsWith(t, errorOf(paddle.Open(filepath.Dir(renamed))), paddle.ErrBadModel, file.what)
	}
}

func TestDescriptions(t *testing.T) {
	model := open(t, fixture.Model("linear"))
	equal(t, model.Inputs(), []paddle.TensorInfo{{Name: "x", DType: paddle.Float32, Shape: []int{-1, 2}}})
	equal(t, model.Outputs()[0].Shape, []int{-1, 3})
	d := fixture.Must(paddle.Inspect(fixture.Model("linear")))(t)
	equal(t, d.Inputs, model.Inputs())
	equal(t, d.Operators[0], paddle.OperatorUse{Name: "matmul", Count: 1, Supported: true})
}

func TestBadInputsLeaveTheModelUsable(t *testing.T) {
	model, good := open(t, fixture.Model("linear")), tensor(t, [][]float32{{1, 2}})
	for message, inputs := range map[string][]*paddle.Tensor{
		`"x" is missing`:           {},
		`no input "y"; it has "x"`: {good.WithName("y")},
		"given twice":              {good, good.WithName("x")},
		"2 inputs were given":      {good, good},
		"its type is int64":        {tensor(t, [][]int64{{1, 2}})},
		"has rank 1":               {tensor(t, []float32{1, 2})},
		`"x" has shape [1, 3]`:     {tensor(t, [][]float32{{1, 2, 3}})},
		"is nil":                   {nil},
		"its type is unknown":      {{}},
	} {
		failsWith(t, errorOf(model.Run(t.Context(), inputs...)), paddle.ErrBadInput, message)
		checkLinear(t, model)
	}
	equal(t, run(t, model, fixture.Must(paddle.NewTensor([]float32{}, 0, 2))(t))[0].Shape(), []int{0, 3})
}

func TestEveryTypeByNameInAnyOrder(t *testing.T) {
	var inputs []*paddle.Tensor
	for _, value := range []any{[][]int8{{-3}}, [][]uint8{{200}}, [][]int64{{1 << 60}}, [][]int32{{4}}, [][]float32{{-1, 2.5}}} {
		input := tensor(t, value)
		inputs = append(inputs, input.WithName(input.DType().String()))
	}
	outputs := run(t, open(t, fixture.Model("types")), inputs...)
	inputs[0].Bytes()[0] = 0 // an output that only reshapes an input is still a copy
	for i, want := range []any{[][]float32{{-2, 5}}, [][]int32{{8}}, [][]int64{{1 << 61}}, [][]uint8{{200}}, [][]int8{{-3}}, 1.5, [][]bool{{false, true}}} {
		equal(t, outputs[i].Value(), want)
	}
}

func TestSequences(t *testing.T) {
	model, ids := open(t, fixture.Model("words")), tensor(t, [][]int64{{2}, {1}, {0}})
	outputs := run(t, model, ids.WithLoD([]int{0, 2, 3}))
	equal(t, outputs[0].LoD(), [][]int{{0, 2, 3}})
	equal(t, outputs[1].Value(), [][]float32{{6, 8}, {0, 1}})
	equal(t, run(t, model, ids.WithLoD([]int{0, 2}, []int{0, 1, 3}))[1].LoD(), [][]int{{0, 2}})
	for _, lod := range [][][]int{nil, {{0, 2}}, {{1, 3}}, {{0, 4, 3}}, {{0, -1, 3}}, {{}}} {
		failsWith(t, errorOf(model.Run(t.Context(), ids.WithLoD(lod...))), paddle.ErrBadInput, "sequence_pool", "LoD")
	}
	failsWith(t, errorOf(model.Run(t.Context(), tensor(t, [][]int64{{3}}).WithLoD([]int{0, 1}))), paddle.ErrBadInput, "lookup_table", "id 3")
}

func noise(seed uint64, shape ...int) *paddle.Tensor {
	random, count := rand.New(rand.NewPCG(seed, 0)), 1
	for _, extent := range shape {
		count *= extent
	}
	numbers := make([]float32, count)
	for i := range numbers {
		numbers[i] = random.Float32()
	}
	result, _ := paddle.NewTensor(numbers, shape...)
	return result
}

func TestReusedOutputsAllocateLittle(t *testing.T) {
	model, input, outputs := open(t, fixture.Model("linear")), noise(1, 500, 2), make([]*paddle.Tensor, 1)
	once := func() {
		if err := model.RunInto(context.Background(), outputs, input); err != nil {
			t.Fatal(err)
		}
	}
	once()
	memory := &outputs[0].Bytes()[0]
	if allocations := testing.AllocsPerRun(100, once); allocations > 2 {
		t.Errorf("%v allocations a run", allocations)
	}
	if memory != &outputs[0].Bytes()[0] {
		t.Error("the output moved")
	}
	failsWith(t, model.RunInto(t.Context(), nil, input), paddle.ErrInvalidArgument, "0 outputs")
}

// typesInputs suit the model "types", whose first three outputs are its first three inputs doubled.
func typesInputs(t *testing.T) []*paddle.Tensor {
	return []*paddle.Tensor{
		tensor(t, [][]float32{{1, 2}}), tensor(t, [][]int32{{3}}), tensor(t, [][]int64{{4}}), tensor(t, [][]uint8{{5}}), tensor(t, [][]int8{{6}}),
	}
}

func TestOutputsCanBeInputs(t *testing.T) {
	doubler, linear := open(t, fixture.Model("types")), open(t, fixture.Model("linear-protobuf"))
	outputs := run(t, doubler, run(t, doubler, typesInputs(t)...)[:5]...)
	equal(t, outputs[0].Value(), [][]float32{{4, 8}})
	equal(t, run(t, linear, outputs[0])[0].Value(), [][]float32{{46, 68, 90}})
	equal(t, run(t, linear, outputs[0].WithLoD([]int{0, 1}))[0].Shape(), []int{1, 3})
	failsWith(t, errorOf(linear.Run(t.Context(), outputs[0].WithName("ex"))), paddle.ErrBadInput, `no input "ex"`)
	failsWith(t, errorOf(linear.Run(t.Context(), outputs[0].WithName(outputs[0].Name()))), paddle.ErrBadInput, "no input")
}

func TestOutputsMayOverwriteTheInputs(t *testing.T) {
	model, state := open(t, fixture.Model("types")), append(typesInputs(t), nil, nil)
	for range 3 {
		equal(t, model.RunInto(t.Context(), state, state[:5]...), nil)
	}
	for i, want := range []any{[][]float32{{8, 16}}, [][]int32{{24}}, [][]int64{{32}}, [][]uint8{{5}}, [][]int8{{6}}, 12.0} {
		equal(t, state[i].Value(), want)
	}
	// Outputs 3 and 4 only reshape their inputs, and each is written where the other's input lies.
	inputs := slices.Clone(state[:5])
	state[3], state[4] = state[4], state[3]
	equal(t, model.RunInto(t.Context(), state, inputs...), nil)
	equal(t, state[3].Value(), [][]uint8{{5}})
	equal(t, state[4].Value(), [][]int8{{6}})
}

func checkConcurrentRuns(t *testing.T, model *paddle.Model, input func(caller int) *paddle.Tensor) {
	const callers = 16
	var want [callers][]byte
	for i := range callers {
		want[i] = run(t, model, input(i))[0].Bytes()
	}
	var group sync.WaitGroup
	for i := range callers {
		group.Add(1)
		go func() {
			defer group.Done()
			for round := range 6 {
				runtime.GC()
				which := (i + round) % callers
				if outputs, err := model.Run(t.Context(), input(which)); err != nil {
					t.Errorf("caller %d: %v", i, err)
				} else if !bytes.Equal(outputs[0].Bytes(), want[which]) {
					t.Errorf("caller %d did not get the bits of a serial run", i)
				}
			}
		}()
	}
	group.Wait()
}

func TestConcurrentRunsGiveTheBitsOfSerialOnes(t *testing.T) {
	model := open(t, fixture.Path("examples", "digits", "model"), paddle.WithThreads(3))
	checkConcurrentRuns(t, model, func(i int) *paddle.Tensor { return noise(uint64(i), 1+i, 1, 24+i%8, 24+i/2) })
}

func TestCancellingEndsAnEndlessLoop(t *testing.T) {
	model := open(t, fixture.Model("counter"))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	failsWith(t, errorOf(model.Run(ctx, tensor(t, []int64{1 << 62}))), context.DeadlineExceeded)
	failsWith(t, errorOf(model.Run(ctx, tensor(t, []int64{1}))), context.DeadlineExceeded)
	equal(t, run(t, model, tensor(t, []int64{5}))[0].Value(), []int64{5})
}

func TestClosingDuringRuns(t *testing.T) {
	model, input := open(t, fixture.Model("counter")), tensor(t, []int64{2000})
	var group, started sync.WaitGroup
	for range 8 {
		group.Add(1)
		started.Add(1)
		go func() {
			defer group.Done()
			outputs, err := model.Run(t.Context(), input)
			for started.Done(); err == nil; outputs, err = model.Run(t.Context(), input) {
				equal(t, outputs[0].Value(), []int64{2000})
			}
			if !errors.Is(err, paddle.ErrClosed) {
				t.Error(err)
			}
			model.Close()
		}()
	}
	started.Wait()
	equal(t, model.Close(), nil)
	group.Wait()
	failsWith(t, errorOf(model.Profile(t.Context(), 1, input)), paddle.ErrClosed)
	equal(t, model.Trim(), int64(0))
	equal(t, len(model.Inputs()), 1)
}

func TestMemoryLimitAndTrim(t *testing.T) {
	model := open(t, fixture.Model("linear"), paddle.WithMemoryLimit(1<<20))
	failsWith(t, errorOf(model.Run(t.Context(), noise(1, 100000, 2))), paddle.ErrOutOfMemory, "1048576")
	run(t, model, noise(1, 50000, 2))
	if freed := model.Trim(); freed < 600000 || freed > 1<<20 {
		t.Errorf("trimming freed %d bytes", freed)
	}
	if freed := model.Trim(); freed != 0 {
		t.Errorf("trimming again freed %d bytes", freed)
	}
	checkLinear(t, model)
}

func TestProfileCountsTheArithmetic(t *testing.T) {
	profile := fixture.Must(open(t, fixture.Model("linear")).Profile(t.Context(), 3, noise(1, 10, 2)))(t)
	equal(t, len(profile.Steps), 1)
	equal(t, profile.Steps[0].FLOPs, 2.0*10*2*3)
	equal(t, profile.PeakFLOPs > 0, true)
	equal(t, profile.PeakBytes > 0, true)
}

func checkBatchOfDetections(t *testing.T, model *paddle.Model, batch []*paddle.Tensor) {
	together := run(t, model, batch...)
	var rows []float32
	var counts []int32
	for picture := range 4 {
		var single []*paddle.Tensor
		for _, input := range batch {
			all, shape := fixture.Must(paddle.Data[float32](input))(t), input.Shape()
			shape[0] = 1
			single = append(single, fixture.Must(paddle.NewTensor(all[picture*len(all)/4:][:len(all)/4], shape...))(t).WithName(input.Name()))
		}
		outputs := run(t, model, single...)
		rows = append(rows, fixture.Must(paddle.Data[float32](outputs[0]))(t)...)
		counts = append(counts, outputs[1].Value().([]int32)...)
	}
	equal(t, fixture.Must(paddle.Data[float32](together[0]))(t), rows)
	equal(t, together[1].Value(), counts)
	empty := []bool{counts[0] == 0, counts[2] == 0, counts[3] == 0}
	equal(t, empty, []bool{false, true, false})
}

func TestABatchGivesTheDetectionsOfSingleRuns(t *testing.T) {
	scores := noise(2, 4, 2, 6)
	clear(fixture.Must(paddle.Data[float32](scores))(t)[24:36])
	checkBatchOfDetections(t, open(t, fixture.Model("detector")), []*paddle.Tensor{noise(1, 4, 6, 4), scores})
}
