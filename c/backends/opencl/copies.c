/* Operators that only move elements, each as copies between views. */
#include "backends/opencl/steps.h"
#include "ops/geometry.h"

/* clang-format off */
CR_CL_SHARED(cl_copying_struct, typedef struct { cl_view to, from; int count; } cl_copying;);

static const char cl_copy_kernel[] = CR_CL_SOURCE(
    KERNEL(OUT out, IN in, cl_copying p)
    {
        if (get_global_id(0) < p.count)
            out[locate(&p.to, get_global_id(0))] = in[locate(&p.from, get_global_id(0))];
    }
);
/* clang-format on */

static cr_status prepare_copy(cr_cl_compiler *c, cr_cl_step *step)
{
    step->kernels[0] = cr_cl_add_kernel(c, cl_copying_struct, cl_copy_kernel);
    return CORACLE_OK;
}

static cr_status copy_view(const cr_cl_dispatch *d, int output, cr_view to, int input, cr_view from,
                           const cr_shape *shape)
{
    const int64_t count = cr_shape_product(shape, 0, shape->rank);
    const cl_copying p = {cr_cl_view(shape, &to), cr_cl_view(shape, &from), (int)count};
    return cr_cl_enqueue(d, (cr_cl_work){d->step->kernels[0], CR_CL_ITEMS(count),
                                         CR_CL_ARGUMENTS(p, CR_CL_OUT(d, output), CR_CL_IN(d, input))});
}

static cr_status run_gather(const cr_cl_dispatch *d)
{
    cr_tensor_part part = {.shape = d->call->out[0]->shape};
    if (cr_is(d->call->node, &cr_op_transpose))
        CR_TRY(cr_read_transpose(d->call, &part.shape, &part.view));
    else if (cr_is(d->call->node, &cr_op_expand))
        part.view = cr_view_broadcast(d->call->in[0], &part.shape);
    else
        CR_TRY(cr_read_part(d->call, 1, "decrease_axis", &part));
    return copy_view(d, 0, cr_view_dense(&part.shape), 0, part.view, &part.shape);
}

/* Seen around the axis, a part is so many rows of the whole's, one after another. */
static cr_status run_parts(const cr_cl_dispatch *d)
{
    const cr_call *call = d->call;
    const bool stacks = cr_is(call->node, &cr_op_stack), joins = stacks || cr_is(call->node, &cr_op_concat);
    const cr_tensor *whole = joins ? call->out[0] : call->in[0];
    int axis;
    CR_TRY(cr_axis(call, stacks ? cr_int(call, "axis", 0) : cr_scalar_int(call->in[call->in_count - 1], 0),
                   whole->shape.rank, &axis));
    const int64_t rows = cr_shape_product(&whole->shape, 0, axis);
    cr_view within = {0, {whole->count / rows, 1}};
    for (int i = 0; i < (joins ? call->in_count - !stacks : call->out_count); i++) {
        const cr_shape shape = CR_SHAPE(rows, (joins ? call->in[i] : call->out[i])->count / rows);
        CR_TRY(joins ? copy_view(d, 0, within, i, cr_view_dense(&shape), &shape)
                     : copy_view(d, i, cr_view_dense(&shape), 0, within, &shape));
        within.offset += shape.dims[1];
    }
    return CORACLE_OK;
}

static cr_status run_reshape(const cr_cl_dispatch *d)
{
    return d->queue->interface->copy(d->queue, CR_CL_OUT(d, 0), CR_CL_IN(d, 0),
                                     (size_t)cr_tensor_bytes(d->call->out[0]), d->err);
}

const cr_cl_converter cr_cl_copies[] = {
    {CR_OPS(&cr_op_transpose, &cr_op_slice, &cr_op_strided_slice, &cr_op_expand), NULL, prepare_copy, run_gather},
    {CR_OPS(&cr_op_concat, &cr_op_stack, &cr_op_split, &cr_op_split_with_num), NULL, prepare_copy, run_parts},
    {CR_OPS(&cr_op_reshape, &cr_op_flatten, &cr_op_squeeze, &cr_op_unsqueeze, &cr_op_assign, &cr_op_as_matrix), NULL,
     NULL, run_reshape},
    {0},
};
