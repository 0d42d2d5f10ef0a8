/* Runs a fused convolution: each task takes one band through all the layers. Only the first layer reads the input and
 * only the last writes the output. Everything between them is in the thread's own scratch:
 *
 *     | result of layer 0 | ... | phases | repeated residual | its columns | the running layer's own scratch |
 */
#include "backends/cpu/bands.h"
#include "backends/cpu/cpu.h"
#include "backends/cpu/prefetch.h"

/* With more, prefetching the weights matters more than prefetching the maps. */
enum { MOST_RESIDENT_WEIGHT_BYTES = 384 << 10 };

/* In floats from the start of a thread's scratch. */
typedef struct {
    int64_t results[CR_MAX_LAYERS], phases, residual, residual_columns, layer, end;
} scratch_layout;

typedef struct {
    cr_placed_conv conv;
    cr_feature_map out;
    cr_range out_rows;
    cr_banding banding;
    scratch_layout layout;
    float *scratch;
    float *band_sums;      /* for the mean: [image][row][band across][channel] */
    atomic_bool abandoned; /* a band was left out, since the run is cancelled */
} conv_job;

static int64_t take_floats(scratch_layout *layout, int64_t floats)
{
    const int64_t start = layout->end;
    layout->end = cr_size_add(start, cr_round_up(floats, CR_MAX_LANES));
    return start;
}

static scratch_layout lay_out_scratch(const cr_placed_conv *conv, const cr_banding *banding)
{
    scratch_layout layout = {0};
    int64_t rows = banding->band_rows, columns = banding->band_columns;
    int64_t most_own = 0, most_phases = 0, most_residual = 0;
    for (int i = 0; i < conv->count; i++) {
        const cr_placed_layer *placed = &conv->layers[i];
        const cr_layer *layer = placed->layer;
        const int64_t own = cr_layer_scratch(placed, rows, columns);
        const int64_t sums = cr_size_mul(rows * columns, cr_layer_filters(layer));
        most_own = CR_MAX(most_own, own);
        if (cr_repeats_residual(conv->call, placed))
            most_residual = CR_MAX(most_residual, sums);
        if (layer->transposed) {
            most_phases = CR_MAX(most_phases, sums);
            rows *= layer->window.stride[0];
            columns *= layer->window.stride[1];
        }
        if (i + 1 < conv->count)
            layout.results[i] = take_floats(&layout, cr_size_mul(rows * columns, cr_padded_pitch(layer->channels)));
    }
    const int64_t column_floats = banding->band_columns * (int64_t)(sizeof(ptrdiff_t) / sizeof(float));
    layout.phases = take_floats(&layout, most_phases);
    layout.residual = take_floats(&layout, most_residual);
    layout.residual_columns = take_floats(&layout, most_residual ? column_floats : 0);
    layout.layer = take_floats(&layout, most_own);
    return layout;
}

/* The band of an input that is added to the layer: in place, or repeated into scratch if it is smaller. */
static cr_pixels residual_input_band(const conv_job *job, const cr_placed_layer *placed, const cr_band *band,
                                     float *scratch)
{
    const cr_residual *residual = &placed->layer->residual;
    const cr_feature_map added = cr_as_map(job->conv.call->in[residual->index]);
    if (!cr_repeats_residual(job->conv.call, placed))
        return cr_pixels_of(&added, band);
    ptrdiff_t *columns = (ptrdiff_t *)(scratch + job->layout.residual_columns);
    for (int64_t x = 0; x < band->columns; x++)
        columns[x] = CR_MIN((band->x + x) >> residual->shift[1], added.size[1] - 1);
    const cr_pixels repeated = {scratch + job->layout.residual, added.channels};
    const int64_t image = CR_MIN(band->image, added.batch - 1);
    for (int64_t row = 0; row < band->rows; row++) {
        const int64_t y = CR_MIN((band->y + row) >> residual->shift[0], added.size[0] - 1);
        placed->kernels->pick_pixels(repeated.data + row * band->columns * repeated.pitch, repeated.pitch,
                                     cr_map_at(&added, image, 0, y, 0), added.stride[1], columns, band->columns,
                                     added.channels);
    }
    return repeated;
}

static const float *gate_of(const cr_call *call, const cr_layer *layer, const cr_band *band)
{
    if (!layer->gate)
        return NULL;
    const cr_feature_map gates = cr_as_map(call->in[layer->gate]);
    return cr_map_at(&gates, CR_MIN(band->image, gates.batch - 1), 0, 0, 0);
}

/* Moves a transposed layer's phases to their pixels in `to`, where the band's first phase falls at (top, left).
 * Pixels outside `rows`, or off the side of the map, are dropped. */
static void scatter_phases(const cr_placed_layer *placed, const cr_band *band, cr_pixels phases,
                           const cr_feature_map *to, cr_range rows, int64_t top, int64_t left)
{
    const int64_t *stride = placed->layer->window.stride, channels = placed->layer->channels;
    /* Where the pixels touch and none is dropped, the phases along a row move as one. */
    const bool together = to->stride[1] == channels && left >= 0 && left + band->columns * stride[1] <= to->size[1];
    const int64_t phases_at_once = together ? stride[1] : 1;
    for (int64_t y = CR_MAX(top, rows.first); y < CR_MIN(top + band->rows * stride[0], rows.end); y++) {
        const int64_t grid_row = (y - top) / stride[0], row_phase = (y - top) % stride[0];
        for (int64_t phase = 0; phase < stride[1]; phase += phases_at_once) {
            int64_t first, end;
            cr_indices_inside(left + phase, stride[1], band->columns, to->size[1], &first, &end);
            if (first == end)
                continue;
            const float *from = phases.data + (grid_row * band->columns + first) * phases.pitch +
                                (row_phase * stride[1] + phase) * channels;
            placed->kernels->copy_pixels(cr_map_at(to, band->image, 0, y, left + phase + first * stride[1]),
                                         stride[1] * to->stride[1], from, phases.pitch, end - first,
                                         phases_at_once * channels);
        }
    }
}

/* Finishes a transposed layer. One that is not the last leaves `result`, and the larger band that the next one takes.
 */
static void finish_transposed(const conv_job *job, const cr_placed_layer *placed, cr_band *band, cr_pixels phases,
                              cr_pixels result)
{
    const int64_t *stride = placed->layer->window.stride;
    cr_band upsampled = *band;
    upsampled.y *= stride[0];
    upsampled.rows *= stride[0];
    upsampled.x *= stride[1];
    upsampled.columns *= stride[1];
    if (placed == cr_last_layer(&job->conv)) {
        scatter_phases(placed, band, phases, &job->out, job->out_rows, upsampled.y - placed->crop[0],
                       upsampled.x - placed->crop[1]);
        return;
    }
    const cr_feature_map to = {result.data, .size = {upsampled.rows, upsampled.columns},
                               .stride = {upsampled.columns * result.pitch, result.pitch}};
    scatter_phases(placed, band, phases, &to, CR_ALL_ROWS, 0, 0);
    *band = upsampled;
}

/* Where the first layer's own map has the band. */
static cr_band before_broadcast(const cr_placed_conv *conv, cr_band band)
{
    if (conv->broadcast.images)
        band.image = 0;
    if (conv->broadcast.rows)
        band.y = 0;
    if (conv->broadcast.columns)
        band.x = 0;
    return band;
}

/* Takes the band through layer `index`. `results` has what the earlier layers made of it, and gets this one's. */
static void run_layer_of_band(const conv_job *job, int index, cr_band *band, cr_pixels *results, float *scratch)
{
    const cr_placed_conv *conv = &job->conv;
    const cr_placed_layer *placed = &conv->layers[index];
    const cr_layer *layer = placed->layer;
    const cr_band own_band = index == 0 ? before_broadcast(conv, *band) : *band;
    cr_band_memory memory = {.gate = gate_of(conv->call, layer, band), .scratch = scratch + job->layout.layer};

    if (index > 0)
        memory.in = results[index - 1];
    else if (cr_layer_is_pointwise(layer))
        memory.in = cr_pixels_of(&placed->in, &own_band);

    if (layer->residual.source == CR_RESIDUAL_LAYER)
        memory.residual = results[layer->residual.index];
    else if (layer->residual.source == CR_RESIDUAL_INPUT)
        memory.residual = residual_input_band(job, placed, band, scratch);

    if (index + 1 < conv->count)
        results[index] = (cr_pixels){scratch + job->layout.results[index], cr_padded_pitch(layer->channels)};
    else if (!layer->transposed)
        results[index] = cr_pixels_of(&job->out, band);
    memory.out = layer->transposed ? (cr_pixels){scratch + job->layout.phases, band->channels} : results[index];

    cr_run_layer(placed, &own_band, &memory);
    if (layer->transposed)
        finish_transposed(job, placed, band, memory.out, results[index]);
}

static void sum_band(const conv_job *job, const cr_band *band, cr_pixels made)
{
    const cr_banding *b = &job->banding;
    for (int64_t row = 0; row < band->rows; row++) {
        const int64_t sums_row = band->image * b->rows + band->y + row - b->first_row;
        float *sums = job->band_sums + (sums_row * b->across + band->x / b->band_columns) * job->out.channels;
        job->conv.call->context->kernels->sum_pixels(sums + band->first_channel,
                                                     made.data + row * band->columns * made.pitch + band->first_channel,
                                                     made.pitch, band->columns, band->channels, 1);
    }
}

static void run_band(void *context, int64_t task, int thread)
{
    conv_job *job = context;
    const cr_placed_conv *conv = &job->conv;
    if (cr_is_cancelled(conv->call->context)) {
        atomic_store(&job->abandoned, true);
        return;
    }
    const int64_t bands = cr_band_count(&job->banding), index = task % bands, part = task / bands;
    cr_prefetch_list prefetch;
    prefetch.count = 0;
    if (task + 1 < bands && conv->call->weight_bytes <= MOST_RESIDENT_WEIGHT_BYTES && !cr_is_broadcast(conv)) {
        const cr_band next = cr_band_at(&job->banding, index + 1);
        cr_list_band_memory(conv, &job->out, &next, job->banding.across == 1, &prefetch);
    }

    cr_band band = cr_band_at(&job->banding, index);
    band.prefetch = &prefetch;
    cr_pixels results[CR_MAX_LAYERS] = {0};
    for (int i = 0; i < conv->count; i++) {
        const cr_range channels = cr_channel_part(&job->banding, part, cr_layer_filters(conv->layers[i].layer));
        band.first_channel = channels.first;
        band.channels = channels.end - channels.first;
        run_layer_of_band(job, i, &band, results, job->scratch + thread * job->layout.end);
    }

    if (job->band_sums)
        sum_band(job, &band, results[conv->count - 1]);
}

/* The sums are added one by one, from the top, so it is all the same how many turns the rows are made in. */
static void add_to_means(const conv_job *job)
{
    const cr_call *call = job->conv.call;
    const cr_kernels *kernels = call->context->kernels;
    const int64_t channels = job->out.channels;
    const cr_activation to_mean = {CR_LINEAR, 1 / (float)(job->out.size[0] * job->out.size[1]), 0};
    const float *sums = job->band_sums;
    for (int64_t image = 0; image < job->out.batch; image++) {
        float *means = (float *)call->out[1]->data + image * channels;
        if (job->out_rows.first == 0)
            memset(means, 0, (size_t)channels * sizeof(float));
        for (int64_t i = 0; i < job->banding.rows * job->banding.across; i++, sums += channels)
            kernels->arithmetic(CR_ADD, means, means, 1, sums, 1, channels);
        if (job->out_rows.end == job->out.size[0])
            kernels->activate(means, means, channels, to_mean);
    }
}

cr_status cr_run_fused_conv(cr_call *call)
{
    conv_job job;
    CR_TRY(cr_place_fused_conv(call, &job.conv));
    CR_REQUIRE(call, call->out[0]->count > 0, "the map is empty");
    job.out = cr_as_map(call->out[0]);
    job.out_rows = cr_rows_to_make(call, job.out.size[0]);
    job.banding = cr_cut_into_bands(&job.conv, cr_grid_rows(&job.conv, job.out_rows));
    job.layout = lay_out_scratch(&job.conv, &job.banding);

    const bool makes_mean = call->out_count > 1;
    const int64_t bands = cr_band_count(&job.banding);
    const int64_t threads_floats = cr_size_mul(job.layout.end, cr_team_size(call->context->team));
    const int64_t row_pieces = job.banding.images * job.banding.rows * job.banding.across;
    const int64_t sums_floats = makes_mean ? cr_size_mul(row_pieces, job.out.channels) : 0;
    CR_TRY(cr_scratch(call, cr_size_add(threads_floats, sums_floats), sizeof(float), &job.scratch));
    job.band_sums = makes_mean ? job.scratch + threads_floats : NULL;

    atomic_init(&job.abandoned, false);
    cr_team_run(call->context->team, bands * job.banding.channel_parts, run_band, &job);
    if (atomic_load(&job.abandoned))
        return CR_CANCELLED(call->context);
    if (makes_mean)
        add_to_means(&job);
    return CORACLE_OK;
}
