/* The GEMM of gemm_table.h in 16 or 8 bits. It takes floats and gives floats, and only its products are of integers:
 *
 *     out[pixel][channel] = (sum of input level * weight level) * scale[pixel] * scale[channel]
 *
 * A block of pixels is first rounded into rows of levels, in scratch, while its inputs are in cache (integer_rows.h).
 * A pixel's row is its whole window, so one scale serves it whatever the filter's shape, and depends on nothing else.
 * The sums are exact. Splitting the work therefore changes no bits.
 *
 * A great depth is cut into slices, which have scales of their own and are added as floats. That bounds the scratch,
 * keeps a panel near the core, and leaves each element more levels.
 *
 * A word is 32 bits: the levels of two or four consecutive k, which one instruction multiplies and adds up. Each vector
 * of channels has its words together, and a panel is some such vectors:
 *
 *     a matrix   | header | input factors | slice 0: vector 0, vector 1, ... | slice 1: ... |
 *     a vector   | scales | starting sums, for int8 | words for k = 0 and 1 | for k = 2 and 3 | ... |
 *
 * An isa_*.c file defines the following and includes this. Then it supplies the three functions declared below, and
 * makes its tables with INTEGER_GEMM.
 *
 *     TILE_PIXELS, PANEL_VECTORS   the tile
 *     INT8_SLICE                   the most depth in a slice of 8-bit levels
 *     INT8_OFFSET                  128 if the instruction takes its inputs unsigned, or else 0
 *     IN_BYTE_PLANES               1 if 16-bit levels are multiplied by their bytes (AMX), or else 0
 */
#include "kernels/maths.h"

/* Kept out of its callers. An instruction set without 16-bit products has no use for some. */
#define APART static __attribute__((noinline, unused))

typedef struct {
    int64_t channels;
    cr_levels input;
} matrix_header;

/* One slice of the depth. */
typedef struct {
    ptrdiff_t first_k, length;
    ptrdiff_t words;     /* of each pixel and each channel, padding included */
    ptrdiff_t row_pitch; /* in bytes */
} integer_slice;

/* What the kernel needs for the sums of one tile. */
typedef struct {
    const uint8_t *rows;
    ptrdiff_t row_pitch, words;
    bool any_negative;         /* among the levels of these rows or their neighbours */
    const vec_mask *weights;   /* the first vector's words */
    ptrdiff_t vector_stride;   /* from those to the next vector's */
    uintptr_t prefetch;        /* the next address */
    uintptr_t prefetch_stride; /* for each word of each vector */
} integer_tile;

/* A sum of 16-bit levels by byte planes comes in two parts: see isa_amx.c. */
typedef vec_mask tile_sums[1 + IN_BYTE_PLANES][PANEL_VECTORS][TILE_PIXELS];

/* Writes elements k to k + LANES - 1 of a row from the lowest bits of `levels`. */
INLINE void store_levels(uint8_t *row, ptrdiff_t k, const integer_slice *slice, vec_bits levels, int bits);
/* Sums at least `pixels` rows for `vectors` vectors. The rows of a whole tile may be read. */
INLINE void sum_tile(integer_tile *tile, tile_sums sums, ptrdiff_t pixels, ptrdiff_t vectors, int bits);
/* Called before and after the tiles of a task. */
INLINE void use_tiles(bool begin);

/* ---- The layout ---- */

enum { SLICE_UNIT = 64, MOST_BLOCK_PIXELS = 192 };
/* A row's levels go as one over the root of its length. At 1024 some networks' errors double, for 3% of the time. Byte
 * planes lose nothing by length, and take what keeps a panel in L1. */
enum { INT16_SLICE = IN_BYTE_PLANES ? 512 : 256 };

/* Slices are about equal, and depend on the depth alone. */
INLINE integer_slice slice_from(ptrdiff_t first_k, ptrdiff_t depth, int bits)
{
    const ptrdiff_t slices = cr_ceil_div(depth, bits == 16 ? INT16_SLICE : INT8_SLICE);
    const ptrdiff_t length = CR_MIN(cr_round_up(cr_ceil_div(depth, slices), SLICE_UNIT), depth - first_k);
    const ptrdiff_t padded = cr_round_up(length, IN_BYTE_PLANES ? SLICE_UNIT : 32 / bits);
    /* Each plane of a row has room for a vector too many. An odd number of lines spreads the rows over the cache. */
    const ptrdiff_t row_lines = (cr_ceil_div((padded + LANES) * bits / 8, CR_CACHE_LINE) + IN_BYTE_PLANES) | 1;
    return (integer_slice){first_k, length, padded * bits / 32, row_lines * CR_CACHE_LINE};
}

/* Before a vector's words: its scales, and for int8 the sums that undo INT8_OFFSET. */
INLINE ptrdiff_t leading_vectors(int bits)
{
    return bits == 8 ? 2 : 1;
}

INLINE int64_t slice_bytes(const integer_slice *slice, int64_t channels, int bits)
{
    return cr_size_mul(cr_round_up(channels, LANES), (leading_vectors(bits) + slice->words) * 4);
}

/* Where the first slice starts. The input factors, which int8 lacks, are followed by a vector of zeros. */
INLINE int64_t first_slice_offset(int64_t depth, int bits)
{
    const int64_t factors = bits == 16 ? depth + LANES : 0;
    return CR_CACHE_LINE + cr_round_up(factors * (int64_t)sizeof(float), CR_CACHE_LINE);
}

INLINE int64_t integer_matrix_bytes(int64_t depth, int64_t channels, int bits)
{
    const integer_slice full = slice_from(0, depth, bits);
    const int64_t full_slices = (depth - 1) / full.length;
    const integer_slice last = slice_from(full_slices * full.length, depth, bits);
    const int64_t slices =
        cr_size_add(cr_size_mul(full_slices, slice_bytes(&full, channels, bits)), slice_bytes(&last, channels, bits));
    return cr_round_up(cr_size_add(first_slice_offset(depth, bits), slices), CR_CACHE_LINE);
}

/* The pixels' scales, and then their rows. */
INLINE int64_t integer_scratch_floats(int64_t depth, int bits)
{
    return MOST_BLOCK_PIXELS * (1 + slice_from(0, depth, bits).row_pitch / (int64_t)sizeof(float));
}

#include "kernels/integer_rows.h"

#include "kernels/integer_pack.h"

/* ---- Multiplying ---- */

/* Some pixels of a task, rounded for one slice. */
typedef struct {
    const integer_slice *slice;
    ptrdiff_t pixels;
    const float *scales;
    const uint8_t *rows;
    bool any_negative;
    float *out;
    ptrdiff_t out_pitch;
    cr_epilogue epilogue;
} rounded_block;

/* Scales, finishes and stores the sums of some pixels for one vector, of which `lanes` exist. */
INLINE void finish_pixels(const rounded_block *block, const vec_mask *sums, ptrdiff_t first, ptrdiff_t channel,
                          vec channel_scales, int pixels, ptrdiff_t lanes, int bits)
{
    const cr_epilogue *epilogue = &block->epilogue;
    const vec bias = epilogue->bias ? v_load(epilogue->bias + channel) : v_splat(0);
    vec results[TILE_PIXELS];
    UNROLL
    for (int p = 0; p < pixels; p++) {
        vec sum = __builtin_convertvector(sums[p], vec);
        if (IN_BYTE_PLANES && bits == 16)
            sum = v_fma(sum, v_splat(256), __builtin_convertvector(sums[PANEL_VECTORS * TILE_PIXELS + p], vec));
        results[p] = v_fma(sum, channel_scales * v_splat(block->scales[first + p]), bias);
    }
    if (epilogue->residual) {
        const float *residual = epilogue->residual + first * epilogue->residual_pitch + channel;
        UNROLL
        for (int p = 0; p < pixels; p++)
            results[p] += v_load_n(residual + p * epilogue->residual_pitch, lanes);
    }
    finish_tile(results, pixels, 1, epilogue, channel);
    const ptrdiff_t pitch = block->out_pitch;
    float *out = block->out + first * pitch + channel;
    UNROLL
    for (int p = 0; p < pixels; p++)
        v_store_n(out + p * pitch, results[p], lanes);
}

INLINE void finish_vector(const rounded_block *block, const vec_mask *sums, ptrdiff_t first, ptrdiff_t channel,
                          vec channel_scales, ptrdiff_t lanes, int bits)
{
    enum { AT_ONCE = TILE_PIXELS > 8 ? 8 : TILE_PIXELS };
    const ptrdiff_t pixels = CR_MIN(block->pixels - first, TILE_PIXELS);
    ptrdiff_t p = 0;
    if (lanes >= LANES)
        for (; p + AT_ONCE <= pixels; p += AT_ONCE)
            finish_pixels(block, sums + p, first + p, channel, channel_scales, AT_ONCE, LANES, bits);
    for (; p + 2 <= pixels; p += 2)
        finish_pixels(block, sums + p, first + p, channel, channel_scales, 2, lanes, bits);
    if (p < pixels)
        finish_pixels(block, sums + p, first + p, channel, channel_scales, 1, lanes, bits);
}

/* The tile's output and residual are needed only after its sums, by when they can have arrived. */
INLINE void prefetch_output(const rounded_block *block, ptrdiff_t first, ptrdiff_t channel, ptrdiff_t channels)
{
    const cr_epilogue *epilogue = &block->epilogue;
    for (ptrdiff_t c = channel; c < channel + channels; c += CR_CACHE_LINE / sizeof(float)) {
        UNROLL
        for (int p = 0; p < TILE_PIXELS; p++)
            prefetch_floats(block->out, (first + p) * block->out_pitch + c);
        if (epilogue->residual) {
            UNROLL
            for (int p = 0; p < TILE_PIXELS; p++)
                prefetch_floats(epilogue->residual, (first + p) * epilogue->residual_pitch + c);
        }
    }
}

/* Takes all the block's pixels past the panel of `channels` channels from `channel`. */
INLINE void sweep_panel(const rounded_block *block, integer_tile *tile, ptrdiff_t channel, ptrdiff_t channels, int bits)
{
    const ptrdiff_t vectors = (channels + LANES - 1) / LANES;
    for (ptrdiff_t first = 0; first < block->pixels; first += TILE_PIXELS) {
        _Alignas(CR_CACHE_LINE) tile_sums sums;
        prefetch_output(block, first, channel, channels);
        tile->rows = block->rows + first * tile->row_pitch;
        sum_tile(tile, sums, block->pixels - first, vectors, bits);
        for (ptrdiff_t v = 0; v < vectors; v++) {
            const vec scales = (vec)tile->weights[v * tile->vector_stride - leading_vectors(bits)];
            const vec_mask *own_sums = (const vec_mask *)sums + v * TILE_PIXELS;
            finish_vector(block, own_sums, first, channel + v * LANES, scales, channels - v * LANES, bits);
        }
    }
}

/* One vector alone would wait on the instruction's latency, so the panel before it gives up one of its own. */
INLINE ptrdiff_t panel_channels(ptrdiff_t remaining)
{
    const bool leaves_one = PANEL_VECTORS > 2 && (remaining + LANES - 1) / LANES == PANEL_VECTORS + 1;
    return CR_MIN(remaining, (PANEL_VECTORS - leaves_one) * LANES);
}

/* Meanwhile it prefetches from the task's list, or if that is empty the panel that comes next. */
INLINE void multiply_block(const cr_gemm *task, const rounded_block *block, const vec_mask *vectors, int bits)
{
    integer_tile tile = {.row_pitch = block->slice->row_pitch,
                         .words = block->slice->words,
                         .any_negative = block->any_negative,
                         .vector_stride = leading_vectors(bits) + block->slice->words};
    const uintptr_t tiles = (uintptr_t)(block->pixels + TILE_PIXELS - 1) / TILE_PIXELS;
    const uintptr_t share_of_panel = (sizeof(vec) + tiles - 1) / tiles;
    cr_prefetch_list *list = task->prefetch;
    for (ptrdiff_t channel = 0, channels; channel < task->channels; channel += channels) {
        channels = panel_channels(task->channels - channel);
        const vec_mask *panel = vectors + (task->first_channel + channel) / LANES * tile.vector_stride;
        const int span = list ? list->count - 1 : -1;
        const uintptr_t next_panel = (uintptr_t)panel + (uintptr_t)(channels * tile.vector_stride) * 4;
        tile.weights = panel + leading_vectors(bits);
        tile.prefetch = span >= 0 ? list->spans[span].next : next_panel;
        tile.prefetch_stride = span >= 0 ? CR_CACHE_LINE / 4 : share_of_panel;
        sweep_panel(block, &tile, channel, channels, bits);
        if (span >= 0) {
            list->spans[span].next = tile.prefetch;
            list->count -= tile.prefetch >= list->spans[span].end;
        }
    }
}

/* The first slice starts from the bias and the residual, and later ones from what was stored. The last one finishes. */
INLINE cr_epilogue block_epilogue(const cr_gemm *task, const integer_slice *slice, ptrdiff_t first_pixel)
{
    cr_epilogue epilogue = task->epilogue;
    if (slice->first_k > 0) {
        epilogue.bias = NULL;
        epilogue.residual = task->out;
        epilogue.residual_pitch = task->out_pitch;
    }
    if (epilogue.residual)
        epilogue.residual += first_pixel * epilogue.residual_pitch;
    if (slice->first_k + slice->length < task->spans * task->span_length) {
        epilogue.activation.kind = CR_IDENTITY;
        epilogue.scale = NULL;
    }
    return epilogue;
}

/* Blocks are about equal. Where all the weights fit in L1, they are small enough to stay there too. */
INLINE ptrdiff_t block_pixels(const cr_gemm *task, const integer_slice *slice, int bits)
{
    enum { SMALL_WEIGHTS = 16 << 10, UNIT = 48 };
    _Static_assert(UNIT % TILE_PIXELS == 0, "whole tiles");
    _Static_assert(UNIT % LANES == 0 && MOST_BLOCK_PIXELS % UNIT == 0, "whole vectors of scales");
    if (slice_bytes(slice, task->channels, bits) <= SMALL_WEIGHTS)
        return UNIT;
    return cr_round_up(cr_ceil_div(task->pixels, cr_ceil_div(task->pixels, MOST_BLOCK_PIXELS)), UNIT);
}

INLINE void integer_multiply(const cr_gemm *task, int bits)
{
    const matrix_header *header = task->weights;
    const ptrdiff_t depth = task->spans * task->span_length;
    const float *factors = (const float *)((const char *)header + CR_CACHE_LINE);
    const char *vectors = (const char *)header + first_slice_offset(depth, bits);
    float *scales = task->scratch;
    uint8_t *rows = (uint8_t *)(scales + MOST_BLOCK_PIXELS);
    use_tiles(true);
    for (ptrdiff_t first_k = 0; first_k < depth;) {
        const integer_slice slice = slice_from(first_k, depth, bits);
        const ptrdiff_t at_once = block_pixels(task, &slice, bits);
        for (ptrdiff_t first = 0; first < task->pixels; first += at_once) {
            rounded_block block = {&slice,
                                   CR_MIN(task->pixels - first, at_once),
                                   scales,
                                   rows,
                                   .out = task->out + first * task->out_pitch,
                                   .out_pitch = task->out_pitch,
                                   .epilogue = block_epilogue(task, &slice, first)};
            const float_rows source = rows_of_task(task, &slice, first, block.pixels);
            if (bits == 16)
                round_to_int16(&source, factors + first_k, rows, scales);
            else
                block.any_negative = round_to_int8(&source, header->input, rows, scales);
            multiply_block(task, &block, (const vec_mask *)vectors, bits);
        }
        vectors += slice_bytes(&slice, header->channels, bits);
        first_k += slice.length;
    }
    use_tiles(false);
}

#define INTEGER_GEMM(table, BITS)                                                                                      \
    static void multiply_##BITS(const cr_gemm *task)                                                                   \
    {                                                                                                                  \
        integer_multiply(task, BITS);                                                                                  \
    }                                                                                                                  \
    static int64_t matrix_bytes_##BITS(int64_t depth, int64_t channels)                                                \
    {                                                                                                                  \
        return integer_matrix_bytes(depth, channels, BITS);                                                            \
    }                                                                                                                  \
    static int64_t scratch_floats_##BITS(int64_t depth)                                                                \
    {                                                                                                                  \
        return integer_scratch_floats(depth, BITS);                                                                    \
    }                                                                                                                  \
    static void quantize_##BITS(void *packed, const cr_float_matrix *matrix)                                           \
    {                                                                                                                  \
        quantize_matrix(packed, matrix, BITS);                                                                         \
    }                                                                                                                  \
    const cr_gemm_table table = {.bits = (BITS),                                                                       \
                                 .lanes = LANES,                                                                       \
                                 .matrix_unit = IN_BYTE_PLANES,                                                        \
                                 .panel_width = PANEL_VECTORS * LANES,                                                 \
                                 .last_panel_width = PANEL_VECTORS * LANES,                                            \
                                 .tile_pixels = TILE_PIXELS,                                                           \
                                 .multiply = multiply_##BITS,                                                          \
                                 .matrix_bytes = matrix_bytes_##BITS,                                                  \
                                 .scratch_floats = scratch_floats_##BITS,                                              \
                                 .quantize = quantize_##BITS};
