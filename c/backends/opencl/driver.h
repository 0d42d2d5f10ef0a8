/* The part of OpenCL 1.2 that we use, found at run time, and the devices that it offers. */
#ifndef CR_BACKENDS_OPENCL_DRIVER_H
#define CR_BACKENDS_OPENCL_DRIVER_H

#include "backends/opencl/kernels/parameters.h"
#include "base/system.h"

typedef void *cr_cl_handle;

/* The work-items of a work-group. A program has the most that its device and all of its kernels allow. */
enum { CR_CL_SMALLEST_GROUP = 32, CR_CL_LARGEST_GROUP = 128 };

/* Each is "cl" and its name here. Booleans and enumerations are 32 bits wide, and sets of flags 64. */
#define CR_CL_FUNCTIONS(F)                                                                                             \
    F(int32_t, GetPlatformIDs, uint32_t, cr_cl_handle *, uint32_t *)                                                   \
    F(int32_t, GetDeviceIDs, cr_cl_handle, uint64_t, uint32_t, cr_cl_handle *, uint32_t *)                             \
    F(int32_t, GetDeviceInfo, cr_cl_handle, uint32_t, size_t, void *, size_t *)                                        \
    F(cr_cl_handle, CreateContext, const intptr_t *, uint32_t, const cr_cl_handle *, void *, void *, int32_t *)        \
    F(cr_cl_handle, CreateCommandQueue, cr_cl_handle, cr_cl_handle, uint64_t, int32_t *)                               \
    F(int32_t, ReleaseCommandQueue, cr_cl_handle)                                                                      \
    F(cr_cl_handle, CreateBuffer, cr_cl_handle, uint64_t, size_t, void *, int32_t *)                                   \
    F(int32_t, ReleaseMemObject, cr_cl_handle)                                                                         \
    F(int32_t, EnqueueReadBuffer, cr_cl_handle, cr_cl_handle, uint32_t, size_t, size_t, void *, uint32_t, void *,      \
      cr_cl_handle *)                                                                                                  \
    F(int32_t, EnqueueWriteBuffer, cr_cl_handle, cr_cl_handle, uint32_t, size_t, size_t, const void *, uint32_t,       \
      void *, cr_cl_handle *)                                                                                          \
    F(int32_t, EnqueueCopyBuffer, cr_cl_handle, cr_cl_handle, cr_cl_handle, size_t, size_t, size_t, uint32_t, void *,  \
      void *)                                                                                                          \
    F(int32_t, EnqueueMarkerWithWaitList, cr_cl_handle, uint32_t, const cr_cl_handle *, cr_cl_handle *)                \
    F(int32_t, Flush, cr_cl_handle)                                                                                    \
    F(int32_t, WaitForEvents, uint32_t, const cr_cl_handle *)                                                          \
    F(int32_t, GetEventProfilingInfo, cr_cl_handle, uint32_t, size_t, void *, size_t *)                                \
    F(int32_t, ReleaseEvent, cr_cl_handle)                                                                             \
    F(int32_t, Finish, cr_cl_handle)                                                                                   \
    F(cr_cl_handle, CreateProgramWithSource, cr_cl_handle, uint32_t, const char **, const size_t *, int32_t *)         \
    F(cr_cl_handle, CreateProgramWithBinary, cr_cl_handle, uint32_t, const cr_cl_handle *, const size_t *,             \
      const unsigned char **, int32_t *, int32_t *)                                                                    \
    F(int32_t, BuildProgram, cr_cl_handle, uint32_t, const cr_cl_handle *, const char *, void *, void *)               \
    F(int32_t, GetProgramBuildInfo, cr_cl_handle, cr_cl_handle, uint32_t, size_t, void *, size_t *)                    \
    F(int32_t, GetProgramInfo, cr_cl_handle, uint32_t, size_t, void *, size_t *)                                       \
    F(int32_t, ReleaseProgram, cr_cl_handle)                                                                           \
    F(cr_cl_handle, CreateKernel, cr_cl_handle, const char *, int32_t *)                                               \
    F(int32_t, GetKernelWorkGroupInfo, cr_cl_handle, cr_cl_handle, uint32_t, size_t, void *, size_t *)                 \
    F(int32_t, ReleaseKernel, cr_cl_handle)                                                                            \
    F(int32_t, SetKernelArg, cr_cl_handle, uint32_t, size_t, const void *)                                             \
    F(int32_t, EnqueueNDRangeKernel, cr_cl_handle, cr_cl_handle, uint32_t, const size_t *, const size_t *,             \
      const size_t *, uint32_t, void *, cr_cl_handle *)

#define CR_CL_FIELD(Result, name, ...) Result (*name)(__VA_ARGS__);
typedef struct {
    CR_CL_FUNCTIONS(CR_CL_FIELD)
} cr_cl_functions;

/* Valid once a device has been found. */
extern cr_cl_functions cr_cl;

/* One of the process's devices. They, and the context that one gets when it is first used, last for good. */
typedef struct {
    cr_cl_handle id, context;
    char identity[256]; /* its name, and the versions of OpenCL and the driver */
    bool is_gpu, is_intel_gpu;
    size_t largest_group;
    int compute_units; /* that work is divided for */
} cr_cl_device;

/* NULL past the last. */
const cr_cl_device *cr_cl_device_at(int index);
/* Finds a device as cr_opencl_open does, and sees that it has a context. */
cr_status cr_cl_use_device(int index, const cr_cl_device **device, cr_error *err);

/* Turns a driver's code into a status, with a message that says what was being done. */
cr_status cr_cl_check(int32_t code, const char *doing, cr_error *err);

#endif
