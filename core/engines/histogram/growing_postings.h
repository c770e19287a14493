/* An inverted index of weighted counts that grows a graph at a time. One lookup for each key of a
 * query gives both the key's weight and the graphs that have it.
 *
 * The graphs are split into groups, each with an index of its own. A key starts with a short list
 * of postings. Once about one graph in 32 has it, it gets a dense run of counts for vector code. */
#pragma once

#include "core/engines/histogram/similarity.h"

extern const growing_index_operations GROWING_POSTINGS;

enum {
    GROUP_CAPACITY = 1024,
    MOST_POSTINGS = 32,
    DENSE_KEY = MOST_POSTINGS + 1,
    SHORTEST_RUN = 64,
};

/* A key's "count" in the group's table. A free slot's 0 reads as a key that no graph has and that
 * the rarity weights do not list, so a query need not test for one. */
typedef union {
    uint64_t bits;
    struct {
        uint32_t start;   /* in `lists`, or which of the runs */
        uint16_t holders; /* the length of the list, or DENSE_KEY */
        int16_t discount; /* how much less its first occurrence weighs than one not listed */
    };
} key_record;

typedef struct {
    uint32_t count;
    counter keys;

    /* Postings. A list has room for a power of two, and moves to the end when it outgrows that.
     * MOST_POSTINGS can be read from the start of any. */
    buffer lists;

    /* Each starts on a cache line, and has room for the graphs up to a multiple of SHORTEST_RUN. */
    uint16_t *runs;
    size_t run_length, run_count, run_capacity;

    const histogram *graphs[GROUP_CAPACITY];
    double owns[GROUP_CAPACITY]; /* each one's sum with itself, or infinity if it is left out */

    /* The graphs whose numbers do not fit, which are scored a pair at a time. */
    uint32_t left_out_count;
    uint16_t left_out[GROUP_CAPACITY];

    double level_owns[][GROUP_CAPACITY]; /* `owns` by level, for SIMILARITY_TANIMOTO alone */
} posting_group;

/* As `raise_nearest` does, for the graphs that are not left out. False, with nothing done, if the
 * query's numbers do not fit. */
typedef bool group_scorer(const posting_group *self, similarity rule, const histogram *query,
                          uint32_t first, pair_score *nearest);
SIMD_DECLARE(group_scorer, posting_group_score);
