/* Pooling that tells where each maximum lay, its undoing, and the rarer kinds of window. Maps are channels-first, and a
 * 2-D one is taken as a volume of depth 1. */
#include "ops/expansion.h"

#include <float.h>

enum { VOLUME_AXES = 3, LARGEST_POOLING = 1 << 20 };

typedef struct {
    const cr_call *call;
    int first_axis; /* of the three, that the map has */
    int64_t in[VOLUME_AXES], out[VOLUME_AXES], kernel[VOLUME_AXES], stride[VOLUME_AXES], padding[VOLUME_AXES];
    bool adaptive, fractional;
    cr_range *spans[VOLUME_AXES]; /* of the input, for each output position */
} volume_pooling;

/* Axes that the map lacks get `neutral`, and so do all if the list is empty. */
static cr_status read_per_axis(const cr_call *call, const cr_ints *list, const char *name, int64_t neutral,
                               int64_t values[VOLUME_AXES])
{
    const int axes = call->in[0]->shape.rank - 2, lacking = VOLUME_AXES - axes;
    CR_REQUIRE(call, list->count == 0 || list->count == axes, "%s needs %d entries", name, axes);
    for (int i = 0; i < VOLUME_AXES; i++) {
        values[i] = i < lacking || list->count == 0 ? neutral : list->items[i - lacking];
        CR_REQUIRE(call, values[i] >= 0 && values[i] < LARGEST_POOLING, "%s must be from 0 to 2^20", name);
    }
    return CORACLE_OK;
}

static cr_status read_named_per_axis(const cr_call *call, const char *name, int64_t neutral,
                                     int64_t values[VOLUME_AXES])
{
    cr_ints list;
    CR_TRY(cr_ints_named(call, name, &list));
    return read_per_axis(call, &list, name, neutral, values);
}

static cr_status read_volume_window(const cr_call *call, const cr_tensor *kernel_size, const char *kernel_name,
                                    volume_pooling *p)
{
    const cr_shape *shape = &call->in[0]->shape;
    *p = (volume_pooling){call, .first_axis = VOLUME_AXES + 2 - shape->rank};
    for (int i = 0; i < VOLUME_AXES; i++)
        p->in[i] = i < p->first_axis ? 1 : shape->dims[2 + i - p->first_axis];
    cr_ints kernel;
    CR_TRY(kernel_size ? cr_ints_of(call, kernel_size, &kernel) : cr_ints_named(call, kernel_name, &kernel));
    CR_TRY(read_per_axis(call, &kernel, kernel_name, 1, p->kernel));
    CR_TRY(read_named_per_axis(call, "strides", 1, p->stride));
    return read_named_per_axis(call, cr_is(call->node, &cr_op_unpool) ? "padding" : "paddings", 0, p->padding);
}

static cr_status read_volume_pooling(const cr_call *call, volume_pooling *p)
{
    CR_TRY(read_volume_window(call, call->in_count > 1 ? call->in[1] : NULL, "kernel_size", p));
    const bool global = cr_flag(call, "global_pooling", false);
    p->adaptive = global || cr_flag(call, "adaptive", false);
    p->fractional = cr_is(call->node, &cr_op_fractional_max_pool2d) || cr_is(call->node, &cr_op_fractional_max_pool3d);
    if (p->fractional)
        CR_TRY(read_named_per_axis(call, "output_size", 1, p->out));
    for (int i = 0; i < VOLUME_AXES; i++) {
        const int64_t rounding = cr_flag(call, "ceil_mode", false) ? p->stride[i] - 1 : 0;
        if (p->adaptive)
            p->out[i] = global ? 1 : p->kernel[i];
        else if (!p->fractional && p->stride[i] > 0 && p->kernel[i] > 0)
            p->out[i] = (p->in[i] + 2 * p->padding[i] - p->kernel[i] + rounding) / p->stride[i] + 1;
        CR_REQUIRE(call, p->in[i] > 0 && p->out[i] > 0 && p->out[i] < LARGEST_POOLING,
                   "the map does not fit the window");
    }
    return CORACLE_OK;
}

static cr_shape pooled_shape(const volume_pooling *p)
{
    cr_shape shape = p->call->in[0]->shape;
    for (int i = p->first_axis; i < VOLUME_AXES; i++)
        shape.dims[2 + i - p->first_axis] = p->out[i];
    return shape;
}

static cr_status volume_pooling_infer(cr_call *call)
{
    volume_pooling p;
    CR_TRY(read_volume_pooling(call, &p));
    const cr_shape shape = pooled_shape(&p);
    if (call->out_count > 1)
        CR_TRY(cr_output(call, 1, CORACLE_INT32, &shape));
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

/* Graham's pseudorandom windows, in float32 as Paddle has them. Without a kernel size they do not overlap. */
static cr_range fractional_span(const volume_pooling *p, int axis, int64_t index, float u)
{
    const int64_t kernel = p->kernel[axis], in = p->in[axis], out = p->out[axis];
    const float ratio = (float)(in - kernel) / (float)CR_MAX(out - (kernel > 0), 1);
    if (kernel == 0) {
        const int64_t shortest = in / out;
        u *= fminf((float)(shortest + 2) / ratio - 1, (float)(in + 1 - shortest) / ratio - (float)(out - 1));
    }
    const int64_t origin = cr_truncate(u * ratio), first = cr_truncate(((float)index + u) * ratio) - origin;
    return (cr_range){first, kernel > 0 ? first + kernel : cr_truncate(((float)(index + 1) + u) * ratio) - origin};
}

static cr_range volume_span(const volume_pooling *p, int axis, int64_t index)
{
    const int64_t in = p->in[axis], first = index * p->stride[axis] - p->padding[axis];
    cr_range span = {first, first + p->kernel[axis]};
    if (p->adaptive)
        span = (cr_range){index * in / p->out[axis], cr_ceil_div((index + 1) * in, p->out[axis])};
    else if (p->fractional && axis >= p->first_axis)
        span = fractional_span(p, axis, index, (float)fmin(fmax(cr_real(p->call, "random_u", 0), 0), 1));
    return (cr_range){cr_clamp(span.first, 0, in), cr_clamp(span.end, 0, in)};
}

/* Gives the position in the plane of the window's first maximum, or -1 if it lies wholly in the padding. */
static int64_t find_maximum(const volume_pooling *p, const float *plane, const cr_range window[VOLUME_AXES],
                            float *largest)
{
    int64_t best = -1;
    float so_far = -FLT_MAX;
    for (int64_t z = window[0].first; z < window[0].end; z++) {
        for (int64_t y = window[1].first; y < window[1].end; y++) {
            const int64_t row = (z * p->in[1] + y) * p->in[2];
            for (int64_t at = row + window[2].first; at < row + window[2].end; at++) {
                best = plane[at] > so_far ? at : best;
                so_far = plane[at] > so_far ? plane[at] : so_far;
            }
        }
    }
    *largest = so_far;
    return best;
}

static float window_norm(const volume_pooling *p, const float *plane, const cr_range window[VOLUME_AXES], float power)
{
    float sum = 0;
    for (int64_t y = window[1].first; y < window[1].end; y++)
        for (const float *x = plane + y * p->in[2] + window[2].first; x < plane + y * p->in[2] + window[2].end; x++)
            sum += power == 2 ? *x * *x : powf(*x, power);
    return power == 2 ? sqrtf(sum) : powf(sum, 1 / power);
}

static void pool_planes(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const volume_pooling *p = context;
    const cr_call *call = p->call;
    const float power = (float)cr_real(call, "norm_type", 2);
    float *out = call->out[0]->data;
    int32_t *indices = call->out_count > 1 ? call->out[1]->data : NULL;
    for (int64_t plane = first, at = first * p->out[0] * p->out[1] * p->out[2]; plane < end; plane++) {
        const float *in = (const float *)call->in[0]->data + plane * p->in[0] * p->in[1] * p->in[2];
        for (int64_t row = 0; row < p->out[0] * p->out[1]; row++) {
            cr_range window[] = {p->spans[0][row / p->out[1]], p->spans[1][row % p->out[1]], {0, 0}};
            for (int64_t x = 0; x < p->out[2]; x++, at++) {
                window[2] = p->spans[2][x];
                if (indices)
                    indices[at] = (int32_t)find_maximum(p, in, window, &out[at]);
                else if (power == INFINITY) /* which Paddle takes for the maximum, and not that of the magnitudes */
                    find_maximum(p, in, window, &out[at]);
                else
                    out[at] = window_norm(p, in, window, power);
            }
        }
    }
}

static cr_status volume_pooling_reference(cr_call *call)
{
    volume_pooling p;
    cr_range *spans;
    CR_TRY(read_volume_pooling(call, &p));
    CR_TRY(cr_scratch(call, p.out[0] + p.out[1] + p.out[2], sizeof *spans, &spans));
    for (int axis = 0; axis < VOLUME_AXES; axis++) {
        p.spans[axis] = spans;
        for (int64_t i = 0; i < p.out[axis]; i++)
            *spans++ = volume_span(&p, axis, i);
    }
    cr_parallel(call, cr_shape_product(&call->in[0]->shape, 0, 2), 4 * p.in[0] * p.in[1] * p.in[2], pool_planes, &p);
    return CORACLE_OK;
}

static cr_status refuse_random_windows(cr_expansion *e)
{
    CR_REFUSE_UNLESS(e, cr_attributes_real(e->attributes, "random_u", 0) > 0,
                     "without random_u its windows change with every run, which is not implemented");
    return CORACLE_OK;
}

static cr_status unpool_infer(cr_call *call)
{
    volume_pooling p;
    cr_ints size;
    CR_TRY(read_volume_window(call, NULL, "ksize", &p));
    CR_TRY(cr_ints_of(call, call->in[2], &size));
    CR_TRY(read_per_axis(call, &size, "output_size", 0, p.out));
    CR_REQUIRE(call, cr_shape_equal(&call->in[0]->shape, &call->in[1]->shape), "it needs an index for each element");
    for (int i = 0; i < VOLUME_AXES; i++)
        if (p.out[i] == 0)
            p.out[i] = (p.in[i] - 1) * p.stride[i] - 2 * p.padding[i] + p.kernel[i];
    const cr_shape shape = pooled_shape(&p);
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

static cr_status unpool_reference(cr_call *call)
{
    const int64_t planes = cr_shape_product(&call->in[0]->shape, 0, 2);
    const int64_t in_size = call->in[0]->count / planes, out_size = call->out[0]->count / planes;
    const float *x = call->in[0]->data;
    float *out = call->out[0]->data;
    for (int64_t plane = 0; plane < planes; plane++, out += out_size) {
        memset(out, 0, (size_t)out_size * sizeof *out);
        for (int64_t i = plane * in_size; i < (plane + 1) * in_size; i++) {
            const int64_t index = cr_get_int(call->in[1], i);
            CR_REQUIRE(call, index >= 0 && index < out_size, "index %" PRId64 " is outside a map of %" PRId64, index,
                       out_size);
            out[index] = x[i];
        }
    }
    return CORACLE_OK;
}

#define CHANNELS_FIRST " data_format=NCHW|NCDHW|NCL|AnyLayout"

const cr_op cr_op_max_pool2d_with_index = {
    .name = "max_pool2d_with_index",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},
               {"kernel_size", .type = CR_INDICES, .sizes_output = true, .or_attribute = true}},
    .outputs = 2,
    .honours = "strides paddings global_pooling adaptive ceil_mode",
    .infer = volume_pooling_infer,
    .reference = volume_pooling_reference,
};

const cr_op cr_op_max_pool3d_with_index = {
    .name = "max_pool3d_with_index",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 5},
               {"kernel_size", .type = CR_INDICES, .sizes_output = true, .or_attribute = true}},
    .outputs = 2,
    .honours = "strides paddings global_pooling adaptive ceil_mode",
    .infer = volume_pooling_infer,
    .reference = volume_pooling_reference,
};

const cr_op cr_op_fractional_max_pool2d = {
    .name = "fractional_max_pool2d",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4}},
    .outputs = 2,
    .honours = "output_size kernel_size random_u",
    .ignores = "return_mask",
    .infer = volume_pooling_infer,
    .reference = volume_pooling_reference,
    .expand = refuse_random_windows,
};

const cr_op cr_op_fractional_max_pool3d = {
    .name = "fractional_max_pool3d",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 5}},
    .outputs = 2,
    .honours = "output_size kernel_size random_u",
    .ignores = "return_mask",
    .infer = volume_pooling_infer,
    .reference = volume_pooling_reference,
    .expand = refuse_random_windows,
};

const cr_op cr_op_lp_pool2d = {
    .name = "lp_pool2d",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},
               {"kernel_size", .type = CR_INDICES, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "strides paddings ceil_mode global_pooling adaptive norm_type padding_algorithm=EXPLICIT" CHANNELS_FIRST,
    .ignores = "exclusive pooling_type",
    .infer = volume_pooling_infer,
    .reference = volume_pooling_reference,
};

const cr_op cr_op_unpool = {
    .name = "unpool",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},
               {"indices", .type = CR_INDICES},
               {"output_size", .type = CR_INDICES, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "ksize strides padding" CHANNELS_FIRST,
    .infer = unpool_infer,
    .reference = unpool_reference,
};

const cr_op cr_op_unpool3d = {
    .name = "unpool3d",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 5},
               {"indices", .type = CR_INDICES},
               {"output_size", .type = CR_INDICES, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "ksize strides paddings" CHANNELS_FIRST,
    .infer = unpool_infer,
    .reference = unpool_reference,
};
