#include "store/features.h"

#include <stdio.h>

#include "core/base/hash.h"
#include "store/sql.h"

/* SQLite takes a gigabyte in one value, but it copies the value to write it and again to read it.
 */
enum { MOST_STORED_BYTES = 64 << 20 };

/* In place of a set's bytes. */
enum { UNCOUNTED = -1 };

/* `source` is the graph's structure hash, so that a row outlasts changes of class and metadata. */
static uint64_t checksum_of(span body, uint64_t source, const feature_key *key) {
    return hash_bytes(body.data, body.size, 0) ^ hash_mix(source ^ hash_text(key->text, 0));
}

bool store_delete_feature_set(store *self, const feature_set *set, failure *why) {
    return store_write(self, "DELETE FROM feature_sets WHERE corpus = ? AND name = ?",
                       SQL_VALUES(SQL_INTEGER(set->corpus), SQL_TEXT(set->key.text)), why);
}

static bool list_set(void *closure, sqlite3_stmt *row, failure *why) {
    feature_set_row *found = buffer_extend(closure, sizeof *found);
    if (!found) return failure_no_memory(why);
    snprintf(found->key.text, sizeof found->key.text, "%s", sql_column(row, 0).data);
    found->bytes = sqlite3_column_int64(row, 1);
    return true;
}

bool store_list_feature_sets(store *self, int64_t corpus, buffer *rows, failure *why) {
    return store_read(self,
                      "SELECT name, max(bytes, 0) FROM feature_sets WHERE corpus = ? ORDER BY id",
                      SQL_VALUES(SQL_INTEGER(corpus)), list_set, rows, why);
}

bool store_count_other_feature_sets(store *self, const feature_set *spared, failure *why) {
    return store_write(self,
                       "UPDATE feature_sets SET bytes = (SELECT " FEATURE_BYTES
                       " FROM features WHERE key >= id << 36 AND key < (id + 1) << 36) "
                       "WHERE corpus = ? AND name != ? AND bytes < 0",
                       SQL_VALUES(SQL_INTEGER(spared->corpus), SQL_TEXT(spared->key.text)), why);
}

static bool find_or_add_set(store *self, const feature_set *set, bool counted, int64_t *id,
                            failure *why) {
    return sql_each(
        store_writer(self),
        "INSERT INTO feature_sets (corpus, name, bytes) VALUES (?1, ?2, ?3) "
        "ON CONFLICT (corpus, name) DO UPDATE SET bytes = iif(?3 < 0, ?3, bytes) RETURNING id",
        SQL_VALUES(SQL_INTEGER(set->corpus), SQL_TEXT(set->key.text),
                   SQL_INTEGER(counted ? 0 : UNCOUNTED)),
        sql_keep_integer, id, why);
}

static bool put_rows(store *self, int64_t id, const feature_key *key, feature_rows rows,
                     failure *why) {
    bulk_insert insert = BULK_INSERT("REPLACE INTO features", "((? << 36) + ?, ?, ?, ?)");
    for (size_t i = 0; i < rows.count; i++) {
        span body = rows.entries[i].features;
        if (!body.data || body.size > MOST_STORED_BYTES) continue;
        uint64_t source = graph_structure_hash(rows.entries[i].graph);
        const sql_value *row =
            SQL_VALUES(SQL_INTEGER(id), SQL_INTEGER(rows.sequences[i]), SQL_INTEGER(source),
                       SQL_INTEGER(checksum_of(body, source, key)), SQL_BLOB(body));
        if (!bulk_insert_add(self, &insert, row, why)) return false;
    }
    return bulk_insert_flush(self, &insert, why);
}

bool store_put_features(store *self, const feature_set *set, feature_rows rows, failure *why) {
    int64_t id;
    return find_or_add_set(self, set, false, &id, why) && put_rows(self, id, &set->key, rows, why);
}

/* Adds the size of the rows in this range to the set's, or with a `sign` of -1 takes it off. */
static bool count_rows(store *self, int64_t id, feature_rows rows, int sign, failure *why) {
    return store_write(self,
                       "UPDATE feature_sets SET bytes = bytes + ?4 * (SELECT " FEATURE_BYTES
                       " FROM features WHERE key BETWEEN (?1 << 36) + ?2 AND (?1 << 36) + ?3) "
                       "WHERE id = ?1 AND bytes >= 0",
                       SQL_VALUES(SQL_INTEGER(id), SQL_INTEGER(rows.sequences[0]),
                                  SQL_INTEGER(rows.sequences[rows.count - 1]), SQL_INTEGER(sign)),
                       why);
}

bool store_save_features(store *self, const feature_set *set, feature_rows rows, failure *why) {
    int64_t id;
    return find_or_add_set(self, set, true, &id, why) && count_rows(self, id, rows, -1, why) &&
           put_rows(self, id, &set->key, rows, why) && count_rows(self, id, rows, 1, why);
}

/* `bytes` moves as it grows, so entries get their addresses at the end. */
typedef struct {
    size_t entry;
    byte_range range;
} loaded_row;

typedef struct {
    const feature_key *key;
    feature_rows rows;
    loaded_features *loaded;
    size_t next;
    buffer found; /* loaded_row */
} row_loading;

static bool load_row(void *closure, sqlite3_stmt *row, failure *why) {
    row_loading *job = closure;
    loaded_features *loaded = job->loaded;
    uint64_t sequence = sqlite3_column_int64(row, 0), checksum = sqlite3_column_int64(row, 1);
    while (job->next + 1 < job->rows.count && job->rows.sequences[job->next] < sequence)
        job->next++;
    const graph_entry *entry = &job->rows.entries[job->next];
    if (job->rows.sequences[job->next] != sequence || entry->features.data) return true;
    span body = sql_column(row, 2);
    uint64_t source = graph_structure_hash(entry->graph);
    if (checksum_of(body, source, job->key) != checksum) {
        loaded->damaged += (uint64_t)sqlite3_column_int64(row, 3) == source;
        return true;
    }
    byte_range range = {loaded->bytes.size, body.size};
    if (!claim_grow(&loaded->claim, 2 * body.size, why)) return false;
    buffer_append(&loaded->bytes, body.data, body.size);
    if (!loaded->bytes.failed) BUFFER_PUSH(&job->found, loaded_row, {job->next, range});
    return !(loaded->bytes.failed || job->found.failed) || failure_no_memory(why);
}

bool store_load_features(store *self, const feature_set *set, feature_rows rows,
                         loaded_features *loaded, failure *why) {
    size_t first = 0, end = rows.count;
    while (first < end && rows.entries[first].features.data) first++;
    while (first < end && rows.entries[end - 1].features.data) end--;
    if (first == end) return true;
    row_loading job = {&set->key, rows, loaded, first};
    bool read = store_read(self,
                           "SELECT key - (id << 36), checksum, body, source "
                           "FROM feature_sets CROSS JOIN features WHERE corpus = ? AND name = ? "
                           "AND key BETWEEN (id << 36) + ? AND (id << 36) + ? ORDER BY key",
                           SQL_VALUES(SQL_INTEGER(set->corpus), SQL_TEXT(set->key.text),
                                      SQL_INTEGER(rows.sequences[first]),
                                      SQL_INTEGER(rows.sequences[end - 1])),
                           load_row, &job, why);
    for (size_t i = 0; i < BUFFER_COUNT(&job.found, loaded_row); i++, loaded->loaded++) {
        loaded_row each = BUFFER_ITEMS(&job.found, loaded_row)[i];
        rows.entries[each.entry].features =
            (span){loaded->bytes.data + each.range.start, each.range.size};
    }
    buffer_free(&job.found);
    return read;
}
