/* A dense layer as an implicit GEMM. A work-group makes a tile of pixels by filters, for one group of the convolution.
 * It goes through the depth a slice at a time: all of its work-items bring the slice's inputs and weights into local
 * memory, and then each multiplies its own four pixels by its own quad of filters.
 *
 *                   slice                        TILE_ACROSS quads
 *                 +-------+                      +---------------+
 *     TILE_PIXELS | inputs|    times     slice   |    weights    |
 *                 +-------+                      +---------------+
 *
 * This is a template. The host defines KERNEL_NAME, ACTIVATION, and TILE_ACROSS as 4 or 16. */
#include "epilogue.cl"
#include "gather.cl"

KERNEL void KERNEL_NAME(global float *restrict out, const global float *restrict in,
                        const global float *restrict weights, const global float *restrict residual,
                        const global float *restrict gate, cl_layer_parameters p)
{
    enum {
        TILE_DOWN = CR_CL_GROUP / TILE_ACROSS,
        TILE_PIXELS = 4 * TILE_DOWN,
        SLICE_QUADS = CR_CL_DENSE_DEPTH / 4,
        PIXELS_PER_LOAD = CR_CL_GROUP / SLICE_QUADS,
        LOADS = TILE_PIXELS / PIXELS_PER_LOAD
    };
    local float4 slice_inputs[SLICE_QUADS][TILE_PIXELS + 1]; /* one more, so that its rows start in different banks */
    local float4 slice_weights[CR_CL_DENSE_DEPTH][TILE_ACROSS];

    const int item = get_local_id(0), column = item % TILE_ACROSS, row = item / TILE_ACROSS;
    const int first_pixel = get_group_id(0) * TILE_PIXELS;
    const int filter = (get_group_id(1) * TILE_ACROSS + column) * 4;
    const int group = get_group_id(2), group_channels = p.in.channels / get_num_groups(2);
    const global float *own_weights = weight_matrix(&p.weights, weights, group) + filter;

    /* The inputs that a work-item loads are not those that it multiplies. */
    const int loaded_quad = item % SLICE_QUADS, loaded_pixel = item / SLICE_QUADS;
    position loaded_places[LOADS];
    for (int i = 0; i < LOADS; i++)
        loaded_places[i] = window_place(&p, first_pixel + loaded_pixel + PIXELS_PER_LOAD * i);

    float4 sums[4] = {(float4)0, (float4)0, (float4)0, (float4)0};
    for (int k = 0; k < p.weights.rows; k += CR_CL_DENSE_DEPTH) {
        const input_columns columns = columns_of_quad(&p, k / 4 + loaded_quad, group, group_channels);
        for (int i = 0; i < LOADS; i++)
            slice_inputs[loaded_quad][loaded_pixel + PIXELS_PER_LOAD * i] =
                gather_quad(&p, in, loaded_places[i], columns);
        if (row < CR_CL_DENSE_DEPTH)
            slice_weights[row][column] = vload4(0, own_weights + (k + row) * p.weights.row_stride);
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int quad = 0; quad < SLICE_QUADS; quad++) {
            const float4 w0 = slice_weights[4 * quad][column], w1 = slice_weights[4 * quad + 1][column];
            const float4 w2 = slice_weights[4 * quad + 2][column], w3 = slice_weights[4 * quad + 3][column];
            for (int i = 0; i < 4; i++) {
                const float4 x = slice_inputs[quad][row + TILE_DOWN * i];
                sums[i] += x.s0 * w0 + x.s1 * w1 + x.s2 * w2 + x.s3 * w3;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    const int count = p.weights.filters - filter;
    for (int i = 0; i < 4; i++) {
        position at = window_place(&p, first_pixel + row + TILE_DOWN * i);
        at.channel = group * p.weights.filters + filter;
        if (at.image < p.in.batch && count > 0) {
            const float4 x = start_epilogue(&p, weights, residual, at, count, sums[i]);
            finish_epilogue(&p, out, weights, residual, at, count, ACTIVATE_QUAD(ACTIVATION, x, p.a, p.b));
        }
    }
}
