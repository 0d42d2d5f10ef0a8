/* Polygons, as x and y for each corner in turn. They need not be convex, but must not cross themselves. */
#ifndef CR_OPS_DETECTION_POLYGON_H
#define CR_OPS_DETECTION_POLYGON_H

#include "base/common.h"

/* Left, top, right and bottom. */
void cr_polygon_bounds(const float *polygon, int corners, float box[4]);
/* Intersection over union. */
float cr_polygon_overlap(const float *a, const float *b, int corners);

#endif
