/* Opening shared libraries at run time. */
#include "base/system.h"

#ifdef _WIN32
#include <windows.h>

cr_status cr_library_open(const char *path, bool calls_us, void **library, cr_error *err)
{
    if (calls_us)
        return CR_FAIL(err, CORACLE_UNSUPPORTED,
                       "plug-ins are not offered on Windows; link the kernels into the program");
    if (!(*library = LoadLibraryExA(path, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)))
        return CR_FAIL(err, CORACLE_IO_ERROR, "%s could not be loaded (Windows error %lu)", path, GetLastError());
    return CORACLE_OK;
}

void *cr_library_symbol(void *library, const char *name)
{
    return (void *)GetProcAddress(library, name);
}
#else
#include <dlfcn.h>
#ifdef __linux__
#include <link.h>

/* The first object is the program. Its header tells, where AT_BASE would also be 0 for one started through ld.so. */
static int find_interpreter(struct dl_phdr_info *program, size_t size, void *found)
{
    (void)size;
    for (int i = 0; i < program->dlpi_phnum; i++)
        *(bool *)found |= program->dlpi_phdr[i].p_type == PT_INTERP;
    return 1;
}
#endif

cr_status cr_library_open(const char *path, bool calls_us, void **library, cr_error *err)
{
#ifdef __linux__
    bool dynamic = false;
    dl_iterate_phdr(find_interpreter, &dynamic);
    if (!dynamic)
        return CR_FAIL(err, CORACLE_UNSUPPORTED, "a statically linked program cannot open shared libraries");
#endif
    static const char in_this_library = 0;
    Dl_info self;
    if (calls_us && dladdr(&in_this_library, &self)) /* a host such as Python opens us with our names hidden */
        dlopen(self.dli_fname, RTLD_NOW | RTLD_GLOBAL | RTLD_NOLOAD);
    if ((*library = dlopen(path, RTLD_NOW | RTLD_LOCAL))) /* lazily, a missing function would end the process */
        return CORACLE_OK;
    const char *reason = dlerror(), *advice = "";
    if (reason && strstr(reason, "symbol: PD_"))
        advice = "; link the program to the shared libcoracle, or with -rdynamic and all of the static one";
    else if (reason && strstr(reason, "symbol: _Z"))
        advice = "; one that needs Paddle's C++ library, as those made with PD_BUILD_OP do, cannot be loaded";
    return CR_FAIL(err, CORACLE_IO_ERROR, "%s%s", reason ? reason : "it could not be loaded", advice);
}

void *cr_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}
#endif
