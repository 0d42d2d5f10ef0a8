/* coracle.h as a user links it. */
#include "support/program.h"

TEST(null_handles_are_accepted)
{
    coracle_error error;
    assert_null(coracle_model_open(NULL, NULL, NULL));
    assert_null(coracle_model_open_files(NULL, "weights", NULL, &error));
    assert_null(coracle_model_open_memory(NULL, 2, NULL, &error));
    assert_null(coracle_model_open_memory(&(coracle_file){NULL, NULL, 9}, 1, NULL, &error));
    assert_null(coracle_session_create(NULL, &error));
    assert_int_equal(coracle_session_run(NULL, NULL, 0, &error), CORACLE_INVALID_ARGUMENT);
    assert_int_equal(coracle_model_check_input(NULL, NULL, NULL, &error), CORACLE_INVALID_ARGUMENT);
    assert_int_equal(coracle_model_measure_peak(NULL, NULL, NULL, &error), CORACLE_INVALID_ARGUMENT);
    assert_int_equal(coracle_model_input_count(NULL) + coracle_model_output_count(NULL) + coracle_session_trim(NULL),
                     0);
    assert_null(coracle_model_input(NULL, 0));
    assert_null(coracle_model_output(NULL, 0));
    assert_null(coracle_model_operator(NULL, 0));
    assert_null(coracle_session_output(NULL, 0));
    assert_null(coracle_session_profile(NULL, 0));
    assert_false(*coracle_model_format(NULL));
    assert_false(*coracle_model_instruction_set(NULL));
    coracle_session_set_cancelled(NULL, true);
    coracle_session_set_profiling(NULL, true);
    coracle_session_destroy(NULL);
    coracle_model_close(NULL);
    assert_string_equal(coracle_version(), CORACLE_VERSION);
    assert_true(coracle_cpu_count() >= 1);
    assert_int_equal(coracle_dtype_size(CORACLE_INT64), 8);
    assert_int_equal(coracle_dtype_size(99), 0);
    assert_string_equal(coracle_dtype_name(99), "unknown");
}

TEST(options_are_checked_and_may_be_of_an_older_size)
{
    program p;
    program_linear(&p);
    coracle_error error;
    const coracle_options bad[] = {{0},
                                   {sizeof bad[0], .threads = -1},
                                   {sizeof bad[0], .optimization = 7},
                                   {sizeof bad[0], .instruction_set = "z80"}};
    for (size_t i = 0; i < CR_COUNT(bad); i++) {
        assert_null(coracle_model_open_memory(p.files, 2, &bad[i], &error));
        assert_int_equal(error.status, CORACLE_INVALID_ARGUMENT);
    }
    coracle_options options = {offsetof(coracle_options, instruction_set), .instruction_set = "z80"};
    coracle_model *model = coracle_model_open_memory(p.files, 2, &options, &error);
    assert_non_null(model);
    coracle_model_close(model);
    model = coracle_model_open_memory(p.files, 1, &(coracle_options){sizeof options, .describe_only = true}, &error);
    assert_string_equal(coracle_model_input(model, 0)->name, "x");
    assert_null(coracle_model_operator_refusal(model, 0));
    assert_null(coracle_model_operator_refusal(model, 99));
    assert_null(coracle_session_create(model, &error));
    coracle_model_close(model);
    program_free(&p);
}

TEST(a_session_outlives_its_model_and_its_failures)
{
    program p;
    program_linear(&p);
    coracle_model *model = coracle_model_open_memory(p.files, 2, NULL, NULL);
    coracle_session *session = coracle_session_create(model, NULL);
    coracle_model_close(model);
    program_free(&p);
    const float x[] = {1, 1, 0}, want[] = {15, 27, 39};
    const coracle_tensor good = {"x", CORACLE_FLOAT32, 2, {1, 2}, x, .size = 8};
    coracle_tensor bad[] = {good, good, good, good, good, good};
    bad[0].rank = 10, bad[1].size = 12, bad[2].data = NULL, bad[3].shape[0] = -1, bad[4].data = (const char *)x + 1,
    bad[5].lod_levels = 1;
    for (size_t i = 0; i <= CR_COUNT(bad); i++) {
        bool cancels = i == CR_COUNT(bad);
        coracle_error error;
        coracle_session_set_cancelled(session, cancels);
        assert_int_equal(coracle_session_run(session, cancels ? &good : &bad[i], 1, &error),
                         cancels ? CORACLE_CANCELLED : CORACLE_BAD_INPUT);
        assert_contains(error.message, cancels ? "cancelled" : "input \"x\"");
        assert_null(coracle_session_output(session, 0));
        coracle_session_set_cancelled(session, false);
        assert_int_equal(coracle_session_run(session, &good, 1, NULL), CORACLE_OK);
        assert_memory_equal(coracle_session_output(session, 0)->data, want, sizeof want);
    }
    coracle_session_destroy(session);
}

RUN_TESTS(T(null_handles_are_accepted), T(options_are_checked_and_may_be_of_an_older_size),
          T(a_session_outlives_its_model_and_its_failures))
