#include "backends/opencl/weights.h"

#include "backends/opencl/describe.h"

enum { FACTOR_ARRAY, BIAS_ARRAY, SCALE_ARRAY, SHIFT_ARRAY, CHANNEL_ARRAYS };

typedef struct {
    int64_t groups, filters, group_inputs; /* a layer that is not dense has one group of one input */
    int64_t taps, rows_per_tap, rows, row_stride;
    int64_t array_length, matrix_elements; /* of all the groups */
} weight_sizes;

static weight_sizes measure_weights(const cr_layer *layer)
{
    const bool dense = layer->kind == CR_LAYER_DENSE;
    weight_sizes s = {.groups = dense ? layer->groups : 1, .taps = cr_layer_taps(layer)};
    s.filters = cr_layer_filters(layer) / s.groups;
    s.group_inputs = dense ? layer->in_channels / s.groups : 1;
    s.rows_per_tap = dense ? cr_round_up(s.group_inputs, 4) : 1;
    s.rows = cr_size_mul(s.taps, s.rows_per_tap);
    s.row_stride = cr_round_up(s.filters, 4);
    s.array_length = cr_size_mul(s.groups, s.row_stride);
    s.matrix_elements = cr_size_mul(s.array_length, s.rows);
    return s;
}

bool cr_cl_weights_fit_ints(const cr_layer *layer)
{
    const weight_sizes s = measure_weights(layer);
    return cr_size_add(s.matrix_elements, cr_size_mul(CHANNEL_ARRAYS, s.array_length)) < CR_CL_MOST_ELEMENTS;
}

/* The weights of a small layer are little of the traffic, and it has too few terms for their errors to cancel. */
static bool is_stored_in_halves(const cr_cl_compiler *compiler, const cr_layer *layer, const weight_sizes *s)
{
    enum { FEWEST_WEIGHTS = 1 << 16 };
    return compiler->halves && layer->kind == CR_LAYER_DENSE && s->matrix_elements >= FEWEST_WEIGHTS;
}

cl_weight_layout cr_cl_weight_layout(const cr_cl_compiler *compiler, const cr_layer *layer)
{
    const weight_sizes s = measure_weights(layer);
    return (cl_weight_layout){(int)s.array_length, (int)s.rows,         (int)s.row_stride,
                              (int)s.filters,      (int)s.group_inputs, is_stored_in_halves(compiler, layer, &s)};
}

static void pack_channel_arrays(const cr_layer *layer, const weight_sizes *s, float *arrays)
{
    for (int64_t filter = 0; filter < s->groups * s->filters; filter++) {
        const int64_t channel = filter % layer->channels;
        float *own = arrays + filter / s->filters * s->row_stride + filter % s->filters;
        own[FACTOR_ARRAY * s->array_length] = layer->filter_scale ? (float)layer->filter_scale[channel] : 1;
        own[BIAS_ARRAY * s->array_length] = layer->bias ? (float)layer->bias[channel] : 0;
        own[SCALE_ARRAY * s->array_length] = layer->scale ? (float)layer->scale[channel] : 1;
        own[SHIFT_ARRAY * s->array_length] = layer->shift ? (float)layer->shift[channel] : 0;
    }
}

/* `stored` is NULL for a scaling, whose one tap is 1. A few filters go at a time, so that what is read and what is
 * written both stay in cache. */
static void pack_group(const cr_layer *layer, const weight_sizes *s, const float *stored, const float *factors,
                       float *matrix)
{
    enum { FILTERS_AT_ONCE = 32 };
    const int64_t k_stride = layer->matrix ? s->filters : 1;
    const int64_t filter_stride = layer->matrix ? 1 : s->taps * s->group_inputs;
    for (int64_t first = 0; first < s->filters; first += FILTERS_AT_ONCE) {
        const int64_t end = CR_MIN(first + FILTERS_AT_ONCE, s->filters);
        for (int64_t k = 0; k < s->taps * s->group_inputs; k++) {
            float *row = matrix + (k % s->taps * s->rows_per_tap + k / s->taps) * s->row_stride;
            for (int64_t filter = first; filter < end; filter++)
                row[filter] = factors[filter] * (stored ? stored[filter * filter_stride + k * k_stride] : 1);
        }
    }
}

/* Sets each column's factor to the power of two that brings its largest weight to between 1/2 and 1, and writes the
 * matrix over those as halves, at `narrowed`. That may be the matrix's own memory, or lie before it. */
static void narrow_group(const weight_sizes *s, const float *matrix, float *factors, unsigned char *narrowed)
{
    memset(factors, 0, (size_t)s->row_stride * sizeof *factors);
    for (int64_t row = 0; row < s->rows; row++)
        for (int64_t column = 0; column < s->row_stride; column++)
            factors[column] = CR_MAX(factors[column], fabsf(matrix[row * s->row_stride + column]));
    for (int64_t column = 0; column < s->row_stride; column++) {
        int exponent = 0;
        if (isfinite(factors[column]))
            frexpf(factors[column], &exponent);
        factors[column] = ldexpf(1, (int)cr_clamp(exponent, -126, 126));
    }
    for (int64_t row = 0; row < s->rows; row++) {
        for (int64_t column = 0; column < s->row_stride; column++, matrix++, narrowed += sizeof(uint16_t)) {
            const uint16_t half = cr_narrow_to_float16(*matrix / factors[column]);
            memcpy(narrowed, &half, sizeof half);
        }
    }
}

cr_status cr_cl_send_weights(cr_cl_compiler *compiler, const cr_layer *layer, coracle_buffer *on_device)
{
    const weight_sizes s = measure_weights(layer);
    const cr_constant *filter = layer->filter ? layer->filter->constant : NULL;
    const int64_t stored_floats = filter ? filter->owned.tensor.count : 0;
    const int64_t array_floats = CHANNEL_ARRAYS * s.array_length, packed_floats = array_floats + s.matrix_elements;
    CR_TRY(cr_storage_reserve(&compiler->scratch, (packed_floats + stored_floats) * (int64_t)sizeof(float), NULL,
                              compiler->err));
    float *arrays = compiler->scratch.data, *matrices = arrays + array_floats, *stored = arrays + packed_floats;
    if (filter)
        CR_TRY(cr_constant_read(filter, 0, stored_floats, stored, compiler->err));
    memset(arrays, 0, (size_t)packed_floats * sizeof(float));
    pack_channel_arrays(layer, &s, arrays);

    const bool halves = is_stored_in_halves(compiler, layer, &s);
    const int64_t element_bytes = halves ? sizeof(uint16_t) : sizeof(float);
    for (int64_t group = 0; group < s.groups; group++) {
        const int64_t start = group * s.rows * s.row_stride;
        float *factors = arrays + FACTOR_ARRAY * s.array_length + group * s.row_stride;
        pack_group(layer, &s, filter ? stored + group * (stored_floats / s.groups) : NULL, factors, matrices + start);
        if (halves)
            narrow_group(&s, matrices + start, factors, (unsigned char *)matrices + start * element_bytes);
    }

    const int64_t bytes = array_floats * (int64_t)sizeof(float) + s.matrix_elements * element_bytes;
    const coracle_tensor tensor = {
        .dtype = CORACLE_UINT8, .rank = 1, .shape = {bytes}, .data = arrays, .size = (size_t)bytes};
    coracle_buffer on_host;
    CR_TRY(coracle_buffer_wrap(&on_host, &tensor, compiler->err));
    *on_device = (coracle_buffer){.device = compiler->queue->interface, .type = on_host.type};
    return coracle_buffer_copy(on_device, &on_host, compiler->err);
}
