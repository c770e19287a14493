/* Finds a corpus's features: in memory, else in the database, else by relabeling. The write-back
 * thread soon stores what was relabeled. Every call is thread-safe. */
#pragma once

#include "core/interface/graph_list.h"
#include "server/service/service.h"

/* Every graph, in corpus order, in a block for each segment, and with each block's index. Only
 * those that are `wanted`, or all if that is NULL, are sure to have features, if the kernel accepts
 * them.
 *
 * Blocks that the cache has no room for are claimed from `context` instead. So whether a request
 * fits does not depend on what an earlier attempt has left in the cache. */
bool cache_features(service *owner, const corpus_view *view, const kernel_spec *spec,
                    const bool *wanted, graph_list *whole, work_context *context, failure *why);

/* A list of these graphs, which the kernel must accept. Features of those that the view holds are
 * copied from the cache where it has them. The others are relabeled, and nothing is added to the
 * cache. */
bool cache_gather(service *owner, const corpus_view *view, const kernel_spec *spec,
                  const graph *const *graphs, size_t count, graph_list *gathered,
                  work_context *context, failure *why);

/* Caches each of the list's blocks that holds exactly the graphs of a segment, as the default
 * kernel's. */
void cache_adopt(const snapshot *graphs, const feature_key *key, const graph_list *relabeled);
