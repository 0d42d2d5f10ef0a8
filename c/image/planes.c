/* Resizes, crops, normalises and pads an image into a network's input, a row at a time and in one pass. */
#include "image/image.h"

#include <math.h>

/* For each pixel taken along an axis, the weights of `taps` source pixels from its first. */
typedef struct {
    int64_t taps;
    int32_t *firsts;
    float *weights;
} tap_table;

static double lanczos(double x, double lobes)
{
    const double angle = M_PI * x;
    return x == 0 ? 1 : fabs(x) >= lobes ? 0 : lobes * sin(angle) * sin(angle / lobes) / (angle * angle);
}

/* `ratio` is the source pixels to one resized pixel. */
static double filter_reach(cr_filter filter, double ratio)
{
    static const double reaches[] = {0.5, 1, 2, 0, 4, 1, 2, 3};
    return filter == CR_FILTER_AREA ? (ratio + 1) / 2
                                    : reaches[filter] * (filter > CR_FILTER_LANCZOS ? fmax(ratio, 1) : 1);
}

static double filter_weight(cr_filter filter, double distance, double ratio)
{
    const double x = filter > CR_FILTER_LANCZOS ? distance / fmax(ratio, 1) : distance;
    switch (filter) {
    case CR_FILTER_NEAREST:
        return 1;
    case CR_FILTER_AREA:
        return fmax(fmin(x + 0.5, ratio / 2) - fmax(x - 0.5, -ratio / 2), 0);
    case CR_FILTER_CUBIC:
    case CR_FILTER_SMOOTH_CUBIC:
        return cr_cubic(x, filter == CR_FILTER_CUBIC ? -0.75 : -0.5);
    case CR_FILTER_LANCZOS:
    case CR_FILTER_SMOOTH_LANCZOS:
        return lanczos(x, filter == CR_FILTER_LANCZOS ? 4 : 3);
    default:
        return fabs(x) < 1 ? 1 - fabs(x) : 0;
    }
}

/* The source pixels under the filter, edges aside. */
static int64_t filter_span(cr_filter filter, int64_t source, const cr_resize_axis *axis)
{
    return source == axis->size ? 1 : (int64_t)ceil(2 * filter_reach(filter, (double)source / (double)axis->size));
}

/* Past an edge, OpenCV repeats the last pixel and Pillow leaves the filter's tail out. */
static void fill_taps(const tap_table *table, cr_filter filter, int64_t source, const cr_resize_axis *axis)
{
    const double ratio = (double)source / (double)axis->size, reach = filter_reach(filter, ratio);
    const int64_t span = filter_span(filter, source, axis);
    memset(table->weights, 0, (size_t)(axis->count * table->taps) * sizeof(float));
    for (int64_t i = 0; i < axis->count; i++) {
        const double centre = ((double)(axis->first + i) + 0.5) * ratio - 0.5;
        const int64_t from = span == 1 ? (axis->first + i) * source / axis->size : (int64_t)floor(centre - reach) + 1;
        const int64_t first = cr_clamp(from, 0, source - table->taps);
        float *weights = table->weights + i * table->taps, total = 0;
        for (int64_t at = from; at < from + span; at++) {
            const int64_t inside = cr_clamp(at, 0, source - 1);
            const float weight = inside == at || filter <= CR_FILTER_LANCZOS
                                     ? (float)filter_weight(filter, (double)at - centre, ratio)
                                     : 0;
            weights[inside - first] += weight;
            total += weight;
        }
        for (int64_t tap = 0; tap < table->taps; tap++)
            weights[tap] /= total;
        table->firsts[i] = (int32_t)first;
    }
}

typedef struct {
    const cr_kernels *kernels;
    const cr_image *image;
    const cr_preprocessing *recipe;
    float *planes;
    tap_table across, down;
    float *rows; /* for each thread, one of the source's width and one of the result's */
    int64_t source_floats, row_floats;
} planes_job;

enum { PLANES_BAND = 16 };

static void make_band(void *context, int64_t band, int thread)
{
    const planes_job *job = context;
    const cr_image *image = job->image;
    const cr_preprocessing *r = job->recipe;
    float *blended = job->rows + thread * job->row_floats, *resized = blended + job->source_floats;
    memset(resized - 4, 0, 4 * sizeof(float));
    for (int64_t y = band * PLANES_BAND; y < CR_MIN((band + 1) * PLANES_BAND, r->down.room); y++) {
        const int64_t count = y < r->down.count ? r->across.count : 0;
        if (count > 0) {
            job->kernels->weigh_rows(blended, image->pixels + job->down.firsts[y] * image->stride, image->stride,
                                     job->down.weights + y * job->down.taps, job->down.taps,
                                     image->width * image->pixel_bytes);
            job->kernels->weigh_columns(resized, blended, image->pixel_bytes, job->across.firsts, job->across.weights,
                                        job->across.taps, count);
        }
        for (int c = 0; c < 3; c++) {
            float *row = job->planes + (c * r->down.room + y) * r->across.room;
            job->kernels->normalize_channel(row, resized + image->rgb[r->bgr ? 2 - c : c], count, r->scale[c],
                                            r->shift[c], !r->unrounded);
            for (int64_t x = count; x < r->across.room; x++)
                row[x] = r->padding[c];
        }
    }
}

cr_status cr_image_to_planes(const cr_kernels *kernels, cr_team *team, const cr_image *image,
                             const cr_preprocessing *recipe, float *planes, cr_storage *scratch, cr_error *err)
{
    planes_job job = {kernels, image, recipe, planes, .source_floats = image->width * image->pixel_bytes + 4};
    job.row_floats = job.source_floats + 4 * recipe->across.count;
    tap_table *tables[] = {&job.across, &job.down};
    const cr_resize_axis *axes[] = {&recipe->across, &recipe->down};
    const int64_t sources[] = {image->width, image->height}, row_floats = job.row_floats * cr_team_size(team);
    int64_t floats = row_floats;
    for (int i = 0; i < 2; i++) {
        tables[i]->taps = CR_MIN(filter_span(recipe->filter, sources[i], axes[i]), sources[i]);
        floats = cr_size_add(floats, cr_size_mul(axes[i]->count, tables[i]->taps + 1));
    }
    CR_TRY(cr_storage_reserve(scratch, cr_size_mul(floats, sizeof(float)), NULL, err));
    job.rows = scratch->data;
    float *next = job.rows + row_floats;
    for (int i = 0; i < 2; i++) {
        tables[i]->firsts = (int32_t *)next;
        tables[i]->weights = next + axes[i]->count;
        next += axes[i]->count * (tables[i]->taps + 1);
        fill_taps(tables[i], recipe->filter, sources[i], axes[i]);
    }
    cr_team_run(team, cr_ceil_div(recipe->down.room, PLANES_BAND), make_band, &job);
    return CORACLE_OK;
}
