/* Operators that read a map at fractional positions: grid_sample, roi_align and deformable convolution. */
#include "ops/groups.h"
#include "ops/math/packed_matrix.h"
#include "ops/nn/window.h"

/* The four pixels around a position in a channel-first plane. One outside the map has weight 0. */
typedef struct {
    int64_t at[4];
    float weight[4];
} sample;

static sample sample_at(const cr_feature_map *image, float y, float x)
{
    sample s = {{0}, {0}};
    if (!(y > -1 && y < (float)image->size[0] && x > -1 && x < (float)image->size[1]))
        return s;
    float top = floorf(y), left = floorf(x);
    for (int i = 0; i < 4; i++) {
        int64_t row = (int64_t)top + i / 2, column = (int64_t)left + i % 2;
        if (row >= 0 && row < image->size[0] && column >= 0 && column < image->size[1]) {
            s.at[i] = row * image->stride[0] + column * image->stride[1];
            s.weight[i] = (i / 2 ? y - top : top + 1 - y) * (i % 2 ? x - left : left + 1 - x);
        }
    }
    return s;
}

static inline float sample_value(const sample *s, const float *plane)
{
    return (s->weight[0] * plane[s->at[0]] + s->weight[1] * plane[s->at[1]]) +
           (s->weight[2] * plane[s->at[2]] + s->weight[3] * plane[s->at[3]]);
}

static cr_status require_pixels(const cr_call *call)
{
    CR_REQUIRE(call, call->in[0]->shape.dims[2] > 0 && call->in[0]->shape.dims[3] > 0, "the map is empty");
    return CORACLE_OK;
}

static cr_status grid_sample_infer(cr_call *call)
{
    const int64_t *x = call->in[0]->shape.dims, *grid = call->in[1]->shape.dims;
    CR_TRY(require_pixels(call));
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
        sample samples[BATCH];
        for (int64_t i = 0; i < count; i++)
            samples[i] = sample_at(&job->in, grid_position(job, job->grid[2 * (first + i) + 1], job->in.size[0]),
                                   grid_position(job, job->grid[2 * (first + i)], job->in.size[1]));
        for (int64_t c = 0; c < job->in.channels; c++) {
            const float *plane = cr_map_at(&job->in, n, c, 0, 0);
            float *out = cr_map_at(&job->out, n, c, 0, pixel);
            for (int64_t i = 0; i < count; i++)
                out[i] = sample_value(&samples[i], plane);
        }
    }
}

static cr_status grid_sample_reference(cr_call *call)
{
    grid_job job = {cr_map_of(call->in[0], false), cr_map_of(call->out[0], false), call->in[1]->data,
                    .align_corners = cr_flag(call, "align_corners", true)};
    CR_TRY(cr_choice(call, "mode", "bilinear nearest", &job.nearest));
    CR_TRY(cr_choice(call, "padding_mode", "zeros border reflection", &job.outside));
    cr_parallel(call, call->in[1]->count / 2, 40 + 6 * job.in.channels, sample_grid, &job);
    return CORACLE_OK;
}

static cr_status roi_align_infer(cr_call *call)
{
    CR_TRY(require_pixels(call));
    CR_REQUIRE(call, call->in[1]->shape.dims[1] == 4, "a box needs four coordinates");
    return cr_output(call, 0, CORACLE_FLOAT32,
                     &CR_SHAPE(call->in[1]->shape.dims[0], call->in[0]->shape.dims[1], cr_int(call, "pooled_height", 1),
                               cr_int(call, "pooled_width", 1)));
}

static cr_status align_box(const cr_call *call, int64_t image, int64_t index, float *sums)
{
    const cr_feature_map in = cr_map_of(call->in[0], false), out = cr_map_of(call->out[0], false);
    const float *box = (const float *)call->in[1]->data + 4 * index, scale = (float)cr_real(call, "spatial_scale", 1);
    bool aligned = cr_flag(call, "aligned", false);
    int64_t ratio = cr_int(call, "sampling_ratio", -1), points[2];
    float start[2], bin[2];
    for (int i = 0; i < 2; i++) {
        float length = box[3 - i] * scale - box[1 - i] * scale;
        start[i] = box[1 - i] * scale - (aligned ? 0.5f : 0);
        bin[i] = (aligned ? length : fmaxf(length, 1)) / (float)out.size[i];
        points[i] = ratio > 0 ? ratio : CR_MAX(cr_truncate(ceilf(bin[i])), 0);
        CR_REQUIRE(call, points[i] <= 4096, "box %" PRId64 " needs over 4096 sampling points across a bin", index);
    }
    for (int64_t cell = 0; cell < out.size[0] * out.size[1]; cell++) {
        memset(sums, 0, (size_t)in.channels * sizeof *sums);
        for (int64_t point = 0; point < points[0] * points[1]; point++) {
            const int64_t cells[] = {cell / out.size[1], cell % out.size[1]},
                          steps[] = {point / points[1], point % points[1]};
            float at[2];
            bool inside = true;
            for (int i = 0; i < 2; i++) {
                at[i] = start[i] + bin[i] * ((float)cells[i] + ((float)steps[i] + 0.5f) / (float)points[i]);
                inside &= at[i] >= -1 && at[i] <= (float)in.size[i];
                at[i] = fminf(fmaxf(at[i], 0), (float)(in.size[i] - 1));
            }
            sample s = sample_at(&in, at[0], at[1]);
            for (int64_t c = 0; inside && c < in.channels; c++)
                sums[c] += sample_value(&s, cr_map_at(&in, image, c, 0, 0));
        }
        for (int64_t c = 0; c < in.channels; c++)
            *cr_map_at(&out, index, c, 0, cell) = sums[c] / (float)CR_MAX(points[0] * points[1], 1);
    }
    return CORACLE_OK;
}

static cr_status roi_align_reference(cr_call *call)
{
    cr_groups images;
    float *sums;
    CR_TRY(cr_groups_of(call, call->in[1], call->in[2], &images));
    CR_REQUIRE(call, images.count == call->in[0]->shape.dims[0], "the boxes are for %" PRId64 " images", images.count);
    CR_TRY(cr_scratch(call, call->in[0]->shape.dims[1], sizeof *sums, &sums));
    for (int64_t image = 0, box = 0; image < images.count; image++)
        for (int64_t end = box + cr_group_size(&images, image); box < end; box++)
            CR_TRY(align_box(call, image, box, sums));
    return CORACLE_OK;
}

typedef struct {
    cr_feature_map in, offsets, mask, out;
    cr_window window;
    int64_t groups, offset_groups, taps;
} deformation;

static cr_status read_deformation(const cr_call *call, deformation *d)
{
    const int64_t *filter = call->in[2]->shape.dims;
    *d = (deformation){.in = cr_map_of(call->in[0], false),
                       .offsets = cr_map_of(call->in[1], false),
                       .groups = cr_int(call, "groups", 1),
                       .offset_groups = cr_int(call, "deformable_groups", 1),
                       .taps = filter[2] * filter[3]};
    CR_TRY(cr_window_read(call, filter + 2, &d->window));
    CR_TRY(cr_window_place(call, &d->window, d->in.size, false, d->out.size));
    CR_REQUIRE(call,
               d->groups >= 1 && filter[0] % d->groups == 0 && cr_size_mul(filter[1], d->groups) == d->in.channels &&
                   d->offset_groups >= 1 && d->in.channels % d->offset_groups == 0,
               "the groups do not fit the channels");
    cr_shape shape = cr_map_shape(d->in.batch, cr_size_mul(d->offset_groups, d->taps), d->out.size, false);
    CR_REQUIRE(call, !call->in[3] || cr_shape_equal(&call->in[3]->shape, &shape), "the mask must be %s",
               CR_SHOW(&shape));
    shape.dims[1] *= 2;
    CR_REQUIRE(call, cr_shape_equal(&call->in[1]->shape, &shape), "the offsets must be %s", CR_SHOW(&shape));
    if (call->in[3])
        d->mask = cr_map_of(call->in[3], false);
    return CORACLE_OK;
}

static cr_status deformable_conv_infer(cr_call *call)
{
    deformation d;
    CR_TRY(read_deformation(call, &d));
    cr_shape shape = cr_map_shape(d.in.batch, call->in[2]->shape.dims[0], d.out.size, false);
    call->flops = 2.0 * (double)d.in.batch * (double)d.out.size[0] * (double)d.out.size[1] * (double)call->in[2]->count;
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

/* Fills one column of a [channel and tap, columns] matrix with what output pixel (y, x) reads. */
static void sample_window(const deformation *d, int64_t n, int64_t y, int64_t x, float *column, int64_t columns)
{
    const cr_window *w = &d->window;
    int64_t channels = d->in.channels / d->offset_groups;
    for (int64_t i = 0; i < d->offset_groups * d->taps; i++) {
        int64_t tap = i % d->taps, first = i / d->taps * channels;
        int64_t row = y * w->stride[0] - w->before[0] + tap / w->kernel[1] * w->dilation[0];
        int64_t left = x * w->stride[1] - w->before[1] + tap % w->kernel[1] * w->dilation[1];
        sample s = sample_at(&d->in, (float)row + *cr_map_at(&d->offsets, n, 2 * i, y, x),
                             (float)left + *cr_map_at(&d->offsets, n, 2 * i + 1, y, x));
        float gain = d->mask.data ? *cr_map_at(&d->mask, n, i, y, x) : 1;
        for (int64_t c = first; c < first + channels; c++)
            column[(c * d->taps + tap) * columns] = gain * sample_value(&s, cr_map_at(&d->in, n, c, 0, 0));
    }
}

static cr_status deformable_conv_run(cr_call *call)
{
    enum { COLUMNS = 48 };
    deformation d;
    CR_TRY(read_deformation(call, &d));
    d.out = cr_map_of(call->out[0], false);
    int64_t pixels = d.out.size[0] * d.out.size[1], depth = d.in.channels / d.groups * d.taps,
            outs = d.out.channels / d.groups;
    float *samples;
    CR_TRY(cr_scratch(call,
                      cr_size_add(cr_size_mul(depth * d.groups, COLUMNS), cr_packed_matrix_floats(depth, COLUMNS)),
                      sizeof(float), &samples));
    for (int64_t n = 0; n < d.in.batch; n++) {
        for (int64_t first = 0; first < pixels; first += COLUMNS) {
            int64_t count = CR_MIN(pixels - first, COLUMNS);
            for (int64_t i = 0; i < count; i++)
                sample_window(&d, n, (first + i) / d.out.size[1], (first + i) % d.out.size[1], samples + i, COLUMNS);
            for (int64_t g = 0; g < d.groups; g++) {
                cr_packed_matrix matrix = {samples + g * depth * COLUMNS, COLUMNS, 1, depth, .columns = count};
                cr_pack_matrix(&matrix, call->context->kernels, samples + d.groups * depth * COLUMNS);
                cr_multiply_packed(&matrix, cr_map_at(&d.out, n, g * outs, 0, first), pixels,
                                   (const float *)call->in[2]->data + g * outs * depth, depth, outs, false);
            }
        }
    }
    return CORACLE_OK;
}

const cr_op cr_op_grid_sample = {
    .name = "grid_sample",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4}, {"grid", .type = CR_FLOAT32, .rank = 4}},
    .outputs = 1,
    .infer = grid_sample_infer,
    .reference = grid_sample_reference,
};

const cr_op cr_op_roi_align = {
    .name = "roi_align",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},
               {"boxes", .type = CR_FLOAT32, .rank = 2},
               {"boxes_num", .type = CR_INDICES, .optional = true}},
    .outputs = 1,
    .infer = roi_align_infer,
    .reference = roi_align_reference,
};

const cr_op cr_op_deformable_conv = {
    .name = "deformable_conv",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},
               {"offset", .type = CR_FLOAT32, .rank = 4},
               {"filter", .type = CR_FLOAT32, .rank = 4},
               {"mask", .type = CR_FLOAT32, .rank = 4, .optional = true}},
    .outputs = 1,
    .infer = deformable_conv_infer,
    .reference = deformable_conv_run,
};
