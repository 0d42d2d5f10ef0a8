package paddle_test

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"runtime"
	"sync"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

func newPredictor(model, params string) *paddle.Predictor {
	config := paddle.NewAnalysisConfig()
	config.SetModel(model, params)
	config.SwitchUseFeedFetchOps(false)
	config.DisableGlogInfo()
	config.EnableUseGpu(500, 0)
	return paddle.NewPredictor(config)
}

func TestLegacyRunWithChangingShapes(t *testing.T) {
	predictor := newPredictor(fixture.Model("linear/inference.json"), fixture.Model("linear/inference.pdiparams"))
	runtime.GC()
	equal(t, []int{predictor.GetInputNum(), predictor.GetOutputNum()}, []int{1, 1})
	equal(t, predictor.GetInputNames(), []string{predictor.GetInputName(0)})
	equal(t, predictor.GetOutputNames(), []string{predictor.GetOutputName(0)})
	input, output := predictor.GetInputTensors()[0], predictor.GetOutputTensors()[0]
	equal(t, input.Shape(), []int32(nil))
	for _, rows := range []int32{1, 40, 0, 2} {
		flat, want := make([]float32, 2*rows), make([][]float32, rows)
		for i := range want {
			flat[2*i], want[i] = 1, []float32{11, 22, 33}
		}
		input.SetValue(flat)
		input.Reshape([]int32{rows, 2})
		predictor.SetZeroCopyInput(input)
		input.SetValue([]int64{7})
		predictor.ZeroCopyRun()
		predictor.GetZeroCopyOutput(output)
		equal(t, output.Value(), want)
		equal(t, output.Lod(), []uint{})
	}
	paddle.DeletePredictor(predictor)
	paddle.DeletePredictor(predictor)
	equal(t, output.Shape(), []int32{2, 3})
	failsWith(t, fixture.Panic(predictor.ZeroCopyRun), paddle.ErrClosed)
}

func TestLegacyFailuresPanicAndRecover(t *testing.T) {
	failsWith(t, fixture.Panic(func() { newPredictor("nowhere", "") }), paddle.ErrIO, "nowhere")
	predictor, x := newPredictor(fixture.Model("linear-fluid"), ""), paddle.NewZeroCopyTensor()
	output, set := predictor.GetOutputTensors()[0], func() { predictor.SetZeroCopyInput(x) }
	failsWith(t, fixture.Panic(predictor.ZeroCopyRun), paddle.ErrBadInput, `"x" has not been set`)
	failsWith(t, fixture.Panic(func() { predictor.GetZeroCopyOutput(output) }), paddle.ErrInvalidArgument, "until a run")
	failsWith(t, fixture.Panic(func() { predictor.GetInputName(1) }), paddle.ErrInvalidArgument)
	failsWith(t, fixture.Panic(func() { x.SetValue([]float64{1}) }), paddle.ErrBadInput, "float64")
	x.SetValue([][]float32{{1, 1}})
	failsWith(t, fixture.Panic(set), paddle.ErrBadInput, `no input ""`)
	x.Rename("x")
	x.Reshape([]int32{2, 2})
	failsWith(t, fixture.Panic(set), paddle.ErrBadInput, "needs 16 bytes")
	failsWith(t, fixture.Panic(func() { x.Value() }), paddle.ErrInvalidArgument, "too few")
	failsWith(t, fixture.Panic(predictor.ZeroCopyRun), paddle.ErrBadInput)
	x.Reshape([]int32{1, 2})
	set()
	predictor.ZeroCopyRun()
	predictor.GetZeroCopyOutput(output)
	equal(t, output.Value(), [][]float32{{15, 27, 39}})
}

func TestLegacyLodOfDetections(t *testing.T) {
	predictor := newPredictor(fixture.Model("detector"), "")
	for i, value := range []any{[1][6][4]float32{{{0, 0, 1, 1}}}, [1][2][6]float32{{{0.9}}}} {
		input := predictor.GetInputTensors()[i]
		input.SetValue(value)
		predictor.SetZeroCopyInput(input)
	}
	predictor.ZeroCopyRun()
	outputs := predictor.GetOutputTensors()
	predictor.GetZeroCopyOutput(outputs[0])
	predictor.GetZeroCopyOutput(outputs[1])
	equal(t, outputs[0].Lod(), []uint{0, 1})
	equal(t, outputs[1].DataType(), paddle.INT32)
	equal(t, outputs[1].Value(), []int32{1})
}

func TestLegacyPoolOfPredictors(t *testing.T) {
	pool := make(chan *paddle.Predictor, 16)
	for range cap(pool) {
		pool <- newPredictor(fixture.Model("linear-fluid"), "")
	}
	var group sync.WaitGroup
	for request := range 200 {
		group.Add(1)
		go func() {
			defer group.Done()
			predictor, n := <-pool, float32(request)
			defer func() { pool <- predictor }()
			for _, input := range predictor.GetInputTensors() {
				input.SetValue(map[string][][]float32{"x": {{n, 0}}}[input.Name()])
				predictor.SetZeroCopyInput(input)
			}
			predictor.ZeroCopyRun()
			output := predictor.GetOutputTensors()[0]
			predictor.GetZeroCopyOutput(output)
			equal(t, output.Value(), [][]float32{{10 + n, 20 + 2*n, 30 + 3*n}})
		}()
	}
	group.Wait()
}

func TestLegacyConfig(t *testing.T) {
	c := paddle.NewAnalysisConfig()
	flags := func() []bool {
		return []bool{!c.IrOptim(), !c.UseFeedFetchOpsEnabled(), c.SpecifyInputName(), c.MkldnnEnabled(), c.MkldnnQuantizerEnabled(),
			c.MkldnnBfloat16Enabled(), c.MemoryOptimEnabled(), c.ProfileEnabled(), !c.IsValid()}
	}
	want := make([]bool, 9)
	for i, change := range []func(){
		func() { c.SwitchIrOptim(false) }, func() { c.SwitchUseFeedFetchOps(false) }, func() { c.SwitchSpecifyInputNames(true) },
		c.EnableMkldnn, c.EnableMkldnnQuantizer, c.EnableMkldnnBfloat16, c.EnableMemoryOptim, c.EnableProfile, c.SetInValid,
	} {
		change()
		want[i] = true
		equal(t, flags(), want)
	}
	c.EnableUseGpu(1, 1)
	c.EnableCudnn()
	c.EnableNgraph()
	for _, precision := range []paddle.Precision{paddle.Precision_FLOAT32, paddle.Precision_INT8, paddle.Precision_HALF} {
		c.EnableTensorRtEngine(1, 1, 1, precision, true, true)
	}
	equal(t, []any{c.UseGpu(), c.CudnnEnabled(), c.NgraphEnabled(), c.TensorrtEngineEnabled(), c.GpuDeviceId(), c.MemoryPoolInitSizeMb(), c.FractionOfGpuMemoryForPool()},
		[]any{false, false, false, false, 0, 100, float32(0)})
	c.DisableGpu()
	c.SwitchIrDebug(true)
	c.DeletePass("any")
	equal(t, c.CpuMathLibraryNumThreads(), 1)
	c.SetCpuMathLibraryNumThreads(3)
	c.SetModel("folder", "")
	c.SetModel("program", "weights")
	equal(t, []any{c.CpuMathLibraryNumThreads(), c.ModelDir(), c.ProgFile(), c.ParamsFile()}, []any{3, "folder", "program", "weights"})
}

func TestLegacyReflection(t *testing.T) {
	shape, dtype := paddle.ShapeAndTypeOf(reflect.ValueOf([][][]int64{{}, {}}))
	equal(t, []any{shape, dtype}, []any{[]int32{2, 0, 0}, paddle.INT64})
	_, dtype = paddle.ShapeAndTypeOf(reflect.ValueOf([]string{""}))
	equal(t, dtype, paddle.UNKDTYPE)
	equal(t, paddle.TypeOf(paddle.UNKDTYPE, nil), nil)
	equal(t, paddle.TypeOf(paddle.UINT8, []int32{1}), reflect.TypeFor[[]uint8]())
	failsWith(t, fixture.Panic(func() { paddle.TypeOfShape(paddle.UNKDTYPE, nil) }), paddle.ErrInvalidArgument)
	for dtype, size := range map[paddle.PaddleDType]int32{paddle.FLOAT32: 4, paddle.INT32: 4, paddle.INT64: 8, paddle.UINT8: 1, paddle.UNKDTYPE: -1} {
		equal(t, paddle.SizeofDataType(dtype), size)
	}
	var column [][]int32
	stored := fixture.Must(binary.Append(nil, paddle.Endian(), []int32{7, -8}))(t)
	paddle.DecodeTensor(bytes.NewReader(stored), []int32{2, 1}, reflect.TypeOf(column), reflect.ValueOf(&column))
	equal(t, column, [][]int32{{7}, {-8}})
	equal(t, paddle.ConvertCBooleanToGo(true), true)
}
