package paddle

// #include <stdlib.h>
// #include "pd_inference_api.h"
import "C"

import (
	"runtime"
	"unsafe"

	"github.com/coracle-engine/coracle/go/internal/native"
)

// Precision is an argument of switches that are declined.
type Precision int32

// The precisions.
const (
	PrecisionFloat32 Precision = iota
	PrecisionInt8
	PrecisionHalf
)

// Config holds the settings of a [Predictor]. It is freed when it becomes unreachable.
type Config struct {
	c *C.PD_Config
}

// NewConfig returns the default settings.
func NewConfig() *Config {
	config := &Config{allocated(C.PD_ConfigCreate())}
	runtime.AddCleanup(config, func(c *C.PD_Config) { C.PD_ConfigDestroy(c) }, config.c)
	return config
}

// SetModelBuffer gives the contents of the program and weights files.
func (c *Config) SetModelBuffer(program, params string) {
	native.CollectIfGrown()
	defer runtime.KeepAlive(c)
	C.PD_ConfigSetModelBuffer(c.c, (*C.char)(unsafe.Pointer(unsafe.StringData(program))), C.size_t(len(program)),
		(*C.char)(unsafe.Pointer(unsafe.StringData(params))), C.size_t(len(params)))
}

// Summary returns the settings as text.
func (c *Config) Summary() string {
	defer runtime.KeepAlive(c)
	summary := allocated(C.PD_ConfigSummary(c.c))
	defer C.PD_CstrDestroy(summary)
	return C.GoString(summary.data)
}

// ShapeRangeInfoPath returns what CollectShapeRangeInfo recorded.
func (c *Config) ShapeRangeInfoPath() string {
	defer runtime.KeepAlive(c)
	path := C.PD_ConfigShapeRangeInfoPath(c.c)
	defer C.free(unsafe.Pointer(path))
	return C.GoString(path)
}

// SetModel names the program and weights files, or a folder and the stem of the files in it.
func (c *Config) SetModel(model, params string) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigSetModel(c.c, text(model), text(params))
}

// SetModelDir names the model's folder.
func (c *Config) SetModelDir(path string) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigSetModelDir(c.c, text(path))
}

// ModelDir returns what was set, or "".
func (c *Config) ModelDir() string {
	defer runtime.KeepAlive(c)
	return C.GoString(C.PD_ConfigGetModelDir(c.c))
}

// SetProgFile names the program file.
func (c *Config) SetProgFile(path string) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigSetProgFile(c.c, text(path))
}

// ProgFile returns what was set, or "".
func (c *Config) ProgFile() string {
	defer runtime.KeepAlive(c)
	return C.GoString(C.PD_ConfigGetProgFile(c.c))
}

// SetParamsFile names the weights file.
func (c *Config) SetParamsFile(path string) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigSetParamsFile(c.c, text(path))
}

// ParamsFile returns what was set, or "".
func (c *Config) ParamsFile() string {
	defer runtime.KeepAlive(c)
	return C.GoString(C.PD_ConfigGetParamsFile(c.c))
}

// SetCpuMathLibraryNumThreads sets the threads of one run. The default is 1.
func (c *Config) SetCpuMathLibraryNumThreads(threads int) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigSetCpuMathLibraryNumThreads(c.c, C.int32_t(threads))
}

// CpuMathLibraryNumThreads returns what was set.
func (c *Config) CpuMathLibraryNumThreads() int32 {
	defer runtime.KeepAlive(c)
	return int32(C.PD_ConfigGetCpuMathLibraryNumThreads(c.c))
}

// SwitchReducedPrecision is Coracle's addition. On, layers multiply in 16-bit integers where that is faster, and in 8
// bits where the model was quantised. Unless this is called, the environment variable CORACLE_PRECISION decides.
func (c *Config) SwitchReducedPrecision(on bool) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigSwitchReducedPrecision(c.c, flag(on))
}

// SwitchIrOptim turns the fusion of operators on or off.
func (c *Config) SwitchIrOptim(on bool) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigSwitchIrOptim(c.c, flag(on))
}

// EnableProfile makes a predictor write its timings to stderr when it is freed.
func (c *Config) EnableProfile() {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableProfile(c.c)
}

// DisableGlogInfo silences everything but errors.
func (c *Config) DisableGlogInfo() {
	defer runtime.KeepAlive(c)
	C.PD_ConfigDisableGlogInfo(c.c)
}

// EnableMemoryOptim is only recorded.
func (c *Config) EnableMemoryOptim(on bool) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableMemoryOptim(c.c, flag(on))
}

// DisableFCPadding is only recorded.
func (c *Config) DisableFCPadding() {
	defer runtime.KeepAlive(c)
	C.PD_ConfigDisableFCPadding(c.c)
}

// EnableMkldnnBfloat16 is only recorded.
func (c *Config) EnableMkldnnBfloat16() {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableMkldnnBfloat16(c.c)
}

// EnableOnednnBfloat16 is only recorded.
func (c *Config) EnableOnednnBfloat16() {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableOnednnBfloat16(c.c)
}

// EnableMkldnnQuantizer is only recorded.
func (c *Config) EnableMkldnnQuantizer() {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableMkldnnQuantizer(c.c)
}

// CollectShapeRangeInfo is only recorded.
func (c *Config) CollectShapeRangeInfo(name string) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigCollectShapeRangeInfo(c.c, text(name))
}

// DeletePass is only recorded.
func (c *Config) DeletePass(name string) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigDeletePass(c.c, text(name))
}

// AppendPass is only recorded.
func (c *Config) AppendPass(name string) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigAppendPass(c.c, text(name))
}

// InsertPass is only recorded.
func (c *Config) InsertPass(index uint64, name string) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigInsertPass(c.c, C.size_t(index), text(name))
}

// AllPasses returns the passes that were recorded.
func (c *Config) AllPasses() []string {
	defer runtime.KeepAlive(c)
	return takeStrings(C.PD_ConfigAllPasses(c.c))
}

// EnableMKLDNN does nothing.
func (c *Config) EnableMKLDNN() {}

// EnableONEDNN does nothing.
func (c *Config) EnableONEDNN() {}

// DisableONNXRuntime does nothing.
func (c *Config) DisableONNXRuntime() {}

// SwitchIrDebug does nothing.
func (c *Config) SwitchIrDebug(on bool) {}

// SetOptimCacheDir does nothing.
func (c *Config) SetOptimCacheDir(path string) {}

// SetMkldnnCacheCapacity does nothing.
func (c *Config) SetMkldnnCacheCapacity(capacity int32) {}

// SetOnednnCacheCapacity does nothing.
func (c *Config) SetOnednnCacheCapacity(capacity int32) {}

// SetMKLDNNOp does nothing.
func (c *Config) SetMKLDNNOp(names []string) {}

// SetONEDNNOp does nothing.
func (c *Config) SetONEDNNOp(names []string) {}

// SetBfloat16Op does nothing.
func (c *Config) SetBfloat16Op(names []string) {}

// EnableUseGpu is declined with a warning.
func (c *Config) EnableUseGpu(memoryMB uint64, device int32) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableUseGpu(c.c, 0, 0, 0)
}

// EnableGpuMultiStream is declined with a warning.
func (c *Config) EnableGpuMultiStream() {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableGpuMultiStream(c.c)
}

// EnableXpu is declined with a warning.
func (c *Config) EnableXpu(l3Size int32, locked, autotune bool, autotuneFile, precision string, adaptiveSeqlen, multiStream bool) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableXpu(c.c, 0, 0, 0, nil, nil, 0, 0)
}

// EnableNpu is declined with a warning.
func (c *Config) EnableNpu(device int32) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableNpu(c.c, 0)
}

// EnableONNXRuntime is declined with a warning.
func (c *Config) EnableONNXRuntime() {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableONNXRuntime(c.c)
}

// EnableORTOptimization is declined with a warning.
func (c *Config) EnableORTOptimization() {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableORTOptimization(c.c)
}

// EnableTensorRtEngine is declined with a warning.
func (c *Config) EnableTensorRtEngine(workspace int64, maxBatch, minSubgraph int32, p Precision, useStatic, useCalib bool) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableTensorRtEngine(c.c, 0, 0, 0, 0, 0, 0)
}

// SetTRTDynamicShapeInfo is declined with a warning.
func (c *Config) SetTRTDynamicShapeInfo(min, max, opt map[string][]int32, noPluginFp16 bool) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigSetTrtDynamicShapeInfo(c.c, 0, nil, nil, nil, nil, nil, 0)
}

// EnableTunedTensorRtDynamicShape is declined with a warning.
func (c *Config) EnableTunedTensorRtDynamicShape(path string, buildAtRuntime bool) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableTunedTensorRtDynamicShape(c.c, nil, 0)
}

// DisableTensorRtOPs is declined with a warning.
func (c *Config) DisableTensorRtOPs(names []string) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigDisableTensorRtOPs(c.c, 0, nil)
}

// EnableVarseqlen is declined with a warning.
func (c *Config) EnableVarseqlen() {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableVarseqlen(c.c)
}

// EnableTensorRtOSS is declined with a warning.
func (c *Config) EnableTensorRtOSS() {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableTensorRtOSS(c.c)
}

// EnableTensorRtDLA is declined with a warning.
func (c *Config) EnableTensorRtDLA(core int32) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableTensorRtDla(c.c, 0)
}

// EnableLiteEngine is declined with a warning.
func (c *Config) EnableLiteEngine(p Precision, zeroCopy bool, passes, ops []string) {
	defer runtime.KeepAlive(c)
	C.PD_ConfigEnableLiteEngine(c.c, 0, 0, 0, nil, 0, nil)
}

// ModelFromMemory reports its setting.
func (c *Config) ModelFromMemory() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigModelFromMemory(c.c) != 0
}

// IrOptim reports its setting.
func (c *Config) IrOptim() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigIrOptim(c.c) != 0
}

// MemoryOptimEnabled reports its setting.
func (c *Config) MemoryOptimEnabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigMemoryOptimEnabled(c.c) != 0
}

// ProfileEnabled reports its setting.
func (c *Config) ProfileEnabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigProfileEnabled(c.c) != 0
}

// GlogInfoDisabled reports its setting.
func (c *Config) GlogInfoDisabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigGlogInfoDisabled(c.c) != 0
}

// UseFcPadding reports its setting.
func (c *Config) UseFcPadding() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigUseFcPadding(c.c) != 0
}

// MkldnnBfloat16Enabled reports its setting.
func (c *Config) MkldnnBfloat16Enabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigMkldnnBfloat16Enabled(c.c) != 0
}

// OnednnBfloat16Enabled reports its setting.
func (c *Config) OnednnBfloat16Enabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigOnednnBfloat16Enabled(c.c) != 0
}

// MkldnnQuantizerEnabled reports its setting.
func (c *Config) MkldnnQuantizerEnabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigMkldnnQuantizerEnabled(c.c) != 0
}

// ShapeRangeInfoCollected reports its setting.
func (c *Config) ShapeRangeInfoCollected() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigShapeRangeInfoCollected(c.c) != 0
}

// IsValid is true until a predictor has been made from the config.
func (c *Config) IsValid() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigIsValid(c.c) != 0
}

// MkldnnEnabled is always true.
func (c *Config) MkldnnEnabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigMkldnnEnabled(c.c) != 0
}

// OnednnEnabled is always true.
func (c *Config) OnednnEnabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigOnednnEnabled(c.c) != 0
}

// UseGpu is always false.
func (c *Config) UseGpu() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigUseGpu(c.c) != 0
}

// ThreadLocalStreamEnabled is always false.
func (c *Config) ThreadLocalStreamEnabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigThreadLocalStreamEnabled(c.c) != 0
}

// UseXpu is always false.
func (c *Config) UseXpu() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigUseXpu(c.c) != 0
}

// UseNpu is always false.
func (c *Config) UseNpu() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigUseNpu(c.c) != 0
}

// ONNXRuntimeEnabled is always false.
func (c *Config) ONNXRuntimeEnabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigONNXRuntimeEnabled(c.c) != 0
}

// TensorRtEngineEnabled is always false.
func (c *Config) TensorRtEngineEnabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigTensorRtEngineEnabled(c.c) != 0
}

// TensorRtDynamicShapeEnabled is always false.
func (c *Config) TensorRtDynamicShapeEnabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigTensorRtDynamicShapeEnabled(c.c) != 0
}

// TunedTensorRtDynamicShape is always false.
func (c *Config) TunedTensorRtDynamicShape() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigTunedTensorRtDynamicShape(c.c) != 0
}

// TrtAllowBuildAtRuntime is always false.
func (c *Config) TrtAllowBuildAtRuntime() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigTrtAllowBuildAtRuntime(c.c) != 0
}

// TensorrtOssEnabled is always false.
func (c *Config) TensorrtOssEnabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigTensorRtOssEnabled(c.c) != 0
}

// TensorrtDlaEnabled is always false.
func (c *Config) TensorrtDlaEnabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigTensorRtDlaEnabled(c.c) != 0
}

// LiteEngineEnabled is always false.
func (c *Config) LiteEngineEnabled() bool {
	defer runtime.KeepAlive(c)
	return C.PD_ConfigLiteEngineEnabled(c.c) != 0
}

// GpuDeviceId is always 0.
func (c *Config) GpuDeviceId() int32 {
	defer runtime.KeepAlive(c)
	return int32(C.PD_ConfigGpuDeviceId(c.c))
}

// XpuDeviceId is always 0.
func (c *Config) XpuDeviceId() int32 {
	defer runtime.KeepAlive(c)
	return int32(C.PD_ConfigXpuDeviceId(c.c))
}

// NpuDeviceId is always 0.
func (c *Config) NpuDeviceId() int32 {
	defer runtime.KeepAlive(c)
	return int32(C.PD_ConfigNpuDeviceId(c.c))
}

// MemoryPoolInitSizeMb is always 100.
func (c *Config) MemoryPoolInitSizeMb() int32 {
	defer runtime.KeepAlive(c)
	return int32(C.PD_ConfigMemoryPoolInitSizeMb(c.c))
}

// FractionOfGpuMemoryForPool is always 0.
func (c *Config) FractionOfGpuMemoryForPool() float32 {
	defer runtime.KeepAlive(c)
	return float32(C.PD_ConfigFractionOfGpuMemoryForPool(c.c))
}
