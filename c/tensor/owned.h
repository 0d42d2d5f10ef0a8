/* Tensors that own their memory, and the growing lists of them that loops build. */
#ifndef CR_TENSOR_OWNED_H
#define CR_TENSOR_OWNED_H

#include "base/storage.h"
#include "tensor/tensor.h"

typedef struct cr_array cr_array;

/* All zero is empty. `tensor` may also describe memory from elsewhere, while the storage waits. */
typedef struct {
    cr_tensor tensor;
    cr_storage storage, lod_storage;
    cr_array *array; /* the list behind a tensor of type CR_ARRAY that was made here */
} cr_owned;

struct cr_array {
    cr_owned *items; /* an item that was never written has an unknown type */
    int64_t count, capacity;
    cr_storage storage;
};

/* Gives the described tensor memory of its own. */
cr_status cr_owned_reserve(cr_owned *owned, cr_budget *budget, cr_error *err);
/* Replaces the LoD with a copy of another. */
cr_status cr_owned_set_lod(cr_owned *owned, cr_lod lod, cr_budget *budget, cr_error *err);
/* Copies a dense tensor, with its LoD. */
cr_status cr_owned_assign(cr_owned *owned, const cr_tensor *from, cr_budget *budget, cr_error *err);
/* Makes the tensor a handle to an empty array. */
cr_status cr_owned_make_array(cr_owned *owned, cr_budget *budget, cr_error *err);
void cr_owned_release(cr_owned *owned, cr_budget *budget);

/* Stores a copy at `index`, lengthening the array if need be. */
cr_status cr_array_write(cr_array *array, int64_t index, const cr_tensor *item, cr_budget *budget, cr_error *err);

#endif
