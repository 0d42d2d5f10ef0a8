/* Plane geometry for text boxes. The y axis points down. */
#ifndef CR_IMAGE_GEOMETRY_H
#define CR_IMAGE_GEOMETRY_H

#include "image/image.h"

#include <math.h>

static inline cr_point cr_vector(cr_point from, cr_point to)
{
    return (cr_point){to.x - from.x, to.y - from.y};
}

static inline double cr_distance(cr_point a, cr_point b)
{
    return hypot(b.x - a.x, b.y - a.y);
}

enum { CR_TOP_LEFT, CR_TOP_RIGHT, CR_BOTTOM_RIGHT, CR_BOTTOM_LEFT };

typedef struct {
    cr_point corners[4];
    double shorter_side;
    float score; /* if it is a detector's box */
} cr_rectangle;

/* The rectangle of least area around at least one point. It sorts them, and needs room for 2 * count in `scratch`. */
cr_rectangle cr_min_area_rectangle(cr_point *points, int64_t count, cr_point *scratch);

/* Grows a rectangle on every side by area * ratio / perimeter, rounding where the Clipper library does. */
cr_rectangle cr_unclip(const cr_rectangle *rectangle, double ratio);

static inline double cr_width_of(const cr_rectangle *r)
{
    return cr_distance(r->corners[CR_TOP_LEFT], r->corners[CR_TOP_RIGHT]);
}

static inline double cr_height_of(const cr_rectangle *r)
{
    return cr_distance(r->corners[CR_TOP_LEFT], r->corners[CR_BOTTOM_LEFT]);
}

static inline cr_point cr_between(cr_point from, cr_point to, double part)
{
    return (cr_point){from.x + (to.x - from.x) * part, from.y + (to.y - from.y) * part};
}

#endif
