#include "backends/opencl/compiler.h"

static void add_text(cr_cl_compiler *compiler, const char *text)
{
    CR_PUSH(&compiler->arena, compiler->pieces, compiler->piece_count, text);
}

static void add_includes(cr_cl_compiler *compiler, const cr_cl_source *source)
{
    for (const cr_cl_source *const *included = source->includes; *included; included++)
        cr_cl_add_file(compiler, *included);
}

void cr_cl_add_file(cr_cl_compiler *compiler, const cr_cl_source *source)
{
    if (cr_names_get(&compiler->files, source->file))
        return;
    cr_names_put(&compiler->files, &compiler->arena, source->file, compiler /* anything but NULL */);
    add_includes(compiler, source);
    add_text(compiler, source->text);
}

static const cr_cl_kernel *new_kernel(cr_cl_compiler *compiler, const char *key, const char *name, const char *label)
{
    cr_cl_kernel *kernel = CR_NEW(&compiler->arena, cr_cl_kernel, 1);
    *kernel = (cr_cl_kernel){name, .label = label};
    cr_names_put(&compiler->kernels_by_key, &compiler->arena, key, kernel);
    CR_PUSH(&compiler->arena, compiler->kernels, compiler->kernel_count, kernel);
    return kernel;
}

const cr_cl_kernel *cr_cl_add_kernel(cr_cl_compiler *compiler, const cr_cl_source *source, const char *name)
{
    cr_cl_add_file(compiler, source);
    const cr_cl_kernel *known = cr_names_get(&compiler->kernels_by_key, name);
    return known ? known : new_kernel(compiler, name, name, name);
}

cr_cl_macro cr_cl_number_macro(cr_cl_compiler *compiler, const char *name, int64_t number)
{
    return (cr_cl_macro){name, cr_arena_printf(&compiler->arena, "%" PRId64, number)};
}

const cr_cl_kernel *cr_cl_instantiate(cr_cl_compiler *compiler, const cr_cl_source *source, const char *label,
                                      const cr_cl_macro *macros, size_t count)
{
    cr_arena *arena = &compiler->arena;
    const char *text = source->text;
    for (size_t i = 0; i < count; i++)
        text = cr_arena_printf(arena, "#define %s %s\n%s#undef %s\n", macros[i].name, macros[i].value, text,
                               macros[i].name);
    const cr_cl_kernel *known = cr_names_get(&compiler->kernels_by_key, text);
    if (known)
        return known;

    const char *name =
        cr_arena_printf(arena, "%.*s_%d", (int)strcspn(source->file, "."), source->file, compiler->kernel_count);
    add_includes(compiler, source);
    add_text(compiler, cr_arena_printf(arena, "#define KERNEL_NAME %s\n%s#undef KERNEL_NAME\n", name, text));
    return new_kernel(compiler, text, name, label);
}

/* ---- Building ---- */

static const char *program_text(cr_cl_compiler *compiler)
{
    const char *settings =
        cr_arena_printf(&compiler->arena, "#define GROUP %d\n#define HALVES %d\n#define ACTIVATIONS(F)%s\n",
                        compiler->group, compiler->halves, compiler->activations);
    size_t size = strlen(settings);
    for (int i = 0; i < compiler->piece_count; i++)
        size += strlen(compiler->pieces[i]);
    char *text = CR_NEW(&compiler->arena, char, (int64_t)size + 1), *end = text;
    for (int i = -1; i < compiler->piece_count; i++) {
        const char *piece = i < 0 ? settings : compiler->pieces[i];
        const size_t length = strlen(piece);
        memcpy(end, piece, length + 1);
        end += length;
    }
    return text;
}

/* Intel's drivers tell it by a question of their own. */
static uint64_t count_spilt_bytes(cr_cl_handle kernel, const cr_cl_device *device)
{
    enum { CL_KERNEL_PRIVATE_BYTES = 0x11b4, CL_KERNEL_SPILT_BYTES_INTEL = 0x4109 };
    uint64_t bytes = 0;
    const uint32_t question = device->is_intel_gpu ? CL_KERNEL_SPILT_BYTES_INTEL : CL_KERNEL_PRIVATE_BYTES;
    cr_cl.GetKernelWorkGroupInfo(kernel, device->id, question, sizeof bytes, &bytes, NULL);
    return bytes;
}

/* A kernel that needs many registers may allow a smaller work-group than its device does. */
static cr_status make_kernels(cr_cl_compiler *compiler, size_t *largest_group)
{
    enum { CL_KERNEL_GROUP = 0x11b0 };
    const cr_cl_device *device = compiler->queue->device;
    CR_TRY(cr_cl_binary_get(device, program_text(compiler), &compiler->binary, compiler->err));
    for (int i = 0; i < compiler->kernel_count; i++) {
        cr_cl_kernel *kernel = compiler->kernels[i];
        int32_t code;
        size_t allowed = 0;
        kernel->handle = cr_cl.CreateKernel(compiler->binary->program, kernel->name, &code);
        if (code == 0)
            code = cr_cl.GetKernelWorkGroupInfo(kernel->handle, device->id, CL_KERNEL_GROUP, sizeof allowed, &allowed,
                                                NULL);
        CR_TRY(cr_cl_check(code, "make a kernel", compiler->err));
        kernel->spilt_bytes = count_spilt_bytes(kernel->handle, device);
        *largest_group = CR_MIN(*largest_group, allowed);
    }
    return CORACLE_OK;
}

cr_status cr_cl_build(cr_cl_compiler *compiler)
{
    const cr_cl_device *device = compiler->queue->device;
    size_t largest_group = device->largest_group;
    for (compiler->group = CR_CL_LARGEST_GROUP; compiler->group >= CR_CL_SMALLEST_GROUP; compiler->group /= 2) {
        if ((size_t)compiler->group > largest_group)
            continue;
        CR_TRY(make_kernels(compiler, &largest_group));
        if ((size_t)compiler->group <= largest_group)
            return CORACLE_OK;
        cr_cl_binary_save(compiler->binary); /* so that the next process learns this without building */
        cr_cl_release_kernels(compiler);
    }
    return CR_FAIL(compiler->err, CORACLE_DEVICE_ERROR,
                   "%s runs a kernel in groups of %zu work-items, and %d are needed", device->identity, largest_group,
                   CR_CL_SMALLEST_GROUP);
}

void cr_cl_release_kernels(cr_cl_compiler *compiler)
{
    for (int i = 0; i < compiler->kernel_count; i++) {
        if (compiler->kernels[i]->handle)
            cr_cl.ReleaseKernel(compiler->kernels[i]->handle);
        compiler->kernels[i]->handle = NULL;
    }
}
