/* What one request or job carries into the core: where to run, how much memory it may take, whether
 * anyone still wants the answer, and how far it has come.
 *
 * `work_context context = {0}` runs on the calling thread without limits. Every call is
 * thread-safe. */
#pragma once

#include "core/base/pool.h"

/* The memory that all work under way may take together. */
typedef struct {
    size_t limit;
    atomic_size_t used;
} memory_budget;

/* False, at once, if there is no room. */
bool budget_try_claim(memory_budget *budget, size_t bytes);

/* What all work has done so far, for the metrics. */
typedef struct {
    atomic_uint_fast64_t pairs_solved, pairs_pruned;
} work_totals;

typedef struct {
    pool *pool;
    memory_budget *budget;
    work_totals *totals;

    /* Asked every few hundredths of a second, from any thread: has the client gone? */
    bool (*abandoned)(void *owner);
    void *owner;
    atomic_bool cancelled;
    _Atomic(double) next_poll;

    /* Seconds for work that may take exponential time, or 0 for no limit. The clock starts when
     * such work first asks, so that a job's wait in the queue does not count. */
    double time_limit;
    _Atomic(double) deadline;

    atomic_size_t reserved, borrowed;
    size_t reserved_outside; /* for a part: what the whole held when the part began */
    atomic_uint_fast64_t steps_done, steps_planned; /* progress is their ratio */
} work_context;

/* False once the work is cancelled. Costs about 25 ns; long loops call it at least every 50 ms. */
bool context_continue(work_context *self, failure *why);

/* False once `time_limit` has passed. What to do then is up to the caller, which may have part of
 * an answer to give. */
bool context_has_time(work_context *self);

/* The code of the failure of work that has no such part. */
#define OUT_OF_TIME "time_limit"

/* Claims memory before a large allocation. Waits a little for others to give some back, then fails
 * as busy, or at once as past the limit if the work's own claims leave no room. */
bool context_reserve(work_context *self, size_t bytes, failure *why);
void context_unreserve(work_context *self, size_t bytes);

/* The same for scratch that a task gives back before it claims anything else. Where the work's
 * tasks cannot all have theirs at once, they take turns. */
bool context_borrow(work_context *self, size_t bytes, failure *why);
void context_return(work_context *self, size_t bytes);

/* A context for one part of the work. It is cancelled with the whole and shares its time, but
 * counts its own steps, and its claims go back at its own context_end. */
work_context context_part(work_context *whole);

void context_count_pairs(work_context *self, uint64_t solved, uint64_t pruned);

/* Gives back whatever is still claimed. */
void context_end(work_context *self);
