/* PD_ZeroCopyTensors that are bound to a predictor, and pointers to their elements. */
#include "paddle_c_api.h"
#include "support/program.h"

#define MODEL(name) FIXTURES "/models/" name

/* From witness.c, since pd_kernel.h and paddle_c_api.h cannot share a file: where the operator "witness" last found its
 * two inputs. */
extern const void *witnessed[2];

static PD_Predictor *predictor_of(PD_AnalysisConfig *config)
{
    PD_Predictor *predictor = PD_NewPredictor(config);
    PD_DeleteAnalysisConfig(config);
    REQUIRE(predictor, "%s", PD_PredictorLastError(NULL));
    return predictor;
}

static PD_Predictor *predictor_in(const char *folder)
{
    PD_AnalysisConfig *config = PD_NewAnalysisConfig();
    PD_SetModel(config, folder, NULL);
    return predictor_of(config);
}

/* Ends and frees the program. */
static PD_Predictor *predictor_for(program *p)
{
    program_end(p);
    PD_AnalysisConfig *config = PD_NewAnalysisConfig();
    PD_SetModelBuffer(config, p->files[0].data, p->files[0].size, p->files[1].data, p->files[1].size);
    program_free(p);
    return predictor_of(config);
}

static PD_ZeroCopyTensor named(const char *name)
{
    return (PD_ZeroCopyTensor){.name = (char *)name};
}

static void run(PD_Predictor *predictor)
{
    PD_ZeroCopyRun(predictor);
    REQUIRE(!PD_PredictorLastError(predictor), "%s", PD_PredictorLastError(predictor));
}

static void assert_run_fails(PD_Predictor *predictor, const char *part)
{
    PD_ZeroCopyRun(predictor);
    assert_contains(PD_PredictorLastError(predictor), part);
}

/* Makes it a vector of -1, first, first + 1 and so on. */
static float *fill(PD_ZeroCopyTensor *tensor, int count, float first)
{
    float *elements = PD_ZeroCopyTensorMutableDataFloat(tensor, (size_t)count);
    assert_true(PD_ZeroCopyTensorReshape(tensor, &count, 1));
    for (int i = 0; i < count; i++)
        elements[i] = i == 0 ? -1 : first + (float)i - 1;
    return elements;
}

TEST(an_empty_tensor_is_not_read_past_its_memory)
{
    PD_Predictor *predictor = predictor_in(MODEL("linear"));
    PD_ZeroCopyTensor x = named("x");
    assert_true(PD_BindZeroCopyInput(predictor, &x));
    PD_ZeroCopyRun(predictor);
    assert_contains(PD_PredictorLastError(predictor), "input \"x\" is bound to a tensor that has not been filled");

    assert_true(PD_ZeroCopyTensorSetFloat(&x, (float[]){1, 1}, 2));
    assert_true(PD_ZeroCopyTensorSetFloat(&x, (float[]){0}, 0));
    assert_true(PD_ZeroCopyTensorReshape(&x, (int[]){1 << 20, 2}, 2));
    PD_SetZeroCopyInput(predictor, &x);
    assert_contains(PD_PredictorLastError(predictor), "input \"x\"");
    PD_DeletePredictor(predictor);
    PD_DestroyZeroCopyTensor(&x);
}

TEST(operators_read_and_write_bound_tensors_at_their_own_addresses)
{
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", "f32", "-1"), positive = program_op(&p, "relu", OPERANDS(x), "-1", "");
    program_fetch(&p, positive);
    program_fetch(&p, program_op(&p, "witness", OPERANDS(x, positive), "-1", ""));
    PD_Predictor *predictor = predictor_for(&p);
    PD_ZeroCopyTensor input = named("x"), output = named("out0");
    assert_true(PD_BindZeroCopyInput(predictor, &input));
    assert_true(PD_BindZeroCopyOutput(predictor, &output));
    const struct {
        int count;
        bool fits;
    } rounds[] = {{100, false}, {100, true}, {7, true}, {5000, false}, {5000, true}};
    for (size_t i = 0; i < CR_COUNT(rounds); i++) {
        const float *written = fill(&input, rounds[i].count, (float)i);
        run(predictor);
        size_t count;
        const float *read = PD_ZeroCopyTensorDataFloat(&output, &count);
        assert_ptr_equal(witnessed[0], written);
        assert_int_equal(witnessed[1] == read, rounds[i].fits);
        assert_int_equal(count, rounds[i].count);
        assert_memory_equal(read, ((float[]){0, (float)i}), 2 * sizeof(float));
    }
    PD_SetZeroCopyInput(predictor, &input);
    run(predictor);
    assert_ptr_not_equal(witnessed[0], input.data.data);
    PD_DeletePredictor(predictor);
    PD_DestroyZeroCopyTensor(&input);
    PD_DestroyZeroCopyTensor(&output);
}

TEST(bound_tensors_carry_sequences)
{
    PD_Predictor *source = predictor_in(MODEL("words")), *predictor = PD_ClonePredictor(source);
    PD_DeletePredictor(source);
    PD_ZeroCopyTensor ids = named("ids"), rows = named(PD_GetOutputName(predictor, 0));
    const size_t offsets[] = {0, 2, 3};
    memcpy(PD_ZeroCopyTensorMutableDataInt64(&ids, 3), (int64_t[]){2, 1, 0}, 3 * sizeof(int64_t));
    assert_true(PD_ZeroCopyTensorReshape(&ids, (int[]){3, 1}, 2));
    assert_true(PD_ZeroCopyTensorSetLod(&ids, offsets, 3));
    assert_true(PD_BindZeroCopyInput(predictor, &ids));
    assert_true(PD_BindZeroCopyOutput(predictor, &rows));
    run(predictor);
    size_t count;
    assert_memory_equal(PD_ZeroCopyTensorLod(&rows, &count), offsets, sizeof offsets);
    assert_int_equal(count, 3);
    assert_true(PD_ZeroCopyTensorDataFloat(&rows, NULL)[1] == 5);
    assert_true(PD_ZeroCopyTensorSetLod(&ids, NULL, 0));
    assert_run_fails(predictor, "LoD");
    assert_null(PD_ZeroCopyTensorDataFloat(&rows, &count));
    assert_int_equal(count + rows.lod.length, 0);
    assert_false(PD_ZeroCopyTensorGetFloat(&rows, (float[6]){0}, 6));
    PD_DeletePredictor(predictor);
    PD_DestroyZeroCopyTensor(&ids);
    PD_DestroyZeroCopyTensor(&rows);
}

TEST(pointers_are_typed_and_null_only_on_failure)
{
    PD_ZeroCopyTensor t = {0};
    size_t count = 9;
    assert_null(PD_ZeroCopyTensorDataFloat(&t, &count));
    assert_true(PD_ZeroCopyTensorReshape(&t, (int[]){0, 3}, 2));
    assert_non_null(PD_ZeroCopyTensorMutableDataUint8(&t, 0));
    assert_non_null(PD_ZeroCopyTensorDataUint8(&t, &count));
    assert_true(PD_ZeroCopyTensorGetUint8(&t, NULL, 0));
    int32_t *elements = PD_ZeroCopyTensorMutableDataInt32(&t, 4);
    elements[1] = 7;
    assert_ptr_equal(PD_ZeroCopyTensorMutableDataInt32(&t, 2), elements);
    assert_null(PD_ZeroCopyTensorMutableDataInt64(&t, SIZE_MAX / 4));
    assert_null(PD_ZeroCopyTensorDataInt64(&t, NULL));
    assert_int_equal(PD_ZeroCopyTensorDataInt32(&t, &count)[1], 7);
    assert_int_equal(count, 2);
    assert_false(PD_ZeroCopyTensorSetLod(&t, NULL, 1) || PD_ZeroCopyTensorSetLod(&t, &count, SIZE_MAX / 4));
    PD_DestroyZeroCopyTensor(&t);
    assert_null(PD_ZeroCopyTensorMutableDataFloat(NULL, 1));
    assert_null(PD_ZeroCopyTensorLod(NULL, NULL));
    assert_null(PD_ClonePredictor(NULL));
    assert_false(PD_BindZeroCopyInput(NULL, &t) || PD_BindZeroCopyOutput(NULL, &t));
    PD_UnbindZeroCopyTensor(NULL, NULL);
}

/* out0 = x + y; out1 = 2 * out0; out2 = x. */
static PD_Predictor *adder(void)
{
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", "f32", "-1"), y = program_input(&p, "y", "f32", "-1");
    const int sum = program_op(&p, "add", OPERANDS(x, y), "-1", "");
    program_fetch(&p, sum);
    program_fetch(&p, program_op(&p, "add", OPERANDS(sum, sum), "-1", ""));
    program_fetch(&p, x);
    return predictor_for(&p);
}

TEST(a_failed_input_is_forgotten_once_that_input_is_set)
{
    PD_Predictor *predictor = adder();
    PD_ZeroCopyTensor x = named("x"), y = named("y");
    fill(&x, 2, 1);
    fill(&y, 2, 1);
    PD_ZeroCopyTensor bad = x, unknown = x;
    bad.dtype = PD_INT32;
    unknown.name = "z";
    PD_SetZeroCopyInput(predictor, &bad);
    PD_SetZeroCopyInput(predictor, &x);
    PD_SetZeroCopyInput(predictor, &y);
    run(predictor);
    PD_SetZeroCopyInput(predictor, &bad);
    PD_SetZeroCopyInput(predictor, &y);
    assert_run_fails(predictor, "input \"x\": its type is int32");
    PD_SetZeroCopyInput(predictor, &unknown);
    PD_SetZeroCopyInput(predictor, &x);
    assert_run_fails(predictor, "\"z\"");
    PD_SetZeroCopyInput(predictor, &unknown);
    PD_SetZeroCopyInput(predictor, &x);
    PD_BindZeroCopyInput(predictor, &y);
    run(predictor);
    PD_DeletePredictor(predictor);
    PD_DestroyZeroCopyTensor(&x);
    PD_DestroyZeroCopyTensor(&y);
}

TEST(one_tensor_can_be_a_state_that_each_run_updates)
{
    PD_Predictor *predictor = adder();
    PD_ZeroCopyTensor total = named("x"), step = named("y");
    fill(&total, 2, 0);
    fill(&step, 2, 5);
    assert_true(PD_BindZeroCopyInput(predictor, &total));
    assert_true(PD_BindZeroCopyInput(predictor, &step));
    assert_false(PD_BindZeroCopyOutput(predictor, &total));
    assert_contains(PD_PredictorLastError(predictor), "no output \"x\"");
    total.name = "out0";
    assert_true(PD_BindZeroCopyOutput(predictor, &total));
    total.name = "out1";
    assert_false(PD_BindZeroCopyOutput(predictor, &total));
    for (int i = 0; i < 3; i++)
        run(predictor);
    assert_true(PD_ZeroCopyTensorDataFloat(&total, NULL)[1] == 15);
    step.data.length = 0;
    assert_run_fails(predictor, "needs 8 bytes, and it has 0");
    PD_UnbindZeroCopyTensor(predictor, &total);
    assert_run_fails(predictor, "\"x\" has not been set");
    PD_DeletePredictor(predictor);
    PD_DestroyZeroCopyTensor(&total);
    PD_DestroyZeroCopyTensor(&step);
}

/* ---- Calls in random order, beside a model of what they should do ---- */

enum { INPUTS = 2, OUTPUTS = 3, TENSORS = 6 };

/* A vector as `fill` makes it has `count` and `second`. A count of 0 stands for no value. */
typedef struct {
    int count;
    float second;
} summary;

typedef struct {
    PD_Predictor *predictor;
    PD_ZeroCopyTensor *tensors[TENSORS], *bound[INPUTS + OUTPUTS];
    summary copied[INPUTS], outputs[OUTPUTS];
    bool failed[INPUTS], taken[OUTPUTS];
    int good_runs;
} world;

static summary summarise(const PD_ZeroCopyTensor *tensor)
{
    const int count = (int)PD_ZeroCopyTensorElementCount(tensor);
    return (summary){count, count ? PD_ZeroCopyTensorDataFloat(tensor, NULL)[1] : 0};
}

static void assert_holds(const PD_ZeroCopyTensor *tensor, summary want)
{
    const summary got = summarise(tensor);
    REQUIRE(got.count == want.count && got.second == want.second, "got %d of %g, want %d of %g", got.count, got.second,
            want.count, want.second);
}

static void rebind(world *w, int port, PD_ZeroCopyTensor *tensor)
{
    if (port < INPUTS)
        w->copied[port].count = 0;
    else if (w->taken[port - INPUTS] && w->bound[port] != tensor)
        w->outputs[port - INPUTS] = (summary){0};
    w->bound[port] = tensor;
}

static void check_run(world *w)
{
    summary in[INPUTS];
    for (int i = 0; i < INPUTS; i++)
        in[i] = w->bound[i] ? summarise(w->bound[i]) : w->copied[i];
    const bool good = in[0].count > 0 && in[0].count == in[1].count && !w->failed[0] && !w->failed[1];
    const float sum = in[0].second + in[1].second, seconds[OUTPUTS] = {sum, 2 * sum, in[0].second};
    PD_ZeroCopyRun(w->predictor);
    assert_int_equal(PD_PredictorLastError(w->predictor) == NULL, good);
    w->good_runs += good;
    w->failed[0] = w->failed[1] = false;
    for (int i = 0; i < OUTPUTS; i++) {
        w->outputs[i] = good ? (summary){in[0].count, seconds[i]} : (summary){0};
        w->taken[i] = w->bound[INPUTS + i] != NULL;
        if (w->taken[i])
            assert_holds(w->bound[INPUTS + i], w->outputs[i]);
    }
}

static void make_random_call(world *w)
{
    static const char *const names[] = {"x", "y", "out0", "out1", "out2"};
    const int port = random_int(0, INPUTS + OUTPUTS - 1), which = random_int(0, TENSORS - 1), call = random_int(0, 19);
    PD_ZeroCopyTensor *tensor = w->tensors[which];
    PD_ZeroCopyTensorRename(tensor, names[port]);
    if (call < 6) {
        fill(tensor, PICK(2, 40000, 40000), (float)random_int(0, 99));
    } else if (call < 10) {
        check_run(w);
    } else if (call < 14 && port < INPUTS) {
        assert_true(PD_BindZeroCopyInput(w->predictor, tensor));
        rebind(w, port, tensor);
        w->failed[port] = false;
    } else if (call < 12) {
        if (PD_BindZeroCopyOutput(w->predictor, tensor))
            rebind(w, port, tensor);
    } else if (call < 18 && port < INPUTS) {
        PD_SetZeroCopyInput(w->predictor, tensor);
        w->failed[port] = summarise(tensor).count == 0;
        if (!w->failed[port]) {
            w->bound[port] = NULL;
            w->copied[port] = summarise(tensor);
        }
    } else if (call < 18) {
        const bool in_its_tensor = w->taken[port - INPUTS] && w->outputs[port - INPUTS].count > 0;
        const summary want = in_its_tensor ? summarise(w->bound[port]) : w->outputs[port - INPUTS];
        PD_GetZeroCopyOutput(w->predictor, tensor);
        assert_holds(tensor, want);
    } else if (call == 18) {
        PD_UnbindZeroCopyTensor(w->predictor, tensor);
        for (int i = 0; i < INPUTS + OUTPUTS; i++)
            if (w->bound[i] == tensor)
                rebind(w, i, NULL);
        PD_DeleteZeroCopyTensor(tensor);
        w->tensors[which] = PD_NewZeroCopyTensor();
    } else if (port > 0) {
        PD_DestroyZeroCopyTensor(tensor); /* while it may be bound */
    } else {
        PD_Predictor *clone = PD_ClonePredictor(w->predictor);
        PD_DeletePredictor(w->predictor);
        world fresh = {clone, .good_runs = w->good_runs};
        memcpy(fresh.tensors, w->tensors, sizeof fresh.tensors);
        *w = fresh;
    }
}

TEST(calls_in_random_order)
{
    world w = {.predictor = adder()};
    for (int i = 0; i < TENSORS; i++)
        w.tensors[i] = PD_NewZeroCopyTensor();
    for (int i = 0; i < 6000; i++)
        make_random_call(&w);
    assert_true(w.good_runs > 100);
    for (int i = 0; i < TENSORS; i++)
        PD_DeleteZeroCopyTensor(w.tensors[i]);
    PD_DeletePredictor(w.predictor);
}

RUN_TESTS(T(operators_read_and_write_bound_tensors_at_their_own_addresses), T(bound_tensors_carry_sequences),
          T(pointers_are_typed_and_null_only_on_failure), T(a_failed_input_is_forgotten_once_that_input_is_set),
          T(one_tensor_can_be_a_state_that_each_run_updates), T(calls_in_random_order),
          T(an_empty_tensor_is_not_read_past_its_memory))
