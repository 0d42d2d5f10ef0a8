/* A constant's elements. A weight stays in its file until something needs it, so that it can be read, packed and
 * dropped while the others take no memory. */
#ifndef CR_GRAPH_CONSTANT_H
#define CR_GRAPH_CONSTANT_H

#include "tensor/elements.h"
#include "tensor/owned.h"

#include <stdio.h>

/* A file that is open, or is the caller's memory. It lasts only while the model loads. */
typedef struct {
    const char *name;
    FILE *file;
    const unsigned char *memory;
    int64_t size;
} cr_source;

typedef enum { CR_STORED_AS_IS, CR_STORED_FLOAT16, CR_STORED_BFLOAT16, CR_STORED_LEVELS } cr_stored_form;

/* Of float32 that is stored as int8 levels: element i is its level * scales[i / run % count] / highest. */
typedef struct {
    const float *scales;
    int64_t count, run;
    float highest;
} cr_level_scales;

typedef struct {
    cr_owned owned; /* its data is NULL while the elements are only in `source` */
    const cr_source *source;
    int64_t offset;
    cr_stored_form form;
    cr_level_scales levels;
    int holders; /* layers that will pack it, and no longer list it as an input */
} cr_constant;

cr_status cr_source_read(const cr_source *source, int64_t offset, void *buffer, int64_t size, cr_error *err);

/* Copies `count` elements from element `first` into `buffer`, from wherever they are. */
cr_status cr_constant_read(const cr_constant *constant, int64_t first, int64_t count, void *buffer, cr_error *err);
/* Brings the elements into memory, if they are not there yet. */
cr_status cr_constant_load_by(cr_team *team, cr_constant *constant, cr_error *err);
cr_status cr_constant_load(cr_constant *constant, cr_error *err);
void cr_constant_unload(cr_constant *constant);

#endif
