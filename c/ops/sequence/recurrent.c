/* The `rnn` operator: stacked, optionally bidirectional LSTM, GRU and simple layers over [time, batch, features].
 * Inputs: x, the initial states, all weights, all biases, the lengths. Outputs: y, a training leftover, the states. */
#include "ops/math/packed_matrix.h"
#include "ops/sequence/gates.h"

typedef enum { RNN_TANH, RNN_RELU, RNN_LSTM, RNN_GRU } rnn_mode;

typedef struct {
    const cr_call *call;
    int mode, states;
    int64_t steps, batch, hidden, gates, layers, directions; /* `gates` counts floats */
    const cr_tensor *const *weights, *const *biases, *lengths;
} rnn;

static int64_t rnn_input_width(const rnn *r, int64_t layer)
{
    return layer == 0 ? cr_last_dim(r->call->in[0]) : r->directions * r->hidden;
}

static cr_status read_rnn(const cr_call *call, rnn *r)
{
    *r = (rnn){.call = call,
               .steps = call->in[0]->shape.dims[0],
               .batch = call->in[0]->shape.dims[1],
               .hidden = cr_int(call, "hidden_size", 100),
               .layers = cr_int(call, "num_layers", 1),
               .directions = 1 + cr_flag(call, "is_bidirec", false),
               .lengths = call->in[call->in_count - 2]};
    CR_TRY(cr_choice(call, "mode", &r->mode));
    r->states = r->mode == RNN_LSTM ? 2 : 1;
    r->gates = cr_size_mul(r->hidden, r->mode == RNN_LSTM ? 4 : r->mode == RNN_GRU ? 3 : 1);
    int64_t cells = cr_size_mul(r->layers, r->directions);
    CR_REQUIRE(call,
               cells > 0 && r->hidden > 0 && call->in_count == 3 + r->states + cr_size_mul(cells, 4) &&
                   call->out_count >= 2 + r->states,
               "the operands do not fit the mode and the number of layers");
    r->weights = call->in + 1 + r->states;
    r->biases = r->weights + 2 * cells;
    for (int i = 0; i < r->states; i++)
        CR_REQUIRE(call, cr_shape_equal(&call->in[1 + i]->shape, &CR_SHAPE(cells, r->batch, r->hidden)),
                   "an initial state has the wrong shape");
    for (int64_t i = 0; i < 2 * cells; i++) {
        int64_t width = i % 2 ? r->hidden : rnn_input_width(r, i / 2 / r->directions);
        CR_REQUIRE(call, r->weights[i]->count == cr_size_mul(r->gates, width) && r->biases[i]->count == r->gates,
                   "the weights do not fit %" PRId64 " features", width);
    }
    CR_REQUIRE(call, !r->lengths || r->lengths->count == r->batch, "it needs a length for each sequence");
    return CORACLE_OK;
}

static cr_status rnn_infer(cr_call *call)
{
    rnn r;
    CR_TRY(read_rnn(call, &r));
    for (int i = 1; i < call->out_count; i++)
        CR_TRY(cr_output(call, i, CORACLE_FLOAT32, i >= 2 && i < 2 + r.states ? &call->in[1]->shape : &CR_SHAPE(0)));
    for (int64_t i = 0; i < 2 * r.layers * r.directions; i++)
        call->flops += 2.0 * (double)r.steps * (double)r.batch * (double)r.weights[i]->count;
    return cr_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(r.steps, r.batch, r.directions * r.hidden));
}

/* Advances one sequence, given the gates' sums from the input and from the state. */
static void rnn_cell(const rnn *r, float *from_input, const float *from_state, float *hidden, float *cell)
{
    const int64_t h = r->hidden;
    float *g = from_input;
    for (int64_t i = 0; i < (r->mode == RNN_GRU ? 2 * h : r->gates); i++)
        g[i] += from_state[i];
    if (r->mode == RNN_LSTM) { /* input, forget, candidate, output */
        cr_apply_gate(r->call, CR_GATE_SIGMOID, g, g, 2 * h);
        cr_apply_gate(r->call, CR_GATE_TANH, g + 2 * h, g + 2 * h, h);
        cr_apply_gate(r->call, CR_GATE_SIGMOID, g + 3 * h, g + 3 * h, h);
        for (int64_t i = 0; i < h; i++)
            cell[i] = g[h + i] * cell[i] + g[i] * g[2 * h + i];
        cr_apply_gate(r->call, CR_GATE_TANH, hidden, cell, h);
        for (int64_t i = 0; i < h; i++)
            hidden[i] *= g[3 * h + i];
    } else if (r->mode == RNN_GRU) { /* reset, update, candidate */
        cr_apply_gate(r->call, CR_GATE_SIGMOID, g, g, 2 * h);
        for (int64_t i = 0; i < h; i++)
            g[2 * h + i] += g[i] * from_state[2 * h + i];
        cr_apply_gate(r->call, CR_GATE_TANH, g + 2 * h, g + 2 * h, h);
        for (int64_t i = 0; i < h; i++)
            hidden[i] = g[h + i] * hidden[i] + (1 - g[h + i]) * g[2 * h + i];
    } else {
        cr_apply_gate(r->call, r->mode == RNN_TANH ? CR_GATE_TANH : CR_GATE_RELU, hidden, g, h);
    }
}

static void rnn_project(const rnn *r, const cr_packed_matrix *weights, const cr_tensor *bias, float *out,
                        const float *in, int64_t rows)
{
    for (int64_t row = 0; row < rows; row++)
        memcpy(out + row * r->gates, bias->data, (size_t)r->gates * sizeof *out);
    cr_multiply_packed(weights, out, r->gates, in, weights->depth, rows, true);
}

/* `memory` holds the gates of every step, those of one more, and a packed matrix. */
static void rnn_direction(const rnn *r, int64_t index, const float *in, float *out, float *memory)
{
    const int64_t layer = r->directions == 2 ? index / 2 : index, backwards = index - layer * r->directions;
    const int64_t width = rnn_input_width(r, layer), h = r->hidden;
    float *sums = memory, *state_sums = sums + r->steps * r->batch * r->gates,
          *packed = state_sums + r->batch * r->gates;
    cr_packed_matrix weights = {r->weights[2 * index]->data, 1, width, width, .columns = r->gates};
    cr_pack_matrix(&weights, r->call->context->kernels, packed);
    rnn_project(r, &weights, r->biases[2 * index], sums, in, r->steps * r->batch);
    weights = (cr_packed_matrix){r->weights[2 * index + 1]->data, 1, h, h, .columns = r->gates};
    cr_pack_matrix(&weights, r->call->context->kernels, packed);
    float *hidden = (float *)r->call->out[2]->data + index * r->batch * h;
    float *cell = (float *)r->call->out[1 + r->states]->data + index * r->batch * h;
    for (int64_t step = 0; step < r->steps; step++) {
        int64_t t = backwards ? r->steps - 1 - step : step;
        rnn_project(r, &weights, r->biases[2 * index + 1], state_sums, hidden, r->batch);
        for (int64_t b = 0; b < r->batch; b++) {
            float *y = out + ((t * r->batch + b) * r->directions + backwards) * h;
            if (r->lengths && t >= cr_get_int(r->lengths, b)) {
                memset(y, 0, (size_t)h * sizeof *y);
                continue;
            }
            rnn_cell(r, sums + (t * r->batch + b) * r->gates, state_sums + b * r->gates, hidden + b * h, cell + b * h);
            memcpy(y, hidden + b * h, (size_t)h * sizeof *y);
        }
    }
}

static cr_status rnn_run(cr_call *call)
{
    rnn r;
    CR_TRY(read_rnn(call, &r));
    float *between, *result = call->out[0]->data;
    int64_t floats =
        cr_size_add(cr_size_mul((r.steps + 1) * r.batch, r.gates),
                    cr_packed_matrix_floats(CR_MAX(rnn_input_width(&r, 0), rnn_input_width(&r, 1)), r.gates));
    CR_TRY(cr_scratch(call, cr_size_add(floats, call->out[0]->count), sizeof(float), &between));
    for (int i = 0; i < r.states; i++)
        cr_copy_elements(call->out[2 + i], 0, call->in[1 + i], 0, call->in[1 + i]->count);
    const float *in = call->in[0]->data;
    for (int64_t layer = 0; layer < r.layers; layer++) {
        float *out =
            (r.layers - layer) % 2 ? result : between; /* taking turns, so that the last layer ends in the output */
        for (int64_t d = 0; d < r.directions; d++)
            rnn_direction(&r, layer * r.directions + d, in, out, between + call->out[0]->count);
        in = out;
    }
    return CORACLE_OK;
}

const cr_op cr_op_rnn = {
    .name = "rnn",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 3},
               {"states_and_weights", .type = CR_FLOAT32, .list = true},
               {"sequence_length", .type = CR_INDICES, .optional = true},
               {"dropout_state_in", .type = CR_IGNORED}},
    .outputs = CR_ANY_OUTPUTS,
    .honours = "mode=RNN_TANH|RNN_RELU|LSTM|GRU is_bidirec hidden_size num_layers",
    .ignores = "dropout_prob input_size seed",
    .trains_in_place = true,
    .infer = rnn_infer,
    .reference = rnn_run,
};
