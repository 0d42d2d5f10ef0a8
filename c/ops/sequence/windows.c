/* Pooling, softmax and convolution along sequences that lie end to end, with their offsets in the LoD. */
#include "ops/expansion.h"
#include "ops/groups.h"
#include "ops/math/float4.h"

static cr_status sequence_pool_infer(cr_call *call)
{
    cr_groups sequences;
    CR_TRY(cr_sequences_of(call, call->in[0], &sequences));
    cr_shape shape = call->in[0]->shape;
    shape.dims[0] = sequences.count;
    call->out[0]->lod = (cr_lod){call->in[0]->lod.levels, call->in[0]->lod.count - 1};
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

static cr_status sequence_pool_reference(cr_call *call)
{
    enum { AVERAGE, SUM, SQRT, MAX, FIRST, LAST };
    int type;
    cr_groups sequences;
    CR_TRY(cr_choice(call, "pooltype", &type));
    CR_TRY(cr_sequences_of(call, call->in[0], &sequences));
    const int64_t width = call->out[0]->count / sequences.count;
    const float *x = call->in[0]->data, filler = (float)cr_real(call, "pad_value", 0);
    float *out = call->out[0]->data;
    for (int64_t sequence = 0; sequence < sequences.count; sequence++, out += width) {
        int64_t length = cr_group_size(&sequences, sequence);
        for (int64_t t = 0; t < length; t++, x += width) {
            for (int64_t i = 0; i < width; i++) {
                if (t == 0 || type == LAST)
                    out[i] = x[i];
                else if (type == MAX)
                    out[i] = CR_MAX(x[i], out[i]);
                else if (type != FIRST)
                    out[i] += x[i];
            }
        }
        float divisor = type == AVERAGE ? (float)length : type == SQRT ? sqrtf((float)length) : 1;
        for (int64_t i = 0; i < width; i++)
            out[i] = length > 0 ? out[i] / divisor : filler;
    }
    return CORACLE_OK;
}

static cr_status sequence_softmax_reference(cr_call *call)
{
    cr_groups sequences;
    CR_TRY(cr_sequences_of(call, call->in[0], &sequences));
    CR_REQUIRE(call, call->in[0]->count == sequences.rows, "the scores must be one column");
    const float *x = call->in[0]->data;
    float *out = call->out[0]->data;
    for (int64_t sequence = 0; sequence < sequences.count; sequence++) {
        const size_t first = sequences.offsets[sequence], end = sequences.offsets[sequence + 1];
        float largest = -INFINITY, total = 0;
        for (size_t i = first; i < end; i++)
            largest = CR_MAX(largest, x[i]);
        for (size_t i = first; i < end; i++) {
            out[i] = expf(x[i] - largest);
            total += out[i];
        }
        for (size_t i = first; i < end; i++)
            out[i] /= total;
    }
    return CORACLE_OK;
}

/* The rows of padding before a sequence. Those after it follow them in the trained padding. */
static int64_t rows_before(const cr_call *call)
{
    return CR_MAX(-cr_int(call, "contextStart", 0), 0);
}

static cr_status context_infer(cr_call *call)
{
    const int64_t start = cr_int(call, "contextStart", 0), length = cr_int(call, "contextLength", 1),
                  width = cr_last_dim(call->in[0]);
    CR_REQUIRE(call, length >= 1 && length < 1 << 20 && start > -(1 << 20) && start < 1 << 20,
               "the context must be from 1 to 2^20 rows");
    const int64_t padding = rows_before(call) + CR_MAX(start + length - 1, 0);
    CR_REQUIRE(call, !call->in[1] || call->in[1]->count == padding * width, "the padding needs %" PRId64 " rows",
               padding);
    return cr_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(call->in[0]->shape.dims[0], length * width));
}

/* Each row becomes the rows of its context, side by side. */
static cr_status context_reference(cr_call *call)
{
    const int64_t start = cr_int(call, "contextStart", 0), length = cr_int(call, "contextLength", 1),
                  width = cr_last_dim(call->in[0]);
    const float *x = call->in[0]->data, *padding = call->in[1] ? call->in[1]->data : NULL;
    const size_t bytes = (size_t)width * sizeof *x;
    cr_groups sequences;
    CR_TRY(cr_sequences_of(call, call->in[0], &sequences));
    float *out = call->out[0]->data;
    for (int64_t sequence = 0; sequence < sequences.count; sequence++) {
        const int64_t first = (int64_t)sequences.offsets[sequence], end = (int64_t)sequences.offsets[sequence + 1];
        for (int64_t row = first; row < end; row++) {
            for (int64_t source = row + start; source < row + start + length; source++, out += width) {
                if (source >= first && source < end)
                    memcpy(out, x + source * width, bytes);
                else if (padding)
                    memcpy(out, padding + (rows_before(call) + source - (source < first ? first : end)) * width, bytes);
                else
                    memset(out, 0, bytes);
            }
        }
    }
    return CORACLE_OK;
}

static cr_status expand_sequence_conv(cr_expansion *e)
{
    cr_value *padding = cr_attributes_int(e->attributes, "paddingTrainable", 0) ? e->in[1] : NULL;
    cr_value *contexts = cr_with_own_attributes(e, CR_EMIT(e, sequence_context, e->in[0], padding));
    return cr_yield(e, CR_EMIT(e, matmul, contexts, e->in[2]));
}

/* Each feature on its own, over the steps ahead. Without a LoD the input is [batch, time, features]. */
static cr_status row_conv_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0], *filter = call->in[1];
    const int64_t width = cr_last_dim(x), taps = filter->shape.dims[0];
    cr_groups sequences = {.count = x->shape.dims[0], .rows = x->shape.dims[1]};
    CR_REQUIRE(call, x->shape.rank == (x->lod.count ? 2 : 3) && cr_last_dim(filter) == width,
               "the filter does not fit the sequences");
    if (x->lod.count)
        CR_TRY(cr_sequences_of(call, x, &sequences));
    const float *in = x->data, *weights = filter->data;
    float *out = call->out[0]->data;
    cr_fill(call->out[0], 0);
    for (int64_t sequence = 0; sequence < sequences.count; sequence++)
        for (int64_t left = cr_group_size(&sequences, sequence); left > 0; left--, in += width, out += width)
            for (int64_t tap = 0; tap < CR_MIN(taps, left); tap++)
                cr_add_products(out, weights + tap * width, in + tap * width, width);
    return CORACLE_OK;
}

/* The Transformer's: sines in the first half of the features, and cosines in the second. */
static cr_status position_encoding_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0];
    const int64_t width = cr_last_dim(x), half = width / 2;
    cr_groups sequences = {.count = x->shape.dims[0], .rows = x->shape.dims[1]};
    CR_REQUIRE(call, x->shape.rank == (x->lod.count ? 2 : 3) && width % 2 == 0,
               "it needs sequences of an even number of features");
    if (x->lod.count)
        CR_TRY(cr_sequences_of(call, x, &sequences));
    const double alpha = cr_real(call, "alpha", 1), beta = cr_real(call, "beta", 1);
    const double slowing = half > 1 ? pow(10000, -1 / (double)(half - 1)) : 1;
    const float *in = x->data;
    float *out = call->out[0]->data;
    for (int64_t sequence = 0; sequence < sequences.count; sequence++) {
        for (int64_t t = 0; t < cr_group_size(&sequences, sequence); t++, in += width, out += width) {
            double angle = half > 1 ? (double)t : (double)t / 10000;
            for (int64_t i = 0; i < half; i++) {
                out[i] = (float)(alpha * in[i] + beta * sin(angle));
                out[half + i] = (float)(alpha * in[half + i] + beta * cos(angle));
                angle *= slowing;
            }
        }
    }
    return CORACLE_OK;
}

const cr_op cr_op_sequence_pool = {
    .name = "sequence_pool",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .honours = "pooltype=AVERAGE|SUM|SQRT|MAX|FIRST|LAST pad_value",
    .internal = true,
    .infer = sequence_pool_infer,
    .reference = sequence_pool_reference,
};

const cr_op cr_op_sequence_softmax = {
    .name = "sequence_softmax",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .internal = true,
    .infer = cr_infer_same,
    .reference = sequence_softmax_reference,
};

const cr_op cr_op_sequence_context = {
    .name = "sequence_context",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 2}, {"padding", .type = CR_FLOAT32, .optional = true}},
    .outputs = 1,
    .internal = true,
    .infer = context_infer,
    .reference = context_reference,
};

const cr_op cr_op_sequence_conv = {
    .name = "sequence_conv",
    .inputs = {{"x", .type = CR_FLOAT32},
               {"padding_data", .type = CR_FLOAT32, .optional = true},
               {"filter", .type = CR_FLOAT32}},
    .outputs = 1,
    .honours = "paddingTrainable contextLength contextStart contextStride=1",
    .internal = true,
    .expand = expand_sequence_conv,
};

const cr_op cr_op_row_conv = {
    .name = "row_conv",
    .inputs = {{"x", .type = CR_FLOAT32}, {"filter", .type = CR_FLOAT32, .rank = 2}},
    .outputs = 1,
    .internal = true,
    .infer = cr_infer_same,
    .reference = row_conv_reference,
};

const cr_op cr_op_add_position_encoding = {
    .name = "add_position_encoding",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .honours = "alpha beta",
    .internal = true,
    .infer = cr_infer_same,
    .reference = position_encoding_reference,
};
