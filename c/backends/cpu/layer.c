#include "backends/cpu/convolution.h"

int64_t cr_layer_scratch(const cr_placed_layer *placed, int64_t rows, int64_t columns)
{
    switch (placed->layer->packed.algorithm) {
    case CR_BY_GEMM:
    case CR_BY_GEMV:
        return cr_indirect_scratch(placed, rows, columns);
    case CR_BY_WINOGRAD:
        return cr_winograd_scratch(placed->layer, rows, columns);
    case CR_BY_PIXELWISE:
        return cr_round_up(placed->layer->channels, CR_MAX_LANES);
    case CR_BY_DEPTHWISE:
        break;
    }
    return 0;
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
        const int64_t top = (band->y + row) * w->stride[0] - w->before[0];
        int64_t first, end; /* the kernel rows that are not on padding */
        cr_indices_inside(top, w->dilation[0], w->kernel[0], in->size[0], &first, &end);
        task.kernel_rows = end - first;
        task.in = end > first ? cr_map_at(in, band->image, 0, top + first * w->dilation[0], 0) : in->data;
        task.weights = (const float *)placed->layer->packed.weights + first * row_weights;
        task.out = out.data + row * band->columns * out.pitch;
        placed->kernels->depthwise(&task);
    }
}

static void run_scale(const cr_placed_layer *placed, const cr_band *band, const cr_band_memory *memory,
                      const cr_epilogue *epilogue)
{
    const cr_layer *layer = placed->layer;
    const float *constants = layer->packed.weights, *factors = layer->filter_scale ? constants : NULL;
    if (memory->gate) {
        for (int64_t c = 0; c < layer->channels; c++)
            memory->scratch[c] = (memory->gate[c] + layer->gate_bias) * constants[c];
        factors = memory->scratch;
    }
    placed->kernels->pixelwise(memory->out.data, memory->out.pitch, memory->in.data, memory->in.pitch,
                               band->rows * band->columns, layer->channels, factors, epilogue);
}

static cr_epilogue band_epilogue(cr_epilogue epilogue, const cr_band *band, cr_pixels residual)
{
    epilogue.residual = residual.data;
    epilogue.residual_pitch = residual.pitch;
    return cr_epilogue_from(&epilogue, band->first_channel);
}

void cr_run_layer(const cr_placed_layer *placed, const cr_band *band, const cr_band_memory *memory)
{
    const cr_packed_layer *packed = &placed->layer->packed;
    const cr_split_epilogue *split = &packed->epilogue;
    const cr_pixels none = {0}, out = {memory->out.data + band->first_channel, memory->out.pitch};
    const cr_epilogue first_pass =
        band_epilogue(split->in_registers, band, split->residual_in_registers ? memory->residual : none);
    switch (packed->algorithm) {
    case CR_BY_GEMM:
    case CR_BY_GEMV:
        cr_run_indirect(placed, band, memory->in, out, &first_pass, memory->scratch);
        break;
    case CR_BY_WINOGRAD:
        cr_run_winograd(placed, band, out, &first_pass, memory->scratch);
        break;
    case CR_BY_DEPTHWISE:
        run_depthwise(placed, band, out, &first_pass);
        break;
    case CR_BY_PIXELWISE:
        run_scale(placed, band, memory, &first_pass);
        break;
    }
    if (!split->has_second_pass)
        return;
    const cr_epilogue second_pass =
        band_epilogue(split->after_store, band, split->residual_in_registers ? none : memory->residual);
    placed->kernels->pixelwise(out.data, out.pitch, out.data, out.pitch, band->rows * band->columns, band->channels,
                               NULL, &second_pass);
}
