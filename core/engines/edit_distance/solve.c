#include "core/engines/edit_distance/solve.h"

#include "core/engines/edit_distance/colours.h"
#include "core/engines/edit_distance/local_search.h"
#include "core/engines/edit_distance/tree.h"

/* Amounts of work, in rows read. */
enum {
    QUICK_WORK = 8000,  /* settles most pairs of up to 14 vertices */
    EASY_WORK = 160000, /* a few milliseconds; a pair that takes more is hard */
};

enum { SUBTREES_A_THREAD = 64 };

/* About what the first descent takes. That grows with the cube of the size in time, so for large
 * pairs it is cut short after a few tenths of a second. */
static uint64_t descent_work(const edit_pair *pair) {
    uint64_t size = MAX(pair->size, 1);
    return MIN(2 * size * size, (1 << 30) / size);
}

static bool is_settled(const edit_bounds *bounds, int32_t limit) {
    return bounds->lower == bounds->upper || bounds->lower > limit;
}

/* Forgets what was known, and searches on this thread. */
static bool search_afresh(const edit_pair *pair, tree_terms terms, edit_bounds *bounds,
                          arena *memory, failure *why) {
    *bounds = (edit_bounds){0, (int32_t)pair->ceiling + 1, bounds->mapping};
    if (!pair->identical) return SIMD_CHOSEN(tree_search)(pair, &terms, bounds, memory, why);
    /* However little work is allowed, a graph is at distance 0 from itself. */
    for (uint32_t r = 0; r < pair->size; r++) bounds->mapping[r] = r;
    bounds->upper = 0;
    return true;
}

static void keep_better(const edit_pair *pair, edit_bounds *bounds, const edit_bounds *other) {
    if (other->upper >= bounds->upper) return;
    bounds->upper = other->upper;
    memcpy(bounds->mapping, other->mapping, pair->size * sizeof *other->mapping);
}

/* Improves the mapping of a search that was cut short. In large graphs, such a search may never
 * have undone a wrong first choice. So if they have much in common, seeds give a second start. */
static bool improve(const edit_pair *pair, edit_bounds *bounds, arena *memory, failure *why) {
    enum { LEAST_SEEDS = 16 };
    if (!local_search(pair, bounds, memory, why)) return false;
    if (bounds->lower == bounds->upper || pair->rows.vertex_count < LEAST_SEEDS) return true;
    int32_t *seeds = ALLOCATE(int32_t, pair->size);
    edit_bounds other = {.mapping = ALLOCATE(uint32_t, pair->size)};
    uint32_t count = 0;
    bool improved = ((seeds && other.mapping) || failure_no_memory(why)) &&
                    edit_pair_seeds(pair, seeds, &count, why);
    if (improved && count >= LEAST_SEEDS) {
        improved =
            search_afresh(pair, (tree_terms){NO_EDIT_LIMIT, .seeds = seeds}, &other, memory, why);
        other.lower = bounds->lower;
        improved = improved && local_search(pair, &other, memory, why);
        if (improved) keep_better(pair, bounds, &other);
    }
    free(seeds);
    free(other.mapping);
    return improved;
}

bool edit_solve_quickly(const edit_pair *pair, int32_t limit, edit_bounds *bounds, arena *memory,
                        failure *why) {
    uint64_t work = QUICK_WORK + descent_work(pair);
    if (limit < pair->ceiling) {
        if (!search_afresh(pair, (tree_terms){limit, work, .first_only = true}, bounds, memory,
                           why))
            return false;
        if (bounds->lower > limit) return true;
    }
    return search_afresh(pair, (tree_terms){NO_EDIT_LIMIT, work}, bounds, memory, why) &&
           (bounds->lower == bounds->upper || improve(pair, bounds, memory, why));
}

bool edit_solve_from_mapping(const edit_pair *pair, int32_t limit, edit_bounds *bounds,
                             arena *memory, failure *why) {
    enum { MOST_SEARCHED = 256 };
    uint32_t mapping[MOST_SEARCHED];
    edit_bounds other = {.mapping = mapping};
    bounds->lower = 0;
    if (!local_search(pair, bounds, memory, why)) return false;
    if (pair->size > MOST_SEARCHED) return true;
    if (!edit_solve_quickly(pair, limit, &other, memory, why)) return false;
    bounds->lower = other.lower;
    keep_better(pair, bounds, &other);
    return true;
}

/* ---- Hard pairs ---- */

/* One question for all threads: does some mapping cost at most the limit? */
typedef struct {
    const edit_pair *pair;
    tree_terms terms;
    work_context *context;
    edit_bounds *shares; /* a thread's own bounds */
} decision;

static bool search_share(void *closure, size_t number, failure *why) {
    const decision *self = closure;
    arena memory = {self->context, .borrows = true};
    edit_bounds *own = &self->shares[number];
    bool searched = SIMD_CHOSEN(tree_search)(self->pair, &self->terms, own, &memory, why);
    if (!searched || own->upper <= self->terms.limit) self->terms.shared->stop = true;
    arena_free(&memory);
    return searched;
}

/* The least depth with enough subtrees to keep the threads evenly busy. Trial searches count them:
 * drawing from numbers that no subtree has, they enter none. */
static bool choose_depth(decision *self, edit_bounds known, unsigned threads, failure *why) {
    shared_tree *shared = self->terms.shared;
    known.mapping = NULL;
    do {
        *shared = (shared_tree){shared->depth + 2, .next = UINT64_MAX / 2};
        self->shares[0] = known;
        if (!search_share(self, 0, why)) return false;
    } while (context_has_time(self->context) && !shared->stop && shared->subtree_count &&
             shared->subtree_count < (uint64_t)SUBTREES_A_THREAD * threads);
    *shared = (shared_tree){shared->depth};
    return true;
}

static bool decide(const edit_pair *pair, int32_t limit, edit_bounds *bounds, work_context *context,
                   failure *why) {
    unsigned threads = pool_threads(context->pool);
    decision self = {pair,
                     {limit, UINT64_MAX, .first_only = true, .timed = true, &(shared_tree){0}},
                     context,
                     ALLOCATE(edit_bounds, threads)};
    uint32_t *mappings = ALLOCATE(uint32_t, (size_t)threads * pair->size);
    bool decided = ((self.shares && mappings) || failure_no_memory(why)) &&
                   (threads == 1 || choose_depth(&self, *bounds, threads, why));
    for (size_t i = 0; decided && i < threads; i++)
        self.shares[i] = (edit_bounds){bounds->lower, bounds->upper, mappings + i * pair->size};
    decided = decided && pool_run(context->pool, threads, search_share, &self, why);
    for (size_t i = 0; decided && i < threads; i++) {
        const edit_bounds *share = &self.shares[i];
        bounds->lower = i ? MIN(bounds->lower, share->lower) : share->lower;
        keep_better(pair, bounds, share);
    }
    free(self.shares);
    free(mappings);
    return decided;
}

/* Without a limit, the questions rise from the lower bound, as in iterative deepening. Each takes a
 * few times as long as the one before, so little is repeated, and the bound is worth having if time
 * runs out. */
bool edit_solve_exactly(const edit_pair *pair, int32_t limit, edit_bounds *bounds, arena *memory,
                        failure *why) {
    work_context *context = memory->context;
    bool limited = limit < pair->ceiling, alone = pool_threads(context->pool) == 1;
    tree_terms easy = {limit, limited && alone ? UINT64_MAX : EASY_WORK + descent_work(pair),
                       .timed = true};
    if (!search_afresh(pair, easy, bounds, memory, why)) return false;
    if (is_settled(bounds, limit)) return true;
    if (!limited && !improve(pair, bounds, memory, why)) return false;
    arena_free(memory); /* or the threads might wait for ever to borrow theirs */
    while (!is_settled(bounds, limit) && context_has_time(context)) {
        int32_t next = limited ? limit : bounds->lower + edit_step(&pair->costs) - 1;
        if (!decide(pair, MIN(next, bounds->upper - 1), bounds, context, why)) return false;
    }
    return true;
}
