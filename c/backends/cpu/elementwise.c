/* The CPU's back end for expressions. It takes one strip of the result at a time, so memory is crossed once, and
 * nothing is generated at run time. Steps that have vector code pass a tile from one to the next in the CPU's
 * registers; any other value waits in a strip of its own, which stays in L1. */
#include "backends/cpu/cpu.h"
#include "partition/expression.h"
#include "partition/launch.h"

#include <stdlib.h>

enum { STRIP = 1024, STRIP_OPERANDS = CR_EXPRESSION_INPUTS + CR_EXPRESSION_OPERATIONS };

typedef struct {
    cr_expression expression;
    int registers[STRIP_OPERANDS], register_count;
    int last_read[STRIP_OPERANDS]; /* by a step */
} elementwise_program;

/* A step may write over an operand that it is the last to read, since every loop reads a place before it writes it. */
static void assign_registers(elementwise_program *p)
{
    const cr_expression *f = &p->expression;
    int *last_read = p->last_read, busy_until[STRIP_OPERANDS] = {0};
    for (int i = 0; i < 3 * f->step_count; i++)
        last_read[f->steps[i / 3].operands[i % 3]] = i / 3;
    for (p->register_count = 0; p->register_count < f->input_count; p->register_count++)
        busy_until[p->registers[p->register_count] = p->register_count] = last_read[p->register_count];
    for (int step = 0; step < f->step_count; step++) {
        int chosen = 0;
        while (chosen < p->register_count && busy_until[chosen] > step)
            chosen++;
        busy_until[p->registers[CR_EXPRESSION_INPUTS + step] = chosen] = last_read[CR_EXPRESSION_INPUTS + step];
        p->register_count = CR_MAX(p->register_count, chosen + 1);
    }
}

static coracle_status compile_strips(void *context, const coracle_program *program, void **compiled,
                                     coracle_error *error)
{
    (void)context;
    elementwise_program *p = *compiled = calloc(1, sizeof *p);
    if (!p)
        return CR_FAIL(error, CORACLE_OUT_OF_MEMORY, "the system refused memory for a program");
    cr_expression_of((const cr_program *)program, (int)program->operation_count - 1, &p->expression);
    assign_registers(p);
    return CORACLE_OK;
}

/* With a step of 0 it is one number, kept in `one` so that no register can be written over it. */
typedef struct {
    const float *data;
    ptrdiff_t step;
    float one[CR_MAX_LANES];
} strip;

static void make_uniform(strip *s, float number)
{
    s->data = s->one;
    s->step = 0;
    for (int i = 0; i < CR_MAX_LANES; i++)
        s->one[i] = number;
}

typedef struct {
    cr_walk walk;
    int64_t done; /* of its row */
} strip_cursor;

/* The next `count` elements of a broadcast input: where they lie if they are one run of floats, and else gathered. */
static void next_strip(strip *s, const cr_tensor *tensor, strip_cursor *c, int64_t count, float *gathered)
{
    const int64_t step = c->walk.stride[0];
    s->data = gathered;
    s->step = 1;
    for (int64_t filled = 0, run; filled < count; filled += run) {
        const int64_t at = c->walk.at[0] + c->done * step;
        run = CR_MIN(count - filled, c->walk.length - c->done);
        if (step == 0) {
            const float number = (float)cr_get_real(tensor, at);
            if (run == count)
                make_uniform(s, number);
            for (int64_t i = 0; i < run && run < count; i++)
                gathered[filled + i] = number;
        } else if (step != 1) {
            for (int64_t i = 0; i < run; i++)
                gathered[filled + i] = (float)cr_get_real(tensor, at + i * step);
        } else if (tensor->dtype != CORACLE_FLOAT32) {
            cr_convert_elements(&(cr_tensor){CORACLE_FLOAT32, .data = gathered}, filled, tensor, at, run);
        } else if (run < count) {
            memcpy(gathered + filled, (const float *)tensor->data + at, (size_t)run * sizeof(float));
        } else {
            s->data = (const float *)tensor->data + at;
        }
        if ((c->done += run) == c->walk.length) {
            c->done = 0;
            cr_walk_next(&c->walk);
        }
    }
}

static void apply_rule(const cr_kernels *kernels, const cr_element_rule *rule, float *out, const strip *x,
                       const strip *y, const strip *z, ptrdiff_t count)
{
    if (rule->activation.kind != CR_IDENTITY)
        kernels->activate(out, x->data, count, rule->activation);
    else if (rule->has_arithmetic)
        kernels->arithmetic(rule->arithmetic, out, x->data, x->step, y->data, y->step, count);
    else if (rule->arity == 1)
        for (ptrdiff_t i = 0; i < count; i++)
            out[i] = (float)rule->unary(x->data[i], rule->a, rule->b);
    else if (rule->arity == 2)
        for (ptrdiff_t i = 0; i < count; i++)
            out[i] = (float)rule->binary(x->data[i * x->step], y->data[i * y->step]);
    else
        for (ptrdiff_t i = 0; i < count; i++)
            out[i] = x->data[i * x->step] != 0 ? y->data[i * y->step] : z->data[i * z->step];
}

typedef struct {
    const elementwise_program *program;
    const cr_kernels *kernels;
    const cr_tensor *inputs[CR_EXPRESSION_INPUTS], *out;
    float *registers;
} strip_job;

/* Instructions that wait to be run together. */
typedef struct {
    cr_tile_instruction list[3 * CR_EXPRESSION_OPERATIONS];
    int count;
    const strip *held; /* what the tile has after them */
} tile_queue;

static void queue_step(tile_queue *q, const cr_element_rule *rule, const strip *x, const strip *y, const strip *result,
                       bool read_later)
{
    const bool on_right = q->held == y && q->held != x && rule->has_arithmetic;
    if (q->held != x && !on_right)
        q->list[q->count++] = (cr_tile_instruction){CR_TILE_LOAD, .operand = (float *)x->data, .stride = x->step};
    else if (!read_later && (x != y || !rule->has_arithmetic)) /* the step before need not have stored it */
        q->count--;
    const strip *other = on_right ? x : y;
    q->list[q->count++] = (cr_tile_instruction){!rule->has_arithmetic ? CR_TILE_ACTIVATE
                                                : on_right            ? CR_TILE_RIGHT
                                                                      : CR_TILE_LEFT,
                                                rule->arithmetic, rule->activation, (float *)other->data, other->step};
    q->list[q->count++] = (cr_tile_instruction){CR_TILE_STORE, .operand = (float *)result->data, .stride = 1};
    q->held = result;
}

static void run_queue(const cr_kernels *kernels, tile_queue *q, int64_t length)
{
    if (q->count > 0)
        kernels->run_tiles(q->list, q->count, length);
    q->count = 0;
    q->held = NULL;
}

static void run_one_strip(const strip_job *job, strip_cursor *cursors, float *registers, int64_t first, int64_t count)
{
    const elementwise_program *p = job->program;
    const cr_expression *f = &p->expression;
    const int direct_step = job->out->dtype == CORACLE_FLOAT32 ? f->step_count - 1 : -1; /* writes the output itself */
    float *out = direct_step >= 0 ? (float *)job->out->data + first : NULL;
    strip strips[STRIP_OPERANDS], *result = NULL;
    tile_queue queue;
    queue.count = 0;
    queue.held = NULL;
    for (int i = 0; i < f->input_count; i++)
        next_strip(&strips[i], job->inputs[i], &cursors[i], count, registers + i * STRIP);
    for (int i = 0; i < f->step_count; i++) {
        const cr_element_rule *rule = &f->steps[i].rule;
        const strip *x = &strips[f->steps[i].operands[0]], *y = &strips[f->steps[i].operands[1]],
                    *z = &strips[f->steps[i].operands[2]];
        result = &strips[CR_EXPRESSION_INPUTS + i];
        if (!x->step && !y->step && !z->step) {
            float number;
            apply_rule(job->kernels, rule, &number, x, y, z, 1);
            make_uniform(result, number);
            continue;
        }
        result->data = i == direct_step ? out : registers + p->registers[CR_EXPRESSION_INPUTS + i] * STRIP;
        result->step = 1;
        if (count % CR_TILE_FLOATS == 0 && (rule->has_arithmetic || rule->activation.kind != CR_IDENTITY)) {
            queue_step(&queue, rule, x, y, result, queue.held && p->last_read[queue.held - strips] > i);
        } else {
            run_queue(job->kernels, &queue, count);
            apply_rule(job->kernels, rule, (float *)result->data, x, y, z, count);
        }
    }
    run_queue(job->kernels, &queue, count);
    for (int64_t i = 0; result && result->data != out && i < count; i++)
        cr_set_real(job->out, first + i, result->data[i * result->step]);
}

static void run_strip_range(void *context, int64_t first, int64_t end, int thread)
{
    const strip_job *job = context;
    strip_cursor cursors[CR_EXPRESSION_INPUTS];
    first *= STRIP;
    end = CR_MIN(end * STRIP, job->out->count);
    for (int i = 0; i < job->program->expression.input_count; i++) {
        const cr_view view = cr_view_broadcast(job->inputs[i], &job->out->shape);
        cr_walk *walk = &cursors[i].walk;
        *walk = cr_walk_begin(&job->out->shape, &view, 1);
        cr_walk_restrict(walk, first / walk->length, walk->rows_left);
        cursors[i].done = first % walk->length;
    }
    for (float *registers = job->registers + thread * job->program->register_count * STRIP; first < end; first += STRIP)
        run_one_strip(job, cursors, registers, first, CR_MIN(end - first, STRIP));
}

static coracle_status run_strips(void *context, void *compiled, coracle_launch *launch, const coracle_value *arguments,
                                 bool deterministic, coracle_error *error)
{
    (void)context, (void)arguments, (void)deterministic;
    const elementwise_program *p = compiled;
    cr_call call = {.context = launch->context};
    CR_TRY(coracle_launch_prepare(launch, 0, (size_t)p->expression.step_count, error));
    strip_job job = {p, call.context->kernels, .out = launch->bindings[p->expression.output].tensor};
    for (int i = 0; i < p->expression.input_count; i++)
        job.inputs[i] = launch->bindings[p->expression.inputs[i]].tensor;
    CR_TRY(
        cr_scratch(&call, cr_team_size(call.context->team) * p->register_count * STRIP, sizeof(float), &job.registers));
    cr_parallel(&call, cr_ceil_div(job.out->count, STRIP), STRIP * p->expression.step_count / 2, run_strip_range, &job);
    return CORACLE_OK;
}

static void discard_strips(void *context, void *compiled)
{
    (void)context;
    free(compiled);
}

const cr_target cr_elementwise_target = {
    {sizeof(coracle_backend), "strip", 2, .compile = compile_strips, .run = run_strips, .discard = discard_strips},
    .built_in = true,
    .is_cpu = true};
