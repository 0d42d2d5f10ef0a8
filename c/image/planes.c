/* Resizes, crops, normalises and pads an image into a network's input, in one pass.
 *
 * The filters are separable. For each row of the result, the source rows under the filter are blended into one row of
 * floats, that row is resampled to the result's width, and its channels are normalised into the three planes. So the
 * resized image never exists whole. */
#include "image/image.h"

#include <math.h>

/* For each pixel that is kept along an axis, the weights of `taps` source pixels from its first. */
typedef struct {
    int64_t taps;
    int32_t *firsts;
    float *weights;
} tap_table;

static bool is_pillows(cr_filter filter)
{
    return filter >= CR_FILTER_SMOOTH_LINEAR;
}

static double lanczos(double x, double lobes)
{
    if (x == 0)
        return 1;
    const double angle = M_PI * x;
    return fabs(x) < lobes ? lobes * sin(angle) * sin(angle / lobes) / (angle * angle) : 0;
}

/* Here and below, `ratio` is the source pixels to one resized pixel. */
static double filter_widening(cr_filter filter, double ratio)
{
    return is_pillows(filter) ? fmax(ratio, 1) : 1;
}

static double filter_radius(cr_filter filter, double ratio)
{
    static const double radii[] = {
        [CR_FILTER_NEAREST] = 0.5,     [CR_FILTER_LINEAR] = 1,        [CR_FILTER_CUBIC] = 2,
        [CR_FILTER_LANCZOS] = 4,       [CR_FILTER_SMOOTH_LINEAR] = 1, [CR_FILTER_SMOOTH_CUBIC] = 2,
        [CR_FILTER_SMOOTH_LANCZOS] = 3};
    return filter == CR_FILTER_AREA ? (ratio + 1) / 2 : radii[filter] * filter_widening(filter, ratio);
}

static double filter_weight(cr_filter filter, double distance, double ratio)
{
    const double x = distance / filter_widening(filter, ratio);
    switch (filter) {
    case CR_FILTER_NEAREST:
        break;
    case CR_FILTER_AREA: /* how much of the source pixel the resized one covers */
        return fmax(fmin(x + 0.5, ratio / 2) - fmax(x - 0.5, -ratio / 2), 0);
    case CR_FILTER_LINEAR:
    case CR_FILTER_SMOOTH_LINEAR:
        return fmax(1 - fabs(x), 0);
    case CR_FILTER_CUBIC:
        return cr_cubic(x, CR_OPENCV_CUBIC_SLOPE);
    case CR_FILTER_SMOOTH_CUBIC:
        return cr_cubic(x, CR_PILLOW_CUBIC_SLOPE);
    case CR_FILTER_LANCZOS:
        return lanczos(x, 4);
    case CR_FILTER_SMOOTH_LANCZOS:
        return lanczos(x, 3);
    }
    return 1;
}

/* The source pixels under the filter, edges aside. */
static int64_t filter_support(cr_filter filter, int64_t source_size, const cr_resize_axis *axis)
{
    if (source_size == axis->size)
        return 1;
    return (int64_t)ceil(2 * filter_radius(filter, (double)source_size / (double)axis->size));
}

/* Past an edge, OpenCV repeats the last pixel and Pillow leaves the filter's tail out. */
static void fill_taps(const tap_table *table, cr_filter filter, int64_t source_size, const cr_resize_axis *axis)
{
    const double ratio = (double)source_size / (double)axis->size;
    const double radius = filter_radius(filter, ratio);
    const int64_t support = filter_support(filter, source_size, axis);
    memset(table->weights, 0, (size_t)(axis->count * table->taps) * sizeof(float));
    for (int64_t i = 0; i < axis->count; i++) {
        const int64_t resized = axis->first + i;
        const double centre = ((double)resized + 0.5) * ratio - 0.5;
        const int64_t start = support == 1 ? resized * source_size / axis->size : (int64_t)floor(centre - radius) + 1;
        const int64_t first = cr_clamp(start, 0, source_size - table->taps);
        float *weights = table->weights + i * table->taps;
        float total = 0;
        for (int64_t at = start; at < start + support; at++) {
            const int64_t clamped = cr_clamp(at, 0, source_size - 1);
            if (clamped != at && is_pillows(filter))
                continue;
            const float weight = (float)filter_weight(filter, (double)at - centre, ratio);
            weights[clamped - first] += weight;
            total += weight;
        }
        for (int64_t tap = 0; tap < table->taps; tap++)
            weights[tap] /= total;
        table->firsts[i] = (int32_t)first;
    }
}

static int64_t tap_table_floats(const tap_table *table, const cr_resize_axis *axis)
{
    return cr_size_mul(axis->count, table->taps + 1);
}

/* Returns the memory after the table. */
static float *place_tap_table(tap_table *table, const cr_resize_axis *axis, float *memory)
{
    table->firsts = (int32_t *)memory;
    table->weights = memory + axis->count;
    return memory + tap_table_floats(table, axis);
}

/* The kernels take a pixel as four floats, so they read this far past a row that has fewer channels. */
enum { PIXEL_FLOATS = 4, ROWS_PER_TASK = 16 };

typedef struct {
    const cr_kernels *kernels;
    const cr_image *image;
    const cr_preprocessing *preprocessing;
    float *planes;
    tap_table x, y;
    float *rows; /* for each thread:  | blended, of the source's width | zeros | resampled, of the result's | */
    int64_t blended_floats, thread_floats;
} planes_job;

static void make_plane_rows(void *context, int64_t task, int thread)
{
    const planes_job *job = context;
    const cr_image *image = job->image;
    const cr_preprocessing *p = job->preprocessing;
    float *blended = job->rows + thread * job->thread_floats;
    float *resampled = blended + job->blended_floats + PIXEL_FLOATS;
    memset(blended + job->blended_floats, 0, PIXEL_FLOATS * sizeof(float));

    const int64_t end = CR_MIN((task + 1) * ROWS_PER_TASK, p->y.padded);
    for (int64_t y = task * ROWS_PER_TASK; y < end; y++) {
        const int64_t count = y < p->y.count ? p->x.count : 0;
        if (count > 0) {
            job->kernels->weigh_rows(blended, image->pixels + job->y.firsts[y] * image->stride, image->stride,
                                     job->y.weights + y * job->y.taps, job->y.taps, job->blended_floats);
            job->kernels->weigh_columns(resampled, blended, image->pixel_bytes, job->x.firsts, job->x.weights,
                                        job->x.taps, count);
        }
        for (int c = 0; c < 3; c++) {
            const int source_channel = image->rgb[p->bgr ? 2 - c : c];
            float *row = job->planes + (c * p->y.padded + y) * p->x.padded;
            job->kernels->normalize_channel(row, resampled + source_channel, count, p->scale[c], p->shift[c],
                                            !p->unrounded);
            for (int64_t x = count; x < p->x.padded; x++)
                row[x] = p->padding[c];
        }
    }
}

cr_status cr_image_to_planes(const cr_image_context *context, const cr_image *image,
                             const cr_preprocessing *preprocessing, float *planes, cr_storage *scratch)
{
    const cr_resize_axis *x = &preprocessing->x, *y = &preprocessing->y;
    const cr_filter filter = preprocessing->filter;
    planes_job job = {.kernels = context->kernels, .image = image, .preprocessing = preprocessing, .planes = planes};
    job.x.taps = CR_MIN(filter_support(filter, image->width, x), image->width);
    job.y.taps = CR_MIN(filter_support(filter, image->height, y), image->height);
    job.blended_floats = image->width * image->pixel_bytes;
    job.thread_floats = job.blended_floats + PIXEL_FLOATS + PIXEL_FLOATS * x->count;

    const int64_t row_floats = job.thread_floats * cr_team_size(context->team);
    const int64_t table_floats = cr_size_add(tap_table_floats(&job.x, x), tap_table_floats(&job.y, y));
    const int64_t bytes = cr_size_mul(cr_size_add(row_floats, table_floats), sizeof(float));
    CR_TRY(cr_storage_reserve(scratch, bytes, context->budget, context->err));
    job.rows = scratch->data;
    float *after_x = place_tap_table(&job.x, x, job.rows + row_floats);
    place_tap_table(&job.y, y, after_x);
    fill_taps(&job.x, filter, image->width, x);
    fill_taps(&job.y, filter, image->height, y);

    cr_team_run(context->team, cr_ceil_div(y->padded, ROWS_PER_TASK), make_plane_rows, &job);
    return CORACLE_OK;
}
