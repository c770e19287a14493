/* Finds a corpus's features: on the segments' shelves, else in the database, else by relabeling.
 * What it relabels, the keeper stores soon after. Every call is thread-safe. */
#pragma once

#include "core/corpus/graph_list.h"
#include "server/service/corpus.h"
#include "server/service/service.h"

/* Every graph, in corpus order. Those that the kernel refuses hold placeholders: see block.h. */
bool cache_whole(service *owner, const corpus_view *view, const kernel_spec *spec,
                 graph_list *whole, work_context *context, failure *why);

/* A reference to one graph's features, or NULL where relabeling just that graph is the cheaper way
 * to get them. */
bool cache_one(service *owner, const corpus_view *view, const kernel_spec *spec,
               const feature_key *key, place at, const blob **features, work_context *context,
               failure *why);

/* Drops one kind from memory. */
void cache_forget(corpus *subject, const feature_key *key);

/* Clears the shelves of every kind that the corpus no longer lists. */
void cache_sweep(corpus *subject);
