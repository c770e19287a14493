#include "store/models.h"

#include "store/sql.h"

#define THE_MODEL " FROM models WHERE corpus = ? AND name = ?"
#define SELECT_ROW                                                                                 \
    "SELECT name, tag, digest, reading, length(summary), length(report), length(body)"

bool store_put_model(store *self, int64_t corpus, const model_row *row, failure *why) {
    return store_write(self, "REPLACE INTO models VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                       SQL_VALUES(SQL_INTEGER(corpus), SQL_TEXT(row->name), SQL_INTEGER(row->tag),
                                  SQL_TEXT_SPAN(row->digest), SQL_TEXT(row->calibration),
                                  SQL_TEXT_SPAN(row->reading), SQL_BLOB(row->parts[MODEL_SUMMARY]),
                                  SQL_BLOB(row->parts[MODEL_REPORT]),
                                  SQL_BLOB(row->parts[MODEL_BODY])),
                       why);
}

bool store_delete_model(store *self, model_key key, failure *why) {
    return store_write(self, "DELETE" THE_MODEL,
                       SQL_VALUES(SQL_INTEGER(key.corpus), SQL_TEXT(key.name)), why);
}

typedef struct {
    model_visitor *visit;
    void *closure;
} model_visit;

static bool visit_model(void *closure, sqlite3_stmt *row, failure *why) {
    const model_visit *caller = closure;
    model_row found = {sql_column(row, 0).data, sqlite3_column_int64(row, 1), sql_column(row, 2),
                       sql_column(row, 3)};
    for (int part = 0; part < MODEL_PART_COUNT; part++)
        found.parts[part].size = sqlite3_column_int64(row, 4 + part);
    return caller->visit(caller->closure, &found, why);
}

bool store_find_model(store *self, model_key key, bool after, model_visitor *visit, void *closure,
                      failure *why) {
    return store_read(self,
                      after ? SELECT_ROW
                          " FROM models WHERE corpus = ? AND name > ? ORDER BY name LIMIT 1"
                            : SELECT_ROW THE_MODEL,
                      SQL_VALUES(SQL_INTEGER(key.corpus), SQL_TEXT(key.name)), visit_model,
                      &(model_visit){visit, closure}, why);
}

bool store_read_model(store *self, model_key key, uint64_t tag, model_part part,
                      text_visitor *visit, void *closure, failure *why) {
    static const char *const QUERIES[] = {
        [MODEL_SUMMARY] = "SELECT summary" THE_MODEL " AND tag = ?",
        [MODEL_REPORT] = "SELECT report" THE_MODEL " AND tag = ?",
        [MODEL_BODY] = "SELECT body" THE_MODEL " AND tag = ?",
    };
    return store_read_texts(
        self, QUERIES[part],
        SQL_VALUES(SQL_INTEGER(key.corpus), SQL_TEXT(key.name), SQL_INTEGER(tag)), visit, closure,
        why);
}
