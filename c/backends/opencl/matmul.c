/* Matrix products of two computed operands. One with constant weights is a layer. */
#include "backends/opencl/converter.h"
#include "ops/geometry.h"

static cr_status prepare_matmul(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_matmul_source, "matmul");
    return CORACLE_OK;
}

static cr_status enqueue_matmul(const cr_cl_dispatch *d)
{
    cr_matmul m;
    CR_TRY(cr_read_matmul(d->call, &m));
    const cl_matmul_parameters p = {.x_matrices = cr_cl_view(&m.batch, &m.x),
                                    .y_matrices = cr_cl_view(&m.batch, &m.y),
                                    .rows = (int)m.rows,
                                    .depth = (int)m.depth,
                                    .columns = (int)m.columns,
                                    .x_row_stride = (int)m.x_row_stride,
                                    .x_k_stride = (int)m.x_k_stride,
                                    .y_k_stride = (int)m.y_k_stride,
                                    .y_column_stride = (int)m.y_column_stride};
    const int64_t matrices = cr_shape_product(&m.batch, 0, m.batch.rank);
    const int64_t tiles_down = cr_ceil_div(m.rows, CR_CL_MATMUL_ROWS);
    const int64_t tiles_across = cr_ceil_div(m.columns, CR_CL_MATMUL_COLUMNS);
    const cr_cl_grid grid = {{matrices * tiles_down, tiles_across, 1}};
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0), cr_cl_input(d, 1)};
    return cr_cl_enqueue(d, d->command->kernel, grid, CR_CL_ARGUMENTS(buffers, p));
}

const cr_cl_converter cr_cl_matmul = {
    .ops = CR_OPS(&cr_op_matmul, &cr_op_bmm),
    .prepare = prepare_matmul,
    .enqueue = enqueue_matmul,
};
