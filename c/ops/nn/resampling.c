/* Resizing along one to three axes, and with antialiasing. It is done one axis after another, each time as weighted
 * sums of runs of neighbouring positions. resize.c has the faster way for plain 2-D maps. */
#include "ops/math/float4.h"
#include "ops/op.h"

typedef struct {
    int first_axis, axes;
    int64_t in[3], out[3];
    float ratio[3]; /* input positions from one output position to the next */
    bool nearest, cubic, antialiased, align_corners, half_pixel;
} resampling;

/* As in resize.c, the list of sizes wins, then the tensor of them, then the scale, then the attributes. */
static cr_status read_resampled_size(const cr_call *call, resampling *r, int i)
{
    static const char *const size_names[] = {"out_d", "out_h", "out_w"};
    const int listed = call->in[2] ? call->in_count - 3 : 0;
    const cr_tensor *size = listed == 1 ? call->in[2] : call->in[1], *scale = call->in[call->in_count - 1];
    CR_REQUIRE(call, listed > 1 ? listed == r->axes : !size || size->count == r->axes, "the size needs %d entries",
               r->axes);
    const float factor =
        listed == 0 && scale && scale->count > 0 ? (float)cr_get_real(scale, CR_MIN(i, scale->count - 1)) : 0;
    if (listed > 1)
        r->out[i] = cr_scalar_int(call->in[2 + i], 0);
    else if (size)
        r->out[i] = cr_get_int(size, i);
    else
        r->out[i] = factor > 0 ? cr_truncate((float)r->in[i] * factor) : cr_int(call, size_names[3 - r->axes + i], -1);
    CR_REQUIRE(call, r->in[i] > 0 && r->out[i] > 0, "it cannot resize %" PRId64 " positions to %" PRId64, r->in[i],
               r->out[i]);
    if (r->align_corners)
        r->ratio[i] = (float)(r->in[i] - 1) / (float)CR_MAX(r->out[i] - 1, 1);
    else
        r->ratio[i] =
            factor > 0 && !cr_flag(call, "ratio_from_sizes", false) ? 1 / factor : (float)r->in[i] / (float)r->out[i];
    if (r->out[i] == 1 && (!r->antialiased || r->align_corners))
        r->ratio[i] = 0;
    return CORACLE_OK;
}

static cr_status read_resampling(const cr_call *call, resampling *r)
{
    const cr_shape *shape = &call->in[0]->shape;
    *r = (resampling){.first_axis = cr_channels_last(call->attributes) ? 1 : 2,
                      .axes = shape->rank - 2,
                      .nearest = cr_is(call->node, &cr_op_nearest_interp_3d),
                      .cubic = cr_equal(cr_attributes_text(call->attributes, "interp_method", ""), "bicubic"),
                      .antialiased = cr_is(call->node, &cr_op_interp_antialias),
                      .align_corners = cr_flag(call, "align_corners", true)};
    r->half_pixel = !r->nearest && !r->align_corners && cr_int(call, "align_mode", 1) == 0;
    for (int i = 0; i < r->axes; i++) {
        r->in[i] = shape->dims[r->first_axis + i];
        CR_TRY(read_resampled_size(call, r, i));
    }
    return CORACLE_OK;
}

static cr_status resampling_infer(cr_call *call)
{
    resampling r;
    CR_TRY(read_resampling(call, &r));
    cr_shape shape = call->in[0]->shape;
    memcpy(shape.dims + r.first_axis, r.out, (size_t)r.axes * sizeof *r.out);
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

/* One axis's pass. Output position i sums `taps` positions from firsts[i]. */
typedef struct {
    const float *in;
    float *out;
    cr_lines lines; /* of the input */
    int64_t size, taps, *firsts;
    float *weights;
} axis_pass;

/* How far the filter reaches to each side. It widens with the reduction. */
static float filter_support(const resampling *r, int axis)
{
    return (r->cubic ? 2.0f : 1.0f) * fminf(fmaxf(r->ratio[axis], 1), (float)r->in[axis]);
}

static int64_t count_taps(const resampling *r, int axis)
{
    const int64_t wanted = r->antialiased ? 2 * (int64_t)ceilf(filter_support(r, axis)) + 1 : r->nearest ? 1 : 2;
    return CR_MIN(wanted, r->in[axis]);
}

static float filter_weight(const resampling *r, float distance)
{
    const float d = fabsf(distance), a = -0.5f;
    if (!r->cubic)
        return fmaxf(1 - d, 0);
    return d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : d < 2 ? (((d - 5) * d + 8) * d - 4) * a : 0;
}

/* Returns the first position that the weights are for. */
static int64_t weigh_sources(const resampling *r, int axis, int64_t index, int64_t taps, float *weights)
{
    const float ratio = r->ratio[axis], last = (float)(r->in[axis] - 1);
    float centre = r->half_pixel || r->antialiased ? ratio * ((float)index + 0.5f) - 0.5f : ratio * (float)index;
    float reach = 0, widening = 1, total = 0;
    if (r->antialiased) {
        reach = filter_support(r, axis) - 1;
        widening = fmaxf(ratio, 1);
    } else {
        centre = fminf(fmaxf(r->nearest ? floorf(centre + (r->align_corners ? 0.5f : 0)) : centre, 0), last);
    }
    const int64_t first = cr_clamp(cr_truncate(centre - reach), 0, r->in[axis] - taps);
    for (int64_t i = 0; i < taps; i++) {
        weights[i] = filter_weight(r, ((float)(first + i) - centre) / widening);
        total += weights[i];
    }
    for (int64_t i = 0; i < taps && total != 0; i++)
        weights[i] /= total;
    return first;
}

static void weigh_run(float *out, const float *in, int64_t count, const float *weights, int64_t taps)
{
    int64_t i = 0;
    for (; i + 4 <= count; i += 4) {
        cr_float4 sum = weights[0] * *(const cr_float4 *)(in + i);
        for (int64_t tap = 1; tap < taps; tap++)
            sum += weights[tap] * *(const cr_float4 *)(in + tap * count + i);
        *(cr_float4 *)(out + i) = sum;
    }
    for (; i < count; i++) {
        float sum = weights[0] * in[i];
        for (int64_t tap = 1; tap < taps; tap++)
            sum += weights[tap] * in[tap * count + i];
        out[i] = sum;
    }
}

static void resample_blocks(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const axis_pass p = *(const axis_pass *)context;
    const int64_t inner = p.lines.inner;
    for (int64_t block = first; block < end; block++) {
        const float *in = p.in + block * p.lines.extent * inner;
        float *out = p.out + block * p.size * inner;
        for (int64_t i = 0; i < p.size && inner == 1 && p.taps == 2; i++)
            out[i] = p.weights[2 * i] * in[p.firsts[i]] + p.weights[2 * i + 1] * in[p.firsts[i] + 1];
        for (int64_t i = 0; i < p.size && (inner > 1 || p.taps != 2); i++)
            weigh_run(out + i * inner, in + p.firsts[i] * inner, inner, p.weights + i * p.taps, p.taps);
    }
}

/* The last axis is the slowest to work along, so it goes first when the map grows, and last when it shrinks. */
static cr_status resampling_reference(cr_call *call)
{
    resampling r;
    CR_TRY(read_resampling(call, &r));
    if (cr_shape_equal(&call->in[0]->shape, &call->out[0]->shape)) { /* even if the scale is not quite 1 */
        cr_copy_elements(call->out[0], 0, call->in[0], 0, call->out[0]->count);
        return CORACLE_OK;
    }
    const bool grows = call->out[0]->count > call->in[0]->count;
    cr_shape shape = call->in[0]->shape, between = shape;
    int64_t largest = 0, longest = 0, most_weights = 0;
    for (int step = 0; step < r.axes; step++) {
        const int axis = grows ? r.axes - 1 - step : step;
        between.dims[r.first_axis + axis] = r.out[axis];
        largest = step < r.axes - 1 ? CR_MAX(largest, cr_shape_product(&between, 0, between.rank)) : largest;
        longest = CR_MAX(longest, r.out[axis]);
        most_weights = CR_MAX(most_weights, cr_size_mul(r.out[axis], count_taps(&r, axis)));
    }
    axis_pass p = {.in = call->in[0]->data};
    CR_TRY(cr_scratch(call, cr_size_add(cr_size_add(2 * longest, most_weights), cr_size_mul(largest, r.axes - 1)),
                      sizeof(float), &p.firsts));
    p.weights = (float *)(p.firsts + longest);
    for (int step = 0; step < r.axes; step++, p.in = p.out) {
        const int axis = grows ? r.axes - 1 - step : step;
        p.out = step == r.axes - 1 ? call->out[0]->data : p.weights + most_weights + step * largest;
        p.lines = cr_lines_along(&shape, r.first_axis + axis);
        p.size = shape.dims[r.first_axis + axis] = r.out[axis];
        p.taps = count_taps(&r, axis);
        for (int64_t i = 0; i < p.size; i++)
            p.firsts[i] = weigh_sources(&r, axis, i, p.taps, p.weights + i * p.taps);
        cr_parallel(call, p.lines.outer, cr_size_mul(p.size * p.lines.inner, p.taps), resample_blocks, &p);
    }
    return CORACLE_OK;
}

#define RESAMPLING(op, input_rank, attributes, ...)                                                                    \
    const cr_op cr_op_##op = {                                                                                         \
        .name = #op,                                                                                                   \
        .inputs = {{"x", .type = CR_FLOAT32, .rank = input_rank},                                                      \
                   {"out_size", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true},                          \
                   {"size_tensor", .type = CR_ANY_TYPE, .optional = true, .list = true, .sizes_output = true},         \
                   {"scale", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},      \
        .outputs = 1,                                                                                                  \
        .honours = attributes " out_w align_corners " CR_DATA_FORMAT,                                                  \
        .infer = resampling_infer,                                                                                     \
        .reference = resampling_reference,                                                                             \
        __VA_ARGS__,                                                                                                   \
    }

RESAMPLING(linear_interp, 3, "interp_method=linear align_mode", .ignores = "out_d out_h");
RESAMPLING(trilinear_interp, 5, "interp_method=trilinear align_mode out_d out_h", .ignores = NULL);
RESAMPLING(nearest_interp_3d, 5, "out_d out_h", .internal = true);
RESAMPLING(interp_antialias, 4, "interp_method=bilinear|bicubic out_h", .ignores = "out_d align_mode");
