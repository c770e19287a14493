/* Gathers the graphs, failures and warnings of one upload, in the order of its body. */
#pragma once

#include "server/import/reader.h"

typedef struct {
    const import_options *options;
    work_context *context;
    import_result *result;
    warning_set *warnings;
} collector;

/* Takes over the graph, even when it fails. */
bool collector_keep(collector *self, const graph *subject, failure *why);

/* Whether the user asked to go on after such a failure. */
bool collector_may_skip(const collector *self, const failure *why);

/* Counts a graph as skipped because of `why`. Fails, with that reason, if it may not be. */
bool collector_skip(collector *self, failure *why);
