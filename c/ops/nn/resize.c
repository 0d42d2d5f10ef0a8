/* Nearest, bilinear and bicubic resizing. Positions are computed in float32 as Paddle does, since nearest rounds them.
 */
#include "ops/geometry.h"

/* Inputs: x, the size as one tensor, the size as a list, the scale. The list wins, then the tensor, then the scale. */
static cr_status read_output_size(const cr_call *call, cr_resizing *r, float factors[2])
{
    const int listed = call->in[2] ? call->in_count - 3 : 0;
    const cr_tensor *size = listed == 1 ? call->in[2] : call->in[1], *scale = call->in[call->in_count - 1];
    const bool two_entries = listed == 2 ? call->in[3] != NULL : listed < 2 && (!size || size->count == 2);
    CR_REQUIRE(call, two_entries, "the size needs two entries");
    const bool has_scale = listed == 0 && scale && scale->count > 0;
    for (int i = 0; i < 2; i++) {
        factors[i] = has_scale ? (float)cr_get_real(scale, CR_MIN(i, scale->count - 1)) : 0;
        if (listed == 2)
            r->out.size[i] = cr_scalar_int(call->in[2 + i], 0);
        else if (size)
            r->out.size[i] = cr_get_int(size, i);
        else if (factors[i] > 0)
            r->out.size[i] = cr_truncate((float)r->in.size[i] * factors[i]);
        else
            r->out.size[i] = cr_int(call, i == 0 ? "out_h" : "out_w", -1);
        CR_REQUIRE(call, r->in.size[i] > 0 && r->out.size[i] > 0, "it cannot resize %" PRId64 " pixels to %" PRId64,
                   r->in.size[i], r->out.size[i]);
    }
    return CORACLE_OK;
}

/* Input pixels from one output pixel to the next. */
static float resize_ratio(const cr_call *call, const cr_resizing *r, int axis, float factor)
{
    const int64_t in = r->in.size[axis], out = r->out.size[axis];
    if (r->in.size[0] == r->out.size[0] && r->in.size[1] == r->out.size[1])
        return 1;
    if (out == 1)
        return 0;
    if (r->align_corners)
        return (float)(in - 1) / (float)(out - 1);
    return factor > 0 && !cr_flag(call, "ratio_from_sizes", false) ? 1 / factor : (float)in / (float)out;
}

cr_status cr_read_resizing(const cr_call *call, cr_resizing *r)
{
    *r = (cr_resizing){.in = cr_map_of(call->in[0], cr_channels_last(call->attributes)),
                       .method = *(const resize_method *)call->node->op->rule,
                       .align_corners = cr_flag(call, "align_corners", true)};
    const bool centres_pixels =
        r->method == RESIZE_BICUBIC || (r->method == RESIZE_BILINEAR && cr_int(call, "align_mode", 1) == 0);
    r->half_pixel = centres_pixels && !r->align_corners;
    float factors[2];
    CR_TRY(read_output_size(call, r, factors));
    for (int i = 0; i < 2; i++)
        r->ratio[i] = resize_ratio(call, r, i, factors[i]);
    return CORACLE_OK;
}

static float source_position(const cr_resizing *r, int axis, int64_t index)
{
    return r->half_pixel ? (float)(r->ratio[axis] * ((double)index + 0.5) - 0.5) : r->ratio[axis] * (float)index;
}

static cr_resize_tap source_tap(const cr_resizing *r, int axis, int64_t index)
{
    const float position = fmaxf(source_position(r, axis, index), 0);
    const double rounding = r->method == RESIZE_NEAREST && r->align_corners ? 0.5 : 0;
    const int64_t last = r->in.size[axis] - 1, low = cr_clamp(cr_truncate(position + rounding), 0, last);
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
        const cr_resize_tap tap = source_tap(r, axis, index);
        const bool nearest = r->method == RESIZE_NEAREST;
        at[0] = tap.low;
        at[1] = tap.high;
        weights[0] = nearest ? 1 : 1 - tap.weight;
        weights[1] = tap.weight;
        return nearest ? 1 : 2;
    }
    const float a = -0.75f, position = source_position(r, axis, index), below = floorf(position);
    for (int i = 0; i < 4; i++) {
        float d = fabsf(position - below - (float)(i - 1));
        at[i] = cr_clamp(cr_truncate(below + (float)(i - 1)), 0, r->in.size[axis] - 1);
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

typedef struct {
    cr_resizing resizing;
    const cr_kernels *kernels;
    cr_range rows;       /* of each image */
    ptrdiff_t *columns;  /* nearest: the source of each output column */
    cr_resize_tap *taps; /* bilinear: the same, */
    float *wide_rows;    /* and two source rows at the output's width for each thread */
} resize_job;

static void nearest_rows(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const resize_job *job = context;
    const cr_resizing *r = &job->resizing;
    const int64_t height = job->rows.end - job->rows.first;
    for (int64_t row = first; row < end; row++) {
        const int64_t n = row / height, y = job->rows.first + row % height;
        job->kernels->pick_pixels(cr_map_at(&r->out, n, 0, y, 0), r->out.stride[1],
                                  cr_map_at(&r->in, n, 0, source_tap(r, 0, y).low, 0), r->in.stride[1], job->columns,
                                  r->out.size[1], r->out.channels);
    }
}

/* Each source row is widened once, and kept while the output rows between it and its neighbours are made. */
static void bilinear_rows(void *context, int64_t first, int64_t end, int thread)
{
    const resize_job *job = context;
    const cr_resizing *r = &job->resizing;
    const int64_t height = job->rows.end - job->rows.first, width = r->out.size[1], channels = r->out.channels;
    const float *widened[2] = {NULL, NULL}; /* the even and the odd source row that the thread has */
    for (int64_t row = first; row < end; row++) {
        const int64_t n = row / height, y = job->rows.first + row % height;
        const cr_resize_tap tap = source_tap(r, 0, y);
        const int64_t sources[] = {tap.low, tap.high};
        float *wide[2];
        for (int i = 0; i < 2; i++) {
            const int64_t parity = sources[i] % 2;
            const float *in = cr_map_at(&r->in, n, 0, sources[i], 0);
            wide[i] = job->wide_rows + (2 * (int64_t)thread + parity) * width * channels;
            if (widened[parity] != in)
                job->kernels->blend_columns(wide[i], in, r->in.stride[1], job->taps, width, channels);
            widened[parity] = in;
        }
        job->kernels->blend_rows(cr_map_at(&r->out, n, 0, y, 0), r->out.stride[1], wide[0], wide[1], tap.weight, width,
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

static cr_status prepare_nearest(cr_call *call, resize_job *job)
{
    const int64_t width = job->resizing.out.size[1];
    CR_TRY(cr_scratch(call, width, sizeof *job->columns, &job->columns));
    for (int64_t x = 0; x < width; x++)
        job->columns[x] = source_tap(&job->resizing, 1, x).low;
    return CORACLE_OK;
}

static cr_status prepare_bilinear(cr_call *call, resize_job *job)
{
    const int64_t width = job->resizing.out.size[1];
    const int64_t row_bytes = width * job->resizing.out.channels * (int64_t)sizeof(float);
    const int64_t all_rows = cr_size_mul(row_bytes, 2 * (int64_t)cr_team_size(call->context->team));
    CR_TRY(cr_scratch(call, cr_size_add(width * (int64_t)sizeof *job->taps, all_rows), 1, &job->taps));
    job->wide_rows = (float *)(job->taps + width);
    for (int64_t x = 0; x < width; x++)
        job->taps[x] = source_tap(&job->resizing, 1, x);
    return CORACLE_OK;
}

static cr_status resize_optimized(cr_call *call)
{
    resize_job job = {.kernels = call->context->kernels};
    cr_resizing *r = &job.resizing;
    CR_TRY(cr_read_resizing(call, r));
    r->out = cr_map_of(call->out[0], cr_channels_last(call->attributes));
    if (!cr_channels_last(call->attributes)) {
        split_planes(&r->in);
        split_planes(&r->out);
    }
    const bool nearest = r->method == RESIZE_NEAREST;
    CR_TRY(nearest ? prepare_nearest(call, &job) : prepare_bilinear(call, &job));
    job.rows = cr_rows_to_make(call, r->out.size[0]);
    const int64_t row_cycles = r->out.size[1] * (r->out.channels / 2 + 1);
    cr_parallel(call, r->out.batch * (job.rows.end - job.rows.first), row_cycles,
                nearest ? nearest_rows : bilinear_rows, &job);
    return CORACLE_OK;
}

static int64_t resize_row_unit(const cr_call *call)
{
    return cr_channels_last(call->attributes) && !cr_is(call->node, &cr_op_bicubic_interp) ? 1 : 0;
}

static cr_range resize_rows_read(const cr_call *call, int input, cr_range output_rows)
{
    cr_resizing r;
    if (input != 0 || cr_read_resizing(call, &r) != CORACLE_OK)
        return CR_ALL_ROWS;
    const cr_resize_tap top = source_tap(&r, 0, output_rows.first), bottom = source_tap(&r, 0, output_rows.end - 1);
    return (cr_range){top.low, (r.method == RESIZE_NEAREST ? bottom.low : bottom.high) + 1};
}

#define RESIZE(op, method, optimized_version, attributes, ...)                                                         \
    const cr_op cr_op_##op = {                                                                                         \
        .name = #op,                                                                                                   \
        .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},                                                               \
                   {"out_size", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true},                          \
                   {"size_tensor", .type = CR_ANY_TYPE, .optional = true, .list = true, .sizes_output = true},         \
                   {"scale", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},      \
        .outputs = 1,                                                                                                  \
        .honours = attributes " out_h out_w align_corners " CR_DATA_FORMAT,                                            \
        .any_pitch = true,                                                                                             \
        .infer = resize_infer,                                                                                         \
        .reference = resize_reference,                                                                                 \
        .optimized = optimized_version,                                                                                \
        .spatial = {resize_row_unit, resize_rows_read},                                                                \
        .rule = &(const resize_method){method},                                                                        \
        __VA_ARGS__,                                                                                                   \
    }

RESIZE(nearest_interp, RESIZE_NEAREST, resize_optimized, "interp_method=nearest out_d", .ignores = "align_mode",
       .for_volumes = &cr_op_nearest_interp_3d);
RESIZE(bilinear_interp, RESIZE_BILINEAR, resize_optimized, "interp_method=bilinear align_mode", .ignores = "out_d");
RESIZE(bicubic_interp, RESIZE_BICUBIC, resize_reference, "interp_method=bicubic", .ignores = "out_d align_mode");
