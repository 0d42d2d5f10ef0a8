/* A run's result depends on its inputs alone: not on what failed before it, and not on where those inputs lie. */
#include "exec/session.h"
#include "support/program.h"

enum { LIMIT = 3 << 20, CHANNELS = 4 };

/* Two segments, so that memory is held in the arena, in values between the segments and in outputs. `index` sizes one
 * output, and can be out of range. */
static coracle_model *open_network(void)
{
    const char *dims = "-1,4,-1,-1", *wide = "-1,24,-1,-1";
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", "f32", dims), index = program_input(&p, "index", "i64", "-1");
    const int widened = program_op(&p, "conv2d", OPERANDS(x, program_weight(&p, 0.2f, "24,4,1,1")), wide, "");
    const int mixed = program_op(&p, "conv2d", OPERANDS(widened, program_weight(&p, 0.2f, "4,24,3,3")), dims, "");
    const int picked = program_op(&p, "gather", OPERANDS(mixed, index, program_ints(&p, "1")), "-1,-1,-1,-1", "");
    const int positive =
        program_op(&p, "nonzero", OPERANDS(program_op(&p, "relu", OPERANDS(mixed), dims, "")), "-1,4", "");
    program_fetch(&p, mixed);
    program_fetch(&p, program_op(&p, "softmax", OPERANDS(picked), "-1,-1,-1,-1", ""));
    program_fetch(&p, positive);
    program_end(&p);
    const coracle_options options = {sizeof options, .threads = 1, .memory_limit = LIMIT};
    coracle_error error;
    coracle_model *model = coracle_model_open_memory(p.files, 2, &options, &error);
    REQUIRE(model, "%s", error.message);
    program_free(&p);
    return model;
}

typedef enum { SOUND, WRONG_TYPE, MISSPELT, MISSING, TOO_SMALL, BAD_INDEX, FAR_TOO_LARGE, CANCELLED, FLAW_COUNT } flaw;

typedef struct {
    coracle_tensor inputs[2];
    size_t count;
    bool cancelled;
} request;

/* Even a sound one may pass the limit, at any of the places where memory is taken. */
static request random_request(flaw kind)
{
    const int64_t side = kind == TOO_SMALL ? 2 : kind == FAR_TOO_LARGE ? random_int(200, 400) : random_int(3, 130);
    const int64_t picks = PICK(1, 2, 8, 40, 300), elements = CHANNELS * side * side;
    int64_t *indices = calloc((size_t)picks, sizeof *indices);
    indices[0] = kind == BAD_INDEX ? CHANNELS : 1;
    return (request){{{kind == MISSPELT ? "y" : "x",
                       kind == WRONG_TYPE ? CORACLE_INT32 : CORACLE_FLOAT32,
                       4,
                       {1, CHANNELS, side, side},
                       random_floats(elements),
                       .size = (size_t)elements * sizeof(float)},
                      {NULL, CORACLE_INT64, 1, {picks}, indices, .size = (size_t)picks * sizeof *indices}},
                     kind == MISSING ? 1 : 2,
                     kind == CANCELLED};
}

static coracle_status submit(coracle_session *session, const request *r, coracle_error *error)
{
    *error = (coracle_error){0};
    coracle_session_set_cancelled(session, r->cancelled);
    return coracle_session_run(session, r->inputs, r->count, error);
}

static void assert_same_outputs(const coracle_session *got, const coracle_session *want)
{
    for (size_t i = 0; coracle_session_output(want, i); i++) {
        const coracle_tensor *a = coracle_session_output(got, i), *b = coracle_session_output(want, i);
        assert_non_null(a);
        assert_int_equal(a->size, b->size);
        assert_memory_equal(a->data, b->data, a->size);
    }
}

TEST(every_run_behaves_as_in_a_new_session)
{
    coracle_model *model = open_network();
    coracle_session *used = coracle_session_create(model, NULL);
    int outcomes[CORACLE_DEVICE_ERROR + 1] = {0};
    for (int seed = 1; seed <= 300; seed++) {
        random_seed((uint64_t)seed);
        const request r = random_request(random_int(0, 1) ? SOUND : (flaw)random_int(1, FLAW_COUNT - 1));
        coracle_session *fresh = coracle_session_create(model, NULL);
        coracle_error got, want;
        const coracle_status status = submit(fresh, &r, &want);
        REQUIRE(submit(used, &r, &got) == status, "seed %d: \"%s\", and a new session says \"%s\"", seed, got.message,
                want.message);
        assert_string_equal(got.message, want.message);
        assert_same_outputs(used, fresh);
        outcomes[status]++;
        coracle_session_destroy(fresh);
        free((void *)r.inputs[0].data);
        free((void *)r.inputs[1].data);
    }
    const coracle_status kinds[] = {CORACLE_OK, CORACLE_BAD_INPUT, CORACLE_OUT_OF_MEMORY, CORACLE_CANCELLED};
    for (size_t i = 0; i < CR_COUNT(kinds); i++)
        assert_in_range(outcomes[kinds[i]], 10, 300);
    coracle_session_destroy(used);
    coracle_model_close(model);
}

TEST(a_refused_run_keeps_no_memory)
{
    coracle_model *model = open_network();
    coracle_session *session = coracle_session_create(model, NULL);
    const request r = random_request(FAR_TOO_LARGE);
    assert_int_equal(submit(session, &r, &(coracle_error){0}), CORACLE_OUT_OF_MEMORY);
    assert_int_equal(coracle_session_trim(session), 0);
    free((void *)r.inputs[0].data);
    free((void *)r.inputs[1].data);
    coracle_session_destroy(session);
    coracle_model_close(model);
}

/* (a, b) -> (concat(b reversed, a), a): the first output grows, and the second is an input passed through. */
static coracle_model *open_decoder(void)
{
    program p;
    program_begin(&p);
    const int a = program_input(&p, "a", "f32", "-1"), b = program_input(&p, "b", "f32", "-1");
    const int reversed = program_op(&p, "flip", OPERANDS(b), "-1", "axis=[0]");
    program_fetch(&p, program_op(&p, "concat", OPERANDS(reversed, a, program_ints(&p, "0")), "-1", ""));
    program_fetch(&p, a);
    program_end(&p);
    coracle_model *model = coracle_model_open_memory(p.files, 2, NULL, NULL);
    program_free(&p);
    return model;
}

TEST(outputs_can_be_fed_back)
{
    coracle_model *model = open_decoder();
    coracle_session *fed = coracle_session_create(model, NULL), *other = coracle_session_create(model, NULL);
    const float start[] = {1, 2, 3};
    const coracle_lod_level level = {(const size_t[]){0, 1, 3}, 3};
    coracle_tensor inputs[2] = {{NULL, CORACLE_FLOAT32, 1, {3}, start, sizeof start, &level, 1},
                                {NULL, CORACLE_FLOAT32, 1, {2}, start, .size = 2 * sizeof *start}};
    assert_int_equal(coracle_session_run(fed, inputs, 2, NULL), CORACLE_OK);
    for (int round = 0; round < 16; round++) {
        const size_t first = round % 3 == 0 ? 1 : 0;
        inputs[0] = *coracle_session_output(fed, first);
        inputs[1] = *coracle_session_output(fed, 1 - first);
        assert_int_equal(coracle_session_run(other, inputs, 2, NULL), CORACLE_OK);
        assert_int_equal(coracle_session_run(fed, inputs, 2, NULL), CORACLE_OK);
        assert_same_outputs(fed, other);
        assert_int_equal(coracle_session_output(fed, 1)->lod_levels, coracle_session_output(other, 1)->lod_levels);
    }

    coracle_error error;
    inputs[0] = inputs[1] = *coracle_session_output(fed, 0);
    inputs[1].name = "out7";
    assert_int_equal(coracle_session_run(fed, inputs, 2, &error), CORACLE_BAD_INPUT);
    assert_contains(error.message, "no input \"out7\"");
    coracle_session_destroy(fed);
    coracle_session_destroy(other);
    coracle_model_close(model);
}

RUN_TESTS(T(every_run_behaves_as_in_a_new_session), T(a_refused_run_keeps_no_memory), T(outputs_can_be_fed_back))
