/* Writes small JSON programs and their weights in memory, for tests that need shapes or faults of their own.
 * Values are numbers. Shapes, operands and attributes are text:
 *
 *     int x = program_input(p, "x", "f32", "-1,3,-1,-1");
 *     int y = program_op(p, "conv2d", OPERANDS(x, program_weight(p, 0.1f, "8,3,3,3")), "-1,8,-1,-1", "strides=[2,2]");
 */
#ifndef TESTS_SUPPORT_PROGRAM_H
#define TESTS_SUPPORT_PROGRAM_H

#include "support/test.h"

typedef struct {
    FILE *ops, *weights;
    char *text, *stored;
    size_t text_size, stored_size;
    int values, outputs;
    coracle_file files[2];
} program;

#define OPERANDS(...) ((const int[]){__VA_ARGS__, -1})
/* Formats into one of a few rotating buffers. */
const char *text(const char *format, ...) CR_PRINTF(1, 2);

void program_begin(program *p);
int program_input(program *p, const char *name, const char *type, const char *dims);
/* Random numbers within `bound`, or if that is negative, from 0.5 to 1.5. */
int program_weight(program *p, float bound, const char *dims);
/* A weight of any type, by its name in JSON and its code in a weights file. */
int program_stored(program *p, const char *type, int code, const char *dims, const void *bytes, size_t size);
int program_ints(program *p, const char *items);
/* An operator with one float32 result of the declared `dims`. Attributes are "name=JSON", separated by spaces. */
int program_op(program *p, const char *name, const int *operands, const char *dims, const char *attributes);
/* The same with a result for each of `types`, such as "f32 i64". They are numbered in a row, from the one returned. */
int program_typed_op(program *p, const char *name, const int *operands, const char *types, const char *dims,
                     const char *attributes);
void program_fetch(program *p, int value);
/* Sets `files`. */
void program_end(program *p);
void program_free(program *p);

/* y = x w + b with x [-1, 2] and w = {{1, 2, 3}, {4, 5, 6}}, b = {10, 20, 30}. The output is "out0". Ended. */
void program_linear(program *p);

#endif
