/* Finds stored graphs' features: in the cache, else in the database, else by relabeling. Every call
 * is thread-safe. */
#pragma once

#include "server/service/service.h"

/* One kind of features of one view's graphs. It borrows the view and the spec. */
typedef struct {
    service *owner;
    const corpus_view *view;
    const kernel_spec *spec;
    feature_set set;
} feature_lookup;

feature_lookup feature_lookup_of(service *owner, const corpus_view *view, const kernel_spec *spec);

/* A block of the entries, which stays claimed in `context`. Of the features that are nowhere to be
 * found, it has those that are `wanted`, or all if that is NULL, if the kernel accepts the graph.
 * The graphs need not be stored ones. Those that are, and had to be relabeled, add to `relabeled`.
 */
feature_block *features_read(const feature_lookup *self, graph_entry *entries, const bool *wanted,
                             uint32_t count, size_t *relabeled, work_context *context,
                             failure *why);

/* Gives the rows what the database has of this set. Whatever cannot be read can be computed, so a
 * failure here is none of the request's. */
void features_load(service *owner, const feature_set *set, feature_rows rows,
                   loaded_features *loaded);

/* Moves a segment's new block from the claim of `context` to the cache. False if there is no room.
 */
bool features_cache(const feature_lookup *self, segment *part, feature_block *block, bool unsaved,
                    work_context *context);

/* For a block that was relabeled and is not cached, and so will not reach the write-back thread.
 * Stores it if it is the default kernel's and no write is in the way. */
void features_store_now(const feature_lookup *self, const feature_block *block);

/* Runs `fill`, unless the work is cancelled first. Requests that want the same entry of the same
 * segment wait for each other, so that only the first does the work. Calls must not nest. */
bool features_fill_alone(service *owner, const segment *part, const feature_key *key,
                         pool_task *fill, void *closure, size_t number, work_context *context,
                         failure *why);
