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

static void request_sentences(PD_Predictor *predictor, PD_ZeroCopyTensor *ids, int words)
{
    int64_t *elements = PD_ZeroCopyTensorMutableDataInt64(ids, (size_t)words);
    for (int i = 0; i < words; i++)
        elements[i] = i % 3;
    PD_ZeroCopyTensorReshape(ids, (int[]){words, 1}, 2);
    PD_ZeroCopyTensorSetLod(ids, (size_t[]){0, 1, (size_t)words}, 3);
    PD_ZeroCopyRun(predictor);
    assert_null(PD_PredictorLastError(predictor));
}

TEST(a_steady_request_on_bound_tensors_allocates_nothing)
{
    stop_refusing();
    PD_AnalysisConfig *config = PD_NewAnalysisConfig();
    PD_SetModel(config, FIXTURES "/models/words", NULL);
    PD_Predictor *predictor = PD_NewPredictor(config);
    PD_ZeroCopyTensor ids = {.name = "ids"}, vectors = {.name = (char *)PD_GetOutputName(predictor, 0)};
    assert_true(PD_BindZeroCopyInput(predictor, &ids));
    assert_true(PD_BindZeroCopyOutput(predictor, &vectors));
    const int64_t at_start = count_requests();
    request_sentences(predictor, &ids, 100);
    const int64_t after_largest = count_requests();
    assert_true(after_largest > at_start);
    for (int words = 100; words > 1; words -= 7) {
        request_sentences(predictor, &ids, words);
        assert_int_equal(PD_ZeroCopyTensorElementCount(&vectors), 2 * words);
    }
    assert_int_equal(count_requests(), after_largest);
    PD_DeletePredictor(predictor);
    PD_DeleteAnalysisConfig(config);
    PD_DestroyZeroCopyTensor(&ids);
    PD_DestroyZeroCopyTensor(&vectors);
}

RUN_TESTS(T(paddles_older_api), T(a_steady_request_on_bound_tensors_allocates_nothing))
