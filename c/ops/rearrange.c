/* Operators that move whole tensors' elements about: transposing, joining, splitting, repeating, padding. */
#include "ops/rearrange.h"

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

static cr_status transpose_plain(cr_call *call)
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

static cr_status transpose_fast(cr_call *call)
{
    cr_shape shape;
    cr_view views[2] = {cr_view_of(call->out[0])};
    CR_TRY(cr_read_transpose(call, &shape, &views[1]));
    cr_walk walk = cr_walk_begin(&shape, views, 2);
    transpose_job job = {
        .call = call, .rows = walk.length, .in_pitch = walk.step[1], .bands = cr_ceil_div(walk.length, TRANSPOSE_BAND)};
    for (int axis = 0; axis < walk.outer_rank; axis++) {
        if (walk.stride[axis][1] == 1) {
            job.columns = walk.extent[axis];
            job.out_pitch = walk.stride[axis][0];
        } else {
            job.to.strides[job.outer.rank] = walk.stride[axis][0];
            job.from.strides[job.outer.rank] = walk.stride[axis][1];
            job.outer.dims[job.outer.rank++] = walk.extent[axis];
        }
    }
    if (job.columns == 0 || call->in[0]->dtype != CORACLE_FLOAT32 || walk.step[0] != 1)
        return transpose_plain(call);
    cr_parallel(call, walk.rows_left / job.columns * job.bands, CR_MIN(job.rows, TRANSPOSE_BAND) * job.columns,
                transpose_bands, &job);
    return CORACLE_OK;
}

cr_status cr_join_infer(cr_call *call, const cr_tensor *const *parts, int64_t count, int64_t axis, bool stacked)
{
    const cr_tensor *model = parts[0];
    for (int64_t i = 1; i < count && model->count == 0 && !stacked; i++)
        model = parts[i]->count > 0 ? parts[i] : model;
    cr_shape shape = model->shape;
    int along;
    CR_REQUIRE(call, shape.rank + stacked > 0 && shape.rank + stacked <= CR_MAX_RANK,
               "tensors of rank %d cannot be joined", shape.rank);
    CR_TRY(cr_axis(call, axis, shape.rank + stacked, &along));
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!stacked && parts[i]->count == 0 && parts[i]->shape.rank != shape.rank)
            continue;
        if (!stacked)
            total = cr_size_add(total, shape.dims[along] = parts[i]->shape.dims[along]);
        CR_REQUIRE(call, parts[i]->dtype == model->dtype, "the types differ");
        CR_REQUIRE(call, cr_shape_equal(&parts[i]->shape, &shape),
                   "the shapes %s and %s cannot be joined along axis %d", CR_SHOW(&model->shape),
                   CR_SHOW(&parts[i]->shape), along);
    }
    if (stacked)
        cr_shape_insert(&shape, along, count);
    else
        shape.dims[along] = total;
    return cr_output(call, 0, model->dtype, &shape);
}

cr_status cr_join(cr_call *call, const cr_tensor *const *parts, int64_t count, int64_t axis, bool stacked)
{
    const cr_tensor *out = call->out[0];
    int along;
    CR_TRY(cr_axis(call, axis, out->shape.rank, &along));
    cr_view to = cr_view_of(out);
    int64_t step = to.strides[along];
    for (int i = along; stacked && i + 1 < out->shape.rank; i++)
        to.strides[i] = to.strides[i + 1];
    for (int64_t i = 0; i < count; i++) {
        if (parts[i]->count == 0)
            continue;
        cr_view from = cr_view_of(parts[i]);
        if (parts[i]->data != (char *)out->data + to.offset * cr_dtype_size(out->dtype))
            cr_copy_view(out, &to, parts[i], &from, &parts[i]->shape);
        to.offset += step * (stacked ? 1 : parts[i]->shape.dims[along]);
    }
    return CORACLE_OK;
}

static cr_status concat_infer(cr_call *call)
{
    return cr_join_infer(call, call->in, call->in_count - 1, cr_scalar_int(call->in[call->in_count - 1], 0), false);
}

static cr_status concat_run(cr_call *call)
{
    return cr_join(call, call->in, call->in_count - 1, cr_scalar_int(call->in[call->in_count - 1], 0), false);
}

static cr_status stack_infer(cr_call *call)
{
    return cr_join_infer(call, call->in, call->in_count, cr_int(call, "axis", 0), true);
}

static cr_status stack_plain(cr_call *call)
{
    return cr_join(call, call->in, call->in_count, cr_int(call, "axis", 0), true);
}

/* Joins a list of sizes that was given as a tensor for each. */
static cr_status int_list_infer(cr_call *call)
{
    int64_t count = 0;
    for (int i = 0; i < call->in_count; i++)
        count = cr_size_add(count, call->in[i]->count);
    return cr_output(call, 0, CORACLE_INT64, &CR_SHAPE(count));
}

static cr_status int_list_plain(cr_call *call)
{
    for (int64_t i = 0, next = 0; i < call->in_count; i++)
        for (int64_t j = 0; j < call->in[i]->count; j++)
            cr_convert_element(call->out[0], next++, call->in[i], j);
    return CORACLE_OK;
}

static cr_status split_axis(const cr_call *call, int *axis)
{
    CR_REQUIRE(call, call->in[0]->shape.rank > 0 && call->out_count > 0, "a scalar cannot be split");
    return cr_axis(call, cr_scalar_int(call->in[call->in_count - 1], 0), call->in[0]->shape.rank, axis);
}

/* Without sections the parts are equal, and one section of -1 takes what the others leave. */
static cr_status split_infer(cr_call *call)
{
    int axis;
    CR_TRY(split_axis(call, &axis));
    const cr_tensor *sections = call->in_count == 3 && call->in[1] && call->in[1]->count > 0 ? call->in[1] : NULL;
    CR_REQUIRE(call, !sections || sections->count == call->out_count, "it needs a section for each of %d outputs",
               call->out_count);
    int64_t extent = call->in[0]->shape.dims[axis], given = 0, total = 0;
    for (int i = 0; sections && i < call->out_count; i++)
        given = cr_size_add(given, CR_MAX(cr_get_int(sections, i), 0));
    for (int i = 0; i < call->out_count; i++) {
        cr_shape shape = call->in[0]->shape;
        int64_t section = sections ? cr_get_int(sections, i) : extent / call->out_count;
        total = cr_size_add(total, shape.dims[axis] = section == -1 ? extent - given : section);
        if (call->node->op->variant) { /* unbind */
            CR_REQUIRE(call, section == 1, "the axis must have one element for each of %d outputs", call->out_count);
            cr_shape_remove(&shape, axis);
        }
        CR_TRY(cr_output(call, i, call->in[0]->dtype, &shape));
    }
    CR_REQUIRE(call, total == extent, "the %d parts do not add up to %" PRId64, call->out_count, extent);
    return CORACLE_OK;
}

static cr_status split_plain(cr_call *call)
{
    int axis;
    CR_TRY(split_axis(call, &axis));
    cr_view from = cr_view_of(call->in[0]);
    cr_shape shape = call->in[0]->shape;
    for (int i = 0; i < call->out_count; i++) {
        shape.dims[axis] = call->node->op->variant ? 1 : call->out[i]->shape.dims[axis];
        cr_view to = cr_view_dense(&shape);
        cr_copy_view(call->out[i], &to, call->in[0], &from, &shape);
        from.offset += shape.dims[axis] * from.strides[axis];
    }
    return CORACLE_OK;
}

static cr_status expand_to(cr_call *call, cr_shape shape)
{
    const cr_shape *in = &call->in[0]->shape;
    CR_REQUIRE(call, shape.rank >= in->rank, "the shape %s has too few axes", CR_SHOW(&shape));
    for (int i = 0; i < in->rank; i++) {
        int64_t *extent = &shape.dims[shape.rank - in->rank + i];
        CR_REQUIRE(call, *extent == -1 || *extent == in->dims[i] || in->dims[i] == 1, "it does not broadcast to %s",
                   CR_SHOW(&shape));
        *extent = *extent == -1 ? in->dims[i] : *extent;
    }
    return cr_output(call, 0, call->in[0]->dtype, &shape);
}

static cr_status expand_infer(cr_call *call)
{
    if (call->in_count == 3 && call->in[1]) /* expand_as */
        return expand_to(call, call->in[1]->shape);
    cr_ints dims;
    cr_shape shape;
    CR_TRY(cr_ints_of(call, call->in[call->in_count - 1], &dims));
    CR_TRY(cr_shape_from(call, &dims, &shape));
    return expand_to(call, shape);
}

static cr_status broadcast_tensors_infer(cr_call *call)
{
    cr_shape shape = {0};
    CR_REQUIRE(call, call->out_count == call->in_count, "it needs an output for each input");
    for (int i = 0; i < call->in_count; i++)
        CR_REQUIRE(call, cr_shape_broadcast(&shape, &call->in[i]->shape, &shape), "the shapes do not broadcast");
    for (int i = 0; i < call->in_count; i++)
        CR_TRY(cr_output(call, i, call->in[i]->dtype, &shape));
    return CORACLE_OK;
}

static cr_status expand_plain(cr_call *call)
{
    for (int i = 0; i < call->out_count; i++) {
        cr_view view = cr_view_broadcast(call->in[i], &call->out[i]->shape);
        cr_gather_view(call->out[i], call->in[i], &view);
    }
    return CORACLE_OK;
}

static cr_status tile_infer(cr_call *call)
{
    cr_ints repeats;
    cr_shape shape = call->in[0]->shape;
    CR_TRY(cr_ints_of(call, call->in[1], &repeats));
    CR_REQUIRE(call, repeats.count <= CR_MAX_RANK, "the rank would be over the limit of %d", CR_MAX_RANK);
    while (shape.rank < repeats.count)
        cr_shape_insert(&shape, 0, 1);
    for (int i = 0; i < repeats.count; i++) {
        int64_t *extent = &shape.dims[shape.rank - repeats.count + i];
        CR_REQUIRE(call, repeats.items[i] >= 0, "a repeat count is negative");
        *extent = cr_size_mul(*extent, repeats.items[i]);
    }
    return cr_output(call, 0, call->in[0]->dtype, &shape);
}

/* Copies the input into the output's corner, then repeats what is there along one axis after another. */
static cr_status tile_plain(cr_call *call)
{
    const cr_tensor *out = call->out[0];
    cr_shape done = call->in[0]->shape;
    while (done.rank < out->shape.rank)
        cr_shape_insert(&done, 0, 1);
    cr_view corner = cr_view_of(out), from = cr_view_dense(&done);
    cr_copy_view(out, &corner, call->in[0], &from, &done);
    for (int axis = done.rank - 1; axis >= 0; axis--) {
        while (done.dims[axis] < out->shape.dims[axis]) {
            cr_shape part = done;
            part.dims[axis] = CR_MIN(done.dims[axis], out->shape.dims[axis] - done.dims[axis]);
            cr_view to = corner;
            to.offset = done.dims[axis] * corner.strides[axis];
            cr_copy_view(out, &to, out, &corner, &part);
            done.dims[axis] += part.dims[axis];
        }
    }
    return CORACLE_OK;
}

static cr_status flip_plain(cr_call *call)
{
    const cr_shape *shape = &call->in[0]->shape;
    cr_ints axes;
    CR_TRY(cr_ints_named(call, "axis", &axes));
    cr_view view = cr_view_of(call->in[0]);
    for (int i = 0, axis; i < axes.count; i++) {
        CR_TRY(cr_axis(call, axes.items[i], shape->rank, &axis));
        if (view.strides[axis] > 0) {
            view.offset += (shape->dims[axis] - 1) * view.strides[axis];
            view.strides[axis] *= -1;
        }
    }
    cr_gather_view(call->out[0], call->in[0], &view);
    return CORACLE_OK;
}

/* A shift cuts its axis in two pieces that trade places. Without axes, the tensor is rolled as a flat one. */
static cr_status roll_plain(cr_call *call)
{
    cr_ints shifts, axes;
    CR_TRY(cr_ints_of(call, call->in[1], &shifts));
    CR_TRY(cr_ints_named(call, "axis", &axes));
    CR_REQUIRE(call, shifts.count == CR_MAX(axes.count, 1), "it needs a shift for each axis");
    cr_shape shape = axes.count > 0 && call->in[0]->shape.rank > 0 ? call->in[0]->shape : CR_SHAPE(call->in[0]->count);
    int64_t shift[CR_MAX_RANK] = {0};
    for (int i = 0, axis; i < shifts.count; i++) {
        CR_TRY(cr_axis(call, axes.items[i], shape.rank, &axis));
        shift[axis] = (shift[axis] + shifts.items[i] % shape.dims[axis] + shape.dims[axis]) % shape.dims[axis];
    }
    for (int pieces = 0; pieces < 1 << shape.rank; pieces++) {
        cr_view to = cr_view_dense(&shape), from = to;
        cr_shape piece = shape;
        for (int axis = 0; axis < shape.rank; axis++) {
            bool wraps = pieces >> axis & 1;
            piece.dims[axis] = wraps ? shift[axis] : shape.dims[axis] - shift[axis];
            to.offset += (wraps ? 0 : shift[axis]) * to.strides[axis];
            from.offset += (wraps ? shape.dims[axis] - shift[axis] : 0) * from.strides[axis];
        }
        cr_copy_view(call->out[0], &to, call->in[0], &from, &piece);
    }
    return CORACLE_OK;
}

typedef struct {
    enum { PAD_CONSTANT, PAD_REFLECT, PAD_REPLICATE, PAD_CIRCULAR } mode;
    int64_t before[CR_MAX_RANK];
    cr_shape out;
} padding;

/* pad lists every axis from the first; pad3d the three spatial ones from the last. */
static cr_status read_padding(const cr_call *call, padding *pad)
{
    const cr_shape *in = &call->in[0]->shape;
    bool spatial = cr_is(call->node, "pad3d");
    int mode, axes = spatial ? in->rank - 2 : in->rank,
              first = !spatial                             ? 0
                      : cr_channels_last(call->attributes) ? 1
                                                           : 2;
    cr_ints amounts;
    CR_TRY(spatial ? cr_ints_of(call, call->in[1], &amounts) : cr_ints_named(call, "paddings", &amounts));
    CR_TRY(cr_choice(call, "mode", "constant reflect replicate circular", &mode));
    CR_REQUIRE(call, amounts.count == 2 * axes, "it needs %d paddings", 2 * axes);
    *pad = (padding){.mode = mode, .out = *in};
    for (int64_t i = 0; i < axes; i++) {
        int64_t axis = first + (spatial ? axes - 1 - i : i), before = amounts.items[2 * i],
                after = amounts.items[2 * i + 1];
        CR_REQUIRE(call, CR_MIN(before, after) >= -in->dims[axis] && CR_MAX(before, after) <= CR_MAX_ELEMENTS,
                   "a padding is out of range");
        CR_REQUIRE(call, mode != PAD_REFLECT || CR_MAX(before, after) < in->dims[axis],
                   "a reflected padding must be shorter than its axis");
        CR_REQUIRE(call, mode == PAD_CONSTANT || in->dims[axis] > 0, "an empty axis has nothing to repeat");
        pad->before[axis] = before;
        pad->out.dims[axis] += before + after;
    }
    return CORACLE_OK;
}

static cr_status pad_infer(cr_call *call)
{
    padding pad;
    CR_TRY(read_padding(call, &pad));
    return cr_output(call, 0, call->in[0]->dtype, &pad.out);
}

/* Which input index an output index shows, or -1 for the constant. */
static int64_t pad_source(const padding *pad, int axis, int64_t index, int64_t extent)
{
    index -= pad->before[axis];
    if (index >= 0 && index < extent)
        return index;
    switch (pad->mode) {
    case PAD_REFLECT:
        return index < 0 ? -index : 2 * (extent - 1) - index;
    case PAD_REPLICATE:
        return cr_clamp(index, 0, extent - 1);
    case PAD_CIRCULAR:
        return (index % extent + extent) % extent;
    default:
        return -1;
    }
}

static void pad_axis(const cr_call *call, const padding *pad, int axis, int64_t to, int64_t from)
{
    const cr_shape *in = &call->in[0]->shape;
    for (int64_t i = 0, count; i < pad->out.dims[axis]; i += count) {
        int64_t source = pad_source(pad, axis, i, in->dims[axis]);
        bool last = axis == in->rank - 1, inside = source >= 0 && source == i - pad->before[axis];
        count = last && inside ? CR_MIN(in->dims[axis] - source, pad->out.dims[axis] - i) : 1;
        if (source >= 0 && last)
            cr_copy_elements(call->out[0], to * pad->out.dims[axis] + i, call->in[0], from * in->dims[axis] + source,
                             count);
        else if (source >= 0)
            pad_axis(call, pad, axis + 1, to * pad->out.dims[axis] + i, from * in->dims[axis] + source);
    }
}

static cr_status pad_plain(cr_call *call)
{
    padding pad;
    CR_TRY(read_padding(call, &pad));
    CR_REQUIRE(call, pad.out.rank > 0, "a scalar cannot be padded");
    if (pad.mode == PAD_CONSTANT)
        cr_fill(call->out[0],
                cr_is(call->node, "pad") ? cr_scalar_real(call->in[1], 0) : cr_real(call, "pad_value", 0));
    pad_axis(call, &pad, 0, 0, 0);
    return CORACLE_OK;
}

/* The three shuffles are each a transpose of the input split into more axes. */
typedef struct {
    cr_shape split, out;
    const char *order;
} shuffle;

static cr_status read_shuffle(const cr_call *call, shuffle *s)
{
    const int64_t *dims = call->in[0]->shape.dims, n = dims[0], f = cr_int(call, call->node->op->variant, 1);
    bool last = cr_channels_last(call->attributes);
    int64_t c = dims[last ? 3 : 1], h = dims[last ? 1 : 2], w = dims[last ? 2 : 3];
    CR_REQUIRE(call, f >= 1 && f < 1 << 10, "%s must be from 1 to 1023", (const char *)call->node->op->variant);
    if (cr_is(call->node, "pixel_shuffle")) {
        c /= f * f;
        *s = last ? (shuffle){CR_SHAPE(n, h, w, c, f, f), CR_SHAPE(n, h * f, w * f, c), "014253"}
                  : (shuffle){CR_SHAPE(n, c, f, f, h, w), CR_SHAPE(n, c, h * f, w * f), "014253"};
    } else if (cr_is(call->node, "pixel_unshuffle")) {
        h /= f, w /= f;
        *s = last ? (shuffle){CR_SHAPE(n, h, f, w, f, c), CR_SHAPE(n, h, w, c * f * f), "013524"}
                  : (shuffle){CR_SHAPE(n, c, h, f, w, f), CR_SHAPE(n, c * f * f, h, w), "013524"};
    } else {
        *s = last ? (shuffle){CR_SHAPE(n, h, w, f, c / f), call->in[0]->shape, "01243"}
                  : (shuffle){CR_SHAPE(n, f, c / f, h, w), call->in[0]->shape, "02134"};
    }
    CR_REQUIRE(call, cr_shape_product(&s->split, 0, s->split.rank) == call->in[0]->count,
               "%s does not divide the input", (const char *)call->node->op->variant);
    return CORACLE_OK;
}

static cr_status shuffle_infer(cr_call *call)
{
    shuffle s;
    CR_TRY(read_shuffle(call, &s));
    return cr_output(call, 0, call->in[0]->dtype, &s.out);
}

static cr_status shuffle_plain(cr_call *call)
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

const cr_op cr_rearrange_ops[] = {
    {"transpose", "t", 1, 0, transpose_infer, transpose_plain, .fast = transpose_fast},
    {"concat", "t* t?!:axis", 1, CR_OP_PITCHED, concat_infer, concat_run, .fast = concat_run},
    {"stack", "t*", 1, 0, stack_infer, .plain = stack_plain},
    {"int_list", "t*", 1, CR_OP_INTERNAL, int_list_infer, .plain = int_list_plain},
    {"split", "t t?!:sections t?!:axis", CR_ANY_OUTPUTS, 0, split_infer, .plain = split_plain},
    {"split_with_num", "t t?!:axis", CR_ANY_OUTPUTS, 0, split_infer, .plain = split_plain},
    {"unbind", "t t?!:axis", CR_ANY_OUTPUTS, 0, split_infer, split_plain, .variant = "drops the axis"},
    {"unstack", "t t?!:axis", CR_ANY_OUTPUTS, 0, split_infer, split_plain, .variant = "drops the axis"},
    {"expand", "t t!:shape", 1, 0, expand_infer, .plain = expand_plain},
    {"expand_as", "t t?# t?!:target_shape", 1, 0, expand_infer, .plain = expand_plain},
    {"broadcast_tensors", "t*", CR_ANY_OUTPUTS, 0, broadcast_tensors_infer, .plain = expand_plain},
    {"tile", "t t!:repeat_times", 1, 0, tile_infer, .plain = tile_plain},
    {"flip", "t", 1, 0, cr_infer_same, .plain = flip_plain},
    {"roll", "t t:shifts", 1, 0, cr_infer_same, .plain = roll_plain},
    {"pad", "t t?:pad_value", 1, 0, pad_infer, .plain = pad_plain},

    {"pad3d", "t5 t!:paddings", 1, 0, pad_infer, .plain = pad_plain},
    {"pixel_shuffle", "t4", 1, 0, shuffle_infer, shuffle_plain, .variant = "upscale_factor"},
    {"pixel_unshuffle", "t4", 1, 0, shuffle_infer, shuffle_plain, .variant = "downscale_factor"},
    {"channel_shuffle", "t4", 1, 0, shuffle_infer, shuffle_plain, .variant = "groups"},
    {0},
};
