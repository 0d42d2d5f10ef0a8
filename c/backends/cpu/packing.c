/* A filter in the file is [channel][input][tap]. Each algorithm wants another order, with every channel multiplied by
 * what was folded into it, such as a batch norm:
 *
 *     GEMM       [group][panel][tap][input][channel]           since a channels-last window runs over inputs first
 *     Winograd   [part][position][panel][input][channel]       transformed
 *     GEMV       [channel][tap][input]
 *     depthwise  [vector of channels][tap][channel]
 *
 * For an integer GEMM the layer is first packed in float32, in scratch, since its scales depend on all of it.
 */
#include "backends/cpu/packing.h"

#include "backends/cpu/method.h"

/* The floats of one per-channel array, with the spare vector that the kernels may read. */
static int64_t channel_array_floats(const cr_layer *layer)
{
    return cr_round_up(cr_layer_filters(layer), CR_MAX_LANES) + CR_MAX_LANES;
}

/* Sets the sizes that follow from the layer's method. */
static void measure_weights(cr_layer *layer, const cr_kernels *kernels)
{
    cr_packed_layer *packed = &layer->packed;
    int64_t matrices = 1;
    switch (packed->algorithm) {
    case CR_BY_GEMM:
        matrices = layer->groups;
        packed->matrix_bytes =
            cr_packed_bytes(packed->gemm, cr_filter_depth(layer), cr_layer_filters(layer) / layer->groups);
        break;
    case CR_BY_WINOGRAD:
        matrices =
            cr_winograd_parts(layer, 0) * cr_winograd_parts(layer, 1) * packed->winograd.size * packed->winograd.size;
        packed->matrix_bytes = cr_packed_bytes(packed->gemm, layer->in_channels, layer->channels);
        break;
    case CR_BY_GEMV:
        packed->matrix_bytes = cr_size_mul(cr_size_mul(cr_filter_depth(layer), layer->channels), sizeof(float));
        break;
    case CR_BY_DEPTHWISE:
        packed->matrix_bytes =
            cr_size_mul(cr_size_mul(cr_layer_taps(layer), cr_round_up(layer->channels, kernels->lanes)), sizeof(float));
        break;
    case CR_BY_PIXELWISE:
        packed->matrix_bytes = layer->channels * (int64_t)sizeof(float);
        break;
    }
    packed->weight_bytes = cr_size_mul(matrices, packed->matrix_bytes);
}

int64_t cr_plan_packing(cr_layer *layer, const cr_instruction_set *set)
{
    layer->packed = cr_choose_method(layer, set);
    measure_weights(layer, set->kernels);
    const int64_t arrays = layer->scale ? 3 : 1;
    return arrays * channel_array_floats(layer) * (int64_t)sizeof(float);
}

/* ---- The epilogue ---- */

/* The phases of a transposed layer repeat its channels' numbers. */
static float *fill_channel_array(const cr_layer *layer, float *array, const double *numbers, float fallback)
{
    int64_t filled = 0;
    while (numbers && filled < cr_layer_filters(layer))
        for (int64_t c = 0; c < layer->channels; c++)
            array[filled++] = (float)numbers[c];
    for (const int64_t count = channel_array_floats(layer); filled < count; filled++)
        array[filled] = fallback;
    return array;
}

/* By what cr_epilogue says that each kernel takes. */
static cr_split_epilogue split_epilogue(const cr_layer *layer, cr_epilogue whole)
{
    const cr_algorithm algorithm = layer->packed.algorithm;
    if (algorithm == CR_BY_PIXELWISE)
        return (cr_split_epilogue){.in_registers = whole, .residual_in_registers = true};

    const bool has_residual = layer->residual.source != CR_NO_RESIDUAL;
    const bool adds_in_registers = (algorithm == CR_BY_GEMM || algorithm == CR_BY_GEMV) && !whole.residual_last;
    const bool residual_waits = has_residual && !adds_in_registers;
    const bool activation_waits = !cr_is_cheap(whole.activation) || (residual_waits && !whole.residual_last);

    cr_split_epilogue split = {.in_registers.bias = whole.bias,
                               .after_store.residual_last = whole.residual_last,
                               .residual_in_registers = adds_in_registers,
                               .has_second_pass = residual_waits || activation_waits};
    cr_epilogue *activating = activation_waits ? &split.after_store : &split.in_registers;
    activating->activation = whole.activation;
    activating->scale = whole.scale;
    activating->shift = whole.shift;
    return split;
}

void cr_pack_epilogue(cr_layer *layer, float *arrays)
{
    const int64_t array = channel_array_floats(layer);
    cr_epilogue whole = {.activation = layer->activation, .residual_last = layer->residual.last};
    if (layer->bias || layer->kind != CR_LAYER_SCALE)
        whole.bias = fill_channel_array(layer, arrays, layer->bias, 0);
    if (layer->scale) {
        whole.scale = fill_channel_array(layer, arrays + array, layer->scale, 1);
        whole.shift = fill_channel_array(layer, arrays + 2 * array, layer->shift, 0);
    }
    layer->packed.epilogue = split_epilogue(layer, whole);
}

/* ---- The weights ---- */

typedef struct {
    const cr_layer *layer;
    const cr_kernels *kernels;
    const float *scales; /* by channel */
    float *piece;        /* room for piece_floats(), for each thread */
    void *packed;
    cr_error *err;
} packing;

static int64_t matrix_depth(const cr_layer *layer)
{
    return layer->packed.algorithm == CR_BY_WINOGRAD ? layer->in_channels : cr_filter_depth(layer);
}

/* A piece of a matrix is some of its rows, few enough to stay in cache while they go out to the panels. */
static int64_t matrix_piece_rows(const cr_layer *layer)
{
    enum { PIECE_FLOATS = 48 << 10, LEAST_ROWS = 4 };
    return cr_clamp(PIECE_FLOATS / layer->channels / LEAST_ROWS * LEAST_ROWS, LEAST_ROWS, 64);
}

static int64_t piece_floats(const cr_layer *layer)
{
    if (layer->kind == CR_LAYER_DEPTHWISE)
        return layer->channels * cr_layer_taps(layer);
    if (layer->matrix && layer->packed.algorithm == CR_BY_GEMM)
        return matrix_piece_rows(layer) * layer->channels;
    return cr_size_mul(2 * (int64_t)layer->packed.gemm->last_panel_width, cr_filter_depth(layer)); /* a panel, twice */
}

static cr_status read_piece(const packing *p, int64_t first, int64_t count)
{
    return cr_constant_read(p->layer->filter->constant, first, count, p->piece, p->err);
}

static cr_status pack_matrix_rows(const packing *p, int64_t piece)
{
    const int64_t depth = p->layer->in_channels, columns = p->layer->channels;
    const int64_t k = piece * matrix_piece_rows(p->layer), rows = CR_MIN(depth - k, matrix_piece_rows(p->layer));
    CR_TRY(read_piece(p, k * columns, rows * columns));
    p->layer->packed.gemm->pack(p->packed,
                                &(cr_unpacked){p->piece, .k_stride = columns, .channel_stride = 1, .first_k = k,
                                               .rows = rows, .depth = depth, .channels = columns, .scales = p->scales});
    return CORACLE_OK;
}

/* One panel of filters that lie one after another, with k in the file's order. */
static void pack_as_stored(const packing *p, void *panel, const float *filters, int64_t depth, cr_range channels)
{
    p->layer->packed.gemm->pack(panel, &(cr_unpacked){filters, .k_stride = 1, .channel_stride = depth, .rows = depth,
                                                      .depth = depth, .channels = channels.end - channels.first,
                                                      .scales = p->scales + channels.first});
}

/* One input's taps, `width` floats each, go to that input's row in the matrix of every part and position. */
static void transform_taps(const packing *p, float *row, const float *taps, int64_t width)
{
    const cr_winograd form = p->layer->packed.winograd;
    const int64_t *kernel = p->layer->window.kernel;
    const int64_t matrix = p->layer->packed.matrix_bytes / (int64_t)sizeof(float);
    for (int64_t y = 0; y < kernel[0]; y += form.taps) {
        for (int64_t x = 0; x < kernel[1]; x += form.taps) {
            p->kernels->winograd_weights(form, row, matrix, taps + (y * kernel[1] + x) * width, kernel[1] * width,
                                         kernel[0] - y, kernel[1] - x, width);
            row += matrix * form.size * form.size;
        }
    }
}

static cr_status pack_panel(const packing *p, float *panel, int64_t width, cr_range channels)
{
    const cr_layer *layer = p->layer;
    const int64_t taps = cr_layer_taps(layer), inputs = layer->in_channels / layer->groups, depth = taps * inputs;
    CR_TRY(read_piece(p, channels.first * depth, (channels.end - channels.first) * depth));
    if (taps == 1 || layer->planar) { /* the file's order is the window's */
        pack_as_stored(p, panel, p->piece, depth, channels);
        return CORACLE_OK;
    }
    float *by_input = p->piece + width * depth;
    pack_as_stored(p, by_input, p->piece, depth, channels);
    for (int64_t input = 0; input < inputs; input++) {
        const float *own_taps = by_input + input * taps * width;
        if (layer->packed.algorithm == CR_BY_WINOGRAD)
            transform_taps(p, panel + input * width, own_taps, width);
        else
            p->kernels->copy_pixels(panel + input * width, inputs * width, own_taps, width, taps, width);
    }
    return CORACLE_OK;
}

static int64_t panels_in_group(const cr_layer *layer)
{
    return cr_panel_count(layer->packed.gemm, cr_layer_filters(layer) / layer->groups);
}

static cr_status pack_filters(const packing *p, int64_t piece)
{
    const cr_layer *layer = p->layer;
    const cr_packed_layer *packed = &layer->packed;
    const int64_t filters = cr_layer_filters(layer) / layer->groups;
    const int64_t depth = matrix_depth(layer);
    const int64_t group = piece / panels_in_group(layer);
    const int64_t first = piece % panels_in_group(layer) * packed->gemm->panel_width;
    const int64_t width = cr_panel_width(packed->gemm, filters - first);
    const cr_range channels = {group * filters + first, group * filters + CR_MIN(first + width, filters)};
    char *matrix = (char *)p->packed + group * packed->matrix_bytes;
    return pack_panel(p, (float *)(matrix + cr_packed_bytes(packed->gemm, depth, first)), width, channels);
}

static cr_status pack_gemv(const packing *p, int64_t channel)
{
    const int64_t taps = cr_layer_taps(p->layer), inputs = p->layer->in_channels, depth = taps * inputs;
    float *packed = (float *)p->packed + channel * depth;
    CR_TRY(read_piece(p, channel * depth, depth));
    for (int64_t input = 0; input < inputs; input++)
        for (int64_t tap = 0; tap < taps; tap++)
            packed[tap * inputs + input] = p->piece[input * taps + tap] * p->scales[channel];
    return CORACLE_OK;
}

/* Each vector of channels is a panel of its own. */
static cr_status pack_depthwise(const packing *p)
{
    const int64_t taps = cr_layer_taps(p->layer), channels = p->layer->channels, lanes = p->kernels->lanes;
    CR_TRY(read_piece(p, 0, channels * taps));
    for (int64_t index = 0; index * lanes < channels; index++) {
        const int64_t first = cr_depthwise_start(index, lanes, channels);
        pack_as_stored(p, (float *)p->packed + index * taps * lanes, p->piece + first * taps, taps,
                       (cr_range){first, CR_MIN(first + lanes, channels)});
    }
    return CORACLE_OK;
}

static int64_t count_pieces(const cr_layer *layer)
{
    if (layer->packed.algorithm == CR_BY_DEPTHWISE)
        return 1;
    if (layer->packed.algorithm == CR_BY_GEMV)
        return layer->channels;
    if (layer->matrix)
        return cr_ceil_div(layer->in_channels, matrix_piece_rows(layer));
    return layer->groups * panels_in_group(layer);
}

static cr_status pack_piece(void *context, int64_t piece, int thread, cr_error *err)
{
    packing p = *(const packing *)context;
    p.piece += thread * piece_floats(p.layer);
    p.err = err;
    if (p.layer->packed.algorithm == CR_BY_DEPTHWISE)
        return pack_depthwise(&p);
    if (p.layer->packed.algorithm == CR_BY_GEMV)
        return pack_gemv(&p, piece);
    return p.layer->matrix ? pack_matrix_rows(&p, piece) : pack_filters(&p, piece);
}

/* The scratch starts with `reserved` floats. With no `memory`, the weights go there. */
static cr_status pack_floats(const cr_layer *layer, void *memory, int64_t reserved, cr_team *team, cr_context *context)
{
    const int64_t pieces = count_pieces(layer), array = channel_array_floats(layer);
    if (pieces == 1)
        team = NULL;
    const int64_t floats =
        cr_size_add(cr_size_add(reserved, array), cr_size_mul(piece_floats(layer), cr_team_size(team)));
    CR_TRY(cr_storage_reserve(&context->scratch, cr_size_mul(floats, sizeof(float)), NULL, context->err));
    float *scales = (float *)context->scratch.data + reserved;
    packing p = {.layer = layer,
                 .kernels = context->kernels,
                 .scales = fill_channel_array(layer, scales, layer->filter_scale, 1),
                 .piece = scales + array,
                 .packed = memory ? memory : context->scratch.data};
    return cr_team_try(team, pieces, pack_piece, &p, context->err);
}

typedef struct {
    const cr_layer *layer;
    const cr_packed_layer *floats;
    const float *steps;
    char *packed;
} quantizing;

static void quantize_matrix_of_layer(void *context, int64_t index, int thread)
{
    (void)thread;
    const quantizing *q = context;
    const cr_layer *layer = q->layer;
    const int64_t channels = cr_layer_filters(layer) / layer->groups;
    const cr_float_matrix matrix = {
        .gemm = q->floats->gemm,
        .panels = (const float *)((const char *)q->floats->weights + index * q->floats->matrix_bytes),
        .depth = matrix_depth(layer),
        .channels = channels,
        .steps = layer->filter_step ? q->steps + index * channels : NULL,
        .input = layer->input_levels};
    layer->packed.gemm->quantize(q->packed + index * layer->packed.matrix_bytes, &matrix);
}

static cr_status pack_integers(const cr_layer *layer, void *memory, cr_team *team, cr_context *context)
{
    cr_layer in_floats = *layer;
    in_floats.packed.gemm = context->kernels->gemm;
    measure_weights(&in_floats, context->kernels);
    const int64_t floats = cr_round_up(in_floats.packed.weight_bytes / (int64_t)sizeof(float), CR_MAX_LANES);
    CR_TRY(pack_floats(&in_floats, NULL, floats, team, context));
    in_floats.packed.weights = context->scratch.data;
    float *steps = (float *)context->scratch.data + floats; /* where the channels' scales are */
    for (int64_t c = 0; layer->filter_step && c < cr_layer_filters(layer); c++)
        steps[c] = (float)(steps[c] * layer->filter_step[c]);
    const int64_t matrices = layer->packed.weight_bytes / layer->packed.matrix_bytes;
    cr_team_run(team, matrices, quantize_matrix_of_layer, &(quantizing){layer, &in_floats.packed, steps, memory});
    return CORACLE_OK;
}

cr_status cr_pack_weights(cr_layer *layer, void *memory, cr_context *context)
{
    enum { LEAST_SHARED_BYTES = 64 << 10 };
    layer->packed.weights = memory;
    if (layer->packed.algorithm == CR_BY_PIXELWISE) {
        for (int64_t c = 0; c < layer->channels; c++)
            ((float *)memory)[c] = layer->filter_scale ? (float)layer->filter_scale[c] : 1;
        return CORACLE_OK;
    }
    cr_team *team = layer->packed.weight_bytes >= LEAST_SHARED_BYTES ? context->team : NULL;
    const cr_packed_layer *packed = &layer->packed;
    if (packed->gemm->bits < 32)
        return pack_integers(layer, memory, team, context);
    CR_TRY(pack_floats(layer, memory, 0, team, context));
    for (int64_t at = 0; packed->gemm->rearrange && at < packed->weight_bytes; at += packed->matrix_bytes)
        packed->gemm->rearrange((char *)memory + at, matrix_depth(layer), cr_layer_filters(layer) / layer->groups);
    return CORACLE_OK;
}
