/* Calling an operator, and the helpers that operators call back. */
#include "ops/op.h"
#include "ops/words.h"

const char *cr_wanted_type(cr_operand_type type, cr_dtype dtype)
{
    switch (type) {
    case CR_FLOAT32:
        return dtype == CORACLE_FLOAT32 ? NULL : "float32";
    case CR_REALS:
        return cr_is_real(dtype) ? NULL : "float32 or float64";
    case CR_INDICES:
        return cr_is_index(dtype) ? NULL : "int32 or int64";
    case CR_BOOLS:
        return dtype == CORACLE_BOOL ? NULL : "bool";
    case CR_TENSOR_ARRAY:
        return dtype == CR_ARRAY ? NULL : "a tensor array";
    case CR_COMPLEX64:
        return dtype == CR_COMPLEX ? NULL : "complex";
    case CR_ANY_TYPE:
        return cr_is_public(dtype) ? NULL : dtype == CR_COMPLEX ? "real" : "a tensor";
    case CR_ANY_OR_COMPLEX:
        return dtype != CR_ARRAY && dtype != CORACLE_UNKNOWN_DTYPE ? NULL : "a tensor";
    case CR_TENSOR_OR_ARRAY:
    case CR_IGNORED:
    case CR_NO_OPERAND:
        break;
    }
    return NULL;
}

cr_status cr_call_infer(cr_call *call)
{
    for (int i = 0; i < call->in_count; i++) {
        const cr_tensor *in = call->in[i];
        if (!in)
            continue;
        const cr_operand *operand = cr_node_operand(call->node, i);
        const char *wanted = cr_wanted_type(operand->type, in->dtype);
        CR_REQUIRE(call, !wanted, "input %d must be %s", i, wanted);
        CR_REQUIRE(call, operand->rank == 0 || in->shape.rank == operand->rank, "input %d must have rank %d", i,
                   operand->rank);
    }
    for (int i = 0; i < call->out_count; i++)
        call->out[i]->lod = (cr_lod){0};
    if (!call->node->op->infer)
        return CORACLE_OK;
    CR_TRY(call->node->op->infer(call));
    /* As in Paddle, sequences stay with the rows wherever an operator keeps them. */
    for (int i = 0; i < call->in_count; i++) {
        const cr_tensor *in = call->in[i];
        for (int j = 0; in && in->lod.count > 0 && in->shape.rank > 0 && j < call->out_count; j++) {
            cr_tensor *out = call->out[j];
            if (!out->lod.levels && out->shape.rank > 0 && out->shape.dims[0] == in->shape.dims[0])
                out->lod = in->lod;
        }
    }
    return CORACLE_OK;
}

cr_status cr_call_run(cr_call *call)
{
    const cr_op *op = call->node->op;
    if (op->view) {
        call->out[0]->data = call->in[0]->data;
        return CORACLE_OK;
    }
    bool needed = !op->infer;
    for (int i = 0; i < call->out_count; i++)
        needed |= call->out[i]->count > 0;
    if (!needed)
        return CORACLE_OK;
    return call->compute ? call->compute(call) : op->reference(call);
}

void cr_call_explain(const cr_call *call)
{
    char inputs[240] = "";
    for (int i = 0; i < call->in_count; i++)
        if (call->in[i])
            cr_append(inputs, sizeof inputs, "%s %s%s", *inputs ? "," : " on", cr_dtype_name(call->in[i]->dtype),
                      CR_SHOW(&call->in[i]->shape));
    cr_error_prefix(call->context->err, "operator %d (%s)%s", call->node->position, call->node->written_name, inputs);
}

cr_status cr_choice(const cr_call *call, const char *name, int *choice)
{
    const char *text = cr_attributes_text(call->attributes, name, NULL);
    *choice = text ? cr_word_value_index(cr_find_word(call->node->op->honours, name), text) : 0;
    return *choice >= 0 ? CORACLE_OK : CR_NOT_IMPLEMENTED(call, "%s \"%s\" is not implemented", name, text);
}

bool cr_channels_last(const cr_attributes *attributes)
{
    const char *format = cr_attributes_text(attributes, "data_format", "");
    return cr_equal(format, "NHWC") || cr_equal(format, "NDHWC") || cr_equal(format, "NLC") || cr_equal(format, "NWC");
}

int64_t cr_scalar_int(const cr_tensor *tensor, int64_t fallback)
{
    return tensor && tensor->count > 0 ? cr_get_int(tensor, 0) : fallback;
}

double cr_scalar_real(const cr_tensor *tensor, double fallback)
{
    return tensor && tensor->count > 0 ? cr_get_real(tensor, 0) : fallback;
}

cr_status cr_ints_of(const cr_call *call, const cr_tensor *tensor, cr_ints *list)
{
    *list = (cr_ints){0};
    int64_t count = tensor ? tensor->count : 0;
    CR_REQUIRE(call, count <= (int64_t)CR_COUNT(list->items), "a list of %" PRId64 " sizes or axes is too long", count);
    for (; list->count < count; list->count++)
        list->items[list->count] = cr_get_int(tensor, list->count);
    return CORACLE_OK;
}

cr_status cr_ints_named(const cr_call *call, const char *name, cr_ints *list)
{
    const cr_attribute *attribute = cr_attributes_list(call->attributes, name);
    return cr_ints_of(call, &(cr_tensor){.dtype = CORACLE_INT64, .count = attribute->count, .data = attribute->ints},
                      list);
}

cr_status cr_shape_from(const cr_call *call, const cr_ints *list, cr_shape *shape)
{
    CR_REQUIRE(call, list->count <= CR_MAX_RANK, "rank %d is over the limit of %d", list->count, CR_MAX_RANK);
    shape->rank = list->count;
    memcpy(shape->dims, list->items, sizeof shape->dims);
    return CORACLE_OK;
}

cr_status cr_axis(const cr_call *call, int64_t axis, int rank, int *resolved)
{
    int bound = CR_MAX(rank, 1);
    CR_REQUIRE(call, axis >= -bound && axis < bound, "axis %" PRId64 " is outside rank %d", axis, rank);
    *resolved = (int)(axis < 0 ? axis + bound : axis);
    return CORACLE_OK;
}

cr_lines cr_lines_along(const cr_shape *shape, int axis)
{
    return (cr_lines){cr_shape_product(shape, 0, axis), shape->rank ? shape->dims[axis] : 1,
                      cr_shape_product(shape, axis + 1, shape->rank)};
}

cr_status cr_output(cr_call *call, int index, cr_dtype dtype, const cr_shape *shape)
{
    if (dtype == CORACLE_UNKNOWN_DTYPE)
        return CR_NOT_IMPLEMENTED(call, "the element type of its output is not supported");
    return cr_tensor_describe(call->out[index], dtype, shape, call->context->err);
}

cr_status cr_infer_same(cr_call *call)
{
    return cr_output(call, 0, call->in[0]->dtype, &call->in[0]->shape);
}

cr_status cr_allocate_output(cr_call *call, int index, cr_dtype dtype, const cr_shape *shape)
{
    CR_TRY(cr_output(call, index, dtype, shape));
    return cr_owned_reserve((cr_owned *)call->out[index], &call->context->budget, call->context->err);
}

cr_status cr_copy_to_output(cr_call *call, int index, const cr_tensor *from)
{
    return cr_owned_assign((cr_owned *)call->out[index], from, &call->context->budget, call->context->err);
}

cr_status cr_set_output_lod(cr_call *call, int index, cr_lod lod)
{
    return cr_owned_set_lod((cr_owned *)call->out[index], lod, &call->context->budget, call->context->err);
}

cr_status cr_scratch(cr_call *call, int64_t count, size_t item_size, void *pointer)
{
    cr_context *context = call->context;
    CR_TRY(
        cr_storage_reserve(&context->scratch, cr_size_mul(count, (int64_t)item_size), &context->budget, context->err));
    memcpy(pointer, &context->scratch.data, sizeof(void *));
    return CORACLE_OK;
}

typedef struct {
    cr_range_task *task;
    void *context;
    int64_t count, parts;
} range_job;

static void run_range(void *context, int64_t index, int thread)
{
    const range_job *job = context;
    job->task(job->context, job->count * index / job->parts, job->count * (index + 1) / job->parts, thread);
}

void cr_parallel(const cr_call *call, int64_t count, int64_t cost, cr_range_task *task, void *context)
{
    const int64_t least_cycles = 6000; /* a part must outweigh handing it to another core */
    int64_t threads = cr_team_size(call->context->team), worthwhile = cr_size_mul(count, cost) / least_cycles;
    range_job job = {task, context, count, threads > 1 ? CR_MIN(CR_MIN(worthwhile, count), 4 * threads) : 1};
    if (job.parts > threads)
        job.parts -= job.parts % threads;
    if (job.parts > 1)
        cr_team_run(call->context->team, job.parts, run_range, &job);
    else if (count > 0)
        task(context, 0, count, 0);
}
