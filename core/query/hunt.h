/* One query's search, as the two ways of running it share it. Private to search.c. */
#pragma once

#include "core/query/search.h"

typedef struct {
    const search_terms *terms;
    const search_query *query;
    work_context *context;
    pool *pool; /* NULL when other queries keep the threads busy */
    ranking best;
    size_t solved;
} hunt;

static inline bool hunt_allows(const hunt *self, size_t position) {
    return (!self->terms->mask || self->terms->mask[position]) &&
           (position < self->query->skip_from || position >= self->query->skip_to);
}

/* How many of a part's graphs are allowed. */
size_t hunt_allowed_in(const hunt *self, const graph_list_part *part);

/* A search is cut into this many stretches of whole blocks, for the pool. */
size_t hunt_stretches(const hunt *self);

/* The first part of a stretch. That of the stretch after the last is the end. */
static inline const graph_list_part *hunt_stretch(const hunt *self, size_t stretch) {
    const graph_list *corpus = self->terms->corpus;
    return corpus->parts + corpus->part_count * stretch / hunt_stretches(self);
}

/* For kernels with bounds: solves only the graphs that those cannot rule out. */
bool hunt_by_bounds(hunt *self, failure *why);
