/* Each elementwise expression gets a kernel written for it, with a work-item for each element. Values are numbered as
 * the expression's operands are, and each operator brings its own source, in terms of x, y, z, a and b. For
 * relu(in0 + in1), it writes in effect:
 *
 *     const float v0 = in0[view_offset(&p.views[0], i)];
 *     const float v1 = in1[view_offset(&p.views[1], i)];
 *     x = v0; y = v1;   const float v12 = x + y;
 *     x = v12;          const float v13 = x > 0 ? x : 0;
 *     out[i] = v13;
 */
#include "backends/opencl/converter.h"

enum { KERNEL_TEXT_BYTES = 1024 + 256 * (CR_EXPRESSION_INPUTS + 2 * CR_EXPRESSION_OPERATIONS) };

static const char *element_type(const cr_program *program, int32_t argument)
{
    return program->arguments[argument].dtype == CORACLE_BOOL ? "uchar" : "float";
}

/* Numbers go by their bits, since text would depend on the locale and has no way to say infinity. */
static unsigned float_bits(double number)
{
    const float rounded = (float)number;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    return bits;
}

static void write_signature(char *text, const cr_program *program, const cr_expression *expression)
{
    cr_append(text, KERNEL_TEXT_BYTES, "KERNEL void KERNEL_NAME(global %s *out",
              element_type(program, expression->output));
    for (int i = 0; i < expression->input_count; i++)
        cr_append(text, KERNEL_TEXT_BYTES, ", const global %s *in%d", element_type(program, expression->inputs[i]), i);
    cr_append(text, KERNEL_TEXT_BYTES, ", elementwise_parameters_%d p)\n", expression->input_count);
}

static void write_body(char *text, const cr_expression *expression)
{
    cr_append(text, KERNEL_TEXT_BYTES,
              "{\nconst int i = get_global_id(0);\nif (i >= p.count) return;\nfloat x, y, z, a, b;\n");
    for (int i = 0; i < expression->input_count; i++)
        cr_append(text, KERNEL_TEXT_BYTES, "const float v%d = in%d[view_offset(&p.views[%d], i)];\n", i, i, i);
    for (int i = 0; i < expression->operation_count; i++) {
        const cr_element_rule *rule = &expression->operations[i].rule;
        const int *operands = expression->operations[i].operands;
        cr_append(text, KERNEL_TEXT_BYTES, "x = v%d; y = v%d; z = v%d; ", operands[0], operands[1], operands[2]);
        cr_append(text, KERNEL_TEXT_BYTES, "a = as_float(%uu); b = as_float(%uu);\n", float_bits(rule->a),
                  float_bits(rule->b));
        cr_append(text, KERNEL_TEXT_BYTES, "const float v%d = %s;\n", CR_EXPRESSION_INPUTS + i, rule->source);
    }
    cr_append(text, KERNEL_TEXT_BYTES, "out[i] = v%d;\n}\n", CR_EXPRESSION_INPUTS + expression->operation_count - 1);
}

/* A kernel takes only as many views as it has inputs, since a device need not take more than 1 KiB of arguments. */
typedef CR_CL_ELEMENTWISE_PARAMETERS(CR_EXPRESSION_INPUTS) elementwise_parameters;

static cr_status prepare_elementwise(cr_cl_compiler *compiler, cr_cl_command *command)
{
    cr_arena *arena = &compiler->arena;
    cr_expression *expression = CR_NEW(arena, cr_expression, 1);
    cr_expression_of(compiler->program, command->last, expression);
    command->expression = expression;

    const int inputs = expression->input_count;
    const cr_cl_source parameters = {
        .file = cr_arena_printf(arena, "elementwise_parameters_%d", inputs),
        .includes = (const cr_cl_source *const[]){&cr_cl_functions_source, NULL},
        .text = cr_arena_printf(arena, "typedef CR_CL_ELEMENTWISE_PARAMETERS(%d) elementwise_parameters_%d;\n", inputs,
                                inputs)};
    char *text = CR_NEW(arena, char, KERNEL_TEXT_BYTES);
    write_signature(text, compiler->program, expression);
    write_body(text, expression);
    const cr_cl_source kernel = {
        .file = "elementwise", .includes = (const cr_cl_source *const[]){&parameters, NULL}, .text = text};
    command->kernel = cr_cl_instantiate(compiler, &kernel, NULL, 0);
    return CORACLE_OK;
}

static cr_status enqueue_elementwise(const cr_cl_dispatch *d)
{
    const cr_expression *expression = d->command->expression;
    const size_t inputs = (size_t)expression->input_count;
    const cr_tensor *out = d->call->out[0];
    elementwise_parameters p = {.count = (int)out->count};
    cr_cl_handle buffers[1 + CR_EXPRESSION_INPUTS] = {cr_cl_argument(d, expression->output)};
    for (size_t i = 0; i < inputs; i++) {
        const cr_view view = cr_view_broadcast(d->launch->bindings[expression->inputs[i]].tensor, &out->shape);
        p.views[i] = cr_cl_view(&out->shape, &view);
        buffers[1 + i] = cr_cl_argument(d, expression->inputs[i]);
    }
    const cr_cl_arguments arguments = {.buffers = buffers,
                                       .buffer_count = 1 + inputs,
                                       .parameters = &p,
                                       .parameter_size =
                                           offsetof(elementwise_parameters, views) + inputs * sizeof(cl_view)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_grid_of_items(out->count), arguments);
}

const cr_cl_converter cr_cl_elementwise = {
    .prepare = prepare_elementwise,
    .enqueue = enqueue_elementwise,
};
