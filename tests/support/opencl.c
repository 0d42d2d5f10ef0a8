#include "support/opencl.h"

#include <unistd.h>

cr_cl_functions real_cl;

cr_cl_device *need_device(void)
{
    const cr_cl_device *device;
    coracle_error error;
    if (cr_cl_use_device(-1, &device, &error) != CORACLE_OK) {
        assert_contains(error.message, "Install ");
        REQUIRE(!getenv("CORACLE_EXPECT_OPENCL"), "%s", error.message);
        skip_test(error.message);
    }
    if (!real_cl.Finish)
        real_cl = cr_cl;
    cr_cl = real_cl;
    cr_cl_backend.least_operations = 1;
    return (cr_cl_device *)device;
}

/* Drivers keep memory to the end. The sanitizer's library can only find this if it is exported. */
__attribute__((visibility("default"))) const char *
__lsan_default_suppressions(void) /* NOLINT(bugprone-reserved-identifier) */
{
    return "leak:libpocl\nleak:LLVM\nleak:clang\nleak:libOpenCL\nleak:libstdc++\nleak:<unknown module>\n";
}

/* With an empty cache PoCL optimises every kernel, and compiles it again for the size of its work-group, which takes
 * five times as long as all the rest. CORACLE_TEST_ALL_OPENCL leaves it as it is. */
static void hurry_pocl(void)
{
    if (getenv("CORACLE_TEST_ALL_OPENCL"))
        return;
    setenv("POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable", false);
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", false);
}

static void remove_cache(void)
{
    if (system("rm -r \"$CORACLE_TEST_CACHE\"") != 0)
        _exit(EXIT_FAILURE);
}

int set_up_opencl(void **state)
{
    (void)state;
    hurry_pocl();
    if (getenv("CORACLE_TEST_CACHE"))
        return 0;
    char cache[] = "/tmp/coracle-test-XXXXXX";
    return !mkdtemp(cache) || setenv("CORACLE_TEST_CACHE", cache, true) || setenv("CORACLE_CACHE", cache, true) ||
           atexit(remove_cache);
}
