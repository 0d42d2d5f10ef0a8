#include "ops/math/ranking.h"

#include <math.h>

int64_t cr_rank_key(double score)
{
    int64_t bits;
    memcpy(&bits, &score, sizeof bits);
    return isnan(score) ? INT64_MAX : bits < 0 ? -(bits & INT64_MAX) : bits;
}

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
