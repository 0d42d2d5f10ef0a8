/* Turns a packed float32 matrix into the layout of gemm_integer.h. */

/* One vector of channels of the float32 matrix. */
typedef struct {
    const float *weights;
    ptrdiff_t stride; /* from one k to the next */
} float_vector;

INLINE float_vector float_vector_at(const cr_float_matrix *matrix, ptrdiff_t channel)
{
    const cr_gemm_table *gemm = matrix->gemm;
    const ptrdiff_t panel = CR_MIN(channel / gemm->panel_width, cr_panel_count(gemm, matrix->channels) - 1);
    const ptrdiff_t first = panel * gemm->panel_width;
    return (float_vector){matrix->panels + first * matrix->depth + (channel - first),
                          cr_panel_width(gemm, matrix->channels - first)};
}

/* Adds to shares[k] what input k has of the squared norm of each of the panel's filters. */
INLINE void add_shares_of_inputs(float *shares, float_vector panel, ptrdiff_t depth)
{
    enum { MOST_VECTORS = 4 };
    const ptrdiff_t vectors = panel.stride / LANES;
    assert(vectors <= MOST_VECTORS);
    vec norms[MOST_VECTORS] = {0};
    for (ptrdiff_t k = 0; k < depth; k++) {
        for (ptrdiff_t v = 0; v < vectors; v++) {
            const vec weights = v_load(panel.weights + k * panel.stride + v * LANES);
            norms[v] = v_fma(weights, weights, norms[v]);
        }
    }
    for (ptrdiff_t v = 0; v < vectors; v++)
        norms[v] = v_splat(1) / (norms[v] + v_splat(1e-30f));
    for (ptrdiff_t k = 0; k < depth; k++) {
        vec squares = v_splat(0);
        for (ptrdiff_t v = 0; v < vectors; v++) {
            const vec weights = v_load(panel.weights + k * panel.stride + v * LANES);
            squares = v_fma(weights * weights, norms[v], squares);
        }
        shares[k] += v_total(squares);
    }
}

/* Where training left an input large and its weights small, or the reverse, it would take the levels that the others
 * need. So each input is multiplied by the root of its weights' size, and they are divided by the same. Factors are
 * at most 1, so that no input overflows by them. */
APART void even_out_inputs(float *factors, const cr_float_matrix *matrix)
{
    memset(factors, 0, (size_t)(matrix->depth + LANES) * sizeof *factors);
    for (ptrdiff_t first = 0; first < matrix->channels;) {
        const float_vector panel = float_vector_at(matrix, first);
        add_shares_of_inputs(factors, panel, matrix->depth);
        first += panel.stride;
    }
    float largest = 0;
    for (ptrdiff_t k = 0; k < matrix->depth; k++)
        largest = factors[k] > largest ? factors[k] : largest;
    for (ptrdiff_t k = 0; k < matrix->depth; k++) {
        const float factor = sqrtf(sqrtf(factors[k] / largest));
        factors[k] = isnan(factor) ? 1 : CR_MAX(factor, 0x1p-12f);
    }
}

/* One slice of one vector. */
typedef struct {
    float_vector source;
    ptrdiff_t length;
    const float *multipliers; /* for each k, or NULL */
} filter_slice;

INLINE vec weights_at(const filter_slice *filters, ptrdiff_t k)
{
    if (k >= filters->length)
        return v_splat(0);
    const vec weights = v_load(filters->source.weights + k * filters->source.stride);
    return filters->multipliers ? weights * v_splat(filters->multipliers[k]) : weights;
}

/* What one 16-bit level of each filter stands for: NaN or infinity if the filter holds one. */
INLINE vec int16_steps(const filter_slice *filters)
{
    vec largest = v_splat(0x1p-100f);
    for (ptrdiff_t k = 0; k < filters->length; k++)
        largest = v_larger_magnitude(largest, v_magnitude(weights_at(filters, k)));
    if (IN_BYTE_PLANES)
        return largest * v_splat(1 / HIGHEST_LEVEL);
    const vec inverse = v_splat(1) / largest; /* so that no square overflows */
    vec squares = v_splat(0);
    for (ptrdiff_t k = 0; k < filters->length; k++) {
        const vec weights = weights_at(filters, k) * inverse;
        squares = v_fma(weights, weights, squares);
    }
    return largest * v_max(v_splat(1 / HIGHEST_LEVEL), v_sqrt(squares) / v_splat(FILTER_NORM));
}

INLINE vec_bits levels_at(const filter_slice *filters, ptrdiff_t k, vec gains, float rounder)
{
    return (vec_bits)v_fma(weights_at(filters, k), gains, v_splat(rounder));
}

INLINE void pack_int16_words(vec_bits *words, const filter_slice *filters, const integer_slice *slice, vec gains)
{
    for (ptrdiff_t word = 0; word < slice->words; word++)
        words[word] = (levels_at(filters, 2 * word, gains, INTEGER_ROUNDER) & 0xffff) |
                      levels_at(filters, 2 * word + 1, gains, INTEGER_ROUNDER) << 16;
}

/* The words of the upper bytes, and then those of the lower. Both are signed. */
INLINE void pack_byte_planes(vec_bits *words, const filter_slice *filters, const integer_slice *slice, vec gains)
{
    const ptrdiff_t plane = slice->words / 2;
    for (ptrdiff_t word = 0; word < plane; word++) {
        vec_bits upper = {0}, lower = {0};
        UNROLL
        for (int i = 0; i < 4; i++) {
            const vec_bits levels = levels_at(filters, 4 * word + i, gains, INT16_ROUNDER);
            upper |= (levels >> 8 & 0xff) << 8 * i;
            lower |= ((levels & 0xff) ^ 0x80) << 8 * i;
        }
        words[word] = upper;
        words[plane + word] = lower;
    }
}

/* The starting sums go before the words. */
INLINE void pack_int8_words(vec_bits *words, const filter_slice *filters, const integer_slice *slice, vec gains)
{
    vec_bits totals = {0};
    for (ptrdiff_t word = 0; word < slice->words; word++) {
        vec_bits bytes = {0};
        UNROLL
        for (int i = 0; i < 4; i++) {
            const vec_bits levels = levels_at(filters, 4 * word + i, gains, INTEGER_ROUNDER);
            bytes |= (levels & 0xff) << 8 * i;
            totals += levels - (vec_bits)v_splat(INTEGER_ROUNDER);
        }
        words[word] = bytes;
    }
    words[-1] = -totals * INT8_OFFSET;
}

INLINE void quantize_vector(vec *packed, const filter_slice *filters, const integer_slice *slice, vec steps, int bits)
{
    const vec gains = v_select(steps == v_splat(0), steps, v_splat(1) / steps);
    vec_bits *words = (vec_bits *)packed + leading_vectors(bits);
    packed[0] = steps;
    if (bits == 8) {
        pack_int8_words(words, filters, slice, gains);
    } else if (IN_BYTE_PLANES) {
        pack_byte_planes(words, filters, slice, gains);
        packed[0] *= v_splat(256);
    } else {
        pack_int16_words(words, filters, slice, gains);
    }
}

INLINE void quantize_matrix(void *packed, const cr_float_matrix *matrix, int bits)
{
    *(matrix_header *)packed = (matrix_header){matrix->channels, matrix->input};
    float *factors = (float *)((char *)packed + CR_CACHE_LINE);
    if (bits == 16)
        even_out_inputs(factors, matrix);
    vec *vectors = (vec *)((char *)packed + first_slice_offset(matrix->depth, bits));
    for (ptrdiff_t first_k = 0; first_k < matrix->depth;) {
        const integer_slice slice = slice_from(first_k, matrix->depth, bits);
        float multipliers[INT16_SLICE];
        for (ptrdiff_t k = 0; bits == 16 && k < slice.length; k++)
            multipliers[k] = 1 / factors[first_k + k];
        for (ptrdiff_t c = 0; c < matrix->channels; c += LANES) {
            filter_slice filters = {float_vector_at(matrix, c), slice.length, bits == 16 ? multipliers : NULL};
            filters.source.weights += first_k * filters.source.stride;
            const vec steps = bits == 16 ? int16_steps(&filters) : v_load_n(matrix->steps + c, matrix->channels - c);
            quantize_vector(vectors, &filters, &slice, steps, bits);
            vectors += leading_vectors(bits) + slice.words;
        }
        first_k += slice.length;
    }
}
