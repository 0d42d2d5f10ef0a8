/* The random operators that do not give Paddle's own numbers are held to their means and variances. */
#include "base/random.h"
#include "support/program.h"
#include "support/recording.h"

enum { SAMPLES = 20000 };

/* Each input is filled with one of the parameters. */
static void assert_moments(const char *op, const char *type, const float *parameters, int count, double mean,
                           double variance)
{
    program p;
    program_begin(&p);
    const int zeros = program_input(&p, "x", "f32", "-1");
    int inputs[2] = {-1, -1};
    for (int i = 0; i < count; i++)
        inputs[i] = program_op(&p, "scale", OPERANDS(zeros), "-1", text("bias=%f", parameters[i]));
    const int drawn = program_typed_op(&p, op, OPERANDS(inputs[0], inputs[1]), type, "-1", "");
    program_fetch(&p, program_op(&p, "cast", OPERANDS(drawn), "-1", "dtype=\"float32\""));
    program_end(&p);
    static const float x[SAMPLES];
    coracle_model *model = open_with(&(cr_model_location){.files = p.files, .file_count = 2}, 0, NULL, 1);
    coracle_session *session = coracle_session_create(model, NULL);
    cr_random_restart(7);
    assert_int_equal(coracle_session_run(
                         session, &(coracle_tensor){NULL, CORACLE_FLOAT32, 1, {SAMPLES}, x, .size = sizeof x}, 1, NULL),
                     CORACLE_OK);
    const float *samples = coracle_session_output(session, 0)->data;
    double sum = 0, squares = 0;
    for (int i = 0; i < SAMPLES; i++) {
        sum += samples[i] - mean;
        squares += (samples[i] - mean) * (samples[i] - mean);
    }
    REQUIRE(fabs(sum / SAMPLES) < 4 * sqrt(variance / SAMPLES), "%s: the mean is off by %g", op, sum / SAMPLES);
    REQUIRE(fabs(squares / SAMPLES / variance - 1) < 0.1, "%s: the variance is %g", op, squares / SAMPLES);
    coracle_session_destroy(session);
    coracle_model_close(model);
    program_free(&p);
}

TEST(samples_have_their_means_and_variances)
{
    assert_moments("bernoulli", "f32", (float[]){0.25f}, 1, 0.25, 0.1875);
    const float sizes[] = {0.5f, 7, 900};
    for (size_t i = 0; i < CR_COUNT(sizes); i++) {
        assert_moments("poisson", "f32", &sizes[i], 1, sizes[i], sizes[i]);
        assert_moments("standard_gamma", "f32", &sizes[i], 1, sizes[i], sizes[i]);
        const float trials = ceilf(sizes[i]);
        assert_moments("binomial", "i64", (float[]){trials, 0.25f}, 2, trials * 0.25, trials * 0.1875);
    }
}

static void draw_classes(const char *attributes, int samples, const float weights[5], int counts[5])
{
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", "f32", "5");
    program_fetch(&p, program_typed_op(&p, "multinomial", OPERANDS(x, program_ints(&p, text("%d", samples))), "i64",
                                       "-1", attributes));
    program_end(&p);
    coracle_model *model = open_with(&(cr_model_location){.files = p.files, .file_count = 2}, 0, NULL, 1);
    coracle_session *session = coracle_session_create(model, NULL);
    cr_random_restart(7);
    assert_int_equal(
        coracle_session_run(
            session, &(coracle_tensor){NULL, CORACLE_FLOAT32, 1, {5}, weights, .size = 5 * sizeof *weights}, 1, NULL),
        CORACLE_OK);
    memset(counts, 0, 5 * sizeof *counts);
    for (int i = 0; i < samples; i++)
        counts[((const int64_t *)coracle_session_output(session, 0)->data)[i]]++;
    coracle_session_destroy(session);
    coracle_model_close(model);
    program_free(&p);
}

TEST(multinomial_follows_its_weights)
{
    const float weights[] = {1, 0, 5, 3, 1};
    int counts[5];
    draw_classes("replacement=true", SAMPLES, weights, counts);
    for (int i = 0; i < 5; i++)
        assert_true(fabs(counts[i] - SAMPLES * weights[i] / 10.0) <= 4 * sqrt(SAMPLES * weights[i] / 10.0));
    draw_classes("replacement=false", 4, weights, counts);
    assert_memory_equal(counts, ((int[]){1, 0, 1, 1, 1}), sizeof counts);
}

RUN_TESTS(T(samples_have_their_means_and_variances), T(multinomial_follows_its_weights))
