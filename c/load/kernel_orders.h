/* The order in which a kernel takes its arguments, written as coracle_kernel_set_order takes it: names between commas.
 */
#ifndef CR_LOAD_KERNEL_ORDERS_H
#define CR_LOAD_KERNEL_ORDERS_H

#include "ops/op.h"

typedef struct {
    const char *name;
    int64_t input;        /* 2 for the name "@2", and -1 for any other kind */
    const char *fallback; /* after "=", the value of an attribute that older files leave out; "" is an empty list */
} cr_order_entry;

typedef struct {
    cr_order_entry *entries;
    int count;
} cr_order;

cr_order cr_parse_order(cr_arena *arena, const char *text);

/* The attributes of Paddle's own kernel, or NULL. An operand that an attribute may stand in for counts as one. */
const char *cr_builtin_attribute_order(const cr_op *op);

#endif
