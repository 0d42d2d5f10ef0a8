/* Places a chain of layers on the shapes of one run. */
#include "backends/cpu/layer_chain.h"

cr_feature_map cr_as_map(const cr_tensor *tensor)
{
    const int rank = tensor->shape.rank;
    int64_t height = rank >= 3 ? tensor->shape.dims[rank - 3] : 1, width = rank >= 2 ? tensor->shape.dims[rank - 2] : 1;
    return (cr_feature_map){tensor->data,
                            cr_shape_product(&tensor->shape, 0, rank - 3),
                            cr_last_dim(tensor),
                            {height, width},
                            height * width * tensor->pitch,
                            1,
                            {width * tensor->pitch, tensor->pitch}};
}

/* The input that a layer multiplies or adds by, if any, with the size that it is read at. */
static const cr_tensor *side_input(const cr_call *call, const cr_layer *layer, bool gate, cr_feature_map *map)
{
    if (gate ? !layer->gate : layer->residual.source != CR_RESIDUAL_INPUT)
        return NULL;
    const cr_tensor *side = call->in[gate ? layer->gate : layer->residual.index];
    *map = cr_as_map(side);
    for (int i = 0; !gate && i < 2; i++)
        map->size[i] <<= layer->residual.shift[i];
    return side;
}

static void stretch_first_layer(cr_chain_run *run)
{
    cr_placed_layer *first = &run->placed[0];
    int64_t *const extents[] = {&first->in.batch, &first->size[0], &first->size[1]};
    const int rank = run->call->in[0]->shape.rank;
    for (int i = 0; i < 2 * run->chain->count && rank <= 4; i++) {
        cr_feature_map map;
        const cr_tensor *side = side_input(run->call, &run->chain->layers[i / 2], i % 2, &map);
        for (int axis = 0; side && side->shape.rank == rank && axis < 3; axis++) {
            const int64_t extent = axis == 0 ? map.batch : map.size[axis - 1];
            if (*extents[axis] == 1 && extent != 1) {
                *extents[axis] = extent;
                run->stretched[axis] = true;
            }
        }
    }
    if (cr_is_stretched(run))
        memcpy(first->grid, first->size, sizeof first->grid);
}

static cr_status check_side_inputs(const cr_call *call, const cr_placed_layer *placed)
{
    for (int gate = 0; gate < 2; gate++) {
        cr_feature_map side;
        if (!side_input(call, placed->layer, gate, &side))
            continue;
        CR_REQUIRE(call, !gate || (side.size[0] == 1 && side.size[1] == 1),
                   "input %d is not the one factor for each channel that the model declares", placed->layer->gate);
        bool fits = (side.batch == 1 || side.batch == placed->in.batch) && side.channels == placed->layer->channels;
        for (int i = 0; i < 2; i++)
            fits &= side.size[i] == 1 || side.size[i] == placed->size[i];
        CR_REQUIRE(call, fits,
                   "the shapes do not broadcast: a map of %" PRId64 " x %" PRId64 " x %" PRId64 " x %" PRId64
                   " meets one of %" PRId64 " x %" PRId64 " x %" PRId64 " x %" PRId64,
                   placed->in.batch, placed->size[0], placed->size[1], placed->layer->channels, side.batch,
                   side.size[0], side.size[1], side.channels);
    }
    return CORACLE_OK;
}

static cr_status place_layer(const cr_call *call, const cr_layer *layer, cr_feature_map in, cr_placed_layer *placed)
{
    *placed =
        (cr_placed_layer){layer, call->context->kernels, cr_layer_window(layer), in, .grid = {in.size[0], in.size[1]}};
    CR_REQUIRE(call, in.channels == layer->in_channels,
               "the input has %" PRId64 " channels, and the weights take %" PRId64, in.channels, layer->in_channels);
    if (layer->transposed) {
        cr_window window = layer->window;
        CR_TRY(cr_window_place_transposed(call, &window, in.size, layer->output_padding, placed->size));
        for (int i = 0; i < 2; i++) {
            placed->crop[i] = window.before[i];
            placed->grid[i] = cr_ceil_div(placed->size[i] + placed->crop[i], window.stride[i]);
        }
        return CORACLE_OK;
    }
    if (!cr_layer_is_pointwise(layer))
        CR_TRY(cr_window_place(call, &placed->window, in.size, false, placed->grid));
    memcpy(placed->size, placed->grid, sizeof placed->size);
    return CORACLE_OK;
}

cr_status cr_place_chain(const cr_call *call, cr_chain_run *run)
{
    run->call = call;
    run->chain = call->node->fused;
    memset(run->stretched, 0, sizeof run->stretched);
    const cr_layer *first = &run->chain->layers[0];
    int rank = call->in[0]->shape.rank;
    CR_REQUIRE(call, cr_layer_is_pointwise(first) && !first->transposed ? rank >= 1 : rank == 4,
               "the input cannot have rank %d", rank);
    cr_feature_map map = first->planar ? cr_map_of(call->in[0], false) : cr_as_map(call->in[0]);
    for (int i = 0; i < run->chain->count; i++) {
        cr_placed_layer *placed = &run->placed[i];
        CR_TRY(place_layer(call, &run->chain->layers[i], map, placed));
        if (i == 0)
            stretch_first_layer(run);
        CR_TRY(check_side_inputs(call, placed));
        CR_REQUIRE(call, cr_size_mul(placed->size[0], placed->size[1]) <= CR_MAX_ELEMENTS,
                   "the output is over the limit of 2^40 elements");
        map = (cr_feature_map){NULL, placed->in.batch, placed->layer->channels,
                               .size = {placed->size[0], placed->size[1]}};
    }
    run->out = map;
    return CORACLE_OK;
}

cr_status cr_place_first_layer(const cr_call *call, cr_placed_layer *placed)
{
    cr_chain_run run;
    CR_TRY(cr_place_chain(call, &run));
    if (cr_is_stretched(&run))
        return CR_NOT_IMPLEMENTED(call, "only the CPU can broadcast a layer's result to a larger tensor");
    *placed = run.placed[0];
    return CORACLE_OK;
}

bool cr_spreads_residual(const cr_chain_run *run, const cr_placed_layer *placed)
{
    const cr_residual *residual = &placed->layer->residual;
    if (residual->source != CR_RESIDUAL_INPUT)
        return false;
    cr_feature_map added = cr_as_map(run->call->in[residual->index]);
    return added.batch != placed->in.batch || added.size[0] != placed->size[0] || added.size[1] != placed->size[1];
}
