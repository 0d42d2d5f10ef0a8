#include "ops/nn/window.h"

cr_feature_map cr_map_of(const cr_tensor *tensor, bool channels_last)
{
    const int64_t *dims = tensor->shape.dims;
    cr_view view = cr_view_of(tensor);
    int c = channels_last ? 3 : 1, y = channels_last ? 1 : 2;
    return (cr_feature_map){tensor->data,
                            dims[0],
                            dims[c],
                            {dims[y], dims[y + 1]},
                            view.strides[0],
                            view.strides[c],
                            {view.strides[y], view.strides[y + 1]},
                            tensor->first_row};
}

cr_feature_map cr_as_map(const cr_tensor *tensor)
{
    const int rank = tensor->shape.rank;
    const int64_t height = rank >= 3 ? tensor->shape.dims[rank - 3] : 1;
    const int64_t width = rank >= 2 ? tensor->shape.dims[rank - 2] : 1;
    return (cr_feature_map){.data = tensor->data,
                            .batch = cr_shape_product(&tensor->shape, 0, rank - 3),
                            .channels = cr_last_dim(tensor),
                            .size = {height, width},
                            .batch_stride = height * width * tensor->pitch,
                            .channel_stride = 1,
                            .stride = {width * tensor->pitch, tensor->pitch},
                            .first_row = tensor->first_row};
}

cr_shape cr_map_shape(int64_t batch, int64_t channels, const int64_t size[2], bool channels_last)
{
    return channels_last ? CR_SHAPE(batch, size[0], size[1], channels) : CR_SHAPE(batch, channels, size[0], size[1]);
}

cr_status cr_window_check(const cr_call *call, const cr_window *window)
{
    enum { LARGEST = 1 << 20 };
    for (int i = 0; i < 2; i++) {
        const int64_t sizes[] = {window->kernel[i], window->stride[i], window->dilation[i]};
        for (size_t j = 0; j < CR_COUNT(sizes); j++)
            CR_REQUIRE(call, sizes[j] >= 1 && sizes[j] < LARGEST,
                       "kernel size, stride and dilation must be from 1 to 2^20");
        CR_REQUIRE(call,
                   CR_MIN(window->before[i], window->after[i]) >= 0 &&
                       CR_MAX(window->before[i], window->after[i]) < LARGEST,
                   "paddings must be from 0 to 2^20");
    }
    return CORACLE_OK;
}

cr_status cr_window_read(const cr_call *call, const int64_t kernel[2], cr_window *window)
{
    const cr_attribute *strides = cr_attributes_list(call->attributes, "strides");
    const cr_attribute *dilations = cr_attributes_list(call->attributes, "dilations");
    const cr_attribute *paddings = cr_attributes_list(call->attributes, "paddings");
    enum { EXPLICIT, SAME, VALID };
    int algorithm;
    CR_TRY(cr_choice(call, "padding_algorithm", &algorithm));
    CR_REQUIRE(call, (strides->count == 0 || strides->count == 2) && (dilations->count == 0 || dilations->count == 2),
               "strides and dilations need two entries");
    CR_REQUIRE(call, paddings->count == 0 || paddings->count == 2 || paddings->count == 4,
               "paddings need two or four entries");
    window->same = algorithm == SAME;
    for (int64_t i = 0; i < 2; i++) {
        bool padded = algorithm == EXPLICIT && paddings->count > 0;
        window->kernel[i] = kernel[i];
        window->stride[i] = strides->count ? strides->ints[i] : 1;
        window->dilation[i] = dilations->count && !window->same ? dilations->ints[i] : 1; /* as Paddle does */
        window->before[i] = padded ? paddings->ints[paddings->count == 4 ? 2 * i : i] : 0;
        window->after[i] = padded ? paddings->ints[paddings->count == 4 ? 2 * i + 1 : i] : 0;
    }
    return cr_window_check(call, window);
}

static void pad_same(cr_window *window, const int64_t in[2])
{
    for (int i = 0; i < 2 && window->same; i++) {
        int64_t total = (cr_ceil_div(in[i], window->stride[i]) - 1) * window->stride[i] + window->kernel[i] - in[i];
        window->before[i] = CR_MAX(total, 0) / 2;
        window->after[i] = CR_MAX(total, 0) - window->before[i];
    }
}

cr_status cr_window_place(const cr_call *call, cr_window *window, const int64_t in[2], bool round_up, int64_t out[2])
{
    pad_same(window, in);
    for (int i = 0; i < 2; i++) {
        /* Paddle's division truncates, so a window may overhang a small input by less than a stride. */
        int64_t slack = in[i] + window->before[i] + window->after[i] - cr_window_extent(window, i);
        out[i] = (slack + (round_up ? window->stride[i] - 1 : 0)) / window->stride[i] + 1;
    }
    CR_REQUIRE(call, out[0] > 0 && out[1] > 0 && in[0] > 0 && in[1] > 0,
               "a map of %" PRId64 " x %" PRId64 " is too small for a window of %" PRId64 " x %" PRId64, in[0], in[1],
               cr_window_extent(window, 0), cr_window_extent(window, 1));
    return CORACLE_OK;
}

cr_status cr_window_place_transposed(const cr_call *call, cr_window *window, const int64_t in[2],
                                     const int64_t extra[2], int64_t out[2])
{
    pad_same(window, in);
    for (int i = 0; i < 2; i++) {
        CR_REQUIRE(call, extra[i] >= 0 && extra[i] < CR_MAX(window->stride[i], window->dilation[i]),
                   "output_padding must be below the stride or the dilation");
        out[i] = (in[i] - 1) * window->stride[i] - window->before[i] - window->after[i] + cr_window_extent(window, i) +
                 extra[i];
        CR_REQUIRE(call, in[i] > 0 && out[i] > 0, "the padding leaves no output");
    }
    return CORACLE_OK;
}

cr_range cr_window_rows(const cr_window *window, cr_range places, int64_t height)
{
    const int64_t top = places.first * window->stride[0] - window->before[0];
    const int64_t bottom = (places.end - 1) * window->stride[0] - window->before[0] + cr_window_extent(window, 0);
    return (cr_range){cr_clamp(top, 0, height), cr_clamp(bottom, 0, height)};
}

void cr_indices_inside(int64_t start, int64_t stride, int64_t count, int64_t limit, int64_t *first, int64_t *end)
{
    *first = start >= 0 ? 0 : CR_MIN(cr_ceil_div(-start, stride), count);
    *end = start + (count - 1) * stride < limit
               ? count
               : cr_clamp(cr_ceil_div(CR_MAX(limit - start, 0), stride), *first, count);
}
