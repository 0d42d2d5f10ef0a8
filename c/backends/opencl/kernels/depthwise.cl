/* A depthwise layer, with a work-item for each quad of the output. A scaling is such a layer with one tap.
 *
 * This is a template. The host defines KERNEL_NAME and ACTIVATION. */
#include "epilogue.cl"

KERNEL void KERNEL_NAME(global float *restrict out, const global float *restrict in,
                        const global float *restrict weights, const global float *restrict residual,
                        const global float *restrict gate, cl_layer_parameters p)
{
    const position at = own_quad(p.out);
    if (at.image >= p.out.batch)
        return;
    const int count = p.out.channels - at.channel;
    const global float *own_weights = weight_matrix(&p.weights, weights, 0) + at.channel;

    float4 sums = 0;
    for (int tap_y = 0; tap_y < p.window.taps[0]; tap_y++) {
        const int y = under_tap(&p.window, 0, at.y, tap_y);
        if (y < 0 || y >= p.in.size[0])
            continue;
        for (int tap_x = 0; tap_x < p.window.taps[1]; tap_x++) {
            const int x = under_tap(&p.window, 1, at.x, tap_x);
            if (x < 0 || x >= p.in.size[1])
                continue;
            const float4 inputs = load_quad(in + map_offset(p.in, at.image, y, x, at.channel), 1, count);
            sums += inputs * vload4(0, own_weights + (tap_y * p.window.taps[1] + tap_x) * p.weights.row_stride);
        }
    }
    if (p.has_gate)
        sums *= load_quad(gate + at.image * p.gate_image_stride + at.channel, 1, count) + p.gate_bias;

    const float4 x = start_epilogue(&p, weights, residual, at, count, sums);
    finish_epilogue(&p, out, weights, residual, at, count, ACTIVATE_QUAD(ACTIVATION, x, p.a, p.b));
}
