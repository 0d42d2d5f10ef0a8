/* Permuting axes: transpose, and the shuffles of pixels and channels. */
#include "ops/geometry.h"

/* The input as seen through `perm`. With `broadcast`, which the layout pass sets, it first gains leading axes. */
cr_status cr_read_transpose(const cr_call *call, cr_shape *shape, cr_view *view)
{
    cr_tensor x = *call->in[0];
    cr_ints perm;
    CR_TRY(cr_ints_named(call, "perm", &perm));
    while (x.shape.rank < CR_MIN(perm.count, CR_MAX_RANK) && cr_flag(call, "broadcast", false))
        cr_shape_insert(&x.shape, 0, 1);
    CR_REQUIRE(call, perm.count == x.shape.rank, "perm has %d axes", perm.count);
    cr_view own = cr_view_of(&x);
    bool seen[CR_MAX_RANK] = {false};
    *shape = x.shape;
    *view = (cr_view){0};
    for (int i = 0, axis; i < perm.count; i++) {
        CR_TRY(cr_axis(call, perm.items[i], x.shape.rank, &axis));
        CR_REQUIRE(call, !seen[axis], "perm repeats axis %d", axis);
        seen[axis] = true;
        shape->dims[i] = x.shape.dims[axis];
        view->strides[i] = own.strides[axis];
    }
    return CORACLE_OK;
}

static cr_status transpose_infer(cr_call *call)
{
    cr_shape shape;
    cr_view view;
    CR_TRY(cr_read_transpose(call, &shape, &view));
    return cr_output(call, 0, call->in[0]->dtype, &shape);
}

static cr_status transpose_reference(cr_call *call)
{
    cr_shape shape;
    cr_view view;
    CR_TRY(cr_read_transpose(call, &shape, &view));
    cr_gather_view(call->out[0], call->in[0], &view);
    return CORACLE_OK;
}

typedef struct {
    const cr_call *call;
    cr_shape outer; /* the axes other than the two that trade places */
    cr_view to, from;
    int64_t rows, columns, in_pitch, out_pitch, bands;
} transpose_job;

enum { TRANSPOSE_BAND = 128 };

static void transpose_bands(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const transpose_job *job = context;
    for (int64_t task = first; task < end; task++) {
        int64_t matrix = task / job->bands, row = task % job->bands * TRANSPOSE_BAND;
        float *out = (float *)job->call->out[0]->data + cr_view_locate(&job->to, &job->outer, matrix);
        const float *in = (const float *)job->call->in[0]->data + cr_view_locate(&job->from, &job->outer, matrix);
        job->call->context->kernels->transpose(out + row, job->out_pitch, in + row * job->in_pitch, job->in_pitch,
                                               CR_MIN(job->rows - row, TRANSPOSE_BAND), job->columns);
    }
}

static cr_status transpose_optimized(cr_call *call)
{
    cr_shape shape;
    cr_view views[2] = {cr_view_of(call->out[0])};
    CR_TRY(cr_read_transpose(call, &shape, &views[1]));
    cr_walk walk = cr_walk_begin(&shape, views, 2);
    transpose_job job = {.call = call,
                         .rows = walk.length,
                         .in_pitch = walk.stride[1],
                         .bands = cr_ceil_div(walk.length, TRANSPOSE_BAND)};
    for (int axis = 0; axis < walk.outer_rank; axis++) {
        if (walk.outer_strides[axis][1] == 1) {
            job.columns = walk.extent[axis];
            job.out_pitch = walk.outer_strides[axis][0];
        } else {
            job.to.strides[job.outer.rank] = walk.outer_strides[axis][0];
            job.from.strides[job.outer.rank] = walk.outer_strides[axis][1];
            job.outer.dims[job.outer.rank++] = walk.extent[axis];
        }
    }
    if (job.columns == 0 || call->in[0]->dtype != CORACLE_FLOAT32 || walk.stride[0] != 1)
        return transpose_reference(call);
    cr_parallel(call, walk.rows_left / job.columns * job.bands, CR_MIN(job.rows, TRANSPOSE_BAND) * job.columns,
                transpose_bands, &job);
    return CORACLE_OK;
}

/* The three shuffles are each a transpose of the input split into more axes. */
typedef struct {
    cr_shape split, out;
    const char *order;
} shuffle;

static cr_status read_shuffle(const cr_call *call, shuffle *s)
{
    const char *factor_name = cr_is(call->node, &cr_op_pixel_shuffle)     ? "upscale_factor"
                              : cr_is(call->node, &cr_op_pixel_unshuffle) ? "downscale_factor"
                                                                          : "groups";
    const int64_t *dims = call->in[0]->shape.dims, n = dims[0], f = cr_int(call, factor_name, 1);
    bool last = cr_channels_last(call->attributes);
    int64_t c = dims[last ? 3 : 1], h = dims[last ? 1 : 2], w = dims[last ? 2 : 3];
    CR_REQUIRE(call, f >= 1 && f < 1 << 10, "%s must be from 1 to 1023", factor_name);
    if (cr_is(call->node, &cr_op_pixel_shuffle)) {
        c /= f * f;
        *s = last ? (shuffle){CR_SHAPE(n, h, w, c, f, f), CR_SHAPE(n, h * f, w * f, c), "014253"}
                  : (shuffle){CR_SHAPE(n, c, f, f, h, w), CR_SHAPE(n, c, h * f, w * f), "014253"};
    } else if (cr_is(call->node, &cr_op_pixel_unshuffle)) {
        h /= f, w /= f;
        *s = last ? (shuffle){CR_SHAPE(n, h, f, w, f, c), CR_SHAPE(n, h, w, c * f * f), "013524"}
                  : (shuffle){CR_SHAPE(n, c, h, f, w, f), CR_SHAPE(n, c * f * f, h, w), "013524"};
    } else {
        *s = last ? (shuffle){CR_SHAPE(n, h, w, f, c / f), call->in[0]->shape, "01243"}
                  : (shuffle){CR_SHAPE(n, f, c / f, h, w), call->in[0]->shape, "02134"};
    }
    CR_REQUIRE(call, cr_shape_product(&s->split, 0, s->split.rank) == call->in[0]->count,
               "%s does not divide the input", factor_name);
    return CORACLE_OK;
}

static cr_status shuffle_infer(cr_call *call)
{
    shuffle s;
    CR_TRY(read_shuffle(call, &s));
    return cr_output(call, 0, call->in[0]->dtype, &s.out);
}

static cr_status shuffle_reference(cr_call *call)
{
    shuffle s;
    CR_TRY(read_shuffle(call, &s));
    cr_shape shape = s.split;
    cr_view own = cr_view_dense(&s.split), from = {0};
    for (int i = 0; i < shape.rank; i++) {
        shape.dims[i] = s.split.dims[s.order[i] - '0'];
        from.strides[i] = own.strides[s.order[i] - '0'];
    }
    cr_view to = cr_view_dense(&shape);
    cr_copy_view(call->out[0], &to, call->in[0], &from, &shape);
    return CORACLE_OK;
}

const cr_op cr_op_transpose = {
    .name = "transpose",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX}},
    .outputs = 1,
    .honours = "perm",
    .infer = transpose_infer,
    .reference = transpose_reference,
    .optimized = transpose_optimized,
};

const cr_op cr_op_pixel_shuffle = {
    .name = "pixel_shuffle",
    .inputs = {{"x", .type = CR_ANY_TYPE, .rank = 4}},
    .outputs = 1,
    .honours = "upscale_factor " CR_DATA_FORMAT,
    .infer = shuffle_infer,
    .reference = shuffle_reference,
};

const cr_op cr_op_pixel_unshuffle = {
    .name = "pixel_unshuffle",
    .inputs = {{"x", .type = CR_ANY_TYPE, .rank = 4}},
    .outputs = 1,
    .honours = "downscale_factor " CR_DATA_FORMAT,
    .infer = shuffle_infer,
    .reference = shuffle_reference,
};

const cr_op cr_op_channel_shuffle = {
    .name = "channel_shuffle",
    .inputs = {{"x", .type = CR_ANY_TYPE, .rank = 4}},
    .outputs = 1,
    .honours = "groups " CR_DATA_FORMAT,
    .infer = shuffle_infer,
    .reference = shuffle_reference,
};
