/* A polygon is the signed sum of the triangles from its first corner to each edge. So the area that two share is the
 * signed sum of what their triangles share, and triangles are convex, which makes them easy to clip. */
#include "ops/detection/polygon.h"

#include <math.h>

typedef struct {
    double x, y;
} vertex;

static vertex corner_of(const float *polygon, int64_t index)
{
    return (vertex){polygon[2 * index], polygon[2 * index + 1]};
}

/* Twice the signed area of the triangle. */
static double turn(vertex a, vertex b, vertex c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/* Keeps the part to the left of the line from a to b. Returns how many corners that has, which is at most twice as
 * many. */
static int clip_to_line(const vertex *corners, int count, vertex a, vertex b, vertex *kept)
{
    int kept_count = 0;
    for (int i = 0; i < count; i++) {
        const vertex from = corners[i], to = corners[i + 1 < count ? i + 1 : 0];
        const double from_side = turn(a, b, from), to_side = turn(a, b, to);
        if (from_side >= 0)
            kept[kept_count++] = from;
        if ((from_side >= 0) != (to_side >= 0)) {
            const double share = from_side / (from_side - to_side);
            kept[kept_count++] = (vertex){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)};
        }
    }
    return kept_count;
}

/* Twice the area that they share, with the product of their signs. */
static double shared_by_triangles(const vertex a[3], const vertex b[3])
{
    const bool b_is_positive = turn(b[0], b[1], b[2]) > 0;
    const vertex edges[] = {b[0], b[b_is_positive ? 1 : 2], b[b_is_positive ? 2 : 1], b[0]};
    vertex pieces[2][24] = {0};
    int count = clip_to_line(a, 3, edges[0], edges[1], pieces[0]);
    count = clip_to_line(pieces[0], count, edges[1], edges[2], pieces[1]);
    count = clip_to_line(pieces[1], count, edges[2], edges[3], pieces[0]);
    double area = 0;
    for (int i = 2; i < count; i++)
        area += turn(pieces[0][0], pieces[0][i - 1], pieces[0][i]);
    return b_is_positive ? area : -area;
}

void cr_polygon_bounds(const float *polygon, int corners, float box[4])
{
    for (int i = 0; i < 2 * corners; i++) {
        box[i % 2] = i < 2 ? polygon[i] : CR_MIN(box[i % 2], polygon[i]);
        box[2 + i % 2] = i < 2 ? polygon[i] : CR_MAX(box[2 + i % 2], polygon[i]);
    }
}

float cr_polygon_overlap(const float *a, const float *b, int corners)
{
    double a_area = 0, b_area = 0, shared = 0;
    for (int i = 2; i < corners; i++) {
        const vertex of_a[] = {corner_of(a, 0), corner_of(a, i - 1), corner_of(a, i)};
        a_area += turn(of_a[0], of_a[1], of_a[2]);
        b_area += turn(corner_of(b, 0), corner_of(b, i - 1), corner_of(b, i));
        for (int j = 2; j < corners; j++) {
            const vertex of_b[] = {corner_of(b, 0), corner_of(b, j - 1), corner_of(b, j)};
            if (turn(of_b[0], of_b[1], of_b[2]) != 0)
                shared += shared_by_triangles(of_a, of_b);
        }
    }
    return a_area == 0 || b_area == 0 ? 0 : (float)(fabs(shared) / (fabs(a_area) + fabs(b_area) - fabs(shared)));
}
