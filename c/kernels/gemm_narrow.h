/* The float32 GEMM for layers of at most 24 channels, where vectors have 16 lanes. In gemm.h such a layer leaves lanes
 * empty, or does one FMA for each broadcast. Here a vector holds 8 channels for two values of k, and a broadcast is of
 * two inputs:
 *
 *     weights   | c0 k0 | c0 k1 | c1 k0 | c1 k1 | ...
 *     inputs    |    k0 |    k1 |    k0 |    k1 | ...
 *
 * Neighbouring lanes are added at the end. Every span must have an even length. */

enum { PAIRED_CHANNELS = LANES / 2, MOST_PAIRED_VECTORS = 3, NARROW_TILE = 8 };

INLINE vec v_splat_pair(const float *pair)
{
    double both;
    memcpy(&both, pair, sizeof both);
    return (vec)_mm512_set1_pd(both);
}

/* The sums of neighbouring lanes: those of `a`, and then those of `b`. */
INLINE vec v_add_neighbours(vec a, vec b)
{
    const __m512i even = _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
    const __m512i odd = (__m512i)((vec_mask)even + 1);
    return _mm512_permutex2var_ps(a, even, b) + _mm512_permutex2var_ps(a, odd, b);
}

/* The result is never longer than the two rows that it is made of. */
static void pair_rows(void *packed, ptrdiff_t depth, ptrdiff_t channels)
{
    const ptrdiff_t width = cr_round_up(channels, LANES), paired_width = cr_round_up(channels, PAIRED_CHANNELS);
    float *paired = packed;
    for (ptrdiff_t k = 0; k < depth; k += 2) {
        float rows[2 * 2 * LANES];
        memcpy(rows, (const float *)packed + k * width, 2 * (size_t)width * sizeof *rows);
        for (ptrdiff_t c = 0; c < paired_width; c++) {
            *paired++ = rows[c];
            *paired++ = rows[width + c];
        }
    }
}

INLINE void narrow_tile(gemm_panel *panel, ptrdiff_t first, ptrdiff_t count, int paired_vectors)
{
    const float *inputs[NARROW_TILE];
    vec pairs[NARROW_TILE][MOST_PAIRED_VECTORS + 1] = {0};
    UNROLL
    for (int p = 0; p < NARROW_TILE; p++)
        inputs[p] = panel->inputs[first + (p < count ? p : 0)];
    const float *weights = panel->weights;
    const ptrdiff_t *span = panel->span_offsets;
    uintptr_t prefetch = panel->prefetch;
    do {
        ptrdiff_t k = *span;
        const ptrdiff_t end = k + panel->depth;
        do {
            __builtin_prefetch((const void *)prefetch, 0, 2);
            prefetch += panel->prefetch_stride;
            vec w[MOST_PAIRED_VECTORS];
            UNROLL
            for (int v = 0; v < paired_vectors; v++, weights += LANES)
                w[v] = v_load(weights);
            UNROLL
            for (int p = 0; p < NARROW_TILE; p++) {
                const vec x = v_splat_pair(inputs[p] + k);
                UNROLL
                for (int v = 0; v < paired_vectors; v++)
                    ACCUMULATE(pairs[p][v], x, w[v]);
            }
            k += 2;
            OPAQUE(k, weights, prefetch);
        } while (k != end);
    } while (++span != panel->span_offsets_end);
    panel->prefetch = prefetch;

    const int vectors = (paired_vectors + 1) / 2;
    vec sums[NARROW_TILE * 2];
    UNROLL
    for (int i = 0; i < NARROW_TILE * vectors; i++) {
        const int p = i / vectors, v = i % vectors;
        sums[i] = v_add_neighbours(pairs[p][2 * v], pairs[p][2 * v + 1]) + v_load(panel->epilogue.bias + v * LANES);
    }
    gemm_finish(panel, sums, first, count, NARROW_TILE, vectors, panel->channels - (vectors - 1) * LANES);
}

#define NARROW_SWEEP(paired_vectors)                                                                                   \
    static __attribute__((noinline)) void narrow_sweep_##paired_vectors(gemm_panel *panel)                             \
    {                                                                                                                  \
        ptrdiff_t first = 0;                                                                                           \
        for (; first + NARROW_TILE <= panel->pixels; first += NARROW_TILE) {                                           \
            prefetch_tile_output(panel, first, NARROW_TILE);                                                           \
            narrow_tile(panel, first, NARROW_TILE, paired_vectors);                                                    \
        }                                                                                                              \
        if (first < panel->pixels)                                                                                     \
            narrow_tile(panel, first, panel->pixels - first, paired_vectors);                                          \
    }
NARROW_SWEEP(1)
NARROW_SWEEP(2)
NARROW_SWEEP(3)

static void narrow_multiply(const cr_gemm *task)
{
    static void (*const sweeps[])(gemm_panel *) = {narrow_sweep_1, narrow_sweep_2, narrow_sweep_3};
    cr_prefetch_list *list = task->prefetch;
    const int last = list ? list->count - 1 : -1;
    gemm_panel panel = {.span_offsets_end = task->span_offsets + task->spans,
                        .depth = task->span_length,
                        .prefetch_stride = last >= 0 ? CR_CACHE_LINE / 2 : 0,
                        .epilogue = slice_epilogue(task, 0, true, true),
                        .inputs = task->inputs,
                        .span_offsets = task->span_offsets,
                        .pixels = task->pixels,
                        .channels = task->channels,
                        .weights = task->weights,
                        .prefetch = last >= 0 ? list->spans[last].next : (uintptr_t)task->weights,
                        .out = task->out,
                        .out_pitch = task->out_pitch,
                        .out_lead = task->channels - 1};
    sweeps[(task->channels - 1) / PAIRED_CHANNELS](&panel);
    if (last >= 0) {
        list->spans[last].next = panel.prefetch;
        list->count -= panel.prefetch >= list->spans[last].end;
    }
}

static const cr_gemm_table narrow_gemm = {
    .bits = 32,
    .lanes = LANES,
    .panel_width = PANEL_VECTORS * LANES,
    .last_panel_width = LAST_PANEL_VECTORS * LANES,
    .tile_pixels = NARROW_TILE,
    .pack = gemm_pack,
    .rearrange = pair_rows,
    .multiply = narrow_multiply,
};
