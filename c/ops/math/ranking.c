#include "ops/math/ranking.h"

#include <math.h>

static bool ranks_below(cr_ranked a, cr_ranked b)
{
    return a.key < b.key || (a.key == b.key && a.index > b.index);
}

/* In a heap with the worst item on top, puts `item` at or below position `at`. */
static void sift_down(cr_ranked *heap, int64_t size, int64_t at, cr_ranked item)
{
    for (int64_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && ranks_below(heap[child + 1], heap[child]);
        if (!ranks_below(heap[child], item))
            break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

int64_t cr_rank_best(cr_ranked *items, int64_t count, int64_t wanted)
{
    int64_t size = wanted < 0 ? count : CR_MIN(wanted, count);
    for (int64_t i = size / 2 - 1; i >= 0; i--)
        sift_down(items, size, i, items[i]);
    for (int64_t i = size; i < count && size > 0; i++)
        if (ranks_below(items[0], items[i]))
            sift_down(items, size, 0, items[i]);
    for (int64_t last = size - 1; last > 0; last--) {
        cr_ranked worst = items[0];
        sift_down(items, last, 0, items[last]);
        items[last] = worst;
    }
    return size;
}

static void swap_ranked(cr_ranked *a, cr_ranked *b)
{
    const cr_ranked spare = *a;
    *a = *b;
    *b = spare;
}

/* Quickselect. If its pivots keep being poor, the heap finishes the job. */
cr_ranked cr_rank_select(cr_ranked *items, int64_t count, int64_t position)
{
    enum { MOST_ROUNDS = 96 };
    int64_t first = 0, end = count;
    for (int round = 0; round < MOST_ROUNDS && end - first > 1; round++) {
        swap_ranked(&items[first + (end - first) / 2], &items[end - 1]);
        const cr_ranked pivot = items[end - 1];
        int64_t better_end = first;
        for (int64_t i = first; i < end - 1; i++) { /* it swaps either way, so that there is no branch to mispredict */
            const bool better =
                (items[i].key > pivot.key) | ((items[i].key == pivot.key) & (items[i].index < pivot.index));
            swap_ranked(&items[i], &items[better_end]);
            better_end += better;
        }
        swap_ranked(&items[better_end], &items[end - 1]);
        if (better_end == position)
            return pivot;
        if (better_end < position)
            first = better_end + 1;
        else
            end = better_end;
    }
    cr_rank_best(items + first, end - first, -1);
    return items[position];
}
