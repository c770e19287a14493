/* The one path by which a corpus changes: relabel, take the write lock, check the request against
 * the corpus as it then is, build the next state, prepare the reply, commit, publish. Nothing after
 * the commit can fail, and a failure before it changes nothing. */
#pragma once

#include "server/service/ordering.h"

/* The reading options with which an upload's graphs were read. Those that its request set become
 * the corpus's. It inherited the others, which must not have changed since. */
typedef struct {
    reading_options used;
    bool sets_node_label, sets_edge_label, sets_node_attributes, sets_edge_weight, sets_direction;
} reading_edit;

/* What a write holds for each graph, besides a stub: its places in the list of changes, the new
 * segments and the map of ids. */
enum { BYTES_A_CHANGE = 96 };

/* What a write is about to commit. */
typedef struct {
    bool created;
    size_t inserted, replaced;
    const graph *target; /* whole: as it will be or, if it is removed, as it was */
    corpus_view after;   /* borrowed */
    etag tag;            /* of the edit's target; empty if it is removed */
} edit_outcome;

/* Any mix of changes. All but a removal and a `revise` create the corpus. */
typedef struct {
    const kernel_spec *kernel; /* the new default; one that is {0} stands for the automatic one */
    const reading_edit *reading;

    /* With distinct ids. Each that has none is replaced by a copy that has. */
    const graph **graphs;
    size_t graph_count;

    /* In place of `graphs` and `removes_target`: works out changes to stored graphs, whole and in
     * corpus order, once the write lock is held and the conditions are met. The write takes over
     * the list and its graphs, also after a failure. */
    bool (*revise)(void *closure, const corpus_view *now, graph_change **changes, size_t *count,
                   failure *why);

    /* The graph that the conditions are about, or NULL if they are about the corpus. */
    const char *target_id;
    bool removes_target;
    preconditions conditions;

    /* Becomes its kernel's calibration. A fit that was asked for as the default kernel's also frees
     * that of any numbers of its own, with which it would never look at the fit. */
    const corpus_fit *fit;
    bool fits_default;
    ticket arrival; /* of the request for the fit */

    /* The corpus from which the edit was worked out, if any. It must not have been deleted. */
    const corpus *base;

    /* Called with the write lock, before anything is stored. */
    bool (*prepare_reply)(void *closure, const edit_outcome *outcome, failure *why);
    void *closure;
} corpus_edit;

bool corpus_write(service *owner, const char *name, const corpus_edit *edit, work_context *context,
                  failure *why);

/* The corpus is gone for everyone at one commit. Its room is then given back in small steps, as
 * soon as no request is reading it. */
bool corpus_delete(service *owner, const char *name, const preconditions *conditions,
                   work_context *context, failure *why);
