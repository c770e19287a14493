/* The one path by which a corpus changes: relabel, take the store's turn, build the next snapshot,
 * commit, publish. Nothing after the commit can fail, and a failure before it changes nothing. */
#pragma once

#include "server/service/corpus.h"
#include "server/service/service.h"

/* Any mix of these. All but a removal create the corpus. */
typedef struct {
    const kernel_spec *kernel;
    const reading_options *reading;

    /* With distinct ids. Each that has none is replaced by a copy that has. */
    const graph **graphs;
    size_t graph_count;

    const char *removed_id;
} corpus_edit;

typedef struct {
    bool created;
    size_t inserted, replaced;
    uint64_t revision;
} edit_outcome;

bool corpus_write(service *owner, const char *name, const corpus_edit *edit, edit_outcome *outcome,
                  work_context *context, failure *why);

bool corpus_delete(service *owner, const char *name, failure *why);
