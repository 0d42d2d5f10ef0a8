/* The recurrent layers of Paddle 1.x: over sequences that lie end to end, or one step at a time. */
#include "ops/expansion.h"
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
    return cr_attributes_find(call->attributes, name) ? cr_choice(call, name, gate) : CORACLE_OK;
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

static cr_value *emit_gate(cr_expansion *e, cr_value *x, const char *name, int64_t fallback)
{
    const cr_op *const activations[] = {&cr_op_assign, &cr_op_sigmoid, &cr_op_tanh, &cr_op_relu};
    return cr_emit(e, activations[cr_clamp(cr_attributes_int(e->attributes, name, fallback), 0, 3)], &x, 1);
}

static cr_value *emit_columns(cr_expansion *e, cr_value *x, int64_t axis, int64_t first, int64_t end)
{
    return cr_with_int(e, CR_EMIT(e, slice, x, CR_INTS(e, first), CR_INTS(e, end)), "axes", axis);
}

/* One step of `gru`, for each row. */
static cr_status expand_gru_unit(cr_expansion *e)
{
    cr_value *hidden = e->in[1], *weights = e->in[2];
    const int64_t w = weights->shape.rank == 2 ? weights->shape.dims[0] : 0;
    CR_REFUSE_UNLESS(e, w > 0 && w < 1 << 20, "the weights need a declared shape");
    cr_value *sums = e->in[3] ? CR_EMIT(e, add, e->in[0], e->in[3]) : e->in[0],
             *flat = cr_emit_flatten(e, weights, 0, 1);
    cr_value *of_gates = CR_EMIT(e, reshape, emit_columns(e, flat, 0, 0, 2 * w * w), CR_INTS(e, w, 2 * w));
    cr_value *of_candidate = CR_EMIT(e, reshape, emit_columns(e, flat, 0, 2 * w * w, 3 * w * w), CR_INTS(e, w, w));
    cr_value *gates = CR_EMIT(e, add, emit_columns(e, sums, 1, 0, 2 * w), CR_EMIT(e, matmul, hidden, of_gates));
    gates = emit_gate(e, gates, "gate_activation", 1);
    cr_value *update = emit_columns(e, gates, 1, 0, w),
             *reset = CR_EMIT(e, multiply, emit_columns(e, gates, 1, w, 2 * w), hidden);
    cr_value *candidate =
        CR_EMIT(e, add, emit_columns(e, sums, 1, 2 * w, 3 * w), CR_EMIT(e, matmul, reset, of_candidate));
    candidate = emit_gate(e, candidate, "activation", 2);
    const bool update_keeps = cr_attributes_int(e->attributes, "origin_mode", 0);
    cr_value *from = update_keeps ? candidate : hidden, *to = update_keeps ? hidden : candidate;
    return cr_yield(e, CR_EMIT(e, add, from, CR_EMIT(e, multiply, update, CR_EMIT(e, subtract, to, from))));
}

/* Gates: input, forget, output, candidate. It gives the cell, and then the hidden state. */
static cr_status expand_lstm_unit(cr_expansion *e)
{
    cr_value *sums[4] = {CR_EMIT(e, split_with_num, e->in[0], CR_INTS(e, 1))};
    for (int i = 1; i < 4; i++)
        sums[i] = cr_node_add_output(e->graph, sums[0]->producer, NULL);
    cr_value *forget =
        CR_EMIT(e, sigmoid, cr_emit_scale(e, sums[1], 1, cr_attributes_real(e->attributes, "forget_bias", 0)));
    cr_value *added = CR_EMIT(e, multiply, CR_EMIT(e, sigmoid, sums[0]), CR_EMIT(e, tanh, sums[3]));
    cr_value *cell = CR_EMIT(e, add, CR_EMIT(e, multiply, forget, e->in[1]), added);
    e->results[1] = CR_EMIT(e, multiply, CR_EMIT(e, sigmoid, sums[2]), CR_EMIT(e, tanh, cell));
    return cr_yield(e, cell);
}

#define GATES "=sigmoid|tanh|relu|identity"

const cr_op cr_op_lstm = {
    .name = "lstm",
    .inputs = {{"input", .type = CR_FLOAT32, .rank = 2},
               {"weight", .type = CR_FLOAT32, .rank = 2},
               {"bias", .type = CR_FLOAT32},
               {"h0", .type = CR_FLOAT32, .optional = true},
               {"c0", .type = CR_FLOAT32, .optional = true}},
    .outputs = 2,
    .honours = "use_peepholes is_reverse gate_activation" GATES " cell_activation" GATES " candidate_activation" GATES,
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
    .honours = "origin_mode is_reverse gate_activation" GATES " activation" GATES,
    .internal = true,
    .infer = stepper_infer,
    .reference = stepper_run,
};

const cr_op cr_op_gru_unit = {
    .name = "gru_unit",
    .inputs = {{"input", .type = CR_FLOAT32},
               {"hidden_prev", .type = CR_FLOAT32},
               {"weight", .type = CR_FLOAT32},
               {"bias", .type = CR_FLOAT32, .optional = true}},
    .outputs = 1,
    .honours = "activation=0|1|2|3 gate_activation=0|1|2|3 origin_mode",
    .internal = true,
    .expand = expand_gru_unit,
};

const cr_op cr_op_lstm_unit = {
    .name = "lstm_unit",
    .inputs = {{"x", .type = CR_FLOAT32}, {"c_prev", .type = CR_FLOAT32}},
    .outputs = 2,
    .honours = "forget_bias",
    .internal = true,
    .expand = expand_lstm_unit,
};
