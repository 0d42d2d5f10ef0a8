#include "base/system.h"

#ifndef _WIN32
#include "base/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

FILE *cr_file_open(const char *path, int64_t *size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a named pipe must not block us */
    if (descriptor < 0)
        return NULL;
    struct stat info;
    FILE *file = NULL;
    if (fstat(descriptor, &info) == 0) {
        if (S_ISREG(info.st_mode))
            file = fdopen(descriptor, "rb");
        else
            errno = S_ISDIR(info.st_mode) ? EISDIR : ESPIPE;
        *size = info.st_size;
    }
    if (!file) {
        int reason = errno;
        close(descriptor);
        errno = reason;
    }
    return file;
}

bool cr_file_read_at(FILE *file, int64_t offset, void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t wanted = CR_MIN(size - done, (size_t)1 << 30);
        ssize_t got = pread(fileno(file), (char *)buffer + done, wanted, (off_t)(offset + (int64_t)done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

bool cr_file_replace(char *path, const void *bytes, size_t size)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    char draft[4200];
    const int descriptor = snprintf(draft, sizeof draft, "%s.XXXXXX", path) < (int)sizeof draft ? mkstemp(draft) : -1;
    if (descriptor < 0)
        return false;
    const bool written = write(descriptor, bytes, size) == (ssize_t)size;
    if (close(descriptor) == 0 && written && rename(draft, path) == 0)
        return true;
    unlink(draft);
    return false;
}

bool cr_is_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool cr_is_path_separator(char c)
{
    return c == '/';
}

bool cr_list_folder(const char *path, cr_listing *listing)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    const struct dirent *entry;
    do
        entry = readdir(folder);
    while (entry && cr_listing_add(listing, entry->d_name));
    closedir(folder);
    errno = ENOMEM;
    return entry == NULL;
}

void *cr_pages_map(size_t size)
{
    /* Only what is aligned to a huge page can become one. */
    const size_t huge = CR_HUGE_PAGE, page = (size_t)sysconf(_SC_PAGESIZE);
    size_t slack = size >= huge ? huge : 0;
    size = (size + page - 1) / page * page;
    char *mapping = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    if (slack == 0)
        return mapping;
    size_t lead = -(uintptr_t)mapping % huge;
    if (lead > 0)
        munmap(mapping, lead);
    munmap(mapping + lead + size, slack - lead);
    return mapping + lead;
}

void cr_pages_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}

#ifdef __linux__
void cr_pages_populate(void *pages, size_t size)
{
    enum { POPULATE_WRITE = 23 }; /* since Linux 5.14; older C libraries lack the name */
    madvise(pages, size, POPULATE_WRITE);
}

void cr_pages_prefer_huge(void *pages, size_t size)
{
    madvise(pages, size, MADV_HUGEPAGE);
}
#else
void cr_pages_populate(void *pages, size_t size)
{
    (void)pages, (void)size;
}

void cr_pages_prefer_huge(void *pages, size_t size)
{
    (void)pages, (void)size;
}
#endif

double cr_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#ifdef __linux__
/* Counts the allowed CPUs, taking the hardware threads of one core as one. */
static int allowed_physical_cores(void)
{
    cpu_set_t allowed, cores;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return (int)sysconf(_SC_NPROCESSORS_ONLN);
    CPU_ZERO(&cores);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        char path[96], siblings[64];
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
        FILE *file = fopen(path, "re");
        long first = file && fgets(siblings, sizeof siblings, file) ? strtol(siblings, NULL, 10) : cpu;
        if (file)
            fclose(file);
        CPU_SET((size_t)first, &cores);
    }
    return CPU_COUNT(&cores);
}
#endif

int cr_usable_cores(void)
{
#ifdef __linux__
    int cores = allowed_physical_cores(), quota = cr_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup");
    cores = CR_MIN(cores, quota);
#else
    int cores = (int)sysconf(_SC_NPROCESSORS_ONLN);
#endif
    return CR_MAX(cores, 1);
}

int64_t cr_usable_memory(void)
{
    const int64_t physical = cr_size_mul(sysconf(_SC_PHYS_PAGES), sysconf(_SC_PAGESIZE));
    return cr_clamp(cr_cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup"), 0, physical);
}

bool cr_thread_start(pthread_t *thread, void *(*main)(void *), void *argument)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, (size_t)1 << 20);
    sigset_t blocked, previous;
    sigfillset(&blocked);
    const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t i = 0; i < CR_COUNT(synchronous); i++)
        sigdelset(&blocked, synchronous[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool started = pthread_create(thread, &attributes, main, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

void cr_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    pthread_atfork(before, in_parent, in_child);
}
#endif
