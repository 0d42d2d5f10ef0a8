/* Questions about layers that the passes, the planner and the profile ask. */
#include "backends/cpu/layers.h"

cr_window cr_layer_window(const cr_layer *layer)
{
    if (!layer->transposed)
        return layer->window;
    cr_window window = {.stride = {1, 1}, .dilation = {1, 1}};
    for (int i = 0; i < 2; i++) {
        window.kernel[i] = cr_ceil_div(cr_window_extent(&layer->window, i), layer->window.stride[i]);
        window.before[i] = window.kernel[i] - 1;
    }
    return window;
}

bool cr_layer_is_pointwise(const cr_layer *layer)
{
    const cr_window *w = &layer->window;
    for (int i = 0; i < 2; i++) {
        int64_t block = layer->transposed ? w->stride[i] : 1;
        if (cr_window_extent(w, i) != block || w->stride[i] != block || w->before[i] || w->after[i] ||
            layer->output_padding[i] || (w->same && block > 1))
            return false;
    }
    return !layer->planar && layer->kind != CR_LAYER_DEPTHWISE;
}

int cr_chain_overwritable_input(const cr_fused_conv *chain)
{
    const cr_layer *first = &chain->layers[0], *last = &chain->layers[chain->count - 1];
    /* A residual must be read before the first store at its place. */
    bool reads_first = last->kind == CR_LAYER_SCALE
                           ? !last->residual.last || last->activation.kind <= CR_LAST_CHEAP_ACTIVATION
                           : last->kind == CR_LAYER_DENSE && !last->residual.last;
    if (last->residual.source == CR_RESIDUAL_INPUT && !last->residual.shift[0] && !last->residual.shift[1] &&
        reads_first)
        return last->residual.index;
    return first->kind == CR_LAYER_SCALE || (chain->count > 1 && cr_layer_is_pointwise(first)) ? 0 : -1;
}

void cr_chain_describe(const cr_fused_conv *chain, char *text, size_t capacity)
{
    static const char *const kinds[] = {"", "depthwise ", "scale ", "winograd ", "gemv "};
    static const char *const activations[] = {"",        " relu",    " clamp", " hardswish", " hardsigmoid", " leaky",
                                              " linear", " sigmoid", " silu",  " gelu",      " gelu",        " tanh",
                                              " mish",   " exp",     " sqrt",  " abs"};
    for (int i = 0; i < chain->count; i++) {
        const cr_layer *layer = &chain->layers[i];
        const cr_window *w = &layer->window;
        cr_append(text, capacity, "%s%s%s", i ? " + " : "", layer->transposed ? "transposed " : "",
                  layer->gate ? "gate " : kinds[layer->kind]);
        if (layer->kind != CR_LAYER_SCALE)
            cr_append(text, capacity, "%" PRId64 "x%" PRId64 "%s ", w->kernel[0], w->kernel[1],
                      w->stride[0] * w->stride[1] > 1 ? "s" : "");
        if (layer->kind != CR_LAYER_SCALE && layer->kind != CR_LAYER_DEPTHWISE)
            cr_append(text, capacity, "%" PRId64 ">", layer->in_channels);
        cr_append(text, capacity, "%" PRId64 "%s%s", layer->channels, layer->residual.source ? " residual" : "",
                  activations[layer->activation.kind]);
    }
}
