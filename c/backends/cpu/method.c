#include "backends/cpu/method.h"

static const cr_winograd f23 = {.tile = 2, .taps = 3, .size = 4}, f43 = {.tile = 4, .taps = 3, .size = 6},
                         f25 = {.tile = 2, .taps = 5, .size = 6};

/* All zero where Winograd's method would not pay. */
static cr_winograd choose_winograd(const cr_layer *layer)
{
    enum { WIDEST_DILATION = 8 }; /* past which most of each tile would hang over a small map's edge */
    const cr_winograd none = {0};
    const cr_window *w = &layer->window;
    const int64_t taps = w->kernel[0];
    const bool square_and_unstrided = taps == w->kernel[1] && w->stride[0] == 1 && w->stride[1] == 1;
    if (!square_and_unstrided || CR_MAX(w->dilation[0], w->dilation[1]) > WIDEST_DILATION ||
        CR_MIN(layer->in_channels, layer->channels) < CR_MAX_LANES)
        return none;
    if (taps == 5)
        return f25;
    /* Wide layers come late, on small maps, where F(4, 3) has too few tiles to pay for its larger weights. */
    if (layer->in_channels * layer->channels > 256 * (int64_t)256)
        return taps == 3 ? f23 : none;
    return taps == 3 || taps >= 7 ? f43 : none;
}

static cr_algorithm choose_algorithm(const cr_layer *layer, const cr_kernels *kernels)
{
    if (layer->kind == CR_LAYER_SCALE)
        return CR_BY_PIXELWISE;
    if (layer->kind == CR_LAYER_DEPTHWISE)
        return CR_BY_DEPTHWISE;
    if (layer->groups > 1 || layer->planar || layer->transposed)
        return CR_BY_GEMM;
    const bool stored_by_channel = !layer->matrix || layer->channels == 1;
    if (layer->channels <= kernels->lanes / 4 && cr_filter_depth(layer) >= 64 && stored_by_channel)
        return CR_BY_GEMV;
    return choose_winograd(layer).tile ? CR_BY_WINOGRAD : CR_BY_GEMM;
}

/* Integers save in proportion to depth * channels, and cost in proportion to depth + channels: each input is rounded,
 * and each sum scaled. A quantised layer's inputs must be rounded in any case. */
bool cr_integers_pay(const cr_layer *layer, const cr_gemm_table *gemm)
{
    if (!gemm || layer->kind != CR_LAYER_DENSE || layer->planar)
        return false;
    const int64_t depth = cr_filter_depth(layer), channels = cr_layer_filters(layer) / layer->groups;
    const int64_t least_ratio = gemm->bits == 16 ? 32 : 6;
    return depth * channels >= least_ratio * (depth + channels);
}

/* In 16 bits F(2, 3) is as exact as the definition. The forms of size 6 are 3 to 5 times further off, so a layer that
 * is faster by those stays in float32. */
static cr_packed_layer reduce_winograd(const cr_layer *layer, cr_packed_layer in_float32, const cr_gemm_table *int16)
{
    if (!int16 || layer->window.kernel[0] != 3)
        return in_float32;
    if (int16->matrix_unit && layer->channels >= 64)
        return (cr_packed_layer){CR_BY_GEMM, .gemm = int16};
    if (CR_MIN(layer->in_channels, layer->channels) >= 128)
        return (cr_packed_layer){CR_BY_WINOGRAD, int16, .winograd = f23};
    return in_float32;
}

/* The narrow GEMM has more to do for each sum at the end, which a shallow layer of 16 channels does not win back. */
static const cr_gemm_table *choose_float32_gemm(const cr_layer *layer, cr_algorithm algorithm,
                                                const cr_kernels *kernels)
{
    const int64_t channels = cr_layer_filters(layer) / layer->groups, inputs = layer->in_channels / layer->groups;
    const bool can = kernels->narrow_gemm && (algorithm == CR_BY_GEMM || algorithm == CR_BY_WINOGRAD) &&
                     !layer->planar && channels <= 24 && inputs % 2 == 0;
    const bool fills_lanes = channels > 8 && channels <= 16;
    return can && cr_filter_depth(layer) >= (fills_lanes ? 32 : 16) ? kernels->narrow_gemm : kernels->gemm;
}

cr_packed_layer cr_choose_method(const cr_layer *layer, const cr_instruction_set *set)
{
    if (layer->filter_step)
        return (cr_packed_layer){CR_BY_GEMM, .gemm = set->int8};
    const cr_algorithm algorithm = choose_algorithm(layer, set->kernels);
    cr_packed_layer method = {algorithm, .gemm = choose_float32_gemm(layer, algorithm, set->kernels)};
    if (method.algorithm == CR_BY_WINOGRAD) {
        method.winograd = choose_winograd(layer);
        return reduce_winograd(layer, method, set->int16);
    }
    if (method.algorithm == CR_BY_GEMM && cr_integers_pay(layer, set->int16))
        method.gemm = set->int16;
    return method;
}
