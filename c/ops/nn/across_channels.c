/* Operators that mix neighbouring channels, or move some channels between the frames of a clip. */
#include "ops/math/float4.h"
#include "ops/op.h"

static cr_lines lines_of_channels(const cr_call *call)
{
    return cr_lines_along(&call->in[0]->shape, cr_channels_last(call->attributes) ? 3 : 1);
}

static cr_status maxout_infer(cr_call *call)
{
    cr_shape shape = call->in[0]->shape;
    const int64_t group = cr_int(call, "groups", 1);
    int axis;
    CR_TRY(cr_axis(call, cr_int(call, "axis", 1), shape.rank, &axis));
    CR_REQUIRE(call, group >= 1 && shape.dims[axis] % group == 0, "groups of %" PRId64 " do not divide the channels",
               group);
    shape.dims[axis] /= group;
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

static cr_status maxout_reference(cr_call *call)
{
    int axis;
    CR_TRY(cr_axis(call, cr_int(call, "axis", 1), 4, &axis));
    const int64_t group = cr_int(call, "groups", 1), inner = cr_lines_along(&call->in[0]->shape, axis).inner;
    const float *x = call->in[0]->data;
    float *out = call->out[0]->data;
    for (int64_t made = 0; made < call->out[0]->count; made += inner)
        for (int64_t member = 0; member < group; member++, x += inner)
            for (int64_t i = 0; i < inner; i++)
                out[made + i] = member > 0 && out[made + i] > x[i] ? out[made + i] : x[i];
    return CORACLE_OK;
}

static void normalize_locally(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const cr_call *call = context;
    const cr_lines lines = lines_of_channels(call);
    const int64_t size = cr_clamp(cr_int(call, "n", 5), 1, 2 * lines.extent + 1), before = (size - 1) / 2;
    const float k = (float)cr_real(call, "k", 2), alpha = (float)cr_real(call, "alpha", 1e-4),
                beta = (float)cr_real(call, "beta", 0.75);
    for (int64_t plane = first; plane < end; plane++) {
        const int64_t channel = plane % lines.extent;
        const int64_t lowest = -CR_MIN(before, channel), highest = CR_MIN(size - before, lines.extent - channel) - 1;
        const float *x = (const float *)call->in[0]->data + plane * lines.inner;
        float *out = (float *)call->out[0]->data + plane * lines.inner;
        memset(out, 0, (size_t)lines.inner * sizeof *out);
        for (int64_t c = lowest; c <= highest; c++)
            cr_add_products(out, x + c * lines.inner, x + c * lines.inner, lines.inner);
        const cr_kernels *kernels = call->context->kernels;
        if (kernels && k > 0 && alpha >= 0) {
            const cr_activation power[] = {
                {CR_LINEAR, alpha, k}, {.kind = CR_LOG}, {CR_LINEAR, -beta, 0}, {.kind = CR_EXP}};
            for (size_t i = 0; i < CR_COUNT(power); i++)
                kernels->activate(out, out, lines.inner, power[i]);
            kernels->arithmetic(CR_MULTIPLY, out, out, 1, x, 1, lines.inner);
        } else {
            for (int64_t i = 0; i < lines.inner; i++)
                out[i] = x[i] / powf(k + alpha * out[i], beta);
        }
    }
}

static cr_status lrn_reference(cr_call *call)
{
    const cr_lines lines = lines_of_channels(call);
    cr_parallel(call, lines.outer * lines.extent, 30 * lines.inner, normalize_locally, call);
    return CORACLE_OK;
}

static cr_status temporal_shift_infer(cr_call *call)
{
    const int64_t frames = cr_int(call, "seg_num", 1);
    const double ratio = cr_real(call, "shift_ratio", 0.25);
    CR_REQUIRE(call, frames >= 1 && call->in[0]->shape.dims[0] % frames == 0,
               "clips of %" PRId64 " frames do not divide the batch", frames);
    CR_REQUIRE(call, ratio >= 0 && ratio <= 0.5, "shift_ratio must be from 0 to 0.5");
    return cr_infer_same(call);
}

/* A share of the channels comes from the frame before, the next share from the frame after, and the rest stay. */
static void shift_frames(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const cr_call *call = context;
    const cr_lines lines = lines_of_channels(call);
    const int64_t frames = cr_int(call, "seg_num", 1), images = call->in[0]->shape.dims[0];
    const int64_t frame_size = call->in[0]->count / images, run = lines.extent * lines.inner;
    const float share = (float)lines.extent * (float)cr_real(call, "shift_ratio", 0.25);
    const int64_t bounds[] = {0, (int64_t)share, CR_MIN((int64_t)(2 * share), lines.extent), lines.extent},
                  moves[] = {-1, 1, 0};
    for (int64_t image = first; image < end; image++) {
        const int64_t frame = image % frames;
        for (int64_t start = image * frame_size; start < (image + 1) * frame_size; start += run) {
            for (int part = 0; part < 3; part++) {
                const int64_t at = start + bounds[part] * lines.inner;
                const size_t bytes = (size_t)((bounds[part + 1] - bounds[part]) * lines.inner) * sizeof(float);
                float *out = (float *)call->out[0]->data + at;
                if (frame + moves[part] >= 0 && frame + moves[part] < frames)
                    memcpy(out, (const float *)call->in[0]->data + at + moves[part] * frame_size, bytes);
                else
                    memset(out, 0, bytes);
            }
        }
    }
}

static cr_status temporal_shift_reference(cr_call *call)
{
    const int64_t images = call->in[0]->shape.dims[0];
    cr_parallel(call, images, call->in[0]->count / images / 2, shift_frames, call);
    return CORACLE_OK;
}

const cr_op cr_op_maxout = {
    .name = "maxout",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4}},
    .outputs = 1,
    .honours = "groups axis",
    .infer = maxout_infer,
    .reference = maxout_reference,
};

const cr_op cr_op_lrn = {
    .name = "lrn",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4}},
    .outputs = 1,
    .honours = "n k alpha beta " CR_DATA_FORMAT,
    .internal = true,
    .infer = cr_infer_same,
    .reference = lrn_reference,
};

const cr_op cr_op_temporal_shift = {
    .name = "temporal_shift",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4}},
    .outputs = 1,
    .honours = "seg_num shift_ratio " CR_DATA_FORMAT,
    .infer = temporal_shift_infer,
    .reference = temporal_shift_reference,
};
