/* Lists of stored graphs, and the cache of blocks behind them. The write-back thread soon stores
 * what was relabeled for the cache. Every call is thread-safe. */
#pragma once

#include "core/interface/graph_list.h"
#include "server/service/service.h"

typedef enum {
    CACHE_AS_IS, /* for a request that reads few features */
    CACHE_FILL,  /* reads blocks, with their indexes, for as long as there is room */

    /* For a search that can do without: reads blocks only while all of them look set to fit. */
    CACHE_IF_ALL_FIT,
} cache_policy;

/* Every graph, in corpus order, in a block for each segment. A block is paged out, or else has the
 * features of all its graphs that the kernel accepts and that are `wanted`, if that is not NULL. */
bool cache_features(service *owner, const corpus_view *view, const kernel_spec *spec,
                    const bool *wanted, cache_policy policy, graph_list *whole,
                    work_context *context, failure *why);

/* A list of these graphs, which the kernel must accept, with all their features in memory. Nothing
 * is added to the cache. The view may be {0}. */
bool cache_gather(service *owner, const corpus_view *view, const kernel_spec *spec,
                  const graph *const *graphs, size_t count, graph_list *gathered,
                  work_context *context, failure *why);
