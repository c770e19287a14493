/* Cached features, a row a graph, and synopses, a row a segment. A set holds one kind of either for
 * one corpus. Writes go between store_begin and store_end. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/claim.h"
#include "core/interface/block.h"
#include "core/interface/spec.h"
#include "store/store.h"

typedef struct {
    int64_t corpus;
    feature_key key;
} feature_set;

typedef struct {
    feature_key key;
    uint64_t bytes; /* 0 if they have not been counted */
} feature_set_row;

/* Appends a feature_set_row for each of a corpus's sets, oldest first. */
bool store_list_feature_sets(store *self, int64_t corpus, buffer *rows, failure *why);
bool store_delete_feature_set(store *self, const feature_set *set, failure *why);

/* Counts the bytes of those of a corpus's sets, other than this one, that are not counted. */
bool store_count_other_feature_sets(store *self, const feature_set *spared, failure *why);

typedef struct {
    uint64_t source; /* the graph's structure hash, or the segment's digest */
    span body;       /* `data` is NULL where there is none */
} feature_row;

static inline feature_row feature_row_of(graph_entry entry) {
    return (feature_row){entry.graph->structure_hash, entry.features};
}

/* A synopsis goes by the sequence of its segment's first graph. */
typedef struct {
    const uint64_t *sequences;
    feature_row *rows;
    size_t count;
} feature_rows;

/* Stores the rows that have a body, but for any that is too large for one value of SQLite's. Where
 * they are stored already, no page is written. To be quick, it leaves the set's bytes uncounted. */
bool store_put_features(store *self, const feature_set *set, feature_rows rows, failure *why);

/* The same for sequences that ascend, and keeps count of the set's bytes if they are counted so
 * far. */
bool store_save_features(store *self, const feature_set *set, feature_rows rows, failure *why);

/* The same for the synopsis of the segment from `first` to `last`. It replaces those of any
 * segments that were merged into that one. */
bool store_save_synopsis(store *self, const feature_set *set, uint64_t first, uint64_t last,
                         feature_row row, failure *why);

/* Appends the sequence of each of the set's rows, ascending, as a uint64_t. */
bool store_list_sequences(store *self, const feature_set *set, buffer *sequences, failure *why);

typedef struct {
    buffer bytes;
    growing_claim claim; /* for `bytes` */
    size_t loaded, damaged;
} loaded_features;

/* Gives the rows their bodies, in `loaded`, which starts as {.claim = {context}}. A row that is
 * damaged, or was made from another source, is passed over. After a failure, those that were read
 * before it still have theirs. */
bool store_load_features(store *self, const feature_set *set, feature_rows rows,
                         loaded_features *loaded, failure *why);
void loaded_features_free(loaded_features *self);
