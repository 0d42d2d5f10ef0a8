/* One generated kernel for each expression. */
#include "backends/opencl/steps.h"
#include "partition/expression.h"

static const char *element_type(const cr_program *program, int32_t argument)
{
    return program->arguments[argument].dtype == CORACLE_BOOL ? "uchar" : "float";
}

/* By its bits, since text would depend on the locale and has no way to say infinity. */
static unsigned float_bits(double number)
{
    uint32_t bits;
    memcpy(&bits, &(float){(float)number}, sizeof bits);
    return bits;
}

static cr_status prepare_expression(cr_cl_compiler *c, cr_cl_step *step)
{
    enum { ROOM = 1024 + 256 * (CR_EXPRESSION_INPUTS + 2 * CR_EXPRESSION_OPERATIONS) };
    cr_expression *f = CR_NEW(&c->arena, cr_expression, 1);
    char *source = CR_NEW(&c->arena, char, ROOM);
    cr_expression_of(c->program, step->last, f);
    cr_append(source, ROOM, "typedef struct { int count; cl_view views[%d]; } OWN(sizes);\nKERNEL(global %s *out",
              f->input_count, element_type(c->program, f->output));
    for (int i = 0; i < f->input_count; i++)
        cr_append(source, ROOM, ", const global %s *in%d", element_type(c->program, f->inputs[i]), i);
    cr_append(source, ROOM,
              ", OWN(sizes) p) {\nconst int i = get_global_id(0);\nif (i >= p.count) return;\nfloat x, y, z, a, b;\n");
    for (int i = 0; i < f->input_count; i++)
        cr_append(source, ROOM, "const float v%d = in%d[locate(&p.views[%d], i)];\n", i, i, i);
    for (int i = 0; i < f->step_count; i++) {
        const cr_element_rule *rule = &f->steps[i].rule;
        const int *operands = f->steps[i].operands;
        cr_append(source, ROOM,
                  "x = v%d; y = v%d; z = v%d; a = as_float(%uu); b = as_float(%uu);\nconst float v%d = %s;\n",
                  operands[0], operands[1], operands[2], float_bits(rule->a), float_bits(rule->b),
                  CR_EXPRESSION_INPUTS + i, rule->source);
    }
    cr_append(source, ROOM, "out[i] = v%d;\n}", CR_EXPRESSION_INPUTS + f->step_count - 1);
    step->facts = f;
    step->kernels[0] = cr_cl_add_kernel(c, "", source);
    return CORACLE_OK;
}

static cr_status run_expression(const cr_cl_dispatch *d)
{
    const cr_expression *f = d->step->facts;
    const cr_tensor *out = d->call->out[0];
    struct {
        int count;
        cl_view views[CR_EXPRESSION_INPUTS];
    } p = {.count = (int)out->count};
    cr_cl_handle buffers[CR_EXPRESSION_INPUTS + 1] = {cr_cl_argument(d, f->output)};
    for (int i = 0; i < f->input_count; i++) {
        const cr_view view = cr_view_broadcast(d->launch->bindings[f->inputs[i]].tensor, &out->shape);
        p.views[i] = cr_cl_view(&out->shape, &view);
        buffers[i + 1] = cr_cl_argument(d, f->inputs[i]);
    }
    return cr_cl_enqueue(d,
                         (cr_cl_work){d->step->kernels[0], CR_CL_ITEMS(out->count), buffers, (size_t)f->input_count + 1,
                                      &p, sizeof(int) + (size_t)f->input_count * sizeof(cl_view)});
}

const cr_cl_converter cr_cl_expression = {NULL, NULL, prepare_expression, run_expression};
