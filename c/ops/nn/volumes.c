/* 3-D convolution and pooling, through their 2-D forms, which see the frames of a volume as a batch of images.
 *
 * The volume is made channels-last, [batch, depth, height, width, channels], so that each frame is one block of memory;
 * the layout pass cancels the transposes between neighbouring layers.
 *
 *   conv3d            For each tap along the depth, the frames under it are picked and convolved. The results are
 * added. conv3d_transpose  For each tap, all frames are convolved. The results are added into their places. pool3d Each
 * frame is pooled. Then the depth is, as the height of a map whose width is a whole frame. */
#include "ops/expansion.h"
#include "ops/nn/window.h"

static const cr_perm volume_to_channels_last = {5, {0, 2, 3, 4, 1}}, volume_to_channels_first = {5, {0, 4, 1, 2, 3}};

static cr_value *channels_last_volume(cr_expansion *e)
{
    return cr_channels_last(e->attributes) ? e->in[0] : cr_emit_transpose(e, e->in[0], volume_to_channels_last);
}

static cr_status yield_volume(cr_expansion *e, cr_value *volume)
{
    return cr_yield(e,
                    cr_channels_last(e->attributes) ? volume : cr_emit_transpose(e, volume, volume_to_channels_first));
}

/* It is declared here, since trying its shape rule would take one free size over another for a fixed size. */
static cr_value *emit_unflatten(cr_expansion *e, cr_value *x, cr_value *like, int64_t axis)
{
    const cr_shape *source = &e->in[e->node->input_count > 1 ? 1 : 0]->shape; /* the filter, if there is one */
    const int channel_axis = e->node->input_count > 1 ? 0 : cr_channels_last(e->attributes) ? 4 : 1;
    cr_value *volume = cr_with_int(e, CR_EMIT(e, unflatten_like, x, like), "axis", axis);
    volume->dtype = CORACLE_FLOAT32;
    volume->shape = CR_SHAPE(-1, -1, -1, -1, source->rank == 5 ? source->dims[channel_axis] : -1);
    return volume;
}

/* The attributes that have an entry for each of the three axes, or for paddings perhaps two. */
static const char *const volume_lists[] = {"strides", "dilations", "paddings", "output_padding"};

static cr_status require_three_axes(cr_expansion *e)
{
    for (size_t i = 0; i < CR_COUNT(volume_lists); i++) {
        const int64_t count = cr_attributes_list(e->attributes, volume_lists[i])->count;
        CR_REFUSE_UNLESS(e, count == 0 || count == 3 || (count == 6 && cr_equal(volume_lists[i], "paddings")),
                         "%s needs an entry for each of three axes", volume_lists[i]);
    }
    return CORACLE_OK;
}

typedef enum { WITHIN_FRAMES, ALONG_DEPTH } volume_part;

/* Gives a 2-D operator its part of the window. The depth is taken as a height, beside a width that stays as it is. */
static cr_value *with_window(cr_expansion *e, cr_value *value, volume_part part)
{
    cr_with_text(e, cr_with_own_attributes(e, value), "data_format", "NHWC");
    for (size_t i = 0; i < CR_COUNT(volume_lists); i++) {
        const cr_attribute *list = cr_attributes_list(e->attributes, volume_lists[i]);
        const int64_t per_axis = list->count / 3, neutral = strstr(volume_lists[i], "padding") ? 0 : 1;
        int64_t items[4];
        for (int64_t j = 0; j < 2 * per_axis; j++)
            items[j] = part == WITHIN_FRAMES ? list->ints[per_axis + j] : j < per_axis ? list->ints[j] : neutral;
        cr_with_ints(e, value, volume_lists[i], items, 2 * per_axis);
    }
    return value;
}

static cr_status count_depth_taps(cr_expansion *e, int64_t *taps)
{
    enum { MOST_TAPS = 256 };
    *taps = e->in[1]->shape.rank == 5 ? e->in[1]->shape.dims[2] : 0;
    CR_REFUSE_UNLESS(e, *taps >= 1 && *taps <= MOST_TAPS, "the filter needs a declared depth from 1 to %d", MOST_TAPS);
    return require_three_axes(e);
}

static cr_value *filter_of_tap(cr_expansion *e, int64_t tap, int64_t taps)
{
    return taps == 1 ? cr_emit_flatten(e, e->in[1], 2, 3) : cr_emit_item(e, e->in[1], 2, tap);
}

/* Whether the window neither strides nor pads along the depth. */
static bool keeps_frames(const cr_expansion *e)
{
    const cr_attribute *paddings = cr_attributes_list(e->attributes, "paddings");
    const bool pads = paddings->count > 0 && (paddings->ints[0] != 0 || paddings->ints[paddings->count / 6] != 0);
    return !pads && cr_attributes_int(e->attributes, "strides", 1) == 1;
}

static cr_status expand_conv3d(cr_expansion *e)
{
    int64_t taps;
    CR_TRY(count_depth_taps(e, &taps));
    cr_value *volume = channels_last_volume(e), *sum = NULL;
    for (int64_t tap = 0; tap < taps; tap++) {
        cr_value *frames = taps == 1 && keeps_frames(e) ? cr_emit_flatten(e, volume, 0, 1) : NULL;
        if (!frames) {
            frames = with_window(e, CR_EMIT(e, pick_frames, volume), ALONG_DEPTH);
            cr_with_int(e, cr_with_int(e, frames, "taps", taps), "tap", tap);
        }
        cr_value *term = with_window(e, CR_EMIT(e, conv2d, frames, filter_of_tap(e, tap, taps)), WITHIN_FRAMES);
        sum = sum ? CR_EMIT(e, add, term, sum) : term;
    }
    if (e->node->input_count > 2 && e->in[2])
        sum = CR_EMIT(e, add, sum, e->in[2]);
    return yield_volume(e, emit_unflatten(e, sum, volume, 0));
}

static cr_status expand_conv3d_transpose(cr_expansion *e)
{
    int64_t taps;
    CR_TRY(count_depth_taps(e, &taps));
    const cr_attribute *size = cr_attributes_list(e->attributes, "output_size");
    CR_REFUSE_UNLESS(e, size->count == 0 || size->count == 3, "output_size needs three entries");
    cr_value *volume = channels_last_volume(e), *frames = cr_emit_flatten(e, volume, 0, 1);
    cr_value *frame_size = size->count ? CR_INTS(e, size->ints[1], size->ints[2]) : NULL;
    cr_value **terms = CR_NEW(&e->graph->arena, cr_value *, 1 + taps);
    terms[0] = volume;
    for (int64_t tap = 0; tap < taps; tap++)
        terms[1 + tap] = with_window(e, CR_EMIT(e, conv2d_transpose, frames, filter_of_tap(e, tap, taps), frame_size),
                                     WITHIN_FRAMES);
    return yield_volume(e, with_window(e, cr_emit(e, &cr_op_place_frames, terms, 1 + (int)taps), ALONG_DEPTH));
}

static cr_status expand_pool3d(cr_expansion *e)
{
    CR_TRY(require_three_axes(e));
    const cr_attribute *given = cr_attributes_list(e->attributes, "kernel_size");
    const bool global = cr_attributes_int(e->attributes, "global_pooling", 0);
    CR_REFUSE_UNLESS(e, global || given->count == 3, "kernel_size needs three entries");
    const int64_t *kernel = global ? (const int64_t[]){1, 1, 1} : given->ints;
    const bool adaptive = global || cr_attributes_int(e->attributes, "adaptive", 0);

    cr_value *volume = channels_last_volume(e), *frames = cr_emit_flatten(e, volume, 0, 1);
    frames = with_window(e, CR_EMIT(e, pool2d, frames, CR_INTS(e, kernel[1], kernel[2])), WITHIN_FRAMES);
    volume = emit_unflatten(e, frames, volume, 0);
    if (!adaptive && kernel[0] == 1 && keeps_frames(e))
        return yield_volume(e, volume);
    const int64_t width = adaptive ? cr_size_mul(kernel[1], kernel[2]) : 1;
    cr_value *pooled = CR_EMIT(e, pool2d, cr_emit_flatten(e, volume, 2, 3), CR_INTS(e, kernel[0], width));
    return yield_volume(e, emit_unflatten(e, with_window(e, pooled, ALONG_DEPTH), volume, 2));
}

static cr_status expand_depthwise_conv2d_bias(cr_expansion *e)
{
    cr_value *out = cr_with_own_attributes(e, CR_EMIT(e, depthwise_conv2d, e->in[0], e->in[1])), *bias = e->in[2];
    if (bias && !cr_channels_last(e->attributes))
        bias = CR_EMIT(e, reshape, bias, CR_INTS(e, -1, 1, 1));
    return cr_yield(e, bias ? CR_EMIT(e, add, out, bias) : out);
}

/* ---- Moving frames ---- */

/* Splits an axis in two, of which the first has the size that `like` has there. */
static cr_status unflatten_like_infer(cr_call *call)
{
    cr_shape shape = call->in[0]->shape;
    const int64_t axis = cr_int(call, "axis", 0), *like = call->in[1]->shape.dims + axis;
    shape.dims[axis] = like[0] > 0 ? shape.dims[axis] / like[0] : like[1];
    cr_shape_insert(&shape, (int)axis, like[0]);
    CR_REQUIRE(call, cr_shape_product(&shape, 0, shape.rank) == call->in[0]->count,
               "the frames do not fill the volume");
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

static cr_status read_picking(const cr_call *call, cr_window *window, int64_t *depth)
{
    int64_t size[2];
    CR_TRY(cr_window_read(call, (const int64_t[]){cr_int(call, "taps", 1), 1}, window));
    CR_TRY(cr_window_place(call, window, (const int64_t[]){call->in[0]->shape.dims[1], 1}, false, size));
    *depth = size[0];
    return CORACLE_OK;
}

static cr_status pick_frames_infer(cr_call *call)
{
    const int64_t *in = call->in[0]->shape.dims;
    cr_window window;
    int64_t depth;
    CR_TRY(read_picking(call, &window, &depth));
    return cr_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(cr_size_mul(in[0], depth), in[2], in[3], in[4]));
}

typedef struct {
    const cr_call *call;
    cr_window window;
    int64_t in_depth, out_depth, frame_floats;
} frames_job;

static void pick_some_frames(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const frames_job *job = context;
    const int64_t offset = cr_int(job->call, "tap", 0) * job->window.dilation[0] - job->window.before[0];
    const size_t bytes = (size_t)job->frame_floats * sizeof(float);
    for (int64_t frame = first; frame < end; frame++) {
        const int64_t n = frame / job->out_depth, source = frame % job->out_depth * job->window.stride[0] + offset;
        float *out = (float *)job->call->out[0]->data + frame * job->frame_floats;
        if (source >= 0 && source < job->in_depth)
            memcpy(out, (const float *)job->call->in[0]->data + (n * job->in_depth + source) * job->frame_floats,
                   bytes);
        else
            memset(out, 0, bytes);
    }
}

static cr_status pick_frames_reference(cr_call *call)
{
    const cr_shape *in = &call->in[0]->shape;
    frames_job job = {call, .in_depth = in->dims[1], .frame_floats = cr_shape_product(in, 2, 5)};
    CR_TRY(read_picking(call, &job.window, &job.out_depth));
    cr_parallel(call, call->out[0]->shape.dims[0], job.frame_floats / 2, pick_some_frames, &job);
    return CORACLE_OK;
}

/* The inputs are the volume, and what each tap made of its frames. */
static cr_status read_placing(const cr_call *call, frames_job *job)
{
    *job = (frames_job){call, .in_depth = call->in[0]->shape.dims[1],
                        .frame_floats = cr_shape_product(&call->in[1]->shape, 1, 4)};
    const int64_t wanted = cr_int(call, "output_size", 0),
                  extra[] = {wanted ? 0 : cr_int(call, "output_padding", 0), 0};
    int64_t size[2];
    CR_TRY(cr_window_read(call, (const int64_t[]){call->in_count - 1, 1}, &job->window));
    CR_TRY(cr_window_place_transposed(call, &job->window, (const int64_t[]){job->in_depth, 1}, extra, size));
    CR_REQUIRE(call, wanted == 0 || (wanted >= size[0] && wanted < size[0] + job->window.stride[0]),
               "output_size must be from %" PRId64 " to less than a stride more", size[0]);
    job->out_depth = wanted ? wanted : size[0];
    return CORACLE_OK;
}

static cr_status place_frames_infer(cr_call *call)
{
    const int64_t *frames = call->in[1]->shape.dims;
    frames_job job;
    CR_TRY(read_placing(call, &job));
    return cr_output(call, 0, CORACLE_FLOAT32,
                     &CR_SHAPE(call->in[0]->shape.dims[0], job.out_depth, frames[1], frames[2], frames[3]));
}

static void place_some_frames(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const frames_job *job = context;
    const cr_call *call = job->call;
    const int64_t stride = job->window.stride[0];
    for (int64_t frame = first; frame < end; frame++) {
        float *out = memset((float *)call->out[0]->data + frame * job->frame_floats, 0,
                            (size_t)job->frame_floats * sizeof(float));
        for (int tap = 0; tap < call->in_count - 1; tap++) {
            const int64_t reach = frame % job->out_depth + job->window.before[0] - tap * job->window.dilation[0];
            if (reach < 0 || reach % stride != 0 || reach / stride >= job->in_depth)
                continue;
            const int64_t source = frame / job->out_depth * job->in_depth + reach / stride;
            const float *term = (const float *)call->in[1 + tap]->data + source * job->frame_floats;
            if (call->context->kernels)
                call->context->kernels->arithmetic(CR_ADD, out, out, 1, term, 1, job->frame_floats);
            for (int64_t i = 0; !call->context->kernels && i < job->frame_floats; i++)
                out[i] += term[i];
        }
    }
}

static cr_status place_frames_reference(cr_call *call)
{
    frames_job job;
    CR_TRY(read_placing(call, &job));
    cr_parallel(call, call->out[0]->count / job.frame_floats, job.frame_floats, place_some_frames, &job);
    return CORACLE_OK;
}

const cr_op cr_op_conv3d = {
    .name = "conv3d",
    .inputs = {{"input", .type = CR_FLOAT32, .rank = 5}, {"filter", .type = CR_FLOAT32, .rank = 5}},
    .outputs = 1,
    .honours = CR_WINDOW "dilations groups " CR_DATA_FORMAT,
    .expand = expand_conv3d,
};

const cr_op cr_op_depthwise_conv3d_bias = {
    .name = "depthwise_conv3d_bias",
    .inputs = {{"input", .type = CR_FLOAT32, .rank = 5},
               {"filter", .type = CR_FLOAT32, .rank = 5},
               {"bias", .type = CR_FLOAT32, .optional = true}},
    .outputs = 1,
    .honours = CR_WINDOW "dilations groups " CR_DATA_FORMAT,
    .expand = expand_conv3d,
};

const cr_op cr_op_depthwise_conv2d_bias = {
    .name = "depthwise_conv2d_bias",
    .inputs = {{"input", .type = CR_FLOAT32, .rank = 4},
               {"filter", .type = CR_FLOAT32, .rank = 4},
               {"bias", .type = CR_FLOAT32, .optional = true}},
    .outputs = 1,
    .honours = CR_WINDOW "dilations groups " CR_DATA_FORMAT,
    .expand = expand_depthwise_conv2d_bias,
};

const cr_op cr_op_conv3d_transpose = {
    .name = "conv3d_transpose",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 5}, {"filter", .type = CR_FLOAT32, .rank = 5}},
    .outputs = 1,
    .honours = CR_WINDOW "dilations groups output_padding output_size " CR_DATA_FORMAT,
    .expand = expand_conv3d_transpose,
};

const cr_op cr_op_pool3d = {
    .name = "pool3d",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 5}},
    .outputs = 1,
    .honours = CR_WINDOW "kernel_size pooling_type=max|avg adaptive exclusive global_pooling ceil_mode " CR_DATA_FORMAT,
    .expand = expand_pool3d,
};

const cr_op cr_op_unflatten_like = {
    .name = "unflatten_like",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4}, {"like", .type = CR_FLOAT32, .rank = 5, .shape_only = true}},
    .outputs = 1,
    .view = true,
    .internal = true,
    .infer = unflatten_like_infer,
};

const cr_op cr_op_pick_frames = {
    .name = "pick_frames",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 5}},
    .outputs = 1,
    .honours = CR_WINDOW,
    .internal = true,
    .infer = pick_frames_infer,
    .reference = pick_frames_reference,
};

const cr_op cr_op_place_frames = {
    .name = "place_frames",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 5, .shape_only = true},
               {"terms", .type = CR_FLOAT32, .rank = 4, .list = true}},
    .outputs = 1,
    .honours = CR_WINDOW,
    .internal = true,
    .infer = place_frames_infer,
    .reference = place_frames_reference,
};
