#include "support/windows.h"

#include "ops/nn/window.h"
#include "support/test.h"

enum { MOST_INPUTS = 16 };

static cr_tensor random_like(const cr_tensor *planned)
{
    cr_tensor tensor = *planned;
    tensor.pitch = cr_last_dim(&tensor);
    tensor.first_row = 0;
    tensor.data = random_floats(tensor.count);
    return tensor;
}

/* A copy of exactly these rows, so that a sanitizer sees any other being touched. */
static cr_tensor window_of(const cr_tensor *whole, cr_range rows)
{
    const int64_t row_floats = cr_as_map(whole).stride[0], floats = CR_MAX(rows.end - rows.first, 0) * row_floats;
    cr_tensor window = *whole;
    window.first_row = rows.first;
    window.data = random_floats(floats);
    if (floats > 0)
        memcpy(window.data, (const float *)whole->data + rows.first * row_floats, (size_t)floats * sizeof(float));
    return window;
}

static void check_rows(const cr_call *whole, cr_range rows, int seed)
{
    cr_tensor windows[MOST_INPUTS] = {0}, made = window_of(whole->out[0], rows), *out = &made;
    const cr_tensor *in[MOST_INPUTS];
    for (int i = 0; i < whole->in_count; i++) {
        const cr_range read = whole->node->op->spatial.rows_read(whole, i, rows);
        in[i] = whole->in[i];
        if (read.end != CR_ALL_ROWS.end) {
            windows[i] = window_of(whole->in[i], read);
            in[i] = &windows[i];
        }
    }
    const cr_tensor expected = window_of(whole->out[0], rows);
    const size_t size = (size_t)((rows.end - rows.first) * cr_as_map(&made).stride[0]) * sizeof(float);
    memset(made.data, 0xff, size);
    cr_call part = *whole;
    part.in = in;
    part.out = &out;
    part.rows = rows;
    assert_int_equal(cr_call_run(&part), CORACLE_OK);
    REQUIRE(memcmp(made.data, expected.data, size) == 0, "seed %d: rows %d to %d of %s differ from the whole's", seed,
            (int)rows.first, (int)rows.end, whole->node->op->name);
    for (int i = 0; i < whole->in_count; i++)
        free(windows[i].data);
    free(made.data);
    free(expected.data);
}

static void check_step(const cr_call *planned, int64_t unit, int seed)
{
    cr_tensor inputs[MOST_INPUTS] = {0}, result = random_like(planned->out[0]), *out = &result;
    const cr_tensor *in[MOST_INPUTS];
    assert_in_range(planned->in_count, 1, MOST_INPUTS);
    for (int i = 0; i < planned->in_count; i++) {
        in[i] = planned->in[i];
        if (in[i] && !planned->node->inputs[i]->constant && !cr_node_operand(planned->node, i)->sizes_output) {
            inputs[i] = random_like(in[i]);
            in[i] = &inputs[i];
        }
    }
    cr_call whole = *planned;
    whole.in = in;
    whole.out = &out;
    whole.out_count = 1; /* a mean needs all the rows */
    assert_int_equal(cr_call_run(&whole), CORACLE_OK);
    const int64_t height = cr_as_map(&result).size[0];
    for (int64_t first = 0, end; first < height; first = end) {
        end = first + unit * random_int(1, 3);
        check_rows(&whole, (cr_range){first, CR_MIN(end, height)}, seed);
    }
    for (int i = 0; i < planned->in_count; i++)
        free(inputs[i].data);
    free(result.data);
}

int assert_windows_agree(coracle_session *session, int seed)
{
    int checked = 0;
    session->context.team = NULL;
    session->context.err = NULL;
    for (int step = 0; step < session->model->schedule.step_count; step++) {
        const cr_call *call = &session->calls[step];
        const cr_spatial_rule *rule = &call->node->op->spatial;
        const int64_t unit = rule->row_unit ? rule->row_unit(call) : 0;
        if (unit > 0 && cr_as_map(call->out[0]).batch == 1) {
            check_step(call, unit, seed);
            checked++;
        }
    }
    return checked;
}
