/* Reads Paddle 3's JSON programs. Its keys are terse: "#" is a kind or a name, "%" a value's number, "I" and "O" inputs
 * and outputs, "A" attributes, "TT" a type and "D" its data. Names begin with the number of their dialect. */
#include "load/finish.h"
#include "load/first_names.h"
#include "load/json.h"
#include "load/json_names.h"
#include "load/kernel_binding.h"

#define EACH_ITEM(item, array)                                                                                         \
    for (const cr_json *item = NULL, *item##_of = (array); (item = cr_json_next(item##_of, item));)

static cr_status read_json_block(cr_loader *loader, const cr_json *block);

static const char *text_of(const cr_json *object, const char *key)
{
    return cr_json_text(cr_json_member(object, key));
}

static const char *without_dialect(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot ? dot + 1 : name;
}

/* The 16-bit floats are widened. */
static cr_dtype json_dtype(const cr_json *type)
{
    static const struct {
        const char *name;
        cr_dtype dtype;
    } types[] = {{"t_f32", CORACLE_FLOAT32}, {"t_f16", CORACLE_FLOAT32}, {"t_bf16", CORACLE_FLOAT32},
                 {"t_f64", CORACLE_FLOAT64}, {"t_i64", CORACLE_INT64},   {"t_i32", CORACLE_INT32},
                 {"t_i8", CORACLE_INT8},     {"t_ui8", CORACLE_UINT8},   {"t_bool", CORACLE_BOOL},
                 {"t_c64", CR_COMPLEX},      {"t_c128", CR_COMPLEX}};
    for (size_t i = 0; i < CR_COUNT(types); i++)
        if (cr_equal(without_dialect(text_of(type, "#")), types[i].name))
            return types[i].dtype;
    return CORACLE_UNKNOWN_DTYPE;
}

static cr_status declare_type(cr_loader *loader, cr_variable *variable, const cr_json *type, bool in_list)
{
    const char *kind = without_dialect(text_of(type, "#"));
    const cr_json *data = cr_json_member(type, "D");
    if (cr_equal(kind, "t_dense_tensor_array")) {
        variable->dtype = CR_ARRAY;
    } else if (cr_equal(kind, "t_dtensor") || cr_equal(kind, "t_selected_rows")) {
        variable->dtype = json_dtype(cr_json_item(data, 0));
        variable->shape.rank = 0;
        EACH_ITEM(extent, cr_json_item(data, 1)) {
            if (variable->shape.rank == CR_MAX_RANK)
                return CR_FAIL(loader->err, CORACLE_UNSUPPORTED, "a tensor's rank is over the limit of %d",
                               CR_MAX_RANK);
            variable->shape.dims[variable->shape.rank++] = cr_parse_int(cr_json_text(extent));
        }
    } else if (cr_equal(kind, "t_vec") && !in_list) {
        variable->is_list = true;
        EACH_ITEM(item_type, data) {
            cr_variable *item = CR_NEW(&loader->temporary, cr_variable, 1);
            *item = (cr_variable){variable->name, loader->depth, .shape.rank = -1};
            CR_PUSH(&loader->temporary, variable->items, variable->item_count, item);
            CR_TRY(declare_type(loader, item, item_type, true));
        }
    }
    return CORACLE_OK;
}

/* `key` is where the result keeps its number. */
static cr_status declare_result(cr_loader *loader, const cr_json *result, const char *key, cr_variable **variable)
{
    const char *number = text_of(result, key);
    if (!*number || cr_names_get(&loader->variables, number))
        return CR_BAD_PROGRAM(loader, "value \"%s\" has no number of its own", number);
    *variable = cr_variable_named(loader, number);
    return declare_type(loader, *variable, cr_json_member(result, "TT"), false);
}

/* NULL for an operand that is absent. */
static cr_variable *operand_variable(cr_loader *loader, const cr_json *operand)
{
    const char *number = text_of(operand, "%");
    return !operand || cr_equal(number, "0") ? NULL : cr_variable_named(loader, number);
}

static bool is_complex(const cr_json *typed)
{
    const char *kind = text_of(typed, "#");
    return (cr_equal(kind, "0.a_c64") || cr_equal(kind, "0.a_c128")) && cr_json_item(cr_json_member(typed, "D"), 1);
}

static void push_json_number(cr_arena *arena, cr_attributes *attributes, cr_attribute *attribute, const cr_json *typed)
{
    const cr_json *data = typed->kind == CR_JSON_OBJECT ? cr_json_member(typed, "D") : typed;
    const char *text = data ? cr_json_text(data) : text_of(typed, "VD"); /* which spells out infinity and NaN */
    attribute->is_bool = cr_equal(text, "true") || cr_equal(text, "false");
    if (is_complex(typed))
        cr_attribute_push_complex(arena, attributes, attribute, cr_parse_real(cr_json_text(cr_json_item(data, 0))),
                                  cr_parse_real(cr_json_text(cr_json_item(data, 1))));
    else if (cr_equal(text_of(typed, "#"), "0.a_str"))
        cr_attribute_push_text(arena, attribute, text);
    else if (cr_is_int_text(text) || attribute->is_bool)
        cr_attribute_push_int(arena, attribute, cr_parse_int(text));
    else
        cr_attribute_push_real(arena, attribute, cr_parse_real(text));
}

static void read_json_attributes(cr_loader *loader, const cr_json *op, cr_attributes *attributes)
{
    cr_arena *arena = &loader->graph->arena;
    EACH_ITEM(entry, cr_json_member(op, "A")) {
        const char *name = text_of(entry, "N");
        const cr_json *typed = cr_json_member(entry, "AT"), *data = cr_json_member(typed, "D");
        if (!typed || cr_equal(name, "struct_name") || cr_equal(name, "place"))
            continue;
        cr_attribute *attribute = cr_attribute_add(arena, attributes, cr_arena_text(arena, name, strlen(name)));
        if (cr_equal(without_dialect(text_of(typed, "#")), "a_scalar") &&
            cr_json_item(data, 1)) { /* its type, then its value */
            push_json_number(arena, attributes, attribute, cr_json_item(data, 1));
        } else if (data && data->kind == CR_JSON_STRING) {
            attribute->text = cr_arena_text(arena, data->text, strlen(data->text));
        } else if (data && data->kind == CR_JSON_ARRAY && !is_complex(typed)) {
            attribute->is_list = true;
            EACH_ITEM(item, data)
                push_json_number(arena, attributes, attribute, item);
        } else {
            push_json_number(arena, attributes, attribute, typed);
        }
    }
}

static cr_status read_json_inputs(cr_loader *loader, const cr_json *op, cr_node *node)
{
    int position = 0;
    EACH_ITEM(operand, cr_json_member(op, "I")) {
        cr_variable *variable = operand_variable(loader, operand);
        const cr_operand *wanted = position < CR_MAX_OPERANDS ? &node->op->inputs[position++] : &(cr_operand){0};
        bool listed = variable && variable->item_count > 0;
        /* Sizes may come as a list with a tensor for each, where we take one tensor. */
        cr_node *reader =
            listed && !wanted->list && wanted->or_attribute ? cr_begin_node(loader, &cr_op_int_list) : node;
        for (int i = 0; i < (listed ? variable->item_count : 1); i++) {
            cr_value *value = NULL;
            if (listed || (variable && !variable->is_list))
                CR_TRY(cr_variable_read(loader, listed ? variable->items[i] : variable, &value));
            cr_node_add_input(loader->graph, reader, value);
        }
        if (reader != node) {
            CR_TRY(cr_finish_node(loader, reader));
            cr_node_add_input(loader->graph, node, reader->outputs[0]);
        }
    }
    return CORACLE_OK;
}

/* An in-place operator's first result is the variable that it changes, `target`, under another number. */
static cr_status read_json_outputs(cr_loader *loader, const cr_json *op, cr_node *node, cr_variable *target)
{
    int wanted = node->op ? node->op->outputs : CR_ANY_OUTPUTS;
    EACH_ITEM(result, cr_json_member(op, "O")) {
        cr_variable *variable;
        if (cr_equal(text_of(result, "%"), "0")) {
            cr_node_add_output(loader->graph, node, NULL);
            continue;
        }
        CR_TRY(declare_result(loader, result, "%", &variable));
        if (target && node->output_count == 0) {
            target->dtype = variable->dtype;
            target->shape = variable->shape;
            cr_names_put(&loader->variables, &loader->temporary, variable->name, target);
            variable = target;
        }
        for (int i = 0; i < (variable->is_list ? variable->item_count : 1); i++)
            if (wanted == CR_ANY_OUTPUTS || node->output_count < wanted)
                cr_variable_write(loader, variable->is_list ? variable->items[i] : variable,
                                  cr_node_add_output(loader->graph, node, NULL));
    }
    return CORACLE_OK;
}

static const cr_json *region_block(const cr_json *holder, int index)
{
    return cr_json_item(cr_json_member(cr_json_item(cr_json_member(holder, "regions"), index), "blocks"), 0);
}

static cr_status read_json_control(cr_loader *loader, const cr_json *op, cr_node *node)
{
    cr_scope scopes[2];
    bool loops = cr_is(node, &cr_op_while);
    for (int i = 0; i < (loops ? 1 : 2); i++) {
        CR_TRY(cr_enter_block(loader, &scopes[i]));
        CR_TRY(read_json_block(loader, region_block(op, i)));
        cr_leave_block(loader, &scopes[i]);
    }
    CR_TRY(read_json_outputs(loader, op, node, NULL));
    return loops ? cr_finish_while(loader, node, &scopes[0]) : cr_finish_if(loader, node, scopes);
}

static cr_port_groups json_port_groups(cr_loader *loader, const cr_json *ports)
{
    cr_port_groups all = {0};
    int first = 0;
    EACH_ITEM(port, ports) {
        const cr_variable *variable = operand_variable(loader, port);
        const bool list = variable && variable->is_list;
        CR_PUSH(&loader->temporary, all.groups, all.count,
                ((cr_port_group){NULL, first, list ? variable->item_count : 1, list, !variable}));
        first += all.groups[all.count - 1].count;
    }
    return all;
}

static cr_status read_json_custom(cr_loader *loader, const cr_json *op, cr_node *node, const char *name)
{
    read_json_attributes(loader, op, &node->attributes);
    const cr_port_groups inputs = json_port_groups(loader, cr_json_member(op, "I"));
    EACH_ITEM(operand, cr_json_member(op, "I")) {
        const cr_variable *variable = operand_variable(loader, operand);
        for (int i = 0; i < (variable && variable->is_list ? variable->item_count : 1); i++) {
            cr_value *value = NULL;
            if (variable)
                CR_TRY(cr_variable_read(loader, variable->is_list ? variable->items[i] : variable, &value));
            cr_node_add_input(loader->graph, node, value);
        }
    }
    CR_TRY(read_json_outputs(loader, op, node, NULL));
    return cr_finish_custom_node(loader, node, name, inputs, json_port_groups(loader, cr_json_member(op, "O")));
}

static cr_status read_json_unknown(cr_loader *loader, const cr_json *op, const char *written, const char *name)
{
    const char *kernel = cr_has_kernel(written) ? written : name;
    const bool has_kernel = cr_has_kernel(kernel);
    cr_meet_operator(loader, written);
    if (!has_kernel)
        cr_refuse_operator(loader, cr_unknown_operator);
    cr_node *node = cr_begin_node(loader, NULL);
    return has_kernel ? read_json_custom(loader, op, node, kernel) : read_json_outputs(loader, op, node, NULL);
}

static const char *object_to_json_attributes(cr_loader *loader, const cr_node *node, cr_known_names more)
{
    const char *objection = NULL;
    for (const cr_attribute *a = node->attributes.first; a && !objection; a = a->next)
        objection = cr_object_to_attribute(loader, a, a->name, node->op, more);
    return objection;
}

static cr_status read_json_operator(cr_loader *loader, const cr_json *op, const char *full_name)
{
    const char *written = without_dialect(full_name);
    const bool in_place = cr_ends_with(written, "_"), paddles_dialect = strncmp(full_name, "1.", 2) == 0;
    const char *name = cr_arena_text(&loader->temporary, written, strlen(written) - (in_place ? 1 : 0));
    const cr_json_operator known = cr_find_json_operator(name);
    const bool belongs_to_kernel = (cr_has_kernel(name) || cr_has_kernel(written)) && !cr_was_first_json_name(name);
    if (!paddles_dialect || !known.op || belongs_to_kernel)
        return read_json_unknown(loader, op, written, name);

    cr_meet_operator(loader, written);
    cr_node *node = cr_begin_node(loader, known.op);
    read_json_attributes(loader, op, &node->attributes);
    CR_TRY(read_json_inputs(loader, op, node));
    if (cr_is(node, &cr_op_if) || cr_is(node, &cr_op_while))
        return read_json_control(loader, op, node);
    const char *objection = object_to_json_attributes(loader, node, known.more);
    if (known.adjust)
        known.adjust(loader, node);
    cr_variable *overwritten = NULL;
    if (in_place && !known.op->trains_in_place)
        overwritten = operand_variable(loader, cr_json_item(cr_json_member(op, "I"), known.overwrites));
    CR_TRY(read_json_outputs(loader, op, node, overwritten));
    return cr_finish_node_despite(loader, node, objection);
}

/* combine makes a list of its operands; split and slice name a list's items. Neither computes anything. */
static cr_status read_json_list(cr_loader *loader, const cr_json *op, const char *name, const cr_attributes *attributes)
{
    const cr_json *operands = cr_json_member(op, "I"), *results = cr_json_member(op, "O");
    if (cr_equal(name, "0.combine")) {
        cr_variable *list = cr_variable_named(loader, text_of(cr_json_item(results, 0), "%"));
        list->is_list = true;
        EACH_ITEM(operand, operands)
            CR_PUSH(&loader->temporary, list->items, list->item_count,
                    cr_variable_named(loader, text_of(operand, "%")));
        return CORACLE_OK;
    }
    const cr_variable *list = operand_variable(loader, cr_json_item(operands, 0));
    int64_t index = cr_attributes_int(attributes, "index", 0);
    EACH_ITEM(result, results) {
        if (!list || index < 0 || index >= list->item_count)
            return CR_BAD_PROGRAM(loader, "a list of tensors has no item %" PRId64, index);
        cr_names_put(&loader->variables, &loader->temporary, text_of(result, "%"), list->items[index++]);
    }
    return CORACLE_OK;
}

static cr_status read_json_op(cr_loader *loader, const cr_json *op)
{
    const char *name = text_of(op, "#");
    const cr_json *operands = cr_json_member(op, "I"), *results = cr_json_member(op, "O");
    cr_variable *variable;

    if (cr_equal(name, "p")) {
        CR_TRY(declare_result(loader, results, "%", &variable));
        if (cr_equal(cr_json_text(cr_json_item(cr_json_member(op, "OA"), 0)), "0")) /* not persistable, so not stored */
            variable->value = cr_empty_value(loader);
        else
            cr_add_parameter(loader, variable, cr_json_text(cr_json_item(cr_json_member(op, "A"), 3)),
                             cr_ends_with(text_of(cr_json_member(results, "TT"), "#"), "t_selected_rows"));
        return CORACLE_OK;
    }
    if (cr_equal(name, "2.yield") && loader->depth > 0) {
        EACH_ITEM(operand, operands) {
            cr_value *value = NULL;
            if ((variable = operand_variable(loader, operand)))
                CR_TRY(cr_variable_read(loader, variable, &value));
            cr_block_add_result(loader, loader->block, value);
        }
        return CORACLE_OK;
    }
    bool is_input = cr_equal(name, "1.data") || cr_equal(name, "1.feed"), is_output = cr_equal(name, "1.fetch");
    bool is_list = cr_equal(name, "0.combine") || cr_equal(name, "0.split") || cr_equal(name, "0.slice");
    if (!is_input && !is_output && !is_list)
        return cr_equal(name, "0.shadow_output") ? CORACLE_OK : read_json_operator(loader, op, name);
    cr_attributes attributes = {0};
    read_json_attributes(loader, op, &attributes);
    if (is_list)
        return read_json_list(loader, op, name, &attributes);
    const char *port = cr_attributes_text(&attributes, "name", "");
    if (is_output)
        return cr_add_output(loader, cr_variable_named(loader, text_of(cr_json_item(operands, 0), "%")), port,
                             cr_attributes_int(&attributes, "col", 0));
    CR_TRY(declare_result(loader, cr_json_item(results, 0), "%", &variable));
    cr_add_input(loader, variable, port, cr_attributes_int(&attributes, "col", 0));
    return CORACLE_OK;
}

static cr_status read_json_block(cr_loader *loader, const cr_json *block)
{
    EACH_ITEM(argument, loader->depth > 0 ? cr_json_member(block, "args") : NULL) {
        cr_variable *variable;
        CR_TRY(declare_result(loader, argument, "#", &variable));
        cr_variable_write(loader, variable, cr_block_add_argument(loader, loader->block));
    }
    int count = 0;
    EACH_ITEM(op, cr_json_member(block, "ops"))
        count++;
    CR_TRY(cr_expect_operators(loader, count));
    EACH_ITEM(op, cr_json_member(block, "ops"))
        CR_TRY(read_json_op(loader, op));
    return CORACLE_OK;
}

cr_status cr_read_json_program(cr_loader *loader, char *text, size_t size)
{
    const cr_json *root;
    CR_TRY(cr_json_parse(text, size, &loader->temporary, &root, loader->err));
    const cr_json *header = cr_json_member(root, "base_code"),
                  *block = region_block(cr_json_member(root, "program"), 0);
    if (!cr_equal(text_of(header, "magic"), "pir") || !block)
        return CR_BAD_PROGRAM(loader, "it is JSON, but not a Paddle program");
    const int64_t newest_version = 4, version = cr_parse_int(text_of(header, "version"));
    if (version > newest_version)
        return CR_FAIL(loader->err, CORACLE_UNSUPPORTED,
                       "its format is JSON version %" PRId64 ", which is newer than version %" PRId64 " of Paddle 3.3",
                       version, newest_version);
    loader->declares_reliably = true;
    loader->description.format = cr_arena_printf(&loader->graph->arena, "Paddle 3 JSON, version %" PRId64, version);
    return read_json_block(loader, block);
}
