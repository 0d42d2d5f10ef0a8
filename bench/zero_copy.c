/* The C rows of zero_copy.py, which has the method and the format:  bench_zero_copy MODEL ELEMENTS ROUNDS */
#include <coracle.h>
#include <paddle_c_api.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    PD_Predictor *predictor;
    PD_ZeroCopyTensor input, output;
} caller;

static void require(bool condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "%s\n", message);
        exit(EXIT_FAILURE);
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void open_caller(caller *c, const char *folder, int count)
{
    PD_AnalysisConfig *config = PD_NewAnalysisConfig();
    PD_SetModel(config, folder, NULL);
    *c = (caller){.predictor = PD_NewPredictor(config)};
    PD_DeleteAnalysisConfig(config);
    require(PD_ZeroCopyTensorRename(&c->input, PD_GetInputName(c->predictor, 0)) &&
                PD_ZeroCopyTensorRename(&c->output, PD_GetOutputName(c->predictor, 0)) &&
                PD_ZeroCopyTensorReshape(&c->input, &count, 1),
            "the predictor could not be set up");
}

static void close_caller(caller *c)
{
    PD_DeletePredictor(c->predictor);
    PD_DestroyZeroCopyTensor(&c->input);
    PD_DestroyZeroCopyTensor(&c->output);
}

static const float *run_bound(caller *c)
{
    PD_ZeroCopyRun(c->predictor);
    return PD_ZeroCopyTensorDataFloat(&c->output, NULL);
}

static const float *run_copying(caller *c, const float *x, float *y, size_t count)
{
    PD_ZeroCopyTensorSetFloat(&c->input, x, count);
    PD_SetZeroCopyInput(c->predictor, &c->input);
    PD_ZeroCopyRun(c->predictor);
    PD_GetZeroCopyOutput(c->predictor, &c->output);
    return PD_ZeroCopyTensorGetFloat(&c->output, y, count) ? y : NULL;
}

static double time_session(coracle_session *session, const coracle_tensor *input)
{
    coracle_error error;
    const double start = now();
    require(coracle_session_run(session, input, 1, &error) == CORACLE_OK, error.message);
    return now() - start;
}

int main(int argc, char **argv)
{
    require(argc == 4, "usage: bench_zero_copy MODEL ELEMENTS ROUNDS");
    const size_t count = strtoul(argv[2], NULL, 10), rounds = strtoul(argv[3], NULL, 10);
    coracle_error error;
    coracle_model *model =
        coracle_model_open(argv[1], &(coracle_options){sizeof(coracle_options), .threads = 1}, &error);
    coracle_session *session = model ? coracle_session_create(model, &error) : NULL;
    require(session, error.message);

    caller bound, copying;
    open_caller(&bound, argv[1], (int)count);
    open_caller(&copying, argv[1], (int)count);
    PD_BindZeroCopyInput(bound.predictor, &bound.input);
    PD_BindZeroCopyOutput(bound.predictor, &bound.output);
    float *x = PD_ZeroCopyTensorMutableDataFloat(&bound.input, count), *y = malloc(count * sizeof *y);
    require(x && y && count > 0, "there is no memory for the tensors");
    for (size_t i = 0; i < count; i++)
        x[i] = 1;
    const coracle_tensor input = {
        .dtype = CORACLE_FLOAT32, .rank = 1, .shape = {(int64_t)count}, .data = x, .size = count * sizeof *x};

    for (int copies = 0; copies < 2; copies++) {
        for (size_t round = 0; round < rounds; round++) {
            x[count - 1] = (float)round;
            const double baseline = time_session(session, &input), start = now();
            const float *result = copies ? run_copying(&copying, x, y, count) : run_bound(&bound);
            printf("%s\t%g\t%g\n", copies ? "C, copying calls" : "C, bound tensors", now() - start, baseline);
            require(result && result[count - 1] == (float)round, "the result is wrong");
        }
    }
    free(y);
    close_caller(&bound);
    close_caller(&copying);
    coracle_session_destroy(session);
    coracle_model_close(model);
    return EXIT_SUCCESS;
}
