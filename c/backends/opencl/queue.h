/* A queue of work for a device, in order. A model has one for its weights, and each of its sessions another. */
#ifndef CR_BACKENDS_OPENCL_QUEUE_H
#define CR_BACKENDS_OPENCL_QUEUE_H

#include "backends/opencl/driver.h"
#include "partition/launch.h"

/* The context of a coracle_device. One thread uses it at a time. */
typedef struct {
    const cr_cl_device *device;
    const coracle_device *interface;
    cr_cl_handle handle;

    cr_cl_handle report; /* a cl_report, from the first run on */
    bool report_may_be_set;

    cr_cl_handle checkpoint; /* an event that the host must not get far beyond */
    double work_since_checkpoint;

    /* While profiling: where to list each kernel and copy, what the next one is for, and their events. */
    cr_list *profile;
    cr_device_work next;
    cr_list events;
} cr_cl_queue;

/* Makes a queue, and the interface that uses it. coracle_device_release ends both. */
cr_status cr_cl_queue_open(const cr_cl_device *device, coracle_device *interface, cr_error *err);

/* Starts a kernel whose arguments are set. `work` is what it costs, in floating-point operations. */
cr_status cr_cl_queue_kernel(cr_cl_queue *queue, cr_cl_handle kernel, int group, int64_t groups, double work,
                             cr_error *err);
/* Waits, if much work has been queued, until only a little is left. So a cancelled run has little to finish. */
cr_status cr_cl_queue_keep_short(cr_cl_queue *queue, cr_error *err);

/* Sees that `report` exists and is clear. */
cr_status cr_cl_queue_clear_report(cr_cl_queue *queue, cr_error *err);
cr_status cr_cl_queue_read_report(cr_cl_queue *queue, cl_report *report, cr_error *err);

/* Gives the work in `profile` its times, and sets that to NULL. */
cr_status cr_cl_queue_end_profile(cr_cl_queue *queue, cr_error *err);

#endif
