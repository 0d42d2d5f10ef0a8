/* The 16-bit and 8-bit GEMMs of every instruction set that runs here, against sums in double. */
#include "kernels/kernels.h"
#include "support/test.h"

#include <float.h>

typedef struct {
    int pixels, depth, channels;
    float *inputs;  /* [pixel][k] */
    float *weights; /* [channel][k] */
    float *steps;   /* for int8 */
    cr_levels levels;
} product;

static product random_product(int pixels, int depth, int channels)
{
    return (product){pixels,
                     depth,
                     channels,
                     random_floats((int64_t)pixels * depth),
                     random_floats((int64_t)channels * depth),
                     random_floats(channels),
                     .levels = {0}};
}

static void free_product(product *p)
{
    free(p->inputs);
    free(p->weights);
    free(p->steps);
}

/* Full of NaN, so that a read of what was never written shows. */
static void *cache_lines(int64_t bytes)
{
    const size_t size = (size_t)cr_round_up(bytes, CR_CACHE_LINE);
    void *memory = aligned_alloc(CR_CACHE_LINE, size);
    REQUIRE(memory, "out of memory");
    return memset(memory, 0xff, size);
}

/* Gives [pixel][channel], from malloc. */
static float *multiply(const product *p, const cr_instruction_set *set, const cr_gemm_table *gemm)
{
    const cr_gemm_table *float32 = set->kernels->gemm;
    float *panels = cache_lines(cr_packed_bytes(float32, p->depth, p->channels));
    float32->pack(panels, &(cr_unpacked){p->weights, 1, p->depth, 0, p->depth, p->depth, p->channels, NULL});
    void *packed = cache_lines(cr_packed_bytes(gemm, p->depth, p->channels));
    gemm->quantize(packed, &(cr_float_matrix){float32, panels, p->depth, p->channels, p->steps, p->levels});
    free(panels);

    const float **rows = calloc((size_t)p->pixels, sizeof *rows);
    REQUIRE(rows, "out of memory");
    for (ptrdiff_t i = 0; i < p->pixels; i++)
        rows[i] = p->inputs + i * p->depth;
    float *out = random_floats((int64_t)p->pixels * p->channels);
    float *scratch = cache_lines(cr_gemm_scratch(gemm, p->depth) * (int64_t)sizeof(float));
    gemm->multiply(&(cr_gemm){.inputs = rows,
                              .pixels = p->pixels,
                              .span_offsets = (const ptrdiff_t[]){0},
                              .spans = 1,
                              .span_length = p->depth,
                              .weights = packed,
                              .channels = p->channels,
                              .out = out,
                              .out_pitch = p->channels,
                              .scratch = scratch});
    free(scratch);
    free(rows);
    free(packed);
    return out;
}

typedef struct {
    double sum;
    double bound; /* the product of the two norms, which no sum can pass */
} exact_sum;

static exact_sum exact(const product *p, ptrdiff_t pixel, ptrdiff_t channel)
{
    double sum = 0, input_squares = 0, weight_squares = 0;
    for (int k = 0; k < p->depth; k++) {
        const double x = p->inputs[pixel * p->depth + k], w = p->weights[channel * p->depth + k];
        sum += x * w;
        input_squares += x * x;
        weight_squares += w * w;
    }
    return (exact_sum){sum, sqrt(input_squares) * sqrt(weight_squares)};
}

/* A level is off by a half at most, of some 2,000 for a typical element. */
static void assert_int16_is_close(const product *p, const cr_instruction_set *set)
{
    float *out = multiply(p, set, set->int16);
    for (int i = 0; i < p->pixels * p->channels; i++) {
        const exact_sum want = exact(p, i / p->channels, i % p->channels);
        REQUIRE(fabs(out[i] - want.sum) <= 4e-4 * want.bound, "%s, %d x %d x %d: element %d is %g, want %g", set->name,
                p->pixels, p->depth, p->channels, i, out[i], want.sum);
    }
    free(out);
}

static void on_each_set(int bits, void (*check)(const cr_instruction_set *set))
{
    int checked = 0;
    const cr_instruction_set *set;
    for (int i = 0; (set = cr_instruction_set_available(i)); i++) {
        if (bits == 16 ? set->int16 : set->int8) {
            check(set);
            checked++;
        }
    }
    if (checked == 0)
        skip_test("this processor has no such GEMM");
}

static product product_of_awkward_size(void)
{
    const int pixels = PICK(1, 2, 3, 7, 17, 49, 200), depth = PICK(1, 3, 16, 33, 64, 255, 257, 700, 2100);
    return random_product(depth > 256 ? CR_MIN(pixels, 17) : pixels, depth, PICK(1, 8, 15, 16, 17, 48, 65, 80));
}

static void check_awkward_sizes(const cr_instruction_set *set)
{
    for (int round = 0; round < 60; round++) {
        product p = product_of_awkward_size();
        assert_int16_is_close(&p, set);
        free_product(&p);
    }
}

TEST(int16_is_close_at_awkward_sizes)
{
    on_each_set(16, check_awkward_sizes);
}

/* Pixel i has the signs of filter i, or their opposites. Every element is at its largest, or a few hold all the norm.
 */
static void check_worst_cases(const cr_instruction_set *set)
{
    static const int depths[] = {1, 2, 3, 4, 5, 64, 256, 257, 512, 4608};
    for (size_t d = 0; d < CR_COUNT(depths); d++) {
        for (int large = 1; large <= 4 * depths[d]; large *= 4) {
            product p = random_product(4, depths[d], 4);
            for (int i = 0; i < 4 * p.depth; i++) {
                p.weights[i] = copysignf(i % p.depth < large ? 3 : 1e-3f, p.weights[i]);
                p.inputs[i] = p.weights[i] * (i / p.depth % 2 ? -7e4f : 7e4f);
            }
            assert_int16_is_close(&p, set);
            free_product(&p);
        }
    }
}

TEST(no_int16_sum_overflows)
{
    on_each_set(16, check_worst_cases);
}

static void check_extreme_sizes(const cr_instruction_set *set)
{
    static const float sizes[] = {0, 1e-25f, 1e-15f, 1, 1e15f, 1e25f};
    const int count = CR_COUNT(sizes), depth = 70;
    for (int of_weights = 0; of_weights < 2; of_weights++) {
        product p = random_product(count, depth, count);
        for (int i = 0; i < count * depth; i++)
            (of_weights ? p.weights : p.inputs)[i] *= sizes[i / depth];
        assert_int16_is_close(&p, set);
        free_product(&p);
    }
}

TEST(pixels_and_filters_of_any_size_keep_their_precision)
{
    on_each_set(16, check_extreme_sizes);
}

static void check_nan_and_infinity(const cr_instruction_set *set)
{
    product p = random_product(5, 300, 20);
    p.inputs[1 * 300 + 7] = NAN;
    p.inputs[2 * 300 + 299] = INFINITY;
    p.inputs[3 * 300 + 0] = -INFINITY;
    p.weights[4 * 300 + 9] = NAN;
    p.weights[17 * 300 + 200] = INFINITY;
    float *out = multiply(&p, set, set->int16);
    for (int i = 0; i < p.pixels * p.channels; i++) {
        const exact_sum want = exact(&p, i / p.channels, i % p.channels);
        const bool by_weight = i % p.channels == 4 || i % p.channels == 17;
        const bool right = isfinite(want.sum) ? fabs(out[i] - want.sum) <= 4e-4 * want.bound
                           : isnan(want.sum)  ? isnan(out[i])
                           : by_weight        ? !isfinite(out[i])
                                              : out[i] == want.sum;
        REQUIRE(right, "%s: element %d is %g, want %g", set->name, i, out[i], want.sum);
    }
    free(out);
    free_product(&p);
}

TEST(nan_and_infinity_reach_their_outputs_and_no_others)
{
    on_each_set(16, check_nan_and_infinity);
}

/* Steps are powers of two, so that a sum of under 2^24 levels is exact in float32. */
static void assert_int8_is_exact(product *p, const cr_instruction_set *set)
{
    float *out = multiply(p, set, set->int8);
    for (int i = 0; i < p->pixels * p->depth; i++) {
        const float level =
            p->levels.ties_away ? roundf(p->inputs[i] * p->levels.gain) : rintf(p->inputs[i] * p->levels.gain);
        p->inputs[i] = isnan(level) ? NAN : fminf(fmaxf(level, p->levels.low), p->levels.high) * p->levels.step;
    }
    for (int i = 0; i < p->pixels * p->channels; i++) {
        const double want = exact(p, i / p->channels, i % p->channels).sum;
        REQUIRE(isnan(want) ? isnan(out[i]) : fabs(out[i] - want) <= fabs(want) * FLT_EPSILON,
                "%s, %d x %d x %d: element %d is %.9g, want %.9g", set->name, p->pixels, p->depth, p->channels, i,
                out[i], want);
    }
    free(out);
}

static void check_int8(const cr_instruction_set *set)
{
    for (int round = 0; round < 60; round++) {
        product p = product_of_awkward_size();
        const bool ties_away = round % 2, negatives = round % 3;
        p.levels = (cr_levels){64, ties_away ? -127 : -128, 127, 0x1p-6f, ties_away};
        for (int i = 0; i < p.pixels * p.depth; i++)
            p.inputs[i] = (float)random_int(negatives ? -280 : 0, 280) / 128; /* half of them ties, and some clamped */
        p.inputs[random_int(0, p.pixels * p.depth - 1)] = round % 5 ? INFINITY : NAN;
        for (int c = 0; c < p.channels; c++) {
            p.steps[c] = ldexpf(1, random_int(-12, 3));
            for (int k = 0; k < p.depth; k++)
                p.weights[c * p.depth + k] = (float)random_int(-127, 127) * p.steps[c];
        }
        assert_int8_is_exact(&p, set);
        free_product(&p);
    }
}

TEST(int8_rounds_as_the_model_does_and_sums_exactly)
{
    on_each_set(8, check_int8);
}

/* AVX2's instruction saturates the sum of two products at 16 bits. */
static void check_int8_extremes(const cr_instruction_set *set)
{
    for (int negatives = 0; negatives < 2; negatives++) {
        product p = random_product(3, 4608, 2);
        p.levels = (cr_levels){1, -128, 127, 1, false};
        for (int i = 0; i < p.pixels * p.depth; i++)
            p.inputs[i] = negatives && i >= p.depth ? -1000 : 1000;
        for (int i = 0; i < p.channels * p.depth; i++)
            p.weights[i] = i < p.depth ? 127 : -127;
        p.steps[0] = p.steps[1] = 1;
        assert_int8_is_exact(&p, set);
        free_product(&p);
    }
}

TEST(no_int8_sum_saturates)
{
    on_each_set(8, check_int8_extremes);
}

RUN_TESTS(T(int16_is_close_at_awkward_sizes), T(no_int16_sum_overflows),
          T(pixels_and_filters_of_any_size_keep_their_precision), T(nan_and_infinity_reach_their_outputs_and_no_others),
          T(int8_rounds_as_the_model_does_and_sums_exactly), T(no_int8_sum_saturates))
