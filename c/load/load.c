/* Tells a program's format by its content, reads it, and then finds its weights. */
#include "load/builder.h"
#include "load/declared_types.h"

#include <stdlib.h>

enum { LARGEST_PROGRAM = 128 << 20 };

static cr_status report_unsupported(const cr_loader *loader)
{
    char names[sizeof loader->err->message * 3 / 4] = "";
    for (int i = 0; i < loader->description.operator_count; i++) {
        const cr_operator_use *met = loader->description.operators[i];
        if (met->refusal)
            cr_append(names, sizeof names, "%s%s", *names ? ", " : "", met->use.name);
        if (met->refusal && met->refusal != cr_unknown_operator)
            cr_append(names, sizeof names, " (%s)", met->refusal);
    }
    return CR_FAIL(loader->err, CORACLE_UNSUPPORTED, "unsupported operators: %s", names);
}

static cr_status parse_program(cr_loader *loader, char *bytes, size_t size, bool describe_only)
{
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
        return CR_BAD_PROGRAM(loader, "it was saved again as UTF-16 text; a JSON program must be UTF-8");
    size_t start = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    start += strspn(bytes + start, " \t\r\n");
    /* A protobuf program begins with a line feed, and its next byte may be a brace; but then comes no text. */
    bool is_json = bytes[start] == '{' && bytes[start + 1 + strspn(bytes + start + 1, " \t\r\n")] == '"';
    cr_status status = is_json ? cr_read_json_program(loader, bytes + start, size - start)
                               : cr_read_proto_program(loader, (const unsigned char *)bytes, size);
    if (status != CORACLE_OK && loader->written_name)
        cr_error_prefix(loader->err, "operator %d (%s)", loader->position, loader->written_name);
    if (status == CORACLE_OK)
        cr_correct_declared_types(loader);
    if (status == CORACLE_OK)
        status = cr_finish_ports(loader);
    return loader->met_unsupported && (!describe_only || status != CORACLE_OK) ? report_unsupported(loader) : status;
}

cr_status cr_load(cr_loader *loader, const cr_model_location *location, bool describe_only)
{
    loader->location = *location;
    loader->block = &loader->graph->main;
    CR_TRY(cr_open_model_files(loader, !describe_only));
    const cr_source *program = &loader->program;
    if (program->size == 0 || program->size > LARGEST_PROGRAM)
        return CR_BAD_PROGRAM(loader, "%s is %s", program->name,
                              program->size ? "over the limit of 128 MiB for a program" : "empty");
    cr_allow_for_bytes(loader, program->size);
    char *bytes = CR_NEW(&loader->temporary, char, program->size + 1);
    CR_TRY(cr_source_read(program, 0, bytes, program->size, loader->err));
    cr_status status = parse_program(loader, bytes, (size_t)program->size, describe_only);
    if (status != CORACLE_OK)
        cr_error_prefix(loader->err, "%s", program->name);
    else if (!describe_only)
        status = cr_read_weights(loader);
    cr_arena_free(&loader->temporary);
    return status;
}

void cr_loader_close(cr_loader *loader)
{
    cr_close_source(&loader->program);
    cr_close_source(&loader->weights);
    cr_close_source(&loader->single_weight);
    free(loader->listing.names);
    cr_arena_free(&loader->temporary);
}
