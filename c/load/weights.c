/* Matches the program's parameters to stored tensors: in one file in order of name, or each in a file named after it.
 */
#include "load/builder.h"
#include "load/protobuf.h"

#include <stdlib.h>

enum { LARGEST_READ_AT_ONCE = 64, CODE_FLOAT16 = 4, CODE_BFLOAT16 = 22, CODE_COMPLEX128 = 24 };

static cr_status read_integer(cr_loader *loader, const cr_source *source, int64_t *offset, int size, int64_t *number)
{
    unsigned char bytes[8];
    CR_TRY(cr_source_read(source, *offset, bytes, size, loader->err));
    uint64_t bits = 0;
    for (int i = 0; i < size; i++)
        bits |= (uint64_t)bytes[i] << 8 * i;
    *number = (int64_t)bits;
    *offset += size;
    return CORACLE_OK;
}

static cr_status not_a_tensor(cr_loader *loader, const cr_source *source, int64_t offset)
{
    return CR_BAD_PROGRAM(loader,
                          "%s does not hold a tensor near byte %" PRId64 ": it is damaged, or not a weights file",
                          source->name, offset);
}

/* A stored tensor opens with a version and its LoD levels, each after its size. */
static cr_status skip_lod(cr_loader *loader, const cr_source *source, int64_t *offset)
{
    int64_t version, levels, size;
    CR_TRY(read_integer(loader, source, offset, 4, &version));
    CR_TRY(read_integer(loader, source, offset, 8, &levels));
    if (version != 0 || levels < 0 || levels > 16)
        return not_a_tensor(loader, source, *offset);
    for (; levels > 0; levels--) {
        CR_TRY(read_integer(loader, source, offset, 8, &size));
        *offset = cr_size_add(*offset, size);
    }
    return CORACLE_OK;
}

/* Then come a version and its description after its size. Its elements follow. */
static cr_status read_description(cr_loader *loader, const cr_source *source, int64_t *offset, int64_t *code,
                                  cr_shape *shape)
{
    int64_t version, size;
    unsigned char description[128];
    CR_TRY(read_integer(loader, source, offset, 4, &version));
    CR_TRY(read_integer(loader, source, offset, 4, &size));
    if (version != 0 || size > (int64_t)sizeof description)
        return not_a_tensor(loader, source, *offset);
    CR_TRY(cr_source_read(source, *offset, description, size, loader->err));
    *offset += size;
    bool damaged = false;
    if (!cr_pb_tensor_description((cr_pb){description, description + size, &damaged}, code, shape) || damaged)
        return not_a_tensor(loader, source, *offset);
    return CORACLE_OK;
}

/* Files of different ages disagree over axes of 1, so between ranks only the counts are compared. */
static bool fits_declaration(const cr_shape *declared, const cr_shape *stored)
{
    for (int i = 0; i < declared->rank; i++)
        if (declared->dims[i] <= 0)
            return true;
    if (declared->rank == stored->rank)
        return cr_shape_equal(declared, stored);
    return declared->rank <= 0 ||
           cr_shape_product(declared, 0, declared->rank) == cr_shape_product(stored, 0, stored->rank);
}

static cr_status read_elements(cr_loader *loader, cr_value *value, const cr_source *source, int64_t *offset)
{
    int64_t code;
    cr_shape shape;
    CR_TRY(read_description(loader, source, offset, &code, &shape));
    if (!fits_declaration(&value->shape, &shape))
        return CR_BAD_PROGRAM(loader, "%s does not belong with %s: it holds %s where %s is declared", source->name,
                              loader->program.name, CR_SHOW(&shape), CR_SHOW(&value->shape));
    value->shape = shape;
    if ((value->dtype = cr_dtype_from_code(code)) == CORACLE_UNKNOWN_DTYPE || code == CODE_COMPLEX128)
        return CR_FAIL(loader->err, CORACLE_UNSUPPORTED, "%s holds element type %" PRId64 ", which is not supported",
                       source->name, code);
    cr_constant *constant = value->constant = CR_NEW(&loader->graph->arena, cr_constant, 1);
    cr_tensor *tensor = &constant->owned.tensor;
    if (cr_tensor_describe(tensor, value->dtype, &shape, NULL) != CORACLE_OK)
        return CR_BAD_PROGRAM(loader, "%s holds the impossible shape %s", source->name, CR_SHOW(&shape));
    constant->source = source;
    constant->offset = *offset;
    constant->form = code == CODE_FLOAT16    ? CR_STORED_FLOAT16
                     : code == CODE_BFLOAT16 ? CR_STORED_BFLOAT16
                                             : CR_STORED_AS_IS;
    *offset += constant->form == CR_STORED_AS_IS ? cr_tensor_bytes(tensor) : 2 * tensor->count;
    CR_TRY(cr_source_read(source, *offset, NULL, 0, loader->err));
    cr_allow_for_bytes(loader, cr_tensor_bytes(tensor));
    return source != &loader->weights || tensor->count <= LARGEST_READ_AT_ONCE ? cr_constant_load(constant, loader->err)
                                                                               : CORACLE_OK;
}

/* SelectedRows are stored as a version, the ids of the rows after their count, the table's height, and a tensor of
 * those rows. They become a whole table, in which the other rows are zero. */
static cr_status read_selected_rows(cr_loader *loader, cr_value *value, const cr_source *source, int64_t *offset)
{
    int64_t version, count, height, id;
    CR_TRY(read_integer(loader, source, offset, 4, &version));
    CR_TRY(read_integer(loader, source, offset, 8, &count));
    const int64_t first_id = *offset;
    *offset = cr_size_add(*offset, cr_size_mul(count, 8));
    CR_TRY(read_integer(loader, source, offset, 8, &height));
    cr_value *rows = cr_value_new(loader->graph);
    CR_TRY(read_elements(loader, rows, source, offset));
    if (version != 0 || rows->shape.rank != 2 || rows->shape.dims[0] < count)
        return not_a_tensor(loader, source, *offset);
    height = CR_MAX(height, value->shape.rank > 0 ? value->shape.dims[0] : 0);
    for (int64_t i = 0, at = first_id; i < count; i++) {
        CR_TRY(read_integer(loader, source, &at, 8, &id));
        height = CR_MAX(height, cr_size_add(id, 1));
    }
    const int64_t width = rows->shape.dims[1];
    if (height < 0 || cr_size_mul(height, CR_MAX(width, 1)) > CR_MAX_ELEMENTS)
        return CR_FAIL(loader->err, CORACLE_UNSUPPORTED, "its ids need a table over the limit of 2^40 elements");
    cr_value *table = cr_value_new_constant(loader->graph, rows->dtype, &CR_SHAPE(height, width));
    const cr_tensor *whole = &table->constant->owned.tensor;
    cr_fill(whole, 0);
    for (int64_t i = 0, at = first_id; i < count; i++) {
        CR_TRY(read_integer(loader, source, &at, 8, &id));
        char *row = (char *)whole->data + id * width * cr_dtype_size(whole->dtype);
        CR_TRY(cr_constant_read(rows->constant, i * width, width, row, loader->err));
    }
    cr_constant_unload(rows->constant);
    cr_value_replace(value, table);
    return CORACLE_OK;
}

static cr_status read_parameter(cr_loader *loader, cr_value *value, const cr_source *source, int64_t *offset)
{
    if (cr_names_get(&loader->sparse_parameters, value->name))
        return read_selected_rows(loader, value, source, offset);
    CR_TRY(skip_lod(loader, source, offset));
    return read_elements(loader, value, source, offset);
}

static bool stays_in_folder(const char *name)
{
    for (const char *part = name;; part += strcspn(part, "/\\") + 1) {
        size_t length = strcspn(part, "/\\");
        if (length == 0 || (length == 2 && strncmp(part, "..", 2) == 0) || (length == 2 && part[1] == ':'))
            return false;
        if (part[length] == '\0')
            return true;
    }
}

static cr_status read_own_file(cr_loader *loader, cr_value *value)
{
    if (!stays_in_folder(value->name))
        return CR_BAD_PROGRAM(loader, "its name leads outside the model's folder");
    int64_t offset = 0;
    cr_status status = cr_open_in_folder(loader, value->name, &loader->single_weight);
    if (status == CORACLE_OK)
        status = read_parameter(loader, value, &loader->single_weight, &offset);
    cr_close_source(&loader->single_weight);
    return status;
}

static int compare_parameters(const void *a, const void *b)
{
    return strcmp((*(cr_value *const *)a)->name, (*(cr_value *const *)b)->name);
}

cr_status cr_read_weights(cr_loader *loader)
{
    if (loader->parameter_count == 0)
        return CORACLE_OK;
    qsort(loader->parameters, (size_t)loader->parameter_count, sizeof(cr_value *), compare_parameters);
    int64_t offset = 0;
    for (int i = 0; i < loader->parameter_count; i++) {
        cr_value *value = loader->parameters[i];
        if (i > 0 && cr_equal(value->name, loader->parameters[i - 1]->name)) {
            cr_value_replace(value, loader->parameters[i - 1]);
            continue;
        }
        cr_status status = loader->weights.name ? read_parameter(loader, value, &loader->weights, &offset)
                                                : read_own_file(loader, value);
        if (status == CORACLE_OK)
            continue;
        cr_error_prefix(loader->err, "weight \"%s\"", value->name);
        if (status == CORACLE_IO_ERROR && !loader->weights.name && i == 0)
            cr_error_prefix(loader->err, "%s has no .pdiparams file beside it, nor a file for each weight",
                            loader->program.name);
        return status;
    }
    if (offset < loader->weights.size)
        return CR_BAD_PROGRAM(loader, "%s does not belong with %s: %" PRId64 " bytes are left after the last weight",
                              loader->weights.name, loader->program.name, loader->weights.size - offset);
    return CORACLE_OK;
}
