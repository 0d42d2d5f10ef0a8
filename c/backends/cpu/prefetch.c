#include "backends/cpu/prefetch.h"

static void list_floats(cr_prefetch_list *list, const float *first, int64_t count)
{
    if (list->count == CR_MAX_PREFETCH_SPANS || count <= 0)
        return;
    list->spans[list->count].next = (uintptr_t)first;
    list->spans[list->count].end = (uintptr_t)first + (uintptr_t)count * sizeof(float);
    list->count++;
}

static void list_pixels(cr_prefetch_list *list, const cr_feature_map *map, const cr_band *band)
{
    list_floats(list, cr_pixels_of(map, band).data, band->rows * band->columns * map->stride[1]);
}

static void list_new_input_rows(cr_prefetch_list *list, const cr_placed_layer *placed, const cr_band *band,
                                bool whole_rows)
{
    const cr_feature_map *in = &placed->in;
    const cr_window *w = &placed->window;
    const int64_t end = cr_window_rows(w, (cr_range){band->y, band->y + band->rows}, in->size[0]).end;
    const int64_t new_rows = (band->rows - 1) * w->stride[0] + CR_MIN(w->stride[0], w->kernel[0]);
    const int64_t top = CR_MAX(end - new_rows, in->first_row), left = CR_MIN(band->x * w->stride[1], in->size[1] - 1);
    const int64_t rows_in_span = whole_rows ? end - top : 1, planes = placed->layer->planar ? in->channels : 1;
    const int64_t span_floats = (rows_in_span - 1) * in->stride[0] + band->columns * w->stride[1] * in->stride[1];
    for (int64_t plane = 0; plane < planes; plane++)
        for (int64_t y = top; y < end; y += rows_in_span)
            list_floats(list, cr_map_at(in, band->image, plane, y, left), span_floats);
}

void cr_list_band_memory(const cr_placed_conv *conv, const cr_feature_map *out, const cr_band *band, bool whole_rows,
                         cr_prefetch_list *list)
{
    const bool output_is_mostly_ours = 2 * out->channels > out->stride[1]; /* it may lie inside a concat's */
    if (output_is_mostly_ours && !cr_last_layer(conv)->layer->transposed)
        list_pixels(list, out, band);
    for (int i = 0; i < conv->count; i++) {
        const cr_residual *residual = &conv->layers[i].layer->residual;
        if (residual->source != CR_RESIDUAL_INPUT || cr_repeats_residual(conv->call, &conv->layers[i]))
            continue;
        const cr_feature_map added = cr_as_map(conv->call->in[residual->index]);
        if (added.data != out->data)
            list_pixels(list, &added, band);
    }
    const cr_placed_layer *first = &conv->layers[0];
    if (cr_layer_is_pointwise(first->layer))
        list_pixels(list, &first->in, band);
    else
        list_new_input_rows(list, first, band, whole_rows);
}
