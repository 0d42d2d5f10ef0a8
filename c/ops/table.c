/* Finding operators' records by name. */
#include "ops/op.h"

/* A heading, and then the records under it. */
static const struct {
    const char *family;
    const cr_op *op;
} op_table[] = {
#define CR_FAMILY(title) {.family = title},
#define CR_OP(name) {.op = &cr_op_##name},
#include "ops/list.h"
#undef CR_FAMILY
#undef CR_OP
};

const cr_op *cr_op_find(const char *name)
{
    for (size_t i = 0; i < CR_COUNT(op_table); i++)
        if (op_table[i].op && cr_equal(op_table[i].op->name, name))
            return op_table[i].op;
    return NULL;
}

const cr_op *cr_op_at(int index, const char **family)
{
    int seen = 0;
    for (size_t i = 0; i < CR_COUNT(op_table); i++) {
        if (op_table[i].family)
            *family = op_table[i].family;
        else if (seen++ == index)
            return op_table[i].op;
    }
    return NULL;
}
