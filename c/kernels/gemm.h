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

/* Longer products are cut into slices, so that a panel's slice stays in L1 while the pixels pass. */
enum { SLICE_DEPTH = 384 };

typedef struct {
    const cr_gemm *task;
    const cr_epilogue *epilogue;
    const float *weights;
    ptrdiff_t first_channel, channels;
    ptrdiff_t first_k, depth; /* the slice of each run */
    uintptr_t next_weights;   /* fetched a little at a time while this panel is in use */
    ptrdiff_t fetch_step;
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

/* Pixels from `first`, of which only `count` exist if the tile is `ragged`. */
INLINE void gemm_tile(gemm_panel *panel, ptrdiff_t first, ptrdiff_t count, int pixels, int vectors, bool ragged)
{
    const cr_gemm *task = panel->task;
    const cr_epilogue *epilogue = panel->epilogue;
    const float *inputs[MOST_TILE_PIXELS];
    vec sums[MOST_TILE_PIXELS * LAST_PANEL_VECTORS];
    UNROLL
    for (int p = 0; p < pixels; p++)
        inputs[p] = task->inputs[first + (ragged && p >= count ? 0 : p)];
    UNROLL
    for (int i = 0; i < pixels * vectors; i++)
        sums[i] = epilogue->bias ? v_load(epilogue->bias + panel->first_channel + i % vectors * LANES) : v_splat(0);

    const float *weights = panel->weights;
    uintptr_t fetch = panel->next_weights;
    const ptrdiff_t fetch_step = panel->fetch_step, width = (ptrdiff_t)vectors * LANES;
    for (ptrdiff_t run = 0; run < task->runs; run++) {
        ptrdiff_t k = task->run_offsets[run] + panel->first_k, end = k + panel->depth;
        for (; k + 4 <= end; k += 4, weights += 4 * width, fetch += (uintptr_t)fetch_step) {
            __builtin_prefetch((const void *)fetch, 0, 2);
            UNROLL
            for (int i = 0; i < 4; i++)
                gemm_step(sums, inputs, k + i, weights + i * width, pixels, vectors);
        }
        for (; k < end; k++, weights += width)
            gemm_step(sums, inputs, k, weights, pixels, vectors);
    }
    panel->next_weights = fetch;

    const ptrdiff_t last_lanes = panel->channels - (width - LANES);
    if (epilogue->residual) {
        const ptrdiff_t pitch = epilogue->residual_pitch;
        const float *residual = epilogue->residual + first * pitch + panel->first_channel;
        UNROLL
        for (int i = 0; i < pixels * vectors; i++) {
            int p = i / vectors, v = i % vectors;
            if (!ragged || p < count)
                sums[i] += v_load_n(residual + p * pitch + v * LANES, v < vectors - 1 ? LANES : last_lanes);
        }
    }
    finish_tile(sums, pixels, vectors, epilogue, panel->first_channel);
    const ptrdiff_t pitch = task->out_pitch;
    float *out = task->out + first * pitch + panel->first_channel;
    if (!ragged && last_lanes == LANES) {
        UNROLL
        for (int i = 0; i < pixels * vectors; i++)
            v_store(out + i / vectors * pitch + i % vectors * LANES, sums[i]);
        return;
    }
    UNROLL
    for (int i = 0; i < pixels * vectors; i++) {
        int p = i / vectors, v = i % vectors;
        if (!ragged || p < count)
            v_store_n(out + p * pitch + v * LANES, sums[i], v < vectors - 1 ? LANES : last_lanes);
    }
}

INLINE void gemm_sweep(gemm_panel *panel, int vectors)
{
    const int full = TILE_PIXELS(vectors);
    const ptrdiff_t pixels = panel->task->pixels;
    /* A remainder of one or two pixels would wait on the FMA's latency, so it shares with the last full tile. */
    const ptrdiff_t whole = full == 6 && pixels > 6 && (pixels - 1) % 6 < 2 ? pixels - 6 : pixels;
    ptrdiff_t first = 0;
    for (; first + full <= whole; first += full)
        gemm_tile(panel, first, full, full, vectors, false);
    for (; first < pixels; first += 4)
        gemm_tile(panel, first, pixels - first, 4, vectors, true);
}

/* One function for each width, so that each has the registers to itself. */
#define GEMM_SWEEP(vectors)                                                                                            \
    static __attribute__((noinline)) void gemm_sweep_##vectors(gemm_panel *panel)                                      \
    {                                                                                                                  \
        gemm_sweep(panel, CR_MIN(vectors, LAST_PANEL_VECTORS));                                                        \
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

static void gemm(const cr_gemm *task)
{
    const ptrdiff_t length = task->run_length, depth = task->runs * length;
    const ptrdiff_t slices = task->runs == 1 ? CR_MAX(cr_ceil_div(length, SLICE_DEPTH), 1) : 1;
    const ptrdiff_t slice = cr_round_up(cr_ceil_div(length, slices), 16);
    const ptrdiff_t tiles = CR_MAX(task->pixels / TILE_PIXELS(PANEL_VECTORS), 1);
    gemm_panel panel = {.task = task, .fetch_step = CR_MIN(cr_ceil_div(4 * sizeof(vec) * PANEL_VECTORS, tiles), 64)};
    do {
        panel.depth = CR_MIN(slice, length - panel.first_k);
        cr_epilogue epilogue = task->epilogue;
        if (panel.first_k > 0) {
            epilogue.bias = NULL;
            epilogue.residual = task->out;
            epilogue.residual_pitch = task->out_pitch;
        }
        if (panel.first_k + panel.depth < length) {
            epilogue.activation.kind = CR_IDENTITY;
            epilogue.scale = NULL;
        }
        panel.epilogue = &epilogue;
        for (ptrdiff_t channel = 0, width; channel < task->channels; channel += width) {
            width = cr_panel_width(&TABLE, task->channels - channel);
            panel.first_channel = channel;
            panel.channels = CR_MIN(width, task->channels - channel);
            panel.weights = task->weights + channel * depth + panel.first_k * width;
            panel.next_weights = (uintptr_t)panel.weights + (uintptr_t)(width * depth) * sizeof(float);
            gemm_sweeps[width / LANES - 1](&panel);
        }
        panel.first_k += slice;
    } while (panel.first_k < length);
}

static void dots(const cr_gemm *task)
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
            for (ptrdiff_t run = 0; run < task->runs; run++, weights += task->run_length) {
                const ptrdiff_t offset = task->run_offsets[run];
                EACH_VECTOR(k, n, task->run_length, {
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
static void pack_vector(float *packed, ptrdiff_t width, const float *weights, ptrdiff_t k_step, ptrdiff_t channel_step,
                        ptrdiff_t depth, ptrdiff_t count, vec scale)
{
    ptrdiff_t k = 0;
    for (; channel_step == 1 && k < depth; k++)
        v_store(packed + k * width, v_load_n(weights + k * k_step, count) * scale);
    for (; k_step == 1 && k + LANES <= depth; k += LANES) {
        vec square[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = i < count ? v_load(weights + i * channel_step + k) : v_splat(0);
        v_transpose(square);
        UNROLL
        for (int i = 0; i < LANES; i++)
            v_store(packed + (k + i) * width, square[i] * scale);
    }
    for (; k < depth; k++)
        for (int i = 0; i < LANES; i++)
            packed[k * width + i] = i < count ? weights[k * k_step + i * channel_step] * scale[i] : 0;
}

static void pack(float *packed, const float *weights, ptrdiff_t k_step, ptrdiff_t channel_step, ptrdiff_t first_k,
                 ptrdiff_t count, ptrdiff_t depth, ptrdiff_t channels, const float *scales)
{
    const ptrdiff_t stretch = channel_step == 1 ? 32 : count; /* few enough rows to stay in cache across the panels */
    for (ptrdiff_t k = 0; k < count; k += stretch) {
        for (ptrdiff_t first = 0, width; first < channels; first += width) {
            width = cr_panel_width(&TABLE, channels - first);
            for (ptrdiff_t c = first; c < first + width; c += LANES)
                pack_vector(packed + first * depth + (first_k + k) * width + (c - first), width,
                            weights + k * k_step + c * channel_step, k_step, channel_step, CR_MIN(stretch, count - k),
                            channels - c, scales ? v_load_n(scales + c, channels - c) : v_splat(1));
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
