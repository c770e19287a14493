#include "store/features.h"

#include <stdio.h>

#include "core/base/hash.h"
#include "store/sql.h"

/* SQLite takes a gigabyte in one value, but it copies the value to write it and again to read it.
 */
enum { MOST_STORED_BYTES = 64 << 20 };

/* In place of a set's bytes. */
enum { UNCOUNTED = -1 };

/* `source` covers structures alone, so that a row outlasts changes of class and metadata. */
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
        span body = rows.rows[i].body;
        if (!body.data || body.size > MOST_STORED_BYTES) continue;
        uint64_t source = rows.rows[i].source;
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
static bool count_rows(store *self, int64_t id, uint64_t first, uint64_t last, int sign,
                       failure *why) {
    return store_write(
        self,
        "UPDATE feature_sets SET bytes = bytes + ?4 * (SELECT " FEATURE_BYTES
        " FROM features WHERE key BETWEEN (?1 << 36) + ?2 AND (?1 << 36) + ?3) "
        "WHERE id = ?1 AND bytes >= 0",
        SQL_VALUES(SQL_INTEGER(id), SQL_INTEGER(first), SQL_INTEGER(last), SQL_INTEGER(sign)), why);
}

bool store_save_features(store *self, const feature_set *set, feature_rows rows, failure *why) {
    uint64_t first = rows.sequences[0], last = rows.sequences[rows.count - 1];
    int64_t id;
    return find_or_add_set(self, set, true, &id, why) &&
           count_rows(self, id, first, last, -1, why) && put_rows(self, id, &set->key, rows, why) &&
           count_rows(self, id, first, last, 1, why);
}

bool store_save_synopsis(store *self, const feature_set *set, uint64_t first, uint64_t last,
                         feature_row row, failure *why) {
    int64_t id;
    return find_or_add_set(self, set, true, &id, why) &&
           count_rows(self, id, first + 1, last, -1, why) &&
           store_write(
               self, "DELETE FROM features WHERE key > (?1 << 36) + ?2 AND key <= (?1 << 36) + ?3",
               SQL_VALUES(SQL_INTEGER(id), SQL_INTEGER(first), SQL_INTEGER(last)), why) &&
           store_save_features(self, set, (feature_rows){&first, &row, 1}, why);
}

static bool list_sequence(void *closure, sqlite3_stmt *row, failure *why) {
    buffer *sequences = closure;
    BUFFER_PUSH(sequences, uint64_t, sqlite3_column_int64(row, 0));
    return !sequences->failed || failure_no_memory(why);
}

bool store_list_sequences(store *self, const feature_set *set, buffer *sequences, failure *why) {
    return store_read(self,
                      "SELECT key - (id << 36) FROM feature_sets CROSS JOIN features "
                      "WHERE corpus = ? AND name = ? AND key >= id << 36 AND key < (id + 1) << 36 "
                      "ORDER BY key",
                      SQL_VALUES(SQL_INTEGER(set->corpus), SQL_TEXT(set->key.text)), list_sequence,
                      sequences, why);
}

/* `bytes` moves as it grows, so rows get their addresses at the end. */
typedef struct {
    size_t position, start, size;
} loaded_row;

typedef struct {
    const feature_key *key;
    const feature_row *rows;
    loaded_features *loaded;
    buffer found; /* loaded_row */
} row_loading;

static bool load_row(void *closure, size_t position, sqlite3_stmt *row, failure *why) {
    row_loading *job = closure;
    loaded_features *loaded = job->loaded;
    uint64_t source = sqlite3_column_int64(row, 1), checksum = sqlite3_column_int64(row, 2);
    if (source != job->rows[position].source) return true;
    span body = sql_column(row, 3);
    if (checksum_of(body, source, job->key) != checksum) return loaded->damaged++, true;
    size_t start = loaded->bytes.size;
    if (!claim_grow(&loaded->claim, 2 * body.size, why)) return false;
    buffer_append(&loaded->bytes, body.data, body.size);
    if (!loaded->bytes.failed) BUFFER_PUSH(&job->found, loaded_row, {position, start, body.size});
    return !(loaded->bytes.failed || job->found.failed) || failure_no_memory(why);
}

bool store_load_features(store *self, const feature_set *set, feature_rows rows,
                         loaded_features *loaded, failure *why) {
    connection *reader = store_begin_reading(self, why);
    if (!reader) return false;
    row_loading job = {&set->key, rows.rows, loaded};
    keyed_rows wanted = {"SELECT key, source, checksum, body FROM features "
                         "WHERE key BETWEEN ? AND ? ORDER BY key",
                         0,
                         rows.sequences,
                         rows.count,
                         load_row,
                         &job};
    bool read = sql_each(reader, "SELECT id FROM feature_sets WHERE corpus = ? AND name = ?",
                         SQL_VALUES(SQL_INTEGER(set->corpus), SQL_TEXT(set->key.text)),
                         sql_keep_integer, &wanted.owner, why) &&
                (!wanted.owner || sql_each_keyed(reader, &wanted, why));
    store_end_reading(self, reader);
    for (size_t i = 0; i < BUFFER_COUNT(&job.found, loaded_row); i++, loaded->loaded++) {
        loaded_row each = BUFFER_ITEMS(&job.found, loaded_row)[i];
        rows.rows[each.position].body = (span){loaded->bytes.data + each.start, each.size};
    }
    buffer_free(&job.found);
    return read;
}

void loaded_features_free(loaded_features *self) {
    buffer_free(&self->bytes);
    claim_release(&self->claim);
}
