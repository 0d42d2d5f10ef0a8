/* The back end itself: it turns operations into steps, builds their kernels as one program, and runs them in order. */
#include "backends/opencl/steps.h"

#include "backends/opencl/binaries.h"
#include "partition/expression.h"

/* clang-format off */
static const char cl_prelude[] =
    "#define KERNEL kernel __attribute__((reqd_work_group_size(256, 1, 1))) void OWN(main)\n"
    "#define IN const global float *restrict\n"
    "#define OUT global float *restrict\n"
    CR_CL_SOURCE(
    float logistic(float x) { return 1 / (1 + exp(-x)); }
    float bounded(float x, float low, float high) { return x < low ? low : x > high ? high : x; }
    float floored_remainder(float x, float y)
    {
        const float r = fmod(x, y);
        return r != 0 && (r < 0) != (y < 0) ? r + y : r;
    }
    int locate(const cl_view *v, int i)
    {
        int at = v->offset;
        for (int axis = 0; axis < v->rank; i /= v->dims[axis++])
            at += i % v->dims[axis] * v->strides[axis];
        return v->rank ? at : at + i;
    }
    int place(cl_map m, int n, int y, int x, int c)
    {
        return n * m.batch_stride + y * m.stride[0] + x * m.stride[1] + c * m.channel_stride;
    }
    /* Up to four channels; those past `count` read as zero. */
    float4 load(IN from, int step, int count)
    {
        if (count >= 4 && step == 1)
            return vload4(0, from);
        return (float4)(from[0], count > 1 ? from[step] : 0, count > 2 ? from[2 * step] : 0, count > 3 ? from[3 * step] : 0);
    }
    void store(OUT to, int step, int count, float4 v)
    {
        if (count >= 4 && step == 1) {
            vstore4(v, 0, to);
            return;
        }
        to[0] = v.x;
        if (count > 1) to[step] = v.y;
        if (count > 2) to[2 * step] = v.z;
        if (count > 3) to[3 * step] = v.w;
    }
    /* The image, row, column and first channel of this work-item, which has four channels of one pixel. */
    int4 own_quad(cl_map m)
    {
        const int quads = (m.channels + 3) / 4, pixel = get_global_id(0) / quads, row = pixel / m.size[1];
        return (int4)(row / m.size[0], row % m.size[0], pixel % m.size[1], get_global_id(0) % quads * 4);
    }
    );
/* clang-format on */

typedef struct {
    cr_cl_compiler compiler;
    cr_cl_step *steps;
    int step_count;
    cr_cl_binary *binary;
    cr_cl_handle *kernels;
} cl_compiled;

static const cr_cl_converter *converter_for(const cr_node *node)
{
    static const cr_cl_converter *const families[] = {cr_cl_products, cr_cl_maps, cr_cl_rows, cr_cl_copies};
    for (size_t i = 0; i < CR_COUNT(families); i++)
        for (const cr_cl_converter *converter = families[i]; converter->ops; converter++)
            if (cr_is_one_of(node, converter->ops))
                return converter;
    return cr_expression_rule(node, &(cr_element_rule){0}) ? &cr_cl_expression : NULL;
}

static const char *cl_refuse(void *context, const coracle_operation *operation)
{
    (void)context;
    const cr_node *node = operation->node;
    const cr_cl_converter *converter = converter_for(node);
    for (int i = 0; i < node->input_count + node->output_count; i++) {
        const cr_value *value = i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count];
        if (value && (i >= node->input_count || !cr_is_host_operand(node, i)) && value->dtype != CORACLE_FLOAT32 &&
            (value->dtype != CORACLE_BOOL || converter != &cr_cl_expression))
            return "it has a value that is not float32";
    }
    return !converter ? "OpenCL has no kernel for it" : converter->refuse ? converter->refuse(node) : NULL;
}

int cr_cl_add_kernel(cr_cl_compiler *c, const char *declarations, const char *source)
{
    if (*declarations && !cr_names_get(&c->kernels, declarations)) {
        cr_names_put(&c->kernels, &c->arena, declarations, c);
        c->sources[0] = cr_arena_printf(&c->arena, "%s%s\n", c->sources[0], declarations);
    }
    const int *number = cr_names_get(&c->kernels, source);
    if (number)
        return *number;
    int *added = CR_NEW(&c->arena, int, 1);
    *added = ++c->kernel_count;
    cr_names_put(&c->kernels, &c->arena, source, added);
    c->sources[*added] = cr_arena_printf(&c->arena, "#define OWN(name) name##_%d\n%s\n#undef OWN\n", *added, source);
    return *added;
}

static const char *joined_sources(cr_cl_compiler *c)
{
    size_t size = 0;
    for (int i = 0; i <= c->kernel_count; i++)
        size += strlen(c->sources[i]);
    char *joined = CR_NEW(&c->arena, char, (int64_t)size + 1), *end = joined;
    for (int i = 0; i <= c->kernel_count; end += strlen(c->sources[i++]))
        memcpy(end, c->sources[i], strlen(c->sources[i]));
    return joined;
}

static cr_status build_steps(cl_compiled *compiled)
{
    cr_cl_compiler *c = &compiled->compiler;
    const int count = (int)c->program->shown.operation_count;
    compiled->steps = CR_NEW(&c->arena, cr_cl_step, count);
    c->sources = CR_NEW(&c->arena, const char *, 2 * count + 1);
    c->sources[0] = cr_arena_printf(&c->arena, "%s\n%s\n", cr_cl_common_structs, cl_prelude);
    for (int last = 0, first = 0; last < count; last++) {
        const cr_cl_converter *converter = converter_for(c->program->nodes[last]);
        if (converter == &cr_cl_expression && c->program->expression_starts[last] < 0)
            continue;
        cr_cl_step *step = &compiled->steps[compiled->step_count++];
        *step = (cr_cl_step){converter, .first = first, .last = last};
        CR_TRY(converter->prepare ? converter->prepare(c, step) : CORACLE_OK);
        first = last + 1;
    }
    CR_TRY(cr_cl_binary_get(c->queue->device, joined_sources(c), &compiled->binary, c->err));
    compiled->kernels = CR_NEW(&c->arena, cr_cl_handle, c->kernel_count + 1);
    for (int32_t i = 1, code; i <= c->kernel_count; i++) {
        compiled->kernels[i] =
            cr_cl.CreateKernel(compiled->binary->program, cr_arena_printf(&c->arena, "main_%d", (int)i), &code);
        CR_TRY(cr_cl_check(code, "make a kernel", c->err));
    }
    return CORACLE_OK;
}

static void cl_discard(void *context, void *opaque)
{
    (void)context;
    cl_compiled *compiled = opaque;
    for (int i = 1; compiled->kernels && i <= compiled->compiler.kernel_count && compiled->kernels[i]; i++)
        cr_cl.ReleaseKernel(compiled->kernels[i]);
    for (int i = 0; i < compiled->step_count; i++)
        coracle_buffer_destroy(&compiled->steps[i].weights);
    cr_arena_free(&compiled->compiler.arena);
    free(compiled);
}

static cr_status build_steps_or_run_out(cl_compiled *compiled, jmp_buf *exhausted)
{
    if (setjmp(*exhausted))
        return CR_FAIL(compiled->compiler.err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a program");
    return build_steps(compiled);
}

static coracle_status cl_compile(void *context, const coracle_program *program, void **opaque, coracle_error *error)
{
    jmp_buf exhausted;
    cl_compiled *compiled = *opaque = calloc(1, sizeof *compiled);
    if (!compiled)
        return CR_FAIL(error, CORACLE_OUT_OF_MEMORY, "the system refused memory for a program");
    compiled->compiler =
        (cr_cl_compiler){(const cr_program *)program, context, .arena.exhausted = &exhausted, .err = error};
    const cr_status status = build_steps_or_run_out(compiled, &exhausted);
    compiled->compiler.arena.exhausted = NULL;
    cr_storage_release(&compiled->compiler.scratch, NULL);
    if (status != CORACLE_OK)
        cl_discard(context, compiled);
    return status;
}

/* No kernel uses atomics, so there is no faster way that is not deterministic. */
static coracle_status cl_run(void *context, void *opaque, coracle_launch *launch, const coracle_value *arguments,
                             bool deterministic, coracle_error *error)
{
    (void)arguments, (void)deterministic;
    const cl_compiled *compiled = opaque;
    const coracle_program *program = &launch->program->shown;
    for (size_t i = 0; i < program->argument_count; i++)
        if (launch->bindings[i].tensor->count >= 1 << 30)
            return CR_FAIL(error, CORACLE_UNSUPPORTED, "a tensor of shape %s is over OpenCL's limit of 2^30 elements",
                           CR_SHOW(&launch->bindings[i].tensor->shape));
    for (const cr_cl_step *step = compiled->steps; step < compiled->steps + compiled->step_count; step++) {
        const cr_cl_dispatch d = {
            context, step, compiled->kernels, launch, launch->calls[step->last], &program->operations[step->last],
            error};
        CR_TRY(coracle_launch_prepare(launch, (size_t)step->first, (size_t)step->last + 1, error));
        bool needed = false;
        for (int i = 0; i < d.call->out_count; i++)
            needed |= d.call->out[i]->count > 0;
        const cr_status status = needed ? step->converter->run(&d) : CORACLE_OK;
        if (status != CORACLE_OK) {
            cr_call_explain(d.call);
            return status;
        }
    }
    if (!atomic_load(&compiled->binary->saved)) {
        CR_TRY(((cr_cl_queue *)context)->interface->sync(context, error));
        cr_cl_binary_save(compiled->binary);
    }
    return CORACLE_OK;
}

const coracle_backend cr_cl_backend = {sizeof cr_cl_backend, "opencl", 8,         NULL, cl_refuse,
                                       cl_compile,           cl_run,   cl_discard};

cr_cl_handle cr_cl_argument(const cr_cl_dispatch *d, int32_t argument)
{
    coracle_buffer *buffer = NULL;
    if (argument >= 0)
        coracle_value_get(d->launch->arguments[argument], CORACLE_TAG_BUFFER, &buffer, NULL);
    return buffer ? buffer->handle : NULL;
}

cl_map cr_cl_map(const cr_feature_map *m)
{
    return (cl_map){(int)m->batch,        (int)m->channels,       {(int)m->size[0], (int)m->size[1]},
                    (int)m->batch_stride, (int)m->channel_stride, {(int)m->stride[0], (int)m->stride[1]}};
}

cl_window cr_cl_window(const cr_window *w)
{
    return (cl_window){{(int)w->kernel[0], (int)w->kernel[1]},
                       {(int)w->stride[0], (int)w->stride[1]},
                       {(int)w->dilation[0], (int)w->dilation[1]},
                       {(int)w->before[0], (int)w->before[1]}};
}

cl_view cr_cl_view(const cr_shape *shape, const cr_view *view)
{
    const cr_walk walk = cr_walk_begin(shape, view, 1); /* which merges axes, and lists them from the innermost */
    cl_view merged = {walk.outer_rank == 0 && walk.stride[0] == 1 ? 0 : walk.outer_rank + 1,
                      (int)view->offset,
                      {(int)CR_MAX(walk.length, 1)},
                      {(int)walk.stride[0]}};
    for (int axis = 1; axis < merged.rank && axis < CR_MAX_RANK; axis++) {
        merged.dims[axis] = (int)walk.extent[axis - 1];
        merged.strides[axis] = (int)walk.outer_strides[axis - 1][0];
    }
    return merged;
}

cr_status cr_cl_enqueue(const cr_cl_dispatch *d, cr_cl_work work)
{
    const size_t local[] = {CR_CL_GROUP, 1, 1};
    const size_t global[] = {(size_t)work.groups[0] * CR_CL_GROUP, (size_t)CR_MAX(work.groups[1], 1),
                             (size_t)CR_MAX(work.groups[2], 1)};
    cr_cl_handle kernel = d->kernels[work.kernel];
    if (global[0] == 0)
        return CORACLE_OK;
    pthread_mutex_lock(&d->queue->lock);
    int32_t code = cr_cl.SetKernelArg(kernel, (uint32_t)work.buffer_count, work.parameter_size, work.parameters);
    for (uint32_t i = 0; code == 0 && i < work.buffer_count; i++)
        code = cr_cl.SetKernelArg(kernel, i, sizeof(cr_cl_handle), &work.buffers[i]);
    if (code == 0)
        code = cr_cl.EnqueueNDRangeKernel(d->queue->queue, kernel, 3, NULL, global, local, 0, NULL, NULL);
    pthread_mutex_unlock(&d->queue->lock);
    return cr_cl_check(code, "start a kernel", d->err);
}
