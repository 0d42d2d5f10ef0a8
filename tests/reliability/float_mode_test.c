/* The caller's rounding, traps and denormals neither change nor change our answers. */
#include "support/recording.h"
#include "support/toy_ocr.h"

#include <fenv.h>

static void assert_mode_is_the_callers(void)
{
    volatile float tiny = 1e-38f, one = 1;
    assert_true(one + tiny > 1);
    assert_true(tiny / 4 > 0);
    assert_int_equal(fegetround(), FE_UPWARD);
}

static int set_mode(void **state)
{
    (void)state;
#ifdef __GLIBC__
    feenableexcept(FE_DIVBYZERO | FE_OVERFLOW);
#endif
    return fesetround(FE_UPWARD);
}

static int reset_mode(void **state)
{
    (void)state;
    return fesetenv(FE_DFL_ENV);
}

static coracle_session *run_fixture(const recording *r)
{
    coracle_model *model =
        coracle_model_open(r->folder, &(coracle_options){sizeof(coracle_options), .threads = 2}, NULL);
    coracle_session *session = coracle_session_create(model, NULL);
    coracle_model_close(model);
    assert_int_equal(coracle_session_run(session, r->inputs, (size_t)r->input_count, NULL), CORACLE_OK);
    return session;
}

static void compare_modes(const recording *r, void *context)
{
    coracle_session *usual = run_fixture(r);
    set_mode(context);
    coracle_session *unusual = run_fixture(r);
    assert_mode_is_the_callers();
    reset_mode(context);
    for (size_t i = 0; i < (size_t)r->output_count; i++) {
        const coracle_tensor *a = coracle_session_output(usual, i), *b = coracle_session_output(unusual, i);
        REQUIRE(a->size == b->size, "%s changed its size", r->outputs[i].name);
        REQUIRE(memcmp(a->data, b->data, a->size) == 0, "%s changed", r->outputs[i].name);
    }
    coracle_session_destroy(usual);
    coracle_session_destroy(unusual);
}

TEST(every_operator_gives_the_same_bits)
{
    each_recording(compare_modes, NULL);
}

TEST(failures_and_the_other_calls_restore_it)
{
    assert_null(coracle_model_open(FIXTURES "/pictures", NULL, NULL));
    assert_mode_is_the_callers();
    coracle_model *model = coracle_model_open(FIXTURES "/models/linear", NULL, NULL);
    coracle_session *session = coracle_session_create(model, NULL);
    const coracle_tensor wrong = {NULL, CORACLE_FLOAT32, 2, {1, 3}, (float[3]){0}, .size = 12};
    assert_int_equal(coracle_session_run(session, &wrong, 1, NULL), CORACLE_BAD_INPUT);
    assert_mode_is_the_callers();
    double flops, bytes;
    assert_int_equal(coracle_model_measure_peak(model, &flops, &bytes, NULL), CORACLE_OK);
    assert_mode_is_the_callers();
    coracle_session_destroy(session);
    coracle_model_close(model);

    const coracle_ocr_options options = toy_ocr_options();
    const coracle_image image = toy_ocr_page();
    coracle_ocr *ocr = coracle_ocr_open(&options, NULL);
    assert_mode_is_the_callers();
    for (int cancelled = 0; cancelled < 2; cancelled++) {
        coracle_ocr_set_cancelled(ocr, cancelled);
        assert_int_equal(coracle_ocr_read(ocr, &image, NULL) == NULL, cancelled);
        assert_mode_is_the_callers();
    }
    coracle_ocr_close(ocr);
}

RUN_TESTS(T(every_operator_gives_the_same_bits),
          cmocka_unit_test_setup_teardown(failures_and_the_other_calls_restore_it, set_mode, reset_mode))
