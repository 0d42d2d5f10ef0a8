#include "ops/groups.h"

int64_t cr_group_size(const cr_groups *groups, int64_t index)
{
    if (groups->sizes)
        return cr_get_int(groups->sizes, index);
    return groups->offsets ? (int64_t)(groups->offsets[index + 1] - groups->offsets[index]) : groups->rows;
}

cr_status cr_groups_of(const cr_call *call, const cr_tensor *rows, const cr_tensor *sizes, cr_groups *groups)
{
    CR_REQUIRE(call, rows->shape.rank > 0, "a scalar has no rows");
    *groups = (cr_groups){.count = sizes ? sizes->count : 1, .sizes = sizes, .rows = rows->shape.dims[0]};
    if (!sizes && rows->lod.count > 0) {
        const coracle_lod_level *level = &rows->lod.levels[rows->lod.count - 1];
        CR_REQUIRE(call, level->count > 0 && level->offsets[0] == 0, "the LoD must start at 0");
        groups->count = (int64_t)level->count - 1;
        groups->offsets = level->offsets;
    }
    int64_t total = 0;
    for (int64_t i = 0; i < groups->count; i++)
        total = cr_size_add(total, cr_group_size(groups, i));
    CR_REQUIRE(call, total == groups->rows, "%s the input's %" PRId64 " rows",
               sizes ? "the counts must add up to" : "the LoD must rise to", groups->rows);
    return CORACLE_OK;
}

cr_status cr_sequences_of(const cr_call *call, const cr_tensor *rows, cr_groups *groups)
{
    CR_REQUIRE(call, rows->lod.count > 0, "the input needs a LoD (sequence offsets), and has none");
    return cr_groups_of(call, rows, NULL, groups);
}
