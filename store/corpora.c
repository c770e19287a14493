#include "store/corpora.h"

#include "core/base/hash.h"
#include "store/sql.h"

bool store_put_corpus(store *self, corpus_row *row, failure *why) {
    return sql_each(
        store_writer(self),
        "INSERT INTO corpora (name, settings, revision, next_sequence, incarnation, "
        "tag, changes) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (name) DO UPDATE "
        "SET settings = ?2, revision = ?3, next_sequence = ?4, tag = ?6, changes = ?7 "
        "RETURNING id",
        SQL_VALUES(SQL_TEXT(row->name), SQL_TEXT_SPAN(row->settings), SQL_INTEGER(row->revision),
                   SQL_INTEGER(row->next_sequence), SQL_INTEGER(row->incarnation),
                   SQL_INTEGER(row->tag), SQL_INTEGER(row->changes)),
        sql_keep_integer, &row->id, why);
}

bool store_delete_corpus(store *self, int64_t corpus, failure *why) {
    return store_hold_corpus(self, corpus, why) &&
           store_write(
               self, "UPDATE corpora SET deleted = 1, name = '/' || id, settings = '' WHERE id = ?",
               SQL_VALUES(SQL_INTEGER(corpus)), why);
}

typedef struct {
    bool (*visit)(void *, const corpus_row *, failure *);
    void *closure;
} corpus_visit;

static bool visit_corpus(void *closure, sqlite3_stmt *row, failure *why) {
    const corpus_visit *caller = closure;
    corpus_row found = {sqlite3_column_int64(row, 0), sql_column(row, 1).data,
                        sql_column(row, 2),           sqlite3_column_int64(row, 3),
                        sqlite3_column_int64(row, 4), sqlite3_column_int64(row, 5),
                        sqlite3_column_int64(row, 6), sqlite3_column_int64(row, 7)};
    return caller->visit(caller->closure, &found, why);
}

bool store_each_corpus(store *self, bool (*visit)(void *, const corpus_row *, failure *),
                       void *closure, failure *why) {
    return store_read(
        self,
        "SELECT id, name, settings, revision, next_sequence, incarnation, tag, changes "
        "FROM corpora WHERE NOT deleted ORDER BY name",
        NULL, visit_corpus, &(corpus_visit){visit, closure}, why);
}

/* Of one graph, in every set. `key` is its corpus and its sequence number. */
static bool delete_features(store *self, const sql_value *key, failure *why) {
    return store_write(self,
                       "UPDATE feature_sets SET bytes = max(bytes - (SELECT " FEATURE_BYTES
                       " FROM features WHERE key = (id << 36) + ?2), 0) "
                       "WHERE corpus = ?1 AND bytes > 0",
                       key, why) &&
           store_write(self,
                       "DELETE FROM features WHERE key IN "
                       "(SELECT (id << 36) + ?2 FROM feature_sets WHERE corpus = ?1)",
                       key, why);
}

bool store_change_graphs(store *self, int64_t corpus, const graph_change *changes, size_t count,
                         uint64_t first_new_sequence, failure *why) {
    bulk_insert insert = BULK_INSERT("REPLACE INTO graphs", "((? << 36) + ?, ?, ?)");
    bool written = true;
    for (const graph_change *change = changes; written && change < changes + count; change++) {
        const graph *subject = change->graph;
        const sql_value *key = SQL_VALUES(SQL_INTEGER(corpus), SQL_INTEGER(change->sequence));
        bool outdates = change->sequence < first_new_sequence && !change->keeps_structure;
        if (outdates && !delete_features(self, key, why)) return false;
        if (subject) {
            span packed = graph_packed(subject);
            written = bulk_insert_add(
                self, &insert,
                SQL_VALUES(key[0], key[1], SQL_INTEGER(graph_hash(subject)), SQL_BLOB(packed)),
                why);
        } else {
            written = store_write(self, "DELETE FROM graphs WHERE key = (? << 36) + ?", key, why);
        }
    }
    return written && bulk_insert_flush(self, &insert, why);
}

/* From a row of key, checksum and packed form. */
static bool read_packed(sqlite3_stmt *row, span *packed, failure *why) {
    *packed = sql_column(row, 2);
    return hash_bytes(packed->data, packed->size, 0) == (uint64_t)sqlite3_column_int64(row, 1) ||
           failure_set(why, FAILURE_INTERNAL, "damaged_graph",
                       "The stored graph \"%.*s\" is damaged. Restore the database from a backup.",
                       (int)MIN(packed->size, 100), packed->data);
}

static bool load_stub(void *closure, sqlite3_stmt *row, failure *why) {
    buffer *changes = closure;
    span packed;
    if (!read_packed(row, &packed, why)) return false;
    const graph *stub = NULL;
    if (buffer_reserve(changes, sizeof(graph_change))) stub = graph_stub_from_packed(packed);
    if (stub) BUFFER_PUSH(changes, graph_change, {sqlite3_column_int64(row, 0), stub});
    return stub || failure_no_memory(why);
}

bool store_load_stubs(store *self, int64_t corpus, uint64_t first, uint64_t end, buffer *changes,
                      failure *why) {
    return store_read(self,
                      "SELECT key - (?1 << 36), checksum, packed FROM graphs "
                      "WHERE key >= (?1 << 36) + ?2 AND key < (?1 << 36) + ?3 ORDER BY key",
                      SQL_VALUES(SQL_INTEGER(corpus), SQL_INTEGER(first), SQL_INTEGER(end)),
                      load_stub, changes, why);
}

static bool load_graph(void *closure, size_t position, sqlite3_stmt *row, failure *why) {
    const graph **graphs = closure;
    span packed;
    return read_packed(row, &packed, why) &&
           ((graphs[position] = graph_from_packed(packed)) || failure_no_memory(why));
}

bool store_load_graphs(store *self, int64_t corpus, const uint64_t *sequences, size_t count,
                       const graph **graphs, failure *why) {
    connection *reader = store_begin_reading(self, why);
    if (!reader) return false;
    keyed_rows wanted = {
        "SELECT key, checksum, packed FROM graphs WHERE key BETWEEN ? AND ? ORDER BY key",
        corpus,
        sequences,
        count,
        load_graph,
        graphs};
    bool read = sql_each_keyed(reader, &wanted, why);
    store_end_reading(self, reader);
    return read;
}
