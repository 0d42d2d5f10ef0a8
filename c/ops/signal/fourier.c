/* Paddle's three Fourier operators. Each is expanded into a transform along one axis for each of its axes. */
#include "ops/expansion.h"
#include "ops/signal/fft.h"

typedef struct {
    const cr_call *call;
    cr_lines in, out;
    bool real_in, real_out, forward;
    float factor;
    cr_fft fft;
    cr_fft_point *work; /* for each thread */
} fourier_job;

/* The length of the transform, which has about twice the points of a half spectrum. */
static cr_status read_transform(const cr_call *call, int *axis, int64_t *length, int64_t *out_length)
{
    CR_REQUIRE(call, call->in[0]->shape.rank > 0, "a scalar has no axis");
    CR_TRY(cr_axis(call, cr_int(call, "axis", -1), call->in[0]->shape.rank, axis));
    *length = call->in[0]->shape.dims[*axis];
    if (cr_flag(call, "gives_reals", false))
        *length = cr_int(call, "last_dim_size", 0) > 0 ? cr_int(call, "last_dim_size", 0) : 2 * (*length - 1);
    CR_REQUIRE(call, *length >= 1 && *length <= CR_MAX_ELEMENTS, "it cannot transform %" PRId64 " points", *length);
    *out_length = cr_flag(call, "gives_half", false) ? *length / 2 + 1 : *length;
    return CORACLE_OK;
}

static cr_status fourier_infer(cr_call *call)
{
    const cr_dtype dtype = call->in[0]->dtype;
    CR_REQUIRE(call, dtype == CR_COMPLEX || (dtype == CORACLE_FLOAT32 && !cr_flag(call, "gives_reals", false)),
               "the input must be complex");
    cr_shape shape = call->in[0]->shape;
    int64_t length, out_length;
    int axis;
    CR_TRY(read_transform(call, &axis, &length, &out_length));
    shape.dims[axis] = out_length;
    CR_TRY(cr_output(call, 0, cr_flag(call, "gives_reals", false) ? CORACLE_FLOAT32 : CR_COMPLEX, &shape));
    call->flops = 5 * (double)call->out[0]->count * log2((double)length);
    return CORACLE_OK;
}

/* A backward transform is the conjugate of the forward transform of the conjugate. A real line is the conjugate of
 * itself, and the half spectrum of one is completed by its mirror image. */
static void load_line(const fourier_job *job, int64_t line, cr_fft_point *points, int lane)
{
    const int64_t start = cr_line_start(job->in, line), inner = job->in.inner, length = job->fft.length;
    const float *x = job->call->in[0]->data, sign = job->forward ? 1 : -1;
    const int64_t given = CR_MIN(job->in.extent, job->real_out ? length / 2 + 1 : length);
    for (int64_t k = 0; job->real_in && k < length; k++)
        points[k].re[lane] = x[start + k * inner];
    for (int64_t k = 0; !job->real_in && k < given; k++) {
        points[k].re[lane] = x[2 * (start + k * inner)];
        points[k].im[lane] = sign * x[2 * (start + k * inner) + 1];
    }
}

static void store_line(const fourier_job *job, int64_t line, const cr_fft_point *points, int lane)
{
    const int64_t start = cr_line_start(job->out, line), inner = job->out.inner;
    float *out = job->call->out[0]->data;
    const float factor = job->factor, imaginary_factor = job->forward ? factor : -factor;
    for (int64_t k = 0; job->real_out && k < job->out.extent; k++)
        out[start + k * inner] = factor * points[k].re[lane];
    for (int64_t k = 0; !job->real_out && k < job->out.extent; k++) {
        out[2 * (start + k * inner)] = factor * points[k].re[lane];
        out[2 * (start + k * inner) + 1] = imaginary_factor * points[k].im[lane];
    }
}

static void transform_lines(void *context, int64_t first, int64_t end, int thread)
{
    const fourier_job *job = context;
    const int64_t length = job->fft.length;
    cr_fft_point *points = job->work + 2 * job->fft.size * thread;
    for (int64_t line = first * CR_FFT_LANES; line < end * CR_FFT_LANES; line += CR_FFT_LANES) {
        const int lanes = (int)CR_MIN(job->in.outer * job->in.inner - line, CR_FFT_LANES);
        memset(points, 0, (size_t)length * sizeof *points);
        for (int lane = 0; lane < lanes; lane++)
            load_line(job, line + lane, points, lane);
        for (int64_t k = 1; job->real_out && 2 * k < length; k++)
            points[length - k] = (cr_fft_point){points[k].re, -points[k].im};
        const cr_fft_point *result = cr_fft_forward(&job->fft, points);
        for (int lane = 0; lane < lanes; lane++)
            store_line(job, line + lane, result, lane);
    }
}

static cr_status fourier_reference(cr_call *call)
{
    int64_t length, out_length;
    int axis;
    CR_TRY(read_transform(call, &axis, &length, &out_length));
    fourier_job job = {call,
                       cr_lines_along(&call->in[0]->shape, axis),
                       cr_lines_along(&call->out[0]->shape, axis),
                       .real_in = call->in[0]->dtype != CR_COMPLEX,
                       .real_out = call->out[0]->dtype != CR_COMPLEX,
                       .forward = cr_flag(call, "forward", true),
                       .fft = cr_fft_measure(length)};
    /* Paddle names the direction that is divided by the length. */
    const char *divided = cr_attributes_text(call->attributes, "normalization", "backward");
    const bool is_divided = cr_equal(divided, job.forward ? "forward" : "backward");
    job.factor = (float)(1 / (cr_equal(divided, "ortho") ? sqrt((double)length) : is_divided ? (double)length : 1));
    const int64_t points = cr_size_mul(2 * job.fft.size, cr_team_size(call->context->team));
    CR_TRY(cr_scratch(call, cr_size_add(cr_size_mul(points, sizeof *job.work), cr_fft_table_bytes(&job.fft)), 1,
                      &job.work));
    cr_fft_fill_tables(&job.fft, job.work + points, job.work);
    cr_parallel(call, cr_ceil_div(job.in.outer * job.in.inner, CR_FFT_LANES), 40 * job.fft.size, transform_lines, &job);
    return CORACLE_OK;
}

/* The last of the axes is the one that is real on one side, so it goes first from reals, and last to them. */
static cr_status expand_fourier(cr_expansion *e)
{
    const cr_attribute *axes = cr_attributes_list(e->attributes, "axes");
    CR_REFUSE_UNLESS(e, axes->count >= 1 && axes->count <= CR_MAX_RANK, "it needs from 1 to %d axes", CR_MAX_RANK);
    const bool to_reals = cr_is(e->node, &cr_op_fft_c2r);
    cr_value *x = e->in[0];
    for (int64_t step = 0; step < axes->count; step++) {
        const int64_t i = to_reals ? step : axes->count - 1 - step;
        x = cr_with_int(e, cr_with_own_attributes(e, CR_EMIT(e, fourier, x)), "axis", axes->ints[i]);
        if (i == axes->count - 1)
            cr_with_int(e, cr_with_int(e, x, "gives_reals", to_reals), "gives_half",
                        cr_attributes_int(e->attributes, "onesided", 0));
    }
    return cr_yield(e, x);
}

#define FOURIER_ATTRIBUTES "axes forward normalization=backward|forward|ortho"

const cr_op cr_op_fourier = {
    .name = "fourier",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX}},
    .outputs = 1,
    .internal = true,
    .infer = fourier_infer,
    .reference = fourier_reference,
};

const cr_op cr_op_fft_c2c = {
    .name = "fft_c2c",
    .inputs = {{"x", .type = CR_COMPLEX64}},
    .outputs = 1,
    .honours = FOURIER_ATTRIBUTES,
    .expand = expand_fourier,
};

const cr_op cr_op_fft_r2c = {
    .name = "fft_r2c",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .honours = FOURIER_ATTRIBUTES " onesided",
    .expand = expand_fourier,
};

const cr_op cr_op_fft_c2r = {
    .name = "fft_c2r",
    .inputs = {{"x", .type = CR_COMPLEX64}},
    .outputs = 1,
    .honours = FOURIER_ATTRIBUTES " last_dim_size",
    .expand = expand_fourier,
};
