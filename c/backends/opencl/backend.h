/* The OpenCL back end. It turns a program's operations into commands, builds their kernels together, and enqueues the
 * commands in order. Its context is a cr_cl_queue. */
#ifndef CR_BACKENDS_OPENCL_BACKEND_H
#define CR_BACKENDS_OPENCL_BACKEND_H

#include "coracle_backend.h"

extern const coracle_backend cr_cl_backend;

#endif
