#include "backends/opencl/compiler.h"

static void add_text(cr_cl_compiler *compiler, const char *text)
{
    CR_PUSH(&compiler->arena, compiler->pieces, compiler->piece_count, text);
}

static void add_file(cr_cl_compiler *compiler, const cr_cl_source *source);

static void add_includes(cr_cl_compiler *compiler, const cr_cl_source *source)
{
    for (const cr_cl_source *const *included = source->includes; *included; included++)
        add_file(compiler, *included);
}

static void add_file(cr_cl_compiler *compiler, const cr_cl_source *source)
{
    if (cr_names_get(&compiler->files, source->file))
        return;
    cr_names_put(&compiler->files, &compiler->arena, source->file, compiler /* anything but NULL */);
    add_includes(compiler, source);
    add_text(compiler, source->text);
}

static const cr_cl_kernel *new_kernel(cr_cl_compiler *compiler, const char *key, const char *name)
{
    cr_cl_kernel *kernel = CR_NEW(&compiler->arena, cr_cl_kernel, 1);
    kernel->name = name;
    cr_names_put(&compiler->kernels_by_key, &compiler->arena, key, kernel);
    CR_PUSH(&compiler->arena, compiler->kernels, compiler->kernel_count, kernel);
    return kernel;
}

const cr_cl_kernel *cr_cl_add_kernel(cr_cl_compiler *compiler, const cr_cl_source *source, const char *name)
{
    add_file(compiler, source);
    const cr_cl_kernel *known = cr_names_get(&compiler->kernels_by_key, name);
    return known ? known : new_kernel(compiler, name, name);
}

const cr_cl_kernel *cr_cl_instantiate(cr_cl_compiler *compiler, const cr_cl_source *source, const cr_cl_macro *macros,
                                      size_t count)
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
    return new_kernel(compiler, text, name);
}

const char *cr_cl_program_text(cr_cl_compiler *compiler)
{
    size_t size = 0;
    for (int i = 0; i < compiler->piece_count; i++)
        size += strlen(compiler->pieces[i]);
    char *text = CR_NEW(&compiler->arena, char, (int64_t)size + 1), *end = text;
    for (int i = 0; i < compiler->piece_count; i++) {
        const size_t length = strlen(compiler->pieces[i]);
        memcpy(end, compiler->pieces[i], length);
        end += length;
    }
    return text;
}
