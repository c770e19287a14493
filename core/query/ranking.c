#include "core/query/ranking.h"

static int compare_hits(const void *a, const void *b, void *order) {
    return hit_precedes(*(rank_order *)order, b, a) - hit_precedes(*(rank_order *)order, a, b);
}

void hits_sort(rank_order order, hit *hits, size_t count) {
    if (count) qsort_r(hits, count, sizeof *hits, compare_hits, &order);
}

/* Once there are k hits they form a binary heap, with the worst on top. */
static void sift_down(const ranking *self, size_t place, hit moved) {
    hit *heap = BUFFER_ITEMS(&self->hits, hit);
    for (size_t child; (child = 2 * place + 1) < self->k; place = child) {
        child += child + 1 < self->k && hit_precedes(self->order, &heap[child], &heap[child + 1]);
        if (!hit_precedes(self->order, &moved, &heap[child])) break;
        heap[place] = heap[child];
    }
    heap[place] = moved;
}

void ranking_offer(ranking *self, const hit *offered) {
    if (!ranking_admits(self, offered)) return;
    bool was_full = BUFFER_COUNT(&self->hits, hit) == self->k;
    if (!was_full) buffer_append(&self->hits, offered, sizeof *offered);
    if (BUFFER_COUNT(&self->hits, hit) < self->k) return;
    const hit *heap = BUFFER_ITEMS(&self->hits, hit);
    if (was_full)
        sift_down(self, 0, *offered);
    else
        for (size_t place = self->k / 2; place--;) sift_down(self, place, heap[place]);
    if (self->order == BY_VALUE)
        self->cutoff.value = heap->value;
    else
        self->cutoff.distance = heap->distance;
}
