/* Cutting a signal into overlapping frames, and adding frames together again. Time is the first axis, and then the
 * frames are [frames, length, ...]; or it is the last, and they are [..., length, frames]. */
#include "ops/expansion.h"

typedef struct {
    cr_shape signal, frames;
    cr_view view; /* of the frames in the signal */
} framing;

static bool time_comes_first(const cr_call *call)
{
    return cr_int(call, "axis", -1) == 0;
}

static framing frames_in(const cr_call *call, cr_shape signal, int64_t length, int64_t count)
{
    const int64_t hop = count > 1 ? cr_int(call, "hop_length", 1) : 1;
    const cr_view dense = cr_view_dense(&signal);
    framing f = {signal, signal, dense};
    if (time_comes_first(call)) {
        f.frames.dims[0] = length;
        cr_shape_insert(&f.frames, 0, count);
        memcpy(f.view.strides + 1, dense.strides, (size_t)signal.rank * sizeof *dense.strides);
        f.view.strides[0] = hop * dense.strides[0];
    } else {
        f.frames.dims[signal.rank - 1] = length;
        cr_shape_insert(&f.frames, signal.rank, count);
        f.view.strides[signal.rank] = hop;
    }
    return f;
}

static cr_status read_framing(const cr_call *call, framing *f)
{
    const cr_shape *signal = &call->in[0]->shape;
    const int64_t length = cr_int(call, "frame_length", 0), hop = cr_int(call, "hop_length", 1);
    CR_REQUIRE(call, signal->rank > 0 && signal->rank < CR_MAX_RANK, "the rank must be from 1 to %d", CR_MAX_RANK - 1);
    const int64_t time = signal->dims[time_comes_first(call) ? 0 : signal->rank - 1];
    CR_REQUIRE(call, hop >= 1 && length >= 1 && length <= time, "a signal of %" PRId64 " has no frames of %" PRId64,
               time, length);
    *f = frames_in(call, *signal, length, 1 + (time - length) / hop);
    return CORACLE_OK;
}

static cr_status frame_infer(cr_call *call)
{
    framing f;
    CR_TRY(read_framing(call, &f));
    return cr_output(call, 0, call->in[0]->dtype, &f.frames);
}

static cr_status frame_reference(cr_call *call)
{
    framing f;
    CR_TRY(read_framing(call, &f));
    cr_gather_view(call->out[0], call->in[0], &f.view);
    return CORACLE_OK;
}

static cr_status read_overlapping(const cr_call *call, framing *f)
{
    cr_shape signal = call->in[0]->shape;
    const cr_dtype dtype = call->in[0]->dtype;
    CR_REQUIRE(call, signal.rank >= 2 && (dtype == CORACLE_FLOAT32 || dtype == CR_COMPLEX),
               "it needs frames of float32 or complex numbers");
    const int frames_axis = time_comes_first(call) ? 0 : signal.rank - 1,
              time_axis = time_comes_first(call) ? 0 : signal.rank - 2;
    const int64_t count = signal.dims[frames_axis], hop = cr_int(call, "hop_length", 1);
    cr_shape_remove(&signal, frames_axis);
    const int64_t length = signal.dims[time_axis];
    CR_REQUIRE(call, hop >= 1 && count >= 1, "it needs a frame, and a hop of 1 or more");
    signal.dims[time_axis] = cr_size_add(cr_size_mul(count - 1, hop), length);
    CR_TRY(cr_tensor_describe(&(cr_tensor){0}, dtype, &signal, call->context->err));
    *f = frames_in(call, signal, length, count);
    return CORACLE_OK;
}

static cr_status overlap_add_infer(cr_call *call)
{
    framing f;
    CR_TRY(read_overlapping(call, &f));
    return cr_output(call, 0, call->in[0]->dtype, &f.signal);
}

static cr_status overlap_add_reference(cr_call *call)
{
    framing f;
    CR_TRY(read_overlapping(call, &f));
    const int64_t floats = call->in[0]->dtype == CR_COMPLEX ? 2 : 1;
    const float *in = call->in[0]->data;
    float *out = call->out[0]->data;
    cr_fill(call->out[0], 0);
    const cr_view views[] = {f.view, cr_view_of(call->in[0])};
    for (cr_walk walk = cr_walk_begin(&f.frames, views, 2); walk.rows_left > 0; cr_walk_next(&walk))
        for (int64_t part = 0; part < floats; part++)
            for (int64_t i = 0; i < walk.length; i++)
                out[(walk.at[0] + i * walk.stride[0]) * floats + part] += in[(walk.at[1] + i) * floats + part];
    return CORACLE_OK;
}

static cr_status expand_stft(cr_expansion *e)
{
    cr_value *frames = cr_with_own_attributes(e, CR_EMIT(e, frame, e->in[0]));
    cr_with_int(e, frames, "frame_length", cr_attributes_int(e->attributes, "n_fft", 0));
    cr_value *windowed = CR_EMIT(e, multiply, frames, CR_EMIT(e, unsqueeze, e->in[1], CR_INTS(e, -1)));
    cr_value *spectra = cr_with_int(e, CR_EMIT(e, fourier, windowed), "axis", -2);
    cr_with_text(e, spectra, "normalization", cr_attributes_int(e->attributes, "normalized", 0) ? "ortho" : "backward");
    return cr_yield(e, cr_with_int(e, spectra, "gives_half", cr_attributes_int(e->attributes, "onesided", 1)));
}

const cr_op cr_op_frame = {
    .name = "frame",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX}},
    .outputs = 1,
    .honours = "frame_length hop_length axis=-1|0",
    .infer = frame_infer,
    .reference = frame_reference,
};

const cr_op cr_op_overlap_add = {
    .name = "overlap_add",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX}},
    .outputs = 1,
    .honours = "hop_length axis=-1|0",
    .infer = overlap_add_infer,
    .reference = overlap_add_reference,
};

const cr_op cr_op_stft = {
    .name = "stft",
    .inputs = {{"x", .type = CR_FLOAT32}, {"window", .type = CR_FLOAT32}},
    .outputs = 1,
    .honours = "n_fft hop_length normalized onesided",
    .expand = expand_stft,
};
