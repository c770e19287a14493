#include "store/calibrations.h"

#include "store/sql.h"

#define THE_CALIBRATION                                                                            \
    " FROM calibrations WHERE corpus = ?1 AND digest = ?3 ORDER BY kernel = ?2 DESC LIMIT 1"
#define KEY_VALUES(key) SQL_INTEGER((key).corpus), SQL_TEXT((key).kernel), SQL_TEXT((key).digest)
#define INTO                                                                                       \
    " INTO calibrations (corpus, kernel, digest, in_use, revision, graph_count, changes, fit) "    \
    "VALUES (?, ?, ?, ?, ?, ?, ?, ?)"

static bool retire(store *self, calibration_key key, failure *why) {
    return store_write(self,
                       "UPDATE calibrations SET in_use = 0, id = (SELECT max(id) + 1 FROM "
                       "calibrations) WHERE corpus = ? AND kernel = ? AND in_use",
                       SQL_VALUES(KEY_VALUES(key)), why);
}

static bool drop_oldest(store *self, int64_t corpus, size_t kept_bytes, failure *why) {
    return store_write(self,
                       "DELETE FROM calibrations WHERE id IN (SELECT id FROM ("
                       "SELECT id, sum(size) OVER (ORDER BY id DESC) - size AS newer FROM ("
                       "SELECT id, length(fit) AS size FROM calibrations "
                       "WHERE corpus = ?1 AND NOT in_use AND digest NOT IN "
                       "(SELECT calibration FROM models WHERE corpus = ?1))) WHERE newer >= ?2)",
                       SQL_VALUES(SQL_INTEGER(corpus), SQL_INTEGER(kept_bytes)), why);
}

bool store_put_calibration(store *self, const calibration_row *row, bool in_use, size_t kept_bytes,
                           failure *why) {
    return (!in_use || retire(self, row->key, why)) &&
           store_write(self, in_use ? "REPLACE" INTO : "INSERT OR IGNORE" INTO,
                       SQL_VALUES(KEY_VALUES(row->key), SQL_INTEGER(in_use),
                                  SQL_INTEGER(row->revision), SQL_INTEGER(row->graph_count),
                                  SQL_INTEGER(row->changes), SQL_BLOB(row->fit)),
                       why) &&
           drop_oldest(self, row->key.corpus, kept_bytes, why);
}

typedef struct {
    bool (*visit)(void *, const calibration_row *, failure *);
    void *closure;
} calibration_visit;

static bool visit_calibration(void *closure, sqlite3_stmt *row, failure *why) {
    const calibration_visit *caller = closure;
    calibration_row found = {{0},
                             sqlite3_column_int64(row, 0),
                             sqlite3_column_int64(row, 1),
                             sqlite3_column_int64(row, 2),
                             sql_column(row, 3)};
    return caller->visit(caller->closure, &found, why);
}

bool store_each_calibration(store *self, int64_t corpus,
                            bool (*visit)(void *, const calibration_row *, failure *),
                            void *closure, failure *why) {
    return store_read(self,
                      "SELECT revision, graph_count, changes, fit FROM calibrations "
                      "WHERE corpus = ? AND in_use ORDER BY id",
                      SQL_VALUES(SQL_INTEGER(corpus)), visit_calibration,
                      &(calibration_visit){visit, closure}, why);
}

bool store_measure_calibration(store *self, calibration_key key, int64_t *size, failure *why) {
    *size = 0;
    return store_read(self, "SELECT length(fit)" THE_CALIBRATION, SQL_VALUES(KEY_VALUES(key)),
                      sql_keep_integer, size, why);
}

bool store_read_calibration(store *self, calibration_key key, text_visitor *visit, void *closure,
                            failure *why) {
    return store_read_texts(self, "SELECT fit" THE_CALIBRATION, SQL_VALUES(KEY_VALUES(key)), visit,
                            closure, why);
}

bool store_each_calibration_holder(store *self, const char *digest, text_visitor *visit,
                                   void *closure, failure *why) {
    return store_read_texts(self,
                            "SELECT name FROM calibrations JOIN corpora ON corpora.id = corpus "
                            "WHERE digest = ? AND NOT deleted",
                            SQL_VALUES(SQL_TEXT(digest)), visit, closure, why);
}
