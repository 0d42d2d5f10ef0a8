/* paddle_c_api.h as its clients use it. */
#include "paddle_c_api.h"
#include "support/program.h"

#define MODEL(name) FIXTURES "/models/" name

static PD_AnalysisConfig *config_of(const char *model, const char *params)
{
    PD_AnalysisConfig *config = PD_NewAnalysisConfig();
    PD_SetModel(config, model, params);
    return config;
}

/* Takes the config. */
static PD_Predictor *predictor_of(PD_AnalysisConfig *config)
{
    PD_Predictor *predictor = PD_NewPredictor(config);
    assert_false(PD_IsValid(config));
    PD_DeleteAnalysisConfig(config);
    REQUIRE(predictor, "%s", PD_PredictorLastError(NULL));
    assert_null(PD_PredictorLastError(NULL));
    return predictor;
}

static const float linear_in[] = {1, 1}, linear_out[] = {15, 27, 39};

static PD_ZeroCopyTensor linear_input(void)
{
    static int shape[] = {1, 2};
    return (PD_ZeroCopyTensor){.data = {(void *)linear_in, 0, 0}, .shape = {shape, sizeof shape, 0}, .name = "x"};
}

static void assert_linear_output(PD_Predictor *predictor)
{
    PD_ZeroCopyTensor output;
    PD_InitZeroCopyTensor(&output);
    output.name = (char *)PD_GetOutputName(predictor, 0);
    PD_ZeroCopyRun(predictor);
    PD_GetZeroCopyOutput(predictor, &output);
    assert_null(PD_PredictorLastError(predictor));
    assert_int_equal(output.data.capacity, sizeof linear_out);
    assert_memory_equal(output.data.data, linear_out, sizeof linear_out);
    PD_DestroyZeroCopyTensor(&output);
    assert_int_equal(output.data.capacity + output.shape.length, 0);
}

TEST(the_switch_for_precision_overrides_the_variable)
{
    setenv("CORACLE_PRECISION", "half", 1);
    PD_AnalysisConfig *config = config_of(MODEL("linear"), NULL);
    assert_null(PD_NewPredictor(config));
    assert_contains(PD_PredictorLastError(NULL), "CORACLE_PRECISION");
    PD_SwitchReducedPrecision(config, true);
    PD_DeletePredictor(predictor_of(config));
    unsetenv("CORACLE_PRECISION");
}

TEST(the_structs_have_paddles_layout)
{
    assert_int_equal(sizeof(PD_ZeroCopyTensor), 88);
    assert_int_equal(offsetof(PD_ZeroCopyTensor, dtype), 72);
    assert_int_equal(sizeof(PD_ZeroCopyData), 40);
    assert_int_equal(sizeof(InTensorShape) + sizeof(PD_MaxInputShape), 48);
}

TEST(a_model_is_found_by_folder_files_or_buffers)
{
    program p;
    program_linear(&p);
    PD_AnalysisConfig *configs[] = {config_of("ignored", "too"),
                                    config_of(MODEL("linear/inference.json"), MODEL("linear/inference.pdiparams")),
                                    PD_NewAnalysisConfig(), PD_NewAnalysisConfig()};
    PD_SetModel(configs[0], MODEL("linear-fluid"), NULL);
    PD_SetProgFile(configs[2], MODEL("linear-protobuf/inference.pdmodel"));
    PD_SetParamsFile(configs[2], MODEL("linear-protobuf/inference.pdiparams"));
    PD_SetModelBuffer(configs[3], p.text, p.text_size, p.stored, p.stored_size);
    program_free(&p);
    assert_string_equal(PD_ProgFile(configs[0]), "ignored");
    assert_string_equal(PD_ParamsFile(configs[0]), "too");
    assert_string_equal(PD_ModelDir(configs[1]), "");
    assert_true(PD_ModelFromMemory(configs[3]));
    assert_false(*PD_ProgFile(configs[3]));
    const char *name = NULL;
    for (size_t i = 0; i < CR_COUNT(configs); i++) {
        PD_Predictor *predictor = predictor_of(configs[i]);
        PD_ZeroCopyTensor input = linear_input();
        assert_int_equal(PD_GetInputNum(predictor), 1);
        assert_int_equal(PD_GetOutputNum(predictor), 1);
        name = PD_GetInputName(predictor, 0);
        PD_SetZeroCopyInput(predictor, &input);
        assert_linear_output(predictor);
        assert_linear_output(predictor); /* the input is still set */
        PD_DeletePredictor(predictor);
    }
    assert_string_equal(name, "x");
}

TEST(a_failed_input_fails_the_run_and_empties_the_outputs)
{
    PD_AnalysisConfig *missing = config_of("nowhere", NULL);
    assert_null(PD_NewPredictor(missing));
    assert_contains(PD_PredictorLastError(NULL), "nowhere");
    PD_DeleteAnalysisConfig(missing);

    PD_Predictor *predictor = predictor_of(config_of(MODEL("linear"), NULL));
    PD_ZeroCopyTensor good = linear_input(), bad[] = {good, good, good, good, good, good};
    bad[0].name = "y", bad[1].dtype = PD_INT64, bad[2].shape.length = sizeof(int), bad[3].data.length = 4,
    bad[4].data.data = NULL, bad[5].name = NULL;
    const char *const reasons[] = {"no input \"y\"", "int64", "rank 1", "needs 8 bytes", "needs 8 bytes", "no input"};
    float own[3];
    int shape[2];
    PD_ZeroCopyTensor output = {
        {own, 0, sizeof own}, {shape, 0, sizeof shape}, .name = (char *)PD_GetOutputName(predictor, 0)};
    for (size_t i = 0; i < CR_COUNT(bad); i++) {
        PD_SetZeroCopyInput(predictor, &good);
        PD_ZeroCopyRun(predictor);
        PD_GetZeroCopyOutput(predictor, &output);
        assert_ptr_equal(output.data.data, own);
        assert_int_equal(output.data.length, sizeof own);
        assert_true(own[2] == 39);
        PD_SetZeroCopyInput(predictor, &bad[i]);
        assert_contains(PD_PredictorLastError(predictor), reasons[i]);
        PD_ZeroCopyRun(predictor);
        assert_contains(PD_PredictorLastError(predictor), reasons[i]);
        PD_GetZeroCopyOutput(predictor, &output);
        assert_int_equal(output.data.length + output.shape.length, 0);
    }
    assert_null(PD_GetOutputName(predictor, 1));
    assert_contains(PD_PredictorLastError(predictor), "no output 1");
    PD_DeletePredictor(predictor);
}

TEST(the_helpers_carry_sequences)
{
    PD_Predictor *predictor = predictor_of(config_of(MODEL("words"), NULL));
    PD_ZeroCopyTensor *ids = PD_NewZeroCopyTensor(), *out = PD_NewZeroCopyTensor();
    const size_t offsets[] = {0, 2, 3};
    assert_true(PD_ZeroCopyTensorRename(ids, "ids"));
    assert_true(PD_ZeroCopyTensorSetInt64(ids, (int64_t[]){2, 1, 0}, 3));
    assert_true(PD_ZeroCopyTensorReshape(ids, (int[]){3, 1}, 2));
    PD_ZeroCopyTensor with_lod = *ids;
    with_lod.lod = (PD_Buffer){(void *)offsets, sizeof offsets, 0};
    PD_SetZeroCopyInput(predictor, &with_lod);
    PD_ZeroCopyRun(predictor);
    PD_ZeroCopyTensorRename(out, PD_GetOutputName(predictor, 0));
    PD_GetZeroCopyOutput(predictor, out);
    assert_memory_equal(out->lod.data, offsets, sizeof offsets);
    PD_ZeroCopyTensorRename(out, PD_GetOutputName(predictor, 1));
    PD_GetZeroCopyOutput(predictor, out);
    float sums[4];
    int rank;
    assert_int_equal(PD_ZeroCopyTensorShape(out, &rank)[0], 2);
    assert_int_equal(rank, 2);
    assert_int_equal(out->lod.length, 0);
    assert_int_equal(PD_ZeroCopyTensorElementCount(out), 4);
    assert_int_equal(PD_ZeroCopyTensorDataType(out), PD_FLOAT32);
    assert_true(PD_ZeroCopyTensorGetFloat(out, sums, 4));
    assert_true(sums[1] == 8);
    assert_false(PD_ZeroCopyTensorGetFloat(out, sums, 3));
    assert_false(PD_ZeroCopyTensorGetInt64(out, (int64_t[4]){0}, 4));
    assert_false(PD_ZeroCopyTensorReshape(out, (int[]){-1}, 1));
    PD_SetZeroCopyInput(predictor, ids); /* which clears the LoD */
    PD_ZeroCopyRun(predictor);
    assert_contains(PD_PredictorLastError(predictor), "LoD");
    int32_t wide = 0;
    uint8_t narrow = 0;
    assert_true(PD_ZeroCopyTensorSetInt32(out, &(int32_t){7}, 1));
    assert_true(PD_ZeroCopyTensorGetInt32(out, &wide, 1));
    assert_int_equal(wide, 7);
    assert_true(PD_ZeroCopyTensorSetUint8(out, &(uint8_t){8}, 1));
    assert_true(PD_ZeroCopyTensorGetUint8(out, &narrow, 1));
    assert_int_equal(narrow, 8);
    assert_false(PD_ZeroCopyTensorSetFloat(out, sums, SIZE_MAX));
    PD_DeleteZeroCopyTensor(ids);
    PD_DeleteZeroCopyTensor(out);
    PD_DeletePredictor(predictor);
}

TEST(buffers_own_or_borrow)
{
    PD_PaddleBuf *buffer = PD_NewPaddleBuf();
    PD_Tensor *tensor = PD_NewPaddleTensor();
    char mine[4];
    assert_true(PD_PaddleBufEmpty(buffer));
    PD_PaddleBufResize(buffer, 8);
    PD_PaddleBufResize(buffer, 2);
    memset(PD_PaddleBufData(buffer), 1, 8);
    for (int borrowed = 0; borrowed < 2; borrowed++) {
        PD_SetPaddleTensorData(tensor, buffer);
        PD_PaddleBuf *copy = PD_GetPaddleTensorData(tensor);
        assert_int_equal(PD_PaddleBufLength(copy), borrowed ? 4 : 8);
        assert_int_equal(PD_PaddleBufData(copy) == PD_PaddleBufData(buffer), borrowed);
        PD_DeletePaddleBuf(copy);
        PD_PaddleBufReset(buffer, mine, sizeof mine);
        PD_PaddleBufResize(buffer, 99);
    }
    PD_SetPaddleTensorDType(tensor, PD_UINT8);
    PD_SetPaddleTensorDType(tensor, PD_UNKDTYPE);
    assert_int_equal(PD_GetPaddleTensorDType(tensor), PD_UINT8);
    PD_DeletePaddleBuf(buffer);
    PD_DeletePaddleTensor(tensor);
}

TEST(one_call_runs)
{
    PD_AnalysisConfig *config = config_of(MODEL("linear"), NULL);
    PD_Tensor *input = PD_NewPaddleTensor(), *output;
    PD_PaddleBuf *buffer = PD_NewPaddleBuf();
    int shape[] = {1, 2}, count, rank;
    PD_PaddleBufReset(buffer, (void *)linear_in, sizeof linear_in);
    PD_SetPaddleTensorName(input, "any");
    PD_SetPaddleTensorShape(input, shape, 2);
    PD_SetPaddleTensorData(input, buffer);
    PD_DeletePaddleBuf(buffer);
    assert_true(PD_PredictorRun(config, input, 1, &output, &count, 0));
    assert_int_equal(count, 1);
    buffer = PD_GetPaddleTensorData(output);
    assert_memory_equal(PD_PaddleBufData(buffer), linear_out, sizeof linear_out);
    assert_int_equal(PD_GetPaddleTensorShape(output, &rank)[1], 3);
    assert_true(*PD_GetPaddleTensorName(output));
    PD_DeletePaddleBuf(buffer);
    PD_DeletePaddleTensor(output);
    PD_SwitchSpecifyInputNames(config, true);
    assert_false(PD_PredictorRun(config, input, 1, &output, &count, 0));
    assert_false(PD_PredictorRun(config, input, 2, &output, &count, 0));
    PD_DeletePaddleTensor(input);

    PD_ZeroCopyData data = {"x", (void *)linear_in, PD_FLOAT32, shape, 2}, *results;
    assert_false(PD_PredictorZeroCopyRun(config, &data, 0, &results, &count));
    REQUIRE(PD_PredictorZeroCopyRun(config, &data, 1, &results, &count), "the run failed");
    assert_int_equal(count, 1);
    assert_int_equal(results->shape_size, 2);
    assert_memory_equal(results->data, linear_out, sizeof linear_out);
    free(results->name), free(results->data), free(results->shape), free(results);
    PD_SetModel(config, MODEL("words"), NULL);
    assert_false(PD_PredictorZeroCopyRun(config, &data, 1, &results, &count));
    PD_DeleteAnalysisConfig(config);
}

/* Every setter, then every getter as one bit. */
static unsigned change_everything(PD_AnalysisConfig *c)
{
    PD_SwitchIrOptim(c, false), PD_SwitchUseFeedFetchOps(c, false), PD_SwitchSpecifyInputNames(c, true),
        PD_SwitchIrDebug(c, true);
    PD_EnableProfile(c), PD_EnableMemoryOptim(c), PD_EnableMKLDNN(c), PD_EnableMkldnnQuantizer(c),
        PD_EnableMkldnnBfloat16(c), PD_SetInValid(c);
    PD_SetCpuMathLibraryNumThreads(c, 3), PD_SetMkldnnCacheCapacity(c, 1), PD_SetOptimCacheDir(c, NULL),
        PD_DeletePass(c, NULL), PD_DisableGlogInfo(c);
    PD_DisableGpu(c), PD_EnableUseGpu(c, 9, 1), PD_EnableCUDNN(c), PD_EnableXpu(c, 1), PD_EnableNgraph(c),
        PD_EnableTensorRtEngine(c, 1, 1, 1, kHalf, true, true);
    const bool bits[] = {PD_SpecifyInputName(c),
                         PD_ProfileEnabled(c),
                         PD_MemoryOptimEnabled(c),
                         PD_MkldnnEnabled(c),
                         PD_MkldnnQuantizerEnabled(c),
                         PD_MkldnnBfloat16Enabled(c),
                         PD_CpuMathLibraryNumThreads(c) == 3,
                         PD_MemoryPoolInitSizeMb(c) == 100,
                         PD_IrOptim(c),
                         PD_UseFeedFetchOpsEnabled(c),
                         PD_IsValid(c),
                         PD_UseGpu(c),
                         PD_GpuDeviceId(c),
                         PD_FractionOfGpuMemoryForPool(c) != 0,
                         PD_CudnnEnabled(c),
                         PD_UseXpu(c),
                         PD_XpuDeviceId(c),
                         PD_NgraphEnabled(c),
                         PD_TensorrtEngineEnabled(c)};
    unsigned packed = 0;
    for (size_t i = 0; i < CR_COUNT(bits); i++)
        packed |= (unsigned)bits[i] << i;
    return packed;
}

TEST(switches_are_recorded_or_declined_and_the_model_still_runs)
{
    PD_AnalysisConfig *config = config_of(MODEL("linear"), NULL);
    assert_true(PD_IrOptim(config));
    assert_true(PD_UseFeedFetchOpsEnabled(config));
    assert_true(PD_IsValid(config));
    assert_int_equal(PD_CpuMathLibraryNumThreads(config), 1);
    assert_int_equal(change_everything(config), 0xff);
    PD_Predictor *predictor = predictor_of(config);
    PD_ZeroCopyTensor input = linear_input();
    PD_SetZeroCopyInput(predictor, &input);
    assert_linear_output(predictor);
    PD_DeletePredictor(predictor);
}

TEST(null_handles_are_accepted)
{
    assert_int_equal(change_everything(NULL), 0);
    PD_SetModel(NULL, "a", "b"), PD_SetModel(NULL, NULL, NULL), PD_SetModelBuffer(NULL, NULL, 1, NULL, 1),
        PD_DeleteAnalysisConfig(NULL);
    PD_InitZeroCopyTensor(NULL), PD_DeleteZeroCopyTensor(NULL), PD_SetZeroCopyInput(NULL, NULL), PD_ZeroCopyRun(NULL),
        PD_GetZeroCopyOutput(NULL, NULL);
    PD_PaddleBufResize(NULL, 1), PD_PaddleBufReset(NULL, NULL, 1), PD_DeletePaddleBuf(NULL),
        PD_DeletePaddleTensor(NULL), PD_DeletePredictor(NULL);
    PD_SetPaddleTensorName(NULL, NULL), PD_SetPaddleTensorDType(NULL, 0), PD_SetPaddleTensorShape(NULL, NULL, 1),
        PD_SetPaddleTensorData(NULL, NULL);
    assert_null(PD_NewPredictor(NULL));
    assert_false(PD_GetInputNum(NULL));
    assert_false(PD_GetOutputNum(NULL));
    assert_null(PD_GetInputName(NULL, 0));
    assert_null(PD_GetOutputName(NULL, 0));
    assert_false(*PD_ModelDir(NULL));
    assert_null(PD_PaddleBufData(NULL));
    assert_null(PD_GetPaddleTensorName(NULL));
    assert_null(PD_GetPaddleTensorShape(NULL, NULL));
    assert_null(PD_GetPaddleTensorData(NULL));
    assert_false(PD_PredictorRun(NULL, NULL, 1, NULL, NULL, 0));
    assert_false(PD_PredictorZeroCopyRun(NULL, NULL, 1, NULL, NULL));
    assert_false(PD_ZeroCopyTensorRename(NULL, NULL));
    assert_false(PD_ZeroCopyTensorSetFloat(NULL, NULL, 0));
    assert_false(PD_ZeroCopyTensorGetFloat(NULL, NULL, 0));
}

RUN_TESTS(T(the_structs_have_paddles_layout), T(a_model_is_found_by_folder_files_or_buffers),
          T(a_failed_input_fails_the_run_and_empties_the_outputs), T(the_helpers_carry_sequences),
          T(buffers_own_or_borrow), T(one_call_runs), T(switches_are_recorded_or_declined_and_the_model_still_runs),
          T(null_handles_are_accepted), T(the_switch_for_precision_overrides_the_variable))
