/* Convolution whose taps are each moved by an offset. */
#include "ops/math/packed_matrix.h"
#include "ops/nn/sample.h"

typedef struct {
    cr_feature_map in, offsets, mask, out;
    cr_window window;
    int64_t groups, offset_groups, taps;
} deformation;

static cr_status read_deformation(const cr_call *call, deformation *d)
{
    const int64_t *filter = call->in[2]->shape.dims;
    *d = (deformation){.in = cr_map_of(call->in[0], false),
                       .offsets = cr_map_of(call->in[1], false),
                       .groups = cr_int(call, "groups", 1),
                       .offset_groups = cr_int(call, "deformable_groups", 1),
                       .taps = filter[2] * filter[3]};
    CR_TRY(cr_window_read(call, filter + 2, &d->window));
    CR_TRY(cr_window_place(call, &d->window, d->in.size, false, d->out.size));
    CR_REQUIRE(call,
               d->groups >= 1 && filter[0] % d->groups == 0 && cr_size_mul(filter[1], d->groups) == d->in.channels &&
                   d->offset_groups >= 1 && d->in.channels % d->offset_groups == 0,
               "the groups do not fit the channels");
    cr_shape shape = cr_map_shape(d->in.batch, cr_size_mul(d->offset_groups, d->taps), d->out.size, false);
    CR_REQUIRE(call, !call->in[3] || cr_shape_equal(&call->in[3]->shape, &shape), "the mask must be %s",
               CR_SHOW(&shape));
    shape.dims[1] *= 2;
    CR_REQUIRE(call, cr_shape_equal(&call->in[1]->shape, &shape), "the offsets must be %s", CR_SHOW(&shape));
    if (call->in[3])
        d->mask = cr_map_of(call->in[3], false);
    return CORACLE_OK;
}

static cr_status deformable_conv_infer(cr_call *call)
{
    deformation d;
    CR_TRY(read_deformation(call, &d));
    cr_shape shape = cr_map_shape(d.in.batch, call->in[2]->shape.dims[0], d.out.size, false);
    call->flops = 2.0 * (double)d.in.batch * (double)d.out.size[0] * (double)d.out.size[1] * (double)call->in[2]->count;
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

/* Fills one column of a [channel and tap, columns] matrix with what output pixel (y, x) reads. */
static void sample_window(const deformation *d, int64_t n, int64_t y, int64_t x, float *column, int64_t columns)
{
    const cr_window *w = &d->window;
    int64_t channels = d->in.channels / d->offset_groups;
    for (int64_t i = 0; i < d->offset_groups * d->taps; i++) {
        int64_t tap = i % d->taps, first = i / d->taps * channels;
        int64_t row = y * w->stride[0] - w->before[0] + tap / w->kernel[1] * w->dilation[0];
        int64_t left = x * w->stride[1] - w->before[1] + tap % w->kernel[1] * w->dilation[1];
        cr_sample s = cr_sample_at(&d->in, (float)row + *cr_map_at(&d->offsets, n, 2 * i, y, x),
                                   (float)left + *cr_map_at(&d->offsets, n, 2 * i + 1, y, x));
        float gain = d->mask.data ? *cr_map_at(&d->mask, n, i, y, x) : 1;
        for (int64_t c = first; c < first + channels; c++)
            column[(c * d->taps + tap) * columns] = gain * cr_sample_value(&s, cr_map_at(&d->in, n, c, 0, 0));
    }
}

static cr_status deformable_conv_run(cr_call *call)
{
    enum { COLUMNS = 48 };
    deformation d;
    CR_TRY(read_deformation(call, &d));
    d.out = cr_map_of(call->out[0], false);
    int64_t pixels = d.out.size[0] * d.out.size[1], depth = d.in.channels / d.groups * d.taps,
            outs = d.out.channels / d.groups;
    float *samples;
    CR_TRY(cr_scratch(call,
                      cr_size_add(cr_size_mul(depth * d.groups, COLUMNS), cr_packed_matrix_floats(depth, COLUMNS)),
                      sizeof(float), &samples));
    for (int64_t n = 0; n < d.in.batch; n++) {
        for (int64_t first = 0; first < pixels; first += COLUMNS) {
            int64_t count = CR_MIN(pixels - first, COLUMNS);
            for (int64_t i = 0; i < count; i++)
                sample_window(&d, n, (first + i) / d.out.size[1], (first + i) % d.out.size[1], samples + i, COLUMNS);
            for (int64_t g = 0; g < d.groups; g++) {
                cr_packed_matrix matrix = {samples + g * depth * COLUMNS, COLUMNS, 1, depth, .columns = count};
                cr_pack_matrix(&matrix, call->context->kernels, samples + d.groups * depth * COLUMNS);
                cr_multiply_packed(&matrix, cr_map_at(&d.out, n, g * outs, 0, first), pixels,
                                   (const float *)call->in[2]->data + g * outs * depth, depth, outs, false);
            }
        }
    }
    return CORACLE_OK;
}

const cr_op cr_op_deformable_conv = {
    .name = "deformable_conv",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},
               {"offset", .type = CR_FLOAT32, .rank = 4},
               {"filter", .type = CR_FLOAT32, .rank = 4},
               {"mask", .type = CR_FLOAT32, .rank = 4, .optional = true}},
    .outputs = 1,
    .honours = "strides paddings dilations groups deformable_groups",
    .ignores = "im2col_step",
    .infer = deformable_conv_infer,
    .reference = deformable_conv_run,
};
