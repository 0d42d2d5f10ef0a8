/* Reads the ProgramDesc of Paddle 1.x and 2.x: .pdmodel and __model__ files. */
#include "load/old_operators.h"
#include "load/protobuf.h"

/* Field numbers and enumerators of Paddle's framework.proto. */
enum {
    PROGRAM_BLOCKS = 1,
    PROGRAM_WRITER = 4,
    PROGRAM_VERSIONS = 5,
    BLOCK_VARS = 3,
    BLOCK_OPS = 4,
    VAR_NAME = 1,
    VAR_TYPE = 2,
    VAR_PERSISTABLE = 3
};
enum { VERSIONS_PAIR = 1, PAIR_NAME = 1, PAIR_VERSION = 2, VERSION_NUMBER = 1 };
enum { TYPE_KIND = 1, TYPE_SELECTED_ROWS = 2, TYPE_TENSOR = 3, TENSOR_DESCRIPTION = 1 };
enum { KIND_TENSOR = 7, KIND_SELECTED_ROWS = 8, KIND_TENSOR_ARRAY = 13 };
enum { OP_INPUTS = 1, OP_OUTPUTS = 2, OP_TYPE = 3, OP_ATTRS = 4, SLOT_NAME = 1, SLOT_ARGUMENTS = 2 };
enum {
    ATTR_NAME = 1,
    ATTR_TYPE,
    ATTR_INT,
    ATTR_FLOAT,
    ATTR_STRING,
    ATTR_INTS,
    ATTR_FLOATS,
    ATTR_STRINGS,
    ATTR_BOOL = 10,
    ATTR_BOOLS,
    ATTR_BLOCK,
    ATTR_LONG,
    ATTR_BLOCKS,
    ATTR_LONGS,
    ATTR_DOUBLES,
    ATTR_VAR,
    ATTR_VARS,
    ATTR_DOUBLE,
    ATTR_SCALAR,
    ATTR_SCALARS
};
enum {
    LIST_FIELDS = 1 << ATTR_INTS | 1 << ATTR_FLOATS | 1 << ATTR_STRINGS | 1 << ATTR_BOOLS | 1 << ATTR_LONGS |
                  1 << ATTR_DOUBLES | 1 << ATTR_SCALARS
};
enum { SCALAR_BOOL = 2, SCALAR_INT, SCALAR_REAL, SCALAR_COMPLEX, COMPLEX_REAL = 1, COMPLEX_IMAGINARY };

typedef struct {
    cr_loader *loader;
    cr_pb *blocks;
    int block_count;
    bool damaged;
} proto_reader;

static cr_status read_proto_block(proto_reader *reader, int64_t index);

static const char *field_text(cr_arena *arena, const cr_pb_field *field)
{
    return cr_arena_text(arena, field->bytes.at, (size_t)(field->bytes.end - field->bytes.at));
}

/* The last field of this number, or an empty one. */
static cr_pb_field find_field(cr_pb message, uint64_t number)
{
    cr_pb_field found = {.bytes = {message.at, message.at, message.damaged}};
    for (cr_pb_field field; cr_pb_next(&message, &field);)
        if (field.number == number)
            found = field;
    return found;
}

static const char *find_text(cr_arena *arena, cr_pb message, uint64_t number)
{
    cr_pb_field field = find_field(message, number);
    return field_text(arena, &field);
}

static cr_status declare_variable(cr_loader *loader, cr_pb message)
{
    cr_variable *variable = cr_variable_named(loader, find_text(&loader->temporary, message, VAR_NAME));
    if (variable->value) /* a nested block may declare an outer variable again */
        return CORACLE_OK;
    cr_pb type = find_field(message, VAR_TYPE).bytes;
    uint64_t kind = find_field(type, TYPE_KIND).bits;
    if (kind == KIND_TENSOR_ARRAY) {
        variable->dtype = CR_ARRAY;
        cr_variable_write(loader, variable, cr_append_node(loader, &cr_op_create_array, NULL, NULL)->outputs[0]);
    } else if (kind == KIND_TENSOR || kind == KIND_SELECTED_ROWS) {
        const cr_pb_field description = kind == KIND_TENSOR
                                            ? find_field(find_field(type, TYPE_TENSOR).bytes, TENSOR_DESCRIPTION)
                                            : find_field(type, TYPE_SELECTED_ROWS);
        int64_t code;
        if (!cr_pb_tensor_description(description.bytes, &code, &variable->shape))
            return CR_FAIL(loader->err, CORACLE_UNSUPPORTED, "the rank of \"%s\" is over the limit of %d",
                           variable->name, CR_MAX_RANK);
        variable->dtype = cr_dtype_from_code(code);
        if (find_field(message, VAR_PERSISTABLE).bits && loader->depth == 0)
            cr_add_parameter(loader, variable, variable->name, kind == KIND_SELECTED_ROWS);
    }
    return CORACLE_OK;
}

/* Makes a slot of the variables that two kinds of field name. */
static void read_slot(cr_loader *loader, cr_pb message, uint64_t number, uint64_t other_number, cr_slot **slots)
{
    cr_slot *slot = CR_NEW(&loader->temporary, cr_slot, 1);
    *slot = (cr_slot){find_text(&loader->temporary, message, SLOT_NAME), .next = *slots};
    *slots = slot;
    for (cr_pb_field field; cr_pb_next(&message, &field);)
        if (field.number == number || field.number == other_number)
            CR_PUSH(&loader->temporary, slot->variables, slot->count,
                    cr_variable_named(loader, field_text(&loader->temporary, &field)));
}

static void push_numbers(cr_arena *arena, cr_attribute *attribute, cr_pb numbers, int wire)
{
    for (uint64_t bits; cr_pb_next_number(&numbers, wire, &bits);) {
        union {
            uint64_t bits;
            double number;
        } wide = {bits};
        union {
            uint32_t bits;
            float number;
        } narrow = {(uint32_t)bits};
        if (wire == CR_PB_VARINT)
            cr_attribute_push_int(arena, attribute, (int64_t)bits);
        else
            cr_attribute_push_real(arena, attribute, wire == CR_PB_FIXED64 ? wide.number : narrow.number);
    }
}

static double double_in(cr_pb message, uint64_t number)
{
    const uint64_t bits = find_field(message, number).bits;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void push_scalar(cr_arena *arena, cr_attributes *attributes, cr_attribute *attribute, cr_pb scalar)
{
    for (cr_pb_field part; cr_pb_next(&scalar, &part);) {
        if (part.number == SCALAR_COMPLEX)
            cr_attribute_push_complex(arena, attributes, attribute, double_in(part.bytes, COMPLEX_REAL),
                                      double_in(part.bytes, COMPLEX_IMAGINARY));
        else if (part.number >= SCALAR_BOOL && part.number <= SCALAR_REAL)
            push_numbers(arena, attribute, part.bytes, part.number == SCALAR_REAL ? CR_PB_FIXED64 : CR_PB_VARINT);
    }
}

static void read_proto_attribute(cr_loader *loader, cr_pb message, cr_old_operator *old)
{
    cr_arena *arena = &loader->graph->arena;
    const char *name = find_text(&loader->temporary, message, ATTR_NAME);
    static const char *const not_for_kernels[] = {"op_role",      "op_role_var",  "op_device",
                                                  "op_namescope", "op_callstack", "use_cudnn"};
    for (size_t i = 0; i < CR_COUNT(not_for_kernels); i++)
        if (cr_equal(name, not_for_kernels[i]))
            return;
    if (cr_equal(name, "use_mkldnn") || cr_equal(name, "use_onednn")) {
        old->uses_onednn |= find_field(message, ATTR_BOOL).bits != 0;
        return;
    }
    if (find_field(message, ATTR_VAR).number || find_field(message, ATTR_VARS).number) {
        read_slot(loader, message, ATTR_VAR, ATTR_VARS, &old->inputs);
        return;
    }
    cr_attribute *attribute = cr_attribute_add(arena, &old->attributes, cr_arena_text(arena, name, strlen(name)));
    for (cr_pb_field field; cr_pb_next(&message, &field);) {
        attribute->is_bool |= field.number == ATTR_BOOL || field.number == ATTR_BOOLS;
        attribute->is_list |= field.number < 32 && LIST_FIELDS >> field.number & 1;
        switch (field.number) {
        case ATTR_STRINGS:
            cr_attribute_push_text(arena, attribute, field_text(&loader->temporary, &field));
            break;
        case ATTR_STRING:
            attribute->text = field_text(arena, &field);
            break;
        case ATTR_INT:
        case ATTR_INTS:
        case ATTR_BOOL:
        case ATTR_BOOLS:
        case ATTR_BLOCK:
        case ATTR_LONG:
        case ATTR_LONGS:
            push_numbers(arena, attribute, field.bytes, CR_PB_VARINT);
            break;
        case ATTR_FLOAT:
        case ATTR_FLOATS:
            push_numbers(arena, attribute, field.bytes, CR_PB_FIXED32);
            break;
        case ATTR_DOUBLE:
        case ATTR_DOUBLES:
            push_numbers(arena, attribute, field.bytes, CR_PB_FIXED64);
            break;
        case ATTR_SCALAR:
        case ATTR_SCALARS:
            push_scalar(arena, &old->attributes, attribute, field.bytes);
            break;
        default:
            break;
        }
    }
}

static cr_status first_variable(cr_loader *loader, const cr_slot *slots, const char *name, cr_variable **variable)
{
    const cr_slot *slot = cr_slot_find(slots, name);
    if (!slot)
        return CR_BAD_PROGRAM(loader, "its operand %s is missing", name);
    *variable = slot->variables[0];
    return CORACLE_OK;
}

/* These blocks have no arguments or results: they assign to the variables around them. */
static cr_status read_proto_control(proto_reader *reader, const cr_old_operator *old, bool loops)
{
    cr_loader *loader = reader->loader;
    cr_meet_operator(loader, old->type);
    cr_variable *condition;
    cr_value *value;
    CR_TRY(first_variable(loader, old->inputs, loops ? "Condition" : "Cond", &condition));
    CR_TRY(cr_variable_read(loader, condition, &value));
    if (!loops && !cr_attributes_int(&old->attributes, "is_scalar_condition", 0))
        cr_refuse_operator(loader, "is_scalar_condition false is not implemented");
    cr_node *node = cr_begin_node(loader, loops ? &cr_op_while : &cr_op_if);
    cr_node_add_input(loader->graph, node, value);
    cr_scope scopes[2];
    CR_TRY(cr_enter_block(loader, &scopes[0]));
    CR_TRY(read_proto_block(reader, cr_attributes_int(&old->attributes, "sub_block", -1)));
    if (loops)
        cr_block_add_result(loader, loader->block, condition->value);
    cr_leave_block(loader, &scopes[0]);
    if (loops)
        return cr_finish_while(loader, node, &scopes[0]);
    CR_TRY(cr_enter_block(loader, &scopes[1]));
    cr_leave_block(loader, &scopes[1]);
    return cr_finish_if(loader, node, scopes);
}

static cr_status require_intact(proto_reader *reader)
{
    if (!reader->damaged)
        return CORACLE_OK;
    reader->loader->met_unsupported = false;
    return CR_BAD_PROGRAM(reader->loader, "it is cut short, damaged, or not a Paddle program");
}

static cr_status read_proto_op(proto_reader *reader, cr_pb message)
{
    cr_loader *loader = reader->loader;

    cr_old_operator old = {.type = find_text(&loader->temporary, message, OP_TYPE)};
    old.uses_onednn = cr_equal(old.type, "fused_conv2d");
    for (cr_pb_field field; cr_pb_next(&message, &field);) {
        if (field.number == OP_INPUTS || field.number == OP_OUTPUTS)
            read_slot(loader, field.bytes, SLOT_ARGUMENTS, SLOT_ARGUMENTS,
                      field.number == OP_INPUTS ? &old.inputs : &old.outputs);
        else if (field.number == OP_ATTRS)
            read_proto_attribute(loader, field.bytes, &old);
    }
    CR_TRY(require_intact(reader));
    cr_variable *variable;
    if (cr_equal(old.type, "feed")) {
        CR_TRY(first_variable(loader, old.outputs, "Out", &variable));
        cr_add_input(loader, variable, variable->name, cr_attributes_int(&old.attributes, "col", 0));
        return CORACLE_OK;
    }
    if (cr_equal(old.type, "fetch")) {
        CR_TRY(first_variable(loader, old.inputs, "X", &variable));
        return cr_add_output(loader, variable, variable->name, cr_attributes_int(&old.attributes, "col", 0));
    }
    if (cr_equal(old.type, "while") || cr_equal(old.type, "conditional_block") ||
        cr_equal(old.type, "conditional_block_infer"))
        return read_proto_control(reader, &old, cr_equal(old.type, "while"));
    return cr_translate_operator(loader, &old);
}

static cr_status read_proto_block(proto_reader *reader, int64_t index)
{
    if (index < 0 || index >= reader->block_count || !reader->blocks[index].at)
        return CR_BAD_PROGRAM(reader->loader, "block %" PRId64 " does not exist, or is used twice", index);
    cr_pb variables = reader->blocks[index], ops = variables, counted = variables;
    reader->blocks[index].at = NULL;
    int count = 0;
    for (cr_pb_field field; cr_pb_next(&counted, &field);)
        count += field.number == BLOCK_OPS;
    CR_TRY(cr_expect_operators(reader->loader, count));
    for (cr_pb_field field; cr_pb_next(&variables, &field);)
        if (field.number == BLOCK_VARS)
            CR_TRY(declare_variable(reader->loader, field.bytes));
    for (cr_pb_field field; cr_pb_next(&ops, &field);)
        if (field.number == BLOCK_OPS)
            CR_TRY(read_proto_op(reader, field.bytes));
    return require_intact(reader);
}

static void read_operator_versions(cr_loader *loader, cr_pb versions)
{
    for (cr_pb_field pair; cr_pb_next(&versions, &pair);) {
        if (pair.number != VERSIONS_PAIR)
            continue;
        uint64_t *version = CR_NEW(&loader->temporary, uint64_t, 1);
        *version = find_field(find_field(pair.bytes, PAIR_VERSION).bytes, VERSION_NUMBER).bits;
        cr_names_put(&loader->operator_versions, &loader->temporary,
                     find_text(&loader->temporary, pair.bytes, PAIR_NAME), version);
    }
}

cr_status cr_read_proto_program(cr_loader *loader, const unsigned char *bytes, size_t size)
{
    proto_reader reader = {.loader = loader};
    cr_pb program = {bytes, bytes + size, &reader.damaged};
    loader->paddle_version = (int64_t)find_field(find_field(program, PROGRAM_WRITER).bytes, VERSION_NUMBER).bits;
    read_operator_versions(loader, find_field(program, PROGRAM_VERSIONS).bytes);
    for (cr_pb_field field; cr_pb_next(&program, &field);)
        if (field.number == PROGRAM_BLOCKS && field.wire == CR_PB_BYTES)
            CR_PUSH(&loader->temporary, reader.blocks, reader.block_count, field.bytes);
    reader.damaged |= reader.block_count == 0;
    CR_TRY(require_intact(&reader));
    loader->description.format = "Paddle 1.x or 2.x protobuf";
    return read_proto_block(&reader, 0);
}
