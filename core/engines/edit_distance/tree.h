/* Branch and bound over the mappings of a pair, depth first, in memory of the order of size². */
#pragma once

#include "core/assign/arena.h"
#include "core/engines/edit_distance/pair.h"
#include "core/simd/simd.h"

/* Lets several threads search one tree. Each walks the levels above `depth`, and so numbers the
 * subtrees below them alike. It enters only those whose numbers it draws from `next`. */
typedef struct {
    uint32_t depth;
    atomic_uint_fast64_t next;
    atomic_uint_fast64_t subtree_count; /* as a thread has counted them */
    atomic_bool stop;                   /* one thread has found a mapping, or has given up */
} shared_tree;

typedef struct {
    int32_t limit;           /* only mappings that cost at most this are looked for */
    uint64_t most_rows_read; /* a limit on the work; a node reads about 20 */
    bool first_only;         /* stop at a mapping, without looking for a cheaper one */
    bool timed;              /* stop when the work's time is up */
    shared_tree *shared;     /* or NULL; needs `first_only` */

    /* If not NULL, there is no search: these pairs (see colours.h) just grow into a mapping. */
    const int32_t *seeds;
} tree_terms;

/* Lowers `bounds->upper` to each mapping that it finds. If nothing stops it, `bounds->lower` rises
 * to the distance or to above the limit, and otherwise to the bound of the root. In a shared tree,
 * only the least of the threads' lower bounds holds. Running out of time is no failure.
 *
 * If a search without a limit is stopped before it has any mapping, it still leaves one, though
 * not its cost. */
typedef bool tree_searcher(const edit_pair *pair, const tree_terms *terms, edit_bounds *bounds,
                           arena *memory, failure *why);
SIMD_DECLARE(tree_searcher, tree_search);
