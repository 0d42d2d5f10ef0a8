#include "backends/opencl/queue.h"

enum { CL_QUEUE_PROFILES = 2, CL_READ_WRITE = 1, CL_EVENT_STARTED = 0x1282, CL_EVENT_ENDED = 0x1283 };

/* ---- The profile ---- */

/* Takes the event over. */
static cr_status list_work(cr_cl_queue *queue, cr_cl_handle event, cr_error *err)
{
    const cr_status status = CR_APPEND(&queue->events, event, NULL, err);
    if (status != CORACLE_OK) {
        cr_cl.ReleaseEvent(event);
        return status;
    }
    const cr_device_work work = queue->next;
    queue->next.part++;
    return CR_APPEND(queue->profile, work, NULL, err);
}

static cr_status list_copy(cr_cl_queue *queue, const char *name, size_t size, cr_cl_handle event, cr_error *err)
{
    if (!queue->profile)
        return CORACLE_OK;
    queue->next = (cr_device_work){name, .operation = CR_NO_OPERATION, .part = queue->next.part, .bytes = (double)size};
    return list_work(queue, event, err);
}

static int32_t time_event(cr_cl_handle event, double *seconds)
{
    uint64_t started = 0, ended = 0;
    int32_t code = cr_cl.WaitForEvents(1, &event);
    if (code == 0)
        code = cr_cl.GetEventProfilingInfo(event, CL_EVENT_STARTED, sizeof started, &started, NULL);
    if (code == 0)
        code = cr_cl.GetEventProfilingInfo(event, CL_EVENT_ENDED, sizeof ended, &ended, NULL);
    *seconds = 1e-9 * (double)(ended - started);
    return code;
}

cr_status cr_cl_queue_end_profile(cr_cl_queue *queue, cr_error *err)
{
    if (!queue->profile)
        return CORACLE_OK;
    const cr_cl_handle *events = queue->events.items.data;
    cr_device_work *works = queue->profile->items.data;
    int32_t code = 0;
    for (int64_t i = 0; i < queue->events.count; i++) {
        if (code == 0 && i < queue->profile->count)
            code = time_event(events[i], &works[i].seconds);
        cr_cl.ReleaseEvent(events[i]);
    }
    queue->events.count = 0;
    queue->profile = NULL;
    return cr_cl_check(code, "time its work", err);
}

/* ---- The device interface ---- */

static coracle_status cl_allocate(void *context, size_t size, void **handle, coracle_error *error)
{
    const cr_cl_queue *queue = context;
    int32_t code;
    *handle = cr_cl.CreateBuffer(queue->device->context, CL_READ_WRITE, size, NULL, &code);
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
    cr_cl_queue *queue = context;
    cr_cl_handle event = NULL;
    const int32_t code =
        cr_cl.EnqueueReadBuffer(queue->handle, handle, true, 0, size, host, 0, NULL, queue->profile ? &event : NULL);
    CR_TRY(cr_cl_check(code, "finish a result", error));
    return list_copy(queue, "copy to the host", size, event, error);
}

static coracle_status cl_upload(void *context, void *handle, const void *host, size_t size, coracle_error *error)
{
    cr_cl_queue *queue = context;
    cr_cl_handle event = NULL;
    const int32_t code =
        cr_cl.EnqueueWriteBuffer(queue->handle, handle, true, 0, size, host, 0, NULL, queue->profile ? &event : NULL);
    CR_TRY(cr_cl_check(code, "copy to the device", error));
    return list_copy(queue, "copy to the device", size, event, error);
}

static coracle_status cl_copy(void *context, void *to, void *from, size_t size, coracle_error *error)
{
    const cr_cl_queue *queue = context;
    const int32_t code = cr_cl.EnqueueCopyBuffer(queue->handle, from, to, 0, 0, size, 0, NULL, NULL);
    return cr_cl_check(code, "copy a buffer", error);
}

static coracle_status cl_sync(void *context, coracle_error *error)
{
    const cr_cl_queue *queue = context;
    return cr_cl_check(cr_cl.Finish(queue->handle), "finish its work", error);
}

static void cl_release(void *context)
{
    cr_cl_queue *queue = context;
    cr_cl.Finish(queue->handle);
    if (queue->checkpoint)
        cr_cl.ReleaseEvent(queue->checkpoint);
    if (queue->report)
        cr_cl.ReleaseMemObject(queue->report);
    cr_cl.ReleaseCommandQueue(queue->handle);
    cr_list_release(&queue->events, NULL);
    free(queue);
}

cr_status cr_cl_queue_open(const cr_cl_device *device, coracle_device *interface, cr_error *err)
{
    cr_cl_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a queue");
    int32_t code;
    *queue = (cr_cl_queue){device, interface,
                           .handle = cr_cl.CreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILES, &code)};
    if (code != 0) {
        free(queue);
        return cr_cl_check(code, "make a queue", err);
    }
    *interface = (coracle_device){.struct_size = sizeof *interface,
                                  .kind = CORACLE_DEVICE_OPENCL,
                                  .context = queue,
                                  .allocate = cl_allocate,
                                  .free = cl_free,
                                  .copy_to_host = cl_download,
                                  .copy_to_device = cl_upload,
                                  .copy = cl_copy,
                                  .sync = cl_sync,
                                  .release = cl_release};
    return CORACLE_OK;
}

/* ---- Kernels ---- */

cr_status cr_cl_queue_kernel(cr_cl_queue *queue, cr_cl_handle kernel, int group, int64_t groups, double work,
                             cr_error *err)
{
    const size_t local = (size_t)group, global = (size_t)groups * local;
    cr_cl_handle event = NULL;
    const int32_t code = cr_cl.EnqueueNDRangeKernel(queue->handle, kernel, 1, NULL, &global, &local, 0, NULL,
                                                    queue->profile ? &event : NULL);
    CR_TRY(cr_cl_check(code, "start a kernel", err));
    queue->work_since_checkpoint += work;
    return queue->profile ? list_work(queue, event, err) : CORACLE_OK;
}

/* The host marks the queue after each batch of work, and then waits for the mark before. So the device always has a
 * batch in hand, and never more than two. A batch takes a large GPU about a millisecond, and a laptop's thirty. */
cr_status cr_cl_queue_keep_short(cr_cl_queue *queue, cr_error *err)
{
    const double batch = queue->device->is_gpu ? 2e10 : 2e8;
    if (queue->work_since_checkpoint < batch)
        return CORACLE_OK;
    cr_cl_handle earlier = queue->checkpoint;
    queue->checkpoint = NULL;
    queue->work_since_checkpoint = 0;
    int32_t code = cr_cl.EnqueueMarkerWithWaitList(queue->handle, 0, NULL, &queue->checkpoint);
    if (code == 0)
        code = cr_cl.Flush(queue->handle);
    if (code == 0 && earlier)
        code = cr_cl.WaitForEvents(1, &earlier);
    if (earlier)
        cr_cl.ReleaseEvent(earlier);
    return cr_cl_check(code, "finish its work", err);
}

/* ---- The report ---- */

cr_status cr_cl_queue_clear_report(cr_cl_queue *queue, cr_error *err)
{
    if (!queue->report) {
        CR_TRY(cl_allocate(queue, sizeof(cl_report), &queue->report, err));
        queue->report_may_be_set = true;
    }
    if (queue->report_may_be_set)
        CR_TRY(cl_upload(queue, queue->report, &(cl_report){0}, sizeof(cl_report), err));
    queue->report_may_be_set = false;
    return CORACLE_OK;
}

cr_status cr_cl_queue_read_report(cr_cl_queue *queue, cl_report *report, cr_error *err)
{
    *report = (cl_report){0};
    if (!queue->report_may_be_set)
        return CORACLE_OK;
    CR_TRY(cl_download(queue, report, queue->report, sizeof *report, err));
    queue->report_may_be_set = report->overflowed || report->failed_operation;
    return CORACLE_OK;
}
