/* The GEMM behind convolution, matmul, Winograd and attention. A table describes it for one type of packed weight: its
 * tile, its packing and its kernel. Callers go through the table, and know nothing else of the layout. Inputs and
 * outputs are always floats; gemm_integer.h says what happens between them when the weights are not.
 *
 * The left operand is a row of `depth` floats for each pixel, read where it lies through a pointer (an indirect GEMM).
 * A float32 right operand, the weights, is packed into panels of a few vectors of channels. A panel holds its channels
 * for k = 0, then for k = 1 and so on, so the kernel reads it once from start to end:
 *
 *                channels ->
 *              +--------+--------+------------+
 *        k = 0 | 0 1 .. |        |            |      Only the last panel may be wider or narrower than the
 *        k = 1 | panel  | panel  | last panel |      others, and is filled with zeros to a whole vector.
 *         ...  |   0    |   1    |            |
 *              +--------+--------+------------+
 */
#ifndef CR_KERNELS_GEMM_TABLE_H
#define CR_KERNELS_GEMM_TABLE_H

#include "kernels/epilogue.h"

enum { CR_MAX_PREFETCH_SPANS = 16 };

/* Memory that will be needed soon. A GEMM prefetches it a cache line at a time, behind its arithmetic. */
typedef struct {
    int count;
    struct {
        uintptr_t next, end;
    } spans[CR_MAX_PREFETCH_SPANS]; /* taken from the last */
} cr_prefetch_list;

/* out[pixel][channel] = epilogue(the pixel's inputs times the channel's weights).
 * A pixel's inputs are `spans` spans of `span_length` floats, at `span_offsets` from its entry in `inputs`. */
typedef struct {
    const float *const *inputs;
    ptrdiff_t pixels;
    const ptrdiff_t *span_offsets;
    ptrdiff_t spans, span_length;
    const void *weights;
    ptrdiff_t first_channel, channels; /* whole panels of the weights; `out` and `epilogue` start there */
    float *out;                        /* may be the residual */
    ptrdiff_t out_pitch;
    cr_epilogue epilogue;
    cr_prefetch_list *prefetch; /* may be NULL; with nothing left in it, the kernel prefetches its own weights */
    float *scratch;             /* of cr_gemm_scratch, aligned to a cache line */
} cr_gemm;

/* Rows `first_k` to `first_k + rows - 1` of a matrix of `depth` rows, to be packed. */
typedef struct {
    const float *weights; /* element (first_k + i, channel) is at i * k_stride + channel * channel_stride */
    ptrdiff_t k_stride, channel_stride;
    ptrdiff_t first_k, rows, depth, channels;
    const float *scales; /* a factor for each channel, or NULL */
} cr_unpacked;

/* How a quantised model rounds a tensor: level = clamp(round(x * gain), low, high), which stands for level * step. */
typedef struct {
    float gain, low, high, step;
    bool ties_away; /* from zero; or else to even */
} cr_levels;

typedef struct cr_gemm_table cr_gemm_table;

/* A packed float32 matrix, to be turned into integers. */
typedef struct {
    const cr_gemm_table *gemm;
    const float *panels;
    ptrdiff_t depth, channels;
    /* For int8 alone: what each channel's weights are multiples of, by at most 127, and the levels of the inputs. */
    const float *steps;
    cr_levels input;
} cr_float_matrix;

struct cr_gemm_table {
    int bits;             /* of a weight: 32 for float32, or else an integer's */
    int lanes;            /* channels in a vector */
    int panel_width;      /* channels in a full panel */
    int last_panel_width; /* the most that the last panel may hold */
    int tile_pixels;      /* that the kernel takes at once through a full panel */
    void (*multiply)(const cr_gemm *task);

    /* Of float32 alone. */
    void (*pack)(void *packed, const cr_unpacked *matrix);
    void (*rearrange)(void *packed, ptrdiff_t depth, ptrdiff_t channels); /* a whole packed matrix; may be NULL */

    /* Of integers alone. */
    bool matrix_unit; /* whose products cost so little that rounding and scaling take most of the time */
    int64_t (*matrix_bytes)(int64_t depth, int64_t channels);
    int64_t (*scratch_floats)(int64_t depth);
    void (*quantize)(void *packed, const cr_float_matrix *matrix);
};

/* The width, in channels, of the panel that starts with `remaining` channels to go. */
static inline ptrdiff_t cr_panel_width(const cr_gemm_table *gemm, ptrdiff_t remaining)
{
    const ptrdiff_t whole_vectors = (ptrdiff_t)cr_round_up(remaining, gemm->lanes);
    return whole_vectors <= gemm->last_panel_width ? whole_vectors : gemm->panel_width;
}

static inline int64_t cr_panel_count(const cr_gemm_table *gemm, int64_t channels)
{
    return 1 + cr_ceil_div(CR_MAX(channels - gemm->last_panel_width, 0), gemm->panel_width);
}

/* The bytes of a packed matrix. In float32, for the channels before some panel, that is where the panel starts. */
static inline int64_t cr_packed_bytes(const cr_gemm_table *gemm, int64_t depth, int64_t channels)
{
    if (gemm->matrix_bytes)
        return gemm->matrix_bytes(depth, channels);
    return cr_size_mul(cr_size_mul(depth, cr_round_up(channels, gemm->lanes)), sizeof(float));
}

/* The floats of scratch that a task of this depth needs: a whole number of cache lines. */
static inline int64_t cr_gemm_scratch(const cr_gemm_table *gemm, int64_t depth)
{
    return gemm->scratch_floats ? gemm->scratch_floats(depth) : 0;
}

#endif
