/* Grids of positions: making one from an affine map, and sampling a map or a volume at one. */
#include "ops/nn/sample.h"

static cr_status grid_sample_infer(cr_call *call)
{
    const int64_t *x = call->in[0]->shape.dims, *grid = call->in[1]->shape.dims;
    CR_TRY(cr_require_pixels(call));
    CR_REQUIRE(call, grid[0] == x[0] && grid[3] == 2, "the grid must be [batch, height, width, 2]");
    return cr_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(x[0], x[1], grid[1], grid[2]));
}

typedef struct {
    cr_feature_map in, out;
    const float *grid;
    int nearest, outside;
    bool align_corners;
} grid_job;

enum { OUTSIDE_ZEROS, OUTSIDE_BORDER, OUTSIDE_REFLECTION };

static float grid_position(const grid_job *job, float coordinate, int64_t extent)
{
    float last = (float)(extent - 1), margin = job->align_corners ? 0 : 0.5f, span = last + 2 * margin;
    float position = (coordinate + 1) * (span * 0.5f) - margin;
    if (job->outside == OUTSIDE_REFLECTION) {
        float folded = span > 0 ? fmodf(fabsf(position + margin), 2 * span) : 0;
        position = fminf(folded, 2 * span - folded) - margin;
    }
    if (job->outside != OUTSIDE_ZEROS)
        position = fminf(fmaxf(position, 0), last);
    return job->nearest ? nearbyintf(position) : position;
}

static void sample_grid(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const grid_job *job = context;
    int64_t pixels = job->out.size[0] * job->out.size[1];
    enum { BATCH = 64 }; /* positions worked out once and then applied to one plane after another */
    for (int64_t count; first < end; first += count) {
        int64_t n = first / pixels, pixel = first % pixels;
        count = CR_MIN(CR_MIN(end - first, pixels - pixel), BATCH);
        cr_sample samples[BATCH];
        for (int64_t i = 0; i < count; i++)
            samples[i] = cr_sample_at(&job->in, grid_position(job, job->grid[2 * (first + i) + 1], job->in.size[0]),
                                      grid_position(job, job->grid[2 * (first + i)], job->in.size[1]));
        for (int64_t c = 0; c < job->in.channels; c++) {
            const float *plane = cr_map_at(&job->in, n, c, 0, 0);
            float *out = cr_map_at(&job->out, n, c, 0, pixel);
            for (int64_t i = 0; i < count; i++)
                out[i] = cr_sample_value(&samples[i], plane);
        }
    }
}

static cr_status read_grid_options(const cr_call *call, grid_job *job)
{
    job->grid = call->in[1]->data;
    job->align_corners = cr_flag(call, "align_corners", true);
    CR_TRY(cr_choice(call, "mode", &job->nearest));
    return cr_choice(call, "padding_mode", &job->outside);
}

static cr_status grid_sample_reference(cr_call *call)
{
    grid_job job = {.in = cr_map_of(call->in[0], false), .out = cr_map_of(call->out[0], false)};
    CR_TRY(read_grid_options(call, &job));
    cr_parallel(call, call->in[1]->count / 2, 40 + 6 * job.in.channels, sample_grid, &job);
    return CORACLE_OK;
}

static cr_status grid_sample_3d_infer(cr_call *call)
{
    const int64_t *x = call->in[0]->shape.dims, *grid = call->in[1]->shape.dims;
    CR_REQUIRE(call, cr_shape_product(&call->in[0]->shape, 2, 5) > 0, "the volume is empty");
    CR_REQUIRE(call, grid[0] == x[0] && grid[4] == 3, "the grid must be [batch, depth, height, width, 3]");
    return cr_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(x[0], x[1], grid[1], grid[2], grid[3]));
}

/* A position is sampled in the frames before and after it, which are then blended. */
static cr_status grid_sample_3d_reference(cr_call *call)
{
    const int64_t *dims = call->in[0]->shape.dims, channels = dims[1], depth = dims[2], frame_size = dims[3] * dims[4];
    const int64_t positions = cr_shape_product(&call->out[0]->shape, 2, 5);
    grid_job job = {.in = {.size = {dims[3], dims[4]}, .stride = {dims[4], 1}}};
    CR_TRY(read_grid_options(call, &job));
    for (int64_t i = 0; i < dims[0] * positions; i++) {
        const float *point = job.grid + 3 * i, z = grid_position(&job, point[2], depth);
        const cr_sample s =
            cr_sample_at(&job.in, grid_position(&job, point[1], dims[3]), grid_position(&job, point[0], dims[4]));
        const int64_t n = i / positions, front = z > -1 && z < (float)depth ? (int64_t)floorf(z) : -2;
        const float *volume = (const float *)call->in[0]->data + n * channels * depth * frame_size;
        float *out = (float *)call->out[0]->data + n * channels * positions + i % positions;
        for (int64_t c = 0; c < channels; c++, volume += depth * frame_size) {
            float sum = 0;
            for (int64_t frame = CR_MAX(front, 0); frame < CR_MIN(front + 2, depth); frame++)
                sum += (1 - fabsf(z - (float)frame)) * cr_sample_value(&s, volume + frame * frame_size);
            out[c * positions] = sum;
        }
    }
    return CORACLE_OK;
}

/* Theta is [batch, axes, axes + 1], and the size is that of the map, with its batch and channels. */
static cr_status affine_grid_infer(cr_call *call)
{
    const int64_t *theta = call->in[0]->shape.dims;
    cr_ints size;
    CR_TRY(cr_ints_of(call, call->in[1], &size));
    CR_REQUIRE(call, (theta[1] == 2 || theta[1] == 3) && theta[2] == theta[1] + 1 && size.count == theta[1] + 2,
               "theta must be [batch, 2, 3] for a map, or [batch, 3, 4] for a volume");
    cr_shape shape = CR_SHAPE(theta[0], theta[1]);
    for (int i = 2; i < size.count; i++)
        cr_shape_insert(&shape, i - 1, size.items[i]);
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

static float grid_coordinate(bool align_corners, int64_t index, int64_t extent)
{
    if (align_corners)
        return extent > 1 ? 2 * (float)index / (float)(extent - 1) - 1 : -1;
    return (float)(2 * index + 1) / (float)extent - 1;
}

static cr_status affine_grid_reference(cr_call *call)
{
    const cr_shape *shape = &call->out[0]->shape;
    const int64_t axes = shape->rank - 2, width = shape->dims[axes], height = shape->dims[axes - 1];
    const int64_t depth = axes == 3 ? shape->dims[1] : 1;
    const bool align_corners = cr_flag(call, "align_corners", true);
    float *out = call->out[0]->data;
    for (int64_t row = 0; row < shape->dims[0] * depth * height; row++, out += width * axes) {
        const float *theta = (const float *)call->in[0]->data + row / (depth * height) * axes * (axes + 1);
        const float y = grid_coordinate(align_corners, row % height, height);
        const float z = axes == 3 ? grid_coordinate(align_corners, row / height % depth, depth) : 0;
        for (int64_t axis = 0; axis < axes; axis++, theta += axes + 1) {
            const float start = theta[1] * y + theta[2] * z + theta[axes];
            for (int64_t x = 0; x < width; x++)
                out[x * axes + axis] = theta[0] * grid_coordinate(align_corners, x, width) + start;
        }
    }
    return CORACLE_OK;
}

const cr_op cr_op_grid_sample = {
    .name = "grid_sample",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4}, {"grid", .type = CR_FLOAT32, .rank = 4}},
    .outputs = 1,
    .honours = "mode=bilinear|nearest padding_mode=zeros|border|reflection align_corners",
    .infer = grid_sample_infer,
    .reference = grid_sample_reference,
    .for_volumes = &cr_op_grid_sample_3d,
};

const cr_op cr_op_grid_sample_3d = {
    .name = "grid_sample_3d",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 5}, {"grid", .type = CR_FLOAT32, .rank = 5}},
    .outputs = 1,
    .honours = "mode=bilinear|nearest padding_mode=zeros|border|reflection align_corners",
    .internal = true,
    .infer = grid_sample_3d_infer,
    .reference = grid_sample_3d_reference,
};

const cr_op cr_op_affine_grid = {
    .name = "affine_grid",
    .inputs = {{"input", .type = CR_FLOAT32, .rank = 3},
               {"output_shape", .type = CR_INDICES, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "align_corners",
    .infer = affine_grid_infer,
    .reference = affine_grid_reference,
};
