/* A dense layer as an indirect GEMM: nothing is laid out as by im2col. Each output pixel gets a pointer to the corner
 * of its window, and one table of offsets, shared by all pixels, leads from there to the spans of floats that it sums.
 *
 *       corner -> [c c c][c c c][c c c]    span 0     In a channels-last map a kernel row is one span. Under a dilation
 *                 [c c c][c c c][c c c]    span 1     or in groups, each tap is one. In a channels-first map, each
 *                 [c c c][c c c][c c c]    span 2     kernel row of each plane is.
 *
 * Windows that all lie inside the map are read in place. Otherwise the patch under the band is copied, with zeros for
 * its padding. How a window is cut into spans depends on the layer alone, so that every band adds in the same order. */
#include "backends/cpu/convolution.h"

/* The input under a band. Rows that a large dilation skips are left out. */
typedef struct {
    int64_t top, left; /* in the map; negative in the padding */
    int64_t rows, columns;
    int64_t slab; /* rows from one kernel row's first to the next's */
} band_patch;

static band_patch patch_under(const cr_window *w, const cr_band *band)
{
    const int64_t rows_under_one_tap = (band->rows - 1) * w->stride[0] + 1;
    const int64_t slab = CR_MIN(w->dilation[0], rows_under_one_tap);
    return (band_patch){.top = band->y * w->stride[0] - w->before[0],
                        .left = band->x * w->stride[1] - w->before[1],
                        .rows = rows_under_one_tap + (w->kernel[0] - 1) * slab,
                        .columns = (band->columns - 1) * w->stride[1] + cr_window_extent(w, 1),
                        .slab = slab};
}

/* The floats that `count` pointers or offsets take, kept aligned. */
static int64_t table_floats(int64_t count)
{
    return cr_round_up(cr_size_mul(count, sizeof(void *) / sizeof(float)), CR_MAX_LANES);
}

static int64_t most_spans(const cr_placed_layer *placed)
{
    return placed->window.kernel[0] * (placed->layer->planar ? placed->layer->in_channels : placed->window.kernel[1]);
}

static int64_t gemm_scratch(const cr_placed_layer *placed)
{
    const cr_layer *layer = placed->layer;
    return layer->packed.gemm->bits < 32 ? cr_gemm_scratch(layer->packed.gemm, cr_filter_depth(layer)) : 0;
}

/* The GEMM's own, then the pointers, the offsets and the copy of the patch. */
int64_t cr_indirect_scratch(const cr_placed_layer *placed, int64_t rows, int64_t columns)
{
    const int64_t tables = gemm_scratch(placed) + table_floats(rows * columns) + table_floats(most_spans(placed));
    if (cr_layer_is_pointwise(placed->layer))
        return tables;
    const band_patch patch = patch_under(&placed->window, &(cr_band){.rows = rows, .columns = columns});
    const int64_t copy = cr_size_mul(cr_size_mul(patch.rows, patch.columns), placed->layer->in_channels);
    return cr_size_add(tables, cr_round_up(copy, CR_MAX_LANES));
}

static void clear_floats(float *floats, int64_t count)
{
    memset(floats, 0, (size_t)count * sizeof *floats);
}

static void copy_patch(const cr_placed_layer *placed, int64_t image, band_patch patch, float *copy)
{
    const cr_feature_map *in = &placed->in;
    const int64_t planes = placed->layer->planar ? in->channels : 1, channels = in->channels / planes;
    int64_t first, end; /* the patch's columns that are inside the map */
    cr_indices_inside(patch.left, 1, patch.columns, in->size[1], &first, &end);
    for (int64_t plane = 0; plane < planes; plane++) {
        for (int64_t row = 0; row < patch.rows; row++, copy += patch.columns * channels) {
            const int64_t y = patch.top + row / patch.slab * placed->window.dilation[0] + row % patch.slab;
            if (y < 0 || y >= in->size[0] || first == end) {
                clear_floats(copy, patch.columns * channels);
                continue;
            }
            clear_floats(copy, first * channels);
            placed->kernels->copy_pixels(copy + first * channels, channels,
                                         cr_map_at(in, image, plane, y, patch.left + first), in->stride[1], end - first,
                                         channels);
            clear_floats(copy + end * channels, (patch.columns - end) * channels);
        }
    }
}

static bool spans_whole_kernel_rows(const cr_placed_layer *placed)
{
    return placed->window.kernel[1] > 1 && placed->window.dilation[1] == 1 && placed->layer->groups == 1;
}

static bool can_read_in_place(const cr_placed_layer *placed, const cr_band *band, band_patch patch)
{
    const cr_window *w = &placed->window;
    const cr_feature_map *in = &placed->in;
    const int64_t bottom = patch.top + (band->rows - 1) * w->stride[0] + cr_window_extent(w, 0);
    const bool inside =
        patch.top >= 0 && bottom <= in->size[0] && patch.left >= 0 && patch.left + patch.columns <= in->size[1];
    const bool pixels_touch = placed->layer->planar || in->stride[1] == in->channels;
    return inside && (pixels_touch || !spans_whole_kernel_rows(placed));
}

/* Where a band's windows are read from. Strides are in floats. */
typedef struct {
    const float *corner;
    int64_t row_stride, column_stride, plane_stride, kernel_row_stride;
} window_source;

static window_source source_of_windows(const cr_placed_layer *placed, const cr_band *band, float *copy)
{
    const cr_feature_map *in = &placed->in;
    const band_patch patch = patch_under(&placed->window, band);
    if (can_read_in_place(placed, band, patch))
        return (window_source){cr_map_at(in, band->image, 0, patch.top, patch.left), in->stride[0], in->stride[1],
                               in->channel_stride, placed->window.dilation[0] * in->stride[0]};
    copy_patch(placed, band->image, patch, copy);
    const int64_t column_stride = placed->layer->planar ? 1 : in->channels, row_stride = patch.columns * column_stride;
    return (window_source){copy, row_stride, column_stride, patch.rows * patch.columns, patch.slab * row_stride};
}

static void point_at_windows(const cr_placed_layer *placed, const cr_band *band, window_source source, cr_gemm *task,
                             const float **inputs, ptrdiff_t *offsets)
{
    const cr_layer *layer = placed->layer;
    const cr_window *w = &placed->window;
    for (int64_t y = 0; y < band->rows; y++)
        for (int64_t x = 0; x < band->columns; x++)
            *inputs++ = source.corner + y * w->stride[0] * source.row_stride + x * w->stride[1] * source.column_stride;

    const int64_t planes = layer->planar ? layer->in_channels : 1;
    const int64_t taps_in_span = spans_whole_kernel_rows(placed) ? w->kernel[1] : 1;
    task->span_length = taps_in_span * (layer->in_channels / layer->groups / planes);
    task->spans = 0;
    for (int64_t plane = 0; plane < planes; plane++)
        for (int64_t ky = 0; ky < w->kernel[0]; ky++)
            for (int64_t kx = 0; kx < w->kernel[1]; kx += taps_in_span)
                offsets[task->spans++] = plane * source.plane_stride + ky * source.kernel_row_stride +
                                         kx * w->dilation[1] * source.column_stride;
}

static void multiply_band(const cr_placed_layer *placed, const cr_band *band, cr_pixels in, cr_pixels out,
                          const cr_epilogue *epilogue, float *scratch)
{
    const cr_layer *layer = placed->layer;
    const cr_packed_layer *packed = &layer->packed;
    const int64_t pixels = band->rows * band->columns, group_inputs = layer->in_channels / layer->groups;
    const float **inputs = (const float **)(scratch + gemm_scratch(placed));
    ptrdiff_t *offsets = (ptrdiff_t *)((float *)inputs + table_floats(pixels));
    cr_gemm task = {.inputs = inputs,
                    .pixels = pixels,
                    .span_offsets = offsets,
                    .spans = 1,
                    .span_length = group_inputs,
                    .first_channel = band->first_channel,
                    .channels = band->channels / layer->groups,
                    .scratch = scratch,
                    .prefetch = band->prefetch,
                    .out_pitch = out.pitch};
    if (in.data) {
        offsets[0] = 0;
        for (int64_t i = 0; i < pixels; i++)
            inputs[i] = in.data + i * in.pitch;
    } else {
        float *copy = (float *)offsets + table_floats(most_spans(placed));
        point_at_windows(placed, band, source_of_windows(placed, band, copy), &task, inputs, offsets);
    }

    for (int64_t group = 0; group < layer->groups; group++) {
        task.weights = (const char *)packed->weights + group * packed->matrix_bytes;
        task.out = out.data + group * task.channels;
        task.epilogue = cr_epilogue_from(epilogue, group * task.channels);
        if (packed->algorithm == CR_BY_GEMV)
            placed->kernels->gemv(&task);
        else
            packed->gemm->multiply(&task);
        for (int64_t span = 0; span < task.spans; span++)
            offsets[span] += group_inputs;
    }
}

/* Some columns of one of the band's rows. */
static void multiply_piece(const cr_placed_layer *placed, const cr_band *band, int64_t row, cr_range columns,
                           cr_pixels out, cr_epilogue epilogue, float *scratch)
{
    if (columns.first == columns.end)
        return;
    cr_band piece = *band;
    piece.y += row;
    piece.rows = 1;
    piece.x += columns.first;
    piece.columns = columns.end - columns.first;
    const int64_t first_pixel = row * band->columns + columns.first;
    out.data += first_pixel * out.pitch;
    if (epilogue.residual)
        epilogue.residual += first_pixel * epilogue.residual_pitch;
    multiply_band(placed, &piece, (cr_pixels){0}, out, &epilogue, scratch);
}

/* A small filter does little with each input, so copying a wide band for the sake of its padded ends would show.
 * Such a band is done row by row, with the ends apart. */
void cr_run_indirect(const cr_placed_layer *placed, const cr_band *band, cr_pixels in, cr_pixels out,
                     const cr_epilogue *epilogue, float *scratch)
{
    enum { SMALL_FILTER_BYTES = 64 << 10, WIDE_BAND = 96 };
    const cr_window *w = &placed->window;
    cr_range unpadded;
    cr_indices_inside(band->x * w->stride[1] - w->before[1], w->stride[1], band->columns,
                      placed->in.size[1] - cr_window_extent(w, 1) + 1, &unpadded.first, &unpadded.end);
    if (in.data || placed->layer->packed.weight_bytes > SMALL_FILTER_BYTES ||
        unpadded.end - unpadded.first < WIDE_BAND) {
        multiply_band(placed, band, in, out, epilogue, scratch);
        return;
    }
    for (int64_t row = 0; row < band->rows; row++) {
        multiply_piece(placed, band, row, (cr_range){0, unpadded.first}, out, *epilogue, scratch);
        multiply_piece(placed, band, row, unpadded, out, *epilogue, scratch);
        multiply_piece(placed, band, row, (cr_range){unpadded.end, band->columns}, out, *epilogue, scratch);
    }
}
