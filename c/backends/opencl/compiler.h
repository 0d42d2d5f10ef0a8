/* Gathers the kernels that one program needs into one text, for the driver to build. Every size is a kernel's argument,
 * so no change of shape needs another build. The text is made only of our own and of numbers: no name from a model
 * reaches it. */
#ifndef CR_BACKENDS_OPENCL_COMPILER_H
#define CR_BACKENDS_OPENCL_COMPILER_H

#include "backends/opencl/driver.h"
#include "backends/opencl/sources.h"
#include "base/names.h"
#include "partition/program.h"

typedef struct {
    const char *name;
    cr_cl_handle handle; /* once the program is built */
} cr_cl_kernel;

typedef struct {
    const cr_program *program;
    const cr_cl_queue *queue;
    cr_arena arena;
    cr_storage scratch;
    cr_error *err;

    const char **pieces; /* of the text */
    cr_cl_kernel **kernels;
    int piece_count, kernel_count;
    cr_names files;          /* those in the text */
    cr_names kernels_by_key; /* a name, or a template with its definitions */
} cr_cl_compiler;

/* Each of these adds the kernel and the files that it includes, unless the program has them. */
const cr_cl_kernel *cr_cl_add_kernel(cr_cl_compiler *compiler, const cr_cl_source *source, const char *name);

typedef struct {
    const char *name, *value;
} cr_cl_macro;

/* A template is a source that has nothing in it but one kernel, named KERNEL_NAME. Each set of macros makes another. */
const cr_cl_kernel *cr_cl_instantiate(cr_cl_compiler *compiler, const cr_cl_source *source, const cr_cl_macro *macros,
                                      size_t count);

const char *cr_cl_program_text(cr_cl_compiler *compiler);

#endif
