#include "ocr/boxes.h"

#include <math.h>
#include <stdlib.h>

/* What a pixel is to Suzuki and Abe's border following. The marks have a frame of background around them. */
enum { BACKGROUND, UNTRACED, TRACED, TRACED_AT_RIGHT_EDGE };

static void mark_text(uint8_t *marks, const cr_text_map *map, const cr_box_settings *settings)
{
    enum { RUN = 16 }; /* a fixed length, which compilers make vector code of */
    const int64_t width = map->width, pitch = width + 2;
    const float threshold = settings->pixel_threshold;
    memset(marks, BACKGROUND, (size_t)(pitch * (map->height + 2)));
    for (int64_t y = 0; y < map->height; y++) {
        const float *from = map->probabilities + y * width;
        uint8_t *to = marks + (y + 1) * pitch + 1, run[RUN];
        int64_t x = 0;
        for (; x + RUN <= width; x += RUN) {
            for (int i = 0; i < RUN; i++)
                run[i] = from[x + i] > threshold;
            memcpy(to + x, run, RUN);
        }
        for (; x < width; x++)
            to[x] = from[x] > threshold;
    }
    for (int64_t y = map->height; settings->dilate && y > 0; y--)
        for (uint8_t *row = marks + y * pitch, *at = row + width; at > row; at--)
            *at |= at[-1] | at[-pitch] | at[-pitch - 1];
}

/* Follows the border through `start`, whose neighbour to the left, or for a hole to the right, is background.
 * Leaves the pixels at which it turns in the finder's points. */
static cr_status trace_border(cr_box_finder *finder, int64_t pitch, int64_t start, bool hole, int64_t *count,
                              cr_error *err)
{
    const int64_t moves[] = {1, 1 - pitch, -pitch, -pitch - 1, -1, pitch - 1, pitch, pitch + 1}; /* counter-clockwise */
    uint8_t *marks = finder->marks.data;
    int back = hole ? 0 : 4, tries = 0;
    do
        back = (back + 7) % 8;
    while (marks[start + moves[back]] == BACKGROUND && ++tries < 8);
    *count = 0;
    if (tries == 8) {
        marks[start] = TRACED_AT_RIGHT_EDGE;
        return CORACLE_OK;
    }
    const int64_t last = start + moves[back];
    for (int64_t at = start;;) {
        int way = back + 1;
        while (marks[at + moves[way % 8]] == BACKGROUND)
            way++;
        if (way > 8) /* the search passed over background on the right */
            marks[at] = TRACED_AT_RIGHT_EDGE;
        else if (marks[at] == UNTRACED)
            marks[at] = TRACED;
        if (way != back + 4) {
            CR_TRY(cr_storage_extend(&finder->points, (*count + 1) * 3 * (int64_t)sizeof(cr_point), NULL, err));
            const int64_t x = at % pitch - 1, y = at / pitch - 1;
            ((cr_point *)finder->points.data)[(*count)++] = (cr_point){(double)x, (double)y};
        }
        if (at == last && at + moves[way % 8] == start)
            return CORACLE_OK;
        at += moves[way % 8];
        back = (way + 4) % 8;
    }
}

/* The part of the map around a polygon, with a byte for each pixel. */
typedef struct {
    int64_t left, top, width, height;
    uint8_t *flags;
} score_window;

enum { ON_OUTLINE = 1, CROSSING = 2 };

static void draw_edge(const score_window *w, cr_point from, cr_point to)
{
    const int64_t x0 = (int64_t)(from.x - (double)w->left), y0 = (int64_t)(from.y - (double)w->top);
    const int64_t dx = (int64_t)(to.x - (double)w->left) - x0, dy = (int64_t)(to.y - (double)w->top) - y0;
    const int64_t steps = CR_MAX(CR_MAX(llabs(dx), llabs(dy)), 1);
    for (int64_t i = 0; i <= steps; i++) {
        const int64_t x = x0 + llround((double)(dx * i) / (double)steps),
                      y = y0 + llround((double)(dy * i) / (double)steps);
        if (x >= 0 && x < w->width && y >= 0 && y < w->height)
            w->flags[y * w->width + x] |= ON_OUTLINE;
    }
    for (int64_t y = CR_MAX(CR_MIN(y0, y0 + dy), 0); y < CR_MIN(CR_MAX(y0, y0 + dy), w->height); y++) {
        const int64_t x = x0 + (int64_t)ceil((double)(dx * (y - y0)) / (double)dy);
        if (x < w->width)
            w->flags[y * w->width + CR_MAX(x, 0)] ^= CROSSING;
    }
}

/* The mean probability on and inside a polygon. */
static cr_status score_polygon(cr_box_finder *finder, const cr_text_map *map, const cr_point *corners, int64_t count,
                               double *score, cr_error *err)
{
    cr_point low = corners[0], high = low;
    for (int64_t i = 1; i < count; i++) {
        low = (cr_point){fmin(low.x, corners[i].x), fmin(low.y, corners[i].y)};
        high = (cr_point){fmax(high.x, corners[i].x), fmax(high.y, corners[i].y)};
    }
    score_window w = {.left = cr_clamp((int64_t)floor(low.x), 0, map->width - 1),
                      .top = cr_clamp((int64_t)floor(low.y), 0, map->height - 1)};
    w.width = cr_clamp((int64_t)ceil(high.x), 0, map->width - 1) - w.left + 1;
    w.height = cr_clamp((int64_t)ceil(high.y), 0, map->height - 1) - w.top + 1;
    CR_TRY(cr_storage_reserve(&finder->window, w.width * w.height, NULL, err));
    w.flags = memset(finder->window.data, 0, (size_t)(w.width * w.height));
    for (int64_t i = 0; i < count; i++)
        draw_edge(&w, corners[i], corners[(i + 1) % count]);
    double total = 0;
    int64_t covered = 0;
    for (int64_t y = 0; y < w.height; y++) {
        const float *row = map->probabilities + (w.top + y) * map->width + w.left;
        for (int64_t x = 0, inside = 0; x < w.width; x++) {
            const uint8_t flags = w.flags[y * w.width + x];
            inside ^= flags & CROSSING;
            if (inside || flags & ON_OUTLINE) {
                total += row[x];
                covered++;
            }
        }
    }
    *score = covered ? total / (double)covered : 0;
    return CORACLE_OK;
}

static cr_status consider_border(cr_box_finder *finder, const cr_text_map *map, const cr_box_settings *settings,
                                 int64_t count, cr_error *err)
{
    cr_point *points = finder->points.data;
    double score = 0;
    if (settings->score_in_contours)
        CR_TRY(score_polygon(finder, map, points, count, &score, err));
    cr_rectangle box = cr_enclosing_rectangle(points, count, points + count);
    if (box.shorter_side < 3)
        return CORACLE_OK;
    if (!settings->score_in_contours)
        CR_TRY(score_polygon(finder, map, box.corners, 4, &score, err));
    if (score < settings->box_threshold || (box = cr_unclip(&box, settings->unclip_ratio)).shorter_side < 5)
        return CORACLE_OK;
    CR_TRY(cr_storage_extend(&finder->found, (finder->box_count + 1) * (int64_t)sizeof box, NULL, err));
    finder->boxes = finder->found.data;
    finder->boxes[finder->box_count++] = box;
    return CORACLE_OK;
}

cr_status cr_find_boxes(cr_box_finder *finder, const cr_text_map *map, const cr_box_settings *settings, cr_error *err)
{
    const int64_t pitch = map->width + 2, end = pitch * (map->height + 1);
    finder->box_count = 0;
    CR_TRY(cr_storage_reserve(&finder->marks, end + pitch + 8, NULL, err));
    const uint8_t *marks = finder->marks.data;
    mark_text(finder->marks.data, map, settings);
    for (int64_t at = pitch; at < end && finder->box_count < settings->max_boxes; at++) {
        if (memcmp(marks + at - 1, marks + at, 8) == 0) { /* no border begins among these */
            at += 7;
            continue;
        }
        const bool outer = marks[at - 1] == BACKGROUND && marks[at] == UNTRACED;
        const bool hole = marks[at] == BACKGROUND && (marks[at - 1] == UNTRACED || marks[at - 1] == TRACED);
        int64_t count = 0;
        if (outer || hole)
            CR_TRY(trace_border(finder, pitch, hole ? at - 1 : at, hole, &count, err));
        if (count >= 3)
            CR_TRY(consider_border(finder, map, settings, count, err));
    }
    return CORACLE_OK;
}

void cr_box_finder_release(cr_box_finder *finder)
{
    cr_storage *all[] = {&finder->marks, &finder->points, &finder->window, &finder->found};
    for (size_t i = 0; i < CR_COUNT(all); i++)
        cr_storage_release(all[i], NULL);
}
