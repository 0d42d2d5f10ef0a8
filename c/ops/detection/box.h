/* Boxes are left, top, right, bottom. `pixel` is 1 where the right and bottom edges are inside the box, else 0. */
#ifndef CR_OPS_DETECTION_BOX_H
#define CR_OPS_DETECTION_BOX_H

#include "ops/op.h"

float cr_box_area(const float *box, float pixel);

/* Intersection over union. Most pairs lie apart, but on no side that can be predicted, so that takes one branch. */
static inline float cr_box_overlap(const float *a, const float *b, float pixel)
{
    if ((b[0] > a[2]) + (b[2] < a[0]) + (b[1] > a[3]) + (b[3] < a[1]) > 0)
        return 0;
    float shared =
        (CR_MIN(a[2], b[2]) - CR_MAX(a[0], b[0]) + pixel) * (CR_MIN(a[3], b[3]) - CR_MAX(a[1], b[1]) + pixel);
    return shared / (cr_box_area(a, pixel) + cr_box_area(b, pixel) - shared);
}

/* Moves and scales `prior` by `delta` times `variance`. The logarithm of a size factor is at most `most`. */
void cr_box_decode(float *box, const float *prior, const float *delta, const float *variance, float pixel, float most);

#endif
