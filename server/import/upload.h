/* One upload under way, and the readers of whole bodies that fill it. */
#pragma once

#include "server/import/reader.h"

typedef struct {
    const import_options *options;
    work_context *context;
    import_result *result;
    remarks remarks;
} upload;

/* What a graph adds to the memory that an upload holds, with its share of the tables around it. */
static inline size_t upload_cost(const graph *subject) {
    return sizeof *subject + subject->size + 64;
}

/* Takes over the graph, even when it fails. */
bool upload_keep(upload *self, const graph *subject, failure *why);

/* Whether the user asked to go on after such a failure. */
bool upload_may_skip(const upload *self, const failure *why);

/* Counts a graph as skipped because of `why`. Fails, with that reason, if it may not be. */
bool upload_skip(upload *self, failure *why);

bool upload_json(upload *self, const spool *body, failure *why);
bool upload_tudataset(upload *self, const spool *zip, failure *why);
