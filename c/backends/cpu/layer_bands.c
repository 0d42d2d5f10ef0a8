/* Computes one band of one layer, by turning its geometry into the kernels' pointers and pitches. */
#include "backends/cpu/layers.h"

/* The input under a band, copied with its padding. Rows that a large dilation skips are left out. */
typedef struct {
    int64_t rows, columns;
    int64_t slab; /* rows from one kernel row's first to the next's */
} band_patch;

static band_patch patch_under(const cr_window *w, int64_t rows, int64_t columns)
{
    int64_t reach = (rows - 1) * w->stride[0] + 1, slab = CR_MIN(w->dilation[0], reach);
    return (band_patch){reach + (w->kernel[0] - 1) * slab, (columns - 1) * w->stride[1] + cr_window_extent(w, 1), slab};
}

/* The floats that `count` pointers or offsets take, kept aligned. */
static int64_t table_floats(int64_t count)
{
    return cr_round_up(cr_size_mul(count, sizeof(void *) / sizeof(float)), CR_MAX_LANES);
}

/* How many runs a pixel's inputs make, at most. */
static int64_t most_runs(const cr_placed_layer *placed)
{
    return placed->window.kernel[0] * (placed->layer->planar ? placed->layer->in_channels : placed->window.kernel[1]);
}

int64_t cr_layer_scratch(const cr_placed_layer *placed, int64_t rows, int64_t columns)
{
    const cr_layer *layer = placed->layer;
    if (layer->kind == CR_LAYER_WINOGRAD)
        return cr_winograd_scratch(layer, rows, columns);
    if (layer->kind == CR_LAYER_SCALE || layer->kind == CR_LAYER_DEPTHWISE)
        return cr_round_up(layer->channels, CR_MAX_LANES);
    band_patch patch = patch_under(&placed->window, rows, columns);
    int64_t copy =
        cr_layer_is_pointwise(layer) ? 0 : cr_size_mul(cr_size_mul(patch.rows, patch.columns), layer->in_channels);
    return cr_size_add(table_floats(rows * columns) + table_floats(most_runs(placed)), cr_round_up(copy, CR_MAX_LANES));
}

static void copy_patch(const cr_placed_layer *placed, int64_t image, int64_t top, int64_t left, band_patch patch,
                       float *copy)
{
    const cr_feature_map *in = &placed->in;
    const int64_t planes = placed->layer->planar ? in->channels : 1, channels = in->channels / planes;
    int64_t first, end;
    cr_indices_inside(left, 1, patch.columns, in->size[1], &first, &end);
    for (int64_t plane = 0; plane < planes; plane++) {
        for (int64_t row = 0; row < patch.rows; row++, copy += patch.columns * channels) {
            int64_t y = top + row / patch.slab * placed->window.dilation[0] + row % patch.slab;
            if (y < 0 || y >= in->size[0] || first == end) {
                memset(copy, 0, (size_t)(patch.columns * channels) * sizeof *copy);
                continue;
            }
            memset(copy, 0, (size_t)(first * channels) * sizeof *copy);
            placed->kernels->copy_pixels(copy + first * channels, channels,
                                         cr_map_at(in, image, plane, y, left + first), in->stride[1], end - first,
                                         channels);
            memset(copy + end * channels, 0, (size_t)((patch.columns - end) * channels) * sizeof *copy);
        }
    }
}

/* Points the task at the band's windows: in the input if they all lie inside it, else in a padded copy. How a window
 * is cut into runs depends on the layer alone, so that every band adds in the same order. */
static void aim_at_windows(const cr_placed_layer *placed, const cr_band *band, cr_gemm *task, const float **inputs,
                           ptrdiff_t *offsets, float *copy)
{
    const cr_layer *layer = placed->layer;
    const cr_window *w = &placed->window;
    const int64_t top = band->y * w->stride[0] - w->before[0], left = band->x * w->stride[1] - w->before[1];
    const band_patch patch = patch_under(w, band->rows, band->columns);
    const bool whole_rows = w->kernel[1] > 1 && w->dilation[1] == 1 && layer->groups == 1;
    cr_feature_map source = placed->in;
    int64_t kernel_row_stride = w->dilation[0] * source.stride[0];
    if (top >= 0 && left >= 0 && left + patch.columns <= source.size[1] &&
        top + (band->rows - 1) * w->stride[0] + cr_window_extent(w, 0) <= source.size[0] &&
        (!whole_rows || layer->planar || source.stride[1] == source.channels)) {
        source.data = cr_map_at(&source, band->image, 0, top, left);
    } else {
        copy_patch(placed, band->image, top, left, patch, copy);
        source.data = copy;
        source.stride[1] = layer->planar ? 1 : source.channels;
        source.stride[0] = patch.columns * source.stride[1];
        source.channel_stride = patch.rows * patch.columns;
        kernel_row_stride = patch.slab * source.stride[0];
    }
    for (int64_t y = 0; y < band->rows; y++)
        for (int64_t x = 0; x < band->columns; x++)
            *inputs++ = source.data + y * w->stride[0] * source.stride[0] + x * w->stride[1] * source.stride[1];
    task->spans = 0;
    task->span_length = (layer->planar ? 1 : layer->in_channels / layer->groups) * (whole_rows ? w->kernel[1] : 1);
    for (int64_t plane = 0; plane < (layer->planar ? layer->in_channels : 1); plane++)
        for (int64_t ky = 0; ky < w->kernel[0]; ky++)
            for (int64_t kx = 0; kx < (whole_rows ? 1 : w->kernel[1]); kx++)
                offsets[task->spans++] =
                    plane * source.channel_stride + ky * kernel_row_stride + kx * w->dilation[1] * source.stride[1];
}

static void run_dense(const cr_placed_layer *placed, const cr_band *band, cr_pixels in, cr_pixels out,
                      const cr_epilogue *epilogue, float *scratch)
{
    const cr_layer *layer = placed->layer;
    const int64_t pixels = band->rows * band->columns, group_inputs = layer->in_channels / layer->groups;
    const float **inputs = (const float **)scratch;
    ptrdiff_t *offsets = (ptrdiff_t *)(scratch + table_floats(pixels));
    cr_gemm task = {.inputs = inputs,
                    .pixels = pixels,
                    .span_offsets = offsets,
                    .spans = 1,
                    .span_length = group_inputs,
                    .channels = band->channels / layer->groups,
                    .prefetch = band->prefetch,
                    .out_pitch = out.pitch};
    if (in.data) {
        offsets[0] = 0;
        for (int64_t i = 0; i < pixels; i++)
            inputs[i] = in.data + i * in.pitch;
    } else {
        aim_at_windows(placed, band, &task, inputs, offsets, (float *)offsets + table_floats(most_runs(placed)));
    }
    task.weights = layer->weights + band->first_channel * task.spans * task.span_length;
    for (int64_t group = 0; group < layer->groups; group++) {
        if (group > 0) {
            task.weights += cr_layer_matrix_floats(layer, placed->kernels);
            for (int64_t run = 0; run < task.spans; run++)
                offsets[run] += group_inputs;
        }
        task.out = out.data + group * task.channels;
        task.epilogue = cr_epilogue_from(epilogue, group * task.channels);
        (layer->kind == CR_LAYER_GEMV ? placed->kernels->gemv : placed->kernels->gemm)(&task);
    }
}

/* A small filter does little with each input, so copying a wide band for the sake of its padded ends would show.
 * Such a band is done row by row, with the ends apart. */
static void run_dense_in_pieces(const cr_placed_layer *placed, const cr_band *band, cr_pixels in, cr_pixels out,
                                const cr_epilogue *epilogue, float *scratch)
{
    enum { FEW_WEIGHTS = 16 << 10, WIDE = 96 };
    const cr_window *w = &placed->window;
    int64_t cuts[4] = {0, 0, 0, band->columns};
    cr_indices_inside(band->x * w->stride[1] - w->before[1], w->stride[1], band->columns,
                      placed->in.size[1] - cr_window_extent(w, 1) + 1, &cuts[1], &cuts[2]);
    if (in.data || placed->layer->weight_count > FEW_WEIGHTS || cuts[2] - cuts[1] < WIDE) {
        run_dense(placed, band, in, out, epilogue, scratch);
        return;
    }
    for (int64_t i = 0; i < 3 * band->rows; i++) {
        const int64_t first = i / 3 * band->columns + cuts[i % 3];
        cr_band piece = *band;
        piece.y += i / 3;
        piece.x += cuts[i % 3];
        piece.rows = 1;
        piece.columns = cuts[i % 3 + 1] - cuts[i % 3];
        cr_epilogue own = *epilogue;
        own.residual = own.residual ? own.residual + first * own.residual_pitch : NULL;
        if (piece.columns > 0)
            run_dense(placed, &piece, in, (cr_pixels){out.data + first * out.pitch, out.pitch}, &own, scratch);
    }
}

static void run_depthwise(const cr_placed_layer *placed, const cr_band *band, cr_pixels out,
                          const cr_epilogue *epilogue)
{
    const cr_window *w = &placed->window;
    const cr_feature_map *in = &placed->in;
    const int64_t row_weights = w->kernel[1] * placed->kernels->lanes;
    cr_depthwise task = {.in_pitch = in->stride[1],
                         .in_row_stride = w->dilation[0] * in->stride[0],
                         .in_width = in->size[1],
                         .first_column = band->x * w->stride[1] - w->before[1],
                         .kernel_width = w->kernel[1],
                         .stride = w->stride[1],
                         .dilation = w->dilation[1],
                         .weights_stride = w->kernel[0] * row_weights,
                         .pixels = band->columns,
                         .channels = band->channels,
                         .out_pitch = out.pitch,
                         .epilogue = *epilogue};
    for (int64_t row = 0; row < band->rows; row++) {
        int64_t top = (band->y + row) * w->stride[0] - w->before[0], first, end;
        cr_indices_inside(top, w->dilation[0], w->kernel[0], in->size[0], &first, &end);
        task.kernel_rows = end - first;
        task.in = cr_map_at(in, band->image, 0, end > first ? top + first * w->dilation[0] : 0, 0);
        task.weights = placed->layer->weights + first * row_weights;
        task.out = out.data + row * band->columns * out.pitch;
        placed->kernels->depthwise(&task);
    }
}

static void run_scale(const cr_placed_layer *placed, const cr_band *band, cr_pixels in, cr_pixels out,
                      const cr_epilogue *epilogue, const float *gate, float *scratch)
{
    const cr_layer *layer = placed->layer;
    const float *factors = layer->filter_scale ? layer->weights : NULL;
    if (gate) {
        for (int64_t c = 0; c < layer->channels; c++)
            scratch[c] = (gate[c] + layer->gate_bias) * layer->weights[c];
        factors = scratch;
    }
    placed->kernels->pixelwise(out.data, out.pitch, in.data, in.pitch, band->rows * band->columns, layer->channels,
                               factors, epilogue);
}

void cr_layer_run(const cr_placed_layer *placed, const cr_band *band, cr_pixels in, cr_pixels out, cr_pixels residual,
                  const float *gate, float *scratch)
{
    const cr_layer *layer = placed->layer;
    cr_epilogue own = layer->epilogue;
    own.residual = residual.data;
    own.residual_pitch = residual.pitch;
    if (layer->kind == CR_LAYER_SCALE) {
        run_scale(placed, band, in, out, &own, gate, scratch);
        return;
    }
    own = cr_epilogue_from(&own, band->first_channel);
    out.data += band->first_channel;

    /* What the producer cannot do in its registers is done to the stored band, while that is still in cache. */
    const bool is_product = layer->kind == CR_LAYER_DENSE || layer->kind == CR_LAYER_GEMV;
    const bool adds_residual = own.residual && is_product && !own.residual_last;
    const bool activates =
        own.activation.kind <= CR_LAST_CHEAP_ACTIVATION && (!own.residual || adds_residual || own.residual_last);
    cr_epilogue rest = own;
    rest.bias = NULL;
    (adds_residual ? &rest : &own)->residual = NULL;
    (activates ? &rest : &own)->activation.kind = CR_IDENTITY;
    (activates ? &rest : &own)->scale = NULL;

    if (is_product)
        run_dense_in_pieces(placed, band, in, out, &own, scratch);
    else if (layer->kind == CR_LAYER_DEPTHWISE)
        run_depthwise(placed, band, out, &own);
    else
        cr_winograd_run(placed, band, out, &own, scratch);
    if (!activates || rest.residual)
        placed->kernels->pixelwise(out.data, out.pitch, out.data, out.pitch, band->rows * band->columns, band->channels,
                                   NULL, &rest);
}
