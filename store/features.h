/* The cache of features. A set holds one kind of them for one corpus. Writes go between store_begin
 * and store_end. */
#pragma once

#include "core/corpus/graph_list.h"
#include "core/corpus/segment.h"
#include "store/store.h"

typedef struct {
    feature_key key;
    uint64_t bytes;
} feature_set_row;

/* Finds or adds the set, raises its size to at least `bytes`, and gives its id. */
bool store_put_feature_set(store *self, int64_t corpus, const feature_set_row *row, int64_t *set,
                           failure *why);
bool store_delete_feature_set(store *self, int64_t corpus, const feature_key *key, failure *why);

/* Appends a feature_set_row for each, oldest first. */
bool store_list_feature_sets(store *self, int64_t corpus, buffer *rows, failure *why);

/* For those entries that have features. Where they are stored already, no page is written. */
bool store_put_features(store *self, int64_t set, const feature_key *key,
                        const graph_change *entries, size_t count, failure *why);

typedef struct {
    size_t loaded, damaged;
} feature_counts;

/* Fills the NULLs of `features`, which has a place for each of the segment's graphs. An entry that
 * is damaged, or was made from another version of its graph, is passed over. */
bool store_load_features(store *self, int64_t corpus, const feature_key *key, const segment *graphs,
                         const blob **features, feature_counts *counts, failure *why);
