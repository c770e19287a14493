#include "core/base/context.h"

#include "core/base/clock.h"

static const double POLL_SECONDS = 0.05, PATIENCE_SECONDS = 5;

bool context_continue(work_context *self, failure *why) {
    if (self->abandoned) {
        double now = clock_seconds();
        if (now >= self->next_poll) {
            bool first_call = atomic_exchange(&self->next_poll, now + POLL_SECONDS) == 0;
            /* Most requests end before a poll could pay for itself. */
            if (!first_call && self->abandoned(self->owner)) self->cancelled = true;
        }
    }
    return !self->cancelled ||
           failure_set(why, FAILURE_CANCELLED, "cancelled", "The work was cancelled.");
}

bool budget_try_claim(memory_budget *budget, size_t bytes) {
    size_t used = budget->used;
    while (bytes <= budget->limit - used)
        if (atomic_compare_exchange_weak(&budget->used, &used, used + bytes)) return true;
    return false;
}

static bool claim(work_context *self, size_t bytes, failure *why) {
    memory_budget *budget = self->budget;
    for (double deadline = 0; !budget_try_claim(budget, bytes);) {
        size_t held = self->reserved + self->reserved_outside;
        if (bytes > budget->limit - MIN(held, budget->limit))
            return failure_set(why, FAILURE_LIMIT, "memory_limit",
                               "This request needs at least %zu MiB, and requests may use %zu MiB. "
                               "Send a smaller one, or raise --max-memory.",
                               bytes / MEBIBYTE + held / MEBIBYTE + 1, budget->limit / MEBIBYTE);
        if (deadline == 0 || self->borrowed) deadline = clock_seconds() + PATIENCE_SECONDS;
        if (clock_seconds() > deadline)
            return failure_set(why, FAILURE_BUSY, "memory_busy",
                               "Other requests are using the memory that this one needs "
                               "(--max-memory is %zu MiB). Try again shortly.",
                               budget->limit / MEBIBYTE);
        if (!context_continue(self, why)) return false;
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    }
    return true;
}

static bool claim_into(work_context *self, atomic_size_t *account, size_t bytes, failure *why) {
    if (!self->budget) return true;
    if (!claim(self, bytes, why)) return false;
    *account += bytes;
    return true;
}

static void give_back(work_context *self, atomic_size_t *account, size_t bytes) {
    if (!self->budget) return;
    *account -= bytes;
    self->budget->used -= bytes;
}

bool context_reserve(work_context *self, size_t bytes, failure *why) {
    return claim_into(self, &self->reserved, bytes, why);
}

void context_unreserve(work_context *self, size_t bytes) {
    give_back(self, &self->reserved, bytes);
}

bool context_borrow(work_context *self, size_t bytes, failure *why) {
    return claim_into(self, &self->borrowed, bytes, why);
}

void context_return(work_context *self, size_t bytes) { give_back(self, &self->borrowed, bytes); }

static bool whole_is_cancelled(void *whole) { return !context_continue(whole, &(failure){0}); }

bool context_has_time(work_context *self) {
    if (self->abandoned == whole_is_cancelled) return context_has_time(self->owner);
    if (self->time_limit == 0) return true;
    double now = clock_seconds();
    if (self->deadline == 0) self->deadline = now + self->time_limit;
    return now < self->deadline;
}

work_context context_part(work_context *whole) {
    return (work_context){.pool = whole->pool,
                          .budget = whole->budget,
                          .totals = whole->totals,
                          .abandoned = whole_is_cancelled,
                          .owner = whole,
                          .time_limit = whole->time_limit,
                          .reserved_outside = whole->reserved + whole->reserved_outside};
}

void context_count_pairs(work_context *self, uint64_t solved, uint64_t pruned) {
    if (!self->totals) return;
    self->totals->pairs_solved += solved;
    self->totals->pairs_pruned += pruned;
}

void context_end(work_context *self) { context_unreserve(self, self->reserved); }
