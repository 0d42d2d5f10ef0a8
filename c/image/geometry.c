#include "image/geometry.h"

#include <math.h>
#include <stdlib.h>

static int compare_pairs(double a_first, double a_second, double b_first, double b_second)
{
    return a_first != b_first ? (a_first > b_first) - (a_first < b_first)
                              : (a_second > b_second) - (a_second < b_second);
}

static int compare_left_to_right(const void *first, const void *second)
{
    const cr_point *a = first, *b = second;
    return compare_pairs(a->x, a->y, b->x, b->y);
}

static bool turns_clockwise(cr_point a, cr_point b, cr_point c)
{
    return (b.x - a.x) * (c.y - a.y) > (b.y - a.y) * (c.x - a.x);
}

/* Andrew's monotone chain. The first point is repeated after the hull's last. */
static int64_t convex_hull(cr_point *points, int64_t count, cr_point *hull)
{
    qsort(points, (size_t)count, sizeof *points, compare_left_to_right);
    int64_t size = 0;
    for (int64_t i = 0, settled = 1; i < 2 * count - 1; i++) {
        const cr_point point = points[i < count ? i : 2 * count - 2 - i];
        if (i == count)
            settled = size;
        while (size > settled && !turns_clockwise(hull[size - 2], hull[size - 1], point))
            size--;
        hull[size++] = point;
    }
    return size - 1;
}

/* The two that lie furthest left are the left side. Corners that differ by less than OpenCV's floats are level. */
static void order_corners(cr_point corners[4])
{
    for (int i = 0; i < 4; i++)
        corners[i] = (cr_point){(float)corners[i].x, (float)corners[i].y};
    qsort(corners, 4, sizeof *corners, compare_left_to_right);
    const int top_left = corners[1].y > corners[0].y ? 0 : 1, top_right = corners[3].y > corners[2].y ? 2 : 3;
    const cr_point ordered[] = {corners[top_left], corners[top_right], corners[5 - top_right], corners[1 - top_left]};
    memcpy(corners, ordered, sizeof ordered);
}

cr_rectangle cr_enclosing_rectangle(cr_point *points, int64_t count, cr_point *spare)
{
    cr_rectangle best = {{points[0], points[0], points[0], points[0]}, 0};
    const cr_point *hull = spare;
    const int64_t size = convex_hull(points, count, spare);
    double least_area = INFINITY;
    for (int64_t edge = 0; edge < size; edge++) { /* the best one lies along an edge of the hull */
        const cr_point from = hull[edge], along = {hull[edge + 1].x - from.x, hull[edge + 1].y - from.y};
        const double square = along.x * along.x + along.y * along.y;
        double low = 0, high = 0, depth = 0; /* each times the edge's length */
        for (int64_t i = 0; i < size; i++) {
            const double x = hull[i].x - from.x, y = hull[i].y - from.y, reach = x * along.x + y * along.y;
            low = CR_MIN(low, reach);
            high = CR_MAX(high, reach);
            depth = CR_MAX(depth, y * along.x - x * along.y);
        }
        if (square == 0 || (high - low) * depth / square >= least_area)
            continue;
        least_area = (high - low) * depth / square;
        best.shorter_side = fmin(high - low, depth) / sqrt(square);
        for (int i = 0; i < 4; i++) {
            const double u = i % 2 ? high : low, v = i / 2 ? depth : 0;
            best.corners[i] = (cr_point){from.x + (u * along.x - v * along.y) / square,
                                         from.y + (u * along.y + v * along.x) / square};
        }
    }
    order_corners(best.corners);
    return best;
}

static cr_point outward_normal(cr_point from, cr_point to)
{
    const double length = fmax(hypot(to.x - from.x, to.y - from.y), 1e-9);
    return (cr_point){(to.y - from.y) / length, (from.x - to.x) / length};
}

cr_rectangle cr_unclip(const cr_rectangle *rectangle, double ratio)
{
    enum { MOST_ARC_STEPS = 64, MOST_POINTS = 4 * (MOST_ARC_STEPS + 1) };
    const cr_point *c = rectangle->corners;
    const double width = hypot(c[1].x - c[0].x, c[1].y - c[0].y), height = hypot(c[3].x - c[0].x, c[3].y - c[0].y);
    const double distance = width * height * ratio / (2 * (width + height));

    /* Each corner becomes an arc, whose chords stray from it by a quarter of a pixel at most. */
    const double step = fmax(2 * acos(1 - 0.25 / fmax(distance, 1)), 2 / distance);
    cr_point whole[4], points[MOST_POINTS], spare[2 * MOST_POINTS];
    for (int i = 0; i < 4; i++)
        whole[i] = (cr_point){trunc(c[i].x), trunc(c[i].y)};
    int count = 0;
    for (int i = 0; i < 4; i++) {
        const cr_point in = outward_normal(whole[(i + 3) % 4], whole[i]),
                       out = outward_normal(whole[i], whole[(i + 1) % 4]);
        const double sweep = fabs(atan2(in.x * out.y - in.y * out.x, in.x * out.x + in.y * out.y));
        const int steps = (int)fmin(fmax(round(sweep / step), 1), MOST_ARC_STEPS);
        for (int j = 0; j <= steps; j++) {
            const double sine = sin(j * step), cosine = cos(j * step);
            const cr_point way = j < steps ? (cr_point){in.x * cosine - in.y * sine, in.x * sine + in.y * cosine} : out;
            points[count++] = (cr_point){round(whole[i].x + way.x * distance), round(whole[i].y + way.y * distance)};
        }
    }
    return cr_enclosing_rectangle(points, count, spare);
}

static int compare_tops(const void *first, const void *second)
{
    const cr_point *a = ((const cr_rectangle *)first)->corners, *b = ((const cr_rectangle *)second)->corners;
    int order = 0;
    for (int i = 0; i < 4 && order == 0; i++)
        order = compare_pairs(a[i].y, a[i].x, b[i].y, b[i].x);
    return order;
}

void cr_sort_for_reading(cr_rectangle *boxes, int64_t count)
{
    if (count > 1)
        qsort(boxes, (size_t)count, sizeof *boxes, compare_tops);
    for (int64_t i = 1; i < count; i++) { /* "within 10 pixels" is no total order, so this cannot be part of the sort */
        const cr_rectangle box = boxes[i];
        int64_t at = i;
        for (; at > 0 && fabs(box.corners[0].y - boxes[at - 1].corners[0].y) < 10 &&
               box.corners[0].x < boxes[at - 1].corners[0].x;
             at--)
            boxes[at] = boxes[at - 1];
        boxes[at] = box;
    }
}
