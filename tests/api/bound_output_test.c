/* Outputs that are written into the caller's memory. */
#include "support/program.h"

enum { COUNT = 1 << 16 };

/* Outputs: relu(x) reshaped, which can be written in place; the positions of x's non-zeros, whose number depends on
 * data; and x itself. */
static coracle_session *open_session(size_t memory_limit, int outputs)
{
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", "f32", "-1"), positive = program_op(&p, "relu", OPERANDS(x), "-1", "");
    program_fetch(&p, program_op(&p, "reshape", OPERANDS(positive, program_ints(&p, "1,-1")), "1,-1", ""));
    if (outputs > 1) {
        program_fetch(&p, program_op(&p, "nonzero", OPERANDS(x), "-1,1", ""));
        program_fetch(&p, x);
    }
    program_end(&p);
    const coracle_options options = {sizeof options, .memory_limit = memory_limit};
    coracle_model *model = coracle_model_open_memory(p.files, 2, &options, NULL);
    coracle_session *session = coracle_session_create(model, NULL);
    coracle_model_close(model);
    program_free(&p);
    return session;
}

static coracle_status run_on(coracle_session *session, const float *x, int64_t count, coracle_error *error)
{
    const coracle_tensor input = {NULL, CORACLE_FLOAT32, 1, {count}, x, .size = (size_t)count * sizeof *x};
    return coracle_session_run(session, &input, 1, error);
}

static void bind_to(coracle_session *session, size_t index, void *data, size_t capacity)
{
    assert_int_equal(coracle_session_bind_output(session, index, data, capacity, CORACLE_OVERFLOW_FAILS, NULL),
                     CORACLE_OK);
}

/* The limit leaves the session no room for a tensor, so neither the input nor the output can have been copied. */
TEST(two_buffers_can_take_turns_as_input_and_output)
{
    coracle_session *session = open_session(1024, 1);
    float *buffers[] = {random_floats(COUNT), random_floats(COUNT)};
    for (int round = 0; round < 4; round++) {
        float *in = buffers[round % 2], *out = buffers[1 - round % 2];
        in[7] = -1;
        in[8] = (float)round;
        bind_to(session, 0, out, COUNT * sizeof *out);
        assert_int_equal(run_on(session, in, COUNT, NULL), CORACLE_OK);
        assert_ptr_equal(coracle_session_output(session, 0)->data, out);
        assert_int_equal(coracle_session_output(session, 0)->shape[1], COUNT);
        assert_float_equal(out[7], 0, 0);
        assert_float_equal(out[8], (float)round, 0);
    }
    bind_to(session, 0, NULL, 0);
    assert_null(coracle_session_output(session, 0));
    assert_int_equal(run_on(session, buffers[0], COUNT, NULL), CORACLE_OUT_OF_MEMORY);
    free(buffers[0]);
    free(buffers[1]);
    coracle_session_destroy(session);
}

TEST(any_output_can_be_bound_even_over_the_input)
{
    coracle_session *session = open_session(0, 3);
    float x[] = {-1, 0, 2}, same[3];
    int64_t positions[3] = {0};
    bind_to(session, 0, x, sizeof x);
    bind_to(session, 1, positions, sizeof positions);
    bind_to(session, 2, same, sizeof same);
    assert_int_equal(run_on(session, x, 3, NULL), CORACLE_OK);
    assert_memory_equal(x, ((float[]){0, 0, 2}), sizeof x);
    assert_memory_equal(positions, ((int64_t[]){0, 2, 0}), sizeof positions);
    assert_memory_equal(same, ((float[]){-1, 0, 2}), sizeof same);
    assert_int_equal(coracle_session_output(session, 1)->size, 2 * sizeof *positions);
    coracle_session_destroy(session);
}

TEST(an_output_that_does_not_fit_fails_or_stays)
{
    coracle_session *session = open_session(0, 1);
    const float x[] = {1, 2, 3};
    float out[2] = {0};
    coracle_error error;
    bind_to(session, 0, out, sizeof out);
    assert_int_equal(run_on(session, x, 3, &error), CORACLE_INVALID_ARGUMENT);
    assert_contains(error.message, "output \"out0\" needs 12 bytes");
    assert_int_equal(run_on(session, x, 2, NULL), CORACLE_OK);
    assert_memory_equal(out, x, sizeof out);

    assert_int_equal(coracle_session_bind_output(session, 0, out, sizeof out, CORACLE_OVERFLOW_TO_SESSION, NULL),
                     CORACLE_OK);
    assert_int_equal(run_on(session, x, 3, NULL), CORACLE_OK);
    assert_ptr_not_equal(coracle_session_output(session, 0)->data, out);
    assert_memory_equal(coracle_session_output(session, 0)->data, x, sizeof x);
    coracle_session_destroy(session);
}

TEST(a_wrong_binding_is_refused)
{
    coracle_session *session = open_session(0, 3);
    float memory[8];
    coracle_error error;
    bind_to(session, 0, memory, 4 * sizeof *memory);
    assert_int_equal(coracle_session_bind_output(session, 2, memory + 3, 8, 0, &error), CORACLE_INVALID_ARGUMENT);
    assert_contains(error.message, "overlaps that of \"out0\"");
    assert_int_equal(coracle_session_bind_output(session, 2, (char *)memory + 17, 8, 0, &error),
                     CORACLE_INVALID_ARGUMENT);
    assert_contains(error.message, "not aligned for float32");
    assert_int_equal(coracle_session_bind_output(session, 3, memory, 8, 0, NULL), CORACLE_INVALID_ARGUMENT);
    assert_int_equal(coracle_session_bind_output(NULL, 0, memory, 8, 0, NULL), CORACLE_INVALID_ARGUMENT);
    coracle_session_destroy(session);
}

RUN_TESTS(T(two_buffers_can_take_turns_as_input_and_output), T(any_output_can_be_bound_even_over_the_input),
          T(an_output_that_does_not_fit_fails_or_stays), T(a_wrong_binding_is_refused))
