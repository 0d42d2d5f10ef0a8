/* Rounds pixels' inputs into rows of levels, for gemm_integer.h.
 *
 * In 8 bits the levels are the model's own. In 16 bits each row gets the finest scale at which no sum can overflow.
 * A row is scaled to a Euclidean norm of ROW_NORM, and a filter to one of at most FILTER_NORM. By Cauchy and Schwarz no
 * partial sum then passes their product, which is 95% of 2^31. Rounding adds at most half the root of a slice's length
 * to a norm, a thousandth at worst. Byte planes are summed apart and cannot overflow, so there the largest element sets
 * the scale.
 *
 * Before that each input is multiplied by a factor that its weights were divided by (integer_pack.h). */

#define ROW_NORM 32000.0f
#define FILTER_NORM 64000.0f
#define HIGHEST_LEVEL 32600.0f /* whose upper byte is still signed after a carry from the lower */

/* Rows share their loads of the factors, and hide each other's latencies. */
enum { ROWS_AT_ONCE = 4 };

/* One slice of some pixels' inputs. */
typedef struct {
    const float *const *inputs;
    ptrdiff_t pixels;
    const ptrdiff_t *span_offsets; /* from the span in which the slice begins */
    ptrdiff_t skipped;             /* of that span */
    ptrdiff_t span_length;
    const integer_slice *slice;
} float_rows;

INLINE float_rows rows_of_task(const cr_gemm *task, const integer_slice *slice, ptrdiff_t first, ptrdiff_t pixels)
{
    return (float_rows){task->inputs + first,
                        pixels,
                        task->span_offsets + slice->first_k / task->span_length,
                        slice->first_k % task->span_length,
                        task->span_length,
                        slice};
}

/* Runs the statement for each vector of a row: `n` floats at `at` from the pixel's input, which are the slice's from
 * `k` on. Levels may be stored a whole vector at a time, since the next span overwrites the excess. */
#define EACH_ROW_VECTOR(source, at, k, n, ...)                                                                         \
    do {                                                                                                               \
        const ptrdiff_t *span_ = (source)->span_offsets, length_ = (source)->slice->length;                            \
        for (ptrdiff_t done_ = 0, skipped_ = (source)->skipped; done_ < length_; span_++, skipped_ = 0) {              \
            const ptrdiff_t count_ = CR_MIN((source)->span_length - skipped_, length_ - done_);                        \
            const ptrdiff_t start_ = *span_ + skipped_;                                                                \
            EACH_VECTOR(i_, n, count_, {                                                                               \
                const ptrdiff_t at = start_ + i_, k = done_ + i_;                                                      \
                __VA_ARGS__;                                                                                           \
            });                                                                                                        \
            done_ += count_;                                                                                           \
        }                                                                                                              \
    } while (0)

/* Past the last pixel, it is repeated. */
INLINE void take_rows(const float_rows *source, ptrdiff_t first, const float *inputs[ROWS_AT_ONCE])
{
    UNROLL
    for (int r = 0; r < ROWS_AT_ONCE; r++)
        inputs[r] = source->inputs[CR_MIN(first + r, source->pixels - 1)];
}

INLINE vec v_magnitude(vec x)
{
    return (vec)((vec_bits)x & 0x7fffffff);
}

/* Of two magnitudes. As integers, NaN is above infinity, so that neither is lost. */
INLINE vec v_larger_magnitude(vec a, vec b)
{
#if LANES == 16
    return (vec)_mm512_max_epi32((__m512i)a, (__m512i)b);
#else
    return v_select((vec_mask)a > (vec_mask)b, a, b);
#endif
}

INLINE bool v_any(vec_mask mask)
{
#if LANES == 16
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask);
#elif LANES == 8
    return !_mm256_testz_si256((__m256i)mask, (__m256i)mask);
#else
    return mask[0] | mask[1] | mask[2] | mask[3];
#endif
}

INLINE vec v_combine(vec a, vec b, bool largest)
{
    return largest ? v_larger_magnitude(a, b) : a + b;
}

/* Lane i of the result is from all lanes of rows[i]: their sum, or their largest magnitude. */
INLINE vec reduce_rows(vec rows[LANES], bool largest)
{
#if LANES == 16 /* where a transpose is dear: each round combines neighbouring lanes, and makes one vector of two */
    const __m512i even = _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
    const __m512i odd = (__m512i)((vec_mask)even + 1);
    UNROLL
    for (int round = 1; round <= 4; round++) {
        UNROLL
        for (int i = 0; i < LANES >> round; i++)
            rows[i] = v_combine(_mm512_permutex2var_ps(rows[2 * i], even, rows[2 * i + 1]),
                                _mm512_permutex2var_ps(rows[2 * i], odd, rows[2 * i + 1]), largest);
    }
#else
    v_transpose(rows);
    UNROLL
    for (int i = 1; i < LANES; i++)
        rows[0] = v_combine(rows[0], rows[i], largest);
#endif
    return rows[0];
}

/* ---- 16 bits ---- */

/* By byte planes, 128 more than the level is stored: its upper byte is then the nearest multiple of 256. */
#define INT16_ROUNDER (INTEGER_ROUNDER + 128 * IN_BYTE_PLANES)

/* For each of LANES rows from `first`, the sum of its squares or its largest magnitude. */
INLINE vec measure_rows(const float_rows *source, const float *factors, ptrdiff_t first)
{
    vec rows[LANES];
    for (int group = 0; group < LANES; group += ROWS_AT_ONCE) {
        const float *inputs[ROWS_AT_ONCE];
        vec sizes[ROWS_AT_ONCE] = {0};
        take_rows(source, first + group, inputs);
        if (first + group < source->pixels) {
            EACH_ROW_VECTOR(source, at, k, n, {
                const vec factor = v_load(factors + k);
                UNROLL
                for (int r = 0; r < ROWS_AT_ONCE; r++) {
                    const vec x = v_load_n(inputs[r] + at, n) * factor;
                    sizes[r] = IN_BYTE_PLANES ? v_larger_magnitude(sizes[r], v_magnitude(x)) : v_fma(x, x, sizes[r]);
                }
            });
        }
        UNROLL
        for (int r = 0; r < ROWS_AT_ONCE; r++)
            rows[group + r] = sizes[r];
    }
    return reduce_rows(rows, IN_BYTE_PLANES);
}

/* The gain of a row whose squares underflow or overflow, or which is zero. It is 0 for one that holds an infinity, and
 * NaN for one that holds a NaN. */
APART float extreme_gain(const float_rows *source, const float *factors, ptrdiff_t pixel)
{
    vec sizes = v_splat(0);
    EACH_ROW_VECTOR(source, at, k, n, {
        const vec x = v_load_n(source->inputs[pixel] + at, n) * v_load(factors + k);
        sizes = v_larger_magnitude(sizes, v_magnitude(x));
    });
    if (v_any(sizes != sizes)) /* NOLINT(misc-redundant-expression): finds NaN */
        return NAN;
    const float bound = IN_BYTE_PLANES ? HIGHEST_LEVEL : ROW_NORM / sqrtf((float)source->slice->length);
    const float largest = v_largest(sizes);
    return bound / CR_MAX(largest, 0x1p-110f);
}

/* Only the infinities count, and the row's scale is infinite. So each output is an infinity with their sign, or NaN. */
APART void round_infinite_row(const float_rows *source, ptrdiff_t pixel, uint8_t *row)
{
    EACH_ROW_VECTOR(source, at, k, n, {
        const vec x = v_load_n(source->inputs[pixel] + at, n);
        const vec levels = v_select(v_magnitude(x) == v_splat(INFINITY), v_clamp(x, -256, 256), v_splat(0));
        store_levels(row, k, source->slice, (vec_bits)(levels + v_splat(INT16_ROUNDER)), 16);
    });
}

INLINE void round_rows(const float_rows *source, const float *factors, ptrdiff_t first, const float *gains,
                       uint8_t *rows)
{
    const integer_slice slice = *source->slice;
    const float *inputs[ROWS_AT_ONCE];
    vec row_gains[ROWS_AT_ONCE];
    take_rows(source, first, inputs);
    UNROLL
    for (int r = 0; r < ROWS_AT_ONCE; r++)
        row_gains[r] = v_splat(gains[r]);
    EACH_ROW_VECTOR(source, at, k, n, {
        const vec factor = v_load(factors + k);
        UNROLL
        for (int r = 0; r < ROWS_AT_ONCE; r++) {
            const vec levels = v_fma(v_load_n(inputs[r] + at, n) * factor, row_gains[r], v_splat(INT16_ROUNDER));
            store_levels(rows + r * slice.row_pitch, k, &slice, (vec_bits)levels, 16);
        }
    });
}

APART void round_to_int16(const float_rows *source, const float *factors, uint8_t *rows, float *scales)
{
    const ptrdiff_t pitch = source->slice->row_pitch;
    for (ptrdiff_t first = 0; first < source->pixels; first += LANES) {
        const ptrdiff_t count = CR_MIN(source->pixels - first, LANES);
        const vec sizes = v_first(measure_rows(source, factors, first), count, 1);
        const vec_mask ordinary = (sizes > v_splat(0x1p-90f)) & (sizes < v_splat(0x1p120f));
        const bool any_extreme = v_any(~ordinary);
        float gains[LANES];
        v_store(gains, IN_BYTE_PLANES ? v_splat(HIGHEST_LEVEL) / sizes : v_splat(ROW_NORM) / v_sqrt(sizes));
        for (ptrdiff_t r = 0; any_extreme && r < count; r++)
            if (!ordinary[r])
                gains[r] = extreme_gain(source, factors, first + r);
        v_store(scales + first, v_splat(1) / v_load(gains));
        for (ptrdiff_t r = 0; r < count; r += ROWS_AT_ONCE)
            round_rows(source, factors, first + r, gains + r, rows + (first + r) * pitch);
        for (ptrdiff_t r = 0; any_extreme && r < count; r++)
            if (gains[r] == 0)
                round_infinite_row(source, first + r, rows + (first + r) * pitch);
    }
}

/* ---- 8 bits ---- */

/* A row that holds a NaN gets NaN for its scale. Returns whether any level is negative. */
APART bool round_to_int8(const float_rows *source, cr_levels levels, uint8_t *rows, float *scales)
{
    const integer_slice slice = *source->slice;
    vec_bits all_levels = {0};
    for (ptrdiff_t first = 0; first < source->pixels; first += ROWS_AT_ONCE) {
        const float *inputs[ROWS_AT_ONCE];
        vec_bits seen[ROWS_AT_ONCE] = {0};
        take_rows(source, first, inputs);
        EACH_ROW_VECTOR(source, at, k, n, {
            UNROLL
            for (int r = 0; r < ROWS_AT_ONCE; r++) {
                const vec_bits level = (vec_bits)v_level(v_load_n(inputs[r] + at, n), &levels);
                seen[r] |= level;
                store_levels(rows + (first + r) * slice.row_pitch, k, &slice, level ^ INT8_OFFSET, 8);
            }
        });
        const uint32_t only_in_nan = 1u << 29; /* of the exponent, which INTEGER_ROUNDER leaves clear */
        UNROLL
        for (int r = 0; r < ROWS_AT_ONCE; r++) {
            scales[first + r] = v_any((vec_mask)(seen[r] & only_in_nan)) ? NAN : levels.step;
            all_levels |= seen[r];
        }
    }
    return v_any((vec_mask)(all_levels & 0x80));
}
