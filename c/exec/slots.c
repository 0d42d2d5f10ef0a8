#include "exec/slots.h"

/* Both sorts are by insertion: they are stable, allocate nothing, and cost no more than the search for gaps. */
static void sort_by_falling_size(cr_arena_slot **slots, int count)
{
    for (int i = 1; i < count; i++) {
        cr_arena_slot *slot = slots[i];
        int at = i;
        for (; at > 0 && slots[at - 1]->size < slot->size; at--)
            slots[at] = slots[at - 1];
        slots[at] = slot;
    }
}

static void insert_by_offset(cr_arena_slot **placed, int count, cr_arena_slot *slot)
{
    int at = count;
    for (; at > 0 && placed[at - 1]->offset > slot->offset; at--)
        placed[at] = placed[at - 1];
    placed[at] = slot;
}

/* `placed` is in order of offset. */
static int64_t lowest_gap(cr_arena_slot *const *placed, int count, const cr_arena_slot *slot)
{
    int64_t offset = 0;
    for (int i = 0; i < count && placed[i]->offset < offset + slot->size; i++) {
        const cr_arena_slot *other = placed[i];
        const bool alive_together = other->first_step <= slot->last_step && slot->first_step <= other->last_step;
        if (alive_together)
            offset = CR_MAX(offset, cr_size_add(other->offset, other->size));
    }
    return offset;
}

int64_t cr_place_slots(cr_arena_slot **slots, int count)
{
    sort_by_falling_size(slots, count);
    int64_t arena_size = 0;
    for (int placed = 0; placed < count; placed++) {
        cr_arena_slot *slot = slots[placed];
        slot->offset = lowest_gap(slots, placed, slot);
        insert_by_offset(slots, placed, slot);
        arena_size = CR_MAX(arena_size, cr_size_add(slot->offset, slot->size));
    }
    return arena_size;
}
