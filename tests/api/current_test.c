/* pd_inference_api.h as its clients use it. */
#include "pd_inference_api.h"
#include "support/program.h"

#include <pthread.h>

#define MODEL(name) FIXTURES "/models/" name

static PD_Predictor *predictor_in(const char *folder)
{
    PD_Config *config = PD_ConfigCreate();
    PD_ConfigSetModelDir(config, folder);
    PD_Predictor *predictor = PD_PredictorCreate(config);
    PD_ConfigDestroy(config);
    REQUIRE(predictor, "%s", PD_PredictorGetLastError(NULL));
    return predictor;
}

static PD_Tensor *output_at(PD_Predictor *predictor, size_t index)
{
    PD_OneDimArrayCstr *names = PD_PredictorGetOutputNames(predictor);
    PD_Tensor *tensor = PD_PredictorGetOutputHandle(predictor, names->data[index]);
    PD_OneDimArrayCstrDestroy(names);
    return tensor;
}

static int32_t first_dimension(PD_Tensor *tensor)
{
    PD_OneDimArrayInt32 *shape = PD_TensorGetShape(tensor);
    int32_t extent = shape->size ? shape->data[0] : -1;
    PD_OneDimArrayInt32Destroy(shape);
    return extent;
}

/* Handles are taken before any run, and kept while the shape changes. Takes the predictor; non-NULL on success. */
static void *run_linear(void *predictor)
{
    PD_Tensor *x = PD_PredictorGetInputHandle(predictor, "x"), *y = output_at(predictor, 0);
    bool right = first_dimension(x) == 0 && first_dimension(y) == 0;
    for (int32_t round = 0; round < 30; round++) {
        float in[8] = {(float)round}, out[12];
        PD_TensorReshape(x, 2, (int32_t[]){1 + round % 4, 2});
        PD_TensorCopyFromCpuFloat(x, in);
        right &= PD_PredictorRun(predictor) && first_dimension(y) == 1 + round % 4;
        PD_TensorCopyToCpuFloat(y, out);
        right &= out[2] == (float)(30 + 3 * round);
    }
    PD_PredictorDestroy(predictor); /* before its handles, as a finalizer may */
    right &= PD_TensorDataFloat(y, NULL, NULL)[0] == 39 && cr_equal(PD_TensorGetName(x), "x");
    PD_TensorDestroy(x);
    PD_TensorDestroy(y);
    return right ? "right" : NULL;
}

TEST(the_summary_shows_a_chosen_precision)
{
    PD_Config *config = PD_ConfigCreate();
    for (PD_Bool on = 0; on < 2; on++) {
        PD_ConfigSwitchReducedPrecision(config, on);
        PD_Cstr *summary = PD_ConfigSummary(config);
        assert_contains(summary->data, on ? "precision    reduced" : "precision    float32");
        PD_CstrDestroy(summary);
    }
    PD_ConfigDestroy(config);
}

TEST(a_model_is_found_in_every_way)
{
    program p;
    program_linear(&p);
    PD_Config *c[6];
    for (size_t i = 0; i < CR_COUNT(c); i++)
        c[i] = PD_ConfigCreate();
    PD_ConfigSetModel(c[0], MODEL("linear/inference.json"), MODEL("linear/inference.pdiparams"));
    PD_ConfigSetModel(c[1], MODEL("linear-protobuf"), "inference");
    PD_ConfigSetModelDir(c[2], MODEL("linear-fluid"));
    PD_ConfigSetModelDir(c[3], MODEL("words"));
    PD_ConfigSetProgFile(c[3], MODEL("linear/inference.json"));
    PD_ConfigSetModelDir(c[4], MODEL("linear-fluid"));
    PD_ConfigSetParamsFile(c[4], MODEL("linear/inference.pdiparams"));
    PD_ConfigSetProgFile(c[5], "ignored");
    PD_ConfigSetModelBuffer(c[5], p.text, p.text_size, p.stored, p.stored_size);
    program_free(&p);
    for (size_t i = 0; i < CR_COUNT(c); i++) {
        PD_ConfigSetCpuMathLibraryNumThreads(c[i], (int32_t)i);
        assert_non_null(run_linear(PD_PredictorCreate(c[i])));
        assert_false(PD_ConfigIsValid(c[i]));
        assert_int_equal(PD_ConfigGetCpuMathLibraryNumThreads(c[i]), (int32_t)i);
        assert_int_equal(PD_ConfigModelFromMemory(c[i]), (i == 5));
        assert_null(PD_PredictorCreate(c[i]));
        assert_contains(PD_PredictorGetLastError(NULL), "invalid");
    }
    assert_string_equal(PD_ConfigGetProgFile(c[1]), MODEL("linear-protobuf/inference.pdmodel"));
    assert_string_equal(PD_ConfigGetParamsFile(c[1]), MODEL("linear-protobuf/inference.pdiparams"));
    assert_string_equal(PD_ConfigGetModelDir(c[1]), "");
    for (size_t i = 0; i < CR_COUNT(c); i++)
        PD_ConfigDestroy(c[i]);
}

TEST(clones_run_at_once_and_outlive_their_source)
{
    PD_Predictor *source = predictor_in(MODEL("linear"));
    pthread_t threads[4];
    for (size_t i = 0; i < CR_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_linear, PD_PredictorClone(source)), 0);
    PD_PredictorDestroy(source);
    for (size_t i = 0; i < CR_COUNT(threads); i++) {
        void *right;
        pthread_join(threads[i], &right);
        assert_non_null(right);
    }
}

#define THROUGH(type, index, copy_from, mutable_data, copy_to, data, factor)                                           \
    do {                                                                                                               \
        type copied = 0;                                                                                               \
        int32_t size;                                                                                                  \
        PD_PlaceType place;                                                                                            \
        copy_from(in[index], &(type){1});                                                                              \
        *mutable_data(in[index], PD_PLACE_CPU) += 2;                                                                   \
        assert_true(PD_PredictorRun(predictor));                                                                       \
        copy_to(out[index], &copied);                                                                                  \
        assert_true(copied == 3 * factor);                                                                             \
        assert_true(*data(out[index], &place, &size) == copied);                                                       \
        assert_true(place == PD_PLACE_CPU);                                                                            \
        assert_true(size == 1);                                                                                        \
    } while (0)

TEST(every_type_goes_in_and_comes_out)
{
    PD_Predictor *predictor = predictor_in(MODEL("types"));
    PD_OneDimArrayCstr *names = PD_PredictorGetInputNames(predictor);
    PD_IOInfos *inputs = PD_PredictorGetInputInfos(predictor), *outputs = PD_PredictorGetOutputInfos(predictor);
    PD_Tensor *in[5], *out[7];
    assert_int_equal(PD_PredictorGetInputNum(predictor), 5);
    assert_int_equal(PD_PredictorGetOutputNum(predictor), 7);
    assert_int_equal(inputs->size, 5);
    assert_int_equal(inputs->io_info[4]->name->size, sizeof "int8");
    assert_int_equal(inputs->io_info[4]->shape->data[0], -1);
    assert_int_equal(outputs->io_info[5]->dtype, PD_DATA_UNK);
    assert_null(outputs->io_info[5]->shape->data);
    for (size_t i = 0; i < 7; i++)
        out[i] = output_at(predictor, i);
    for (size_t i = 0; i < 5; i++) {
        in[i] = PD_PredictorGetInputHandle(predictor, names->data[i]);
        assert_int_equal(PD_TensorGetDataType(in[i]), i);
        PD_TensorReshape(in[i], 2, (int32_t[]){1, 1});
    }
    assert_non_null(PD_TensorMutableDataInt32(in[1], PD_PLACE_CPU));
    assert_non_null(PD_TensorMutableDataInt64(in[2], PD_PLACE_CPU));
    assert_non_null(PD_TensorMutableDataUint8(in[3], PD_PLACE_CPU));
    assert_non_null(PD_TensorMutableDataInt8(in[4], PD_PLACE_CPU));
    THROUGH(float, 0, PD_TensorCopyFromCpuFloat, PD_TensorMutableDataFloat, PD_TensorCopyToCpuFloat, PD_TensorDataFloat,
            2);
    THROUGH(int32_t, 1, PD_TensorCopyFromCpuInt32, PD_TensorMutableDataInt32, PD_TensorCopyToCpuInt32,
            PD_TensorDataInt32, 2);
    THROUGH(int64_t, 2, PD_TensorCopyFromCpuInt64, PD_TensorMutableDataInt64, PD_TensorCopyToCpuInt64,
            PD_TensorDataInt64, 2);
    THROUGH(uint8_t, 3, PD_TensorCopyFromCpuUint8, PD_TensorMutableDataUint8, PD_TensorCopyToCpuUint8,
            PD_TensorDataUint8, 1);
    THROUGH(int8_t, 4, PD_TensorCopyFromCpuInt8, PD_TensorMutableDataInt8, PD_TensorCopyToCpuInt8, PD_TensorDataInt8,
            1);
    double total;
    PD_TensorCopyToCpuUint8(out[5], (uint8_t *)&total);
    assert_true(total == 3);
    assert_int_equal(first_dimension(out[5]), -1);
    PD_PredictorClearIntermediateTensor(predictor);
    assert_int_equal(first_dimension(out[0]), 1);
    assert_true(PD_PredictorTryShrinkMemory(predictor) > 0);
    assert_int_equal(first_dimension(out[0]), 0);
    assert_true(PD_PredictorRun(predictor));
    for (size_t i = 0; i < 12; i++)
        PD_TensorDestroy(i < 5 ? in[i] : out[i - 5]);
    PD_IOInfosDestroy(inputs), PD_IOInfosDestroy(outputs), PD_OneDimArrayCstrDestroy(names),
        PD_PredictorDestroy(predictor);
}

TEST(sequences_and_failures)
{
    PD_Predictor *p = predictor_in(MODEL("words"));
    PD_Tensor *ids = PD_PredictorGetInputHandle(p, "ids"), *rows = output_at(p, 0);
    PD_OneDimArraySize level = {3, (size_t[]){0, 2, 3}}, *levels[] = {&level};
    const int64_t data[] = {2, 1, 0};
    PD_TensorSetLod(ids, &(PD_TwoDimArraySize){1, levels});
    for (int fault = 0; fault < 7; fault++) {
        PD_TensorReshape(ids, 2, (int32_t[]){3, 1});
        PD_TensorCopyFromCpuInt64(ids, data);
        assert_true(PD_PredictorRun(p));
        PD_TwoDimArraySize *lod = PD_TensorGetLod(rows);
        assert_memory_equal(lod->data[0]->data, level.data, 3 * sizeof(size_t));
        PD_TwoDimArraySizeDestroy(lod);
        switch (fault) {
        case 0:
            PD_TensorReshape(ids, 2, (int32_t[]){-3, 1});
            break;
        case 1:
            PD_TensorReshape(ids, 2, (int32_t[]){INT32_MAX, INT32_MAX}), PD_TensorCopyFromCpuInt64(ids, data);
            break;
        case 2:
            PD_TensorReshape(ids, 2, (int32_t[]){4, 1});
            break;
        case 3:
            PD_TensorCopyFromCpuInt64(ids, NULL);
            break;
        case 4:
            PD_TensorCopyFromCpuInt8(ids, (const int8_t *)data);
            break;
        case 5:
            assert_null(PD_TensorMutableDataInt64(ids, PD_PLACE_GPU));
            break;
        default:
            PD_TensorSetLod(ids, NULL);
        }
        assert_false(PD_PredictorRun(p));
        assert_contains(PD_PredictorGetLastError(p), "\"ids\"");
        assert_int_equal(first_dimension(rows), 0);
        assert_null(PD_TensorDataFloat(rows, NULL, NULL));
    }
    PD_TensorReshape(rows, 0, NULL);
    assert_contains(PD_PredictorGetLastError(p), "is an output");
    assert_null(PD_TensorDataFloat(ids, NULL, NULL));
    assert_contains(PD_PredictorGetLastError(p), "holds int64");
    assert_null(PD_PredictorGetInputHandle(p, "other"));
    assert_null(PD_PredictorGetOutputHandle(p, NULL));
    PD_TensorDestroy(ids), PD_TensorDestroy(rows), PD_PredictorDestroy(p);
}

static void ask_for_other_devices(PD_Config *c)
{
    PD_ConfigEnableMKLDNN(c);
    PD_ConfigEnableONEDNN(c);
    PD_ConfigSetMkldnnCacheCapacity(c, 1);
    PD_ConfigSetOnednnCacheCapacity(c, 1);
    PD_ConfigSetMkldnnOp(c, 1, NULL);
    PD_ConfigSetOnednnOp(c, 1, NULL);
    PD_ConfigSetBfloat16Op(c, 1, NULL);
    PD_ConfigSetOptimCacheDir(c, NULL);
    PD_ConfigSwitchIrDebug(c, 1);
    PD_ConfigUseOptimizedModel(c, 1);
    PD_ConfigPartiallyRelease(c);
    PD_ConfigDisableGpu(c);
    PD_ConfigDisableONNXRuntime(c);
    PD_ConfigEnableUseGpu(c, 1, 1, 1);
    PD_ConfigEnableCudnn(c);
    PD_ConfigEnableGpuMultiStream(c);
    PD_ConfigSetExecStream(c, NULL);
    PD_ConfigEnableXpu(c, 1, 1, 1, NULL, NULL, 1, 1);
    PD_ConfigEnableNpu(c, 1);
    PD_ConfigEnableCustomDevice(c, NULL, 1, 1);
    PD_ConfigEnableONNXRuntime(c);
    PD_ConfigEnableORTOptimization(c);
    PD_ConfigEnableTensorRtEngine(c, 1, 1, 1, 1, 1, 1);
    PD_ConfigSetTrtDynamicShapeInfo(c, 1, NULL, NULL, NULL, NULL, NULL, 1);
    PD_ConfigEnableTunedTensorRtDynamicShape(c, NULL, 1);
    PD_ConfigDisableTensorRtOPs(c, 1, NULL);
    PD_ConfigEnableVarseqlen(c);
    PD_ConfigEnableTensorRtOSS(c);
    PD_ConfigEnableTensorRtDla(c, 1);
    PD_ConfigEnableLiteEngine(c, 1, 1, 1, NULL, 1, NULL);
    const double defaults[] = {PD_ConfigUseGpu(c),
                               PD_ConfigCudnnEnabled(c),
                               PD_ConfigThreadLocalStreamEnabled(c),
                               PD_ConfigUseXpu(c),
                               PD_ConfigUseNpu(c),
                               PD_ConfigUseCustomDevice(c),
                               PD_ConfigONNXRuntimeEnabled(c),
                               PD_ConfigTensorRtEngineEnabled(c),
                               PD_ConfigTensorRtDynamicShapeEnabled(c),
                               PD_ConfigTunedTensorRtDynamicShape(c),
                               PD_ConfigTrtAllowBuildAtRuntime(c),
                               PD_ConfigTensorRtOssEnabled(c),
                               PD_ConfigTensorRtDlaEnabled(c),
                               PD_ConfigLiteEngineEnabled(c),
                               PD_ConfigGpuDeviceId(c),
                               PD_ConfigXpuDeviceId(c),
                               PD_ConfigNpuDeviceId(c),
                               PD_ConfigCustomDeviceId(c),
                               PD_ConfigFractionOfGpuMemoryForPool(c)};
    for (size_t i = 0; i < CR_COUNT(defaults); i++)
        assert_true(defaults[i] == 0);
    char *device = PD_ConfigCustomDeviceType(c);
    assert_string_equal(device, "");
    free(device);
}

#define RECORDED(getter, change)                                                                                       \
    do {                                                                                                               \
        PD_Config *c = PD_ConfigCreate();                                                                              \
        PD_Bool before = getter(c);                                                                                    \
        change;                                                                                                        \
        assert_true(getter(c) == !before);                                                                             \
        assert_false(getter(NULL));                                                                                    \
        PD_ConfigDestroy(c);                                                                                           \
        c = NULL;                                                                                                      \
        change;                                                                                                        \
    } while (0)

TEST(a_failure_is_forgotten_only_when_the_same_setter_succeeds)
{
    PD_Predictor *predictor = predictor_in(MODEL("linear"));
    PD_Tensor *x = PD_PredictorGetInputHandle(predictor, "x");
    const float row[] = {1, 1};
    PD_TensorCopyFromCpuFloat(x, row);
    PD_TensorReshape(x, 2, (int32_t[]){-1, 2});
    PD_TensorReshape(x, 2, (int32_t[]){1, 2});
    PD_TensorCopyFromCpuFloat(x, row);
    assert_true(PD_PredictorRun(predictor));
    PD_TensorReshape(x, 2, (int32_t[]){-1, 2});
    PD_TensorCopyFromCpuFloat(x, row); /* into the earlier shape, which is not what was meant */
    assert_false(PD_PredictorRun(predictor));
    assert_contains(PD_PredictorGetLastError(predictor), "dimension -1");
    PD_TensorDestroy(x);
    PD_PredictorDestroy(predictor);
}

TEST(switches_are_recorded)
{
    RECORDED(PD_ConfigMemoryOptimEnabled, PD_ConfigEnableMemoryOptim(c, TRUE));
    RECORDED(PD_ConfigNewIREnabled, PD_ConfigEnableNewIR(c, TRUE));
    RECORDED(PD_ConfigNewExecutorEnabled, PD_ConfigEnableNewExecutor(c, TRUE));
    RECORDED(PD_ConfigMkldnnBfloat16Enabled, PD_ConfigEnableMkldnnBfloat16(c));
    RECORDED(PD_ConfigOnednnBfloat16Enabled, PD_ConfigEnableOnednnBfloat16(c));
    RECORDED(PD_ConfigMkldnnInt8Enabled, PD_ConfigEnableMkldnnInt8(c));
    RECORDED(PD_ConfigOnednnInt8Enabled, PD_ConfigEnableOnednnInt8(c));
    RECORDED(PD_ConfigMkldnnQuantizerEnabled, PD_ConfigEnableMkldnnQuantizer(c));
    RECORDED(PD_ConfigIrOptim, PD_ConfigSwitchIrOptim(c, FALSE));
    RECORDED(PD_ConfigProfileEnabled, PD_ConfigEnableProfile(c));
    RECORDED(PD_ConfigGlogInfoDisabled, PD_ConfigDisableGlogInfo(c));
    RECORDED(PD_ConfigIsValid, PD_ConfigSetInvalid(c));
    RECORDED(PD_ConfigUseFcPadding, PD_ConfigDisableFCPadding(c));
    RECORDED(PD_ConfigShapeRangeInfoCollected, PD_ConfigCollectShapeRangeInfo(c, "ranges"));
}

TEST(other_devices_are_declined_and_the_model_still_runs)
{
    PD_Config *c = PD_ConfigCreate();
    ask_for_other_devices(c);
    PD_ConfigAppendPass(c, "a"), PD_ConfigInsertPass(c, 99, "b"), PD_ConfigInsertPass(c, 0, "c"),
        PD_ConfigAppendPass(c, "a"), PD_ConfigDeletePass(c, "a");
    PD_ConfigCollectShapeRangeInfo(c, "ranges");
    PD_ConfigSetModelDir(c, MODEL("linear"));
    PD_OneDimArrayCstr *passes = PD_ConfigAllPasses(c);
    PD_Cstr *summary = PD_ConfigSummary(c);
    const char *path = PD_ConfigShapeRangeInfoPath(c);
    assert_int_equal(passes->size, 2);
    assert_int_equal(*passes->data[0], 'c');
    assert_string_equal(path, "ranges");
    assert_int_equal(summary->size, strlen(summary->data) + 1);
    assert_true(PD_ConfigMkldnnEnabled(c));
    assert_true(PD_ConfigOnednnEnabled(c));
    assert_int_equal(PD_ConfigMemoryPoolInitSizeMb(c), 100);
    assert_non_null(run_linear(PD_PredictorCreate(c)));
    assert_contains(PD_GetVersion(), "version: 3.2.2\ncommit: ");
    free((void *)path), PD_OneDimArrayCstrDestroy(passes), PD_CstrDestroy(summary), PD_ConfigDestroy(c);
}

TEST(calls_written_for_older_releases_compile)
{
    RECORDED(PD_ConfigMemoryOptimEnabled, PD_ConfigEnableMemoryOptim(c));
    PD_Config *config = PD_ConfigCreate();
    PD_ConfigEnableMemoryOptim(config, FALSE);
    assert_false(PD_ConfigMemoryOptimEnabled(config));
    PD_ConfigEnableUseGpu(config, 100, 99);
    PD_ConfigEnableXpu(config, 1);
    PD_ConfigEnableXpu(config, 1, FALSE, TRUE, "", "int16", FALSE);
    PD_ConfigEnableCustomDevice(config, NULL, 0);
    assert_false(PD_ConfigUseGpu(config) || PD_ConfigUseXpu(config) || PD_ConfigUseCustomDevice(config));
    PD_ConfigDestroy(config);
}

TEST(null_handles_are_accepted)
{
    ask_for_other_devices(NULL);
    PD_ConfigSetModel(NULL, NULL, NULL), PD_ConfigSetModelBuffer(NULL, NULL, 1, NULL, 1),
        PD_ConfigAppendPass(NULL, NULL), PD_ConfigDeletePass(NULL, NULL);
    PD_ConfigDestroy(NULL), PD_PredictorDestroy(NULL), PD_TensorDestroy(NULL), PD_CstrDestroy(NULL),
        PD_IOInfoDestroy(NULL), PD_IOInfosDestroy(NULL);
    PD_OneDimArrayInt32Destroy(NULL), PD_OneDimArrayInt64Destroy(NULL), PD_OneDimArraySizeDestroy(NULL),
        PD_OneDimArrayCstrDestroy(NULL);
    PD_TwoDimArraySizeDestroy(NULL), PD_TensorReshape(NULL, 1, NULL), PD_TensorSetLod(NULL, NULL),
        PD_TensorCopyFromCpuFloat(NULL, NULL);
    PD_TensorCopyToCpuFloat(NULL, NULL);
    assert_null(PD_PredictorCreate(NULL));
    assert_null(PD_PredictorClone(NULL));
    assert_false(PD_PredictorRun(NULL));
    assert_false(PD_PredictorGetInputNum(NULL));
    assert_null(PD_PredictorGetOutputNames(NULL));
    assert_null(PD_PredictorGetInputInfos(NULL));
    assert_null(PD_PredictorGetInputHandle(NULL, "x"));
    assert_false(PD_PredictorTryShrinkMemory(NULL));
    assert_null(PD_ConfigSummary(NULL));
    assert_null(PD_ConfigAllPasses(NULL));
    assert_false(*PD_ConfigGetProgFile(NULL));
    assert_null(PD_TensorGetShape(NULL));
    assert_null(PD_TensorGetLod(NULL));
    assert_null(PD_TensorGetName(NULL));
    assert_int_equal(PD_TensorGetDataType(NULL), PD_DATA_UNK);
    assert_null(PD_TensorMutableDataFloat(NULL, PD_PLACE_CPU));
    assert_null(PD_TensorDataFloat(NULL, NULL, NULL));
}

RUN_TESTS(T(a_model_is_found_in_every_way), T(clones_run_at_once_and_outlive_their_source),
          T(every_type_goes_in_and_comes_out), T(sequences_and_failures),
          T(a_failure_is_forgotten_only_when_the_same_setter_succeeds), T(switches_are_recorded),
          T(other_devices_are_declined_and_the_model_still_runs), T(calls_written_for_older_releases_compile),
          T(null_handles_are_accepted), T(the_summary_shows_a_chosen_precision))
