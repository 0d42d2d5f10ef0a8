/* Reference convolutions. With constant weights, the passes turn them into fused convolutions. */
#include "ops/geometry.h"

static bool is_transposed(const cr_call *call)
{
    return cr_is(call->node, &cr_op_conv2d_transpose) || cr_is(call->node, &cr_op_depthwise_conv2d_transpose);
}

static cr_status transposed_size(const cr_call *call, cr_convolution *conv)
{
    cr_ints extra, wanted;
    CR_TRY(cr_ints_named(call, "output_padding", &extra));
    CR_TRY(cr_ints_of(call, call->in[2], &wanted));
    if (wanted.count > 0)
        extra = (cr_ints){0};
    CR_TRY(cr_window_place_transposed(call, &conv->window, conv->in.size, extra.items, conv->size));
    for (int i = 0; i < 2 && wanted.count > 0; i++) {
        CR_REQUIRE(call, wanted.items[i] >= conv->size[i] && wanted.items[i] < conv->size[i] + conv->window.stride[i],
                   "output_size must be from %" PRId64 " to less than a stride more", conv->size[i]);
        conv->size[i] = wanted.items[i];
    }
    return CORACLE_OK;
}

cr_status cr_read_convolution(const cr_call *call, cr_convolution *conv)
{
    const int64_t *filter = call->in[1]->shape.dims;
    conv->channels_last = cr_channels_last(call->attributes);
    conv->in = cr_map_of(call->in[0], conv->channels_last);
    conv->groups = cr_int(call, "groups", 1);
    CR_REQUIRE(call, conv->groups >= 1 && conv->groups <= filter[0] && filter[0] % conv->groups == 0,
               "%" PRId64 " groups do not divide the filter", conv->groups);
    CR_TRY(cr_window_read(call, filter + 2, &conv->window));
    int64_t in_channels = is_transposed(call) ? filter[0] : filter[1] * conv->groups;
    conv->channels = is_transposed(call) ? filter[1] * conv->groups : filter[0];
    CR_REQUIRE(call, conv->in.channels == in_channels,
               "the input has %" PRId64 " channels, and the filter takes %" PRId64, conv->in.channels, in_channels);
    if (is_transposed(call))
        return transposed_size(call, conv);
    return cr_window_place(call, &conv->window, conv->in.size, false, conv->size);
}

static cr_status convolution_infer(cr_call *call)
{
    cr_convolution conv;
    CR_TRY(cr_read_convolution(call, &conv));
    const int64_t *places = is_transposed(call) ? conv.in.size : conv.size;
    call->flops = 2.0 * (double)conv.in.batch * (double)places[0] * (double)places[1] * (double)call->in[1]->count;
    cr_shape shape = cr_map_shape(conv.in.batch, conv.channels, conv.size, conv.channels_last);
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

static void add_scaled(float *restrict out, int64_t out_stride, const float *restrict in, int64_t in_stride,
                       float weight, int64_t count)
{
    if (out_stride == 1 && in_stride == 1)
        for (int64_t i = 0; i < count; i++)
            out[i] += weight * in[i];
    else
        for (int64_t i = 0; i < count; i++)
            out[i * out_stride] += weight * in[i * in_stride];
}

/* A window slides over the `wide` plane, stopping once for each pixel of the `narrow` one. A convolution gathers
 * from wide to narrow; a transposed one scatters the other way. */
static void slide_window(const cr_window *w, const float *taps, const cr_feature_map *wide, float *wide_plane,
                         const cr_feature_map *narrow, float *narrow_plane, bool scatter)
{
    for (int64_t ky = 0; ky < w->kernel[0]; ky++) {
        for (int64_t kx = 0; kx < w->kernel[1]; kx++, taps++) {
            int64_t top = ky * w->dilation[0] - w->before[0], left = kx * w->dilation[1] - w->before[1], y, y_end, x,
                    x_end;
            cr_indices_inside(top, w->stride[0], narrow->size[0], wide->size[0], &y, &y_end);
            cr_indices_inside(left, w->stride[1], narrow->size[1], wide->size[1], &x, &x_end);
            for (; y < y_end && x < x_end; y++) {
                float *a = wide_plane + (top + y * w->stride[0]) * wide->stride[0] +
                           (left + x * w->stride[1]) * wide->stride[1];
                float *b = narrow_plane + y * narrow->stride[0] + x * narrow->stride[1];
                if (scatter)
                    add_scaled(a, w->stride[1] * wide->stride[1], b, narrow->stride[1], *taps, x_end - x);
                else
                    add_scaled(b, narrow->stride[1], a, w->stride[1] * wide->stride[1], *taps, x_end - x);
            }
        }
    }
}

typedef struct {
    const cr_call *call;
    cr_convolution conv;
} convolution_job;

static void convolve_planes(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const convolution_job *job = context;
    const cr_convolution *conv = &job->conv;
    const cr_feature_map out = cr_map_of(job->call->out[0], conv->channels_last);
    const float *filter = job->call->in[1]->data;
    int64_t ins = conv->in.channels / conv->groups, outs = conv->channels / conv->groups;
    int64_t taps = conv->window.kernel[0] * conv->window.kernel[1];
    for (int64_t plane = first; plane < end; plane++) {
        int64_t n = plane / conv->channels, o = plane % conv->channels;
        for (int64_t i = 0; i < ins; i++) {
            int64_t c = o / outs * ins + i;
            float *from = cr_map_at(&conv->in, n, c, 0, 0), *to = cr_map_at(&out, n, o, 0, 0);
            if (is_transposed(job->call))
                slide_window(&conv->window, filter + (c * outs + o % outs) * taps, &out, to, &conv->in, from, true);
            else
                slide_window(&conv->window, filter + (o * ins + i) * taps, &conv->in, from, &out, to, false);
        }
    }
}

static cr_status convolution_reference(cr_call *call)
{
    convolution_job job = {.call = call};
    CR_TRY(cr_read_convolution(call, &job.conv));
    int64_t planes = job.conv.in.batch * job.conv.channels;
    cr_fill(call->out[0], 0);
    cr_parallel(call, planes, cr_truncate(call->flops / (double)planes), convolve_planes, &job);
    return CORACLE_OK;
}

const cr_op cr_op_conv2d = {
    .name = "conv2d",
    .inputs = {{"input", .type = CR_FLOAT32, .rank = 4}, {"filter", .type = CR_FLOAT32, .rank = 4}},
    .outputs = 1,
    .honours = CR_WINDOW "dilations groups " CR_DATA_FORMAT,
    .infer = convolution_infer,
    .reference = convolution_reference,
};

const cr_op cr_op_depthwise_conv2d = {
    .name = "depthwise_conv2d",
    .inputs = {{"input", .type = CR_FLOAT32, .rank = 4}, {"filter", .type = CR_FLOAT32, .rank = 4}},
    .outputs = 1,
    .honours = CR_WINDOW "dilations groups " CR_DATA_FORMAT,
    .infer = convolution_infer,
    .reference = convolution_reference,
};

const cr_op cr_op_conv2d_transpose = {
    .name = "conv2d_transpose",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},
               {"filter", .type = CR_FLOAT32, .rank = 4},
               {"output_size", .type = CR_INDICES, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = CR_WINDOW "dilations groups output_padding " CR_DATA_FORMAT,
    .infer = convolution_infer,
    .reference = convolution_reference,
};

const cr_op cr_op_depthwise_conv2d_transpose = {
    .name = "depthwise_conv2d_transpose",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},
               {"filter", .type = CR_FLOAT32, .rank = 4},
               {"output_size", .type = CR_INDICES, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = CR_WINDOW "dilations groups output_padding " CR_DATA_FORMAT,
    .infer = convolution_infer,
    .reference = convolution_reference,
};
