#include "backends/opencl/product.h"

/* As kernels/gemm.cl has it: the work-items across a tile, and the quads and rows that each makes. */
typedef struct {
    const char *label;
    int across, quads, rows;
    int64_t fewest_columns, most_columns; /* that it is built for */
} tile_shape;

enum { SMALL_TILE };

static const tile_shape tile_shapes[] = {
    {"gemm of small tiles", 8, 1, 4, 1, INT64_MAX}, /* which every product has */
    {"gemm of large tiles", 8, 2, 8, 33, INT64_MAX}, {"gemm of tall tiles", 8, 1, 8, 17, INT64_MAX},
    {"gemm of narrow tiles", 4, 1, 4, 1, 16},        {"gemm of short tiles", 8, 1, 2, 17, INT64_MAX},
};

struct cr_cl_product {
    const cr_cl_kernel *tiled[CR_COUNT(tile_shapes)]; /* NULL if it does not suit */
    const cr_cl_kernel *add_splits, *gemv;
};

const cr_cl_product *cr_cl_prepare_product(cr_cl_compiler *compiler, cr_cl_product_kind kind)
{
    cr_cl_product *product = CR_NEW(&compiler->arena, cr_cl_product, 1);
    const cr_cl_macro operands = {"OPERANDS", kind.of_layer ? "LAYER" : "MATMUL"};
    cr_cl_add_file(compiler, kind.of_layer ? &cr_cl_layer_operands_source : &cr_cl_matmul_operands_source);
    for (size_t i = 0; i < CR_COUNT(tile_shapes); i++) {
        const tile_shape *tile = &tile_shapes[i];
        if (kind.columns > 0 && (kind.columns < tile->fewest_columns || kind.columns > tile->most_columns))
            continue;
        if (!kind.aligned && tile->rows != tile_shapes[SMALL_TILE].rows)
            continue;
        const cr_cl_macro macros[] = {operands, cr_cl_number_macro(compiler, "ALIGNED", kind.aligned),
                                      cr_cl_number_macro(compiler, "ACROSS", tile->across),
                                      cr_cl_number_macro(compiler, "QUADS", tile->quads),
                                      cr_cl_number_macro(compiler, "ROWS", tile->rows)};
        product->tiled[i] = cr_cl_instantiate(compiler, &cr_cl_gemm_source, tile->label, macros, CR_COUNT(macros));
    }
    product->add_splits = cr_cl_instantiate(compiler, &cr_cl_add_splits_source, "add_splits", &operands, 1);
    product->gemv = cr_cl_instantiate(compiler, &cr_cl_gemv_source, "gemv", &operands, 1);
    return product;
}

/* ---- Choosing ---- */

typedef struct {
    const cr_cl_kernel *kernel;
    int64_t tiles_across, tiles_down, splits, split_depth;
} tiling;

static int64_t groups_of_tiling(const cr_cl_multiplication *m, const tiling *t)
{
    return m->matrices * t->tiles_across * t->tiles_down * t->splits;
}

static tiling tile_product(const cr_cl_dispatch *d, const cr_cl_multiplication *m, size_t shape, int64_t splits)
{
    const tile_shape *tile = &tile_shapes[shape];
    const int64_t tile_rows = d->program->compiler.group / tile->across * tile->rows;
    const int64_t split_depth = cr_round_up(cr_ceil_div(CR_MAX(m->depth, 1), splits), CR_CL_SLICE);
    return (tiling){.kernel = d->command->product->tiled[shape],
                    .tiles_across = cr_ceil_div(m->columns, 4 * tile->across * tile->quads),
                    .tiles_down = cr_ceil_div(m->rows, tile_rows),
                    .splits = cr_ceil_div(CR_MAX(m->depth, 1), split_depth),
                    .split_depth = split_depth};
}

/* In a compute unit's cycles, roughly; only the order of the estimates matters. For each slice of the depth, a
 * work-item multiplies its tile and reads both operands from local memory. Groups take turns on a unit, but a slice
 * takes at least the wait for global memory. Adding the splits is another launch. No GPU has tuned these numbers. */
static double estimate_time(const cr_cl_dispatch *d, const cr_cl_multiplication *m, const tile_shape *tile,
                            const tiling *t)
{
    const double read_cost = 3, barriers = 60, memory_latency = 500, launch = 7000;
    const double turns = ceil((double)groups_of_tiling(m, t) / d->queue->device->compute_units);
    const double columns = 4 * tile->quads;
    const double slice = CR_CL_SLICE * (columns * tile->rows + read_cost * (tile->rows + columns)) + barriers;
    const double slices = (double)t->split_depth / CR_CL_SLICE;
    return (slices + 1) * fmax(turns * slice, slice + memory_latency) + (t->splits > 1 ? launch : 0);
}

/* A device may have too few registers for the larger tiles. */
static bool is_usable(const cr_cl_product *product, size_t shape)
{
    const cr_cl_kernel *kernel = product->tiled[shape];
    return kernel && kernel->spilt_bytes <= product->tiled[SMALL_TILE]->spilt_bytes;
}

static tiling choose_tiling(const cr_cl_dispatch *d, const cr_cl_multiplication *m)
{
    enum { MOST_GEMV_ROWS = 4, MOST_SPLITS = 32 };
    const cr_cl_product *product = d->command->product;
    if (m->rows <= MOST_GEMV_ROWS)
        return (tiling){product->gemv, cr_ceil_div(m->columns, 4 * CR_CL_GEMV_QUADS), m->rows, 1, m->depth};
    tiling best = {0};
    double least_time = INFINITY;
    for (size_t shape = 0; shape < CR_COUNT(tile_shapes); shape++) {
        for (int splits = 1; is_usable(product, shape) && splits <= MOST_SPLITS; splits *= 2) {
            const tiling t = tile_product(d, m, shape, splits);
            const double time = estimate_time(d, m, &tile_shapes[shape], &t);
            if (time < least_time) {
                best = t;
                least_time = time;
            }
            if (groups_of_tiling(m, &t) >= 4 * (int64_t)d->queue->device->compute_units)
                break;
        }
    }
    return best;
}

cr_status cr_cl_multiply(const cr_cl_dispatch *d, const cr_cl_multiplication *m)
{
    const tiling t = choose_tiling(d, m);
    const int64_t row_quads = cr_ceil_div(m->columns, 4), quads = m->matrices * m->rows * row_quads;
    *m->parameters = (cl_gemm){.matrices = (int)m->matrices,
                               .depth = (int)m->depth,
                               .columns = (int)m->columns,
                               .rows = cr_cl_divisor(m->rows),
                               .quads = cr_cl_divisor(row_quads),
                               .tiles_across = cr_cl_divisor(t.tiles_across),
                               .tiles_down = cr_cl_divisor(t.tiles_down),
                               .splits = cr_cl_divisor(t.splits),
                               .split_depth = (int)t.split_depth};
    cr_cl_handle split_sums = NULL;
    if (t.splits > 1)
        CR_TRY(cr_cl_scratch(d, 4 * quads * t.splits, &split_sums));

    const cr_cl_handle buffers[] = {m->out, m->left, m->right, m->added, split_sums, m->report};
    cr_cl_arguments arguments = {buffers, CR_COUNT(buffers), m->parameters, m->parameter_size, m->flops};
    CR_TRY(cr_cl_enqueue(d, t.kernel, groups_of_tiling(m, &t), arguments));
    if (t.splits == 1)
        return CORACLE_OK;
    arguments.flops = 0;
    return cr_cl_enqueue(d, d->command->product->add_splits, cr_cl_groups_for(d, quads), arguments);
}
