#include "base/system.h"

#ifdef _WIN32
#include <errno.h>
#include <stdlib.h>
#include <windows.h>

/* UTF-8 to UTF-16, in a block from malloc with room for `suffix`, which is appended. On failure errno tells why. */
static wchar_t *widen_path(const char *path, const wchar_t *suffix)
{
    int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0);
    wchar_t *wide = length > 0 ? malloc(((size_t)length + wcslen(suffix)) * sizeof *wide) : NULL;
    if (!wide) {
        errno = length > 0 ? ENOMEM : EILSEQ;
        return NULL;
    }
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, length);
    return wcscat(wide, suffix);
}

FILE *cr_file_open(const char *path, int64_t *size)
{
    wchar_t *wide = widen_path(path, L"");
    FILE *file = wide ? _wfopen(wide, L"rbN") : NULL;
    free(wide);
    if (!file)
        return NULL;
    setvbuf(file, NULL, _IONBF, 0);
    if (_fseeki64(file, 0, SEEK_END) == 0 && (*size = _ftelli64(file)) >= 0)
        return file;
    fclose(file);
    errno = ESPIPE;
    return NULL;
}

bool cr_file_read_at(FILE *file, int64_t offset, void *buffer, size_t size)
{
    _lock_file(file);
    const bool read = _fseeki64(file, offset, SEEK_SET) == 0 && fread(buffer, 1, size, file) == size;
    _unlock_file(file);
    return read;
}

bool cr_file_replace(char *path, const void *bytes, size_t size)
{
    wchar_t suffix[24];
    swprintf(suffix, CR_COUNT(suffix), L".%lu", GetCurrentThreadId());
    wchar_t *final = widen_path(path, L""), *draft = widen_path(path, suffix);
    for (wchar_t *slash = final; final && (slash = wcschr(slash + 1, L'/')); *slash = L'/') {
        *slash = L'\0';
        CreateDirectoryW(final, NULL);
    }
    FILE *file = final && draft ? _wfopen(draft, L"wbN") : NULL;
    const bool written = file && fwrite(bytes, 1, size, file) == size;
    const bool done = file && fclose(file) == 0 && written && MoveFileExW(draft, final, MOVEFILE_REPLACE_EXISTING);
    if (file && !done)
        DeleteFileW(draft);
    free(final);
    free(draft);
    return done;
}

bool cr_is_folder(const char *path)
{
    wchar_t *wide = widen_path(path, L"");
    DWORD attributes = wide ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    free(wide);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY;
}

bool cr_is_path_separator(char c)
{
    return c == '/' || c == '\\';
}

bool cr_list_folder(const char *path, cr_listing *listing)
{
    WIN32_FIND_DATAW entry;
    wchar_t *pattern = widen_path(path, L"\\*");
    if (!pattern)
        return false;
    HANDLE search = FindFirstFileW(pattern, &entry);
    free(pattern);
    errno = ENOENT;
    if (search == INVALID_HANDLE_VALUE)
        return false;
    bool complete;
    do {
        char name[3 * MAX_PATH + 1] = "";
        WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name, sizeof name, NULL, NULL);
        complete = cr_listing_add(listing, name);
    } while (complete && FindNextFileW(search, &entry));
    FindClose(search);
    errno = ENOMEM;
    return complete;
}

void *cr_pages_map(size_t size)
{
    return VirtualAlloc(NULL, size, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
}

void cr_pages_populate(void *pages, size_t size)
{
    (void)pages, (void)size;
}

void cr_pages_prefer_huge(void *pages, size_t size)
{
    (void)pages, (void)size;
}

void cr_pages_unmap(void *pages, size_t size)
{
    (void)size;
    VirtualFree(pages, 0, MEM_RELEASE);
}

double cr_seconds(void)
{
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

int cr_usable_cores(void)
{
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION entries[512];
    DWORD size = sizeof entries;
    DWORD_PTR allowed, all;
    int cores = 0;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && GetLogicalProcessorInformation(entries, &size))
        for (size_t i = 0; i < size / sizeof *entries; i++)
            cores += entries[i].Relationship == RelationProcessorCore && entries[i].ProcessorMask & allowed;
    return CR_MAX(cores, 1);
}

int64_t cr_usable_memory(void)
{
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    return GlobalMemoryStatusEx(&memory) ? (int64_t)memory.ullTotalPhys : CR_TOO_LARGE;
}

bool cr_thread_start(pthread_t *thread, void *(*main)(void *), void *argument)
{
    return pthread_create(thread, NULL, main, argument) == 0;
}

void cr_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    (void)before, (void)in_parent, (void)in_child;
}
#endif
