/* What the tests of OpenCL share. They need a device. */
#ifndef TESTS_SUPPORT_OPENCL_H
#define TESTS_SUPPORT_OPENCL_H

#include "backends/opencl/backend.h"
#include "support/program.h"

/* The driver's functions, as they are before a test changes cr_cl. */
extern cr_cl_functions real_cl;

/* Skips the test if there is none. Otherwise it restores cr_cl, and lets a single operator go to the device. */
cr_cl_device *need_device(void);
/* For RUN_TESTS_AFTER: gives the process a cache of its own, unless it has been given one, and hurries PoCL. */
int set_up_opencl(void **state);

#endif
