/* The loaders' tables keep lists of names in strings. Every row must parse, and agree with its operator's record. */
#include "load/kernel_orders.h"
#include "load/old_names.h"
#include "support/test.h"

enum { MOST_WORDS = CR_MAX_OPERANDS };

typedef struct {
    int count;
    bool has_slot[MOST_WORDS], is_list[MOST_WORDS], is_sizes[MOST_WORDS];
} slot_words;

static bool is_name(const char *text, size_t length)
{
    return length > 0 && strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") >= length;
}

/* Writing the words out again shows anything that the reader passed over. */
static slot_words parse_words(const char *row, const char *text)
{
    static const char *const marks[] = {[CR_ONE_TENSOR] = "", [CR_TENSOR_LIST] = "*", [CR_SIZE_LIST] = "+"};
    slot_words words = {0};
    char written[256] = "";
    cr_slot_choice choice;
    for (const char *rest = text; cr_read_slot_choice(&rest, &choice);) {
        const bool none = choice.length == 1 && choice.name[0] == '-';
        REQUIRE(none || is_name(choice.name, choice.length), "%s: \"%s\" has a bad name", row, text);
        REQUIRE(words.count < MOST_WORDS, "%s: \"%s\" has too many words", row, text);
        words.has_slot[words.count] |= !none;
        words.is_list[words.count] |= choice.form == CR_TENSOR_LIST;
        words.is_sizes[words.count] |= choice.form == CR_SIZE_LIST;
        const char *separator = choice.has_alternative ? "|" : " ";
        cr_append(written, sizeof written, "%.*s%s%s", (int)choice.length, choice.name, marks[choice.form],
                  *rest ? separator : "");
        words.count += !choice.has_alternative;
    }
    REQUIRE(strcmp(written, text) == 0, "%s: \"%s\" reads as \"%s\"", row, text, written);
    return words;
}

static void check_inputs(const cr_translation *row)
{
    const slot_words words = parse_words(row->old_name, row->inputs);
    const int operands = cr_op_operand_count(row->op);
    for (int i = 0, word = 0; i < operands; i++, word++) {
        const cr_operand *operand = &row->op->inputs[i];
        const bool may_lack_slot = operand->optional || operand->or_attribute || operand->type == CR_IGNORED;
        REQUIRE(words.has_slot[word] || may_lack_slot || row->adjust, "%s: nothing gives %s", row->old_name,
                operand->name);
        if (operand->list)
            REQUIRE(words.is_list[word], "%s: %s is a list, and needs *", row->old_name, operand->name);
        else if (words.is_list[word]) /* the last word may fill the operands that are left */
            REQUIRE(word == words.count - 1, "%s: %s is no list", row->old_name, operand->name);
        REQUIRE(!words.is_sizes[word] || operand->or_attribute, "%s: %s takes no sizes", row->old_name, operand->name);
        while (operand->list && word + 1 < words.count && words.is_list[word + 1]) /* several slots make one list */
            word++;
    }
}

static void check_outputs(const cr_translation *row)
{
    const slot_words words = parse_words(row->old_name, row->outputs ? row->outputs : "Out");
    const bool any = row->op->outputs == CR_ANY_OUTPUTS;
    REQUIRE(any || words.count <= row->op->outputs, "%s: it has too many outputs", row->old_name);
    for (int i = 0; i < words.count; i++) {
        REQUIRE(!words.is_sizes[i], "%s: an output cannot be joined", row->old_name);
        REQUIRE(any || !words.is_list[i], "%s: its outputs are not a list", row->old_name);
    }
}

TEST(every_translation_fits_its_operator)
{
    size_t count = 0;
    for (const cr_translation *row; (row = cr_translation_at(count)); count++) {
        for (size_t earlier = 0; earlier < count; earlier++)
            assert_string_not_equal(cr_translation_at(earlier)->old_name, row->old_name);
        if (row->op) {
            check_inputs(row);
            check_outputs(row);
        }
    }
    assert_in_range(count, 100, 10000);
}

static int times_named(cr_order order, const char *name)
{
    int times = 0;
    for (int i = 0; i < order.count; i++)
        times += cr_equal(order.entries[i].name, name);
    return times;
}

static void check_order(const cr_op *op, cr_order order)
{
    REQUIRE(order.count > 0, "%s: its order is empty", op->name);
    for (const cr_order_entry *entry = order.entries; entry < order.entries + order.count; entry++) {
        REQUIRE(is_name(entry->name, strlen(entry->name)), "%s: \"%s\" is no name", op->name, entry->name);
        REQUIRE(times_named(order, entry->name) == 1, "%s: %s is there twice", op->name, entry->name);
        if (!entry->fallback || !*entry->fallback || is_name(entry->fallback, strlen(entry->fallback)))
            continue;
        char *end;
        strtod(entry->fallback, &end);
        REQUIRE(*end == '\0', "%s: \"%s\" is neither a word nor a number", op->name, entry->fallback);
    }
}

TEST(every_kernel_order_names_the_operands_that_attributes_stand_for)
{
    cr_arena arena = {0};
    const char *family;
    const cr_op *op;
    int count = 0;
    for (int i = 0; (op = cr_op_at(i, &family)); i++) {
        if (!cr_builtin_attribute_order(op))
            continue;
        const cr_order order = cr_parse_order(&arena, cr_builtin_attribute_order(op));
        check_order(op, order);
        for (const cr_operand *operand = op->inputs; operand < op->inputs + CR_MAX_OPERANDS; operand++)
            REQUIRE(!operand->or_attribute || times_named(order, operand->name) == 1, "%s: its order lacks %s",
                    op->name, operand->name);
        count++;
    }
    assert_in_range(count, 50, 10000);
    cr_arena_free(&arena);
}

TEST(an_order_may_name_inputs_by_number)
{
    cr_arena arena = {0};
    const cr_order order = cr_parse_order(&arena, " axis,@2=0.5 , keep=,");
    assert_int_equal(order.count, 3);
    assert_string_equal(order.entries[0].name, "axis");
    assert_int_equal(order.entries[0].input, -1);
    assert_null(order.entries[0].fallback);
    assert_int_equal(order.entries[1].input, 2);
    assert_string_equal(order.entries[1].fallback, "0.5");
    assert_string_equal(order.entries[2].fallback, "");
    cr_arena_free(&arena);
}

RUN_TESTS(T(every_translation_fits_its_operator), T(every_kernel_order_names_the_operands_that_attributes_stand_for),
          T(an_order_may_name_inputs_by_number))
