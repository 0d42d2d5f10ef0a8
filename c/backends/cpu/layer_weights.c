/* Packs a layer's weights for the kernels, reading the filter a piece at a time. */
#include "backends/cpu/layers.h"

static int64_t layer_taps(const cr_layer *layer)
{
    cr_window window = cr_layer_window(layer);
    return window.kernel[0] * window.kernel[1];
}

/* The products that each output sums, for one Winograd position if that is the kind. */
static int64_t layer_depth(const cr_layer *layer)
{
    return layer->in_channels / layer->groups * (layer->kind == CR_LAYER_WINOGRAD ? 1 : layer_taps(layer));
}

int64_t cr_layer_matrix_floats(const cr_layer *layer, const cr_kernels *kernels)
{
    int64_t filters = cr_layer_filters(layer) / layer->groups;
    return cr_size_mul(layer_depth(layer),
                       layer->kind == CR_LAYER_GEMV ? filters : cr_round_up(filters, kernels->lanes));
}

/* The floats of one per-channel array, with the spare vector that the kernels may read. */
static int64_t channel_array_floats(const cr_layer *layer)
{
    return cr_round_up(cr_layer_filters(layer), CR_MAX_LANES) + CR_MAX_LANES;
}

static cr_winograd choose_winograd(const cr_layer *layer)
{
    enum { WIDEST_DILATION = 8 }; /* past which most of each tile would hang over a small map's edge */
    const cr_window *w = &layer->window;
    const int64_t taps = w->kernel[0];
    if (taps != w->kernel[1] || w->stride[0] * w->stride[1] > 1 ||
        CR_MAX(w->dilation[0], w->dilation[1]) > WIDEST_DILATION ||
        CR_MIN(layer->in_channels, layer->channels) < CR_MAX_LANES)
        return (cr_winograd){0};
    if (taps == 5)
        return (cr_winograd){2, 5, 6};
    /* Wide layers come late, on small maps, where F(4, 3) has too few tiles to pay for its larger weights. */
    if (layer->in_channels * layer->channels > 256 * (int64_t)256)
        return taps == 3 ? (cr_winograd){2, 3, 4} : (cr_winograd){0};
    return taps == 3 || taps >= 7 ? (cr_winograd){4, 3, 6} : (cr_winograd){0};
}

static int64_t matrix_count(const cr_layer *layer)
{
    const int64_t size = layer->winograd.size;
    return size ? size * size * cr_winograd_parts(layer, 0) * cr_winograd_parts(layer, 1) : layer->groups;
}

static void choose_dense_kind(cr_layer *layer, const cr_kernels *kernels)
{
    if (layer->groups > 1 || layer->planar || layer->transposed)
        return;
    if (layer->channels <= kernels->lanes / 4 && layer_depth(layer) >= 64 && (!layer->matrix || layer->channels == 1)) {
        layer->kind = CR_LAYER_GEMV;
    } else if ((layer->winograd = choose_winograd(layer)).tile) {
        layer->kind = CR_LAYER_WINOGRAD;
    }
}

int64_t cr_layer_plan_packing(cr_layer *layer, const cr_kernels *kernels)
{
    if (layer->kind == CR_LAYER_DENSE)
        choose_dense_kind(layer, kernels);
    if (layer->kind == CR_LAYER_SCALE)
        layer->weight_count = layer->channels;
    else if (layer->kind == CR_LAYER_DEPTHWISE)
        layer->weight_count = cr_size_mul(layer_taps(layer), cr_round_up(layer->channels, kernels->lanes));
    else
        layer->weight_count = cr_size_mul(cr_layer_matrix_floats(layer, kernels), matrix_count(layer));
    return (layer->scale ? 3 : 1) * channel_array_floats(layer);
}

static float *fill_channel_array(const cr_layer *layer, float *array, const double *numbers, float fallback)
{
    for (int64_t i = 0, filters = cr_layer_filters(layer), count = channel_array_floats(layer); i < count; i++)
        array[i] = numbers && i < filters ? (float)numbers[i < layer->channels ? i : i % layer->channels] : fallback;
    return array;
}

typedef struct {
    const cr_layer *layer;
    const cr_kernels *kernels;
    const float *scales;
    float *packed, *piece;
    cr_error *err;
} packing;

enum { MATRIX_PIECE_ROWS = 32, WIDEST_PANEL = 4 * CR_MAX_LANES };

static cr_status pack_matrix(const packing *p)
{
    int64_t depth = p->layer->in_channels, columns = p->layer->channels;
    for (int64_t k = 0; k < depth; k += MATRIX_PIECE_ROWS) {
        int64_t rows = CR_MIN(depth - k, MATRIX_PIECE_ROWS);
        CR_TRY(cr_constant_read(p->layer->filter->constant, k * columns, rows * columns, p->piece, p->err));
        p->kernels->pack(p->packed, p->piece, columns, 1, k, rows, depth, columns, p->scales);
    }
    return CORACLE_OK;
}

/* One input channel's taps, `width` floats each, go to that channel's row in the matrix of every part and position. */
static void transform_taps(const packing *p, float *row, int64_t matrix, const float *taps, int64_t width)
{
    const cr_winograd form = p->layer->winograd;
    const int64_t *kernel = p->layer->window.kernel;
    for (int64_t y = 0; y < kernel[0]; y += form.taps)
        for (int64_t x = 0; x < kernel[1]; x += form.taps, row += matrix * form.size * form.size)
            p->kernels->winograd_weights(form, row, matrix, taps + (y * kernel[1] + x) * width, kernel[1] * width,
                                         kernel[0] - y, kernel[1] - x, width);
}

/* Filters run over input channels and then taps; the kernels, reading NHWC, want taps and then channels. */
static cr_status pack_filters(const packing *p)
{
    const cr_layer *layer = p->layer;
    const int64_t taps = layer_taps(layer), inputs = layer->in_channels / layer->groups, depth = taps * inputs;
    const int64_t filters = cr_layer_filters(layer) / layer->groups, matrix = cr_layer_matrix_floats(layer, p->kernels);
    const bool reorders = taps > 1 && !layer->planar;
    for (int64_t group = 0; group < layer->groups; group++) {
        for (int64_t first = 0, width; first < filters; first += width) {
            width = cr_panel_width(p->kernels, filters - first);
            int64_t count = CR_MIN(width, filters - first), filter = group * filters + first;
            float *panel = p->packed + group * matrix + first * layer_depth(layer), *as_read = p->piece + width * depth;
            CR_TRY(cr_constant_read(layer->filter->constant, filter * depth, count * depth, p->piece, p->err));
            p->kernels->pack(reorders ? as_read : panel, p->piece, 1, depth, 0, depth, depth, count,
                             p->scales + filter);
            for (int64_t c = 0; reorders && c < inputs; c++) {
                if (layer->kind == CR_LAYER_WINOGRAD)
                    transform_taps(p, panel + c * width, matrix, as_read + c * taps * width, width);
                else
                    p->kernels->copy_pixels(panel + c * width, inputs * width, as_read + c * taps * width, width, taps,
                                            width);
            }
        }
    }
    return CORACLE_OK;
}

static cr_status pack_gemv(const packing *p)
{
    const int64_t taps = layer_taps(p->layer), inputs = p->layer->in_channels, depth = taps * inputs;
    for (int64_t filter = 0; filter < p->layer->channels; filter++) {
        CR_TRY(cr_constant_read(p->layer->filter->constant, filter * depth, depth, p->piece, p->err));
        for (int64_t k = 0; k < depth; k++)
            p->packed[filter * depth + k % taps * inputs + k / taps] = p->piece[k] * p->scales[filter];
    }
    return CORACLE_OK;
}

static cr_status pack_depthwise(const packing *p)
{
    const int64_t taps = layer_taps(p->layer), channels = p->layer->channels, lanes = p->kernels->lanes;
    CR_TRY(cr_constant_read(p->layer->filter->constant, 0, channels * taps, p->piece, p->err));
    for (int64_t index = 0; index * lanes < channels; index++) {
        int64_t first = cr_depthwise_start(index, lanes, channels);
        p->kernels->pack(p->packed + index * taps * lanes, p->piece + first * taps, 1, taps, 0, taps, taps,
                         CR_MIN(channels, lanes), p->scales + first);
    }
    return CORACLE_OK;
}

void cr_layer_pack_epilogue(cr_layer *layer, float *arrays)
{
    const int64_t array = channel_array_floats(layer);
    layer->epilogue = (cr_epilogue){.bias = fill_channel_array(layer, arrays, layer->bias, 0),
                                    .activation = layer->activation,
                                    .residual_last = layer->residual.last};
    if (layer->scale) {
        layer->epilogue.scale = fill_channel_array(layer, arrays + array, layer->scale, 1);
        layer->epilogue.shift = fill_channel_array(layer, arrays + 2 * array, layer->shift, 0);
    }
    if (layer->kind == CR_LAYER_SCALE && !layer->bias)
        layer->epilogue.bias = NULL;
}

cr_status cr_layer_pack_weights(cr_layer *layer, const cr_kernels *kernels, float *memory, cr_storage *buffer,
                                cr_error *err)
{
    const int64_t array = channel_array_floats(layer);
    layer->weights = memory;
    if (layer->kind == CR_LAYER_SCALE) {
        for (int64_t c = 0; c < layer->channels; c++)
            memory[c] = layer->filter_scale ? (float)layer->filter_scale[c] : 1;

        return CORACLE_OK;
    }
    int64_t piece =
        layer->kind == CR_LAYER_DEPTHWISE ? layer->weight_count
        : layer->matrix && layer->kind == CR_LAYER_DENSE
            ? MATRIX_PIECE_ROWS * layer->channels
            : cr_size_mul(2 * (int64_t)WIDEST_PANEL, layer->in_channels / layer->groups * layer_taps(layer));
    CR_TRY(cr_storage_reserve(buffer, cr_size_mul(cr_size_add(array, piece), sizeof(float)), NULL, err));
    const packing p = {layer,
                       kernels,
                       fill_channel_array(layer, buffer->data, layer->filter_scale, 1),
                       memory,
                       (float *)buffer->data + array,
                       err};
    if (layer->kind == CR_LAYER_DEPTHWISE)
        return pack_depthwise(&p);
    if (layer->kind == CR_LAYER_GEMV)
        return pack_gemv(&p);
    return layer->matrix ? pack_matrix(&p) : pack_filters(&p);
}
