#include "store/jobs.h"

#include "store/sql.h"

static bool write_alone(store *self, const char *sql, const sql_value *values, failure *why) {
    if (!store_begin(self, why)) return false;
    bool written = store_write(self, sql, values, why) && store_commit(self, why);
    store_end(self);
    return written;
}

bool store_put_job(store *self, const char *id, span record, failure *why) {
    return write_alone(
        self, "INSERT INTO jobs VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET record = ?2",
        SQL_VALUES(SQL_TEXT(id), SQL_TEXT_SPAN(record)), why);
}

bool store_delete_job(store *self, const char *id, failure *why) {
    return write_alone(self, "DELETE FROM jobs WHERE id = ?", SQL_VALUES(SQL_TEXT(id)), why);
}

bool store_each_job(store *self, text_visitor *visit, void *closure, failure *why) {
    return store_read_texts(self, "SELECT record FROM jobs ORDER BY rowid", NULL, visit, closure,
                            why);
}
