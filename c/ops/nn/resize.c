/* Nearest, bilinear and bicubic resizing. Positions are computed in float32 as Paddle does, since nearest rounds them.
 */
#include "ops/geometry.h"

/* Inputs: x, the size as one tensor, the size as a list, the scale. The list wins, then the tensor, then the scale. */
cr_status cr_read_resizing(const cr_call *call, cr_resizing *r)
{
    const cr_tensor *size = call->in[1], *scale = call->in[call->in_count - 1];
    const int listed = call->in[2] ? call->in_count - 3 : 0;
    *r = (cr_resizing){.in = cr_map_of(call->in[0], cr_channels_last(call->attributes)),
                       .method = *(const resize_method *)call->node->op->rule,
                       .align_corners = cr_flag(call, "align_corners", true)};
    r->half_pixel = !r->align_corners && (r->method == RESIZE_BICUBIC ||
                                          (r->method == RESIZE_BILINEAR && cr_int(call, "align_mode", 1) == 0));
    if (listed == 1)
        size = call->in[2];
    CR_REQUIRE(call, listed == 2 ? call->in[3] != NULL : listed < 2 && (!size || size->count == 2),
               "the size needs two entries");
    for (int i = 0; i < 2; i++) {
        float factor =
            !listed && scale && scale->count > 0 ? (float)cr_get_real(scale, CR_MIN(i, scale->count - 1)) : 0;
        int64_t in = r->in.size[i],
                out = factor > 0 ? cr_truncate((float)in * factor) : cr_int(call, i ? "out_w" : "out_h", -1);
        out = r->out.size[i] = listed == 2 ? cr_scalar_int(call->in[2 + i], 0) : size ? cr_get_int(size, i) : out;
        CR_REQUIRE(call, in > 0 && out > 0, "it cannot resize %" PRId64 " pixels to %" PRId64, in, out);
        if (out > 1 && r->align_corners)
            r->ratio[i] = (float)(in - 1) / (float)(out - 1);
        else if (out > 1)
            r->ratio[i] = factor > 0 && !cr_flag(call, "ratio_from_sizes", false) ? 1 / factor : (float)in / (float)out;
    }
    if (r->in.size[0] == r->out.size[0] && r->in.size[1] == r->out.size[1])
        r->ratio[0] = r->ratio[1] = 1;
    return CORACLE_OK;
}

static float source_position(const cr_resizing *r, int axis, int64_t index)
{
    return r->half_pixel ? (float)(r->ratio[axis] * ((double)index + 0.5) - 0.5) : r->ratio[axis] * (float)index;
}

static cr_resize_tap source_tap(const cr_resizing *r, int axis, int64_t index)
{
    float position = fmaxf(source_position(r, axis, index), 0);
    int64_t last = r->in.size[axis] - 1;
    int64_t low =
        cr_clamp(cr_truncate(position + (r->method == RESIZE_NEAREST && r->align_corners ? 0.5 : 0)), 0, last);
    return (cr_resize_tap){low, CR_MIN(low + 1, last), position - (float)low};
}

static cr_status resize_infer(cr_call *call)
{
    cr_resizing r;
    CR_TRY(cr_read_resizing(call, &r));
    cr_shape shape = cr_map_shape(r.in.batch, r.in.channels, r.out.size, cr_channels_last(call->attributes));
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

/* The source pixels along one axis and their weights. Returns how many. */
static int source_weights(const cr_resizing *r, int axis, int64_t index, int64_t at[4], float weights[4])
{
    if (r->method != RESIZE_BICUBIC) {
        cr_resize_tap tap = source_tap(r, axis, index);
        at[0] = tap.low, weights[0] = r->method == RESIZE_NEAREST ? 1 : 1 - tap.weight;
        at[1] = tap.high, weights[1] = tap.weight;
        return r->method == RESIZE_NEAREST ? 1 : 2;
    }
    const float a = -0.75f, position = source_position(r, axis, index), whole = floorf(position);
    for (int i = 0; i < 4; i++) {
        float d = fabsf(position - whole - (float)(i - 1));
        at[i] = cr_clamp(cr_truncate(whole + (float)(i - 1)), 0, r->in.size[axis] - 1);
        weights[i] = d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((a * d - 5 * a) * d + 8 * a) * d - 4 * a;
    }
    return 4;
}

static cr_status resize_reference(cr_call *call)
{
    cr_resizing r;
    CR_TRY(cr_read_resizing(call, &r));
    r.out = cr_map_of(call->out[0], cr_channels_last(call->attributes));
    int64_t rows[4], columns[4];
    float row_weights[4], column_weights[4];
    for (int64_t y = 0; y < r.out.size[0]; y++) {
        int taps = source_weights(&r, 0, y, rows, row_weights);
        for (int64_t x = 0; x < r.out.size[1]; x++) {
            source_weights(&r, 1, x, columns, column_weights);
            for (int64_t n = 0; n < r.out.batch; n++) {
                for (int64_t c = 0; c < r.out.channels; c++) {
                    float sum = 0;
                    for (int i = 0; i < taps; i++)
                        for (int j = 0; j < taps; j++)
                            sum += row_weights[i] * column_weights[j] * *cr_map_at(&r.in, n, c, rows[i], columns[j]);
                    *cr_map_at(&r.out, n, c, y, x) = sum;
                }
            }
        }
    }
    return CORACLE_OK;
}

static void nearest_rows(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const cr_resizing *r = context;
    for (int64_t row = first; row < end; row++) {
        int64_t n = row / r->out.size[0], y = row % r->out.size[0];
        r->kernels->pick_pixels(cr_map_at(&r->out, n, 0, y, 0), r->out.stride[1],
                                cr_map_at(&r->in, n, 0, source_tap(r, 0, y).low, 0), r->in.stride[1], r->columns,
                                r->out.size[1], r->out.channels);
    }
}

/* Each source row is widened once, and kept while the output rows between it and its neighbours are made. */
static void bilinear_rows(void *context, int64_t first, int64_t end, int thread)
{
    const cr_resizing *r = context;
    int64_t width = r->out.size[1], channels = r->out.channels;
    const float *held[2] = {NULL, NULL};
    for (int64_t row = first; row < end; row++) {
        int64_t n = row / r->out.size[0], y = row % r->out.size[0];
        cr_resize_tap tap = source_tap(r, 0, y);
        float *wide[2];
        for (int i = 0; i < 2; i++) {
            int64_t source = i ? tap.high : tap.low, slot = source % 2;
            const float *in = cr_map_at(&r->in, n, 0, source, 0);
            wide[i] = r->rows + (2 * (int64_t)thread + slot) * width * channels;
            if (held[slot] != in)
                r->kernels->blend_columns(wide[i], held[slot] = in, r->in.stride[1], r->columns, width, channels);
        }
        r->kernels->blend_rows(cr_map_at(&r->out, n, 0, y, 0), r->out.stride[1], wide[0], wide[1], tap.weight, width,
                               channels);
    }
}

/* Channel-first planes are one-channel images. */
static void split_planes(cr_feature_map *map)
{
    map->batch *= map->channels;
    map->batch_stride = map->channel_stride;
    map->channels = 1;
}

static cr_status resize_optimized(cr_call *call)
{
    cr_resizing r;
    CR_TRY(cr_read_resizing(call, &r));
    r.out = cr_map_of(call->out[0], cr_channels_last(call->attributes));
    r.kernels = call->context->kernels;
    if (!cr_channels_last(call->attributes)) {
        split_planes(&r.in);
        split_planes(&r.out);
    }
    int64_t width = r.out.size[1], table = width * (int64_t)sizeof(cr_resize_tap);
    int64_t rows = r.method == RESIZE_NEAREST ? 0 : 2 * width * r.out.channels * cr_team_size(call->context->team);
    CR_TRY(cr_scratch(call, table + rows * (int64_t)sizeof(float), 1, &r.columns));
    r.rows = (float *)((cr_resize_tap *)r.columns + width);
    for (int64_t x = 0; x < width; x++) {
        if (r.method == RESIZE_NEAREST)
            ((ptrdiff_t *)r.columns)[x] = source_tap(&r, 1, x).low;
        else
            ((cr_resize_tap *)r.columns)[x] = source_tap(&r, 1, x);
    }
    cr_parallel(call, r.out.batch * r.out.size[0], width * (r.out.channels / 2 + 1),
                r.method == RESIZE_NEAREST ? nearest_rows : bilinear_rows, &r);
    return CORACLE_OK;
}

#define RESIZE(op, method, optimized_version)                                                                          \
    const cr_op cr_op_##op = {                                                                                         \
        .name = #op,                                                                                                   \
        .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},                                                               \
                   {"out_size", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true},                          \
                   {"size_tensor", .type = CR_ANY_TYPE, .optional = true, .list = true, .sizes_output = true},         \
                   {"scale", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},      \
        .outputs = 1,                                                                                                  \
        .any_pitch = true,                                                                                             \
        .infer = resize_infer,                                                                                         \
        .reference = resize_reference,                                                                                 \
        .optimized = optimized_version,                                                                                \
        .rule = &(const resize_method){method},                                                                        \
    }

RESIZE(nearest_interp, RESIZE_NEAREST, resize_optimized);
RESIZE(bilinear_interp, RESIZE_BILINEAR, resize_optimized);
RESIZE(bicubic_interp, RESIZE_BICUBIC, resize_reference);
