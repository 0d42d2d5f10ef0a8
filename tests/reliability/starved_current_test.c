/* A client of pd_inference_api.h that checks nothing until the run, with each allocation refused in turn. */
#include "pd_inference_api.h"
#include "reliability/starvation.h"

static bool predicts(const void *context)
{
    (void)context;
    PD_Config *config = PD_ConfigCreate();
    PD_ConfigSetModelDir(config, FIXTURES "/models/linear");
    PD_ConfigSetCpuMathLibraryNumThreads(config, 2);
    PD_CstrDestroy(PD_ConfigSummary(config));
    PD_Predictor *source = PD_PredictorCreate(config), *predictor = PD_PredictorClone(source);
    PD_OneDimArrayCstrDestroy(PD_PredictorGetInputNames(predictor));
    PD_IOInfosDestroy(PD_PredictorGetOutputInfos(predictor));
    PD_Tensor *input = PD_PredictorGetInputHandle(predictor, "x"),
              *output = PD_PredictorGetOutputHandle(predictor, "fetch_name_0");
    PD_TensorReshape(input, 2, (int32_t[]){1, 2});
    PD_TensorCopyFromCpuFloat(input, (float[]){1, 1});
    PD_TensorSetLod(input,
                    &(PD_TwoDimArraySize){1, (PD_OneDimArraySize *[]){&(PD_OneDimArraySize){2, (size_t[]){0, 1}}}});
    const bool ran = PD_PredictorRun(predictor);
    assert_true(ran == !PD_PredictorGetLastError(predictor));
    PD_OneDimArrayInt32Destroy(PD_TensorGetShape(output));
    PD_TwoDimArraySizeDestroy(PD_TensorGetLod(output));
    if (ran && output) {
        float y[3] = {0};
        PD_TensorCopyToCpuFloat(output, y);
        assert_memory_equal(y, ((float[]){15, 27, 39}), sizeof y);
    }
    PD_TensorDestroy(input);
    PD_TensorDestroy(output);
    PD_PredictorDestroy(predictor);
    PD_PredictorDestroy(source);
    PD_ConfigDestroy(config);
    return ran;
}

TEST(paddles_current_api)
{
    starve("pd_inference_api.h", predicts, NULL, 0);
}

RUN_TESTS(T(paddles_current_api))
