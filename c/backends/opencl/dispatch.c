/* Hands a kernel its arguments, and starts it. */
#include "backends/opencl/converter.h"

static const coracle_buffer *buffer_of(const cr_cl_dispatch *d, int32_t argument)
{
    coracle_buffer *buffer = NULL;
    coracle_value_get(d->launch->arguments[argument], CORACLE_TAG_BUFFER, &buffer, NULL);
    return buffer;
}

cr_cl_handle cr_cl_argument(const cr_cl_dispatch *d, int32_t argument)
{
    return argument >= 0 ? buffer_of(d, argument)->handle : NULL;
}

cr_cl_handle cr_cl_input(const cr_cl_dispatch *d, int index)
{
    return cr_cl_argument(d, d->operation->inputs[index]);
}

cr_cl_handle cr_cl_output(const cr_cl_dispatch *d, int index)
{
    return cr_cl_argument(d, d->operation->outputs[index]);
}

int cr_cl_element_bytes(const cr_cl_dispatch *d, int32_t argument)
{
    return buffer_of(d, argument)->type.bits / 8;
}

cl_map cr_cl_map_of(const cr_cl_dispatch *d, int32_t argument, const cr_feature_map *map)
{
    cl_map described = cr_cl_map(map);
    described.halves = cr_cl_element_bytes(d, argument) == 2;
    return described;
}

cr_status cr_cl_scratch(const cr_cl_dispatch *d, int64_t count, cr_cl_handle *handle)
{
    if (count >= CR_CL_MOST_ELEMENTS)
        return CR_NOT_IMPLEMENTED(d->call, "its working memory is over OpenCL's limit of 2^30 elements");
    return cr_launch_borrow(d->launch, CR_MAX(count, 1) * (int64_t)sizeof(float), handle, d->err);
}

cr_cl_handle cr_cl_report(const cr_cl_dispatch *d)
{
    d->queue->report_may_be_set = true;
    return d->queue->report;
}

int64_t cr_cl_groups_for(const cr_cl_dispatch *d, int64_t count)
{
    return cr_ceil_div(count, d->program->compiler.group);
}

static int32_t set_arguments(const cr_cl_kernel *kernel, const cr_cl_arguments *arguments)
{
    enum { BYTES_THAT_ANY_DEVICE_TAKES = 1024, ADDRESS_BYTES = 8 };
    assert(arguments->buffer_count * ADDRESS_BYTES + arguments->parameter_size <= BYTES_THAT_ANY_DEVICE_TAKES);
    const uint32_t count = (uint32_t)arguments->buffer_count;
    int32_t code = cr_cl.SetKernelArg(kernel->handle, count, arguments->parameter_size, arguments->parameters);
    for (uint32_t i = 0; code == 0 && i < count; i++)
        code = cr_cl.SetKernelArg(kernel->handle, i, sizeof(cr_cl_handle), &arguments->buffers[i]);
    return code;
}

cr_status cr_cl_enqueue(const cr_cl_dispatch *d, const cr_cl_kernel *kernel, int64_t groups, cr_cl_arguments arguments)
{
    enum { FLOPS_LIKE_A_WORK_ITEM = 500 }; /* which moves a few quads */
    if (groups == 0)
        return CORACLE_OK;
    const int group = d->program->compiler.group;
    const double work = arguments.flops + (double)groups * group * FLOPS_LIKE_A_WORK_ITEM;
    d->queue->next =
        (cr_device_work){kernel->label, d->command->last, d->queue->next.part, groups, .flops = arguments.flops};

    pthread_mutex_lock(&d->program->lock);
    cr_status status = cr_cl_check(set_arguments(kernel, &arguments), "start a kernel", d->err);
    if (status == CORACLE_OK)
        status = cr_cl_queue_kernel(d->queue, kernel->handle, group, groups, work, d->err);
    pthread_mutex_unlock(&d->program->lock);
    return status == CORACLE_OK ? cr_cl_queue_keep_short(d->queue, d->err) : status;
}

/* ---- Rows ---- */

/* Work-items that share a row should read neighbouring elements. If a row has none, those of neighbouring rows do, and
 * a row is shared only as far as it takes to fill the device. */
static int shift_of_items(const cr_cl_dispatch *d, const cl_rows *rows)
{
    enum { ELEMENTS_PER_ITEM = 4 };
    const int group = d->program->compiler.group;
    const int64_t filling_items = (int64_t)d->queue->device->compute_units * group;
    int shift = 0;
    while (1 << shift < group && ELEMENTS_PER_ITEM << shift < rows->length &&
           (rows->stride == 1 || (int64_t)rows->space.count << shift < filling_items))
        shift++;
    return shift;
}

cl_rows cr_cl_rows(const cr_cl_dispatch *d, const cr_shape *shape, const bool along[CR_MAX_RANK])
{
    cr_shape across = *shape, row = *shape;
    cr_view starts = cr_view_dense(shape), elements = starts;
    for (int axis = 0; axis < shape->rank; axis++) {
        cr_shape *without_it = along[axis] ? &across : &row;
        without_it->dims[axis] = 1;
    }
    const int64_t length = cr_shape_product(&row, 0, row.rank);
    if (length == 0)
        row.rank = 0;
    cr_cl_merge_axes(&across, &starts, 1);
    cr_cl_merge_axes(&row, &elements, 1);
    assert(row.rank <= 2);
    cl_rows rows = {.space = cr_cl_space(&across),
                    .starts = cr_cl_view(&across, &starts),
                    .length = (int)length,
                    .run = cr_cl_divisor(row.dims[row.rank - 1]),
                    .stride = (int)elements.strides[row.rank - 1],
                    .run_stride = (int)elements.strides[0]};
    rows.item_shift = shift_of_items(d, &rows);
    return rows;
}

cl_rows cr_cl_rows_of_lines(const cr_cl_dispatch *d, cr_lines lines)
{
    return cr_cl_rows(d, &CR_SHAPE(lines.outer, lines.extent, lines.inner), (bool[CR_MAX_RANK]){[1] = true});
}

int64_t cr_cl_groups_for_rows(const cr_cl_dispatch *d, const cl_rows *rows)
{
    return cr_cl_groups_for(d, (int64_t)rows->space.count << rows->item_shift);
}
