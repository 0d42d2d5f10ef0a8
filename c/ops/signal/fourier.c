/* Paddle's three Fourier operators. Each is expanded into a transform along one axis for each of its axes.
 * A real line of even length is paired: its even and odd elements are the two parts of a complex line half as long. */
#include "ops/expansion.h"
#include "ops/signal/fft.h"

typedef struct {
    const cr_call *call;
    cr_lines in, out;
    bool real_in, real_out, forward, is_paired;
    float factor;
    cr_fft fft;
    float (*twiddles)[2]; /* of a paired line's whole length */
    cr_fft_point *work;   /* for each thread */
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

/* Lanes past the last line repeat it. */
static void find_starts(cr_lines lines, int64_t first_line, int64_t starts[CR_FFT_LANES])
{
    for (int lane = 0; lane < CR_FFT_LANES; lane++)
        starts[lane] = cr_line_start(lines, CR_MIN(first_line + lane, lines.outer * lines.inner - 1));
}

/* A backward transform is the conjugate of the forward transform of the conjugate. A real line is the conjugate of
 * itself, and the half spectrum of one is completed by its mirror image. */
static void load_lines(const fourier_job *job, int64_t first_line, cr_fft_point *points)
{
    int64_t starts[CR_FFT_LANES];
    find_starts(job->in, first_line, starts);
    const int64_t inner = job->in.inner, length = job->fft.length;
    const int64_t given = CR_MIN(job->in.extent, job->real_out ? length / 2 + 1 : length);
    const float *x = job->call->in[0]->data, sign = job->forward ? 1 : -1;
    const bool is_real = job->real_in;
    for (int64_t k = 0; k < given; k++) {
        cr_fft_point point = {{0}, {0}};
#pragma GCC unroll 4 /* which keeps the point in registers */
        for (int lane = 0; lane < CR_FFT_LANES; lane++) {
            const int64_t at = starts[lane] + k * inner;
            point.re[lane] = x[is_real ? at : 2 * at];
            point.im[lane] = is_real ? 0 : x[2 * at + 1];
        }
        points[k] = (cr_fft_point){point.re, point.im * sign};
    }
    memset(points + given, 0, (size_t)(length - given) * sizeof *points);
    for (int64_t k = 1; job->real_out && 2 * k < length; k++)
        points[length - k] = (cr_fft_point){points[k].re, -points[k].im};
}

static void load_paired_lines(const fourier_job *job, int64_t first_line, cr_fft_point *points)
{
    int64_t starts[CR_FFT_LANES];
    find_starts(job->in, first_line, starts);
    const int64_t inner = job->in.inner, pairs = job->fft.length;
    const float *x = job->call->in[0]->data;
    for (int64_t k = 0; k < pairs; k++) {
        cr_fft_point point = {{0}, {0}};
#pragma GCC unroll 4
        for (int lane = 0; lane < CR_FFT_LANES; lane++) {
            point.re[lane] = x[starts[lane] + 2 * k * inner];
            point.im[lane] = x[starts[lane] + (2 * k + 1) * inner];
        }
        points[k] = point;
    }
}

/* Point k of a paired line's spectrum. Symmetry parts the spectra of its even and odd elements. */
static inline cr_fft_point unpaired(const fourier_job *job, const cr_fft_point *points, int64_t k)
{
    const int64_t pairs = job->fft.length, at = k < pairs ? k : k - pairs;
    const cr_fft_point z = points[at], mirror = points[at ? pairs - at : 0];
    const cr_fft_point even = {(z.re + mirror.re) * 0.5f, (z.im - mirror.im) * 0.5f};
    const cr_fft_point odd = {(z.im + mirror.im) * 0.5f, (mirror.re - z.re) * 0.5f};
    const float *turn = job->twiddles[k];
    return (cr_fft_point){even.re + odd.re * turn[0] - odd.im * turn[1], even.im + odd.re * turn[1] + odd.im * turn[0]};
}

static void store_lines(const fourier_job *job, int64_t first_line, const cr_fft_point *points)
{
    int64_t starts[CR_FFT_LANES];
    find_starts(job->out, first_line, starts);
    const int64_t inner = job->out.inner, extent = job->out.extent;
    float *out = job->call->out[0]->data;
    const float factor = job->factor, imaginary_factor = job->forward ? factor : -factor;
    const bool is_real = job->real_out;
    for (int64_t k = 0; k < extent; k++) {
        const cr_fft_point unscaled = job->is_paired ? unpaired(job, points, k) : points[k];
        const cr_fft_point point = {unscaled.re * factor, unscaled.im * imaginary_factor};
#pragma GCC unroll 4 /* which keeps the point in registers */
        for (int lane = 0; lane < CR_FFT_LANES; lane++) {
            const int64_t at = starts[lane] + k * inner;
            out[is_real ? at : 2 * at] = point.re[lane];
            if (!is_real)
                out[2 * at + 1] = point.im[lane];
        }
    }
}

static void transform_lines(void *context, int64_t first, int64_t end, int thread)
{
    const fourier_job *job = context;
    cr_fft_point *points = job->work + 2 * job->fft.size * thread;
    for (int64_t line = first * CR_FFT_LANES; line < end * CR_FFT_LANES; line += CR_FFT_LANES) {
        if (job->is_paired)
            load_paired_lines(job, line, points);
        else
            load_lines(job, line, points);
        store_lines(job, line, cr_fft_forward(&job->fft, points));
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
                       .forward = cr_flag(call, "forward", true)};
    job.is_paired = job.real_in && length % 2 == 0;
    job.fft = cr_fft_measure(job.is_paired ? length / 2 : length);
    /* Paddle names the direction that is divided by the length. */
    const char *divided = cr_attributes_text(call->attributes, "normalization", "backward");
    const bool is_divided = cr_equal(divided, job.forward ? "forward" : "backward");
    job.factor = (float)(1 / (cr_equal(divided, "ortho") ? sqrt((double)length) : is_divided ? (double)length : 1));
    const int64_t points = cr_size_mul(2 * job.fft.size, cr_team_size(call->context->team));
    const int64_t twiddles = job.is_paired ? length : 0;
    const int64_t table_bytes = cr_size_add(cr_size_mul(twiddles, sizeof *job.twiddles), cr_fft_table_bytes(&job.fft));
    CR_TRY(cr_scratch(call, cr_size_add(cr_size_mul(points, sizeof *job.work), table_bytes), 1, &job.work));
    job.twiddles = (void *)(job.work + points);
    if (job.is_paired)
        cr_fft_fill_twiddles(job.twiddles, length);
    cr_fft_fill_tables(&job.fft, job.twiddles + twiddles, job.work);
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
