/* The CPU runs an expression as an elementwise program. It takes one strip of the result, a thousand floats, through
 * all the operations before it starts the next, so memory is crossed once. Nothing is generated at run time.
 *
 * A value in between waits in one of the thread's slots, which each hold a strip and together stay in L1. Operations
 * that have vector code avoid even that: they are queued as instructions to a tile, a part of the strip that fits the
 * CPU's registers. For sigmoid(a * b) + c, the queue is
 *
 *     load a,  multiply by b,  sigmoid,  add c,  store
 */
#include "backends/cpu/cpu.h"
#include "partition/expression.h"
#include "partition/launch.h"

#include <stdlib.h>

enum { STRIP_FLOATS = 1024, MOST_OPERANDS = CR_EXPRESSION_INPUTS + CR_EXPRESSION_OPERATIONS };

typedef struct {
    cr_expression expression;
    int last_reader[MOST_OPERANDS]; /* an operation */
    int slots[MOST_OPERANDS], slot_count;
} elementwise_program;

/* ---- Compiling ---- */

static void find_last_readers(elementwise_program *program)
{
    for (int i = 0; i < program->expression.operation_count; i++)
        for (int j = 0; j < 3; j++)
            program->last_reader[program->expression.operations[i].operands[j]] = i;
}

/* Each result takes the first slot that is free. That may be the slot of an operand which its operation is the last to
 * read, since every loop reads a place before it writes it. */
static void assign_slots(elementwise_program *program)
{
    const cr_expression *expression = &program->expression;
    int busy_until[MOST_OPERANDS] = {0};
    for (int input = 0; input < expression->input_count; input++) {
        program->slots[input] = input;
        busy_until[input] = program->last_reader[input];
    }
    program->slot_count = expression->input_count;
    for (int i = 0; i < expression->operation_count; i++) {
        const int result = CR_EXPRESSION_INPUTS + i;
        int slot = 0;
        while (slot < program->slot_count && busy_until[slot] > i)
            slot++;
        program->slots[result] = slot;
        busy_until[slot] = program->last_reader[result];
        program->slot_count = CR_MAX(program->slot_count, slot + 1);
    }
}

static coracle_status compile_elementwise(void *context, const coracle_program *shown, void **compiled,
                                          coracle_error *error)
{
    (void)context;
    elementwise_program *program = calloc(1, sizeof *program);
    if (!program)
        return CR_FAIL(error, CORACLE_OUT_OF_MEMORY, "the system refused memory for a program");
    cr_expression_of((const cr_program *)shown, (int)shown->operation_count - 1, &program->expression);
    find_last_readers(program);
    assign_slots(program);
    *compiled = program;
    return CORACLE_OK;
}

static void discard_elementwise(void *context, void *compiled)
{
    (void)context;
    free(compiled);
}

/* ---- Reading the inputs ---- */

/* With a stride of 0 it is uniform: one number, kept in `repeated` so that no slot can be written over it. */
typedef struct {
    const float *data;
    ptrdiff_t stride;
    float repeated[CR_MAX_LANES];
} strip;

static void make_uniform(strip *s, float number)
{
    s->data = s->repeated;
    s->stride = 0;
    for (int i = 0; i < CR_MAX_LANES; i++)
        s->repeated[i] = number;
}

/* A place in an input that is broadcast to the result's shape. */
typedef struct {
    const cr_tensor *tensor;
    cr_walk walk;
    int64_t column; /* in the walk's row */
} input_cursor;

static void start_cursor(input_cursor *cursor, const cr_tensor *tensor, const cr_shape *shape, int64_t first)
{
    const cr_view view = cr_view_broadcast(tensor, shape);
    cursor->tensor = tensor;
    cursor->walk = cr_walk_begin(shape, &view, 1);
    cr_walk_restrict(&cursor->walk, first / cursor->walk.length, cursor->walk.rows_left);
    cursor->column = first % cursor->walk.length;
}

/* Passes `count` elements, which must be in one row, and says where the first of them lies. */
static int64_t advance_cursor(input_cursor *cursor, int64_t count)
{
    const int64_t at = cursor->walk.at[0] + cursor->column * cursor->walk.stride[0];
    cursor->column += count;
    if (cursor->column == cursor->walk.length) {
        cursor->column = 0;
        cr_walk_next(&cursor->walk);
    }
    return at;
}

static void gather_floats(float *to, const cr_tensor *tensor, int64_t at, int64_t stride, int64_t count)
{
    if (stride == 0) {
        const float number = (float)cr_get_real(tensor, at);
        for (int64_t i = 0; i < count; i++)
            to[i] = number;
    } else if (stride != 1) {
        for (int64_t i = 0; i < count; i++)
            to[i] = (float)cr_get_real(tensor, at + i * stride);
    } else if (tensor->dtype != CORACLE_FLOAT32) {
        cr_convert_elements(&(cr_tensor){.dtype = CORACLE_FLOAT32, .data = to}, 0, tensor, at, count);
    } else {
        memcpy(to, (const float *)tensor->data + at, (size_t)count * sizeof(float));
    }
}

/* The input's next `count` elements. They are gathered into the slot unless they are uniform, or floats in a row. */
static void read_strip(strip *s, input_cursor *cursor, int64_t count, float *slot)
{
    const cr_tensor *tensor = cursor->tensor;
    const int64_t stride = cursor->walk.stride[0];
    const bool in_one_row = cursor->column + count <= cursor->walk.length;
    if (in_one_row && stride == 0) {
        make_uniform(s, (float)cr_get_real(tensor, advance_cursor(cursor, count)));
        return;
    }
    s->stride = 1;
    if (in_one_row && stride == 1 && tensor->dtype == CORACLE_FLOAT32) {
        s->data = (const float *)tensor->data + advance_cursor(cursor, count);
        return;
    }
    s->data = slot;
    for (int64_t filled = 0; filled < count;) {
        const int64_t run = CR_MIN(count - filled, cursor->walk.length - cursor->column);
        gather_floats(slot + filled, tensor, advance_cursor(cursor, run), stride, run);
        filled += run;
    }
}

/* ---- One operation ---- */

typedef struct {
    const strip *x, *y, *z;
} operand_strips;

static void apply_rule(const cr_kernels *kernels, const cr_element_rule *rule, float *out, operand_strips in,
                       ptrdiff_t count)
{
    const strip *x = in.x, *y = in.y, *z = in.z;
    if (rule->activation.kind != CR_IDENTITY)
        kernels->activate(out, x->data, count, rule->activation);
    else if (rule->has_arithmetic)
        kernels->arithmetic(rule->arithmetic, out, x->data, x->stride, y->data, y->stride, count);
    else if (rule->arity == 1)
        for (ptrdiff_t i = 0; i < count; i++)
            out[i] = (float)rule->unary(x->data[i], rule->a, rule->b);
    else if (rule->arity == 2)
        for (ptrdiff_t i = 0; i < count; i++)
            out[i] = (float)rule->binary(x->data[i * x->stride], y->data[i * y->stride]);
    else
        kernels->select(out, x->data, x->stride, y->data, y->stride, z->data, z->stride, count);
}

static bool has_vector_code(const cr_element_rule *rule)
{
    return rule->has_arithmetic || rule->activation.kind != CR_IDENTITY;
}

/* Instructions that wait to be run together. If there are any, the last stores the tile in `held`. */
typedef struct {
    cr_tile_instruction instructions[3 * CR_EXPRESSION_OPERATIONS];
    int count;
    const strip *held;
} tile_queue;

static void queue_instruction(tile_queue *queue, cr_tile_opcode opcode, const cr_element_rule *rule,
                              const strip *operand)
{
    queue->instructions[queue->count++] = (cr_tile_instruction){.opcode = opcode,
                                                                .arithmetic = rule->arithmetic,
                                                                .activation = rule->activation,
                                                                .operand = (float *)operand->data,
                                                                .stride = operand->stride};
}

/* An operation is a load, its own instruction and a store. If the tile already holds one of its operands, the load
 * goes, and so does the store before it unless that value is also read from memory, now or later. */
static void queue_operation(tile_queue *queue, const cr_element_rule *rule, operand_strips in, const strip *result,
                            bool held_is_read_later)
{
    const bool holds_x = queue->held == in.x;
    const bool holds_y = queue->held == in.y && rule->has_arithmetic;
    if (!holds_x && !holds_y)
        queue_instruction(queue, CR_TILE_LOAD, rule, in.x);
    else if (!held_is_read_later && !(holds_x && holds_y))
        queue->count--;

    if (!rule->has_arithmetic)
        queue_instruction(queue, CR_TILE_ACTIVATE, rule, in.x);
    else if (holds_y && !holds_x)
        queue_instruction(queue, CR_TILE_RIGHT, rule, in.x);
    else
        queue_instruction(queue, CR_TILE_LEFT, rule, in.y);

    queue_instruction(queue, CR_TILE_STORE, rule, result);
    queue->held = result;
}

static void clear_queue(tile_queue *queue)
{
    queue->count = 0;
    queue->held = NULL;
}

static void run_queue(const cr_kernels *kernels, tile_queue *queue, int64_t length)
{
    if (queue->count > 0)
        kernels->run_tiles(queue->instructions, queue->count, length);
    clear_queue(queue);
}

/* ---- Running ---- */

typedef struct {
    const elementwise_program *program;
    const cr_kernels *kernels;
    const cr_tensor *inputs[CR_EXPRESSION_INPUTS], *out;
    float *slots; /* of all the threads */
} elementwise_job;

/* `strips` has the inputs, and gets the results. The last is made at `out`, unless that is NULL or it is uniform. */
static void run_operations(const elementwise_job *job, strip *strips, float *slots, float *out, int64_t count)
{
    const elementwise_program *program = job->program;
    const int last = program->expression.operation_count - 1;
    tile_queue queue;
    clear_queue(&queue);
    for (int i = 0; i <= last; i++) {
        const cr_element_rule *rule = &program->expression.operations[i].rule;
        const int *operands = program->expression.operations[i].operands;
        const operand_strips in = {&strips[operands[0]], &strips[operands[1]], &strips[operands[2]]};
        strip *result = &strips[CR_EXPRESSION_INPUTS + i];
        if (in.x->stride == 0 && in.y->stride == 0 && in.z->stride == 0) {
            float number;
            apply_rule(job->kernels, rule, &number, in, 1);
            make_uniform(result, number);
            continue;
        }
        float *memory = i == last && out ? out : slots + program->slots[CR_EXPRESSION_INPUTS + i] * STRIP_FLOATS;
        result->data = memory;
        result->stride = 1;
        if (count % CR_TILE_FLOATS == 0 && has_vector_code(rule)) {
            const bool held_is_read_later = queue.held && program->last_reader[queue.held - strips] > i;
            queue_operation(&queue, rule, in, result, held_is_read_later);
        } else {
            run_queue(job->kernels, &queue, count);
            apply_rule(job->kernels, rule, memory, in, count);
        }
    }
    run_queue(job->kernels, &queue, count);
}

static void make_strip(const elementwise_job *job, input_cursor *cursors, float *slots, int64_t first, int64_t count)
{
    const cr_expression *expression = &job->program->expression;
    strip strips[MOST_OPERANDS];
    for (int i = 0; i < expression->input_count; i++)
        read_strip(&strips[i], &cursors[i], count, slots + i * STRIP_FLOATS);

    float *out = job->out->dtype == CORACLE_FLOAT32 ? (float *)job->out->data + first : NULL;
    run_operations(job, strips, slots, out, count);
    const strip *result = &strips[CR_EXPRESSION_INPUTS + expression->operation_count - 1];
    if (result->data != out)
        for (int64_t i = 0; i < count; i++)
            cr_set_real(job->out, first + i, result->data[i * result->stride]);
}

static void make_strips(void *context, int64_t first_strip, int64_t end_strip, int thread)
{
    const elementwise_job *job = context;
    const int64_t first = first_strip * STRIP_FLOATS, end = CR_MIN(end_strip * STRIP_FLOATS, job->out->count);
    float *slots = job->slots + thread * job->program->slot_count * STRIP_FLOATS;
    input_cursor cursors[CR_EXPRESSION_INPUTS];
    for (int i = 0; i < job->program->expression.input_count; i++)
        start_cursor(&cursors[i], job->inputs[i], &job->out->shape, first);
    for (int64_t at = first; at < end; at += STRIP_FLOATS)
        make_strip(job, cursors, slots, at, CR_MIN(end - at, STRIP_FLOATS));
}

static coracle_status run_elementwise(void *context, void *compiled, coracle_launch *launch,
                                      const coracle_value *arguments, bool deterministic, coracle_error *error)
{
    (void)context, (void)arguments, (void)deterministic;
    const elementwise_program *program = compiled;
    const cr_expression *expression = &program->expression;
    CR_TRY(coracle_launch_prepare(launch, 0, (size_t)expression->operation_count, error));

    elementwise_job job = {
        .program = program, .kernels = launch->context->kernels, .out = launch->bindings[expression->output].tensor};
    for (int i = 0; i < expression->input_count; i++)
        job.inputs[i] = launch->bindings[expression->inputs[i]].tensor;
    cr_call call = {.context = launch->context};
    const int64_t slot_floats = (int64_t)cr_team_size(call.context->team) * program->slot_count * STRIP_FLOATS;
    CR_TRY(cr_scratch(&call, slot_floats, sizeof(float), &job.slots));
    const int64_t cycles_per_strip = STRIP_FLOATS * expression->operation_count / 2;
    cr_parallel(&call, cr_ceil_div(job.out->count, STRIP_FLOATS), cycles_per_strip, make_strips, &job);
    return CORACLE_OK;
}

const cr_target cr_elementwise_target = {
    .backend = {.struct_size = sizeof(coracle_backend),
                .name = "elementwise",
                .least_operations = 2,
                .compile = compile_elementwise,
                .run = run_elementwise,
                .discard = discard_elementwise},
    .built_in = true,
    .takes_expressions = true,
};
