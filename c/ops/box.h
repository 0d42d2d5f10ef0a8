/* Boxes are left, top, right, bottom. `pixel` is 1 where the right and bottom edges are inside the box, else 0. */
#ifndef CR_OPS_BOX_H
#define CR_OPS_BOX_H

#include "ops/op.h"

float cr_box_area(const float *box, float pixel);
/* Intersection over union. */
float cr_box_overlap(const float *a, const float *b, float pixel);
/* Moves and scales `prior` by `delta` times `variance`. The logarithm of a size factor is at most `most`. */
void cr_box_decode(float *box, const float *prior, const float *delta, const float *variance, float pixel, float most);

#endif
