/* Applies a row of old_names.c to an operator. */
#include "load/old_operators.h"

#include "load/finish.h"
#include "load/first_names.h"
#include "load/kernel_binding.h"
#include "load/old_objections.h"
#include "load/old_onednn.h"

/* The variables that one word of a row finds. There are none for an absent operand. */
typedef struct {
    cr_variable **variables;
    int count;
    bool are_sizes;
} found_operand;

static found_operand find_operand(const cr_slot *slots, const char **words)
{
    found_operand found = {0};
    cr_slot_choice choice = {.has_alternative = true};
    while (choice.has_alternative && cr_read_slot_choice(words, &choice)) {
        const cr_slot *slot = cr_slot_find_bytes(slots, choice.name, choice.length);
        if (slot && found.count == 0)
            found = (found_operand){.variables = slot->variables,
                                    .count = choice.form == CR_ONE_TENSOR ? 1 : slot->count,
                                    .are_sizes = choice.form == CR_SIZE_LIST};
    }
    return found;
}

static cr_status read_variables(cr_loader *loader, cr_variable *const *variables, int count, cr_node *reader)
{
    for (int i = 0; i < count; i++) {
        cr_value *value;
        CR_TRY(cr_variable_read(loader, variables[i], &value));
        cr_node_add_input(loader->graph, reader, value);
    }
    return CORACLE_OK;
}

static void write_variables(cr_loader *loader, cr_variable *const *variables, int count, cr_node *writer)
{
    for (int i = 0; i < count; i++)
        cr_variable_write(loader, variables[i], cr_node_add_output(loader->graph, writer, NULL));
}

static cr_status translate_inputs(cr_loader *loader, const cr_old_operator *old, const char *words, cr_node *node)
{
    while (*words) {
        const found_operand found = find_operand(old->inputs, &words);
        if (found.count == 0) {
            cr_node_add_input(loader->graph, node, NULL);
        } else if (found.are_sizes) {
            cr_node *joiner = cr_begin_node(loader, &cr_op_int_list);
            CR_TRY(read_variables(loader, found.variables, found.count, joiner));
            CR_TRY(cr_finish_node(loader, joiner));
            cr_node_add_input(loader->graph, node, joiner->outputs[0]);
        } else {
            CR_TRY(read_variables(loader, found.variables, found.count, node));
        }
    }
    return CORACLE_OK;
}

static void translate_outputs(cr_loader *loader, const cr_old_operator *old, const char *words, cr_node *node)
{
    while (*words) {
        const found_operand found = find_operand(old->outputs, &words);
        if (found.count == 0)
            cr_node_add_output(loader->graph, node, NULL);
        write_variables(loader, found.variables, found.count, node);
    }
}

static void edit_attributes(cr_loader *loader, const cr_attribute_edit *edit, cr_node *node)
{
    if (edit->until > 0 && loader->paddle_version >= edit->until)
        return;
    if (!edit->old_name) {
        if (!edit->if_absent || !cr_attributes_find(&node->attributes, edit->name))
            cr_attributes_set_int(&loader->graph->arena, &node->attributes, edit->name, edit->value);
        return;
    }
    for (cr_attribute *attribute = node->attributes.first; attribute; attribute = attribute->next)
        if (cr_equal(attribute->name, edit->old_name))
            attribute->name = edit->name;
}

static cr_port_groups slot_groups(cr_loader *loader, const cr_slot *slots)
{
    cr_port_groups all = {0};
    int first = 0;
    for (const cr_slot *slot = slots; slot; slot = slot->next) {
        const cr_port_group group = {.name = slot->name,
                                     .first = first,
                                     .count = slot->count,
                                     .list = slot->count > 1 || strstr(slot->name, "@VECTOR"),
                                     .optional = slot->count == 0 || strstr(slot->name, "@OPTIONAL")};
        CR_PUSH(&loader->temporary, all.groups, all.count, group);
        first += slot->count;
    }
    return all;
}

static cr_status translate_custom(cr_loader *loader, const cr_old_operator *old)
{
    cr_node *node = cr_begin_node(loader, NULL);
    node->attributes = old->attributes;
    for (const cr_slot *slot = old->inputs; slot; slot = slot->next)
        CR_TRY(read_variables(loader, slot->variables, slot->count, node));
    for (const cr_slot *slot = old->outputs; slot; slot = slot->next)
        write_variables(loader, slot->variables, slot->count, node);
    return cr_finish_custom_node(loader, node, old->type, slot_groups(loader, old->inputs),
                                 slot_groups(loader, old->outputs));
}

cr_status cr_translate_operator(cr_loader *loader, const cr_old_operator *old)
{
    const cr_translation row = cr_find_translation(old->type);
    cr_meet_operator(loader, old->type);
    if (cr_has_kernel(old->type) && !cr_was_first_protobuf_name(old->type))
        return translate_custom(loader, old);
    if (!row.op) {
        cr_refuse_operator(loader, cr_unknown_operator);
        for (const cr_slot *slot = old->outputs; slot; slot = slot->next)
            for (int i = 0; i < slot->count; i++)
                cr_variable_write(loader, slot->variables[i], cr_value_new(loader->graph));
        return CORACLE_OK;
    }
    const char *objection = cr_object_to_old_operator(loader, old, &row);
    cr_node *node = cr_begin_node(loader, row.op);
    node->attributes = old->attributes;
    edit_attributes(loader, &(cr_attribute_edit){.name = "data_format", .old_name = "data_layout"}, node);
    for (const cr_attribute_edit *edit = row.edits; edit && edit->name; edit++)
        edit_attributes(loader, edit, node);
    CR_TRY(translate_inputs(loader, old, row.inputs, node));
    if (row.adjust)
        CR_TRY(row.adjust(loader, old, &node));
    CR_TRY(cr_follow_onednn(loader, old, &node));
    translate_outputs(loader, old, row.outputs ? row.outputs : "Out", node);
    return cr_finish_node_despite(loader, node, objection);
}
