/* Runs statements, for the other files in this folder. Values are always bound, never spliced. */
#pragma once

#include <sqlite3.h>
#include <string.h>

#include "core/base/buffer.h"
#include "store/store.h"

/* How long to wait for another program that has locked the file, such as the sqlite3 shell. */
enum { BUSY_MILLISECONDS = 5000 };

/* Set when a file is created, in schema.c. */
enum { PAGE_BYTES = 16384 };

typedef struct connection {
    sqlite3 *db;
    buffer statements; /* prepared, and found again by the address of their text */
    struct connection *next_idle;
} connection;

bool connection_open(connection *self, const char *path, int flags, failure *why);
void connection_close(connection *self);

/* Turns the connection's last error into a failure. Always false. */
bool connection_failure(const connection *self, failure *why);

/* Whether this errno means a full disk, and the failure for one, which is always false. */
bool means_no_room(int cause);
bool failure_disk_full(failure *why);

typedef struct {
    int type; /* SQLITE_INTEGER, SQLITE_TEXT or SQLITE_BLOB; 0 ends a list */
    int64_t integer;
    span bytes;
} sql_value;

#define SQL_INTEGER(value)                                                                         \
    { SQLITE_INTEGER, .integer = (int64_t)(value) }
#define SQL_TEXT(text)                                                                             \
    {                                                                                              \
        SQLITE_TEXT, .bytes = { text, strlen(text) }                                               \
    }
#define SQL_TEXT_SPAN(text)                                                                        \
    { SQLITE_TEXT, .bytes = (text) }
#define SQL_BLOB(blob)                                                                             \
    { SQLITE_BLOB, .bytes = (blob) }
#define SQL_VALUES(...) ((const sql_value[]){__VA_ARGS__, {0}})

/* The room that some rows of `features` take, with about 32 bytes beside each body. */
#define FEATURE_BYTES "coalesce(sum(length(body) + 32), 0)"

typedef bool sql_visitor(void *closure, sqlite3_stmt *row, failure *why);

/* Runs `sql`, a string literal, and hands each row to `visit`. Either of `values` and `visit` may
 * be NULL. */
bool sql_each(connection *self, const char *sql, const sql_value *values, sql_visitor *visit,
              void *closure, failure *why);

/* A visitor that keeps the first column in the int64_t at `closure`. */
sql_visitor sql_keep_integer;

/* A column's bytes, with a NUL after them if it is text. Valid until the visitor returns. */
span sql_column(sqlite3_stmt *row, int column);

/* On the writer's connection, between store_begin and store_end. */
bool store_write(store *self, const char *sql, const sql_value *values, failure *why);
connection *store_writer(store *self);

/* Empties the log if it is long or the disk is nearly full, unless a write is under way. */
void store_shorten_log(store *self);

/* Inserts rows many to a statement, which is much quicker. Their bytes must outlive the flush. */
enum { BULK_ROWS = 64, MOST_BULK_COLUMNS = 5 };

typedef struct {
    const char *one_row, *all_rows;
    size_t columns, rows;
    sql_value values[BULK_ROWS * MOST_BULK_COLUMNS];
} bulk_insert;

#define SQL_FOUR(row) row "," row "," row "," row
#define BULK_INSERT(head, row)                                                                     \
    { head " VALUES " row, head " VALUES " SQL_FOUR(SQL_FOUR(SQL_FOUR(row))) }

bool bulk_insert_add(store *self, bulk_insert *insert, const sql_value *row, failure *why);
bool bulk_insert_flush(store *self, bulk_insert *insert, failure *why);

/* Keeps store_reclaim from a deleted corpus until store_release_corpus. */
bool store_hold_corpus(store *self, int64_t corpus, failure *why);
bool store_holds_corpus(store *self, int64_t corpus);

/* A connection for any one thread, inside a transaction, until store_end_reading. */
connection *store_begin_reading(store *self, failure *why);
void store_end_reading(store *self, connection *reader);

/* Rows that are keyed by (owner << 36) + sequence, and are wanted in any order. */
typedef struct {
    /* Takes the least and the greatest key of a range, and gives the key first. */
    const char *sql;
    int64_t owner;
    const uint64_t *sequences; /* NO_SEQUENCE is passed over */
    size_t count;
    bool (*visit)(void *closure, size_t position, sqlite3_stmt *row, failure *why);
    void *closure;
} keyed_rows;

/* Visits those that exist. Sequences that ascend in small steps are read as one range. */
bool sql_each_keyed(connection *self, const keyed_rows *wanted, failure *why);

/* sql_each on a reader's connection, from any thread. */
bool store_read(store *self, const char *sql, const sql_value *values, sql_visitor *visit,
                void *closure, failure *why);

/* The same for rows of one text each. */
bool store_read_texts(store *self, const char *sql, const sql_value *values, text_visitor *visit,
                      void *closure, failure *why);
