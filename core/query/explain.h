/* The reasons behind one pair's value. A mapping kernel's are its rule's `map` at each level. */
#pragma once

#include "core/features/histogram.h"
#include "core/kernels/mapping_rule.h"

/* One step of a path of edits from the first graph to the second. `u` names vertices of the first
 * and `v` of the second. An edge uses both entries of one of them. */
typedef struct {
    enum { DELETE_EDGE, DELETE_VERTEX, RELABEL_VERTEX, INSERT_VERTEX, INSERT_EDGE } kind;
    uint32_t u[2], v[2];
} edit;

/* Turns a cheapest mapping of stars into one of the same cost, and in the same order, that tends to
 * need fewer edits. Quadratic in the vertices. */
bool align_stars(const adjacency *a, const adjacency *b, mapped_pair *mapping,
                 work_context *context, failure *why);

/* Appends the edits that a mapping implies, in an order in which they can be made. Each costs 1, so
 * their number is an upper bound on the edit distance. False when memory runs out. */
bool edit_path(const adjacency *a, const adjacency *b, const mapped_pair *mapping, buffer *edits);

/* A lower bound on the edit distance, from the mapping distance of the stars (Zeng et al., 2009).
 */
double edit_floor(const adjacency *a, const adjacency *b, double star_distance);

/* A feature that both graphs have. */
typedef struct {
    struct {
        const occurrence *begin, *end; /* by ascending vertex, which may repeat */
        uint64_t count;
    } in[2];
    double overlap; /* the product of the counts, or the smaller one, as the kernel has it */
} shared_feature;

typedef struct {
    buffer features; /* shared_feature: by level, then by falling overlap */
    uint32_t level_count;
    double level_values[MAX_LEVELS]; /* each level's part of the value before normalizing */
    buffer occurrences[2];
} shared_features;

/* Whether or not this succeeds, the result is fit for shared_features_free. */
bool shared_features_of(const kernel_spec *spec, const adjacency *a, const adjacency *b,
                        shared_features *self, work_context *context, failure *why);
void shared_features_free(shared_features *self);
