/* Everything that differs between operating systems. system_posix.c and system_windows.c implement it. */
#ifndef CR_BASE_SYSTEM_H
#define CR_BASE_SYSTEM_H

#include "base/error.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Opens a regular file for unbuffered reading. On failure errno tells why. */
FILE *cr_file_open(const char *path, int64_t *size);
/* Threads may read one file at once. */
bool cr_file_read_at(FILE *file, int64_t offset, void *buffer, size_t size);
/* Writes a file whole or not at all, making the folders above it. It may change the path while it works. */
bool cr_file_replace(char *path, const void *bytes, size_t size);
bool cr_is_folder(const char *path);
bool cr_is_path_separator(char c);
/* Terminated names one after another, in a block from malloc that the caller frees even after a failure. */
typedef struct {
    char *names;
    size_t size;
} cr_listing;

static inline bool cr_listing_add(cr_listing *listing, const char *name)
{
    size_t size = strlen(name) + 1;
    char *grown = realloc(listing->names, listing->size + size);
    if (!grown)
        return false;
    memcpy(grown + listing->size, name, size);
    *listing = (cr_listing){grown, listing->size + size};
    return true;
}

/* On failure errno tells why. */
bool cr_list_folder(const char *path, cr_listing *listing);

enum { CR_HUGE_PAGE = 2 << 20 };

/* Zeroed pages straight from the system, so that freeing them always lowers resident memory. */
void *cr_pages_map(size_t size);
void cr_pages_unmap(void *pages, size_t size);
/* Hints about whole pages of such a block, which a system may ignore: that they are about to be written; and that they
 * will be used for long. */
void cr_pages_populate(void *pages, size_t size);
void cr_pages_prefer_huge(void *pages, size_t size);

/* A monotonic clock. */
double cr_seconds(void);

/* The least of physical cores, affinity mask and cgroup quota; at least 1. */
int cr_usable_cores(void);
/* The lesser of physical memory and the cgroup's limit, in bytes. */
int64_t cr_usable_memory(void);

/* Starts a thread with a stack of known size that receives none of the host's asynchronous signals. */
bool cr_thread_start(pthread_t *thread, void *(*main)(void *), void *argument);
/* library.c. A library is never closed. `calls_us` makes our public functions visible to it. */
cr_status cr_library_open(const char *path, bool calls_us, void **library, cr_error *err);
void *cr_library_symbol(void *library, const char *name);

/* Where processes can fork, registers what to do around that. */
void cr_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

#endif
