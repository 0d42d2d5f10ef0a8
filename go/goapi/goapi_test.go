package paddle_test

import (
	"errors"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	pd "github.com/coracle-engine/coracle/go/goapi"
	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

var equal = fixture.Equal

func panics(t *testing.T, kind error, part string, f func()) {
	t.Helper()
	var ours *paddle.Error
	err := fixture.Panic(f)
	fixture.FailsWith(t, err, part)
	if !errors.As(err, &ours) {
		t.Errorf("the panic is a %T", err)
	}
	if !errors.Is(err, kind) {
		t.Errorf("%q is not of the kind %q", err, kind)
	}
}

func predictorIn(name string) *pd.Predictor {
	config := pd.NewConfig()
	config.SetModelDir(fixture.Model(name))
	return pd.NewPredictor(config)
}

func checkLinear(t *testing.T, p *pd.Predictor) {
	input, output := p.GetInputHandle(p.GetInputNames()[0]), p.GetOutputHandle(p.GetOutputNames()[0])
	for _, rows := range []int32{2, 0, 9, 1} {
		input.Reshape([]int32{rows, 2})
		input.CopyFromCpu(append([]float32{1, 1}, make([]float32, 99)...))
		runtime.GC()
		p.Run()
		equal(t, output.Shape(), []int32{rows, 3})
		result := make([]float32, 3*rows)
		output.CopyToCpu(result)
		equal(t, result[:min(3, len(result))], []float32{15, 27, 39}[:min(3, len(result))])
	}
}

func TestSwitchForPrecision(t *testing.T) {
	t.Setenv("CORACLE_PRECISION", "which the switch overrides")
	folder, x := fixture.WideModel(t), fixture.Randoms(fixture.Width)
	for _, on := range []bool{false, true} {
		config := pd.NewConfig()
		config.SetModelDir(folder)
		config.SwitchReducedPrecision(on)
		predictor := pd.NewPredictor(config)
		defer predictor.Close()
		predictor.GetInputHandle("x").Reshape([]int32{1, fixture.Width})
		predictor.GetInputHandle("x").CopyFromCpu(x)
		predictor.Run()
		y := make([]float32, fixture.Width)
		predictor.GetOutputHandle("y").CopyToCpu(y)

		model := fixture.Must(paddle.Open(folder, paddle.WithReducedPrecision(on)))(t)
		defer model.Close()
		want := fixture.Must(model.Run(t.Context(), fixture.Must(paddle.NewTensor(x, 1, fixture.Width))(t)))(t)
		equal(t, [][]float32{y}, want[0].Value())
	}
}

func TestSingleModel(t *testing.T) {
	program, weights := fixture.Model("linear-protobuf/inference.pdmodel"), fixture.Model("linear-protobuf/inference.pdiparams")
	for _, set := range []func(*pd.Config){
		func(c *pd.Config) { c.SetModel(program, weights) },
		func(c *pd.Config) { c.SetProgFile(program); c.SetParamsFile(weights) },
		func(c *pd.Config) {
			c.SetModelBuffer(string(fixture.Must(os.ReadFile(program))(t)), string(fixture.Must(os.ReadFile(weights))(t)))
		},
	} {
		config := pd.NewConfig()
		set(config)
		config.SetCpuMathLibraryNumThreads(2)
		checkLinear(t, pd.NewPredictor(config))
		equal(t, []any{config.IsValid(), config.CpuMathLibraryNumThreads(), config.ModelDir()}, []any{false, int32(2), ""})
		equal(t, config.ProgFile() == program, !config.ModelFromMemory())
		equal(t, config.ParamsFile() == weights, !config.ModelFromMemory())
		panics(t, paddle.ErrInvalidArgument, "invalid", func() { pd.NewPredictor(config) })
	}
	panics(t, paddle.ErrIO, "nowhere", func() { predictorIn("nowhere") })
}

func TestPoolOfClones(t *testing.T) {
	source := predictorIn("linear-fluid")
	var group sync.WaitGroup
	for range 8 {
		group.Add(1)
		go func() {
			defer group.Done()
			checkLinear(t, source.Clone())
		}()
	}
	checkLinear(t, source)
	group.Wait()
}

func TestManyInputs(t *testing.T) {
	p := predictorIn("types")
	equal(t, []uint{p.GetInputNum(), p.GetOutputNum()}, []uint{5, 7})
	for i, value := range []any{[]float32{1}, []int32{2}, []int64{3}, []uint8{4}, []int8{-5}} {
		input := p.GetInputHandle(p.GetInputNames()[i])
		equal(t, input.Type(), []pd.DataType{pd.Float32, pd.Int32, pd.Int64, pd.Uint8, pd.Int8}[i])
		input.Reshape([]int32{1, 1})
		input.CopyFromCpu(value)
	}
	p.Run()
	p.ClearIntermediateTensor()
	for i, want := range []any{[]float32{2}, []int32{4}, []int64{6}, []uint8{4}, []int8{-5}} {
		got := reflect.MakeSlice(reflect.TypeOf(want), 1, 1).Interface()
		p.GetOutputHandle(p.GetOutputNames()[i]).CopyToCpu(got)
		equal(t, got, want)
	}
	scalar := p.GetOutputHandle(p.GetOutputNames()[5])
	equal(t, []any{scalar.Type(), scalar.Shape()}, []any{pd.Unk, []int32(nil)})
	panics(t, paddle.ErrBadInput, "8 elements", func() { scalar.CopyToCpu(make([]uint8, 1)) })
	p.TryShrinkMemory()
	equal(t, scalar.Shape(), []int32{0})
}

func TestSequencesAndFailures(t *testing.T) {
	p := predictorIn("words")
	ids, rows := p.GetInputHandle("ids"), p.GetOutputHandle(p.GetOutputNames()[0])
	panics(t, paddle.ErrBadInput, `no input "id"`, func() { p.GetInputHandle("id") })
	equal(t, []any{ids.Type(), ids.Name(), ids.Lod()}, []any{pd.Int64, "ids", [][]uint{}})
	ids.Reshape([]int32{3, 1})
	panics(t, paddle.ErrBadInput, "only 2", func() { ids.CopyFromCpu([]int64{1, 2}) })
	panics(t, paddle.ErrBadInput, "[][]int64", func() { ids.CopyFromCpu([][]int64{{1}}) })
	ids.CopyFromCpu([]int64{2, 1, 0})
	ids.SetLod(nil)
	panics(t, paddle.ErrBadInput, "LoD", p.Run)
	panics(t, paddle.ErrBadInput, "until a run", func() { rows.CopyToCpu(make([]float32, 6)) })
	ids.SetLod([][]uint{{0, 2, 3}})
	p.Run()
	equal(t, rows.Lod(), [][]uint{{0, 2, 3}})
	panics(t, paddle.ErrBadInput, "holds float32", func() { rows.CopyToCpu(make([]int32, 6)) })
	panics(t, paddle.ErrBadInput, "only 5", func() { rows.CopyToCpu(make([]float32, 5)) })
	panics(t, paddle.ErrBadInput, "is an output", func() { rows.Reshape(nil) })
	panics(t, paddle.ErrInvalidArgument, "NewPredictor", func() { new(pd.Tensor).Shape() })
}

func TestSwitches(t *testing.T) {
	c := pd.NewConfig()
	flags := func() []bool {
		return []bool{!c.IrOptim(), c.MemoryOptimEnabled(), c.ProfileEnabled(), c.GlogInfoDisabled(), !c.UseFcPadding(),
			c.MkldnnBfloat16Enabled(), c.MkldnnQuantizerEnabled(), c.ShapeRangeInfoCollected()}
	}
	want := make([]bool, 8)
	for i, change := range []func(){
		func() { c.SwitchIrOptim(false) }, func() { c.EnableMemoryOptim(true) }, c.EnableProfile, c.DisableGlogInfo,
		c.DisableFCPadding, c.EnableOnednnBfloat16, c.EnableMkldnnQuantizer, func() { c.CollectShapeRangeInfo("ranges") },
	} {
		change()
		want[i] = true
		equal(t, flags(), want)
		equal(t, c.OnednnBfloat16Enabled(), c.MkldnnBfloat16Enabled())
	}
	for _, change := range []func(){c.EnableMKLDNN, c.EnableONEDNN, c.EnableMkldnnBfloat16, c.EnableGpuMultiStream,
		c.EnableONNXRuntime, c.DisableONNXRuntime, c.EnableORTOptimization, c.EnableVarseqlen, c.EnableTensorRtOSS} {
		change()
	}
	for _, change := range []func(int32){c.SetMkldnnCacheCapacity, c.SetOnednnCacheCapacity, c.EnableNpu, c.EnableTensorRtDLA} {
		change(1)
	}
	for _, change := range []func([]string){c.SetMKLDNNOp, c.SetONEDNNOp, c.SetBfloat16Op, c.DisableTensorRtOPs} {
		change(nil)
	}
	c.SwitchIrDebug(true)
	c.SetOptimCacheDir("cache")
	c.EnableUseGpu(500, 1)
	c.EnableXpu(1, true, true, "", "", true, true)
	c.EnableTensorRtEngine(1, 1, 1, pd.PrecisionHalf, true, true)
	c.SetTRTDynamicShapeInfo(nil, nil, nil, true)
	c.EnableTunedTensorRtDynamicShape("", true)
	c.EnableLiteEngine(pd.PrecisionInt8, true, nil, nil)
	equal(t, c.UseGpu(), false)
	equal(t, c.ThreadLocalStreamEnabled(), false)
	equal(t, c.UseXpu(), false)
	equal(t, c.UseNpu(), false)
	equal(t, c.ONNXRuntimeEnabled(), false)
	equal(t, c.TensorRtEngineEnabled(), false)
	equal(t, c.TensorRtDynamicShapeEnabled(), false)
	equal(t, c.TunedTensorRtDynamicShape(), false)
	equal(t, c.TrtAllowBuildAtRuntime(), false)
	equal(t, c.TensorrtOssEnabled(), false)
	equal(t, c.TensorrtDlaEnabled(), false)
	equal(t, c.LiteEngineEnabled(), false)
	equal(t, []any{c.GpuDeviceId() + c.XpuDeviceId() + c.NpuDeviceId(), c.MemoryPoolInitSizeMb(), c.FractionOfGpuMemoryForPool(),
		c.MkldnnEnabled(), c.OnednnEnabled(), c.ShapeRangeInfoPath()}, []any{int32(0), int32(100), float32(0), true, true, "ranges"})
	c.AppendPass("a")
	c.InsertPass(0, "b")
	c.DeletePass("a")
	equal(t, c.AllPasses(), []string{"b"})
	fixture.Contains(t, c.Summary(), "threads")
	equal(t, strings.HasPrefix(pd.Version(), "version: 3."), true)
	equal(t, []pd.PlaceType{pd.UnkPlace, pd.CpuPlace, pd.GpuPlace, pd.XpuPlace}, []pd.PlaceType{-1, 0, 1, 2})
	equal(t, pd.PrecisionFloat32, pd.Precision(0))
	c.SetModelDir(fixture.Model("linear"))
	checkLinear(t, pd.NewPredictor(c))
}
