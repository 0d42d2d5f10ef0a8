/* The kernels that the layers do not reach, against their definitions, at every small size and with padded pitches. */
#include "kernels/kernels.h"
#include "support/test.h"

#define EACH_TABLE(k) for (int index_ = 0; ((k) = cr_kernels_available(index_)); index_++)

static void assert_near(const cr_kernels *k, double got, double want)
{
    REQUIRE(fabs(got - want) <= 2e-6 * fmax(1, fabs(want)), "%s gave %.9g, want %.9g", k->name, got, want);
}

TEST(transpose_leaves_the_padding_alone)
{
    const cr_kernels *k;
    EACH_TABLE(k)
    {
        for (ptrdiff_t size = 0; size < 36 * (ptrdiff_t)19; size++) {
            ptrdiff_t rows = size % 36 + 1, columns = size / 36 + 1, pitch = rows + 1;
            float *in = random_floats(rows * columns), *out = calloc((size_t)(columns * pitch), sizeof *out);
            k->transpose(out, pitch, in, columns, rows, columns);
            for (ptrdiff_t i = 0; i < columns * pitch; i++)
                assert_true(out[i] == (i % pitch < rows ? in[i % pitch * columns + i / pitch] : 0));
            free(in);
            free(out);
        }
    }
}

static void check_softmax(const cr_kernels *k, const float *in, const float *out, ptrdiff_t count, ptrdiff_t step)
{
    double total = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        total += exp(in[i * step]);
    for (ptrdiff_t i = 0; i < count; i++)
        assert_near(k, out[i * step], exp(in[i * step]) / total);
}

TEST(softmax_along_rows_and_columns)
{
    const cr_kernels *k;
    EACH_TABLE(k)
    {
        for (ptrdiff_t count = 1; count < 140; count++) {
            float *in = random_floats(3 * count), *out = random_floats(3 * count);
            in[random_int(0, (int)count - 1)] = 90;
            k->softmax(out, in, count);
            check_softmax(k, in, out, count, 1);
            k->log_softmax(out, in, count);
            for (ptrdiff_t i = 0; i < count; i++)
                assert_near(k, out[i], fmax(in[i] - 90.0, -64));
            k->softmax_columns(out, in, 3, count, count);
            for (ptrdiff_t column = 0; column < count; column++)
                check_softmax(k, in + column, out + column, 3, count);
            free(in);
            free(out);
        }
    }
}

TEST(layer_norm_and_sum)
{
    const cr_kernels *k;
    EACH_TABLE(k)
    {
        for (ptrdiff_t count = 1; count < 140; count++) {
            float *in = random_floats(count), *out = random_floats(count), *scale = random_floats(count);
            double mean = 0, variance = 0;
            for (ptrdiff_t i = 0; i < count; i++)
                mean += in[i] / (double)count;
            for (ptrdiff_t i = 0; i < count; i++)
                variance += (in[i] - mean) * (in[i] - mean) / (double)count;
            assert_near(k, k->sum(in, count) / (double)count, mean);
            k->layer_norm(out, in, count, scale, scale, 1e-2f);
            for (ptrdiff_t i = 0; i < count; i++)
                assert_near(k, out[i], (in[i] - mean) / sqrt(variance + 1e-2) * scale[i] + scale[i]);
            free(in);
            free(out);
            free(scale);
        }
    }
}

TEST(arithmetic_with_repeated_operands)
{
    const cr_kernels *k;
    EACH_TABLE(k)
    {
        for (int trial = 0; trial < 600; trial++) {
            ptrdiff_t count = random_int(1, 40), a_stride = random_int(0, 1), b_stride = random_int(0, 1);
            float *a = random_floats(a_stride ? count : 1), *b = random_floats(b_stride ? count : 1),
                  *out = random_floats(count);
            k->arithmetic(trial % 6, out, a, a_stride, b, b_stride, count);
            for (ptrdiff_t i = 0; i < count; i++) {
                float x = a[i * a_stride], y = b[i * b_stride],
                      want[] = {x + y, x - y, x * y, x / y, fmaxf(x, y), fminf(x, y)};
                assert_true(out[i] == want[trial % 6]);
            }
            free(a);
            free(b);
            free(out);
        }
    }
}

TEST(selection_with_repeated_operands)
{
    const cr_kernels *k;
    EACH_TABLE(k)
    {
        for (int strides = 0; strides < 8; strides++) {
            const ptrdiff_t count = random_int(1, 40), c = strides & 1, y = strides >> 1 & 1, n = strides >> 2;
            float *condition = random_floats(count), *yes = random_floats(count), *no = random_floats(count), out[40];
            for (ptrdiff_t i = 0; i < count; i++)
                condition[i] = fmaxf(condition[i], 0);
            k->select(out, condition, c, yes, y, no, n, count);
            for (ptrdiff_t i = 0; i < count; i++)
                assert_true(out[i] == (condition[i * c] != 0 ? yes[i * y] : no[i * n]));
            free(condition);
            free(yes);
            free(no);
        }
    }
}

TEST(rows_are_subtracted_at_any_width)
{
    const cr_kernels *k;
    EACH_TABLE(k)
    {
        for (ptrdiff_t width = 1; width < 140; width++) {
            float *rows = random_floats(3 * width), *row = random_floats(width);
            memcpy(row, rows + 2 * width, (size_t)width * sizeof *row);
            k->subtract_rows(row, width, rows, width, (float[]){2, -3}, 2, 0.5f);
            for (ptrdiff_t i = 0; i < width; i++)
                assert_near(k, row[i], (rows[2 * width + i] - 2.0 * rows[i] + 3.0 * rows[width + i]) / 2);
            free(rows);
            free(row);
        }
    }
}

TEST(the_default_table_is_the_best_unless_overridden)
{
    const cr_kernels *k;
    coracle_error error;
    const char *expected = getenv("CORACLE_EXPECT_ISA"); /* set where the processor is emulated */
    unsetenv("CORACLE_ISA");
    assert_int_equal(cr_kernels_choose(NULL, &k, &error), CORACLE_OK);
    assert_string_equal(k->name, expected ? expected : cr_kernels_available(0)->name);
    setenv("CORACLE_ISA", "portable", 1);
    assert_int_equal(cr_kernels_choose(NULL, &k, &error), CORACLE_OK);
    assert_string_equal(k->name, "portable");
    assert_int_equal(cr_kernels_choose("mmx", &k, &error), CORACLE_INVALID_ARGUMENT);
    assert_contains(error.message, "portable");
}

RUN_TESTS(T(transpose_leaves_the_padding_alone), T(softmax_along_rows_and_columns), T(layer_norm_and_sum),
          T(arithmetic_with_repeated_operands), T(selection_with_repeated_operands),
          T(rows_are_subtracted_at_any_width), T(the_default_table_is_the_best_unless_overridden))
