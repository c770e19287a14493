#include "server/import/collector.h"

bool collector_keep(collector *self, const graph *subject, failure *why) {
    BUFFER_PUSH(&self->result->graphs, const graph *, subject);
    if (!self->result->graphs.failed) return true;
    graph_release(subject);
    return failure_no_memory(why);
}

bool collector_may_skip(const collector *self, const failure *why) {
    return self->options->skip_errors &&
           (why->kind == FAILURE_MALFORMED || why->kind == FAILURE_INVALID ||
            (why->kind == FAILURE_LIMIT && strcmp(why->code, "memory_limit") != 0));
}

bool collector_skip(collector *self, failure *why) {
    if (!collector_may_skip(self, why)) return false;
    if (self->result->skipped++ < MAX_LISTED_FAILURES) {
        if (!context_reserve(self->context, sizeof *why, why)) return false;
        BUFFER_PUSH(&self->result->failures, failure, *why);
    }
    *why = (failure){0};
    return !self->result->failures.failed || failure_no_memory(why);
}
