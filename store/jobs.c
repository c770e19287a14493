#include "store/jobs.h"

#include "store/sql.h"

static bool finish(store *self, bool written, failure *why) {
    written = written && store_commit(self, why);
    store_end(self);
    return written;
}

bool store_put_job_in_write(store *self, job_row row, failure *why) {
    return store_write(
        self, "INSERT INTO jobs VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET record = ?2",
        SQL_VALUES(SQL_TEXT(row.id), SQL_TEXT_SPAN(row.record)), why);
}

bool store_put_job(store *self, job_row row, failure *why) {
    return store_begin(self, why) && finish(self, store_put_job_in_write(self, row, why), why);
}

bool store_delete_job(store *self, const char *id, failure *why) {
    return store_begin(self, why) &&
           finish(self,
                  store_write(self, "DELETE FROM jobs WHERE id = ?", SQL_VALUES(SQL_TEXT(id)), why),
                  why);
}

bool store_each_job(store *self, text_visitor *visit, void *closure, failure *why) {
    return store_read_texts(self, "SELECT record FROM jobs ORDER BY rowid", NULL, visit, closure,
                            why);
}
