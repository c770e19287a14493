#include "store/models.h"

#include "store/sql.h"

#define THE_MODEL " FROM models WHERE corpus = ? AND name = ?"

bool store_put_model(store *self, model_key key, span summary, span body, failure *why) {
    return store_write(self,
                       "INSERT INTO models (corpus, name, summary, body) VALUES (?1, ?2, ?3, ?4) "
                       "ON CONFLICT (corpus, name) DO UPDATE SET summary = ?3, body = ?4",
                       SQL_VALUES(SQL_INTEGER(key.corpus), SQL_TEXT(key.name),
                                  SQL_TEXT_SPAN(summary), SQL_BLOB(body)),
                       why);
}

bool store_delete_model(store *self, model_key key, bool *found, failure *why) {
    int64_t deleted = 0;
    bool done = sql_each(store_writer(self), "DELETE" THE_MODEL " RETURNING 1",
                         SQL_VALUES(SQL_INTEGER(key.corpus), SQL_TEXT(key.name)), sql_keep_integer,
                         &deleted, why);
    *found = deleted;
    return done;
}

bool store_read_model(store *self, model_key key, model_part part, text_visitor *visit,
                      void *closure, failure *why) {
    static const char *const QUERIES[] = {
        [MODEL_SUMMARY] = "SELECT summary" THE_MODEL,
        [MODEL_DIGEST] = "SELECT json_extract(summary, '$.digest')" THE_MODEL,
        [MODEL_BODY] = "SELECT body" THE_MODEL,
    };
    return store_read_texts(self, QUERIES[part],
                            SQL_VALUES(SQL_INTEGER(key.corpus), SQL_TEXT(key.name)), visit, closure,
                            why);
}

bool store_each_model(store *self, int64_t corpus, text_visitor *visit, void *closure,
                      failure *why) {
    return store_read_texts(self,
                            "SELECT json_remove(summary, '$.grid', '$.ranking', '$.fold_results', "
                            "'$.confusion') FROM models WHERE corpus = ? ORDER BY name",
                            SQL_VALUES(SQL_INTEGER(corpus)), visit, closure, why);
}
