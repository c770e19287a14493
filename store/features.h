/* Cached features, a row a graph. A set holds one kind of them for one corpus. Writes go between
 * store_begin and store_end. */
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

/* Graphs with their sequence numbers, which ascend. */
typedef struct {
    const uint64_t *sequences;
    graph_entry *entries;
    size_t count;
} feature_rows;

/* Stores the features that the entries have, but for any that are too large for one value of
 * SQLite's. Where they are stored already, no page is written. To be quick, it leaves the set's
 * bytes uncounted. */
bool store_put_features(store *self, const feature_set *set, feature_rows rows, failure *why);

/* The same, and keeps count of the set's bytes if they are counted so far. */
bool store_save_features(store *self, const feature_set *set, feature_rows rows, failure *why);

typedef struct {
    buffer bytes;
    growing_claim claim; /* for `bytes` */
    size_t loaded, damaged;
} loaded_features;

/* Fills in the entries that lack features, from `loaded`, which starts as {.claim = {context}}. A
 * row that is damaged, or was made from another structure, is passed over. After a
 * failure, those that were read before it are still filled in. */
bool store_load_features(store *self, const feature_set *set, feature_rows rows,
                         loaded_features *loaded, failure *why);
