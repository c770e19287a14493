#include "store/sql.h"

#include <errno.h>

#include "core/corpus/id_map.h"

typedef struct {
    const char *sql;
    sqlite3_stmt *statement;
} prepared;

bool means_no_room(int cause) { return cause == ENOSPC || cause == EDQUOT || cause == EFBIG; }

bool failure_disk_full(failure *why) {
    return failure_set(why, FAILURE_DISK_FULL, "disk_full",
                       "The database's disk is full, so nothing was stored. Free some space and "
                       "try again.");
}

bool connection_failure(const connection *self, failure *why) {
    /* SQLite does not keep the errno of a failed commit. */
    bool no_room = means_no_room(errno) || means_no_room(sqlite3_system_errno(self->db));
    int code = sqlite3_errcode(self->db);
    if (code == SQLITE_NOMEM) return failure_no_memory(why);
    if (code == SQLITE_FULL || ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && no_room))
        return failure_disk_full(why);
    if (code == SQLITE_BUSY)
        return failure_set(why, FAILURE_BUSY, "database_busy",
                           "Another program has locked the database. Try again shortly.");
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return failure_set(why, FAILURE_INTERNAL, "damaged_database",
                           "The database file is damaged. Restore it from a backup.");
    if (code == SQLITE_INTERRUPT)
        return failure_set(why, FAILURE_CANCELLED, "cancelled", "The work was cancelled.");
    return failure_set(why, FAILURE_INTERNAL, "database_error", "The database reported: %s.",
                       sqlite3_errmsg(self->db));
}

bool connection_open(connection *self, const char *path, int flags, failure *why) {
    *self = (connection){0};
    if (sqlite3_open_v2(path, &self->db, flags | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK) {
        sqlite3_busy_timeout(self->db, BUSY_MILLISECONDS);
        return true;
    }
    connection_failure(self, why);
    connection_close(self);
    return false;
}

void connection_close(connection *self) {
    for (size_t i = 0; i < BUFFER_COUNT(&self->statements, prepared); i++)
        sqlite3_finalize(BUFFER_ITEMS(&self->statements, prepared)[i].statement);
    buffer_free(&self->statements);
    sqlite3_close(self->db);
    self->db = NULL;
}

static sqlite3_stmt *prepare(connection *self, const char *sql, failure *why) {
    const prepared *known = BUFFER_ITEMS(&self->statements, prepared);
    for (size_t i = 0; i < BUFFER_COUNT(&self->statements, prepared); i++)
        if (known[i].sql == sql) return known[i].statement;
    sqlite3_stmt *statement = NULL;
    if (!buffer_make_room(&self->statements, sizeof *known))
        failure_no_memory(why);
    else if (sqlite3_prepare_v3(self->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL))
        connection_failure(self, why);
    else
        BUFFER_PUSH(&self->statements, prepared, {sql, statement});
    return statement;
}

static int bind(sqlite3_stmt *statement, int position, const sql_value *value) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): a statement has a value for each ?
    const char *data = value->bytes.size ? value->bytes.data : "";
    if (value->type == SQLITE_INTEGER)
        return sqlite3_bind_int64(statement, position, value->integer);
    if (value->type == SQLITE_BLOB)
        return sqlite3_bind_blob64(statement, position, data, value->bytes.size, SQLITE_STATIC);
    return sqlite3_bind_text64(statement, position, data, value->bytes.size, SQLITE_STATIC,
                               SQLITE_UTF8);
}

bool sql_each(connection *self, const char *sql, const sql_value *values, sql_visitor *visit,
              void *closure, failure *why) {
    sqlite3_stmt *statement = prepare(self, sql, why);
    if (!statement) return false;
    int status = SQLITE_OK;
    int count = sqlite3_bind_parameter_count(statement);
    for (int i = 0; status == SQLITE_OK && i < count; i++)
        status = bind(statement, i + 1, &values[i]);
    bool visited = true;
    if (status == SQLITE_OK)
        while (visited && (status = sqlite3_step(statement)) == SQLITE_ROW) {
            visited = !visit || visit(closure, statement, why);
            /* A column that could not be allocated looked empty to the visitor. */
            if (sqlite3_errcode(self->db) == SQLITE_NOMEM) visited = failure_no_memory(why);
        }
    bool finished = visited && (status == SQLITE_DONE || connection_failure(self, why));
    sqlite3_reset(statement);
    return finished;
}

typedef struct {
    const keyed_rows *wanted;
    size_t next, last;
} key_range;

static int64_t key_at(const keyed_rows *wanted, size_t position) {
    return (int64_t)(((uint64_t)wanted->owner << SEQUENCE_BITS) + wanted->sequences[position]);
}

static bool visit_in_range(void *closure, sqlite3_stmt *row, failure *why) {
    key_range *range = closure;
    const keyed_rows *wanted = range->wanted;
    int64_t key = sqlite3_column_int64(row, 0);
    while (range->next < range->last && key_at(wanted, range->next) < key) range->next++;
    return key_at(wanted, range->next) != key ||
           wanted->visit(wanted->closure, range->next, row, why);
}

bool sql_each_keyed(connection *self, const keyed_rows *wanted, failure *why) {
    enum { MOST_STEP = 8 }; /* passing over so many rows costs about as much as a seek */
    const uint64_t *sequences = wanted->sequences;
    for (size_t first = 0, last; first < wanted->count; first = last + 1) {
        if (sequences[last = first] == NO_SEQUENCE) continue;
        while (last + 1 < wanted->count && sequences[last + 1] > sequences[last] &&
               sequences[last + 1] - sequences[last] <= MOST_STEP)
            last++;
        if (!sql_each(
                self, wanted->sql,
                SQL_VALUES(SQL_INTEGER(key_at(wanted, first)), SQL_INTEGER(key_at(wanted, last))),
                visit_in_range, &(key_range){wanted, first, last}, why))
            return false;
    }
    return true;
}

bool sql_keep_integer(void *closure, sqlite3_stmt *row, failure *why) {
    (void)why;
    *(int64_t *)closure = sqlite3_column_int64(row, 0);
    return true;
}

span sql_column(sqlite3_stmt *row, int column) {
    const char *data = sqlite3_column_type(row, column) == SQLITE_TEXT
                           ? (const char *)sqlite3_column_text(row, column)
                           : sqlite3_column_blob(row, column);
    return data ? (span){data, sqlite3_column_bytes(row, column)} : (span){"", 0};
}
