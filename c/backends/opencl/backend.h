/* The OpenCL back end. It turns a program's operations into commands, builds their kernels together, and enqueues the
 * commands in order. Its context is a cr_cl_queue. */
#ifndef CR_BACKENDS_OPENCL_BACKEND_H
#define CR_BACKENDS_OPENCL_BACKEND_H

#include "backends/opencl/converter.h"

extern coracle_backend cr_cl_backend; /* which tests change, to put single operators on the device */

/* halves.c: sets `in_halves`, once the commands are made. */
void cr_cl_choose_halves(cr_cl_program *program);
/* run.c */
cr_status cr_cl_run(cr_cl_program *program, coracle_launch *launch, cr_cl_queue *queue, cr_error *err);

#endif
