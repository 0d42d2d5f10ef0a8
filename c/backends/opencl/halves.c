/* Chooses the values that reduced precision stores in half precision: the maps that go from layer to layer, directly or
 * through operators that only move, pool or resize them. Scores, coordinates and whatever leaves the program stay
 * floats. Every value begins as a candidate, and those that break a converter's rule are struck out until none does. */
#include "backends/opencl/backend.h"
#include "fused/fused_conv.h"

/* A narrower map's rounding has too few terms to cancel in. Storing those too triples a text detector's error. */
enum { FEWEST_CHANNELS = 32 };

static size_t count_operands(const coracle_operation *operation)
{
    return operation->input_count + operation->output_count;
}

/* The inputs, and then the outputs. */
static int32_t operand_at(const coracle_operation *operation, size_t index)
{
    return index < operation->input_count ? operation->inputs[index]
                                          : operation->outputs[index - operation->input_count];
}

/* Returns whether it had been a candidate. */
static bool strike_out(bool *in_halves, int32_t argument)
{
    const bool was_candidate = argument >= 0 && in_halves[argument];
    if (was_candidate)
        in_halves[argument] = false;
    return was_candidate;
}

static bool strike_out_all(bool *in_halves, const coracle_operation *operation)
{
    bool changed = false;
    for (size_t i = 0; i < count_operands(operation); i++)
        changed |= strike_out(in_halves, operand_at(operation, i));
    return changed;
}

static bool has_a_float(const bool *in_halves, const coracle_operation *operation)
{
    for (size_t i = 0; i < count_operands(operation); i++)
        if (operand_at(operation, i) >= 0 && !in_halves[operand_at(operation, i)])
            return true;
    return false;
}

static void strike_out_by_own_rule(bool *in_halves, const cr_cl_command *command, const coracle_operation *operations)
{
    const coracle_operation *last = &operations[command->last];
    const bool may_overshoot = cr_is(command->node, &cr_op_bicubic_interp); /* the range of halves */
    if (command->converter->halves == CR_CL_NO_HALVES || may_overshoot) {
        for (int i = command->first; i <= command->last; i++)
            strike_out_all(in_halves, &operations[i]);
    } else if (command->converter->halves == CR_CL_MAKES_HALVES) {
        const cr_layer *layer = ((const cr_fused_conv *)command->node->fused)->layers;
        if (layer->channels < FEWEST_CHANNELS)
            strike_out(in_halves, last->outputs[0]);
        if (layer->gate)
            strike_out(in_halves, last->inputs[layer->gate]);
        if (last->output_count > 1)
            strike_out(in_halves, last->outputs[1]);
    }
}

void cr_cl_choose_halves(cr_cl_program *compiled)
{
    const cr_program *program = compiled->compiler.program;
    const coracle_operation *operations = program->shown.operations;
    bool *in_halves = CR_NEW(&compiled->compiler.arena, bool, (int64_t)program->shown.argument_count);
    for (size_t i = 0; i < program->shown.argument_count; i++)
        in_halves[i] = program->arguments[i].role == CR_INTERNAL && program->arguments[i].dtype == CORACLE_FLOAT32;
    for (int i = 0; i < compiled->command_count; i++)
        strike_out_by_own_rule(in_halves, &compiled->commands[i], operations);

    /* Going forwards and backwards in turn, a chain of any length is settled in one round. */
    for (bool changed = true; changed;) {
        changed = false;
        for (int step = 0; step < 2 * compiled->command_count; step++) {
            const cr_cl_command *command = &compiled->commands[CR_MIN(step, 2 * compiled->command_count - 1 - step)];
            const coracle_operation *operation = &operations[command->last];
            if (command->converter->halves == CR_CL_KEEPS_HALVES && has_a_float(in_halves, operation))
                changed |= strike_out_all(in_halves, operation);
        }
    }
    compiled->in_halves = in_halves;
}
