/* Gives the room of deleted data back to the disk.
 *
 * SQLite writes each page that a transaction changes to its log first, so deleting much at once
 * needs about as much room as it frees. Here each step is a transaction of its own, and the steps
 * get smaller whenever one does not fit. */
#include "core/base/clock.h"
#include "store/sql.h"

#include <unistd.h>

enum {
    MOST_ROWS_A_STEP = 4096,
    ROWS_A_PAGE = 8,  /* a step that may delete this many rows may move one page */
    SPARE_PAGES = 16, /* so few free pages are left for the next writes to use */
};

static const double TIDY_SECONDS = 0.5;

/* In this order. Each deletes at most ?2 rows of the corpus ?1. */
static const char *const PURGES[] = {
    "DELETE FROM features WHERE key IN (SELECT key FROM feature_sets CROSS JOIN features "
    "WHERE corpus = ?1 AND key >= id << 36 AND key < (id + 1) << 36 LIMIT ?2)",
    "DELETE FROM graphs WHERE key IN "
    "(SELECT key FROM graphs WHERE key >= ?1 << 36 AND key < (?1 + 1) << 36 LIMIT ?2)",
    "DELETE FROM calibrations WHERE id IN (SELECT id FROM calibrations WHERE corpus = ?1 LIMIT ?2)",
    "DELETE FROM models WHERE rowid IN (SELECT rowid FROM models WHERE corpus = ?1 LIMIT ?2)",
    "DELETE FROM corpora WHERE id = ?1",
};

static bool purge(store *self, int64_t corpus, int64_t rows, failure *why) {
    for (size_t i = 0; rows > 0 && i < COUNT_OF(PURGES); i++) {
        if (!store_write(self, PURGES[i], SQL_VALUES(SQL_INTEGER(corpus), SQL_INTEGER(rows)), why))
            return false;
        rows -= sqlite3_changes(store_writer(self)->db);
    }
    return true;
}

/* Moves pages from the end of the file into free ones, and cuts the end off. */
static bool shrink(store *self, int64_t pages, failure *why) {
    for (int64_t i = 0; i < pages; i++)
        if (!store_write(self, "PRAGMA incremental_vacuum(1)", NULL, why)) return false;
    return true;
}

typedef struct {
    store *store;
    int64_t corpus; /* 0 until one is found */
} purge_choice;

static bool choose_unheld(void *closure, sqlite3_stmt *row, failure *why) {
    (void)why;
    purge_choice *choice = closure;
    int64_t corpus = sqlite3_column_int64(row, 0);
    if (!choice->corpus && !store_holds_corpus(choice->store, corpus)) choice->corpus = corpus;
    return true;
}

/* Needs the write lock. Sets `finished` if there was nothing left to do. */
static bool take_step(store *self, int64_t rows, bool *finished, failure *why) {
    purge_choice chosen = {self};
    int64_t free_pages = 0;
    if (!sql_each(store_writer(self), "SELECT id FROM corpora WHERE deleted", NULL, choose_unheld,
                  &chosen, why) ||
        !sql_each(store_writer(self), "PRAGMA freelist_count", NULL, sql_keep_integer, &free_pages,
                  why))
        return false;
    if ((*finished = !chosen.corpus && free_pages <= SPARE_PAGES)) return true;
    return (chosen.corpus ? purge(self, chosen.corpus, rows, why)
                          : shrink(self, MIN(free_pages, howmany(rows, ROWS_A_PAGE)), why)) &&
           store_commit(self, why);
}

/* `deadline` is by clock_seconds, or 0 for none. False if it passed with work left. */
static bool reclaim(store *self, double deadline, work_context *context) {
    failure why;
    bool finished = false;
    for (int64_t rows = MOST_ROWS_A_STEP; rows && !finished && context_continue(context, &why);) {
        double seconds = deadline - clock_seconds();
        if (!(deadline == 0 ? store_begin(self, &why)
                            : seconds > 0 && store_begin_within(self, seconds, &why)))
            break;
        bool taken = take_step(self, rows, &finished, &why);
        store_end(self);
        if (!taken) rows = why.kind == FAILURE_DISK_FULL ? rows / 4 : 0;
        if (!finished) usleep(100); /* lets a waiting writer in, as a mutex alone would not */
    }
    store_shorten_log(self);
    return finished || clock_seconds() < deadline;
}

void store_reclaim(store *self, work_context *context) { reclaim(self, 0, context); }

bool store_tidy(store *self) {
    return reclaim(self, clock_seconds() + TIDY_SECONDS, &(work_context){0});
}
