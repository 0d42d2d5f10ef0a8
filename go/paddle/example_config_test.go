package paddle_test

import (
	"fmt"

	"github.com/coracle-engine/coracle/go/paddle"
)

// These settings take effect.
func ExampleAnalysisConfig() {
	config := paddle.NewAnalysisConfig()
	config.SetModel("inference.pdmodel", "inference.pdiparams")
	config.SetCpuMathLibraryNumThreads(2)
	config.SwitchIrOptim(false)
	config.SwitchReducedPrecision(true)
	config.EnableProfile()
	config.DisableGlogInfo()
	fmt.Printf("%q %q %q\n", config.ModelDir(), config.ProgFile(), config.ParamsFile())
	fmt.Println(config.CpuMathLibraryNumThreads(), config.IrOptim(), config.ProfileEnabled())
	// Output:
	// "" "inference.pdmodel" "inference.pdiparams"
	// 2 false true
}

// These are accepted for programs written for Paddle, and change no result.
func ExampleAnalysisConfig_recorded() {
	config := paddle.NewAnalysisConfig()
	config.SwitchUseFeedFetchOps(false)
	config.SwitchSpecifyInputNames(true)
	config.SwitchIrDebug(true)
	config.DeletePass("fc_fuse_pass")
	config.EnableMemoryOptim()
	config.EnableMkldnn()
	config.EnableMkldnnQuantizer()
	config.EnableMkldnnBfloat16()
	config.SetInValid()
	fmt.Println(config.UseFeedFetchOpsEnabled(), config.SpecifyInputName(), config.MemoryOptimEnabled(), config.IsValid())
	fmt.Println(config.MkldnnEnabled(), config.MkldnnQuantizerEnabled(), config.MkldnnBfloat16Enabled())
	// Output:
	// false true true false
	// true true true
}

// The getters tell whether a device was found. Without it the model runs on the CPU.
func ExampleAnalysisConfig_EnableUseGpu() {
	config := paddle.NewAnalysisConfig()
	config.EnableUseGpu(100, 0)
	if config.UseGpu() {
		fmt.Println("GPU", config.GpuDeviceId(), config.MemoryPoolInitSizeMb(), config.FractionOfGpuMemoryForPool())
		config.DisableGpu()
	}
}

// These libraries are always declined.
func ExampleAnalysisConfig_EnableTensorRtEngine() {
	config := paddle.NewAnalysisConfig()
	for _, precision := range []paddle.Precision{paddle.Precision_INT8, paddle.Precision_HALF, paddle.Precision_FLOAT32} {
		config.EnableTensorRtEngine(1<<20, 1, 3, precision, false, false)
	}
	config.EnableCudnn()
	config.EnableNgraph()
	fmt.Println(config.TensorrtEngineEnabled(), config.CudnnEnabled(), config.NgraphEnabled())
	// Output: false false false
}
