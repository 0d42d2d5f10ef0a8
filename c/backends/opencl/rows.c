/* Softmax and normalisation, in which some work-items of a group share a row and add up their parts in local memory. */
#include "backends/opencl/steps.h"

/* clang-format off */
CR_CL_SHARED(cl_rows_struct,
    /* A row is `length` elements, in runs of `run` that lie `stride` apart. `inner` rows lie between two of its runs. */
    typedef struct { int rows, length, run, stride, inner, sharers, groups, channel_length, has_scale, has_shift; float epsilon; } cl_rows;
);

static const char cl_row_helpers[] = CR_CL_SOURCE(
    int OWN(element)(const cl_rows *p, int row, int i)
    {
        return row / p->inner * p->length * p->inner + row % p->inner * p->run + i / p->run * p->stride + i % p->run;
    }
    float OWN(share)(local float *parts, float own, int sharers, bool largest)
    {
        const int first = get_local_id(0) / sharers * sharers;
        barrier(CLK_LOCAL_MEM_FENCE);
        parts[get_local_id(0)] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        float all = parts[first];
        for (int i = 1; i < sharers; i++)
            all = largest ? fmax(all, parts[first + i]) : all + parts[first + i];
        return all;
    }
);

static const char cl_softmax[] = CR_CL_SOURCE(
    KERNEL(OUT out, IN in, cl_rows p)
    {
        local float parts[256];
        const int row = get_global_id(0) / p.sharers, first = get_global_id(0) % p.sharers, length = row < p.rows ? p.length : 0;
        float largest = -INFINITY, total = 0;
        for (int i = first; i < length; i += p.sharers)
            largest = fmax(largest, in[OWN(element)(&p, row, i)]);
        largest = OWN(share)(parts, largest, p.sharers, true);
        for (int i = first; i < length; i += p.sharers)
            total += out[OWN(element)(&p, row, i)] = exp(bounded(in[OWN(element)(&p, row, i)] - largest, -64, 0));
        total = OWN(share)(parts, total, p.sharers, false);
        for (int i = first; i < length; i += p.sharers)
            out[OWN(element)(&p, row, i)] /= total;
    }
);

static const char cl_normalize[] = CR_CL_SOURCE(
    KERNEL(OUT out, IN in, IN scale, IN shift, cl_rows p)
    {
        local float parts[256];
        const int row = get_global_id(0) / p.sharers, first = get_global_id(0) % p.sharers, length = row < p.rows ? p.length : 0;
        float mean = 0, squares = 0;
        for (int i = first; i < length; i += p.sharers)
            mean += in[OWN(element)(&p, row, i)];
        mean = OWN(share)(parts, mean, p.sharers, false) / p.length;
        for (int i = first; i < length; i += p.sharers)
            squares += (in[OWN(element)(&p, row, i)] - mean) * (in[OWN(element)(&p, row, i)] - mean);
        const float inverse = rsqrt(OWN(share)(parts, squares, p.sharers, false) / p.length + p.epsilon);
        for (int i = first; i < length; i += p.sharers) {
            const int at = OWN(element)(&p, row, i), c = (row % p.groups * p.run + i % p.run) / p.channel_length;
            out[at] = (in[at] - mean) * inverse * (p.has_scale ? scale[c] : 1) + (p.has_shift ? shift[c] : 0);
        }
    }
);
/* clang-format on */

static cr_status prepare_rows(cr_cl_compiler *c, cr_cl_step *stride)
{
    const char *kernel = cr_is(c->program->nodes[stride->last], &cr_op_softmax) ? cl_softmax : cl_normalize;
    stride->kernels[0] =
        cr_cl_add_kernel(c, cl_rows_struct, cr_arena_printf(&c->arena, "%s\n%s", cl_row_helpers, kernel));
    return CORACLE_OK;
}

static cl_rows rows_of(const cr_call *call, int64_t length, int64_t run, int64_t inner)
{
    return (cl_rows){
        (int)(call->in[0]->count / length),        (int)length, (int)run,           (int)(run * inner), (int)inner,
        length < 32 ? 1 : length < 2048 ? 16 : 64, .groups = 1, .channel_length = 1};
}

static cr_status run_softmax(const cr_cl_dispatch *d)
{
    int axis;
    CR_TRY(cr_axis(d->call, cr_int(d->call, "axis", -1), d->call->in[0]->shape.rank, &axis));
    const cr_lines lines = cr_lines_along(&d->call->in[0]->shape, axis);
    const cl_rows p = rows_of(d->call, lines.extent, lines.inner == 1 ? lines.extent : 1, lines.inner);
    return cr_cl_enqueue(d, (cr_cl_work){d->step->kernels[0], CR_CL_ITEMS((int64_t)p.rows * p.sharers),
                                         CR_CL_ARGUMENTS(p, CR_CL_OUT(d, 0), CR_CL_IN(d, 0))});
}

static cr_status measure_norm(const cr_call *call, cl_rows *p)
{
    const cr_shape *shape = &call->in[0]->shape;
    if (cr_is(call->node, &cr_op_layer_norm)) {
        int axis;
        CR_TRY(cr_axis(call, cr_int(call, "begin_norm_axis", 1), shape->rank, &axis));
        *p = rows_of(call, cr_shape_product(shape, axis, shape->rank), cr_shape_product(shape, axis, shape->rank), 1);
        return CORACLE_OK;
    }
    const bool last = cr_channels_last(call->attributes);
    const int64_t channels = shape->dims[last ? shape->rank - 1 : 1], groups = cr_int(call, "groups", channels);
    CR_REQUIRE(call, groups >= 1 && channels % groups == 0, "%" PRId64 " groups do not divide the channels", groups);
    const int64_t length = cr_shape_product(shape, 1, shape->rank) / groups;
    *p = rows_of(call, length, last ? channels / groups : length, last ? groups : 1);
    p->groups = (int)groups;
    p->channel_length = last ? 1 : (int)(length * groups / channels);
    return CORACLE_OK;
}

static cr_status run_norm(const cr_cl_dispatch *d)
{
    cl_rows p;
    CR_TRY(measure_norm(d->call, &p));
    p.has_scale = d->call->in[1] != NULL;
    p.has_shift = d->call->in[2] != NULL;
    p.epsilon = (float)cr_real(d->call, "epsilon", 1e-5);
    return cr_cl_enqueue(
        d, (cr_cl_work){d->step->kernels[0], CR_CL_ITEMS((int64_t)p.rows * p.sharers),
                        CR_CL_ARGUMENTS(p, CR_CL_OUT(d, 0), CR_CL_IN(d, 0), CR_CL_IN(d, 1), CR_CL_IN(d, 2))});
}

const cr_cl_converter cr_cl_rows[] = {
    {CR_OPS(&cr_op_softmax), NULL, prepare_rows, run_softmax},
    {CR_OPS(&cr_op_layer_norm, &cr_op_group_norm, &cr_op_instance_norm), NULL, prepare_rows, run_norm},
    {0},
};
