/* A device whose memory is the heap, for tests. It counts its blocks and its copies. */
#ifndef TESTS_SUPPORT_TOY_DEVICE_H
#define TESTS_SUPPORT_TOY_DEVICE_H

#include "coracle_buffer.h"
#include "support/test.h"

static struct {
    int blocks, most_blocks, copies;
    bool full, released;
} toy;

static coracle_status toy_allocate(void *context, size_t size, void **handle, coracle_error *error)
{
    (void)context;
    if (toy.full || !(*handle = malloc(size))) {
        *error = (coracle_error){CORACLE_OUT_OF_MEMORY, "the toy is full"};
        return error->status;
    }
    toy.blocks++;
    toy.most_blocks = CR_MAX(toy.most_blocks, toy.blocks);
    return CORACLE_OK;
}

static void toy_free(void *context, void *handle)
{
    (void)context;
    toy.blocks--;
    free(handle);
}

static coracle_status toy_upload(void *context, void *to, const void *from, size_t size, coracle_error *error)
{
    (void)context, (void)error;
    toy.copies++;
    memcpy(to, from, size);
    return CORACLE_OK;
}

static coracle_status toy_copy(void *context, void *to, void *from, size_t size, coracle_error *error)
{
    return toy_upload(context, to, from, size, error);
}

static void toy_release(void *context)
{
    (void)context;
    toy.released = true;
}

static const coracle_device toy_device
    __attribute__((unused)) = {sizeof toy_device, CORACLE_DEVICE_OTHER, NULL,     toy_allocate, toy_free,
                               toy_copy,          toy_upload,           toy_copy, NULL,         toy_release};

#endif
