#include "load/kernel_binding.h"

#include "load/first_names.h"
#include "load/json.h"
#include "load/kernel_orders.h"
#include "plugin/custom.h"

#define MISFIT(m, ...) CR_FAIL((m)->err, CORACLE_UNSUPPORTED, __VA_ARGS__)

static const char *const group_titles[] = {"inputs", "attributes", "outputs"};

/* What a name can be told by. A kind of argument fits a set of these. */
enum {
    IS_TENSOR = 1,
    IS_OPTIONAL = 2,
    IS_TENSORS = 4,
    IS_BOOL = 8,
    IS_INT = 16,
    IS_REAL = 32,
    IS_TEXT = 64,
    AS_LIST = 4, /* a shift */
    IS_NUMBER = IS_BOOL | IS_INT | IS_REAL
};

static int forms_of_kind(int kind)
{
    static const int forms[] = {[PD_ARG_TYPE_TENSOR] = IS_TENSOR,
                                [PD_ARG_TYPE_OPTIONAL_TENSOR] = IS_OPTIONAL,
                                [PD_ARG_TYPE_LIST_TENSOR] = IS_TENSORS,
                                [PD_ARG_TYPE_OPTIONAL_MULTI_TENSOR] = IS_TENSORS,
                                [PD_ARG_TYPE_BOOL] = IS_BOOL,
                                [PD_ARG_TYPE_FLOAT32] = IS_REAL,
                                [PD_ARG_TYPE_FLOAT64] = IS_REAL,
                                [PD_ARG_TYPE_INT32] = IS_INT,
                                [PD_ARG_TYPE_INT64] = IS_INT,
                                [PD_ARG_TYPE_STRING] = IS_TEXT,
                                [PD_ARG_TYPE_SCALAR] = IS_NUMBER,
                                [PD_ARG_TYPE_INT_ARRAY] = IS_INT << AS_LIST,
                                [PD_ARG_TYPE_DATA_TYPE] = IS_INT | IS_TEXT,
                                [PD_ARG_TYPE_DATA_LAYOUT] = IS_TEXT,
                                [PD_ARG_TYPE_LIST_BOOL] = IS_BOOL << AS_LIST,
                                [PD_ARG_TYPE_LIST_INT32] = IS_INT << AS_LIST,
                                [PD_ARG_TYPE_LIST_INT64] = IS_INT << AS_LIST,
                                [PD_ARG_TYPE_LIST_FLOAT32] = IS_REAL << AS_LIST,
                                [PD_ARG_TYPE_LIST_FLOAT64] = IS_REAL << AS_LIST,
                                [PD_ARG_TYPE_LIST_STRING] = IS_TEXT << AS_LIST,
                                [PD_ARG_TYPE_LIST_SCALAR] = IS_NUMBER << AS_LIST};
    return forms[kind];
}

static int form_of_item(const cr_attribute *a)
{
    if (a->text || a->texts)
        return IS_TEXT;
    if (a->is_bool)
        return IS_BOOL;
    return a->is_real ? IS_REAL : IS_INT;
}

static int form_of_attribute(const cr_attribute *a)
{
    if (!a->text && a->count == 0)
        return (IS_NUMBER | IS_TEXT) << AS_LIST;
    return a->is_list ? form_of_item(a) << AS_LIST : form_of_item(a);
}

static int form_of_port(const cr_port_group *port)
{
    if (port->list)
        return IS_TENSORS;
    return port->optional ? IS_OPTIONAL : IS_TENSOR;
}

/* Something of the operator's that an argument could be. */
typedef struct {
    const char *name;
    int form;
    cr_argument_source source;
} offer;

typedef struct {
    cr_loader *loader;
    cr_node *node;
    cr_error *err;
    cr_kernel_binding *binding;
    offer *offers[CR_ARGUMENT_GROUPS];
    int counts[CR_ARGUMENT_GROUPS];
    int inputs_as_attributes;
} matching;

static void offer_ports(matching *m, cr_argument_group group, cr_port_groups ports)
{
    for (int i = 0; i < ports.count; i++) {
        const cr_port_group *p = &ports.groups[i];
        const offer next = {p->name, form_of_port(p), {.first = p->first, .count = p->count}};
        CR_PUSH(&m->loader->temporary, m->offers[group], m->counts[group], next);
    }
}

static void offer_attributes(matching *m)
{
    for (const cr_attribute *a = m->node->attributes.first; a; a = a->next)
        if (!cr_equal(a->name, "with_quant_attr") && !cr_equal(a->name, "stop_gradient"))
            CR_PUSH(&m->loader->temporary, m->offers[CR_ATTRIBUTES], m->counts[CR_ATTRIBUTES],
                    ((offer){a->name, form_of_attribute(a), {.attribute = a}}));
}

/* A slot's "@VECTOR" or "@OPTIONAL" may be left out. */
static const offer *offer_named(const matching *m, cr_argument_group group, const char *name)
{
    const size_t length = strlen(name);
    for (int i = 0; i < m->counts[group]; i++) {
        const char *offered = m->offers[group][i].name;
        if (offered && strncmp(offered, name, length) == 0 && (offered[length] == '\0' || offered[length] == '@'))
            return &m->offers[group][i];
    }
    return NULL;
}

static cr_status explain_order(const matching *m, cr_argument_group group, const char *problem)
{
    char names[400] = "";
    for (int i = 0; i < m->counts[group]; i++)
        cr_append(names, sizeof names, "%s%s", i ? ", " : "", m->offers[group][i].name);
    return MISFIT(m,
                  "%s. The operator's %s are: %s. Give them in the kernel's order, with coracle_kernel_set_order, "
                  "kernel.SetOrder or --kernel-order",
                  problem, group_titles[group], *names ? names : "none");
}

static const cr_attribute *default_attribute(cr_arena *arena, const char *text)
{
    cr_attribute *attribute = cr_attribute_add(arena, &(cr_attributes){0}, "");
    if (*text && strchr("-0123456789", *text))
        cr_attribute_push_real(arena, attribute, cr_parse_real(text));
    else if (*text)
        attribute->text = cr_arena_text(arena, text, strlen(text));
    return attribute;
}

/* The operator's input that has this attribute's value, or -1. */
static int64_t input_for_attribute(const matching *m, const cr_order_entry *entry)
{
    for (int i = 0; m->binding->replaced && i < CR_MAX_OPERANDS; i++)
        if (m->node->op->inputs[i].or_attribute && cr_equal(m->node->op->inputs[i].name, entry->name))
            return i;
    return entry->input;
}

/* NULL unless the input is one tensor, and is there. */
static const offer *offered_input(const matching *m, int64_t index)
{
    if (index >= m->counts[CR_INPUTS])
        return NULL;
    const offer *input = &m->offers[CR_INPUTS][index];
    return input->source.count == 1 && m->node->inputs[input->source.first] ? input : NULL;
}

static cr_status match_entry(matching *m, cr_argument_group group, int index, const cr_order_entry *entry)
{
    cr_argument_source *source = &m->binding->sources[group][index];
    const int64_t input = group == CR_ATTRIBUTES ? input_for_attribute(m, entry) : -1;
    const offer *found = input >= 0 ? offered_input(m, input) : offer_named(m, group, entry->name);
    if (input >= 0)
        m->inputs_as_attributes++;
    if (input == 1 && cr_attributes_int(&m->node->attributes, "reduce_all", 0)) /* the old way to name no axes */
        source->attribute = default_attribute(&m->loader->graph->arena, "");
    else if (found)
        *source = found->source;
    else if (entry->fallback && group == CR_ATTRIBUTES)
        source->attribute = default_attribute(&m->loader->graph->arena, entry->fallback);
    else if (m->binding->kernel->kinds[group][index] != PD_ARG_TYPE_PLACE)
        return explain_order(m, group, cr_arena_printf(&m->loader->temporary, "it has no \"%s\"", entry->name));
    return CORACLE_OK;
}

static cr_status match_by_names(matching *m, cr_argument_group group, const char *names)
{
    const int wanted = m->binding->kernel->counts[group];
    const cr_order order = cr_parse_order(&m->loader->temporary, names);
    for (int i = 0; i < CR_MIN(order.count, wanted); i++)
        CR_TRY(match_entry(m, group, i, &order.entries[i]));
    if (order.count != wanted)
        return MISFIT(m, "its kernel takes %d %s, and should take %d", wanted, group_titles[group], order.count);
    return CORACLE_OK;
}

/* A place is no argument of the operator's. A built-in operator's kernel may also have outputs for training, and may
 * take none of the attributes. */
static cr_status check_count(const matching *m, cr_argument_group group, int offered)
{
    const cr_registration *kernel = m->binding->kernel;
    const int wanted = kernel->counts[group];
    int places = 0;
    for (int i = 0; i < wanted; i++)
        places += kernel->kinds[group][i] == PD_ARG_TYPE_PLACE;
    const bool may_differ = (group == CR_OUTPUTS && wanted > offered) || (group == CR_ATTRIBUTES && wanted == 0);
    if (wanted - places == offered || (m->binding->replaced && may_differ))
        return CORACLE_OK;
    return MISFIT(m, "its kernel takes %d %s, and the operator has %d", wanted - places, group_titles[group], offered);
}

/* Without names there are the file's order, those of PD_RegisterOperator, and kinds that only one argument has. */
static const offer *only_candidate(const matching *m, cr_argument_group group, int offered, int index)
{
    static const char *const conventions[] = {"Input_%d", "Attr_%d", "Output_%d"};
    const offer *offers = m->offers[group];
    if (offered == 1)
        return &offers[0];
    if (!offers[0].name)
        return &offers[index];
    const offer *found = offer_named(m, group, cr_arena_printf(&m->loader->temporary, conventions[group], index));
    if (found)
        return found;
    const int forms = forms_of_kind(m->binding->kernel->kinds[group][index]);
    for (int i = 0; i < offered; i++) {
        if (!(offers[i].form & forms))
            continue;
        if (found)
            return NULL;
        found = &offers[i];
    }
    return found;
}

static cr_status match_unaided(matching *m, cr_argument_group group)
{
    const cr_registration *kernel = m->binding->kernel;
    const int offered = m->counts[group] - (group == CR_INPUTS ? m->inputs_as_attributes : 0);
    CR_TRY(check_count(m, group, offered));
    bool *taken = CR_NEW(&m->loader->temporary, bool, m->counts[group]);
    for (int i = 0; i < kernel->counts[group]; i++) {
        if (!forms_of_kind(kernel->kinds[group][i]) || (i >= offered && group == CR_OUTPUTS))
            continue;
        const offer *found = only_candidate(m, group, offered, i);
        if (!found || taken[found - m->offers[group]])
            return explain_order(m, group, "the model does not say in which order its kernel takes its arguments");
        taken[found - m->offers[group]] = true;
        m->binding->sources[group][i] = found->source;
    }
    return CORACLE_OK;
}

static cr_status check_argument(const matching *m, cr_argument_group group, int index)
{
    const int kind = m->binding->kernel->kinds[group][index], forms = forms_of_kind(kind);
    const cr_argument_source source = m->binding->sources[group][index];
    if (group != CR_ATTRIBUTES) {
        const char *title = group == CR_INPUTS ? "input" : "output";
        if (forms != IS_TENSORS && source.count > 1)
            return MISFIT(m, "%s %d is a list, and its kernel takes one tensor", title, index);
        if (group == CR_INPUTS && kind == PD_ARG_TYPE_TENSOR && (source.count == 0 || !m->node->inputs[source.first]))
            return MISFIT(m, "input %d is absent, and its kernel does not take it as optional", index);
        return CORACLE_OK;
    }
    /* Numbers convert among themselves, and one alone may stand for a list. */
    int accepted = forms & IS_NUMBER ? forms | IS_NUMBER : forms;
    if (forms & IS_NUMBER << AS_LIST)
        accepted |= IS_NUMBER | IS_NUMBER << AS_LIST;
    const int form = source.attribute ? form_of_attribute(source.attribute) : IS_NUMBER;
    if (forms && !(form & accepted))
        return MISFIT(m, "attribute \"%s\" is not of the kind that its kernel takes as attribute %d",
                      source.attribute ? source.attribute->name : "", index);
    return CORACLE_OK;
}

static cr_status bind_kernel(matching *m, cr_port_groups inputs, cr_port_groups outputs)
{
    const cr_registration *kernel = m->binding->kernel,
                          *order = cr_find_registration(CR_ARGUMENT_ORDER, kernel->name, UNDEFINED);
    if (kernel->flaw)
        return MISFIT(m, "its kernel was registered with %s", kernel->flaw);
    offer_ports(m, CR_INPUTS, inputs);
    offer_ports(m, CR_OUTPUTS, outputs);
    offer_attributes(m);
    const cr_argument_group groups[] = {CR_ATTRIBUTES, CR_INPUTS, CR_OUTPUTS};
    for (size_t g = 0; g < CR_COUNT(groups); g++) {
        const cr_argument_group group = groups[g];
        const char *names = order && order->names[group] ? order->names[group] : kernel->names[group];
        if (group != CR_ATTRIBUTES && m->counts[group] > 0 && !m->offers[group]->name)
            names = NULL;
        else if (group == CR_ATTRIBUTES && !names && m->binding->replaced)
            names = cr_builtin_attribute_order(m->binding->replaced->op);
        m->binding->sources[group] = CR_NEW(&m->loader->graph->arena, cr_argument_source, kernel->counts[group]);
        CR_TRY(names ? match_by_names(m, group, names) : match_unaided(m, group));
        for (int i = 0; i < kernel->counts[group]; i++)
            CR_TRY(check_argument(m, group, i));
    }
    m->node->op = &cr_op_custom;
    m->node->fused = m->binding;
    return CORACLE_OK;
}

/* As in Paddle, the type that chooses the kernel is that of the data, and not of indices or a condition. */
static cr_dtype key_type(const cr_node *node)
{
    const int key = node->op && (cr_is(node, &cr_op_embedding) || cr_is(node, &cr_op_where));
    for (int i = key; i < node->input_count; i++)
        if (node->inputs[i] && !(node->op && cr_node_operand(node, i)->or_attribute))
            return node->inputs[i]->dtype ? node->inputs[i]->dtype : CORACLE_FLOAT32;
    return node->output_count > 0 && node->outputs[0]->dtype ? node->outputs[0]->dtype : CORACLE_FLOAT32;
}

bool cr_has_kernel(const char *name)
{
    return cr_find_registration(CR_KERNEL, name, UNDEFINED) != NULL;
}

cr_status cr_finish_custom_node(cr_loader *loader, cr_node *node, const char *name, cr_port_groups inputs,
                                cr_port_groups outputs)
{
    matching m = {loader, node, loader->err, .binding = CR_NEW(&loader->graph->arena, cr_kernel_binding, 1)};
    if (!(m.binding->kernel = cr_find_registration(CR_KERNEL, name, cr_pd_dtype(key_type(node)))))
        return MISFIT(&m, "no kernel for it takes %s", cr_dtype_name(key_type(node)));
    m.binding->shape_function = cr_find_registration(CR_SHAPE_FUNCTION, name, UNDEFINED);
    CR_TRY(bind_kernel(&m, inputs, outputs));
    cr_block_insert(loader->block, node, NULL);
    return CORACLE_OK;
}

void cr_replace_builtin(cr_loader *loader, cr_node *node)
{
    if (!cr_has_kernel(node->op->name) || !cr_was_first_json_name(node->op->name) || !cr_is_public(key_type(node)))
        return;
    const cr_registration *kernel = cr_find_registration(CR_KERNEL, node->op->name, cr_pd_dtype(key_type(node)));
    if (!kernel)
        return;
    cr_error misfit;
    matching m = {loader, node, &misfit, .binding = CR_NEW(&loader->graph->arena, cr_kernel_binding, 1)};
    cr_node *replaced = CR_NEW(&loader->graph->arena, cr_node, 1);
    *replaced = *node;
    *m.binding = (cr_kernel_binding){kernel, .replaced = replaced};

    cr_port_groups inputs = {0}, outputs = {0};
    const int operands = cr_op_operand_count(node->op);
    for (int i = 0, first = 0; i < operands; i++) {
        const cr_operand *operand = &node->op->inputs[i];
        const int count = operand->list ? node->input_count - operands + 1 : 1;
        if (operand->type == CR_IGNORED && i >= kernel->counts[CR_INPUTS])
            break; /* such as the tensor that assign_value_ overwrites, which Paddle's kernel does not take */
        CR_PUSH(&loader->temporary, inputs.groups, inputs.count,
                ((cr_port_group){NULL, first, count, operand->list, operand->optional}));
        first += count;
    }
    const bool listed = node->op->outputs == CR_ANY_OUTPUTS;
    for (int i = 0; i < (listed ? 1 : node->output_count); i++)
        CR_PUSH(&loader->temporary, outputs.groups, outputs.count,
                ((cr_port_group){NULL, i, listed ? node->output_count : 1, listed, false}));
    if (bind_kernel(&m, inputs, outputs) != CORACLE_OK)
        cr_warn(loader,
                cr_arena_printf(&loader->temporary,
                                "the kernel registered for %s is passed over, and the built-in operator runs: %s",
                                kernel->name, misfit.message));
}
