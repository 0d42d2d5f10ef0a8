/* The float32 GEMM of gemm_table.h.
 *
 * A tile is the sums of a few pixels for one panel's channels, and stays in registers for the whole depth. For each k
 * the kernel loads the panel's vectors once, broadcasts one input of each pixel, and does an FMA for every pair:
 *
 *                          w0   w1     <- row k of the panel
 *        pixel 0, input k  s00  s01
 *        pixel 1, input k  s10  s11    With 16 registers: 6 x 2 sums, 2 weights and 1 input.
 *              ...         ...  ...    With 32: 6 x 4 sums.
 *
 * From the outside in, the loops are: slices of the depth, panels, tiles of pixels, spans, k. So a panel stays in L1
 * while the pixels pass it, and the caller gives few enough pixels for those to stay in L2.
 *
 * Every output adds its products in the same order whatever tile it falls in, so splitting work changes no bits. */

/* Pixels of the tile for a panel of 1 to 4 vectors: as many as leave registers for the weights and one input. */
#if REGISTERS == 16
#define PANEL_VECTORS 2
#define LAST_PANEL_VECTORS 3
#define TILE_PIXELS(vectors) ((vectors) == 1 ? 8 : (vectors) == 2 ? 6 : 4)
#else
#define PANEL_VECTORS 4
#define LAST_PANEL_VECTORS 4
#define TILE_PIXELS(vectors) ((vectors) == 4 ? 6 : 8)
#endif
#define MOST_TILE_PIXELS 8

/* A greater depth is cut into slices, so that a panel's slice stays in L1 while the pixels pass. AVX-512's wide
 * panels come from L2 whatever the depth, so there fewer passes over the sums are worth more. */
enum { SLICE_DEPTH = LANES == 16 ? 1024 : 384 };

static const cr_gemm_table float32_gemm;

/* One panel of weights, or a slice of one, with everything moved on to its first channel. */
typedef struct {
    const ptrdiff_t *span_offsets_end;
    ptrdiff_t first_k, depth; /* of each span */
    uintptr_t prefetch_stride;
    cr_epilogue epilogue;
    const float *const *inputs;
    const ptrdiff_t *span_offsets;
    ptrdiff_t pixels, channels;
    const float *weights;
    uintptr_t prefetch; /* the next address; it moves on once for every four k */
    float *out;
    ptrdiff_t out_pitch;
    ptrdiff_t out_lead; /* how far ahead in a pixel its output is prefetched */
} gemm_panel;

INLINE void gemm_one_k(vec *sums, const float *const *inputs, ptrdiff_t k, const float *weights, int pixels,
                       int vectors)
{
    vec w[LAST_PANEL_VECTORS];
    UNROLL
    for (int v = 0; v < vectors; v++)
        w[v] = v_load(weights + v * LANES);
    UNROLL
    for (int p = 0; p < pixels; p++) {
        vec x = v_splat(inputs[p][k]);
        UNROLL
        for (int v = 0; v < vectors; v++)
            ACCUMULATE(sums[p * vectors + v], x, w[v]);
    }
}

#if defined(GEMM_IN_AVX2_ASSEMBLY) && !defined(CR_SANITIZED) /* which could not see into it */
#include "kernels/gemm_avx2.h"
#endif

/* Starts the tile's sums from the bias, and adds every product. */
INLINE void gemm_sums(gemm_panel *panel, vec *sums, const float *const *inputs, int pixels, int vectors)
{
#ifdef TILE_LOOP
    if (vectors > 1) {
        gemm_sums_avx2(panel, sums, inputs, pixels, vectors);
        return;
    }
#endif
    const ptrdiff_t width = (ptrdiff_t)vectors * LANES;
    UNROLL
    for (int i = 0; i < pixels * vectors; i++)
        sums[i] = v_load(panel->epilogue.bias + i % vectors * LANES);
    const float *weights = panel->weights;
    const ptrdiff_t *span = panel->span_offsets;
    uintptr_t prefetch = panel->prefetch;
    do {
        ptrdiff_t k = *span + panel->first_k;
        for (const ptrdiff_t end = k + (panel->depth & -4); k != end; k += 4, weights += 4 * width) {
            __builtin_prefetch((const void *)prefetch, 0, 2);
            prefetch += panel->prefetch_stride;
            UNROLL
            for (int i = 0; i < 4; i++)
                gemm_one_k(sums, inputs, k + i, weights + i * width, pixels, vectors);
            OPAQUE(k, weights, prefetch);
        }
        if (panel->depth & 3) {
            __builtin_prefetch((const void *)prefetch, 0, 2);
            prefetch += panel->prefetch_stride;
        }
        for (const ptrdiff_t end = k + (panel->depth & 3); k != end; k++, weights += width) {
            gemm_one_k(sums, inputs, k, weights, pixels, vectors);
            OPAQUE(k, weights, prefetch);
        }
    } while (++span != panel->span_offsets_end);
    panel->prefetch = prefetch;
}

INLINE void prefetch_pixels(const float *pixel, ptrdiff_t pitch, int count)
{
    UNROLL
    for (int p = 0; p < count; p++) {
        __builtin_prefetch(pixel);
        pixel += p + 1 < count ? pitch : 0;
        __asm__("" : "+r"(pixel));
    }
}

/* Adds the residual to a tile's sums, finishes them, and stores those of `count` pixels from `first`. */
INLINE void gemm_finish(const gemm_panel *panel, vec *sums, ptrdiff_t first, ptrdiff_t count, int pixels, int vectors,
                        ptrdiff_t last_lanes)
{
    const cr_epilogue *epilogue = &panel->epilogue;
    if (epilogue->residual) {
        UNROLL
        for (int i = 0; i < pixels * vectors; i++) {
            int p = i / vectors, v = i % vectors;
            if (p < count)
                sums[i] += v_load_n(epilogue->residual + (first + p) * epilogue->residual_pitch + v * LANES,
                                    v < vectors - 1 ? LANES : last_lanes);
        }
    }
    finish_tile(sums, pixels, vectors, epilogue, 0);
    const ptrdiff_t pitch = panel->out_pitch;
    float *out = panel->out + first * pitch;
    UNROLL
    for (int i = 0; i < pixels * vectors; i++) {
        int p = i / vectors, v = i % vectors;
        if (p < count)
            v_store_n(out + p * pitch + v * LANES, sums[i], v < vectors - 1 ? LANES : last_lanes);
    }
}

/* They are needed only at the end, by when they can have arrived. */
INLINE void prefetch_tile_output(const gemm_panel *panel, ptrdiff_t first, int pixels)
{
    const cr_epilogue *epilogue = &panel->epilogue;
    prefetch_pixels(panel->out + first * panel->out_pitch + panel->out_lead, panel->out_pitch, pixels);
    if (epilogue->residual)
        prefetch_pixels(epilogue->residual + first * epilogue->residual_pitch, epilogue->residual_pitch, pixels);
}

/* Pixels from `first`. A `ragged` tile may lack some of them, and some of its last vector's channels. */
INLINE void gemm_tile(gemm_panel *panel, ptrdiff_t first, int pixels, int vectors, bool ragged)
{
    const ptrdiff_t count = ragged ? panel->pixels - first : pixels, width = (ptrdiff_t)vectors * LANES;
    const float *inputs[MOST_TILE_PIXELS];
    vec sums[MOST_TILE_PIXELS * LAST_PANEL_VECTORS];
    UNROLL
    for (int p = 0; p < pixels; p++)
        inputs[p] = panel->inputs[first + (p < count ? p : 0)];
    if (!ragged)
        prefetch_tile_output(panel, first, pixels);
    gemm_sums(panel, sums, inputs, pixels, vectors);
    gemm_finish(panel, sums, first, count, pixels, vectors, ragged ? panel->channels - (width - LANES) : LANES);
}

/* Takes all the pixels past one panel: whole tiles first, and then ragged ones. */
INLINE void gemm_sweep(gemm_panel *panel, int vectors)
{
    const int full_tile = TILE_PIXELS(vectors), ragged_tile = vectors == 1 ? 8 : 4;
    const ptrdiff_t pixels = panel->pixels;
    /* A remainder of one or two pixels would wait on the FMA's latency, so it shares with the last full tile. */
    const bool short_remainder = full_tile == 6 && pixels > 6 && (pixels % 6 == 1 || pixels % 6 == 2);
    ptrdiff_t in_full_tiles = short_remainder ? pixels - 6 : pixels;
    if (panel->channels < (ptrdiff_t)vectors * LANES)
        in_full_tiles = 0;
    ptrdiff_t first = 0;
    for (; first + full_tile <= in_full_tiles; first += full_tile)
        gemm_tile(panel, first, full_tile, vectors, false);
    for (; first < pixels; first += ragged_tile)
        gemm_tile(panel, first, ragged_tile, vectors, true);
}

/* One function for each width, so that each has the registers to itself. */
#define GEMM_SWEEP(vectors)                                                                                            \
    static __attribute__((noinline)) void gemm_sweep_##vectors(gemm_panel *panel)                                      \
    {                                                                                                                  \
        gemm_sweep(panel, vectors);                                                                                    \
    }
GEMM_SWEEP(1)
GEMM_SWEEP(2)
GEMM_SWEEP(3)
#if LAST_PANEL_VECTORS == 4
GEMM_SWEEP(4)
static void (*const gemm_sweeps[])(gemm_panel *) = {gemm_sweep_1, gemm_sweep_2, gemm_sweep_3, gemm_sweep_4};
#else
static void (*const gemm_sweeps[])(gemm_panel *) = {gemm_sweep_1, gemm_sweep_2, gemm_sweep_3};
#endif

enum { ROW_VECTORS = 8 };

/* A lone pixel takes several panels at once, or each sum would wait for its own last FMA. `apart` is from one panel's
 * weights to the next's. */
static __attribute__((noinline)) void gemm_row(const gemm_panel *panel, ptrdiff_t apart)
{
    const cr_epilogue *epilogue = &panel->epilogue;
    const float *weights = panel->weights;
    vec sums[ROW_VECTORS];
    UNROLL
    for (int v = 0; v < ROW_VECTORS; v++)
        sums[v] = v_load(epilogue->bias + v * LANES);
    for (const ptrdiff_t *span = panel->span_offsets; span != panel->span_offsets_end; span++) {
        const float *input = panel->inputs[0] + *span + panel->first_k;
        for (ptrdiff_t k = 0; k < panel->depth; k++, weights += PANEL_VECTORS * LANES) {
            UNROLL
            for (int v = 0; v < ROW_VECTORS; v++)
                sums[v] = v_fma(v_splat(input[k]),
                                v_load(weights + v / PANEL_VECTORS * apart + v % PANEL_VECTORS * LANES), sums[v]);
        }
    }
    UNROLL
    for (int v = 0; v < ROW_VECTORS; v++)
        if (epilogue->residual)
            sums[v] += v_load(epilogue->residual + v * LANES);
    finish_tile(sums, 1, ROW_VECTORS, epilogue, 0);
    UNROLL
    for (int v = 0; v < ROW_VECTORS; v++)
        v_store(panel->out + v * LANES, sums[v]);
}

static bool starts_row_of_full_panels(ptrdiff_t channels)
{
    return channels >= ROW_VECTORS * LANES &&
           cr_panel_width(&float32_gemm, channels - (ROW_VECTORS - PANEL_VECTORS) * LANES) == PANEL_VECTORS * LANES;
}

/* Sweeps a panel, and meanwhile prefetches from the list, or if that is empty the weights that come next. */
static void gemm_sweep_prefetching(gemm_panel *panel, ptrdiff_t width, cr_prefetch_list *list, uintptr_t next_weights,
                                   uintptr_t weights_stride)
{
    if (!list || list->count == 0) {
        panel->prefetch = next_weights;
        panel->prefetch_stride = weights_stride;
        gemm_sweeps[width / LANES - 1](panel);
        return;
    }
    const int last = list->count - 1;
    panel->prefetch = list->spans[last].next;
    panel->prefetch_stride = CR_CACHE_LINE;
    gemm_sweeps[width / LANES - 1](panel);
    list->spans[last].next = panel->prefetch;
    if (panel->prefetch >= list->spans[last].end)
        list->count--;
}

/* The first slice starts from the bias and the residual, and later ones from what was stored. The last one finishes. */
INLINE cr_epilogue slice_epilogue(const cr_gemm *task, ptrdiff_t channel, bool first, bool last)
{
    static const float no_bias[ROW_VECTORS * LANES] = {0};
    cr_epilogue epilogue = cr_epilogue_from(&task->epilogue, channel);
    if (!first || !epilogue.bias)
        epilogue.bias = no_bias;
    if (!first) {
        epilogue.residual = task->out + channel;
        epilogue.residual_pitch = task->out_pitch;
    }
    if (!last) {
        epilogue.activation.kind = CR_IDENTITY;
        epilogue.scale = NULL;
    }
    return epilogue;
}

/* Slices are about equal, and depend on the depth alone. */
INLINE ptrdiff_t slice_depth(const cr_gemm *task)
{
    if (task->spans > 1 || task->span_length <= SLICE_DEPTH)
        return task->span_length;
    const ptrdiff_t slices = cr_ceil_div(task->span_length, SLICE_DEPTH);
    return cr_round_up(cr_ceil_div(task->span_length, slices), 16);
}

static void gemm(const cr_gemm *task)
{
    const ptrdiff_t depth = task->spans * task->span_length, slice = slice_depth(task);
    /* Each tile prefetches once for four rows of a panel. With this stride the tiles together cover the next panel. */
    const ptrdiff_t tiles = CR_MAX(task->pixels / TILE_PIXELS(PANEL_VECTORS), 1);
    const uintptr_t weights_stride = CR_MIN(cr_ceil_div(4 * sizeof(vec) * PANEL_VECTORS, tiles), CR_CACHE_LINE);
    const float *weights = (const float *)task->weights + task->first_channel * depth;
    gemm_panel panel;
    panel.inputs = task->inputs;
    panel.span_offsets = task->span_offsets;
    panel.span_offsets_end = task->span_offsets + task->spans;
    panel.pixels = task->pixels;
    panel.out_pitch = task->out_pitch;
    panel.first_k = 0;
    do {
        panel.depth = CR_MIN(slice, task->span_length - panel.first_k);
        const bool last_slice = panel.first_k + panel.depth == task->span_length;
        for (ptrdiff_t channel = 0, width; channel < task->channels; channel += width) {
            const ptrdiff_t remaining = task->channels - channel;
            width = cr_panel_width(&float32_gemm, remaining);
            panel.channels = CR_MIN(width, remaining);
            panel.weights = weights + channel * depth + panel.first_k * width;
            panel.out = task->out + channel;
            panel.out_lead = CR_MIN(2 * width, remaining) - 1;
            panel.epilogue = slice_epilogue(task, channel, panel.first_k == 0, last_slice);
            if (task->pixels == 1 && starts_row_of_full_panels(remaining)) {
                gemm_row(&panel, width * depth);
                width = ROW_VECTORS * LANES;
            } else {
                const uintptr_t next_panel = (uintptr_t)panel.weights + (uintptr_t)(width * depth) * sizeof(float);
                gemm_sweep_prefetching(&panel, width, task->prefetch, next_panel, weights_stride);
            }
        }
        panel.first_k += slice;
    } while (panel.first_k < task->span_length);
}

#include "kernels/gemm_pack.h"

static const cr_gemm_table float32_gemm = {
    .bits = 32,
    .lanes = LANES,
    .panel_width = PANEL_VECTORS * LANES,
    .last_panel_width = LAST_PANEL_VECTORS * LANES,
    .tile_pixels = TILE_PIXELS(PANEL_VECTORS),
    .pack = gemm_pack,
    .multiply = gemm,
};

static double saturate(ptrdiff_t rounds, float *sink)
{
    enum { CHAINS = 12 };
    vec chains[CHAINS], factor = v_splat(*sink), total = v_splat(0);
    UNROLL
    for (int i = 0; i < CHAINS; i++)
        chains[i] = v_splat((float)i);
    for (ptrdiff_t round = 0; round < rounds; round++) {
        UNROLL
        for (int i = 0; i < CHAINS; i++)
            chains[i] = v_fma(chains[i], factor, factor);
    }
    UNROLL
    for (int i = 0; i < CHAINS; i++)
        total += chains[i];
    *sink = v_total(total);
    return 2.0 * LANES * CHAINS * (double)rounds;
}
