#include "core/engines/mapping/costs/star_edits.h"

/* Appends the edges of `from` that the mapping does not carry onto edges of `to`, and when
 * `deleting`, also those that it carries onto edges of another type. */
static bool list_unmatched_edges(const adjacency *from, const adjacency *to, const uint32_t *image,
                                 bool deleting, buffer *edits) {
    /* By vertex of `to`: 1 + the last x whose image is next to it, and the half-edge from there. */
    struct reached {
        uint32_t by, half_edge;
    } *reached = ALLOCATE_ZEROED(struct reached, to->vertex_count);
    if (!reached) return false;
    for (uint32_t x = 0; x < from->vertex_count; x++) {
        if (image[x] != MAPPED_DUMMY)
            for (uint32_t i = to->first[image[x]]; i < to->first[image[x] + 1]; i++)
                reached[to->neighbours[i]] = (struct reached){x + 1, i};
        for (uint32_t i = from->first[x]; i < from->first[x + 1]; i++) {
            uint32_t y = from->neighbours[i];
            if (y < x) continue;
            edit_operation step = {deleting ? DELETE_EDGE : INSERT_EDGE, {x, y}, {x, y}, {i, i}};
            if (image[y] != MAPPED_DUMMY && reached[image[y]].by == x + 1) {
                uint32_t j = reached[image[y]].half_edge;
                if (!deleting || adjacency_type(from, i) == adjacency_type(to, j)) continue;
                step = (edit_operation){RELABEL_EDGE, {x, y}, {image[x], image[y]}, {i, j}};
            }
            BUFFER_PUSH(edits, edit_operation, step);
        }
    }
    free(reached);
    return true;
}

bool edit_path(const adjacency *a, const adjacency *b, const mapped_pair *mapping, buffer *edits,
               work_context *context, failure *why) {
    uint32_t pairs = MAX(a->vertex_count, b->vertex_count);
    size_t most_edits = (size_t)pairs + a->first[a->vertex_count] + b->first[b->vertex_count];
    if (!claim_cover(&(growing_claim){context},
                     most_edits * sizeof(edit_operation) + 4 * sizeof(uint32_t) * pairs, why))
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

/* Inserting or deleting an edge moves the distance by 4 at most, and relabeling one by 2.
 * Relabeling a vertex moves it by the vertex's degree plus 1, and can be done between the edges'
 * deletions and their insertions. */
double edit_lower_bound(const adjacency *a, const adjacency *b, double star_distance) {
    uint32_t degree = MAX(largest_degree(a), largest_degree(b));
    return star_distance / MAX(4, degree + 1);
}
