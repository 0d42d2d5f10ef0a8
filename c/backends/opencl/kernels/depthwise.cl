/* A depthwise layer. A work-item makes one quad of PIXELS neighbouring pixels, so that each weight and input that it
 * loads serves several sums. It takes TAPS taps of a row at a time. A scaling is such a layer with one tap.
 *
 * This is a template. The host defines KERNEL_NAME, PIXELS, TAPS, the layer's STRIDE along a row, and ALIGNED if its
 * channels are whole quads. A layer that is dilated along the row, or very wide, has PIXELS and TAPS 1. */
#include "epilogue.cl"

KERNEL void KERNEL_NAME(global void *restrict out, const global void *restrict in, const global void *restrict weights,
                        const global void *restrict residual, const global float *restrict gate,
                        global cl_report *restrict report, cl_depthwise_parameters all)
{
    enum { COLUMNS = (PIXELS - 1) * STRIDE + TAPS };
    const cl_layer_parameters *p = &all.layer;
    position at = numbered_position(&all.strips, get_global_id(0));
    if (at.image >= p->out.batch)
        return;
    at.x *= PIXELS;
    const int count = p->out.channels - at.channel;

    float4 sums[PIXELS] = {0};
    for (int tap_y = 0; tap_y < p->window.taps[0]; tap_y++) {
        const int y = under_tap(&p->window, 0, at.y, tap_y);
        if ((uint)y >= p->in.size[0])
            continue;
#pragma unroll 1
        for (int tap_x = 0; tap_x < p->window.taps[1]; tap_x += TAPS) {
            const int left = under_tap(&p->window, 1, at.x, tap_x);
            stored_quad inputs[COLUMNS];
            float4 taps[TAPS];
            UNROLL
            for (int i = 0; i < COLUMNS; i++) {
                const int offset = map_offset(&p->in, at.image, y, left + i, at.channel);
                inputs[i] = 0;
                if ((uint)(left + i) < p->in.size[1])
                    inputs[i] = ALIGNED ? fetch_aligned(in, offset, p->in.halves)
                                        : fetch_quad(in, offset, 1, count, p->in.halves);
            }
            UNROLL
            for (int tap = 0; tap < TAPS; tap++) {
                const int row = tap_y * p->window.taps[1] + tap_x + tap;
                taps[tap] = as_float4(
                    fetch_aligned(matrices_of(&p->weights, weights), row * p->weights.row_stride + at.channel, false));
            }
            UNROLL
            for (int tap = 0; tap < TAPS; tap++) {
                UNROLL
                for (int i = 0; i < PIXELS; i++)
                    sums[i] += widen(inputs[i * STRIDE + tap], p->in.halves) * taps[tap];
            }
        }
    }

    channel_constants constants = constants_of_channels(&p->weights, weights, at.channel);
    if (p->has_gate)
        constants.factor *=
            load_quad(gate, at.image * p->gate_image_stride + at.channel, 1, count, false) + p->gate_bias;
    layer_place place = {(at.image * p->out.size[0] + at.y) * p->out.size[1] + at.x, at.channel, count};
#pragma unroll 1
    for (int i = 0; i < min(PIXELS, p->out.size[1] - at.x); i++, place.pixel++) {
        finish_quad(p, out, residual, report, &constants, place, sums[0]);
        UNROLL
        for (int next = 1; next < PIXELS; next++)
            sums[next - 1] = sums[next];
    }
}
