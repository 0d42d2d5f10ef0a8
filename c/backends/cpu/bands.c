#include "backends/cpu/bands.h"

enum {
    BAND_BYTES = 192 << 10, /* of all the maps that a band passes through, leaving L2 room for weights */
    BAND_UNIT = 24,         /* pixels that fill whole GEMM tiles of every shape */
    LEAST_BAND_PIXELS = 96, /* that reuse a panel of weights enough to hide fetching it */
    MOST_BAND_PIXELS = 768,
    WINOGRAD_BAND_TILES = 48,
    LEAST_TASK_FLOPS = 150000,
    TASKS_THAT_BALANCE = 8,        /* with this many for each thread, one more or less does not show */
    THREADS_ASSUMED_FOR_MEANS = 4, /* which sum each band's columns apart, so the real number must not cut those */
};

static bool makes_mean(const cr_placed_conv *conv)
{
    return conv->call->out_count > 1;
}

static bool is_one_long_row(const cr_placed_conv *conv)
{
    for (int i = 0; i < conv->count; i++) {
        const cr_placed_layer *placed = &conv->layers[i];
        const bool tells_images_apart = placed->layer->gate && placed->in.batch > 1;
        if (!cr_layer_is_pointwise(placed->layer) || placed->layer->transposed || tells_images_apart ||
            cr_repeats_residual(conv->call, placed))
            return false;
    }
    return !cr_is_broadcast(conv) && !makes_mean(conv);
}

static int64_t wanted_band_pixels(const cr_placed_conv *conv)
{
    const cr_placed_layer *first = &conv->layers[0];
    const cr_packed_layer *packed = &first->layer->packed;
    if (packed->algorithm == CR_BY_WINOGRAD)
        return (int64_t)WINOGRAD_BAND_TILES * packed->winograd.tile * packed->winograd.tile;
    int64_t floats_per_pixel = first->layer->in_channels * first->window.stride[0] * first->window.stride[1];
    int64_t upsampling = 1;
    for (int i = 0; i < conv->count; i++) {
        const cr_layer *layer = conv->layers[i].layer;
        floats_per_pixel += upsampling * cr_layer_filters(layer);
        upsampling *= cr_layer_filters(layer) / layer->channels;
    }
    return cr_clamp(BAND_BYTES / (int64_t)sizeof(float) / floats_per_pixel, LEAST_BAND_PIXELS, MOST_BAND_PIXELS);
}

/* Reading a byte of weights counts as two operations, and writing an output as eight. */
static int64_t worthwhile_threads(const cr_placed_conv *conv, cr_range grid_rows, int64_t available)
{
    const cr_call *call = conv->call;
    const double share = (double)(grid_rows.end - grid_rows.first) / (double)conv->layers[0].grid[0];
    const double work = share * call->flops + 2 * call->weight_bytes + share * 8 * (double)call->out[0]->count;
    return cr_clamp(cr_truncate(work / LEAST_TASK_FLOPS), 1, available);
}

/* Threads share out whichever is larger, the weights or the input, and each reads all of the other. */
static void cut_channels(const cr_placed_conv *conv, int64_t threads, cr_banding *banding)
{
    const cr_layer *layer = conv->layers[0].layer;
    const cr_packed_layer *packed = &layer->packed;
    banding->channel_parts = 1;
    banding->channel_unit = packed->gemm->panel_width;
    const bool has_panels = packed->algorithm == CR_BY_GEMM || packed->algorithm == CR_BY_WINOGRAD;
    if (conv->count > 1 || !has_panels || layer->transposed || layer->groups > 1)
        return;
    const int64_t input_floats = banding->images * banding->rows * banding->columns * layer->in_channels;
    if (input_floats * (int64_t)sizeof(float) >= packed->weight_bytes)
        return;
    const int64_t panels = CR_MAX(layer->channels / banding->channel_unit, 1);
    banding->channel_parts = CR_MIN(threads, panels);
}

/* `count`, raised if need be so that count * others tasks go evenly among the threads. */
static int64_t balanced(int64_t count, int64_t others, int64_t threads)
{
    const bool already = count * others >= TASKS_THAT_BALANCE * threads || others % threads == 0;
    return already ? count : cr_round_up(count, threads);
}

static void cut_rows(const cr_placed_conv *conv, int64_t threads, cr_banding *b)
{
    const int64_t wanted = wanted_band_pixels(conv), pixels = b->rows * b->columns;
    const int64_t row_groups = cr_ceil_div(b->rows, b->row_unit);
    /* Bands are of at least the wanted size where there are many, and under one and a half times that. */
    const int64_t bands = CR_MAX(pixels / wanted, pixels * 2 / 3 / wanted + 1);
    b->down = b->across > 1 ? b->rows : CR_MIN(balanced(bands, b->images, threads), row_groups);
    b->band_rows = cr_ceil_div(row_groups, b->down) * b->row_unit;
}

static void cut_columns(const cr_placed_conv *conv, int64_t threads, cr_banding *b)
{
    const int64_t wanted = wanted_band_pixels(conv);
    cr_banding uncut = *b;
    uncut.across = b->across = 1;
    cut_rows(conv, threads, &uncut);
    const bool rows_too_long = b->columns > wanted * 3 / 2;
    const bool rows_too_few =
        uncut.down == b->rows && b->rows * b->images % threads != 0 && b->rows < TASKS_THAT_BALANCE * threads;
    if (conv->layers[0].layer->packed.algorithm != CR_BY_WINOGRAD && (rows_too_long || rows_too_few)) {
        const int64_t nearest_to_wanted = CR_MAX((b->columns + wanted / 2) / wanted, 1);
        b->across = balanced(nearest_to_wanted, b->images * b->rows, threads);
    }

    const int64_t even_share = cr_ceil_div(b->columns, b->across);
    const int64_t column_unit = even_share >= 4 * (int64_t)BAND_UNIT ? BAND_UNIT : BAND_UNIT / 4;
    b->band_columns = CR_MIN(cr_round_up(even_share, column_unit), b->columns);
    b->across = cr_ceil_div(b->columns, b->band_columns);
}

/* By the map's size alone, whatever the threads and whichever rows are being made. */
static void cut_columns_for_mean(const cr_placed_conv *conv, cr_banding *b)
{
    cr_banding whole = *b;
    whole.rows = conv->layers[0].grid[0];
    cut_columns(conv, worthwhile_threads(conv, (cr_range){0, whole.rows}, THREADS_ASSUMED_FOR_MEANS), &whole);
    b->across = whole.across;
    b->band_columns = whole.band_columns;
}

/* A band cannot span an axis along which its input repeats. */
static void narrow_for_broadcast(const cr_placed_conv *conv, cr_banding *b)
{
    if (conv->broadcast.rows || conv->broadcast.columns) {
        b->row_unit = b->band_rows = 1;
        b->down = b->rows;
    }
    if (conv->broadcast.columns) {
        b->band_columns = 1;
        b->across = b->columns;
    }
}

cr_banding cr_cut_into_bands(const cr_placed_conv *conv, cr_range grid_rows)
{
    const cr_placed_layer *first = &conv->layers[0];
    cr_banding banding = {.images = first->in.batch,
                          .first_row = grid_rows.first,
                          .rows = grid_rows.end - grid_rows.first,
                          .columns = first->grid[1],
                          .row_unit = cr_layer_row_unit(first->layer)};
    if (is_one_long_row(conv)) {
        banding.columns *= banding.rows * banding.images;
        banding.rows = banding.images = 1;
    }
    const int64_t threads = worthwhile_threads(conv, grid_rows, cr_team_size(conv->call->context->team));
    cut_channels(conv, threads, &banding);
    const int64_t threads_for_pixels = cr_ceil_div(threads, banding.channel_parts);
    if (makes_mean(conv))
        cut_columns_for_mean(conv, &banding);
    else
        cut_columns(conv, threads_for_pixels, &banding);
    cut_rows(conv, threads_for_pixels, &banding);
    narrow_for_broadcast(conv, &banding);
    return banding;
}

cr_band cr_band_at(const cr_banding *b, int64_t index)
{
    const int64_t across = index % b->across, down = index / b->across % b->down;
    const int64_t row_groups = cr_ceil_div(b->rows, b->row_unit);
    const int64_t top = row_groups * down / b->down * b->row_unit;
    const int64_t bottom = CR_MIN(row_groups * (down + 1) / b->down * b->row_unit, b->rows);
    const int64_t left = across * b->band_columns;
    return (cr_band){.image = index / b->across / b->down,
                     .y = b->first_row + top,
                     .rows = bottom - top,
                     .x = left,
                     .columns = CR_MIN(b->band_columns, b->columns - left)};
}

cr_range cr_channel_part(const cr_banding *b, int64_t part, int64_t channels)
{
    if (b->channel_parts == 1)
        return (cr_range){0, channels};
    const int64_t panels = channels / b->channel_unit; /* the last part also takes what is left over */
    const int64_t first = panels * part / b->channel_parts * b->channel_unit;
    const int64_t next = panels * (part + 1) / b->channel_parts * b->channel_unit;
    return (cr_range){first, part + 1 < b->channel_parts ? next : channels};
}
