#include "graph/attributes.h"

cr_attribute *cr_attribute_add(cr_arena *arena, cr_attributes *attributes, const char *name)
{
    cr_attribute *attribute = CR_NEW(arena, cr_attribute, 1);
    attribute->name = name;
    attribute->next = attributes->first;
    return attributes->first = attribute;
}

static void push_number(cr_arena *arena, cr_attribute *attribute, int64_t integer, double real)
{
    attribute->reals = cr_arena_grow(arena, attribute->reals, attribute->count, sizeof(double));
    attribute->reals[attribute->count] = real;
    attribute->texts = NULL;
    CR_PUSH(arena, attribute->ints, attribute->count, integer);
}

void cr_attribute_push_int(cr_arena *arena, cr_attribute *attribute, int64_t number)
{
    push_number(arena, attribute, number, (double)number);
}

void cr_attribute_push_real(cr_arena *arena, cr_attribute *attribute, double number)
{
    attribute->is_real = true;
    push_number(arena, attribute, cr_truncate(number), number);
}

void cr_attribute_push_complex(cr_arena *arena, cr_attributes *attributes, cr_attribute *attribute, double real,
                               double imaginary)
{
    cr_attribute *parts = attributes->first;
    if (!cr_equal(parts->name, "imaginary_parts"))
        parts = cr_attribute_add(arena, attributes, "imaginary_parts");
    cr_attribute_push_real(arena, attribute, real);
    cr_attribute_push_real(arena, parts, imaginary);
}

void cr_attribute_push_text(cr_arena *arena, cr_attribute *attribute, const char *text)
{
    if (attribute->count > 0 && !attribute->texts) /* a damaged file mixes them with numbers */
        return;
    int64_t count = attribute->count;
    const char **texts = attribute->texts;
    CR_PUSH(arena, texts, count, cr_arena_text(arena, text, strlen(text)));
    cr_attribute_push_int(arena, attribute, 0);
    attribute->texts = texts;
}

void cr_attributes_set_ints(cr_arena *arena, cr_attributes *attributes, const char *name, const int64_t *items,
                            int64_t count)
{
    cr_attribute *attribute = cr_attribute_add(arena, attributes, name);
    for (int64_t i = 0; i < count; i++)
        cr_attribute_push_int(arena, attribute, items[i]);
}

void cr_attributes_set_int(cr_arena *arena, cr_attributes *attributes, const char *name, int64_t number)
{
    cr_attributes_set_ints(arena, attributes, name, &number, 1);
}

void cr_attributes_set_real(cr_arena *arena, cr_attributes *attributes, const char *name, double number)
{
    cr_attribute_push_real(arena, cr_attribute_add(arena, attributes, name), number);
}

void cr_attributes_set_text(cr_arena *arena, cr_attributes *attributes, const char *name, const char *text)
{
    cr_attribute_add(arena, attributes, name)->text = text;
}

cr_attribute *cr_attributes_find(const cr_attributes *attributes, const char *name)
{
    cr_attribute *attribute = attributes->first;
    while (attribute && !cr_equal(attribute->name, name))
        attribute = attribute->next;
    return attribute;
}

const cr_attribute *cr_attributes_list(const cr_attributes *attributes, const char *name)
{
    static const cr_attribute empty = {0};
    const cr_attribute *attribute = cr_attributes_find(attributes, name);
    return attribute ? attribute : &empty;
}

int64_t cr_attributes_int(const cr_attributes *attributes, const char *name, int64_t fallback)
{
    const cr_attribute *attribute = cr_attributes_list(attributes, name);
    return attribute->count > 0 ? attribute->ints[0] : fallback;
}

double cr_attributes_real(const cr_attributes *attributes, const char *name, double fallback)
{
    const cr_attribute *attribute = cr_attributes_list(attributes, name);
    return attribute->count > 0 ? attribute->reals[0] : fallback;
}

const char *cr_attributes_text(const cr_attributes *attributes, const char *name, const char *fallback)
{
    const char *text = cr_attributes_list(attributes, name)->text;
    return text ? text : fallback;
}

cr_dtype cr_attributes_dtype(const cr_attributes *attributes, const char *name, cr_dtype fallback)
{
    const cr_attribute *attribute = cr_attributes_list(attributes, name);
    if (attribute->text)
        return strncmp(attribute->text, "Undefined", 9) == 0 ? fallback : cr_dtype_from_name(attribute->text);
    return attribute->count > 0 && attribute->ints[0] >= 0 ? cr_dtype_from_code(attribute->ints[0]) : fallback;
}
