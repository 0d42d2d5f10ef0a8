/* Batch, layer, group and instance norm, and softmax. */
#include "ops/op.h"

static cr_status require_channel_vectors(const cr_call *call, int64_t channels)
{
    for (int i = 1; i < call->in_count; i++)
        CR_REQUIRE(call, !call->in[i] || call->in[i]->count == channels, "input %d must have %" PRId64 " elements", i,
                   channels);
    return CORACLE_OK;
}

static double optional_element(const cr_tensor *tensor, int64_t index, double fallback)
{
    return tensor ? cr_get_real(tensor, index) : fallback;
}

static cr_lines channel_lines(const cr_call *call)
{
    const cr_shape *shape = &call->in[0]->shape;
    return cr_lines_along(shape, cr_channels_last(call->attributes) ? shape->rank - 1 : 1);
}

static cr_status per_channel_infer(cr_call *call)
{
    CR_REQUIRE(call, call->in[0]->shape.rank >= 2, "the input needs a channel axis");
    CR_TRY(require_channel_vectors(call, channel_lines(call).extent));
    return cr_infer_same(call);
}

bool cr_measures_batch(const cr_attributes *attributes)
{
    return cr_attributes_int(attributes, "trainable_statistics", 0) &&
           !cr_attributes_int(attributes, "use_global_stats", 0);
}

static void measure_channel(const float *x, cr_lines lines, int64_t channel, double *mean, double *variance)
{
    const int64_t count = lines.outer * lines.inner;
    *mean = *variance = 0;
    for (int64_t i = 0; i < count; i++)
        *mean += x[cr_line_start(lines, i) + channel * lines.inner] / (double)count;
    for (int64_t i = 0; i < count; i++)
        *variance += pow(x[cr_line_start(lines, i) + channel * lines.inner] - *mean, 2) / (double)count;
}

/* Also affine_channel, which has no mean and no variance. */
static cr_status batch_norm_reference(cr_call *call)
{
    const cr_tensor *mean = call->in[1], *variance = call->in[2], *scale = call->in[3], *bias = call->in[4];
    cr_lines lines = channel_lines(call);
    double epsilon = cr_real(call, "epsilon", 1e-5), *factors;
    CR_TRY(cr_scratch(call, 2 * lines.extent, sizeof *factors, &factors));
    double *shifts = factors + lines.extent;
    for (int64_t c = 0; c < lines.extent; c++) {
        double centre = optional_element(mean, c, 0), spread = optional_element(variance, c, 1 - epsilon);
        if (cr_measures_batch(call->attributes))
            measure_channel(call->in[0]->data, lines, c, &centre, &spread);
        factors[c] = optional_element(scale, c, 1) / sqrt(spread + epsilon);
        shifts[c] = optional_element(bias, c, 0) - centre * factors[c];
    }
    const float *x = call->in[0]->data;
    float *out = call->out[0]->data;
    for (int64_t o = 0; o < lines.outer; o++)
        for (int64_t c = 0; c < lines.extent; c++)
            for (int64_t i = 0; i < lines.inner; i++)
                *out++ = (float)(*x++ * factors[c] + shifts[c]);
    return CORACLE_OK;
}

/* Normalises `channels` channels from `first` together, in batch item n of [outer, extent, inner] lines that are stored
 * channels first or last. */
static void normalize_group(const cr_call *call, cr_lines lines, bool channels_last, int64_t n, int64_t first,
                            int64_t channels)
{
    int64_t channel_stride = channels_last ? 1 : lines.inner, stride = channels_last ? lines.extent : 1;
    const float *x = (const float *)call->in[0]->data + n * lines.extent * lines.inner;
    float *out = (float *)call->out[0]->data + n * lines.extent * lines.inner;
    double mean = 0, variance = 0, count = (double)(channels * lines.inner);
    for (int64_t c = first; c < first + channels; c++)
        for (int64_t i = 0; i < lines.inner; i++)
            mean += x[c * channel_stride + i * stride];
    mean /= count;
    for (int64_t c = first; c < first + channels; c++)
        for (int64_t i = 0; i < lines.inner; i++)
            variance += (x[c * channel_stride + i * stride] - mean) * (x[c * channel_stride + i * stride] - mean);
    double inverse = 1 / sqrt(variance / count + cr_real(call, "epsilon", 1e-5));
    for (int64_t c = first; c < first + channels; c++) {
        double scale = inverse * optional_element(call->in[1], c, 1), shift = optional_element(call->in[2], c, 0);
        for (int64_t i = 0; i < lines.inner; i++)
            out[c * channel_stride + i * stride] = (float)((x[c * channel_stride + i * stride] - mean) * scale + shift);
    }
}

/* Also instance_norm, which has a group for each channel. */
static cr_status group_norm_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0];
    int64_t batch = x->shape.dims[0], channels = channel_lines(call).extent, groups = cr_int(call, "groups", channels);
    CR_REQUIRE(call, groups >= 1 && channels % groups == 0, "%" PRId64 " groups do not divide the channels", groups);
    cr_lines lines = {batch, channels, x->count / batch / channels};
    for (int64_t n = 0; n < batch; n++)
        for (int64_t g = 0; g < groups; g++)
            normalize_group(call, lines, cr_channels_last(call->attributes), n, g * (channels / groups),
                            channels / groups);
    return CORACLE_OK;
}

static cr_status layer_norm_rows(const cr_call *call, cr_lines *lines)
{
    const cr_shape *shape = &call->in[0]->shape;
    int axis;
    CR_TRY(cr_axis(call, cr_int(call, "begin_norm_axis", 1), shape->rank, &axis));
    *lines = (cr_lines){cr_shape_product(shape, 0, axis), cr_shape_product(shape, axis, shape->rank), 1};
    return require_channel_vectors(call, lines->extent);
}

static cr_status layer_norm_infer(cr_call *call)
{
    cr_lines lines;
    CR_TRY(layer_norm_rows(call, &lines));
    return cr_infer_same(call);
}

static cr_status layer_norm_reference(cr_call *call)
{
    cr_lines lines;
    CR_TRY(layer_norm_rows(call, &lines));
    for (int64_t row = 0; row < lines.outer; row++)
        normalize_group(call, lines, false, row, 0, lines.extent);
    return CORACLE_OK;
}

typedef struct {
    const cr_call *call;
    cr_lines lines;
} lines_job;

static void layer_norm_range(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const lines_job *job = context;
    const cr_call *call = job->call;
    float epsilon = (float)cr_real(call, "epsilon", 1e-5);
    for (int64_t at = first * job->lines.extent; at < end * job->lines.extent; at += job->lines.extent)
        call->context->kernels->layer_norm((float *)call->out[0]->data + at, (const float *)call->in[0]->data + at,
                                           job->lines.extent, call->in[1] ? call->in[1]->data : NULL,
                                           call->in[2] ? call->in[2]->data : NULL, epsilon);
}

static cr_status layer_norm_optimized(cr_call *call)
{
    lines_job job = {.call = call};
    CR_TRY(layer_norm_rows(call, &job.lines));
    cr_parallel(call, job.lines.outer, job.lines.extent, layer_norm_range, &job);
    return CORACLE_OK;
}

static cr_status softmax_lines(const cr_call *call, cr_lines *lines)
{
    int axis;
    CR_TRY(cr_axis(call, cr_int(call, "axis", -1), call->in[0]->shape.rank, &axis));
    *lines = cr_lines_along(&call->in[0]->shape, axis);
    return CORACLE_OK;
}

static cr_status softmax_infer(cr_call *call)
{
    cr_lines lines;
    CR_TRY(softmax_lines(call, &lines));
    return cr_infer_same(call);
}

/* Paddle raises every exponent to at least -64, which shows in log_softmax. */
static double softmax_exponent(const cr_tensor *x, int64_t index, double largest)
{
    double exponent = cr_get_real(x, index) - largest;
    return exponent < -64 ? -64 : exponent;
}

static cr_status softmax_reference(cr_call *call)
{
    cr_lines lines;
    CR_TRY(softmax_lines(call, &lines));
    const cr_tensor *x = call->in[0];
    for (int64_t line = 0; line < lines.outer * lines.inner; line++) {
        int64_t first = cr_line_start(lines, line), end = first + lines.extent * lines.inner;
        double largest = -INFINITY, total = 0;
        for (int64_t i = first; i < end; i += lines.inner)
            largest = fmax(largest, cr_get_real(x, i));
        for (int64_t i = first; i < end; i += lines.inner)
            total += exp(softmax_exponent(x, i, largest));
        for (int64_t i = first; i < end; i += lines.inner) {
            double exponent = softmax_exponent(x, i, largest);
            cr_set_real(call->out[0], i,
                        cr_is(call->node, &cr_op_log_softmax) ? exponent - log(total) : exp(exponent) / total);
        }
    }
    return CORACLE_OK;
}

static void softmax_range(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const lines_job *job = context;
    const cr_lines lines = job->lines;
    const cr_kernels *kernels = job->call->context->kernels;
    const float *x = job->call->in[0]->data;
    float *out = job->call->out[0]->data;
    const bool takes_log = cr_is(job->call->node, &cr_op_log_softmax);
    for (int64_t line = first; line < end && lines.inner == 1; line++)
        (takes_log ? kernels->log_softmax : kernels->softmax)(out + line * lines.extent, x + line * lines.extent,
                                                              lines.extent);
    for (int64_t line = first, count; line < end && lines.inner > 1; line += count) {
        int64_t at = cr_line_start(lines, line);
        count = CR_MIN(end - line, lines.inner - line % lines.inner);
        kernels->softmax_columns(out + at, x + at, lines.extent, lines.inner, count);
        for (int64_t i = 0; i < lines.extent && takes_log; i++, at += lines.inner)
            kernels->activate(out + at, out + at, count, (cr_activation){.kind = CR_LOG});
    }
}

static cr_status softmax_optimized(cr_call *call)
{
    if (call->in[0]->dtype != CORACLE_FLOAT32)
        return softmax_reference(call);
    lines_job job = {.call = call};
    CR_TRY(softmax_lines(call, &job.lines));
    cr_parallel(call, job.lines.outer * job.lines.inner, 2 * job.lines.extent, softmax_range, &job);
    return CORACLE_OK;
}

const cr_op cr_op_batch_norm = {
    .name = "batch_norm",
    .inputs = {{"x", .type = CR_FLOAT32},
               {"mean", .type = CR_FLOAT32, .optional = true},
               {"variance", .type = CR_FLOAT32, .optional = true},
               {"scale", .type = CR_FLOAT32, .optional = true},
               {"bias", .type = CR_FLOAT32, .optional = true}},
    .outputs = 1,
    .honours = "epsilon use_global_stats trainable_statistics " CR_DATA_FORMAT,
    .ignores = "momentum",
    .in_place = true,
    .trains_in_place = true,
    .infer = per_channel_infer,
    .reference = batch_norm_reference,
};

const cr_op cr_op_group_norm = {
    .name = "group_norm",
    .inputs = {{"x", .type = CR_FLOAT32},
               {"scale", .type = CR_FLOAT32, .optional = true},
               {"bias", .type = CR_FLOAT32, .optional = true}},
    .outputs = 1,
    .honours = "epsilon groups " CR_DATA_FORMAT,
    .infer = per_channel_infer,
    .reference = group_norm_reference,
};

const cr_op cr_op_instance_norm = {
    .name = "instance_norm",
    .inputs = {{"x", .type = CR_FLOAT32},
               {"scale", .type = CR_FLOAT32, .optional = true},
               {"bias", .type = CR_FLOAT32, .optional = true}},
    .outputs = 1,
    .honours = "epsilon",
    .infer = per_channel_infer,
    .reference = group_norm_reference,
};

const cr_op cr_op_layer_norm = {
    .name = "layer_norm",
    .inputs = {{"x", .type = CR_FLOAT32},
               {"scale", .type = CR_FLOAT32, .optional = true},
               {"bias", .type = CR_FLOAT32, .optional = true}},
    .outputs = 1,
    .honours = "epsilon begin_norm_axis",
    .infer = layer_norm_infer,
    .reference = layer_norm_reference,
    .optimized = layer_norm_optimized,
};

const cr_op cr_op_softmax = {
    .name = "softmax",
    .inputs = {{"x", .type = CR_REALS}},
    .outputs = 1,
    .honours = "axis",
    .in_place = true,
    .infer = softmax_infer,
    .reference = softmax_reference,
    .optimized = softmax_optimized,
};

const cr_op cr_op_log_softmax = {
    .name = "log_softmax",
    .inputs = {{"x", .type = CR_REALS}},
    .outputs = 1,
    .honours = "axis",
    .in_place = true,
    .infer = softmax_infer,
    .reference = softmax_reference,
    .optimized = softmax_optimized,
};
