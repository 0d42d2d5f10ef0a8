/* Cuts a chain's map into bands that fit the cache and keep the threads busy. */
#include "backends/cpu/layer_chain.h"

enum {
    BAND_BYTES = 192 << 10, /* of all the maps that a band passes through, leaving L2 room for weights */
    BAND_UNIT = 24,         /* pixels that fill whole tiles of every shape */
    LEAST_BAND_PIXELS = 96, /* that reuse a panel of weights enough to hide fetching it */
    MOST_BAND_PIXELS = 768,
    LEAST_TASK_FLOPS = 150000,
    THREADS_ASSUMED_FOR_MEANS = 4, /* band by band sums must not depend on the real number */
};

/* Where no layer cares which image or row a pixel is in, all of them are one long row. */
static void flatten_if_possible(cr_chain_run *run)
{
    assert(run->chain->count > 0);
    for (int i = 0; i < run->chain->count; i++) {
        const cr_layer *layer = run->placed[i].layer;
        if (!cr_layer_is_pointwise(layer) || layer->transposed || cr_spreads_residual(run, &run->placed[i]) ||
            ((layer->gate || run->call->out_count > 1) && run->out.batch > 1))
            return;
    }
    int64_t *grid = run->placed[0].grid;
    grid[1] *= grid[0] * run->out.batch;
    grid[0] = run->out.batch = 1;
}

static int64_t round_up_tasks(int64_t count, int64_t others, int64_t threads)
{
    return count * others >= 8 * threads || others % threads == 0 ? count : cr_round_up(count, threads);
}

static void choose_bands(cr_chain_run *run)
{
    const cr_call *call = run->call;
    const cr_layer *first = run->placed[0].layer;
    const cr_kernels *kernels = call->context->kernels;
    const int64_t *grid = run->placed[0].grid, images = run->out.batch, pixels = images * grid[0] * grid[1];
    int64_t pixel_floats = first->in_channels * run->placed[0].window.stride[0] * run->placed[0].window.stride[1];
    for (int64_t i = 0, spread = 1; i < run->chain->count; i++) {
        pixel_floats += spread * cr_layer_filters(run->placed[i].layer);
        spread *= cr_layer_filters(run->placed[i].layer) / run->placed[i].layer->channels;
    }
    int64_t threads = call->out_count > 1 ? THREADS_ASSUMED_FOR_MEANS : cr_team_size(call->context->team);
    threads = cr_clamp(
        cr_truncate((call->flops + 2 * call->weight_bytes + 8.0 * (double)call->out[0]->count) / LEAST_TASK_FLOPS), 1,
        threads);
    int64_t wanted = cr_clamp(BAND_BYTES / (int64_t)sizeof(float) / pixel_floats, LEAST_BAND_PIXELS, MOST_BAND_PIXELS);
    if (first->kind == CR_LAYER_WINOGRAD)
        wanted = 48 * (int64_t)first->winograd.tile * first->winograd.tile;

    /* Threads share out whichever is larger, the weights or the input, and each reads all of the other. */
    run->channel_parts = 1;
    run->channel_unit = (int64_t)kernels->lanes * kernels->panel_vectors;
    run->channel_units = CR_MAX(first->channels / run->channel_unit, 1);
    bool divisible = run->chain->count == 1 && !first->transposed && first->groups == 1 &&
                     (first->kind == CR_LAYER_DENSE || first->kind == CR_LAYER_WINOGRAD);
    if (divisible && pixels * first->in_channels < first->weight_count)
        run->channel_parts = CR_MIN(cr_team_size(call->context->team), CR_MIN(threads, run->channel_units));
    if (call->out_count == 1)
        threads = cr_ceil_div(threads, run->channel_parts);

    run->row_unit = cr_layer_row_unit(first);
    const int64_t row_groups = cr_ceil_div(grid[0], run->row_unit);
    run->bands_across = 1;
    run->bands_down = CR_MAX(grid[0] * grid[1] * 2 / 3 / wanted + 1, 1);
    run->bands_down =
        CR_MIN(round_up_tasks(CR_MAX(run->bands_down, grid[0] * grid[1] / wanted), images, threads), row_groups);
    if (first->kind != CR_LAYER_WINOGRAD &&
        (grid[1] > wanted * 3 / 2 ||
         (run->bands_down == grid[0] && grid[0] * images % threads != 0 && grid[0] < 8 * threads))) {
        run->bands_down = grid[0];
        run->bands_across = round_up_tasks(CR_MAX((grid[1] + wanted / 2) / wanted, 1), images * grid[0], threads);
    }
    run->band_rows = cr_ceil_div(row_groups, run->bands_down) * run->row_unit;
    run->band_columns = cr_ceil_div(grid[1], run->bands_across);
    run->band_columns =
        CR_MIN(cr_round_up(run->band_columns, run->band_columns >= 4 * (int64_t)BAND_UNIT ? BAND_UNIT : BAND_UNIT / 4),
               grid[1]);
    run->bands_across = cr_ceil_div(grid[1], run->band_columns);
}

/* A band cannot span an axis along which its input repeats. */
static void narrow_bands(cr_chain_run *run)
{
    run->row_unit = run->band_rows = 1;
    run->bands_down = run->placed[0].grid[0];
    if (run->stretched[2]) {
        run->band_columns = 1;
        run->bands_across = run->placed[0].grid[1];
    }
}

static int64_t take_floats(int64_t *total, int64_t floats)
{
    int64_t at = *total;
    *total = cr_size_add(at, cr_round_up(floats, CR_MAX_LANES));
    return at;
}

static cr_status lay_out_scratch(cr_call *call, cr_chain_run *run)
{
    int64_t rows = run->band_rows, columns = run->band_columns, work = 0, phases = 0, residual = 0;
    run->thread_floats = 0;
    for (int i = 0; i < run->chain->count; i++) {
        const cr_layer *layer = run->placed[i].layer;
        int64_t needed = cr_layer_scratch(&run->placed[i], rows, columns),
                floats = cr_size_mul(rows * columns, cr_layer_filters(layer));
        work = CR_MAX(work, needed);
        residual = CR_MAX(residual, cr_spreads_residual(run, &run->placed[i]) ? floats : 0);
        if (layer->transposed) {
            phases = CR_MAX(phases, floats);
            rows *= layer->window.stride[0];
            columns *= layer->window.stride[1];
        }
        if (i + 1 < run->chain->count)
            run->result_at[i] =
                take_floats(&run->thread_floats, cr_size_mul(rows * columns, cr_padded_pitch(layer->channels)));
    }
    run->phases_at = take_floats(&run->thread_floats, phases);
    run->residual_at = take_floats(&run->thread_floats, residual);
    run->columns_at = take_floats(&run->thread_floats, residual ? 2 * run->band_columns : 0);
    run->work_at = take_floats(&run->thread_floats, work);
    int64_t all = cr_size_mul(run->thread_floats, cr_team_size(call->context->team));
    int64_t means = call->out_count > 1 ? run->out.batch * run->bands_down * run->bands_across * run->out.channels : 0;
    CR_TRY(cr_scratch(call, cr_size_add(all, means), sizeof(float), &run->scratch));
    run->band_means = run->scratch + all;
    return CORACLE_OK;
}

cr_status cr_cut_into_bands(cr_call *call, cr_chain_run *run)
{
    if (!cr_is_stretched(run))
        flatten_if_possible(run);
    choose_bands(run);
    if (run->stretched[1] || run->stretched[2])
        narrow_bands(run);
    return lay_out_scratch(call, run);
}
