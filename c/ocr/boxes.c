/* The map is thresholded, and its contours are traced by Suzuki and Abe's border following, as OpenCV's findContours
 * does. The rectangle of least area around each is scored by the mean probability inside it, and then grown, since the
 * detector was trained to mark a shrunken core of each line. */
#include "ocr/boxes.h"

#include <stdlib.h>

/* What a pixel is to the border following. The labels have a frame of background around them. */
enum { BACKGROUND, UNTRACED, TRACED, TRACED_AT_RIGHT_EDGE };

static void threshold_row(uint8_t *labels, const float *probabilities, int64_t width, float threshold)
{
    enum { CHUNK = 16 }; /* a fixed length, which compilers make vector code of */
    int64_t x = 0;
    for (; x + CHUNK <= width; x += CHUNK) {
        uint8_t chunk[CHUNK];
        for (int i = 0; i < CHUNK; i++)
            chunk[i] = probabilities[x + i] > threshold ? UNTRACED : BACKGROUND;
        memcpy(labels + x, chunk, CHUNK);
    }
    for (; x < width; x++)
        labels[x] = probabilities[x] > threshold ? UNTRACED : BACKGROUND;
}

/* By a 2 x 2 kernel. Going backwards lets it work in place. */
static void dilate_labels(uint8_t *labels, int64_t pitch, const cr_text_map *map)
{
    for (int64_t y = map->height; y > 0; y--) {
        uint8_t *row = labels + y * pitch;
        const uint8_t *above = row - pitch;
        for (int64_t x = map->width; x > 0; x--)
            row[x] |= row[x - 1] | above[x] | above[x - 1];
    }
}

static void label_text(uint8_t *labels, int64_t pitch, const cr_text_map *map, const cr_box_settings *settings)
{
    memset(labels, BACKGROUND, (size_t)(pitch * (map->height + 2)));
    for (int64_t y = 0; y < map->height; y++)
        threshold_row(labels + (y + 1) * pitch + 1, map->probabilities + y * map->width, map->width,
                      settings->pixel_threshold);
    if (settings->dilate)
        dilate_labels(labels, pitch, map);
}

/* A pixel's neighbours are numbered counter-clockwise. */
enum { EAST = 0, WEST = 4, DIRECTIONS = 8, HALF_TURN = 4 };

static cr_status add_contour_point(cr_box_finder *finder, int64_t pitch, int64_t at, int64_t *count, cr_error *err)
{
    /* cr_min_area_rectangle needs room for twice as many after them. */
    CR_TRY(cr_storage_extend(&finder->contour, 3 * (*count + 1) * (int64_t)sizeof(cr_point), finder->budget, err));
    cr_point *points = finder->contour.data;
    const int64_t x = at % pitch - 1, y = at / pitch - 1;
    points[(*count)++] = (cr_point){(double)x, (double)y};
    return CORACLE_OK;
}

/* Follows the border through `start`, whose neighbour in the direction `outside` is background. Leaves the pixels at
 * which it turns in the finder's contour. */
static cr_status trace_contour(cr_box_finder *finder, int64_t pitch, int64_t start, int outside, int64_t *count,
                               cr_error *err)
{
    const int64_t neighbours[DIRECTIONS] = {1, 1 - pitch, -pitch, -pitch - 1, -1, pitch - 1, pitch, pitch + 1};
    uint8_t *labels = finder->labels.data;
    *count = 0;

    /* The border's last pixel is the first that lies clockwise from the outside. */
    int backward = outside;
    do
        backward = (backward + DIRECTIONS - 1) % DIRECTIONS;
    while (labels[start + neighbours[backward]] == BACKGROUND && backward != outside);
    if (backward == outside) { /* a lone pixel */
        labels[start] = TRACED_AT_RIGHT_EDGE;
        return CORACLE_OK;
    }

    const int64_t last = start + neighbours[backward];
    for (int64_t at = start;;) {
        int forward = backward + 1;
        while (labels[at + neighbours[forward % DIRECTIONS]] == BACKGROUND)
            forward++;
        const bool passed_east = forward > DIRECTIONS;
        if (passed_east)
            labels[at] = TRACED_AT_RIGHT_EDGE;
        else if (labels[at] == UNTRACED)
            labels[at] = TRACED;
        if (forward != backward + HALF_TURN)
            CR_TRY(add_contour_point(finder, pitch, at, count, err));
        const int64_t next = at + neighbours[forward % DIRECTIONS];
        if (at == last && next == start)
            return CORACLE_OK;
        at = next;
        backward = (forward + HALF_TURN) % DIRECTIONS;
    }
}

/* The part of the map around a polygon, with flags for each pixel. A row is filled by the even-odd rule. */
typedef struct {
    int64_t left, top, width, height;
    uint8_t *flags;
} polygon_mask;

enum { ON_OUTLINE = 1, CROSSING = 2 };

static polygon_mask mask_around(const cr_text_map *map, const cr_point *corners, int64_t count)
{
    cr_point low = corners[0], high = corners[0];
    for (int64_t i = 1; i < count; i++) {
        low = (cr_point){fmin(low.x, corners[i].x), fmin(low.y, corners[i].y)};
        high = (cr_point){fmax(high.x, corners[i].x), fmax(high.y, corners[i].y)};
    }
    const int64_t left = cr_clamp((int64_t)floor(low.x), 0, map->width - 1);
    const int64_t top = cr_clamp((int64_t)floor(low.y), 0, map->height - 1);
    const int64_t right = cr_clamp((int64_t)ceil(high.x), 0, map->width - 1);
    const int64_t bottom = cr_clamp((int64_t)ceil(high.y), 0, map->height - 1);
    return (polygon_mask){.left = left, .top = top, .width = right - left + 1, .height = bottom - top + 1};
}

static void draw_edge(const polygon_mask *mask, cr_point from, cr_point to)
{
    const int64_t x0 = (int64_t)(from.x - (double)mask->left), y0 = (int64_t)(from.y - (double)mask->top);
    const int64_t x1 = (int64_t)(to.x - (double)mask->left), y1 = (int64_t)(to.y - (double)mask->top);
    const int64_t dx = x1 - x0, dy = y1 - y0;

    const int64_t length = CR_MAX(CR_MAX(llabs(dx), llabs(dy)), 1);
    for (int64_t i = 0; i <= length; i++) {
        const int64_t x = x0 + llround((double)(dx * i) / (double)length);
        const int64_t y = y0 + llround((double)(dy * i) / (double)length);
        if (x >= 0 && x < mask->width && y >= 0 && y < mask->height)
            mask->flags[y * mask->width + x] |= ON_OUTLINE;
    }

    const int64_t first_row = CR_MAX(CR_MIN(y0, y1), 0), end_row = CR_MIN(CR_MAX(y0, y1), mask->height);
    for (int64_t y = first_row; y < end_row; y++) {
        const int64_t x = x0 + (int64_t)ceil((double)(dx * (y - y0)) / (double)dy);
        if (x < mask->width)
            mask->flags[y * mask->width + CR_MAX(x, 0)] ^= CROSSING;
    }
}

/* The mean probability on and inside a polygon. */
static cr_status score_polygon(cr_box_finder *finder, const cr_text_map *map, const cr_point *corners, int64_t count,
                               double *score, cr_error *err)
{
    polygon_mask mask = mask_around(map, corners, count);
    CR_TRY(cr_storage_reserve(&finder->mask, mask.width * mask.height, finder->budget, err));
    mask.flags = finder->mask.data;
    memset(mask.flags, 0, (size_t)(mask.width * mask.height));
    for (int64_t i = 0; i < count; i++)
        draw_edge(&mask, corners[i], corners[(i + 1) % count]);

    double total = 0;
    int64_t covered = 0;
    for (int64_t y = 0; y < mask.height; y++) {
        const float *probabilities = map->probabilities + (mask.top + y) * map->width + mask.left;
        const uint8_t *flags = mask.flags + y * mask.width;
        bool inside = false;
        for (int64_t x = 0; x < mask.width; x++) {
            if (flags[x] & CROSSING)
                inside = !inside;
            if (inside || flags[x] & ON_OUTLINE) {
                total += probabilities[x];
                covered++;
            }
        }
    }
    *score = covered ? total / (double)covered : 0;
    return CORACLE_OK;
}

static cr_status consider_contour(cr_box_finder *finder, const cr_text_map *map, const cr_box_settings *settings,
                                  int64_t count, cr_error *err)
{
    const double thinnest_core = 3, thinnest_box = 5;
    cr_point *contour = finder->contour.data;
    double score = 0;
    if (settings->score_in_contours) /* before its points are sorted */
        CR_TRY(score_polygon(finder, map, contour, count, &score, err));
    const cr_rectangle core = cr_min_area_rectangle(contour, count, contour + count);
    if (core.shorter_side < thinnest_core)
        return CORACLE_OK;
    if (!settings->score_in_contours)
        CR_TRY(score_polygon(finder, map, core.corners, 4, &score, err));
    if (score < settings->box_threshold)
        return CORACLE_OK;
    cr_rectangle box = cr_unclip(&core, settings->unclip_ratio);
    box.score = (float)score;
    if (box.shorter_side < thinnest_box)
        return CORACLE_OK;
    return CR_APPEND(&finder->boxes, box, finder->budget, err);
}

cr_status cr_find_boxes(cr_box_finder *finder, const cr_text_map *map, const cr_box_settings *settings, cr_error *err)
{
    enum { SKIP = 8 }; /* labels that are compared at once */
    const int64_t pitch = map->width + 2, end = pitch * (map->height + 1);
    finder->boxes.count = 0;
    CR_TRY(cr_storage_reserve(&finder->labels, end + pitch + SKIP, finder->budget, err));
    label_text(finder->labels.data, pitch, map, settings);

    const uint8_t *labels = finder->labels.data;
    for (int64_t at = pitch; at < end; at++) {
        if (memcmp(labels + at - 1, labels + at, SKIP) == 0) { /* all alike, so no border begins among them */
            at += SKIP - 1;
            continue;
        }
        const uint8_t left = labels[at - 1], here = labels[at];
        int64_t count = 0;
        if (left == BACKGROUND && here == UNTRACED) /* an outer border */
            CR_TRY(trace_contour(finder, pitch, at, WEST, &count, err));
        else if ((left == UNTRACED || left == TRACED) && here == BACKGROUND) /* a hole's */
            CR_TRY(trace_contour(finder, pitch, at - 1, EAST, &count, err));
        if (count >= 3)
            CR_TRY(consider_contour(finder, map, settings, count, err));
    }
    return CORACLE_OK;
}

void cr_box_finder_release(cr_box_finder *finder)
{
    cr_storage_release(&finder->labels, finder->budget);
    cr_storage_release(&finder->contour, finder->budget);
    cr_storage_release(&finder->mask, finder->budget);
    cr_list_release(&finder->boxes, finder->budget);
}
