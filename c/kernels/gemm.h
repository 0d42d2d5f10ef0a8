/* The matrix product behind dense convolution, matmul, Winograd and attention, and the packing of its weights.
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

/* Longer products are cut into slices, so that a panel's slice stays in L1 while the pixels pass. AVX-512's wide
 * panels come from L2 whatever the depth, so there fewer passes over the sums are worth more. */
enum { SLICE_DEPTH = LANES == 16 ? 1024 : 384 };

/* One panel of weights, or a slice of one, with everything moved on to its first channel. */
typedef struct {
    const ptrdiff_t *span_offsets_end;
    ptrdiff_t first_k, depth; /* of each run */
    uintptr_t fetch_stride;
    cr_epilogue epilogue;
    const float *const *inputs;
    const ptrdiff_t *span_offsets;
    ptrdiff_t pixels, channels;
    const float *weights;
    uintptr_t fetch; /* fetched a step at a time while this panel is in use */
    float *out;
    ptrdiff_t out_pitch, out_lead; /* the last is how far ahead in a row its lines are fetched */
} gemm_panel;

INLINE void gemm_step(vec *sums, const float *const *inputs, ptrdiff_t k, const float *weights, int pixels, int vectors)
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

/* The tile's bias and products. */
INLINE void gemm_products(gemm_panel *panel, vec *sums, const float *const *inputs, int pixels, int vectors)
{
#ifdef TILE_LOOP
    if (vectors > 1) {
        gemm_products_avx2(panel, sums, inputs, pixels, vectors);
        return;
    }
#endif
    const ptrdiff_t width = (ptrdiff_t)vectors * LANES;
    UNROLL
    for (int i = 0; i < pixels * vectors; i++)
        sums[i] = v_load(panel->epilogue.bias + i % vectors * LANES);
    const float *weights = panel->weights;
    const ptrdiff_t *run = panel->span_offsets;
    uintptr_t fetch = panel->fetch;
    do {
        ptrdiff_t k = *run + panel->first_k;
        for (const ptrdiff_t end = k + (panel->depth & -4); k != end; k += 4, weights += 4 * width) {
            __builtin_prefetch((const void *)fetch, 0, 2);
            fetch += panel->fetch_stride;
            UNROLL
            for (int i = 0; i < 4; i++)
                gemm_step(sums, inputs, k + i, weights + i * width, pixels, vectors);
            OPAQUE(k, weights, fetch);
        }
        if (panel->depth & 3) {
            __builtin_prefetch((const void *)fetch, 0, 2);
            fetch += panel->fetch_stride;
        }
        for (const ptrdiff_t end = k + (panel->depth & 3); k != end; k++, weights += width) {
            gemm_step(sums, inputs, k, weights, pixels, vectors);
            OPAQUE(k, weights, fetch);
        }
    } while (++run != panel->span_offsets_end);
    panel->fetch = fetch;
}

INLINE void fetch_pixels(const float *pixel, ptrdiff_t pitch, int count)
{
    UNROLL
    for (int p = 0; p < count; p++) {
        __builtin_prefetch(pixel);
        pixel += p + 1 < count ? pitch : 0;
        __asm__("" : "+r"(pixel));
    }
}

/* Pixels from `first`. A `ragged` tile may lack some of them, and some of its last vector's channels. */
INLINE void gemm_tile(gemm_panel *panel, ptrdiff_t first, int pixels, int vectors, bool ragged)
{
    const cr_epilogue *epilogue = &panel->epilogue;
    const ptrdiff_t count = ragged ? panel->pixels - first : pixels, width = (ptrdiff_t)vectors * LANES;
    const float *inputs[MOST_TILE_PIXELS];
    vec sums[MOST_TILE_PIXELS * LAST_PANEL_VECTORS];
    UNROLL
    for (int p = 0; p < pixels; p++)
        inputs[p] = panel->inputs[first + (p < count ? p : 0)];
    if (!ragged) { /* they are needed only at the end, by when they can have arrived */
        fetch_pixels(panel->out + first * panel->out_pitch + panel->out_lead, panel->out_pitch, pixels);
        if (epilogue->residual)
            fetch_pixels(epilogue->residual + first * epilogue->residual_pitch, epilogue->residual_pitch, pixels);
    }
    gemm_products(panel, sums, inputs, pixels, vectors);

    const ptrdiff_t last_lanes = ragged ? panel->channels - (width - LANES) : LANES;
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

INLINE void gemm_sweep(gemm_panel *panel, int vectors)
{
    const int full = TILE_PIXELS(vectors), ragged = vectors == 1 ? 8 : 4;
    const ptrdiff_t pixels = panel->pixels;
    /* A remainder of one or two pixels would wait on the FMA's latency, so it shares with the last full tile. */
    ptrdiff_t first = 0, whole = full == 6 && pixels > 6 && (pixels - 1) % 6 < 2 ? pixels - 6 : pixels;
    if (panel->channels < (ptrdiff_t)vectors * LANES)
        whole = 0;
    for (; first + full <= whole; first += full)
        gemm_tile(panel, first, full, vectors, false);
    for (; first < pixels; first += ragged)
        gemm_tile(panel, first, ragged, vectors, true);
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

/* A lone pixel takes several panels at once, or each sum would wait for its own last step. `apart` is from one panel's
 * weights to the next's. */
static __attribute__((noinline)) void gemm_row(const gemm_panel *panel, ptrdiff_t apart)
{
    const cr_epilogue *epilogue = &panel->epilogue;
    const float *weights = panel->weights;
    vec sums[ROW_VECTORS];
    UNROLL
    for (int v = 0; v < ROW_VECTORS; v++)
        sums[v] = v_load(epilogue->bias + v * LANES);
    for (const ptrdiff_t *run = panel->span_offsets; run != panel->span_offsets_end; run++) {
        const float *input = panel->inputs[0] + *run + panel->first_k;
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
           cr_panel_width(&TABLE, channels - (ROW_VECTORS - PANEL_VECTORS) * LANES) == PANEL_VECTORS * LANES;
}

/* Sweeps a panel over its pixels, fetching the next wish meanwhile, or else what follows these weights. */
static void gemm_sweep_and_fetch(gemm_panel *panel, cr_prefetch_list *prefetch, ptrdiff_t width, ptrdiff_t depth,
                                 uintptr_t weights_stride)
{
    const int wish = prefetch ? prefetch->count - 1 : -1;
    panel->fetch =
        wish >= 0 ? prefetch->spans[wish].next : (uintptr_t)panel->weights + (uintptr_t)(width * depth) * sizeof(float);
    panel->fetch_stride = wish >= 0 ? 64 : weights_stride;
    gemm_sweeps[width / LANES - 1](panel);
    if (wish >= 0 && (prefetch->spans[wish].next = panel->fetch) >= prefetch->spans[wish].end)
        prefetch->count--;
}

static void gemm(const cr_gemm *task)
{
    static const float no_bias[ROW_VECTORS * LANES] = {0};
    const ptrdiff_t pixels = task->pixels, length = task->span_length, depth = task->spans * length;
    const bool sliced = task->spans == 1 && length > SLICE_DEPTH;
    const ptrdiff_t slice = sliced ? cr_round_up(cr_ceil_div(length, cr_ceil_div(length, SLICE_DEPTH)), 16) : length;
    /* Each tile fetches once in four steps, so between them they cover one panel. */
    const ptrdiff_t tiles = CR_MAX(pixels / TILE_PIXELS(PANEL_VECTORS), 1),
                    weights_stride = CR_MIN(cr_ceil_div(4 * sizeof(vec) * PANEL_VECTORS, tiles), 64);
    gemm_panel panel;
    panel.inputs = task->inputs;
    panel.span_offsets = task->span_offsets;
    panel.span_offsets_end = task->span_offsets + task->spans;
    panel.pixels = pixels;
    panel.out_pitch = task->out_pitch;
    panel.first_k = 0;
    do {
        panel.depth = CR_MIN(slice, length - panel.first_k);
        for (ptrdiff_t channel = 0, width; channel < task->channels; channel += width) {
            width = cr_panel_width(&TABLE, task->channels - channel);
            panel.channels = CR_MIN(width, task->channels - channel);
            panel.weights = task->weights + channel * depth + panel.first_k * width;
            panel.out = task->out + channel;
            panel.out_lead = CR_MIN(2 * width, task->channels - channel) - 1;
            panel.epilogue = cr_epilogue_from(&task->epilogue, channel);
            if (panel.first_k > 0 || !panel.epilogue.bias)
                panel.epilogue.bias = no_bias;
            if (panel.first_k > 0) { /* a later slice adds to what the earlier ones stored */
                panel.epilogue.residual = panel.out;
                panel.epilogue.residual_pitch = panel.out_pitch;
            }
            if (panel.first_k + panel.depth < length) {
                panel.epilogue.activation.kind = CR_IDENTITY;
                panel.epilogue.scale = NULL;
            }
            if (pixels == 1 && starts_row_of_full_panels(task->channels - channel)) {
                gemm_row(&panel, width * depth);
                width = ROW_VECTORS * LANES;
            } else {
                gemm_sweep_and_fetch(&panel, task->prefetch, width, depth, (uintptr_t)weights_stride);
            }
        }
        panel.first_k += slice;
    } while (panel.first_k < length);
}

static void gemv(const cr_gemm *task)
{
    enum { PIXELS = 8 };
    const cr_epilogue *epilogue = &task->epilogue;
    for (ptrdiff_t first = 0; first < task->pixels; first += PIXELS) {
        const ptrdiff_t count = CR_MIN(task->pixels - first, PIXELS);
        const float *inputs[PIXELS], *weights = task->weights;
        UNROLL
        for (int p = 0; p < PIXELS; p++)
            inputs[p] = task->inputs[first + (p < count ? p : 0)];
        for (ptrdiff_t channel = 0; channel < task->channels; channel++) {
            vec sums[PIXELS] = {0};
            for (ptrdiff_t run = 0; run < task->spans; run++, weights += task->span_length) {
                const ptrdiff_t offset = task->span_offsets[run];
                EACH_VECTOR(k, n, task->span_length, {
                    vec w = v_load_n(weights + k, n);
                    UNROLL
                    for (int p = 0; p < PIXELS; p++)
                        sums[p] = v_fma(v_load_n(inputs[p] + offset + k, n), w, sums[p]);
                });
            }
            float totals[PIXELS];
            UNROLL
            for (int p = 0; p < PIXELS; p++)
                totals[p] = v_total(sums[p]) + epilogue->bias[channel];
            for (ptrdiff_t p = 0; p < count; p++) {
                vec total = v_splat(totals[p]);
                if (epilogue->residual)
                    total += v_splat(epilogue->residual[(first + p) * epilogue->residual_pitch + channel]);
                finish_tile(&total, 1, 1, epilogue, channel);
                task->out[(first + p) * task->out_pitch + channel] = total[0];
            }
        }
    }
}

/* One vector of channels, of which `count` exist, for every k. */
static void pack_vector(float *packed, ptrdiff_t width, const float *weights, ptrdiff_t k_stride,
                        ptrdiff_t channel_stride, ptrdiff_t depth, ptrdiff_t count, vec scale)
{
    ptrdiff_t k = 0;
    for (; channel_stride == 1 && k < depth; k++)
        v_store(packed + k * width, v_load_n(weights + k * k_stride, count) * scale);
    for (; k_stride == 1 && k + LANES <= depth; k += LANES) {
        vec square[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = i < count ? v_load(weights + i * channel_stride + k) : v_splat(0);
        v_transpose(square);
        UNROLL
        for (int i = 0; i < LANES; i++)
            v_store(packed + (k + i) * width, square[i] * scale);
    }
    for (; k < depth; k++)
        for (int i = 0; i < LANES; i++)
            packed[k * width + i] = i < count ? weights[k * k_stride + i * channel_stride] * scale[i] : 0;
}

static void pack(float *packed, const float *weights, ptrdiff_t k_stride, ptrdiff_t channel_stride, ptrdiff_t first_k,
                 ptrdiff_t count, ptrdiff_t depth, ptrdiff_t channels, const float *scales)
{
    const ptrdiff_t stretch = channel_stride == 1 ? 32 : count; /* few enough rows to stay in cache across the panels */
    for (ptrdiff_t k = 0; k < count; k += stretch) {
        for (ptrdiff_t first = 0, width; first < channels; first += width) {
            width = cr_panel_width(&TABLE, channels - first);
            for (ptrdiff_t c = first; c < first + width; c += LANES)
                pack_vector(packed + first * depth + (first_k + k) * width + (c - first), width,
                            weights + k * k_stride + c * channel_stride, k_stride, channel_stride,
                            CR_MIN(stretch, count - k), channels - c,
                            scales ? v_load_n(scales + c, channels - c) : v_splat(1));
        }
    }
}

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
