/* Each elementwise expression gets a kernel written for it, with a work-item for each quad. Values are numbered as the
 * expression's operands are, and each operator brings its own source, in terms of x, y, z, a and b. For
 * relu(in0 + in1), it writes in effect:
 *
 *     float4 quad0 = load_quad(in0, ...), quad1 = load_quad(in1, ...);
 *     for (int lane = 0; lane < 4; lane++) {
 *         const float v0 = quad0.s0; quad0 = quad0.s1230;
 *         const float v1 = quad1.s0; quad1 = quad1.s1230;
 *         x = v0; y = v1;   const float v12 = x + y;
 *         x = v12;          const float v13 = x > 0 ? x : 0;
 *         result = (float4)(result.s123, v13);
 *     }
 *     store_quad(out, ..., result);
 */
#include "backends/opencl/converter.h"
#include "partition/expression.h"

enum { KERNEL_TEXT_BYTES = 1024 + 384 * CR_EXPRESSION_INPUTS + 512 * CR_EXPRESSION_OPERATIONS };

/* Numbers go by their bits, since text would depend on the locale and has no way to say infinity. */
static unsigned float_bits(double number)
{
    const float rounded = (float)number;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    return bits;
}

static void write_signature(char *text, const cr_expression *expression)
{
    cr_append(text, KERNEL_TEXT_BYTES, "KERNEL void KERNEL_NAME(global void *restrict out");
    for (int i = 0; i < expression->input_count; i++)
        cr_append(text, KERNEL_TEXT_BYTES, ", const global void *restrict in%d", i);
    cr_append(text, KERNEL_TEXT_BYTES, ", elementwise_parameters_%d p)\n", expression->input_count);
}

static void write_loads(char *text, const cr_program *program, const cr_expression *expression)
{
    cr_append(text, KERNEL_TEXT_BYTES,
              "if (get_global_id(0) >= p.space.count) return;\n"
              "coordinates place = coordinates_in(&p.space, get_global_id(0));\n"
              "place.along[0] *= 4;\n"
              "const int count = p.length - place.along[0];\n");
    for (int i = 0; i < expression->input_count; i++) {
        cr_append(text, KERNEL_TEXT_BYTES,
                  "float4 quad%d = load_converted(in%d, view_offset(&p.inputs[%d].view, place), "
                  "p.inputs[%d].view.strides[0], count, ",
                  i, i, i, i);
        if (program->arguments[expression->inputs[i]].dtype == CORACLE_FLOAT32)
            cr_append(text, KERNEL_TEXT_BYTES, "CR_CL_FLOAT32);\n");
        else
            cr_append(text, KERNEL_TEXT_BYTES, "p.inputs[%d].type);\n", i);
    }
}

static void write_operations(char *text, const cr_expression *expression)
{
    cr_append(text, KERNEL_TEXT_BYTES,
              "float4 result = 0;\nfor (int lane = 0; lane < 4; lane++) {\nfloat x, y, z, a, b;\n");
    for (int i = 0; i < expression->input_count; i++)
        cr_append(text, KERNEL_TEXT_BYTES, "const float v%d = quad%d.s0; quad%d = quad%d.s1230;\n", i, i, i, i);
    for (int i = 0; i < expression->operation_count; i++) {
        const cr_element_rule *rule = &expression->operations[i].rule;
        const int *operands = expression->operations[i].operands;
        cr_append(text, KERNEL_TEXT_BYTES, "x = v%d; y = v%d; z = v%d; ", operands[0], operands[1], operands[2]);
        cr_append(text, KERNEL_TEXT_BYTES, "a = as_float(%uu); b = as_float(%uu);\n", float_bits(rule->a),
                  float_bits(rule->b));
        cr_append(text, KERNEL_TEXT_BYTES, "const float v%d = %s;\n", CR_EXPRESSION_INPUTS + i, rule->source);
    }
    cr_append(text, KERNEL_TEXT_BYTES, "result = (float4)(result.s123, v%d);\n}\n",
              CR_EXPRESSION_INPUTS + expression->operation_count - 1);
}

static char *write_kernel(cr_cl_compiler *compiler, const cr_expression *expression)
{
    char *text = CR_NEW(&compiler->arena, char, KERNEL_TEXT_BYTES);
    write_signature(text, expression);
    cr_append(text, KERNEL_TEXT_BYTES, "{\n");
    write_loads(text, compiler->program, expression);
    write_operations(text, expression);
    if (compiler->program->arguments[expression->output].dtype == CORACLE_BOOL)
        cr_append(text, KERNEL_TEXT_BYTES, "store_bools(out, view_offset(&p.out, place), count, result);\n}\n");
    else
        cr_append(text, KERNEL_TEXT_BYTES,
                  "store_quad(out, view_offset(&p.out, place), 1, count, false, result);\n}\n");
    return text;
}

static const char *refuse_elementwise(const cr_node *node)
{
    return cr_cl_type(node->inputs[0]->dtype) >= 0 ? NULL : "it has a value that is float64";
}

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
    const cr_cl_source kernel = {.file = "elementwise",
                                 .includes = (const cr_cl_source *const[]){&parameters, NULL},
                                 .text = write_kernel(compiler, expression)};
    command->kernel = cr_cl_instantiate(compiler, &kernel, "elementwise", NULL, 0);
    return CORACLE_OK;
}

/* A kernel takes only as many of its inputs as it has. */
typedef CR_CL_ELEMENTWISE_PARAMETERS(CR_EXPRESSION_INPUTS) elementwise_parameters;

static cr_status enqueue_elementwise(const cr_cl_dispatch *d)
{
    const cr_expression *expression = d->command->expression;
    const int inputs = expression->input_count;
    cr_shape shape = d->call->out[0]->shape;
    cr_view views[CR_EXPRESSION_INPUTS];
    cr_cl_handle buffers[1 + CR_EXPRESSION_INPUTS] = {cr_cl_argument(d, expression->output)};
    elementwise_parameters p = {0};
    for (int i = 0; i < inputs; i++) {
        const cr_tensor *input = d->launch->bindings[expression->inputs[i]].tensor;
        views[i] = cr_view_broadcast(input, &shape);
        buffers[1 + i] = cr_cl_argument(d, expression->inputs[i]);
        p.inputs[i].type = cr_cl_type(input->dtype);
        if (p.inputs[i].type < 0)
            return CR_NOT_IMPLEMENTED(d->call, "a value is float64, and was not declared so");
    }
    cr_cl_merge_axes(&shape, views, inputs);
    for (int i = 0; i < inputs; i++)
        p.inputs[i].view = cr_cl_view(&shape, &views[i]);
    const cr_view out = cr_view_dense(&shape);
    p.out = cr_cl_view(&shape, &out);
    p.length = (int)shape.dims[shape.rank - 1];
    shape.dims[shape.rank - 1] = cr_ceil_div(p.length, 4);
    p.space = cr_cl_space(&shape);

    const cr_cl_arguments arguments = {buffers, 1 + (size_t)inputs, &p,
                                       .parameter_size = offsetof(elementwise_parameters, inputs) +
                                                         (size_t)inputs * sizeof(cl_operand)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for(d, p.space.count), arguments);
}

const cr_cl_converter cr_cl_elementwise = {
    .any_type = true,
    .refuse = refuse_elementwise,
    .prepare = prepare_elementwise,
    .enqueue = enqueue_elementwise,
};
