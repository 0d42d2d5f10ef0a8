/* Reading at indices that a tensor gives. Indices that come from the host are checked there. The kernel checks any that
 * the device made, and the run then ends by reading its report. */
#include "backends/opencl/converter.h"

void cr_cl_explain_index(const cr_call *call, int64_t index, int64_t extent)
{
    cr_error *err = call->context->err;
    if (cr_is(call->node, &cr_op_embedding))
        cr_error_set(err, CORACLE_BAD_INPUT, "id %" PRId64 " is outside a table of %" PRId64 " rows", index, extent);
    else
        cr_error_set(err, CORACLE_BAD_INPUT, "index %" PRId64 " is outside a dimension of %" PRId64, index, extent);
}

static const char *refuse_gather(const cr_node *node)
{
    const int64_t blank = cr_attributes_int(&node->attributes, "padding_idx", -1);
    return blank >= INT32_MIN && blank <= INT32_MAX ? NULL : "its padding_idx is too large for 32 bits";
}

static cr_status prepare_gather(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_gather_source, "gather");
    return CORACLE_OK;
}

static cr_status check_on_host(const cr_call *call, const cr_tensor *indices, const cl_gather_parameters *p)
{
    for (int64_t i = 0; i < indices->count; i++) {
        const int64_t index = cr_get_int(indices, i), extent = p->extents[i % p->coordinates];
        const bool is_inside = index >= (p->wraps ? -extent : 0) && index < extent;
        if (!is_inside && !(p->has_blank && index == p->blank)) {
            cr_cl_explain_index(call, index, extent);
            return CORACLE_BAD_INPUT;
        }
    }
    return CORACLE_OK;
}

static cr_status enqueue_gather(const cr_cl_dispatch *d)
{
    const cr_call *call = d->call;
    const bool embeds = cr_is(call->node, &cr_op_embedding), has_sets = cr_is(call->node, &cr_op_gather_nd);
    const int source_input = embeds ? 1 : 0, index_input = 1 - source_input;
    const cr_tensor *source = call->in[source_input], *indices = call->in[index_input];
    int axis = 0;
    if (!embeds && !has_sets)
        CR_TRY(cr_axis(call, cr_scalar_int(call->in[2], 0), source->shape.rank, &axis));

    const int coordinates = has_sets ? (int)cr_last_dim(indices) : 1;
    const int64_t sets = has_sets ? cr_shape_product(&indices->shape, 0, indices->shape.rank - 1) : indices->count;
    const int64_t inner = cr_shape_product(&source->shape, axis + coordinates, source->shape.rank);
    const int64_t inner_bytes = inner * cr_dtype_size(source->dtype), blank = cr_int(call, "padding_idx", -1);
    const int unit_bytes = cr_cl_unit_bytes(inner_bytes);
    cl_gather_parameters p = {.count = (int)(cr_tensor_bytes(call->out[0]) / unit_bytes),
                              .inner = cr_cl_divisor(inner_bytes / unit_bytes),
                              .sets = cr_cl_divisor(sets),
                              .coordinates = coordinates,
                              .index_type = cr_cl_type(indices->dtype),
                              .wraps = !embeds,
                              .has_blank = embeds && blank != -1,
                              .blank = (int)blank,
                              .unit_bytes = unit_bytes,
                              .operation = d->command->last};
    for (int i = 0; i < coordinates; i++)
        p.extents[i] = (int)source->shape.dims[axis + i];

    const cr_role role = d->launch->program->arguments[d->operation->inputs[index_input]].role;
    const bool from_host = role == CR_INPUT || role == CR_CONSTANT;
    if (from_host)
        CR_TRY(check_on_host(call, indices, &p));
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, source_input), cr_cl_input(d, index_input),
                                    from_host ? d->queue->report : cr_cl_report(d)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for(d, p.count), CR_CL_ARGUMENTS(buffers, p));
}

const cr_cl_converter cr_cl_gather = {
    .ops = CR_OPS(&cr_op_gather, &cr_op_index_select, &cr_op_gather_nd, &cr_op_embedding),
    .any_type = true,
    .refuse = refuse_gather,
    .prepare = prepare_gather,
    .enqueue = enqueue_gather,
};
