/* The blocks of convolutional networks, with random weights, and a random choice among them. */
#ifndef TESTS_SUPPORT_NETWORKS_H
#define TESTS_SUPPORT_NETWORKS_H

#include "support/program.h"

/* A map under construction. */
typedef struct {
    int value, channels;
} map;

/* It makes some_channels choose among wider layers. */
extern bool wide_enough_for_integers;

const char *map_dims(int channels);
map binary(program *p, const char *op, map a, int b);
map conv(program *p, map x, int channels, int height, int width, int groups, const char *attributes);
map same_conv(program *p, map x, int channels, int kernel, int groups);
map activate(program *p, map x);
map excite(program *p, map x);
int some_channels(void);
map transposed(program *p, map x);
map resized(program *p, map x, const char *op);
map joined(program *p, map a, map b);
map random_block(program *p, map x, int *growths);
coracle_tensor random_image(int batch, int channels, int height, int width);

#endif
