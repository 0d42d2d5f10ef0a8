/* Operators over sequences that lie end to end, with their offsets in the LoD. */
#include "ops/groups.h"
#include "ops/math/packed_matrix.h"
#include "ops/sequence/gates.h"

/* The inputs of lstm and gru. The first already holds each step's gates, as projected from the features. */
enum { STEP_GATES, STEP_WEIGHTS, STEP_BIAS, STEP_HIDDEN, STEP_CELL };

typedef struct {
    const cr_call *call;
    cr_groups sequences;
    bool is_lstm, peepholes, origin_mode;
    int64_t width, gates;
    int gate, candidate, output; /* activations */
    cr_packed_matrix weights[2];
} stepper;

static cr_status read_gate(const cr_call *call, const char *name, cr_gate fallback, int *gate)
{
    *gate = (int)fallback;
    return cr_attributes_find(call->attributes, name) ? cr_choice(call, name, "sigmoid tanh relu identity", gate)
                                                      : CORACLE_OK;
}

static cr_status read_stepper(const cr_call *call, stepper *s)
{
    *s = (stepper){.call = call,
                   .is_lstm = cr_is(call->node, &cr_op_lstm),
                   .width = call->in[STEP_WEIGHTS]->shape.dims[0],
                   .origin_mode = cr_flag(call, "origin_mode", false)};
    s->peepholes = s->is_lstm && cr_flag(call, "use_peepholes", true);
    s->gates = s->width * (s->is_lstm ? 4 : 3);
    CR_TRY(cr_sequences_of(call, call->in[STEP_GATES], &s->sequences));
    CR_REQUIRE(call, cr_last_dim(call->in[STEP_GATES]) == s->gates && cr_last_dim(call->in[STEP_WEIGHTS]) == s->gates,
               "the input and the weights need %" PRId64 " columns", s->gates);
    CR_REQUIRE(call, !call->in[STEP_BIAS] || call->in[STEP_BIAS]->count >= s->gates + 3 * s->width * s->peepholes,
               "the bias is too short");
    for (int i = STEP_HIDDEN; i < call->in_count; i++)
        CR_REQUIRE(call, !call->in[i] || call->in[i]->count == cr_size_mul(s->sequences.count, s->width),
                   "it needs an initial state for each sequence");
    CR_TRY(read_gate(call, "gate_activation", CR_GATE_SIGMOID, &s->gate));
    CR_TRY(read_gate(call, s->is_lstm ? "candidate_activation" : "activation", CR_GATE_TANH, &s->candidate));
    return read_gate(call, "cell_activation", CR_GATE_TANH, &s->output);
}

static cr_status stepper_infer(cr_call *call)
{
    stepper s;
    CR_TRY(read_stepper(call, &s));
    call->flops = 2.0 * (double)s.sequences.rows * (double)call->in[STEP_WEIGHTS]->count;
    for (int i = 0; i < call->out_count; i++)
        CR_TRY(cr_output(call, i, CORACLE_FLOAT32, &CR_SHAPE(s.sequences.rows, s.width)));
    return CORACLE_OK;
}

/* Gates: candidate, input, forget, output. The bias goes on with the last three's weights on the cell. */
static void lstm_step(const stepper *s, float *g, const float *hidden, const float *cell, float *new_hidden,
                      float *new_cell)
{
    const int64_t w = s->width;
    const float *peep = (const float *)s->call->in[STEP_BIAS]->data + s->gates;
    cr_multiply_packed(&s->weights[0], g, s->gates, hidden, w, 1, true);
    for (int64_t i = 0; i < w && s->peepholes; i++) {
        g[w + i] += cell[i] * peep[i];
        g[2 * w + i] += cell[i] * peep[w + i];
    }
    cr_apply_gate(s->call, s->candidate, g, g, w);
    cr_apply_gate(s->call, s->gate, g + w, g + w, 2 * w);
    for (int64_t i = 0; i < w; i++) {
        new_cell[i] = g[i] * g[w + i] + cell[i] * g[2 * w + i];
        g[3 * w + i] += s->peepholes ? new_cell[i] * peep[2 * w + i] : 0;
    }
    cr_apply_gate(s->call, s->gate, g + 3 * w, g + 3 * w, w);
    cr_apply_gate(s->call, s->output, new_hidden, new_cell, w);
    for (int64_t i = 0; i < w; i++)
        new_hidden[i] *= g[3 * w + i];
}

/* Gates: update, reset, candidate. */
static void gru_step(const stepper *s, float *g, const float *hidden, float *new_hidden)
{
    const int64_t w = s->width;
    cr_multiply_packed(&s->weights[0], g, s->gates, hidden, w, 1, true);
    cr_apply_gate(s->call, s->gate, g, g, 2 * w);
    for (int64_t i = 0; i < w; i++)
        g[w + i] *= hidden[i];
    cr_multiply_packed(&s->weights[1], g + 2 * w, s->gates, g + w, w, 1, true);
    cr_apply_gate(s->call, s->candidate, g + 2 * w, g + 2 * w, w);
    for (int64_t i = 0; i < w; i++) {
        float kept = s->origin_mode ? g[i] : 1 - g[i];
        new_hidden[i] = kept * hidden[i] + (1 - kept) * g[2 * w + i];
    }
}

static const float *initial_state(const stepper *s, int input, int64_t sequence, const float *zeros)
{
    return input < s->call->in_count && s->call->in[input]
               ? (const float *)s->call->in[input]->data + sequence * s->width
               : zeros;
}

static cr_status stepper_run(cr_call *call)
{
    stepper s;
    CR_TRY(read_stepper(call, &s));
    const int64_t w = s.width, first_columns = s.is_lstm ? s.gates : 2 * w,
                  packed = cr_packed_matrix_floats(w, first_columns);
    const float *weights = call->in[STEP_WEIGHTS]->data, *bias = call->in[STEP_BIAS] ? call->in[STEP_BIAS]->data : NULL;
    float *memory;
    CR_TRY(cr_scratch(call, 2 * packed + s.gates + w, sizeof(float), &memory));
    float *g = memory + 2 * packed, *zeros = memset(g + s.gates, 0, (size_t)w * sizeof(float));
    s.weights[0] = (cr_packed_matrix){weights, first_columns, 1, w, .columns = first_columns};
    s.weights[1] =
        (cr_packed_matrix){weights + 2 * w * w, w, 1, w, .columns = w}; /* a GRU's weights are two matrices in a row */
    for (int i = 0; i < (s.is_lstm ? 1 : 2); i++)
        cr_pack_matrix(&s.weights[i], call->context->kernels, memory + i * packed);
    bool reverse = cr_flag(call, "is_reverse", false);
    for (int64_t sequence = 0, first = 0, length; sequence < s.sequences.count; sequence++, first += length) {
        const float *hidden = initial_state(&s, STEP_HIDDEN, sequence, zeros),
                    *cell = initial_state(&s, STEP_CELL, sequence, zeros);
        length = cr_group_size(&s.sequences, sequence);
        for (int64_t step = 0; step < length; step++) {
            int64_t row = first + (reverse ? length - 1 - step : step);
            const float *x = (const float *)call->in[STEP_GATES]->data + row * s.gates;
            float *new_hidden = (float *)call->out[0]->data + row * w,
                  *new_cell = (float *)call->out[s.is_lstm ? 1 : 0]->data + row * w;
            for (int64_t i = 0; i < s.gates; i++)
                g[i] = x[i] + (bias ? bias[i] : 0);
            if (s.is_lstm)
                lstm_step(&s, g, hidden, cell, new_hidden, new_cell);
            else
                gru_step(&s, g, hidden, new_hidden);
            hidden = new_hidden;
            cell = new_cell;
        }
    }
    return CORACLE_OK;
}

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
    CR_TRY(cr_choice(call, "pooltype", "AVERAGE SUM SQRT MAX FIRST LAST", &type));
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

/* Inputs: emissions; transitions, after a row for starting and one for ending; optional labels; optional lengths, with
 * which the emissions are [batch, time, tags] and have no LoD. */
static cr_status crf_infer(cr_call *call)
{
    const cr_tensor *x = call->in[0], *lengths = call->in[3];
    int64_t tags = cr_last_dim(x);
    CR_REQUIRE(call,
               x->shape.rank == (lengths ? 3 : 2) && tags > 0 &&
                   cr_shape_equal(&call->in[1]->shape, &CR_SHAPE(tags + 2, tags)),
               "the emissions do not fit the transitions");
    CR_REQUIRE(call, !call->in[2] || call->in[2]->count == x->count / tags, "it needs a label for each step");
    CR_REQUIRE(call, !lengths || lengths->count == x->shape.dims[0], "it needs a length for each sequence");
    return cr_output(call, 0, CORACLE_INT64, &CR_SHAPE(x->shape.dims[0], lengths ? x->shape.dims[1] : 1));
}

static int64_t best_tag(const float *scores, const float *extra, int64_t step, int64_t tags)
{
    int64_t best = 0;
    for (int64_t i = 1; i < tags; i++)
        best = scores[i] + extra[i * step] > scores[best] + extra[best * step] ? i : best;
    return best;
}

/* Viterbi's algorithm. `scores` has room for every step and tag. */
static void decode_path(int64_t *path, const float *x, int64_t length, const float *transitions, int64_t tags,
                        float *scores)
{
    const float *moves = transitions + 2 * tags;
    for (int64_t t = 0; t < length; t++) {
        for (int64_t i = 0; i < tags; i++) {
            int64_t from = t ? best_tag(scores + (t - 1) * tags, moves + i, tags, tags) : 0;
            scores[t * tags + i] =
                (t ? scores[(t - 1) * tags + from] + moves[from * tags + i] : transitions[i]) + x[t * tags + i];
        }
    }
    for (int64_t t = length - 1; t >= 0; t--)
        path[t] = t == length - 1 ? best_tag(scores + t * tags, transitions + tags, 1, tags)
                                  : best_tag(scores + t * tags, moves + path[t + 1], tags, tags);
}

static cr_status crf_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0], *labels = call->in[2];
    cr_groups sequences = {.count = x->shape.dims[0], .sizes = call->in[3]};
    if (!call->in[3])
        CR_TRY(cr_sequences_of(call, x, &sequences));
    float *scores;
    CR_TRY(cr_scratch(call, x->count, sizeof *scores, &scores));
    int64_t *path = call->out[0]->data, tags = cr_last_dim(x);
    cr_fill(call->out[0], 0);
    for (int64_t sequence = 0, first = 0; sequence < sequences.count; sequence++) {
        int64_t length = cr_group_size(&sequences, sequence), room = call->in[3] ? x->shape.dims[1] : length;
        CR_REQUIRE(call, length >= 0 && length <= room, "length %" PRId64 " is outside the time axis", length);
        decode_path(path + first, (const float *)x->data + first * tags, length, call->in[1]->data, tags, scores);
        for (int64_t t = first; labels && t < first + length; t++)
            path[t] = path[t] == cr_get_int(labels, t);
        first += room;
    }
    return CORACLE_OK;
}

const cr_op cr_op_lstm = {
    .name = "lstm",
    .inputs = {{"input", .type = CR_FLOAT32, .rank = 2},
               {"weight", .type = CR_FLOAT32, .rank = 2},
               {"bias", .type = CR_FLOAT32},
               {"h0", .type = CR_FLOAT32, .optional = true},
               {"c0", .type = CR_FLOAT32, .optional = true}},
    .outputs = 2,
    .internal = true,
    .infer = stepper_infer,
    .reference = stepper_run,
};

const cr_op cr_op_gru = {
    .name = "gru",
    .inputs = {{"input", .type = CR_FLOAT32, .rank = 2},
               {"weight", .type = CR_FLOAT32, .rank = 2},
               {"bias", .type = CR_FLOAT32, .optional = true},
               {"h0", .type = CR_FLOAT32, .optional = true}},
    .outputs = 1,
    .internal = true,
    .infer = stepper_infer,
    .reference = stepper_run,
};

const cr_op cr_op_sequence_pool = {
    .name = "sequence_pool",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .internal = true,
    .infer = sequence_pool_infer,
    .reference = sequence_pool_reference,
};

const cr_op cr_op_crf_decoding = {
    .name = "crf_decoding",
    .inputs = {{"emission", .type = CR_FLOAT32},
               {"transition", .type = CR_FLOAT32, .rank = 2},
               {"label", .type = CR_INDICES, .optional = true},
               {"length", .type = CR_INDICES, .optional = true}},
    .outputs = 1,
    .internal = true,
    .infer = crf_infer,
    .reference = crf_reference,
};
