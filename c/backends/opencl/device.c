/* The device interface over OpenCL's buffers, with one queue in order for each model. */
#include "backends/backends.h"
#include "backends/opencl/backend.h"
#include "backends/opencl/driver.h"

static cr_cl_handle queue_of(void *context)
{
    return ((cr_cl_queue *)context)->queue;
}

static coracle_status cl_allocate(void *context, size_t size, void **handle, coracle_error *error)
{
    const uint64_t read_write = 1;
    int32_t code;
    *handle = cr_cl.CreateBuffer(((cr_cl_queue *)context)->device->context, read_write, size, NULL, &code);
    char doing[48];
    snprintf(doing, sizeof doing, "allocate %zu bytes", size);
    return cr_cl_check(code, doing, error);
}

static void cl_free(void *context, void *handle)
{
    (void)context;
    cr_cl.ReleaseMemObject(handle);
}

static coracle_status cl_download(void *context, void *host, void *handle, size_t size, coracle_error *error)
{
    return cr_cl_check(cr_cl.EnqueueReadBuffer(queue_of(context), handle, true, 0, size, host, 0, NULL, NULL),
                       "finish a result", error);
}

static coracle_status cl_upload(void *context, void *handle, const void *host, size_t size, coracle_error *error)
{
    return cr_cl_check(cr_cl.EnqueueWriteBuffer(queue_of(context), handle, true, 0, size, host, 0, NULL, NULL),
                       "copy to the device", error);
}

static coracle_status cl_copy(void *context, void *to, void *from, size_t size, coracle_error *error)
{
    return cr_cl_check(cr_cl.EnqueueCopyBuffer(queue_of(context), from, to, 0, 0, size, 0, NULL, NULL), "copy a buffer",
                       error);
}

static coracle_status cl_sync(void *context, coracle_error *error)
{
    return cr_cl_check(cr_cl.Finish(queue_of(context)), "finish its work", error);
}

static void cl_release(void *context)
{
    cr_cl.Finish(queue_of(context));
    cr_cl.ReleaseCommandQueue(queue_of(context));
    pthread_mutex_destroy(&((cr_cl_queue *)context)->lock);
    free(context);
}

cr_status cr_opencl_open(int index, cr_target *target, cr_error *err)
{
    const cr_cl_device *device;
    CR_TRY(cr_cl_use_device(index, &device, err));
    cr_cl_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a queue");
    int32_t code;
    *queue = (cr_cl_queue){device, cr_cl.CreateCommandQueue(device->context, device->id, 0, &code),
                           .interface = &target->device};
    if (code != 0) {
        free(queue);
        return cr_cl_check(code, "make a queue", err);
    }
    pthread_mutex_init(&queue->lock, NULL);
    *target = (cr_target){.backend = cr_cl_backend,
                          .device = {.struct_size = sizeof target->device,
                                     .kind = CORACLE_DEVICE_OPENCL,
                                     .context = queue,
                                     .allocate = cl_allocate,
                                     .free = cl_free,
                                     .copy_to_host = cl_download,
                                     .copy_to_device = cl_upload,
                                     .copy = cl_copy,
                                     .sync = cl_sync,
                                     .release = cl_release},
                          .built_in = true};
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
