/* Holds the vector maths of every instruction set to the errors that c/kernels/maths.h states. */
#include "kernels/kernels.h"
#include "support/test.h"

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double gelu(double x)
{
    return x * erfc(-x / sqrt(2)) / 2;
}

static double worst_error(const cr_kernels *kernels, cr_activation_kind kind, double (*exact)(double), float low,
                          float high)
{
    enum { COUNT = 200001 };
    static float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++)
        x[i] = low + (high - low) * (float)i / (COUNT - 1);
    kernels->activate(y, x, COUNT, (cr_activation){kind, 0, 0});
    double worst = 0;
    for (int i = 0; i < COUNT; i++) {
        double want = exact(x[i]),
               error = fabs(y[i] - want) / (kind == CR_GELU ? fmax(1, fabs(x[i])) : fmax(fabs(want), 1e-300));
        worst = error <= worst ? worst : error;
    }
    return worst;
}

TEST(errors_are_as_stated)
{
    const struct {
        cr_activation_kind kind;
        double (*exact)(double);
        float low, high;
        double bound;
    } claims[] = {
        {CR_EXP, exp, -86, 88.7f, 3e-7},      {CR_SIGMOID, sigmoid, -86, 40, 4e-7}, {CR_TANH, tanh, -12, 12, 5e-7},
        {CR_TANH, tanh, -1e-3f, 1e-3f, 5e-7}, {CR_GELU, gelu, -8, 8, 4e-7},         {CR_GELU, gelu, -1e4f, 1e4f, 4e-7},
        {CR_LOG, log, 0.3f, 3, 3e-7},         {CR_LOG, log, 1e-44f, 1e-37f, 3e-7},  {CR_LOG, log, 1, 1e30f, 3e-7},
    };
    for (int i = 0; cr_kernels_available(i); i++) {
        for (size_t c = 0; c < CR_COUNT(claims); c++) {
            double error =
                worst_error(cr_kernels_available(i), claims[c].kind, claims[c].exact, claims[c].low, claims[c].high);
            REQUIRE(error < claims[c].bound, "claim %zu on %s: error %.2e", c, cr_kernels_available(i)->name, error);
        }
    }
}

TEST(nan_passes_through_every_activation_but_relu)
{
    for (int i = 0; cr_kernels_available(i); i++) {
        for (cr_activation_kind kind = CR_IDENTITY; kind <= CR_LOG; kind++) {
            float x = NAN, y = 0;
            cr_kernels_available(i)->activate(&y, &x, 1, (cr_activation){kind, 0.1f, 6});
            REQUIRE(kind == CR_RELU ? y == 0 : isnan(y), "activation %d on %s gave %g", kind,
                    cr_kernels_available(i)->name, y);
        }
    }
}

TEST(extremes_saturate)
{
    const float x[] = {-INFINITY, -200, 200, INFINITY};
    for (int i = 0; cr_kernels_available(i); i++) {
        float y[4];
        cr_kernels_available(i)->activate(y, x, 4, (cr_activation){CR_EXP, 0, 0});
        assert_memory_equal(y, ((float[]){0, 0, INFINITY, INFINITY}), sizeof y);
        cr_kernels_available(i)->activate(y, x, 4, (cr_activation){CR_SIGMOID, 0, 0});
        assert_memory_equal(y, ((float[]){0, 0, 1, 1}), sizeof y);
        cr_kernels_available(i)->activate(y, (float[]){0, INFINITY, 1, -1}, 4, (cr_activation){CR_LOG, 0, 0});
        assert_true(y[0] == -INFINITY && y[1] == INFINITY && y[2] == 0 && isnan(y[3]));
    }
}

RUN_TESTS(T(errors_are_as_stated), T(nan_passes_through_every_activation_but_relu), T(extremes_saturate))
