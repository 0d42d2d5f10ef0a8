/* Changing attributes in the bytes of a program, in either format. */
#ifndef TESTS_SUPPORT_MUTATION_H
#define TESTS_SUPPORT_MUTATION_H

#include "support/test.h"

/* Each way gives another value: a bool is inverted, a number moves, a string is misspelt and an empty list gets an
 * item. */
enum { MUTATION_WAYS = 4 };

typedef struct {
    /* It is asked about each attribute, with the operator's name as the file spells it. */
    bool (*changes)(void *context, const char *op, const char *attribute);
    void *context;
    int way;
} mutation;

/* The program must be followed by a zero. The result is from malloc. */
coracle_file mutated(coracle_file program, const mutation *m);

#endif
