/* A client of paddle_c_api.h that checks nothing until the run, with each allocation refused in turn. */
#include "paddle_c_api.h"
#include "reliability/starvation.h"

static bool predicts(const void *context)
{
    const bool *binds = context;
    PD_AnalysisConfig *config = PD_NewAnalysisConfig();
    PD_SetModel(config, FIXTURES "/models/linear", NULL);
    PD_Predictor *predictor = PD_NewPredictor(config);
    PD_ZeroCopyTensor *input = PD_NewZeroCopyTensor(), *output = PD_NewZeroCopyTensor();
    PD_ZeroCopyTensorRename(input, "x");
    PD_ZeroCopyTensorReshape(input, (int[]){1, 2}, 2);
    PD_ZeroCopyTensorSetFloat(input, (float[]){1, 1}, 2);
    PD_ZeroCopyTensorRename(output, "fetch_name_0");
    if (*binds) {
        PD_BindZeroCopyInput(predictor, input);
        PD_BindZeroCopyOutput(predictor, output);
        PD_ZeroCopyRun(predictor);
    } else {
        PD_SetZeroCopyInput(predictor, input);
        PD_ZeroCopyRun(predictor);
        PD_GetZeroCopyOutput(predictor, output);
    }
    float y[3] = {0};
    const bool ran = PD_ZeroCopyTensorGetFloat(output, y, 3);
    if (ran)
        assert_memory_equal(y, ((float[]){15, 27, 39}), sizeof y);
    PD_DeleteZeroCopyTensor(input);
    PD_DeleteZeroCopyTensor(output);
    PD_DeletePredictor(predictor);
    PD_DeleteAnalysisConfig(config);
    return ran;
}

TEST(paddles_older_api)
{
    starve("paddle_c_api.h", predicts, &(bool){false}, 0);
    starve("bound tensors", predicts, &(bool){true}, 0);
}

RUN_TESTS(T(paddles_older_api))
