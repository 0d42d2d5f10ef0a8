#include "api/common/common.h"

#include "base/footprint.h"
#include "coracle_backend.h"

#include <stdio.h>
#include <stdlib.h>

char *cr_duplicate(const void *bytes, size_t size)
{
    char *copy = size < SIZE_MAX ? malloc(size + 1) : NULL;
    if (!copy)
        return NULL;
    if (size > 0)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

void cr_settings_set_text(cr_settings *settings, char **field, const char *text)
{
    char *copy = text ? cr_duplicate(text, strlen(text)) : NULL;
    settings->lost_text |= text && !copy;
    free(*field);
    *field = copy;
}

void cr_settings_use_gpu(cr_settings *settings, int id)
{
    coracle_device_info device;
    *settings->gpu = '\0';
    for (int index = 0, gpus = 0; coracle_device_describe((size_t)index, &device); index++)
        if (device.is_gpu && gpus++ == id)
            memcpy(settings->gpu, device.backend, sizeof settings->gpu);
    settings->gpu_id = *settings->gpu ? id : 0;
    if (!*settings->gpu)
        settings->declined = "the GPU";
}

void cr_settings_drop_buffers(cr_settings *settings)
{
    for (int i = 0; i < 2; i++) {
        cr_footprint_add(-(int64_t)settings->buffers[i].size);
        free((void *)settings->buffers[i].data);
        settings->buffers[i] = (coracle_file){0};
    }
}

void cr_settings_set_buffers(cr_settings *settings, const char *program, size_t program_size, const char *weights,
                             size_t weights_size)
{
    cr_settings_drop_buffers(settings);
    const coracle_file given[] = {{NULL, program, program ? program_size : 0},
                                  {NULL, weights, weights ? weights_size : 0}};
    for (int i = 0; i < 2; i++) {
        settings->buffers[i] = (coracle_file){NULL, cr_duplicate(given[i].data, given[i].size), given[i].size};
        settings->lost_text |= !settings->buffers[i].data;
        cr_footprint_add((int64_t)given[i].size);
    }
    settings->from_memory = true;
}

void cr_settings_copy(cr_settings *to, const cr_settings *from)
{
    *to = *from;
    to->folder = to->program = to->weights = NULL;
    to->buffers[0] = to->buffers[1] = (coracle_file){0};
    cr_settings_set_text(to, &to->folder, from->folder);
    cr_settings_set_text(to, &to->program, from->program);
    cr_settings_set_text(to, &to->weights, from->weights);
    if (from->from_memory)
        cr_settings_set_buffers(to, from->buffers[0].data, from->buffers[0].size, from->buffers[1].data,
                                from->buffers[1].size);
}

void cr_settings_release(cr_settings *settings)
{
    free(settings->folder);
    free(settings->program);
    free(settings->weights);
    cr_settings_drop_buffers(settings);
}

bool cr_complain(const char *function, const char *message)
{
    if (function)
        fprintf(stderr, "coracle: %s: %s\n", function, message);
    return false;
}
