/* Matrix products, for layers and matmuls alike. Their sizes are not known until they run, so each has kernels of a few
 * tiles, and every run chooses a tile and how far to split the depth. */
#ifndef CR_BACKENDS_OPENCL_PRODUCT_H
#define CR_BACKENDS_OPENCL_PRODUCT_H

#include "backends/opencl/converter.h"

typedef struct cr_cl_product cr_cl_product;

typedef struct {
    bool of_layer;   /* or else of a matmul */
    bool aligned;    /* every quad of the left matrix is whole and aligned */
    int64_t columns; /* or 0 if they are not known yet */
} cr_cl_product_kind;

const cr_cl_product *cr_cl_prepare_product(cr_cl_compiler *compiler, cr_cl_product_kind kind);

typedef struct {
    int64_t matrices, rows, depth, columns;
    double flops;
    cr_cl_handle out, left, right, added, report; /* the last two may be NULL */
    cl_gemm *parameters;                          /* the first field of its operands' struct, which is filled in here */
    size_t parameter_size;                        /* of that struct */
} cr_cl_multiplication;

cr_status cr_cl_multiply(const cr_cl_dispatch *d, const cr_cl_multiplication *m);

#endif
