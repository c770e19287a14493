/* A run of a corpus's graphs, as many as one block takes, shared by every snapshot that leaves it
 * alone.
 *
 * It holds their stubs, which never change. Beside them it caches blocks of features and synopses,
 * which any thread may put or drop at any time. */
#pragma once

#include <pthread.h>

#include "core/base/buffer.h"
#include "core/graph/totals.h"
#include "core/interface/block.h"
#include "core/interface/spec.h"
#include "core/interface/synopsis.h"

typedef struct {
    /* A graph's place in corpus order. A replacement keeps it, and no later graph reuses it. */
    uint64_t sequence;
    const graph *graph;   /* NULL removes the graph that is there */
    bool keeps_structure; /* so the features of the graph that is there still hold */
    bool starts_segment;  /* for a new graph: even if the last segment has room */
} graph_change;

typedef struct {
    feature_key key;
    const feature_block *block;
    const synopsis *synopsis; /* in place of a block */

    /* The block is that of an earlier version of the segment. It cannot be used as it is, but the
     * graphs that have kept their structure need not be relabeled. */
    bool stale;

    bool unsaved; /* the database lacks some of it */
} cache_entry;

enum { FILTER_TEXT_SIZE = 256 };

typedef struct {
    refcount references;
    uint32_t count;
    graph_totals totals;
    uint64_t packed_size;
    uint64_t digest;            /* of its graphs' structures, in order */
    uint64_t *sequences;        /* ascending */
    const feature_block *stubs; /* paged out */
    const graph **graphs;       /* that block's */

    pthread_mutex_t lock; /* guards the rest */
    buffer cache;         /* cache_entry */
    buffer filters;       /* filter_outcome */
    size_t filters_kept;  /* ever */
} segment;

/* `old`, which may be NULL, with the changes made. They come in order of sequence. It inherits the
 * old blocks, as stale entries, and the synopses if no structure has changed. NULL when memory runs
 * out. */
segment *segment_apply(segment *old, const graph_change *changes, size_t count);

/* The graphs of consecutive segments, which must fit in one, with an empty cache. */
segment *segment_join(segment *const *parts, size_t count);

segment *segment_retain(segment *self);
void segment_release(segment *self);

/* The offset of the first graph whose sequence is at least this, or `count`. */
uint32_t segment_seek(const segment *self, uint64_t sequence);

/* A copy of the entry, for cache_entry_release. It holds nothing if there is no such entry. */
cache_entry segment_cached(segment *self, const feature_key *key);
void cache_entry_release(const cache_entry *self);

/* An entry for each of the segment's graphs, with the features that `block` has of it. The block
 * may be stale, or NULL. */
void segment_entries(const segment *self, const feature_block *block, graph_entry *entries);

/* Puts a copy in place of any entry with that key. Being a cache, it may silently do nothing. */
void segment_cache(segment *self, const cache_entry *entry);

/* Clears `unsaved`, unless the entry has been replaced since this copy was taken. */
void segment_mark_saved(segment *self, const cache_entry *saved);

/* Drops the entries whose keys are not listed. */
void segment_keep_only(segment *self, const feature_key *keys, size_t count);

/* A segment keeps which of its graphs pass each of the last few filters, under the filter's text.
 */
bool segment_recall_filter(segment *self, const char *text, bool *passing);
void segment_keep_filter(segment *self, const char text[static FILTER_TEXT_SIZE],
                         const bool *passing);
