/* The CPU back end. It runs whatever no other back end takes. */
#ifndef CR_BACKENDS_CPU_CPU_H
#define CR_BACKENDS_CPU_CPU_H

#include "partition/program.h"

/* The fastest version of the operator, or NULL if it has only its reference. */
cr_op_function *cr_cpu_version(const cr_op *op);

/* The operators of c/fused, each in the file of its name. */
cr_op_function cr_run_fused_conv, cr_run_attention, cr_run_top_class;

/* elementwise.c: runs each elementwise expression as one program. */
extern const cr_target cr_elementwise_target;

#endif
