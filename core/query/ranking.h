/* The best k of the hits that it is offered, in O(log k) a hit. */
#pragma once

#include "core/interface/kernel.h"

typedef struct {
    double value, distance;
    size_t position;
} hit;

/* The other measure breaks ties, which matters when values underflow to 0. Position comes last. */
static inline bool hit_precedes(rank_order order, const hit *a, const hit *b) {
    if (a->distance != b->distance && (order == BY_DISTANCE || a->value == b->value))
        return a->distance < b->distance;
    return a->value != b->value ? a->value > b->value : a->position < b->position;
}

/* Best first. */
void hits_sort(rank_order order, hit *hits, size_t count);

typedef struct {
    rank_order order;
    size_t k;

    /* The least value and the greatest distance that can still rank. Once there are k hits, it
     * follows the worst of them. */
    pair_score cutoff;

    buffer hits; /* running out of memory is sticky there */
} ranking;

static inline bool ranking_admits(const ranking *self, const hit *offered) {
    return offered->value >= self->cutoff.value && offered->distance <= self->cutoff.distance &&
           (BUFFER_COUNT(&self->hits, hit) < self->k ||
            hit_precedes(self->order, offered, BUFFER_ITEMS(&self->hits, hit)));
}

/* The hits are in no useful order until they are sorted. */
void ranking_offer(ranking *self, const hit *offered);
