#include "backends/opencl/binaries.h"

#include "base/names.h"
#include "base/storage.h"

#include <inttypes.h>

enum {
    CL_BINARY_SIZES = 0x1165,
    CL_BINARIES = 0x1166,
    CL_BUILD_LOG = 0x1183,
    CL_LONGEST_PATH = 4096,
    CL_LARGEST_ENTRY = 1 << 28
};

static const char build_options[] = "-cl-single-precision-constant -w";

static struct {
    pthread_mutex_t lock;
    cr_cl_binary *newest;
} built = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool entry_path(const char *key, char path[CL_LONGEST_PATH])
{
#if defined(_WIN32)
    static const char *const places[][2] = {{"CORACLE_CACHE", ""}, {"LOCALAPPDATA", "/coracle"}};
#elif defined(__APPLE__)
    static const char *const places[][2] = {{"CORACLE_CACHE", ""}, {"HOME", "/Library/Caches/coracle"}};
#else
    static const char *const places[][2] = {
        {"CORACLE_CACHE", ""}, {"XDG_CACHE_HOME", "/coracle"}, {"HOME", "/.cache/coracle"}};
#endif
    for (size_t i = 0; i < CR_COUNT(places); i++) {
        const char *root = getenv(places[i][0]);
        if (root && *root)
            return snprintf(path, CL_LONGEST_PATH, "%s%s/programs-v1/%016" PRIx64, root, places[i][1],
                            cr_hash_text(key)) < CL_LONGEST_PATH;
    }
    return false;
}

const unsigned char *cr_cl_entry_binary(const unsigned char *entry, size_t size, const char *key, size_t *binary_size)
{
    uint64_t checksum;
    const size_t key_size = strlen(key) + 1, start = key_size + sizeof checksum;
    if (size <= start || memcmp(entry, key, key_size) != 0)
        return NULL;
    memcpy(&checksum, entry + key_size, sizeof checksum);
    *binary_size = size - start;
    return checksum == cr_hash_bytes(entry + start, *binary_size) ? entry + start : NULL;
}

static cr_cl_handle load_entry(const cr_cl_device *device, const char *key)
{
    char path[CL_LONGEST_PATH];
    int64_t size;
    FILE *file = entry_path(key, path) ? cr_file_open(path, &size) : NULL;
    if (!file)
        return NULL;
    cr_storage entry = {0};
    size_t binary_size;
    const unsigned char *binary = NULL;
    if (size <= CL_LARGEST_ENTRY && cr_storage_reserve(&entry, size, NULL, NULL) == CORACLE_OK &&
        cr_file_read_at(file, 0, entry.data, (size_t)size))
        binary = cr_cl_entry_binary(entry.data, (size_t)size, key, &binary_size);
    fclose(file);
    cr_cl_handle program =
        binary ? cr_cl.CreateProgramWithBinary(device->context, 1, &device->id, &binary_size, &binary, NULL, NULL)
               : NULL;
    cr_storage_release(&entry, NULL);
    if (program && cr_cl.BuildProgram(program, 1, &device->id, build_options, NULL, NULL) != 0) {
        cr_cl.ReleaseProgram(program);
        return NULL;
    }
    return program;
}

void cr_cl_binary_save(cr_cl_binary *binary)
{
    char path[CL_LONGEST_PATH];
    size_t size = 0;
    if (atomic_exchange(&binary->saved, true) || !entry_path(binary->key, path) ||
        cr_cl.GetProgramInfo(binary->program, CL_BINARY_SIZES, sizeof size, &size, NULL) != 0 || size == 0 ||
        size > CL_LARGEST_ENTRY)
        return;
    const size_t key_size = strlen(binary->key) + 1, start = key_size + sizeof(uint64_t);
    unsigned char *entry = calloc(start + size, 1), *bytes = entry ? entry + start : NULL;
    if (entry && cr_cl.GetProgramInfo(binary->program, CL_BINARIES, sizeof bytes, &bytes, NULL) == 0) {
        memcpy(entry, binary->key, key_size);
        memcpy(entry + key_size, &(uint64_t){cr_hash_bytes(bytes, size)}, sizeof(uint64_t));
        cr_file_replace(path, entry, start + size);
    }
    free(entry);
}

static cr_status build_source(cr_cl_binary *binary, const char *source, cr_error *err)
{
    const cr_cl_device *device = binary->device;
    int32_t code;
    binary->program = cr_cl.CreateProgramWithSource(device->context, 1, &source, NULL, &code);
    CR_TRY(cr_cl_check(code, "take the source", err));
    const cr_status status =
        cr_cl_check(cr_cl.BuildProgram(binary->program, 1, &device->id, build_options, NULL, NULL), "build", err);
    if (status == CORACLE_OK)
        return CORACLE_OK;
    size_t size = 0;
    cr_cl.GetProgramBuildInfo(binary->program, device->id, CL_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log && err && cr_cl.GetProgramBuildInfo(binary->program, device->id, CL_BUILD_LOG, size, log, NULL) == 0 &&
        *log)
        cr_append(err->message, sizeof err->message, ": %s", log);
    free(log);
    cr_cl.ReleaseProgram(binary->program);
    return status;
}

static cr_cl_binary *find_built(const cr_cl_device *device, const char *key)
{
    for (cr_cl_binary *binary = built.newest; binary; binary = binary->earlier)
        if (binary->device == device && cr_equal(binary->key, key))
            return binary;
    return NULL;
}

cr_status cr_cl_binary_get(const cr_cl_device *device, const char *source, cr_cl_binary **binary, cr_error *err)
{
    const size_t room = strlen(source) + sizeof device->identity + sizeof build_options + 32;
    cr_cl_binary *wanted = calloc(1, sizeof *wanted + room);
    if (!wanted)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a program");
    wanted->device = device;
    snprintf(wanted->key, room, "Coracle program 1\n%s\n%s\n%s", device->identity, build_options, source);

    cr_status status = CORACLE_OK;
    pthread_mutex_lock(&built.lock);
    *binary = find_built(device, wanted->key);
    if (!*binary) {
        wanted->program = load_entry(device, wanted->key);
        atomic_init(&wanted->saved, wanted->program != NULL);
        status = wanted->program ? CORACLE_OK : build_source(wanted, source, err);
    }
    if (!*binary && status == CORACLE_OK) {
        wanted->earlier = built.newest;
        built.newest = *binary = wanted;
    } else {
        free(wanted);
    }
    pthread_mutex_unlock(&built.lock);
    return status;
}
