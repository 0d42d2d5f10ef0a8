/* Prints the tables that end docs/operators.md. */
#include "load/old_names.h"

static void print_row(const cr_op *op)
{
    char old_names[256] = "";
    for (int i = 0; cr_old_name(op, i); i++)
        cr_append(old_names, sizeof old_names, "%s`%s`", i ? ", " : "", cr_old_name(op, i));
    if (op->internal && !*old_names)
        return;
    if (!*old_names && (cr_find_translation(op->name).op == op || op == &cr_op_while))
        cr_append(old_names, sizeof old_names, "`%s`", op->name);
    if (op == &cr_op_if)
        cr_append(old_names, sizeof old_names, "`conditional_block`");
    const cr_operand_type first = op->inputs[0].type;
    const char *types = first == CR_FLOAT32 ? "float32" : first == CR_REALS ? "floats" : "any";
    printf(op->internal ? "| %.0s | %s | %s |\n" : "| `%s` | %s | %s |\n", op->name, old_names, types);
}

int main(void)
{
    const char *family, *shown = "";
    const cr_op *op;
    for (int i = 0; (op = cr_op_at(i, &family)); i++) {
        if (!cr_equal(family, shown))
            printf("\n## %s\n\n| In Paddle 3 | In older files | Types |\n|---|---|---|\n", shown = family);
        print_row(op);
    }
    return 0;
}
