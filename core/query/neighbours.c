#include "core/query/neighbours.h"

#include <math.h>

#include "core/base/hash.h"
#include "core/query/pairs.h"

enum { TREE_COUNT = 2 };

typedef struct {
    double key;
    size_t position;
} member;

typedef struct {
    const kernel_spec *spec;
    const graph_list *graphs;
    const double *points;
    size_t dimensions, leaf_size;
    neighbour_list *lists;
    uint64_t random;
    work_context *context;
} forest;

static int by_key(const void *left, const void *right) {
    const member *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->position, b->position);
}

/* One step of an insertion sort, unless an earlier tree has found the same graph. */
static void offer(neighbour_list list, hit found) {
    for (size_t i = 0; i < NEIGHBOUR_COUNT; i++)
        if (list[i].position == found.position) return;
    for (size_t i = NEIGHBOUR_COUNT; i-- && hit_precedes(BY_VALUE, &found, &list[i]);) {
        if (i + 1 < NEIGHBOUR_COUNT) list[i + 1] = list[i];
        list[i] = found;
    }
}

static bool offer_hits(const forest *self, const member *members, pair_walk *walk, failure *why) {
    bool walked;
    while ((walked = pair_walk_next(walk, why)) && walk->count)
        for (size_t i = 0; i < walk->count; i++)
            for (size_t j = 0; j < walk->results[i].hit_count; j++) {
                hit found = walk->results[i].hits[j];
                found.position = members[found.position].position;
                offer(self->lists[members[walk->positions[i]].position], found);
            }
    return walked;
}

static bool search_leaf(const forest *self, const member *members, size_t count, failure *why) {
    size_t *positions = ALLOCATE(size_t, count);
    if (!positions) return failure_no_memory(why);
    for (size_t i = 0; i < count; i++) positions[i] = members[i].position;
    work_context part = context_part(self->context); /* so that the leaf's claims end with it */
    graph_list leaf = {0};
    search_terms terms = {self->spec, &leaf, .k = NEIGHBOUR_COUNT, .cutoff = {0, INFINITY}};
    bool searched = graph_list_select(self->graphs, positions, count, &leaf, &part, why);
    if (searched) {
        pair_walk walk;
        pair_walk_open(&walk, &terms, &part);
        searched = offer_hits(self, members, &walk, why);
        pair_walk_close(&walk);
    }
    graph_list_free(&leaf);
    context_end(&part);
    free(positions);
    return searched;
}

/* Halves the members along the line through two of them. */
static bool search_tree(forest *self, member *members, size_t count, failure *why) {
    if (count <= self->leaf_size) return search_leaf(self, members, count, why);
    size_t dimensions = self->dimensions, half = count / 2;
    const double *ends[2];
    for (int end = 0; end < 2; end++)
        ends[end] =
            self->points + members[random_below(&self->random, count)].position * dimensions;
    for (member *each = members; each < members + count; each++) {
        const double *point = self->points + each->position * dimensions;
        each->key = 0;
        for (size_t axis = 0; axis < dimensions; axis++)
            each->key += point[axis] * (ends[1][axis] - ends[0][axis]);
    }
    qsort(members, count, sizeof *members, by_key);
    return search_tree(self, members, half, why) &&
           search_tree(self, members + half, count - half, why);
}

bool neighbours_find(const kernel_spec *spec, const graph_list *graphs, const double *points,
                     size_t dimensions, size_t leaf_size, neighbour_list *lists,
                     work_context *context, failure *why) {
    size_t count = graphs->count;
    forest self = {spec,
                   graphs,
                   points,
                   dimensions,
                   MAX(leaf_size, 2 * NEIGHBOUR_COUNT + 1),
                   lists,
                   .context = context};
    if (!context_reserve(context, count * sizeof(member), why)) return false;
    member *members = ALLOCATE(member, count);
    if (!members) return failure_no_memory(why);
    for (size_t i = 0; i < count; i++) {
        members[i].position = i;
        for (size_t j = 0; j < NEIGHBOUR_COUNT; j++) lists[i][j] = (hit){-1, 0, SIZE_MAX};
    }
    bool found = true;
    for (int trees = count <= self.leaf_size ? 1 : TREE_COUNT; found && trees; trees--)
        found = search_tree(&self, members, count, why);
    free(members);
    return found;
}
