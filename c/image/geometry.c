#include "image/geometry.h"

#include <stdlib.h>

static int compare_reals(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_left_to_right(const void *first, const void *second)
{
    const cr_point *a = first, *b = second;
    return a->x != b->x ? compare_reals(a->x, b->x) : compare_reals(a->y, b->y);
}

static double dot_product(cr_point a, cr_point b)
{
    return a.x * b.x + a.y * b.y;
}

static double cross_product(cr_point a, cr_point b)
{
    return a.x * b.y - a.y * b.x;
}

/* Adds a point to a chain that must keep turning clockwise. The first `fixed` points stay. Returns the new size. */
static int64_t extend_chain(cr_point *chain, int64_t size, int64_t fixed, cr_point point)
{
    while (size > fixed &&
           cross_product(cr_vector(chain[size - 2], chain[size - 1]), cr_vector(chain[size - 2], point)) <= 0)
        size--;
    chain[size] = point;
    return size + 1;
}

/* Andrew's monotone chain: the upper half from the left, then the lower half back. The first point is repeated after
 * the hull's last. */
static int64_t convex_hull(cr_point *points, int64_t count, cr_point *hull)
{
    qsort(points, (size_t)count, sizeof *points, compare_left_to_right);
    int64_t size = 0;
    for (int64_t i = 0; i < count; i++)
        size = extend_chain(hull, size, 1, points[i]);
    const int64_t upper_size = size;
    for (int64_t i = count - 2; i >= 0; i--)
        size = extend_chain(hull, size, upper_size, points[i]);
    return size - 1;
}

/* The two that lie furthest left are the left side. Corners that differ by less than OpenCV's floats are level. */
static void order_corners(cr_point corners[4])
{
    cr_point sorted[4];
    for (int i = 0; i < 4; i++)
        sorted[i] = (cr_point){(float)corners[i].x, (float)corners[i].y};
    qsort(sorted, 4, sizeof *sorted, compare_left_to_right);
    const cr_point *left = sorted, *right = sorted + 2;
    const int upper_left = left[0].y < left[1].y ? 0 : 1;
    const int upper_right = right[0].y < right[1].y ? 0 : 1;
    corners[CR_TOP_LEFT] = left[upper_left];
    corners[CR_TOP_RIGHT] = right[upper_right];
    corners[CR_BOTTOM_RIGHT] = right[1 - upper_right];
    corners[CR_BOTTOM_LEFT] = left[1 - upper_left];
}

/* The best rectangle has a side on an edge of the convex hull, so each edge is tried. */
cr_rectangle cr_min_area_rectangle(cr_point *points, int64_t count, cr_point *scratch)
{
    cr_rectangle best = {.corners = {points[0], points[0], points[0], points[0]}};
    const cr_point *hull = scratch;
    const int64_t hull_size = convex_hull(points, count, scratch);
    double least_area = INFINITY;
    for (int64_t i = 0; i < hull_size; i++) {
        const cr_point origin = hull[i], edge = cr_vector(origin, hull[i + 1]);
        const double length_squared = dot_product(edge, edge);
        if (length_squared == 0)
            continue;
        /* The hull's extent along the edge and away from it, each times the edge's length. */
        double low = 0, high = 0, depth = 0;
        for (int64_t j = 0; j < hull_size; j++) {
            const cr_point offset = cr_vector(origin, hull[j]);
            low = CR_MIN(low, dot_product(edge, offset));
            high = CR_MAX(high, dot_product(edge, offset));
            depth = CR_MAX(depth, cross_product(edge, offset));
        }
        const double area = (high - low) * depth / length_squared;
        if (area >= least_area)
            continue;
        least_area = area;
        best.shorter_side = fmin(high - low, depth) / sqrt(length_squared);
        const cr_point extents[] = {{low, 0}, {high, 0}, {low, depth}, {high, depth}};
        for (int corner = 0; corner < 4; corner++) {
            const double along = extents[corner].x, away = extents[corner].y;
            best.corners[corner] = (cr_point){origin.x + (along * edge.x - away * edge.y) / length_squared,
                                              origin.y + (along * edge.y + away * edge.x) / length_squared};
        }
    }
    order_corners(best.corners);
    return best;
}

static cr_point outward_normal(cr_point from, cr_point to)
{
    const double length = fmax(cr_distance(from, to), 1e-9);
    return (cr_point){(to.y - from.y) / length, (from.x - to.x) / length};
}

static cr_point rotate_vector(cr_point v, double angle)
{
    const double sine = sin(angle), cosine = cos(angle);
    return (cr_point){v.x * cosine - v.y * sine, v.x * sine + v.y * cosine};
}

static cr_point offset_and_round(cr_point point, cr_point direction, double distance)
{
    return (cr_point){round(point.x + direction.x * distance), round(point.y + direction.y * distance)};
}

/* A polygon offset with round joins: each corner becomes an arc from the normal of one side to that of the next. */
cr_rectangle cr_unclip(const cr_rectangle *rectangle, double ratio)
{
    enum { MAX_ARC_CHORDS = 64, MAX_POINTS = 4 * (MAX_ARC_CHORDS + 1) };
    const double width = cr_width_of(rectangle), height = cr_height_of(rectangle);
    const double distance = width * height * ratio / (2 * (width + height));
    const double arc_tolerance = 0.25; /* the pixels by which a chord may stray from its arc */
    const double chord_angle = fmax(2 * acos(1 - arc_tolerance / fmax(distance, 1)), 2 / distance);

    cr_point corners[4], points[MAX_POINTS], scratch[2 * MAX_POINTS];
    for (int i = 0; i < 4; i++)
        corners[i] = (cr_point){trunc(rectangle->corners[i].x), trunc(rectangle->corners[i].y)};
    int count = 0;
    for (int i = 0; i < 4; i++) {
        const cr_point first = outward_normal(corners[(i + 3) % 4], corners[i]);
        const cr_point last = outward_normal(corners[i], corners[(i + 1) % 4]);
        const double sweep = fabs(atan2(cross_product(first, last), dot_product(first, last)));
        const int chords = (int)fmin(fmax(round(sweep / chord_angle), 1), MAX_ARC_CHORDS);
        for (int chord = 0; chord < chords; chord++)
            points[count++] = offset_and_round(corners[i], rotate_vector(first, chord * chord_angle), distance);
        points[count++] = offset_and_round(corners[i], last, distance);
    }
    return cr_min_area_rectangle(points, count, scratch);
}
