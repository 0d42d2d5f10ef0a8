/* Applies a row of old_names.c to an operator. */
#include "load/old_operators.h"

#include "load/kernel_binding.h"

static const cr_slot *find_slot(const cr_slot *slots, const char *name, size_t length)
{
    for (; slots; slots = slots->next)
        if (strncmp(slots->name, name, length) == 0 && slots->name[length] == '\0' && slots->count > 0)
            return slots;
    return NULL;
}

const cr_slot *cr_slot_find(const cr_slot *slots, const char *name)
{
    return find_slot(slots, name, strlen(name));
}

/* Takes one word of a row's slots. Gives the slot that it finds, if any, and the mark after that slot's name. */
static const cr_slot *take_slot(const cr_slot *slots, const char **words, char *mark)
{
    const cr_slot *found = NULL;
    for (bool more = true; more;) {
        size_t length = strcspn(*words, "*+| ");
        if (!found && (found = find_slot(slots, *words, length)))
            *mark = (*words)[length];
        *words += strcspn(*words, "| ");
        more = **words == '|';
        *words += **words != '\0';
    }
    return found;
}

static cr_status translate_inputs(cr_loader *loader, const cr_old_operator *old, const char *words, cr_node *node)
{
    while (*words) {
        char mark = ' ';
        const cr_slot *slot = take_slot(old->inputs, &words, &mark);
        cr_node *reader = mark == '+' ? cr_begin_node(loader, &cr_op_int_list) : node;
        for (int i = 0; i < (mark == '+' || mark == '*' ? slot->count : 1); i++) {
            cr_value *value = NULL;
            if (slot)
                CR_TRY(cr_variable_read(loader, slot->variables[i], &value));
            cr_node_add_input(loader->graph, reader, value);
        }
        if (reader != node) {
            CR_TRY(cr_finish_node(loader, reader));
            cr_node_add_input(loader->graph, node, reader->outputs[0]);
        }
    }
    return CORACLE_OK;
}

static void translate_outputs(cr_loader *loader, const cr_old_operator *old, const char *words, cr_node *node)
{
    while (*words) {
        char mark = ' ';
        const cr_slot *slot = take_slot(old->outputs, &words, &mark);
        for (int i = 0; i < (mark == '*' ? slot->count : 1); i++) {
            cr_value *value = cr_node_add_output(loader->graph, node, NULL);
            if (slot)
                cr_variable_write(loader, slot->variables[i], value);
        }
    }
}

static void edit_attributes(cr_loader *loader, const char *edits, cr_node *node)
{
    cr_arena *arena = &loader->graph->arena;
    for (size_t length; *edits; edits += length + (edits[length] == ' ')) {
        length = strcspn(edits, " ");
        size_t split = strcspn(edits, ">=");
        for (cr_attribute *attribute = node->attributes.first; attribute && edits[split] == '>';
             attribute = attribute->next)
            if (strncmp(attribute->name, edits, split) == 0 && attribute->name[split] == '\0')
                attribute->name = cr_arena_text(arena, edits + split + 1, length - split - 1);
        if (edits[split] == '=')
            cr_attributes_set_int(arena, &node->attributes, cr_arena_text(arena, edits, split), edits[split + 1] - '0');
    }
}

static cr_port_groups slot_groups(cr_loader *loader, const cr_slot *slot)
{
    cr_port_groups all = {0};
    for (int first = 0; slot; first += slot->count, slot = slot->next)
        CR_PUSH(&loader->temporary, all.groups, all.count,
                ((cr_port_group){slot->name, first, slot->count, slot->count > 1 || strstr(slot->name, "@VECTOR"),
                                 slot->count == 0 || strstr(slot->name, "@OPTIONAL")}));
    return all;
}

static cr_status translate_custom(cr_loader *loader, const cr_old_operator *old)
{
    cr_node *node = cr_begin_node(loader, NULL);
    node->attributes = old->attributes;
    for (const cr_slot *slot = old->inputs; slot; slot = slot->next) {
        for (int i = 0; i < slot->count; i++) {
            cr_value *value;
            CR_TRY(cr_variable_read(loader, slot->variables[i], &value));
            cr_node_add_input(loader->graph, node, value);
        }
    }
    for (const cr_slot *slot = old->outputs; slot; slot = slot->next)
        for (int i = 0; i < slot->count; i++)
            cr_variable_write(loader, slot->variables[i], cr_node_add_output(loader->graph, node, NULL));
    return cr_finish_custom_node(loader, node, old->type, slot_groups(loader, old->inputs),
                                 slot_groups(loader, old->outputs));
}

cr_status cr_translate_operator(cr_loader *loader, const cr_old_operator *old)
{
    const cr_translation row = cr_find_translation(old->type);
    const bool custom = !row.op && cr_has_kernel(old->type);
    cr_meet_operator(loader, old->type, row.op || custom);
    if (custom)
        return translate_custom(loader, old);
    if (!row.op) {
        for (const cr_slot *slot = old->outputs; slot; slot = slot->next)
            for (int i = 0; i < slot->count; i++)
                cr_variable_write(loader, slot->variables[i], cr_value_new(loader->graph));
        return CORACLE_OK;
    }
    cr_node *node = cr_begin_node(loader, row.op);
    node->attributes = old->attributes;
    edit_attributes(loader, "data_layout>data_format", node);
    edit_attributes(loader, row.edits ? row.edits : "", node);
    CR_TRY(translate_inputs(loader, old, row.inputs ? row.inputs : "X", node));
    if (row.adjust)
        CR_TRY(row.adjust(loader, old, &node));
    translate_outputs(loader, old, row.outputs ? row.outputs : "Out", node);
    return cr_finish_node(loader, node);
}
