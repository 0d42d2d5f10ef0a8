/* OpenCL's devices as targets. */
#include "backends/backends.h"
#include "backends/opencl/backend.h"
#include "backends/opencl/queue.h"

static cr_status open_session_queue(const cr_target *target, coracle_device *own, cr_error *err)
{
    const cr_cl_queue *models_queue = target->device.context;
    return cr_cl_queue_open(models_queue->device, own, err);
}

cr_status cr_opencl_open(int index, cr_target *target, cr_error *err)
{
    const cr_cl_device *device;
    CR_TRY(cr_cl_use_device(index, &device, err));
    CR_TRY(cr_cl_queue_open(device, &target->device, err));
    target->backend = cr_cl_backend;
    target->open_for_session = open_session_queue;
    target->built_in = true;
    return CORACLE_OK;
}

bool cr_opencl_describe(int index, coracle_device_info *info)
{
    const cr_cl_device *device = cr_cl_device_at(index);
    if (device) {
        snprintf(info->backend, sizeof info->backend, "opencl:%d", index);
        snprintf(info->description, sizeof info->description, "%s", device->identity);
        info->is_gpu = device->is_gpu;
    }
    return device != NULL;
}
