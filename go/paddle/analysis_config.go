package paddle

// #include "paddle_c_api.h"
import "C"

import (
	"runtime"

	"github.com/coracle-engine/coracle/go/internal/native"
)

// Precision is an argument of [AnalysisConfig.EnableTensorRtEngine].
type Precision uint32

// The precisions.
const (
	Precision_FLOAT32 Precision = iota
	Precision_INT8
	Precision_HALF
)

// AnalysisConfig holds the settings of a [Predictor]. A finalizer releases it.
type AnalysisConfig struct {
	c *C.PD_AnalysisConfig
}

// NewAnalysisConfig returns the default settings.
func NewAnalysisConfig() *AnalysisConfig {
	config := &AnalysisConfig{C.PD_NewAnalysisConfig()}
	if config.c == nil {
		panic(errorOfKind(ErrOutOfMemory))
	}
	runtime.SetFinalizer(config, func(c *AnalysisConfig) { C.PD_DeleteAnalysisConfig(c.c) })
	return config
}

// SetModel names the program and weights files, or with empty params the model's folder.
func (c *AnalysisConfig) SetModel(model, params string) {
	defer runtime.KeepAlive(c)
	var arguments native.Arguments
	defer arguments.Unpin()
	first, second := cText(&arguments, model), cText(&arguments, params)
	if arguments.Err != nil {
		panic(errorf(ErrInvalidArgument, "%v", arguments.Err))
	}
	C.PD_SetModel(c.c, first, second)
}

// DeletePass does nothing: there are no passes by Paddle's names.
func (c *AnalysisConfig) DeletePass(name string) {}

// SetCpuMathLibraryNumThreads sets the threads of one run. The default is 1.
func (c *AnalysisConfig) SetCpuMathLibraryNumThreads(threads int) {
	defer runtime.KeepAlive(c)
	C.PD_SetCpuMathLibraryNumThreads(c.c, C.int(threads))
}

// SwitchReducedPrecision is Coracle's addition, and means what [WithReducedPrecision] does.
func (c *AnalysisConfig) SwitchReducedPrecision(on bool) {
	defer runtime.KeepAlive(c)
	C.PD_SwitchReducedPrecision(c.c, C.bool(on))
}

// EnableUseGpu chooses that GPU, through OpenCL. If there is none, the model runs on the CPU with a warning.
func (c *AnalysisConfig) EnableUseGpu(poolMB, deviceID int) {
	defer runtime.KeepAlive(c)
	C.PD_EnableUseGpu(c.c, C.int(poolMB), C.int(deviceID))
}

// EnableTensorRtEngine is declined with a warning.
func (c *AnalysisConfig) EnableTensorRtEngine(workspace, maxBatch, minSubgraph int, p Precision, useStatic, useCalib bool) {
	defer runtime.KeepAlive(c)
	C.PD_EnableTensorRtEngine(c.c, C.int(workspace), C.int(maxBatch), C.int(minSubgraph), C.Precision(p),
		C.bool(useStatic), C.bool(useCalib))
}

// DisableGpu does nothing: the model runs on the CPU.
func (c *AnalysisConfig) DisableGpu() {
	defer runtime.KeepAlive(c)
	C.PD_DisableGpu(c.c)
}

// EnableCudnn is declined with a warning.
func (c *AnalysisConfig) EnableCudnn() {
	defer runtime.KeepAlive(c)
	C.PD_EnableCUDNN(c.c)
}

// EnableNgraph is declined with a warning.
func (c *AnalysisConfig) EnableNgraph() {
	defer runtime.KeepAlive(c)
	C.PD_EnableNgraph(c.c)
}

// EnableMkldnn is only recorded.
func (c *AnalysisConfig) EnableMkldnn() {
	defer runtime.KeepAlive(c)
	C.PD_EnableMKLDNN(c.c)
}

// EnableMkldnnQuantizer is only recorded.
func (c *AnalysisConfig) EnableMkldnnQuantizer() {
	defer runtime.KeepAlive(c)
	C.PD_EnableMkldnnQuantizer(c.c)
}

// EnableMkldnnBfloat16 is only recorded.
func (c *AnalysisConfig) EnableMkldnnBfloat16() {
	defer runtime.KeepAlive(c)
	C.PD_EnableMkldnnBfloat16(c.c)
}

// EnableMemoryOptim is only recorded: memory is always reused.
func (c *AnalysisConfig) EnableMemoryOptim() {
	defer runtime.KeepAlive(c)
	C.PD_EnableMemoryOptim(c.c)
}

// EnableProfile makes a predictor write its timings to stderr when it is deleted.
func (c *AnalysisConfig) EnableProfile() {
	defer runtime.KeepAlive(c)
	C.PD_EnableProfile(c.c)
}

// DisableGlogInfo silences everything but errors.
func (c *AnalysisConfig) DisableGlogInfo() {
	defer runtime.KeepAlive(c)
	C.PD_DisableGlogInfo(c.c)
}

// SetInValid is only recorded.
func (c *AnalysisConfig) SetInValid() {
	defer runtime.KeepAlive(c)
	C.PD_SetInValid(c.c)
}

// SwitchIrOptim turns the fusion of operators on or off.
func (c *AnalysisConfig) SwitchIrOptim(on bool) {
	defer runtime.KeepAlive(c)
	C.PD_SwitchIrOptim(c.c, C.bool(on))
}

// SwitchUseFeedFetchOps is only recorded.
func (c *AnalysisConfig) SwitchUseFeedFetchOps(on bool) {
	defer runtime.KeepAlive(c)
	C.PD_SwitchUseFeedFetchOps(c.c, C.bool(on))
}

// SwitchSpecifyInputNames is only recorded: inputs always go by name.
func (c *AnalysisConfig) SwitchSpecifyInputNames(on bool) {
	defer runtime.KeepAlive(c)
	C.PD_SwitchSpecifyInputNames(c.c, C.bool(on))
}

// SwitchIrDebug does nothing.
func (c *AnalysisConfig) SwitchIrDebug(on bool) {
	defer runtime.KeepAlive(c)
	C.PD_SwitchIrDebug(c.c, C.bool(on))
}

// ModelDir returns what SetModel stored, or "".
func (c *AnalysisConfig) ModelDir() string {
	defer runtime.KeepAlive(c)
	return C.GoString(C.PD_ModelDir(c.c))
}

// ProgFile returns what SetModel stored, or "".
func (c *AnalysisConfig) ProgFile() string {
	defer runtime.KeepAlive(c)
	return C.GoString(C.PD_ProgFile(c.c))
}

// ParamsFile returns what SetModel stored, or "".
func (c *AnalysisConfig) ParamsFile() string {
	defer runtime.KeepAlive(c)
	return C.GoString(C.PD_ParamsFile(c.c))
}

// CpuMathLibraryNumThreads returns what was set.
func (c *AnalysisConfig) CpuMathLibraryNumThreads() int {
	defer runtime.KeepAlive(c)
	return int(C.PD_CpuMathLibraryNumThreads(c.c))
}

// GpuDeviceId is always 0.
func (c *AnalysisConfig) GpuDeviceId() int {
	defer runtime.KeepAlive(c)
	return int(C.PD_GpuDeviceId(c.c))
}

// MemoryPoolInitSizeMb is always 100.
func (c *AnalysisConfig) MemoryPoolInitSizeMb() int {
	defer runtime.KeepAlive(c)
	return int(C.PD_MemoryPoolInitSizeMb(c.c))
}

// FractionOfGpuMemoryForPool is always 0.
func (c *AnalysisConfig) FractionOfGpuMemoryForPool() float32 {
	defer runtime.KeepAlive(c)
	return float32(C.PD_FractionOfGpuMemoryForPool(c.c))
}

// UseGpu is always false.
func (c *AnalysisConfig) UseGpu() bool {
	defer runtime.KeepAlive(c)
	return bool(C.PD_UseGpu(c.c))
}

// CudnnEnabled is always false.
func (c *AnalysisConfig) CudnnEnabled() bool {
	defer runtime.KeepAlive(c)
	return bool(C.PD_CudnnEnabled(c.c))
}

// TensorrtEngineEnabled is always false.
func (c *AnalysisConfig) TensorrtEngineEnabled() bool {
	defer runtime.KeepAlive(c)
	return bool(C.PD_TensorrtEngineEnabled(c.c))
}

// NgraphEnabled is always false.
func (c *AnalysisConfig) NgraphEnabled() bool {
	defer runtime.KeepAlive(c)
	return bool(C.PD_NgraphEnabled(c.c))
}

// IrOptim reports its switch.
func (c *AnalysisConfig) IrOptim() bool {
	defer runtime.KeepAlive(c)
	return bool(C.PD_IrOptim(c.c))
}

// UseFeedFetchOpsEnabled reports its switch.
func (c *AnalysisConfig) UseFeedFetchOpsEnabled() bool {
	defer runtime.KeepAlive(c)
	return bool(C.PD_UseFeedFetchOpsEnabled(c.c))
}

// SpecifyInputName reports its switch.
func (c *AnalysisConfig) SpecifyInputName() bool {
	defer runtime.KeepAlive(c)
	return bool(C.PD_SpecifyInputName(c.c))
}

// MkldnnEnabled reports its switch.
func (c *AnalysisConfig) MkldnnEnabled() bool {
	defer runtime.KeepAlive(c)
	return bool(C.PD_MkldnnEnabled(c.c))
}

// MkldnnQuantizerEnabled reports its switch.
func (c *AnalysisConfig) MkldnnQuantizerEnabled() bool {
	defer runtime.KeepAlive(c)
	return bool(C.PD_MkldnnQuantizerEnabled(c.c))
}

// MkldnnBfloat16Enabled reports its switch.
func (c *AnalysisConfig) MkldnnBfloat16Enabled() bool {
	defer runtime.KeepAlive(c)
	return bool(C.PD_MkldnnBfloat16Enabled(c.c))
}

// MemoryOptimEnabled reports its switch.
func (c *AnalysisConfig) MemoryOptimEnabled() bool {
	defer runtime.KeepAlive(c)
	return bool(C.PD_MemoryOptimEnabled(c.c))
}

// ProfileEnabled reports its switch.
func (c *AnalysisConfig) ProfileEnabled() bool {
	defer runtime.KeepAlive(c)
	return bool(C.PD_ProfileEnabled(c.c))
}

// IsValid is true until a predictor is made or SetInValid is called.
func (c *AnalysisConfig) IsValid() bool {
	defer runtime.KeepAlive(c)
	return bool(C.PD_IsValid(c.c))
}
