#include "core/engines/mapping/costs/star_edits.h"

/* Appends the edges of `from` that the mapping does not carry onto edges of `to`. */
static bool list_unmatched_edges(const adjacency *from, const adjacency *to, const uint32_t *image,
                                 bool deleting, buffer *edits) {
    uint32_t *next_to = ALLOCATE_ZEROED(uint32_t, to->vertex_count);
    if (!next_to) return false;
    for (uint32_t x = 0; x < from->vertex_count; x++) {
        if (image[x] != MAPPED_DUMMY)
            for (uint32_t i = to->first[image[x]]; i < to->first[image[x] + 1]; i++)
                next_to[to->neighbours[i]] = x + 1;
        for (uint32_t i = from->first[x]; i < from->first[x + 1]; i++) {
            uint32_t y = from->neighbours[i];
            if (y < x || (image[y] != MAPPED_DUMMY && next_to[image[y]] == x + 1)) continue;
            BUFFER_PUSH(edits, edit_operation,
                        deleting ? (edit_operation){DELETE_EDGE, .u = {x, y}}
                                 : (edit_operation){INSERT_EDGE, .v = {x, y}});
        }
    }
    free(next_to);
    return true;
}

bool edit_path(const adjacency *a, const adjacency *b, const mapped_pair *mapping, buffer *edits,
               work_context *context, failure *why) {
    uint32_t pairs = MAX(a->vertex_count, b->vertex_count);
    size_t most_edits = (size_t)pairs + a->first[a->vertex_count] + b->first[b->vertex_count];
    if (!claim_cover(&(growing_claim){context},
                     most_edits * sizeof(edit_operation) + 3 * sizeof(uint32_t) * pairs, why))
        return false;
    uint32_t *forward = ALLOCATE_ZEROED(uint32_t, 2 * (size_t)pairs);
    if (!forward) return failure_no_memory(why);
    uint32_t *backward = forward + pairs;
    for (const mapped_pair *pair = mapping; pair < mapping + pairs; pair++) {
        if (pair->u != MAPPED_DUMMY) forward[pair->u] = pair->v;
        if (pair->v != MAPPED_DUMMY) backward[pair->v] = pair->u;
    }
    bool listed = list_unmatched_edges(a, b, forward, true, edits);
    for (const mapped_pair *pair = mapping; pair < mapping + pairs; pair++) {
        edit_operation step = {RELABEL_VERTEX, {pair->u}, {pair->v}};
        if (pair->u == MAPPED_DUMMY)
            step.kind = INSERT_VERTEX;
        else if (pair->v == MAPPED_DUMMY)
            step.kind = DELETE_VERTEX;
        else if (adjacency_code(a, pair->u) == adjacency_code(b, pair->v))
            continue;
        BUFFER_PUSH(edits, edit_operation, step);
    }
    listed = listed && list_unmatched_edges(b, a, backward, false, edits);
    free(forward);
    return (listed && !edits->failed) || failure_no_memory(why);
}

static uint32_t largest_degree(const adjacency *source) {
    uint32_t largest = 0;
    for (uint32_t v = 0; v < source->vertex_count; v++)
        largest = MAX(largest, adjacency_degree(source, v));
    return largest;
}

/* Editing an edge moves the distance by 4 at most, and a label by the vertex's degree plus 1. */
double edit_lower_bound(const adjacency *a, const adjacency *b, double star_distance) {
    uint32_t degree = MAX(largest_degree(a), largest_degree(b));
    return star_distance / MAX(4, degree + 1);
}
