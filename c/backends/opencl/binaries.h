/* Built programs: a registry for the process, and behind it a folder, so that the next process builds nothing. */
#ifndef CR_BACKENDS_OPENCL_BINARIES_H
#define CR_BACKENDS_OPENCL_BINARIES_H

#include "backends/opencl/driver.h"

#include <stdatomic.h>

/* It lasts for good. */
typedef struct cr_cl_binary {
    const cr_cl_device *device;
    cr_cl_handle program;
    atomic_bool saved;
    struct cr_cl_binary *earlier;
    char key[]; /* the format's version, the device, the options and the source */
} cr_cl_binary;

cr_status cr_cl_binary_get(const cr_cl_device *device, const char *source, cr_cl_binary **binary, cr_error *err);
/* Writes it to the folder if it is not there, and says nothing if it cannot. Some drivers finish compiling only when a
 * kernel first runs, so this is for after that. */
void cr_cl_binary_save(cr_cl_binary *binary);

/* An entry is its key with the terminator, a checksum of eight bytes, and the driver's binary. This finds that binary,
 * or gives NULL if the entry is damaged or is for something else. */
const unsigned char *cr_cl_entry_binary(const unsigned char *entry, size_t size, const char *key, size_t *binary_size);

#endif
