/* The `layers` operator: its shape rule, and the way of one band through the chain. */
#include "backends/cpu/layer_chain.h"

static cr_status layers_infer(cr_call *call)
{
    cr_chain_run run;
    CR_TRY(cr_place_chain(call, &run));
    for (int i = 0; i < run.chain->count; i++) {
        const cr_placed_layer *p = &run.placed[i];
        int64_t depth = p->window.kernel[0] * p->window.kernel[1] * (p->layer->in_channels / p->layer->groups);
        if (p->layer->kind != CR_LAYER_SCALE)
            call->flops += 2.0 * (double)p->in.batch * (double)p->grid[0] * (double)p->grid[1] * (double)depth *
                           (double)cr_layer_filters(p->layer);
        call->weight_bytes += (double)p->layer->weight_count * sizeof(float);
    }
    cr_shape shape = call->in[0]->shape;
    const int64_t inner[] = {run.out.channels, run.out.size[1], run.out.size[0]};
    for (int i = 0; i < CR_MIN(shape.rank, 3); i++)
        shape.dims[shape.rank - 1 - i] = inner[i];
    if (run.stretched[0])
        shape.dims[0] = run.out.batch;
    if (call->out_count > 1)
        CR_TRY(cr_output(call, 1, CORACLE_FLOAT32, &CR_SHAPE(run.out.batch, 1, 1, run.out.channels)));
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

/* With more, fetching the weights ahead matters more than fetching the maps. */
enum { MOST_RESIDENT_WEIGHT_BYTES = 384 << 10 };

static cr_pixels band_in(const cr_feature_map *map, const cr_band *band)
{
    return (cr_pixels){cr_map_at(map, band->image, 0, band->y, band->x), map->stride[1]};
}

/* The band of an input that is added to the layer: in place, or repeated into scratch if it is smaller. */
static cr_pixels residual_band(const cr_chain_run *run, const cr_placed_layer *placed, const cr_band *band,
                               float *scratch)
{
    const cr_residual *residual = &placed->layer->residual;
    cr_feature_map added = cr_as_map(run->call->in[residual->index]);
    if (!cr_spreads_residual(run, placed))
        return band_in(&added, band);
    ptrdiff_t *columns = (ptrdiff_t *)(scratch + run->columns_at);
    for (int64_t x = 0; x < band->columns; x++)
        columns[x] = CR_MIN((band->x + x) >> residual->shift[1], added.size[1] - 1);
    for (int64_t row = 0; row < band->rows; row++) {
        int64_t y = CR_MIN((band->y + row) >> residual->shift[0], added.size[0] - 1);
        placed->kernels->pick_pixels(scratch + run->residual_at + row * band->columns * added.channels, added.channels,
                                     cr_map_at(&added, CR_MIN(band->image, added.batch - 1), 0, y, 0), added.stride[1],
                                     columns, band->columns, added.channels);
    }
    return (cr_pixels){scratch + run->residual_at, added.channels};
}

/* Moves a transposed layer's phases to their pixels in `to`, where the grid's origin falls at (top, left). */
static void spread_phases(const cr_placed_layer *placed, const cr_band *band, const float *phases,
                          const cr_feature_map *to, int64_t top, int64_t left)
{
    const int64_t *stride = placed->layer->window.stride, channels = placed->layer->channels,
                  pitch = cr_layer_filters(placed->layer);
    const bool whole = to->stride[1] == channels && left + band->x * stride[1] >= 0 &&
                       left + (band->x + band->columns) * stride[1] <= to->size[1];
    for (int64_t row = 0; row < band->rows * stride[0]; row++) {
        int64_t y = top + band->y * stride[0] + row;
        for (int64_t phase = 0; y >= 0 && y < to->size[0] && phase < (whole ? 1 : stride[1]); phase++) {
            int64_t x = left + band->x * stride[1] + phase, first, end;
            cr_indices_inside(x, stride[1], band->columns, to->size[1], &first, &end);
            if (first < end)
                placed->kernels->copy_pixels(cr_map_at(to, band->image, 0, y, x + first * stride[1]),
                                             stride[1] * to->stride[1],
                                             phases + (row / stride[0] * band->columns + first) * pitch +
                                                 (row % stride[0] * stride[1] + phase) * channels,
                                             pitch, end - first, whole ? stride[1] * channels : channels);
        }
    }
}

static cr_band band_at(const cr_chain_run *run, int64_t index)
{
    const int64_t *grid = run->placed[0].grid, down = index / run->bands_across % run->bands_down;
    const int64_t unit = run->row_unit, groups = cr_ceil_div(grid[0], unit);
    cr_band band = {.image = index / run->bands_across / run->bands_down,
                    .y = groups * down / run->bands_down * unit,
                    .x = index % run->bands_across * run->band_columns};
    band.rows = CR_MIN(groups * (down + 1) / run->bands_down * unit, grid[0]) - band.y;
    band.columns = CR_MIN(run->band_columns, grid[1] - band.x);
    return band;
}

/* Where the first layer's own map has the band. */
static cr_band unstretched(const cr_chain_run *run, cr_band band)
{
    band.image = run->stretched[0] ? 0 : band.image;
    band.y = run->stretched[1] ? 0 : band.y;
    band.x = run->stretched[2] ? 0 : band.x;
    return band;
}

static const float *gate_of(const cr_chain_run *run, const cr_layer *layer, const cr_band *band)
{
    if (!layer->gate)
        return NULL;
    const cr_feature_map gates = cr_as_map(run->call->in[layer->gate]);
    return cr_map_at(&gates, CR_MIN(band->image, gates.batch - 1), 0, 0, 0);
}

static void wish_for(cr_prefetch_list *prefetch, const float *first, int64_t floats)
{
    if (prefetch->count < CR_MAX_PREFETCH_SPANS && floats > 0) {
        prefetch->spans[prefetch->count].next = (uintptr_t)first;
        prefetch->spans[prefetch->count++].end = (uintptr_t)first + (uintptr_t)floats * sizeof(float);
    }
}

/* Lists what a band will touch outside the cache: its output, its residuals, and the input rows that the band above it
 * did not read. The last are listed last, since they are needed first. */
static void wish_for_band(const cr_chain_run *run, const cr_band *band, cr_prefetch_list *prefetch)
{
    const cr_placed_layer *first = &run->placed[0];
    const int64_t pixels = band->rows * band->columns;
    if (!run->placed[run->chain->count - 1].layer->transposed && 2 * run->out.channels > run->out.stride[1])
        wish_for(prefetch, band_in(&run->out, band).data, pixels * run->out.stride[1]);
    for (int i = 0; i < run->chain->count; i++) {
        const cr_residual *residual = &run->placed[i].layer->residual;
        if (residual->source == CR_RESIDUAL_INPUT && !cr_spreads_residual(run, &run->placed[i])) {
            cr_feature_map added = cr_as_map(run->call->in[residual->index]);
            wish_for(prefetch, band_in(&added, band).data, added.data == run->out.data ? 0 : pixels * added.stride[1]);
        }
    }
    const cr_feature_map *in = &first->in;
    const cr_window *w = &first->window;
    if (cr_layer_is_pointwise(first->layer)) {
        wish_for(prefetch, band_in(in, band).data, pixels * in->stride[1]);
        return;
    }
    const int64_t end =
        CR_MIN((band->y + band->rows - 1) * w->stride[0] - w->before[0] + cr_window_extent(w, 0), in->size[0]);
    const int64_t top = CR_MAX(end - (band->rows - 1) * w->stride[0] - CR_MIN(w->stride[0], w->kernel[0]), 0),
                  left = CR_MIN(band->x * w->stride[1], in->size[1] - 1);
    const int64_t rows = run->bands_across > 1 ? 1 : end - top;
    for (int64_t plane = 0; plane < (first->layer->planar ? in->channels : 1); plane++)
        for (int64_t y = top; y < end; y += rows)
            wish_for(prefetch, cr_map_at(in, band->image, plane, y, left),
                     (rows - 1) * in->stride[0] + band->columns * w->stride[1] * in->stride[1]);
}

static void run_band(void *context, int64_t task, int thread)
{
    cr_chain_run *run = context;
    if (cr_is_cancelled(run->call->context)) {
        atomic_store(&run->abandoned, true);
        return;
    }
    const int64_t bands = run->out.batch * run->bands_down * run->bands_across, part = task / bands;
    float *scratch = run->scratch + thread * run->thread_floats;
    cr_band band = band_at(run, task % bands);
    cr_prefetch_list prefetch;
    prefetch.count = 0;
    band.prefetch = &prefetch;
    if (task + 1 < bands && run->call->weight_bytes <= MOST_RESIDENT_WEIGHT_BYTES && !cr_is_stretched(run)) {
        cr_band next = band_at(run, task + 1);
        wish_for_band(run, &next, &prefetch);
    }
    cr_pixels results[CR_MAX_LAYERS], in = {0};
    for (int i = 0; i < run->chain->count; in = results[i++]) {
        const cr_placed_layer *placed = &run->placed[i];
        const cr_layer *layer = placed->layer;
        const bool last = i + 1 == run->chain->count;
        band.first_channel = run->channel_units * part / run->channel_parts * run->channel_unit;
        band.channels =
            (part + 1 < run->channel_parts ? run->channel_units * (part + 1) / run->channel_parts * run->channel_unit
                                           : cr_layer_filters(layer)) -
            band.first_channel;
        cr_pixels residual = {0};
        if (layer->residual.source)
            residual = layer->residual.source == CR_RESIDUAL_LAYER ? results[layer->residual.index]
                                                                   : residual_band(run, placed, &band, scratch);
        const cr_band own = i == 0 ? unstretched(run, band) : band;
        if (i == 0 && cr_layer_is_pointwise(layer))
            in = band_in(&placed->in, &own);
        results[i] = !last               ? (cr_pixels){scratch + run->result_at[i], cr_padded_pitch(layer->channels)}
                     : layer->transposed ? (cr_pixels){0}
                                         : band_in(&run->out, &band);
        cr_pixels out = layer->transposed ? (cr_pixels){scratch + run->phases_at, band.channels} : results[i];
        cr_layer_run(placed, &own, in, out, residual, gate_of(run, layer, &band), scratch + run->work_at);
        if (layer->transposed && last) {
            spread_phases(placed, &band, out.data, &run->out, -placed->crop[0], -placed->crop[1]);
        } else if (layer->transposed) {
            const int64_t *stride = layer->window.stride;
            cr_band grown = {band.image,         band.y * stride[0],       band.rows * stride[0],
                             band.x * stride[1], band.columns * stride[1], .prefetch = &prefetch};
            cr_feature_map to = {results[i].data, .size = {grown.rows, grown.columns},
                                 .stride = {grown.columns * results[i].pitch, results[i].pitch}};
            spread_phases(placed, &band, out.data, &to, -grown.y, -grown.x);
            band = grown;
        }
    }
    if (run->call->out_count > 1)
        run->placed[0].kernels->sum_pixels(run->band_means + task % bands * run->out.channels + band.first_channel,
                                           in.data + band.first_channel, in.pitch, band.rows * band.columns,
                                           band.channels, 1);
}

static cr_status layers_optimized(cr_call *call)
{
    cr_chain_run run;
    CR_TRY(cr_place_chain(call, &run));
    CR_REQUIRE(call, call->out[0]->count > 0, "the map is empty");
    run.out = cr_as_map(call->out[0]);
    CR_TRY(cr_cut_into_bands(call, &run));
    const int64_t bands = run.bands_down * run.bands_across;
    atomic_init(&run.abandoned, false);
    cr_team_run(call->context->team, run.out.batch * bands * run.channel_parts, run_band, &run);
    if (atomic_load(&run.abandoned))
        return CR_CANCELLED(call->context);
    for (int64_t n = 0, channels = run.out.channels; call->out_count > 1 && n < run.out.batch; n++)
        call->context->kernels->sum_pixels((float *)call->out[1]->data + n * channels,
                                           run.band_means + n * bands * channels, channels, bands, channels,
                                           1 / (float)(run.out.size[0] * run.out.size[1]));
    return CORACLE_OK;
}

const cr_op cr_op_layers = {
    .name = "layers",
    .inputs = {{"inputs", .type = CR_FLOAT32, .list = true}},
    .outputs = CR_ANY_OUTPUTS,
    .internal = true,
    .any_pitch = true,
    .infer = layers_infer,
    .optimized = layers_optimized,
};
