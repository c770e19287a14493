#include "store/features.h"

#include <stdio.h>

#include "core/base/hash.h"
#include "store/sql.h"

static uint64_t checksum_of(span body, const graph *source, const feature_key *key) {
    return hash_bytes(body.data, body.size, 0) ^ hash_mix(source->hash ^ hash_text(key->text, 0));
}

bool store_put_feature_set(store *self, int64_t corpus, const feature_set_row *row, int64_t *set,
                           failure *why) {
    return sql_each(
        store_writer(self),
        "INSERT INTO feature_sets (corpus, name, bytes) VALUES (?1, ?2, ?3) "
        "ON CONFLICT (corpus, name) DO UPDATE SET bytes = max(bytes, ?3) RETURNING id",
        SQL_VALUES(SQL_INTEGER(corpus), SQL_TEXT(row->key.text), SQL_INTEGER(row->bytes)),
        sql_keep_integer, set, why);
}

bool store_delete_feature_set(store *self, int64_t corpus, const feature_key *key, failure *why) {
    return store_write(self, "DELETE FROM feature_sets WHERE corpus = ? AND name = ?",
                       SQL_VALUES(SQL_INTEGER(corpus), SQL_TEXT(key->text)), why);
}

static bool list_set(void *closure, sqlite3_stmt *row, failure *why) {
    feature_set_row *found = buffer_extend(closure, sizeof *found);
    if (!found) return failure_no_memory(why);
    snprintf(found->key.text, sizeof found->key.text, "%s", sql_column(row, 0).data);
    found->bytes = sqlite3_column_int64(row, 1);
    return true;
}

bool store_list_feature_sets(store *self, int64_t corpus, buffer *rows, failure *why) {
    return store_read(self, "SELECT name, bytes FROM feature_sets WHERE corpus = ? ORDER BY id",
                      SQL_VALUES(SQL_INTEGER(corpus)), list_set, rows, why);
}

bool store_put_features(store *self, int64_t set, const feature_key *key,
                        const graph_change *entries, size_t count, failure *why) {
    bulk_insert insert = BULK_INSERT("REPLACE INTO features", "((? << 36) + ?, ?, ?, ?)");
    for (const graph_change *entry = entries; entry < entries + count; entry++) {
        if (!entry->features) continue;
        span body = blob_span(entry->features);
        const sql_value *row = SQL_VALUES(
            SQL_INTEGER(set), SQL_INTEGER(entry->sequence), SQL_INTEGER(entry->graph->hash),
            SQL_INTEGER(checksum_of(body, entry->graph, key)), SQL_BLOB(body));
        if (!bulk_insert_add(self, &insert, row, why)) return false;
    }
    return bulk_insert_flush(self, &insert, why);
}

typedef struct {
    const feature_key *key;
    const segment *graphs;
    const blob **features;
    feature_counts *counts;
    uint32_t offset;
} loading;

static bool load_entry(void *closure, sqlite3_stmt *row, failure *why) {
    loading *job = closure;
    uint64_t sequence = sqlite3_column_int64(row, 0), checksum = sqlite3_column_int64(row, 1);
    while (job->offset + 1 < job->graphs->count && job->graphs->sequences[job->offset] < sequence)
        job->offset++;
    if (job->graphs->sequences[job->offset] != sequence || job->features[job->offset]) return true;
    const graph *source = job->graphs->graphs[job->offset];
    span body = sql_column(row, 2);
    if (checksum_of(body, source, job->key) != checksum) {
        job->counts->damaged += (uint64_t)sqlite3_column_int64(row, 3) == source->hash;
        return true;
    }
    if (!(job->features[job->offset] = blob_new(body))) return failure_no_memory(why);
    job->counts->loaded++;
    return true;
}

bool store_load_features(store *self, int64_t corpus, const feature_key *key, const segment *graphs,
                         const blob **features, feature_counts *counts, failure *why) {
    uint32_t first = 0, end = graphs->count;
    while (first < end && features[first]) first++;
    while (first < end && features[end - 1]) end--;
    return first == end ||
           store_read(self,
                      "SELECT key - (id << 36), checksum, body, source "
                      "FROM feature_sets CROSS JOIN features WHERE corpus = ? AND name = ? "
                      "AND key BETWEEN (id << 36) + ? AND (id << 36) + ? ORDER BY key",
                      SQL_VALUES(SQL_INTEGER(corpus), SQL_TEXT(key->text),
                                 SQL_INTEGER(graphs->sequences[first]),
                                 SQL_INTEGER(graphs->sequences[end - 1])),
                      load_entry, &(loading){key, graphs, features, counts, first}, why);
}
