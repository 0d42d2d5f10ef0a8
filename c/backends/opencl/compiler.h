/* Gathers the kernels that one program needs into one text, and has the driver build it. Every size is a kernel's
 * argument, so no change of shape needs another build. The text is made only of our own and of numbers: no name from a
 * model reaches it. */
#ifndef CR_BACKENDS_OPENCL_COMPILER_H
#define CR_BACKENDS_OPENCL_COMPILER_H

#include "backends/opencl/binaries.h"
#include "backends/opencl/queue.h"
#include "backends/opencl/sources.h"

typedef struct {
    const char *name;
    const char *label; /* for the profile */

    /* Once the program is built. */
    cr_cl_handle handle;
    uint64_t spilt_bytes; /* of each work-item, that did not fit in registers */
} cr_cl_kernel;

typedef struct {
    const cr_program *program;
    const cr_cl_queue *queue;
    bool halves; /* weights are stored in half precision, and values may be */
    cr_arena arena;
    cr_storage scratch;
    cr_error *err;

    const char **pieces; /* of the text */
    cr_cl_kernel **kernels;
    int piece_count, kernel_count;
    cr_names files;          /* those in the text */
    cr_names kernels_by_key; /* a name, or a template with its definitions */
    char activations[512];   /* what kernels/epilogue.cl wants as ACTIVATIONS(F) */

    /* Once it is built. */
    cr_cl_binary *binary;
    int group;
} cr_cl_compiler;

/* Each of these adds what it is given and the files that that includes, unless the program has them. */
void cr_cl_add_file(cr_cl_compiler *compiler, const cr_cl_source *source);
const cr_cl_kernel *cr_cl_add_kernel(cr_cl_compiler *compiler, const cr_cl_source *source, const char *name);

typedef struct {
    const char *name, *value;
} cr_cl_macro;

cr_cl_macro cr_cl_number_macro(cr_cl_compiler *compiler, const char *name, int64_t number);

/* A template is a source that has nothing in it but one kernel, named KERNEL_NAME. Each set of macros makes another. */
const cr_cl_kernel *cr_cl_instantiate(cr_cl_compiler *compiler, const cr_cl_source *source, const char *label,
                                      const cr_cl_macro *macros, size_t count);

/* Builds the kernels, for the largest work-group that all of them can have. */
cr_status cr_cl_build(cr_cl_compiler *compiler);
void cr_cl_release_kernels(cr_cl_compiler *compiler);

#endif
