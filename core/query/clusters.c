/* One walk over the pairs counts each graph's neighbours and keeps the first few. Keeping them all
 * could take quadratic memory, so a centroid that has more is searched for again. That is rare,
 * since such a centroid takes many graphs out of the running. */
#include "core/query/clusters.h"

#include <math.h>

#include "core/query/pairs.h"

enum { KEPT_NEIGHBOURS = 63 };

typedef struct {
    uint32_t count;
    uint32_t first[KEPT_NEIGHBOURS];
} neighbours;

typedef struct {
    search_terms terms;
    work_context *context;
    neighbours *near;
    uint64_t *order; /* each graph's count of neighbours above its position, ascending */
    bool *is_free;
    clustering *result;
    size_t placed;
} clusterer;

static void add_neighbour(neighbours *self, size_t position) {
    if (self->count < KEPT_NEIGHBOURS) self->first[self->count] = position;
    self->count++;
}

static bool find_neighbours(clusterer *self, failure *why) {
    pair_walk walk;
    pair_walk_open(&walk, &self->terms, self->context);
    bool walked;
    while ((walked = pair_walk_next(&walk, why)) && walk.count)
        for (size_t i = 0; i < walk.count; i++)
            for (size_t h = 0; h < walk.results[i].hit_count; h++) {
                size_t a = walk.positions[i], b = walk.results[i].hits[h].position;
                add_neighbour(&self->near[a], b);
                add_neighbour(&self->near[b], a);
            }
    pair_walk_close(&walk);
    return walked;
}

static void place_if_free(clusterer *self, size_t position) {
    if (self->is_free[position]) self->result->members[self->placed++] = position;
    self->is_free[position] = false;
}

static bool place_by_search(clusterer *self, size_t centroid, failure *why) {
    search_terms terms = self->terms;
    terms.mask = self->is_free;
    const feature_block *alone = graph_list_gather(terms.corpus, &centroid, 1, self->context, why);
    search_result found;
    self->context->steps_planned++;
    bool searched = alone && search_all(&terms, &(search_query){block_whole(alone)}, 1, &found,
                                        self->context, why);
    block_discard(alone, self->context);
    if (!searched) return false;
    for (size_t h = 0; h < found.hit_count; h++) place_if_free(self, found.hits[h].position);
    search_results_free(&found, 1, self->context);
    return true;
}

static int compare_positions(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static bool add_cluster(clusterer *self, size_t centroid, failure *why) {
    const neighbours *near = &self->near[centroid];
    clustering *result = self->result;
    place_if_free(self, centroid);
    size_t first = self->placed;
    for (size_t i = 0; i < MIN(near->count, KEPT_NEIGHBOURS); i++)
        place_if_free(self, near->first[i]);
    if (near->count > KEPT_NEIGHBOURS && !place_by_search(self, centroid, why)) return false;
    qsort(result->members + first, self->placed - first, sizeof(uint32_t), compare_positions);
    result->ends[result->count++] = self->placed;
    return true;
}

static bool add_clusters(clusterer *self, failure *why) {
    size_t count = self->terms.corpus->count;
    for (size_t i = 0; i < count; i++) {
        self->order[i] = (uint64_t)self->near[i].count << 32 | i;
        self->is_free[i] = true;
    }
    qsort(self->order, count, sizeof *self->order, compare_uint64);
    for (size_t i = count; i--;) {
        uint32_t position = self->order[i];
        if (self->is_free[position] && !add_cluster(self, position, why)) return false;
    }
    return true;
}

bool clustering_of(const kernel_spec *spec, const graph_list *graphs, double min_value,
                   clustering *result, work_context *context, failure *why) {
    size_t count = graphs->count;
    /* Sorting the order takes as much again. */
    size_t scratch = count * (sizeof(neighbours) + 2 * sizeof(uint64_t) + sizeof(bool));
    if (!context_reserve(context, scratch + 2 * count * sizeof(uint32_t), why)) return false;
    *result = (clustering){ALLOCATE(uint32_t, count), ALLOCATE(uint32_t, count)};
    clusterer self = {{.spec = spec,
                       .corpus = graphs,
                       .k = SIZE_MAX,
                       .cutoff = {min_value, INFINITY},
                       .unsorted = true},
                      context,
                      ALLOCATE_ZEROED(neighbours, count),
                      ALLOCATE(uint64_t, count),
                      ALLOCATE(bool, count),
                      result};
    bool made = ((result->members && result->ends && self.near && self.order && self.is_free) ||
                 failure_no_memory(why)) &&
                find_neighbours(&self, why) && add_clusters(&self, why);
    free(self.near);
    free(self.order);
    free(self.is_free);
    context_unreserve(context, scratch);
    return made;
}

void clustering_free(clustering *self) {
    free(self->members);
    free(self->ends);
    *self = (clustering){0};
}
