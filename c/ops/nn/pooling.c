/* Max and average pooling: fixed windows, adaptive ones, and global. */
#include "ops/geometry.h"

#include <float.h>

cr_status cr_read_pooling(const cr_call *call, cr_pooling *pool)
{
    int type;
    cr_ints kernel;
    CR_TRY(cr_choice(call, "pooling_type", &type));
    CR_TRY(cr_ints_of(call, call->in[1], &kernel));
    *pool = (cr_pooling){.in = cr_map_of(call->in[0], cr_channels_last(call->attributes)),
                         .average = type == 1,
                         .adaptive = cr_flag(call, "adaptive", false),
                         .exclusive = cr_flag(call, "exclusive", true)};
    if (cr_flag(call, "global_pooling", false)) {
        pool->adaptive = true;
        kernel = (cr_ints){2, {1, 1}};
    }
    CR_REQUIRE(call, kernel.count == 2, "the kernel size needs two entries");
    if (!pool->adaptive) {
        CR_TRY(cr_window_read(call, kernel.items, &pool->window));
        return cr_window_place(call, &pool->window, pool->in.size, cr_flag(call, "ceil_mode", false), pool->out.size);
    }
    for (int i = 0; i < 2; i++) {
        pool->out.size[i] = kernel.items[i];
        CR_REQUIRE(call, kernel.items[i] >= 1 && kernel.items[i] < 1 << 20 && pool->in.size[i] > 0,
                   "adaptive pooling needs sizes of 1 or more");
    }
    return CORACLE_OK;
}

static cr_pool_span pool_span(const cr_pooling *pool, int axis, int64_t index)
{
    int64_t in = pool->in.size[axis], first, end;
    if (pool->adaptive) {
        first = index * in / pool->out.size[axis];
        end = cr_ceil_div((index + 1) * in, pool->out.size[axis]);
    } else { /* Paddle counts the leading padding at both ends */
        first = index * pool->window.stride[axis] - pool->window.before[axis];
        end = CR_MIN(first + pool->window.kernel[axis], in + pool->window.before[axis]);
    }
    const int64_t first_inside = cr_clamp(first, 0, in), count = cr_clamp(end, first_inside, in) - first_inside;
    const int64_t divisor = pool->exclusive ? CR_MIN(end, in) - CR_MAX(first, 0) : end - first;
    return (cr_pool_span){count > 0 ? first_inside : 0, count, (float)divisor};
}

static cr_status pool_infer(cr_call *call)
{
    cr_pooling pool;
    CR_TRY(cr_read_pooling(call, &pool));
    cr_shape shape = cr_map_shape(pool.in.batch, pool.in.channels, pool.out.size, cr_channels_last(call->attributes));
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

static float pool_one(const cr_pooling *pool, int64_t n, int64_t c, cr_pool_span rows, cr_pool_span columns)
{
    double total = 0;
    float largest = -FLT_MAX;
    for (int64_t y = rows.first; y < rows.first + rows.count; y++) {
        for (int64_t x = columns.first; x < columns.first + columns.count; x++) {
            float value = *cr_map_at(&pool->in, n, c, y, x);
            total += value;
            largest = largest > value ? largest : value;
        }
    }
    return pool->average ? (float)(total / (rows.divisor * columns.divisor)) : largest;
}

static cr_status pool_reference(cr_call *call)
{
    cr_pooling pool;
    CR_TRY(cr_read_pooling(call, &pool));
    pool.out = cr_map_of(call->out[0], cr_channels_last(call->attributes));
    for (int64_t n = 0; n < pool.out.batch; n++)
        for (int64_t c = 0; c < pool.out.channels; c++)
            for (int64_t y = 0; y < pool.out.size[0]; y++)
                for (int64_t x = 0; x < pool.out.size[1]; x++)
                    *cr_map_at(&pool.out, n, c, y, x) =
                        pool_one(&pool, n, c, pool_span(&pool, 0, y), pool_span(&pool, 1, x));
    return CORACLE_OK;
}

typedef struct {
    cr_pooling pooling;
    const cr_kernels *kernels;
    cr_pool_span *columns;
    cr_range rows; /* of each image */
} pool_job;

static void pool_rows(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const pool_job *job = context;
    const cr_pooling *pool = &job->pooling;
    const int64_t height = job->rows.end - job->rows.first;
    for (int64_t row = first; row < end; row++) {
        const int64_t n = row / height, y = job->rows.first + row % height;
        cr_pool_span rows = pool_span(pool, 0, y);
        job->kernels->pool_row(
            &(cr_pool_row){.in = rows.count > 0 ? cr_map_at(&pool->in, n, 0, rows.first, 0) : pool->in.data,
                           .in_pitch = pool->in.stride[1],
                           .in_row_stride = pool->in.stride[0],
                           .rows = rows.count,
                           .spans = job->columns,
                           .row_divisor = rows.divisor,
                           .largest = !pool->average,
                           .pixels = pool->out.size[1],
                           .channels = pool->out.channels,
                           .out = cr_map_at(&pool->out, n, 0, y, 0),
                           .out_pitch = pool->out.stride[1]});
    }
}

/* Sums a few cache lines of channels at a time, a span of pixels after another, to read memory only once. */
enum { MEAN_CHANNELS = 128, MEAN_PIXELS = 64 };

static void global_means(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const pool_job *job = context;
    const cr_pooling *pool = &job->pooling;
    int64_t pixels = pool->in.size[0] * pool->in.size[1], groups = cr_ceil_div(pool->in.channels, MEAN_CHANNELS);
    for (int64_t task = first; task < end; task++) {
        int64_t n = task / groups, c = task % groups * MEAN_CHANNELS,
                count = CR_MIN(pool->in.channels - c, MEAN_CHANNELS);
        float part[MEAN_CHANNELS], *mean = cr_map_at(&pool->out, n, c, 0, 0);
        for (int64_t p = 0; p < pixels; p += MEAN_PIXELS) {
            job->kernels->sum_pixels(p ? part : mean, cr_map_at(&pool->in, n, c, 0, p), pool->in.stride[1],
                                     CR_MIN(pixels - p, MEAN_PIXELS), count, 1 / (float)pixels);
            if (p > 0)
                job->kernels->arithmetic(CR_ADD, mean, mean, 1, part, 1, count);
        }
    }
}

static cr_status pool_optimized(cr_call *call)
{
    if (!cr_channels_last(call->attributes))
        return pool_reference(call);
    pool_job job = {.kernels = call->context->kernels};
    cr_pooling *pool = &job.pooling;
    CR_TRY(cr_read_pooling(call, pool));
    pool->out = cr_map_of(call->out[0], true);
    const int64_t cycles = call->in[0]->count / 4;
    if (pool->average && pool->adaptive && pool->out.size[0] * pool->out.size[1] == 1) {
        const int64_t tasks = pool->out.batch * cr_ceil_div(pool->in.channels, MEAN_CHANNELS);
        assert(tasks > 0); /* an empty output is never computed */
        cr_parallel(call, tasks, cycles / tasks, global_means, &job);
        return CORACLE_OK;
    }
    CR_TRY(cr_scratch(call, pool->out.size[1], sizeof *job.columns, &job.columns));
    for (int64_t x = 0; x < pool->out.size[1]; x++)
        job.columns[x] = pool_span(pool, 1, x);
    job.rows = cr_rows_to_make(call, pool->out.size[0]);
    cr_parallel(call, pool->out.batch * (job.rows.end - job.rows.first), cycles / pool->out.batch / pool->out.size[0],
                pool_rows, &job);
    return CORACLE_OK;
}

static int64_t pool_row_unit(const cr_call *call)
{
    cr_pooling pool;
    const bool slides = cr_read_pooling(call, &pool) == CORACLE_OK && !pool.adaptive;
    return slides && cr_channels_last(call->attributes) ? 1 : 0;
}

static cr_range pool_rows_read(const cr_call *call, int input, cr_range output_rows)
{
    cr_pooling pool;
    if (input != 0 || cr_read_pooling(call, &pool) != CORACLE_OK)
        return CR_ALL_ROWS;
    return cr_window_rows(&pool.window, output_rows, pool.in.size[0]);
}

const cr_op cr_op_pool2d = {
    .name = "pool2d",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},
               {"kernel_size", .type = CR_INDICES, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = CR_WINDOW "pooling_type=max|avg adaptive exclusive global_pooling ceil_mode " CR_DATA_FORMAT,
    .any_pitch = true,
    .infer = pool_infer,
    .reference = pool_reference,
    .optimized = pool_optimized,
    .spatial = {pool_row_unit, pool_rows_read},
};
