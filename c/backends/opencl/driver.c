#include "backends/opencl/driver.h"

enum { CL_MOST_DEVICES = 32, CL_TYPE_GPU = 4, CL_VENDOR_INTEL = 0x8086 };
enum {
    CL_INFO_TYPE = 0x1000,
    CL_INFO_VENDOR = 0x1001,
    CL_INFO_UNITS = 0x1002,
    CL_INFO_GROUP = 0x1004,
    CL_INFO_NAME = 0x102b,
    CL_INFO_DRIVER = 0x102d,
    CL_INFO_VERSION = 0x102f
};

cr_cl_functions cr_cl;

static struct {
    pthread_once_t once;
    pthread_mutex_t lock;
    cr_cl_device devices[CL_MOST_DEVICES];
    int count;
    cr_error why_none;
} driver = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

cr_status cr_cl_check(int32_t code, const char *doing, cr_error *err)
{
    static const struct {
        int32_t code;
        cr_status status;
        const char *name;
    } known[] = {
        {-2, CORACLE_DEVICE_ERROR, "DEVICE_NOT_AVAILABLE"},
        {-3, CORACLE_DEVICE_ERROR, "COMPILER_NOT_AVAILABLE"},
        {-4, CORACLE_OUT_OF_MEMORY, "MEM_OBJECT_ALLOCATION_FAILURE"},
        {-5, CORACLE_DEVICE_ERROR, "OUT_OF_RESOURCES"},
        {-6, CORACLE_OUT_OF_MEMORY, "OUT_OF_HOST_MEMORY"},
        {-11, CORACLE_DEVICE_ERROR, "BUILD_PROGRAM_FAILURE"},
        {-14, CORACLE_DEVICE_ERROR, "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"},
        {-30, CORACLE_DEVICE_ERROR, "INVALID_VALUE"},
        {-36, CORACLE_DEVICE_ERROR, "INVALID_COMMAND_QUEUE"},
        {-42, CORACLE_DEVICE_ERROR, "INVALID_BINARY"},
        {-54, CORACLE_DEVICE_ERROR, "INVALID_WORK_GROUP_SIZE"},
        {-61, CORACLE_OUT_OF_MEMORY, "INVALID_BUFFER_SIZE"},
    };
    if (code == 0)
        return CORACLE_OK;
    for (size_t i = 0; i < CR_COUNT(known); i++)
        if (known[i].code == code)
            return CR_FAIL(err, known[i].status, "OpenCL could not %s: CL_%s (%d)", doing, known[i].name, (int)code);
    return CR_FAIL(err, CORACLE_DEVICE_ERROR, "OpenCL could not %s: CL_ERROR (%d)", doing, (int)code);
}

static cr_status load_functions(cr_error *err)
{
#if defined(_WIN32)
    const char *path = "OpenCL.dll";
#elif defined(__APPLE__)
    const char *path = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
    const char *path = "libOpenCL.so.1";
#endif
#define CL_NAME(Result, name, ...) "cl" #name,
    static const char *const names[] = {CR_CL_FUNCTIONS(CL_NAME)};
    void *library, *functions[CR_COUNT(names)];
    _Static_assert(sizeof functions == sizeof cr_cl, "a function's address is an object's size");
    CR_TRY(cr_library_open(path, false, &library, err));
    for (size_t i = 0; i < CR_COUNT(names); i++)
        if (!(functions[i] = cr_library_symbol(library, names[i])))
            return CR_FAIL(err, CORACLE_UNSUPPORTED, "%s has no %s", path, names[i]);
    memcpy(&cr_cl, functions, sizeof cr_cl);
    return CORACLE_OK;
}

/* Vendors count compute units differently, and a device that reports few keeps many work-groups running on each. */
static int count_compute_units(cr_cl_handle id)
{
    enum { FEWEST = 128, MOST = 1024 };
    uint32_t units = 0;
    cr_cl.GetDeviceInfo(id, CL_INFO_UNITS, sizeof units, &units, NULL);
    return (int)cr_clamp(units, FEWEST, MOST);
}

static void add_device(cr_cl_handle id)
{
    cr_cl_device *device = &driver.devices[driver.count++];
    uint64_t type = 0;
    cr_cl.GetDeviceInfo(id, CL_INFO_TYPE, sizeof type, &type, NULL);
    *device = (cr_cl_device){id, .is_gpu = type & CL_TYPE_GPU, .compute_units = count_compute_units(id)};
    cr_cl.GetDeviceInfo(id, CL_INFO_GROUP, sizeof device->largest_group, &device->largest_group, NULL);
    uint32_t vendor = 0;
    cr_cl.GetDeviceInfo(id, CL_INFO_VENDOR, sizeof vendor, &vendor, NULL);
    device->is_intel_gpu = device->is_gpu && vendor == CL_VENDOR_INTEL;
    const uint32_t parts[] = {CL_INFO_NAME, CL_INFO_DRIVER, CL_INFO_VERSION};
    const char *const separators[] = {"", ", driver ", ", "};
    for (size_t i = 0; i < CR_COUNT(parts); i++) {
        char text[1024] = "";
        cr_cl.GetDeviceInfo(id, parts[i], sizeof text - 1, text, NULL);
        cr_append(device->identity, sizeof device->identity, "%s%s", separators[i], text);
    }
}

static void find_devices(void)
{
    cr_cl_handle platforms[CL_MOST_DEVICES], ids[CL_MOST_DEVICES];
    uint32_t platform_count = 0;
    if (load_functions(&driver.why_none) != CORACLE_OK)
        return;
    cr_error_set(&driver.why_none, CORACLE_UNSUPPORTED, "no driver offers one");
    cr_cl.GetPlatformIDs(CL_MOST_DEVICES, platforms, &platform_count);
    for (uint32_t p = 0; p < platform_count && p < CL_MOST_DEVICES; p++) {
        uint32_t count = 0;
        cr_cl.GetDeviceIDs(platforms[p], UINT32_MAX, CL_MOST_DEVICES, ids, &count);
        for (uint32_t i = 0; i < count && driver.count < CL_MOST_DEVICES; i++)
            add_device(ids[i]);
    }
}

const cr_cl_device *cr_cl_device_at(int index)
{
    pthread_once(&driver.once, find_devices);
    return index < driver.count ? &driver.devices[index] : NULL;
}

static int default_device(void)
{
    for (int i = 0; i < driver.count; i++)
        if (driver.devices[i].is_gpu)
            return i;
    return 0;
}

cr_status cr_cl_use_device(int index, const cr_cl_device **used, cr_error *err)
{
    if (!cr_cl_device_at(0))
        return CR_FAIL(
            err, CORACLE_UNSUPPORTED,
            "there is no OpenCL device (%s). Install the ICD loader, which on Debian is ocl-icd-libopencl1, and a "
            "driver: your GPU's, or pocl-opencl-icd, which runs on the CPU",
            driver.why_none.message);
    if (index < 0)
        index = default_device();
    if (index >= driver.count)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "there is no OpenCL device %d; the last is %d", index,
                       driver.count - 1);
    cr_cl_device *device = &driver.devices[index];
    if (device->largest_group < CR_CL_SMALLEST_GROUP)
        return CR_FAIL(err, CORACLE_UNSUPPORTED, "%s takes groups of %zu work-items, and %d are needed",
                       device->identity, device->largest_group, CR_CL_SMALLEST_GROUP);
    int32_t code = 0;
    pthread_mutex_lock(&driver.lock);
    if (!device->context)
        device->context = cr_cl.CreateContext(NULL, 1, &device->id, NULL, NULL, &code);
    pthread_mutex_unlock(&driver.lock);
    *used = device;
    return cr_cl_check(code, "make a context", err);
}
