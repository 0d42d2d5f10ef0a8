#include "reliability/starvation.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

static _Atomic int64_t requests, first_refused, last_refused, live_blocks, refused_blocks;

static bool grants(void)
{
    const int64_t number = ++requests;
    return number < first_refused || number > last_refused;
}

int64_t count_requests(void)
{
    return requests;
}

static bool grants_memory(void)
{
    const bool granted = grants();
    refused_blocks += !granted;
    errno = granted ? errno : ENOMEM;
    return granted;
}

static void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size), *__real_realloc(void *block, size_t size);
void *__real_cr_pages_map(size_t size), __real_cr_pages_unmap(void *pages, size_t size), __real_free(void *block);
int __real_posix_memalign(void **block, size_t alignment, size_t size);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*main)(void *), void *argument);

void *__wrap_malloc(size_t size)
{
    return grants_memory() ? counted(__real_malloc(size)) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return grants_memory() ? counted(__real_calloc(count, size)) : NULL;
}

void *__wrap_realloc(void *block, size_t size)
{
    return !grants_memory() ? NULL : block ? __real_realloc(block, size) : counted(__real_malloc(size));
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size)
{
    const int failure = grants_memory() ? __real_posix_memalign(block, alignment, size) : ENOMEM;
    live_blocks += !failure;
    return failure;
}

void __wrap_free(void *block)
{
    live_blocks -= block != NULL;
    __real_free(block);
}

void *__wrap_cr_pages_map(size_t size)
{
    return grants_memory() ? counted(__real_cr_pages_map(size)) : NULL;
}

void __wrap_cr_pages_unmap(void *pages, size_t size)
{
    live_blocks--;
    __real_cr_pages_unmap(pages, size);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*main)(void *), void *argument)
{
    return grants() ? __real_pthread_create(thread, attributes, main, argument) : EAGAIN;
}
/* NOLINTEND(bugprone-reserved-identifier) */

void stop_refusing(void)
{
    last_refused = 0;
}

void assert_out_of_memory(const coracle_error *error)
{
    REQUIRE(error->status == CORACLE_OUT_OF_MEMORY, "status %d: %s", error->status, error->message);
    assert_contains(error->message, "memory");
}

void starve(const char *title, scenario *run, const void *context, int64_t most_points)
{
    stop_refusing();
    assert_true(run(context)); /* which also makes what lasts for the life of the process */
    requests = 0;
    assert_true(run(context));
#ifndef CR_SANITIZED /* where each object of a graph is an allocation of its own */
    most_points = 0;
#endif
    const int64_t total = requests, held = live_blocks, step = most_points ? cr_ceil_div(total, most_points) : 1;
    int64_t points = 0, failures = 0;
    for (int64_t number = 1; number <= total; number += step, points++) {
        for (int lasting = 0; lasting < 2; lasting++) {
            requests = refused_blocks = 0;
            first_refused = number;
            last_refused = lasting ? INT64_MAX : number;
            const bool worked = run(context);
            stop_refusing();
            failures += !worked;
            REQUIRE(live_blocks == held, "%s leaks when request %d is refused", title, (int)number);
            REQUIRE(worked || refused_blocks > 0, "%s failed for want of a thread", title);
        }
    }
    print_message("%s: %d of %d points, %d errors\n", title, (int)points, (int)total, (int)failures);
    assert_true(failures > 0);
}
