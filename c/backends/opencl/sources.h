/* The files of kernels/ as text. `go generate ./...` writes sources.c from them, since cgo has no build step. */
#ifndef CR_BACKENDS_OPENCL_SOURCES_H
#define CR_BACKENDS_OPENCL_SOURCES_H

typedef struct cr_cl_source {
    const char *file;
    const struct cr_cl_source *const *includes; /* ends with NULL */
    const char *text;                           /* without its #include lines and its comments */
} cr_cl_source;

extern const cr_cl_source cr_cl_add_splits_source, cr_cl_blocks_source, cr_cl_convolution_source, cr_cl_copy_source,
    cr_cl_depthwise_source, cr_cl_extreme_source, cr_cl_functions_source, cr_cl_gather_source, cr_cl_gemm_source,
    cr_cl_gemv_source, cr_cl_grid_sample_source, cr_cl_integers_source, cr_cl_layer_operands_source,
    cr_cl_matmul_operands_source, cr_cl_mean_source, cr_cl_norm_source, cr_cl_pool_source, cr_cl_reduce_source,
    cr_cl_resize_source, cr_cl_softmax_source, cr_cl_top_k_source, cr_cl_transpose_source;

#endif
