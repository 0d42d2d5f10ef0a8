#include "fused/fused_conv.h"

int cr_fused_conv_overwritable_input(const cr_fused_conv *conv)
{
    const cr_layer *first = &conv->layers[0], *last = &conv->layers[conv->count - 1];
    const cr_residual *residual = &last->residual;
    const bool adds_whole_input = residual->source == CR_RESIDUAL_INPUT && !residual->shift[0] && !residual->shift[1];
    /* A residual must be read before the first store at its place. */
    const bool reads_before_storing = last->kind == CR_LAYER_SCALE
                                          ? !residual->last || cr_is_cheap(last->activation)
                                          : last->packed.algorithm == CR_BY_GEMM && !residual->last;
    if (adds_whole_input && reads_before_storing)
        return residual->index;
    const bool done_with_input_before_storing =
        first->kind == CR_LAYER_SCALE || (conv->count > 1 && cr_layer_is_pointwise(first));
    return done_with_input_before_storing ? 0 : -1;
}

void cr_fused_conv_describe(const cr_fused_conv *conv, char *text, size_t capacity)
{
    for (int i = 0; i < conv->count; i++) {
        cr_append(text, capacity, "%s", i > 0 ? " + " : "");
        cr_layer_describe(&conv->layers[i], text, capacity);
    }
}

/* ---- Shapes ---- */

/* A gate or a residual, at the size that it is read at. Its tensor is NULL if the layer has none. */
typedef struct {
    const cr_tensor *tensor;
    cr_feature_map map;
} side_input;

static side_input gate_input(const cr_call *call, const cr_layer *layer)
{
    if (!layer->gate)
        return (side_input){0};
    return (side_input){call->in[layer->gate], cr_as_map(call->in[layer->gate])};
}

static side_input residual_input(const cr_call *call, const cr_layer *layer)
{
    const cr_residual *residual = &layer->residual;
    if (residual->source != CR_RESIDUAL_INPUT)
        return (side_input){0};
    side_input side = {call->in[residual->index], cr_as_map(call->in[residual->index])};
    for (int i = 0; i < 2; i++)
        side.map.size[i] <<= residual->shift[i];
    return side;
}

static void broadcast_extent(int64_t *extent, int64_t side_extent, bool *broadcast)
{
    if (*extent == 1 && side_extent != 1) {
        *extent = side_extent;
        *broadcast = true;
    }
}

static void broadcast_first_layer(cr_placed_conv *conv, side_input side)
{
    cr_placed_layer *first = &conv->layers[0];
    const int rank = conv->call->in[0]->shape.rank;
    if (!side.tensor || side.tensor->shape.rank != rank || rank > 4)
        return;
    broadcast_extent(&first->in.batch, side.map.batch, &conv->broadcast.images);
    broadcast_extent(&first->size[0], side.map.size[0], &conv->broadcast.rows);
    broadcast_extent(&first->size[1], side.map.size[1], &conv->broadcast.columns);
    if (cr_is_broadcast(conv))
        memcpy(first->grid, first->size, sizeof first->grid);
}

static cr_status check_side_input(const cr_call *call, const cr_placed_layer *placed, side_input side)
{
    if (!side.tensor)
        return CORACLE_OK;
    const cr_feature_map *map = &side.map;
    bool fits = (map->batch == 1 || map->batch == placed->in.batch) && map->channels == placed->layer->channels;
    for (int i = 0; i < 2; i++)
        fits &= map->size[i] == 1 || map->size[i] == placed->size[i];
    CR_REQUIRE(call, fits,
               "the shapes do not broadcast: a map of %" PRId64 " x %" PRId64 " x %" PRId64 " x %" PRId64
               " meets one of %" PRId64 " x %" PRId64 " x %" PRId64 " x %" PRId64,
               placed->in.batch, placed->size[0], placed->size[1], placed->layer->channels, map->batch, map->size[0],
               map->size[1], map->channels);
    return CORACLE_OK;
}

static cr_status check_placed_layer(const cr_call *call, const cr_placed_layer *placed)
{
    CR_TRY(check_side_input(call, placed, residual_input(call, placed->layer)));
    const side_input gate = gate_input(call, placed->layer);
    CR_REQUIRE(call, !gate.tensor || (gate.map.size[0] == 1 && gate.map.size[1] == 1),
               "input %d is not the one factor for each channel that the model declares", placed->layer->gate);
    CR_TRY(check_side_input(call, placed, gate));
    CR_REQUIRE(call, cr_size_mul(placed->size[0], placed->size[1]) <= CR_MAX_ELEMENTS,
               "the output is over the limit of 2^40 elements");
    return CORACLE_OK;
}

static cr_status place_layer(const cr_call *call, const cr_layer *layer, const cr_feature_map *in,
                             cr_placed_layer *placed)
{
    *placed = (cr_placed_layer){layer, call->context->kernels, cr_layer_window(layer), *in,
                                .grid = {in->size[0], in->size[1]}};
    CR_REQUIRE(call, in->channels == layer->in_channels,
               "the input has %" PRId64 " channels, and the weights take %" PRId64, in->channels, layer->in_channels);
    if (layer->transposed) {
        cr_window window = layer->window;
        CR_TRY(cr_window_place_transposed(call, &window, in->size, layer->output_padding, placed->size));
        for (int i = 0; i < 2; i++) {
            placed->crop[i] = window.before[i];
            placed->grid[i] = cr_ceil_div(placed->size[i] + placed->crop[i], window.stride[i]);
        }
        return CORACLE_OK;
    }
    if (!cr_layer_is_pointwise(layer))
        CR_TRY(cr_window_place(call, &placed->window, in->size, false, placed->grid));
    memcpy(placed->size, placed->grid, sizeof placed->size);
    return CORACLE_OK;
}

cr_status cr_place_fused_conv(const cr_call *call, cr_placed_conv *conv)
{
    const cr_fused_conv *fused = call->node->fused;
    const cr_layer *first = &fused->layers[0];
    conv->call = call;
    conv->count = fused->count;
    memset(&conv->broadcast, 0, sizeof conv->broadcast);

    const int rank = call->in[0]->shape.rank;
    const bool takes_any_rank = cr_layer_is_pointwise(first) && !first->transposed;
    CR_REQUIRE(call, takes_any_rank ? rank >= 1 : rank == 4, "the input cannot have rank %d", rank);
    const cr_feature_map input = first->planar ? cr_map_of(call->in[0], false) : cr_as_map(call->in[0]);
    CR_TRY(place_layer(call, first, &input, &conv->layers[0]));
    for (int i = 0; i < conv->count; i++) {
        broadcast_first_layer(conv, residual_input(call, &fused->layers[i]));
        broadcast_first_layer(conv, gate_input(call, &fused->layers[i]));
    }
    CR_TRY(check_placed_layer(call, &conv->layers[0]));

    for (int i = 1; i < conv->count; i++) {
        const cr_placed_layer *previous = &conv->layers[i - 1];
        const cr_feature_map between = {.batch = previous->in.batch,
                                        .channels = previous->layer->channels,
                                        .size = {previous->size[0], previous->size[1]}};
        CR_TRY(place_layer(call, &fused->layers[i], &between, &conv->layers[i]));
        CR_TRY(check_placed_layer(call, &conv->layers[i]));
    }
    return CORACLE_OK;
}

bool cr_repeats_residual(const cr_call *call, const cr_placed_layer *placed)
{
    const cr_residual *residual = &placed->layer->residual;
    if (residual->source != CR_RESIDUAL_INPUT)
        return false;
    const cr_feature_map added = cr_as_map(call->in[residual->index]);
    return added.batch != placed->in.batch || added.size[0] != placed->size[0] || added.size[1] != placed->size[1];
}

static double layer_flops(const cr_placed_layer *placed)
{
    const cr_layer *layer = placed->layer;
    if (layer->kind == CR_LAYER_SCALE)
        return 0;
    const int64_t depth = placed->window.kernel[0] * placed->window.kernel[1] * (layer->in_channels / layer->groups);
    const double pixels = (double)placed->in.batch * (double)placed->grid[0] * (double)placed->grid[1];
    return 2 * pixels * (double)depth * (double)cr_layer_filters(layer);
}

static cr_status fused_conv_infer(cr_call *call)
{
    cr_placed_conv conv;
    CR_TRY(cr_place_fused_conv(call, &conv));
    for (int i = 0; i < conv.count; i++) {
        call->flops += layer_flops(&conv.layers[i]);
        call->weight_bytes += (double)conv.layers[i].layer->packed.weight_bytes;
    }
    const cr_placed_layer *last = cr_last_layer(&conv);
    const int64_t from_last_axis[] = {last->layer->channels, last->size[1], last->size[0]};
    cr_shape shape = call->in[0]->shape;
    for (int i = 0; i < CR_MIN(shape.rank, 3); i++)
        shape.dims[shape.rank - 1 - i] = from_last_axis[i];
    if (conv.broadcast.images)
        shape.dims[0] = last->in.batch;
    if (call->out_count > 1)
        CR_TRY(cr_output(call, 1, CORACLE_FLOAT32, &CR_SHAPE(last->in.batch, 1, 1, last->layer->channels)));
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

/* ---- Rows ---- */

/* The output rows that one row of the first layer's grid becomes. */
static int64_t upsampling(const cr_placed_conv *conv)
{
    int64_t factor = 1;
    for (int i = 0; i < conv->count; i++)
        if (conv->layers[i].layer->transposed)
            factor *= conv->layers[i].layer->window.stride[0];
    return factor;
}

cr_range cr_grid_rows(const cr_placed_conv *conv, cr_range output_rows)
{
    const int64_t factor = upsampling(conv), crop = cr_last_layer(conv)->crop[0];
    return (cr_range){(output_rows.first + crop) / factor, cr_ceil_div(output_rows.end + crop, factor)};
}

static int64_t fused_conv_row_unit(const cr_call *call)
{
    cr_placed_conv conv;
    if (cr_place_fused_conv(call, &conv) != CORACLE_OK || cr_is_broadcast(&conv))
        return 0;
    return cr_layer_row_unit(conv.layers[0].layer) * upsampling(&conv);
}

static cr_range rows_under_first_layer(const cr_placed_layer *placed, cr_range grid_rows)
{
    cr_window window = placed->window;
    if (placed->layer->packed.algorithm ==
        CR_BY_WINOGRAD) { /* which reads whole tiles, for whole parts of the filter */
        grid_rows.end = cr_round_up(grid_rows.end, cr_layer_row_unit(placed->layer));
        window.kernel[0] = cr_round_up(window.kernel[0], placed->layer->packed.winograd.taps);
    }
    return cr_window_rows(&window, grid_rows, placed->in.size[0]);
}

static cr_range fused_conv_rows_read(const cr_call *call, int input, cr_range output_rows)
{
    cr_placed_conv conv;
    if (cr_place_fused_conv(call, &conv) != CORACLE_OK)
        return CR_ALL_ROWS;
    const cr_range grid_rows = cr_grid_rows(&conv, output_rows);
    if (input == 0)
        return conv.layers[0].layer->planar ? CR_ALL_ROWS : rows_under_first_layer(&conv.layers[0], grid_rows);
    for (int i = 0; i < conv.count; i++) {
        const cr_residual *residual = &conv.layers[i].layer->residual;
        if (residual->source == CR_RESIDUAL_INPUT && residual->index == input && cr_as_map(call->in[input]).size[0] > 1)
            return (cr_range){grid_rows.first >> residual->shift[0], ((grid_rows.end - 1) >> residual->shift[0]) + 1};
    }
    return CR_ALL_ROWS;
}

const cr_op cr_op_fused_conv = {
    .name = "fused_conv",
    .inputs = {{"inputs", .type = CR_FLOAT32, .list = true}},
    .outputs = CR_ANY_OUTPUTS,
    .any_pitch = true,
    .internal = true,
    .infer = fused_conv_infer,
    .spatial = {fused_conv_row_unit, fused_conv_rows_read},
};
