/* Reduces graphs' sketches to what a join keeps of them, by prefix filtering (Chaudhuri, Ganti and
 * Kaushik, 2006).
 *
 * All tokens are put in one order, rarest first. A graph's prefix is its first tokens, until they
 * weigh more than its slack. Another graph within the cutoff has at least one of those, so the
 * first token that the two share is in the prefix, and likewise in the other's. A graph whose
 * tokens do not outweigh its slack also gets the token 0, by which two that share nothing else
 * meet. */
#pragma once

#include "core/query/kd_forest.h"
#include "core/query/search.h"

typedef struct {
    uint64_t token;
    size_t position;
} prefix_entry;

typedef struct {
    /* prefix_entry, by token and then by position. Most tokens of only one graph are left out. */
    buffer entries;

    /* By position, unless the norm is 0. The radii allow for rounding. */
    uint32_t norm;
    kd_point *points;
    float *radii;

    growing_claim claim, entries_claim;
} prefixes;

/* For the graphs that pass the mask. `choices` is for the kernel's `draw`, and `sample` has a few
 * of the graphs. Free it whether this succeeds or not. */
bool prefixes_find(prefixes *self, const search_terms *terms, const feature_block *sample,
                   const void *choices, work_context *context, failure *why);

/* Leaves the points. */
void prefixes_free_entries(prefixes *self);
void prefixes_free(prefixes *self);
