/* Finds a model's program and weights, in a folder on disk or among files in memory. */

#include "load/builder.h"

#include <errno.h>

void cr_close_source(cr_source *source)
{
    if (source->file)
        fclose(source->file);
    source->file = NULL;
}

typedef struct {
    char bytes[264]; /* the first of a file, and zeros after them */
} file_head;

/* A ModelProto opens with its small ir_version, and goes on with a producer, a domain, a version, a text or a graph. */
static bool is_onnx(const file_head *head)
{
    const char *bytes = head->bytes;
    return bytes[0] == 0x08 && bytes[1] >= 1 && bytes[1] < 64 && bytes[2] &&
           strchr("\x12\x1a\x22\x28\x32\x3a\x42", bytes[2]);
}

/* It opens with a format's number in two bytes, and the version or commit of the tool that wrote it, as text. */
static bool is_paddle_lite(const file_head *head)
{
    bool matches = (unsigned char)head->bytes[0] <= 2 && head->bytes[1] == 0;
    for (int i = 2; i < 6; i++)
        matches &= head->bytes[i] > ' ' && head->bytes[i] <= '~';
    return matches;
}

/* What people are left with when a download went wrong, or they took the wrong file. NULL if it is none of those. */
static const char *impostor_of(const file_head *head)
{
    static const struct {
        const char *start, *what;
    } impostors[] = {
        {"version https://git-lfs", "a Git LFS pointer, not the file itself: run \"git lfs pull\""},
        {"<!DOCTYPE", "a web page, not a model's file"},
        {"<!doctype", "a web page, not a model's file"},
        {"<html", "a web page, not a model's file"},
        {"PK\3\4", "a zip archive: unpack it first"},
        {"\x1f\x8b\x08", "a gzip archive: unpack it first"},
        {"\x80\x04\x95", "a Python pickle, such as training weights: export the model for inference first"},
        {"\x80\x02}", "a Python pickle, such as training weights: export the model for inference first"},
    };
    const char *text = head->bytes + strspn(head->bytes, "\r\n");
    for (size_t i = 0; i < CR_COUNT(impostors); i++)
        if (strncmp(text, impostors[i].start, strlen(impostors[i].start)) == 0)
            return impostors[i].what;
    if (memcmp(head->bytes + 257, "ustar", 5) == 0)
        return "a tar archive: unpack it first";
    if (is_onnx(head))
        return "an ONNX model: use the Paddle model that it was exported from, or convert it with X2Paddle";
    if (is_paddle_lite(head))
        return "a Paddle Lite model (.nb): use the inference model that paddle_lite_opt made it from";
    return NULL;
}

static cr_status reject_impostors(cr_loader *loader, const cr_source *source)
{
    file_head head = {""};
    CR_TRY(cr_source_read(source, 0, head.bytes, CR_MIN(source->size, (int64_t)sizeof head.bytes - 1), loader->err));
    const char *impostor = impostor_of(&head);
    return impostor ? CR_BAD_PROGRAM(loader, "%s is %s", source->name, impostor) : CORACLE_OK;
}

/* Every message about something missing ends with this, in any locale. Go's fs.ErrNotExist goes by it. */
#define NOT_FOUND "No such file or directory"

static cr_status system_failure(const cr_loader *loader, const char *verb, const char *path)
{
    const int reason = errno;
    if (reason == ENOMEM)
        return CR_FAIL(loader->err, CORACLE_OUT_OF_MEMORY, "the system refused memory to %s %s", verb, path);
    return CR_FAIL(loader->err, CORACLE_IO_ERROR, "cannot %s %s: %s", verb, path,
                   reason == ENOENT ? NOT_FOUND : strerror(reason));
}

static cr_status open_path(cr_loader *loader, const char *path, cr_source *source)
{
    *source = (cr_source){.name = cr_arena_text(&loader->graph->arena, path, strlen(path))};
    if (!(source->file = cr_file_open(path, &source->size)))
        return system_failure(loader, "open", path);
    return reject_impostors(loader, source);
}

static cr_status open_memory(cr_loader *loader, const coracle_file *file, const char *role, cr_source *source)
{
    *source = (cr_source){file->name ? file->name : role, NULL, file->data, (int64_t)file->size};
    return reject_impostors(loader, source);
}

cr_status cr_open_in_folder(cr_loader *loader, const char *name, cr_source *source)
{
    if (loader->folder) {
        size_t length = strlen(loader->folder);
        bool joined = length == 0 || cr_is_path_separator(loader->folder[length - 1]);
        return open_path(loader, cr_arena_printf(&loader->temporary, "%s%s%s", loader->folder, joined ? "" : "/", name),
                         source);
    }
    for (size_t i = 0; i < loader->location.file_count; i++)
        if (loader->location.files[i].name && cr_equal(loader->location.files[i].name, name))
            return open_memory(loader, &loader->location.files[i], NULL, source);
    return CR_FAIL(loader->err, CORACLE_IO_ERROR, "cannot find \"%s\" among the files given: " NOT_FOUND, name);
}

static void note_name(cr_loader *loader, const char *name)
{
    if (name && name[0] != '.') /* which also leaves out the "._" twins that macOS adds to archives */
        CR_PUSH(&loader->temporary, loader->names, loader->name_count, name);
}

static cr_status list_names(cr_loader *loader)
{
    for (size_t i = 0; i < loader->location.file_count; i++)
        note_name(loader, loader->location.files[i].name);
    if (!loader->folder)
        return CORACLE_OK;
    if (!cr_list_folder(*loader->folder ? loader->folder : ".", &loader->listing))
        return system_failure(loader, "list", loader->folder);
    for (size_t at = 0; at < loader->listing.size; at += strlen(loader->listing.names + at) + 1)
        note_name(loader, loader->listing.names + at);
    return CORACLE_OK;
}

/* The file with this name, given in two parts, or NULL. */
static const char *find_name(const cr_loader *loader, const char *stem, size_t stem_length, const char *suffix)
{
    for (int i = 0; i < loader->name_count; i++)
        if (strncmp(loader->names[i], stem, stem_length) == 0 && cr_equal(loader->names[i] + stem_length, suffix))
            return loader->names[i];
    return NULL;
}

static size_t stem_length(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? (size_t)(dot - name) : strlen(name);
}

/* For a folder without a program. A file that looks like another engine's model is opened, to say what it is. */
static cr_status report_no_model(cr_loader *loader, const char *place)
{
    for (int i = 0; i < loader->name_count; i++) {
        if (!cr_ends_with(loader->names[i], ".onnx") && !cr_ends_with(loader->names[i], ".nb"))
            continue;
        const cr_status status = cr_open_in_folder(loader, loader->names[i], &loader->program);
        cr_close_source(&loader->program);
        if (status == CORACLE_BAD_MODEL) {
            cr_error_prefix(loader->err, "no model in %s", place);
            return loader->err->status = CORACLE_IO_ERROR;
        }
    }
    return CR_FAIL(loader->err, CORACLE_IO_ERROR,
                   "no model in %s: cannot find inference.json, a .pdmodel file or __model__: " NOT_FOUND, place);
}

static cr_status choose_program(cr_loader *loader, const char **program)
{
    static const char *const usual[] = {"__model__.json", "__model__",     "inference.json", "inference.pdmodel",
                                        "model.json",     "model.pdmodel", "model"};
    for (size_t i = 0; i < CR_COUNT(usual); i++)
        if ((*program = find_name(loader, "", 0, usual[i])))
            return CORACLE_OK;
    const char *place = loader->folder ? loader->folder : "the files given";
    for (int i = 0; i < loader->name_count; i++) {
        const char *name = loader->names[i];
        bool paired = cr_ends_with(name, ".json") && find_name(loader, name, stem_length(name), ".pdiparams");
        bool superseded = find_name(loader, name, stem_length(name), ".json") &&
                          find_name(loader, name, stem_length(name), ".pdiparams");
        if (!paired && (!cr_ends_with(name, ".pdmodel") || superseded))
            continue;
        if (*program)
            return CR_FAIL(loader->err, CORACLE_INVALID_ARGUMENT,
                           "%s holds several models, such as %s and %s: name one", place, *program, name);
        *program = name;
    }
    return *program ? CORACLE_OK : report_no_model(loader, place);
}

static cr_status open_weights_beside(cr_loader *loader, const char *program)
{
    static const char *const usual[] = {"__params__", "params", "param"};
    const char *name = find_name(loader, program, stem_length(program), ".pdiparams");
    if (!name && stem_length(program) < strlen(program))
        name = find_name(loader, program, stem_length(program), ".params");
    for (size_t i = 0; !name && i < CR_COUNT(usual); i++)
        name = find_name(loader, "", 0, usual[i]);
    return name ? cr_open_in_folder(loader, name, &loader->weights) : CORACLE_OK;
}

cr_status cr_open_model_files(cr_loader *loader, bool with_weights)
{
    const cr_model_location *at = &loader->location;
    const char *program = NULL;
    if (!at->path && !at->files[0].name) {
        CR_TRY(open_memory(loader, &at->files[0], "the program", &loader->program));
        return at->file_count > 1 && with_weights
                   ? open_memory(loader, &at->files[1], "the weights buffer", &loader->weights)
                   : CORACLE_OK;
    }
    if (at->path && !cr_is_folder(at->path)) {
        CR_TRY(open_path(loader, at->path, &loader->program));
        if (at->weights_path)
            return with_weights ? open_path(loader, at->weights_path, &loader->weights) : CORACLE_OK;
        for (program = at->path + strlen(at->path); program > at->path && !cr_is_path_separator(program[-1]);)
            program--;
        loader->folder = cr_arena_text(&loader->temporary, at->path, (size_t)(program - at->path));
    } else {
        loader->folder = at->path;
    }
    CR_TRY(list_names(loader));
    if (!program) {
        CR_TRY(choose_program(loader, &program));
        CR_TRY(cr_open_in_folder(loader, program, &loader->program));
    }
    if (with_weights && at->weights_path)
        return open_path(loader, at->weights_path, &loader->weights);
    return with_weights ? open_weights_beside(loader, program) : CORACLE_OK;
}
