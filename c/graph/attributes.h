/* A node's named settings. Files of different ages give one setting different types, so a number, a bool and a list of
 * either are all held as a list, readable as integers or as reals. */
#ifndef CR_GRAPH_ATTRIBUTES_H
#define CR_GRAPH_ATTRIBUTES_H

#include "base/arena.h"
#include "tensor/tensor.h"

typedef struct cr_attribute {
    const char *name;
    const char *text; /* NULL unless it is a string */
    int64_t count;
    int64_t *ints;
    double *reals;
    bool is_real; /* `reals` are as written, and `ints` their truncation; otherwise the other way round */
    /* Only users' kernels need these. A list of strings has `count` of `texts`, and reads as zeros. */
    bool is_list, is_bool;
    const char **texts;
    struct cr_attribute *next;
} cr_attribute;

typedef struct {
    cr_attribute *first;
} cr_attributes;

/* Adds an empty attribute that hides any earlier one of its name. The name is borrowed. */
cr_attribute *cr_attribute_add(cr_arena *arena, cr_attributes *attributes, const char *name);
void cr_attribute_push_int(cr_arena *arena, cr_attribute *attribute, int64_t number);
void cr_attribute_push_real(cr_arena *arena, cr_attribute *attribute, double number);
/* The imaginary part goes to a list beside the attribute, "imaginary_parts". So an operator that takes no complex
 * numbers is refused as for any attribute that it does not know. */
void cr_attribute_push_complex(cr_arena *arena, cr_attributes *attributes, cr_attribute *attribute, double real,
                               double imaginary);

void cr_attribute_push_text(cr_arena *arena, cr_attribute *attribute, const char *text);
void cr_attributes_set_ints(cr_arena *arena, cr_attributes *attributes, const char *name, const int64_t *items,
                            int64_t count);
void cr_attributes_set_int(cr_arena *arena, cr_attributes *attributes, const char *name, int64_t number);
void cr_attributes_set_real(cr_arena *arena, cr_attributes *attributes, const char *name, double number);
void cr_attributes_set_text(cr_arena *arena, cr_attributes *attributes, const char *name, const char *text);

/* NULL if absent. */
cr_attribute *cr_attributes_find(const cr_attributes *attributes, const char *name);
/* An absent attribute reads as an empty list. */
const cr_attribute *cr_attributes_list(const cr_attributes *attributes, const char *name);
int64_t cr_attributes_int(const cr_attributes *attributes, const char *name, int64_t fallback);
double cr_attributes_real(const cr_attributes *attributes, const char *name, double fallback);
const char *cr_attributes_text(const cr_attributes *attributes, const char *name, const char *fallback);
/* A type given by name or by code. Absent, undefined and negative give `fallback`; a type we lack gives unknown. */
cr_dtype cr_attributes_dtype(const cr_attributes *attributes, const char *name, cr_dtype fallback);

#endif
