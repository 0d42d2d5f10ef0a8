/* Reading a channel-first plane at a fractional position. */
#ifndef CR_OPS_NN_SAMPLE_H
#define CR_OPS_NN_SAMPLE_H

#include "ops/nn/window.h"

/* The four pixels around a position in a channel-first plane. One outside the map has weight 0. */
typedef struct {
    int64_t at[4];
    float weight[4];
} cr_sample;

static inline cr_sample cr_sample_at(const cr_feature_map *image, float y, float x)
{
    cr_sample s = {{0}, {0}};
    if (!(y > -1 && y < (float)image->size[0] && x > -1 && x < (float)image->size[1]))
        return s;
    float top = floorf(y), left = floorf(x);
    for (int i = 0; i < 4; i++) {
        int64_t row = (int64_t)top + i / 2, column = (int64_t)left + i % 2;
        if (row >= 0 && row < image->size[0] && column >= 0 && column < image->size[1]) {
            s.at[i] = row * image->stride[0] + column * image->stride[1];
            s.weight[i] = (i / 2 ? y - top : top + 1 - y) * (i % 2 ? x - left : left + 1 - x);
        }
    }
    return s;
}

static inline float cr_sample_value(const cr_sample *s, const float *plane)
{
    return (s->weight[0] * plane[s->at[0]] + s->weight[1] * plane[s->at[1]]) +
           (s->weight[2] * plane[s->at[2]] + s->weight[3] * plane[s->at[3]]);
}

static inline cr_status cr_require_pixels(const cr_call *call)
{
    CR_REQUIRE(call, call->in[0]->shape.dims[2] > 0 && call->in[0]->shape.dims[3] > 0, "the map is empty");
    return CORACLE_OK;
}

#endif
