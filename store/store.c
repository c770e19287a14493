#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "store/schema.h"

enum {
    CHECKPOINT_PAGES = 1000,
    LOW_DISK_BYTES = 32 << 20,
    LONG_LOG_BYTES = 32 << 20, /* twice what a run of small writes makes of the log */
    MOST_IDLE_READERS = 16,
};

struct store {
    char *path;
    int claim; /* closing any descriptor of the file drops SQLite's locks, so this closes last */

    pthread_mutex_t write_lock;
    connection writer;
    int log_pages; /* after the last commit */
    bool is_temporary, disk_filled, unsynced;

    pthread_mutex_t brief_lock; /* guards the rest */
    connection *idle_readers;
    unsigned idle_count;
    buffer held_corpora; /* int64_t */
};

static bool claim_file(store *self, const char *path, failure *why) {
    self->claim = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (self->claim < 0 || !(self->path = realpath(path, NULL)))
        return failure_set(why, FAILURE_INVALID, "cannot_open",
                           "Cannot open the database %s: %m. Give --db a path that can be written.",
                           path);
    /* SQLite would share the file, and each server's memory would go stale. */
    if (flock(self->claim, LOCK_EX | LOCK_NB) != 0)
        return failure_set(why, FAILURE_CONFLICT, "database_in_use",
                           "%s is in use by another graphkin. Stop that one, or give --db another "
                           "path.",
                           path);
    return schema_check_file(self->claim, path, why);
}

/* Takes the place of SQLite's own checkpoints, which would make a commit wait for them. */
static int note_log_pages(void *closure, sqlite3 *db, const char *name, int pages) {
    (void)db, (void)name;
    ((store *)closure)->log_pages = pages;
    return SQLITE_OK;
}

store *store_open(const char *path, bool is_temporary, failure *why) {
    store *self = calloc(1, sizeof *self);
    if (!self) {
        failure_no_memory(why);
        return NULL;
    }
    self->is_temporary = is_temporary;
    pthread_mutex_init(&self->write_lock, NULL);
    pthread_mutex_init(&self->brief_lock, NULL);
    if (claim_file(self, path, why) &&
        connection_open(&self->writer, self->path, SQLITE_OPEN_READWRITE, why)) {
        sqlite3_wal_hook(self->writer.db, note_log_pages, self);
        if (schema_migrate(&self->writer, path, is_temporary, why)) return self;
        sqlite3_db_config(self->writer.db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    }
    store_close(self);
    return NULL;
}

void store_close(store *self) {
    if (!self) return;
    for (connection *reader; (reader = self->idle_readers); free(reader)) {
        self->idle_readers = reader->next_idle;
        connection_close(reader);
    }
    connection_close(&self->writer);
    if (self->claim >= 0) close(self->claim);
    pthread_mutex_destroy(&self->brief_lock);
    pthread_mutex_destroy(&self->write_lock);
    buffer_free(&self->held_corpora);
    free(self->path);
    free(self);
}

connection *store_writer(store *self) { return &self->writer; }

bool store_write(store *self, const char *sql, const sql_value *values, failure *why) {
    if (sql_each(&self->writer, sql, values, NULL, NULL, why)) return true;
    self->disk_filled = why->kind == FAILURE_DISK_FULL;
    return false;
}

uint64_t store_random(void) {
    uint64_t bits;
    sqlite3_randomness(sizeof bits, &bits);
    return bits;
}

bool bulk_insert_add(store *self, bulk_insert *insert, const sql_value *row, failure *why) {
    while (row[insert->columns].type) insert->columns++;
    memcpy(insert->values + insert->rows * insert->columns, row, insert->columns * sizeof *row);
    insert->rows = (insert->rows + 1) % BULK_ROWS;
    return insert->rows || store_write(self, insert->all_rows, insert->values, why);
}

bool bulk_insert_flush(store *self, bulk_insert *insert, failure *why) {
    for (size_t i = 0; i < insert->rows; i++)
        if (!store_write(self, insert->one_row, insert->values + i * insert->columns, why))
            return false;
    return true;
}

/* Some errors, a full disk among them, have rolled back already. */
static void roll_back(store *self) {
    if (!sqlite3_get_autocommit(self->writer.db))
        sqlite3_exec(self->writer.db, "ROLLBACK", NULL, NULL, NULL);
}

/* Copies the log into the file, as far as it can without waiting for a reader. A failure loses
 * nothing, and the next commit asks for another. */
static void checkpoint(store *self, int mode) {
    sqlite3_busy_timeout(self->writer.db, 0);
    sqlite3_wal_checkpoint_v2(self->writer.db, NULL, mode, NULL, NULL);
    sqlite3_busy_timeout(self->writer.db, BUSY_MILLISECONDS);
    self->log_pages = 0;
}

static bool disk_is_low(const store *self) {
    struct statvfs disk;
    return fstatvfs(self->claim, &disk) == 0 && disk.f_bavail * disk.f_frsize < LOW_DISK_BYTES;
}

/* In WAL mode a commit that is not synced cannot damage the file, and the next sync covers it. */
static bool set_syncing(store *self, bool synced, failure *why) {
    if (self->is_temporary || self->unsynced == !synced) return true;
    /* SQLite applies this pragma while it prepares it, so it cannot be a cached statement. */
    if (sqlite3_exec(self->writer.db,
                     synced ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL", NULL,
                     NULL, NULL) != SQLITE_OK)
        return connection_failure(&self->writer, why);
    self->unsynced = !synced;
    return true;
}

static bool begin_transaction(store *self, bool synced, failure *why) {
    roll_back(self); /* for a restart, or in case the last attempt to do so ran out of memory */
    /* The room that earlier writes take in the log may be all that there is for this one. */
    if (self->disk_filled || (self->log_pages && disk_is_low(self)))
        checkpoint(self, SQLITE_CHECKPOINT_TRUNCATE);
    return set_syncing(self, synced, why) && store_write(self, "BEGIN IMMEDIATE", NULL, why);
}

static bool begin_locked(store *self, bool synced, failure *why) {
    if (begin_transaction(self, synced, why)) return true;
    store_end(self);
    return false;
}

static bool lock_and_begin(store *self, bool synced, failure *why) {
    pthread_mutex_lock(&self->write_lock);
    if (self->log_pages >= CHECKPOINT_PAGES) checkpoint(self, SQLITE_CHECKPOINT_PASSIVE);
    return begin_locked(self, synced, why);
}

bool store_begin(store *self, failure *why) { return lock_and_begin(self, true, why); }
bool store_begin_unsynced(store *self, failure *why) { return lock_and_begin(self, false, why); }
bool store_restart(store *self, failure *why) { return begin_transaction(self, true, why); }

static bool begin_within(store *self, double seconds, bool synced, failure *why) {
    struct timespec until = clock_deadline(seconds);
    if (pthread_mutex_timedlock(&self->write_lock, &until) == 0)
        return begin_locked(self, synced, why);
    return failure_set(why, FAILURE_BUSY, "database_busy",
                       "A large write is under way. Try again shortly.");
}

bool store_begin_within(store *self, double seconds, failure *why) {
    return begin_within(self, seconds, true, why);
}

bool store_begin_unsynced_within(store *self, double seconds, failure *why) {
    return begin_within(self, seconds, false, why);
}

/* Allocates the disk that the file will need when the log is copied into it. Otherwise a full disk
 * could leave a log that can neither be emptied nor grow, and then nothing could be deleted. */
static bool allocate_growth(store *self, failure *why) {
    int64_t pages = 0;
    if (!sql_each(&self->writer, "PRAGMA page_count", NULL, sql_keep_integer, &pages, why))
        return false;
    struct stat file;
    off_t growth = fstat(self->claim, &file) == 0 ? pages * PAGE_BYTES - file.st_size : 0;
    self->disk_filled = growth > 0 &&
                        fallocate(self->claim, FALLOC_FL_KEEP_SIZE, file.st_size, growth) != 0 &&
                        means_no_room(errno);
    return !self->disk_filled || failure_disk_full(why);
}

bool store_commit(store *self, failure *why) {
    return allocate_growth(self, why) && store_write(self, "COMMIT", NULL, why);
}

void store_end(store *self) {
    roll_back(self);
    /* Or the write that failed would keep the last of the disk for its log. */
    if (self->disk_filled) checkpoint(self, SQLITE_CHECKPOINT_TRUNCATE);
    self->disk_filled = false;
    pthread_mutex_unlock(&self->write_lock);
}

void store_shorten_log(store *self) {
    if (pthread_mutex_trylock(&self->write_lock) != 0) return;
    struct stat log;
    if (stat(sqlite3_filename_wal(sqlite3_db_filename(self->writer.db, "main")), &log) == 0 &&
        (log.st_size > LONG_LOG_BYTES || (log.st_size && disk_is_low(self))))
        checkpoint(self, SQLITE_CHECKPOINT_TRUNCATE);
    sqlite3_db_release_memory(self->writer.db);
    pthread_mutex_unlock(&self->write_lock);
}

/* Needs `brief_lock`. */
static int64_t *find_held(store *self, int64_t corpus) {
    int64_t *ids = BUFFER_ITEMS(&self->held_corpora, int64_t);
    for (size_t i = 0; i < BUFFER_COUNT(&self->held_corpora, int64_t); i++)
        if (ids[i] == corpus) return &ids[i];
    return NULL;
}

bool store_hold_corpus(store *self, int64_t corpus, failure *why) {
    pthread_mutex_lock(&self->brief_lock);
    bool room = buffer_make_room(&self->held_corpora, sizeof corpus);
    if (room && !find_held(self, corpus)) BUFFER_PUSH(&self->held_corpora, int64_t, corpus);
    pthread_mutex_unlock(&self->brief_lock);
    return room || failure_no_memory(why);
}

bool store_holds_corpus(store *self, int64_t corpus) {
    pthread_mutex_lock(&self->brief_lock);
    bool held = find_held(self, corpus);
    pthread_mutex_unlock(&self->brief_lock);
    return held;
}

void store_release_corpus(store *self, int64_t corpus) {
    pthread_mutex_lock(&self->brief_lock);
    int64_t *held = find_held(self, corpus);
    if (held) {
        self->held_corpora.size -= sizeof *held;
        memmove(held, self->held_corpora.data + self->held_corpora.size, sizeof *held);
    }
    pthread_mutex_unlock(&self->brief_lock);
}

static connection *take_reader(store *self, failure *why) {
    pthread_mutex_lock(&self->brief_lock);
    connection *reader = self->idle_readers;
    if (reader) self->idle_readers = reader->next_idle, self->idle_count--;
    pthread_mutex_unlock(&self->brief_lock);
    if (reader) return reader;

    if (!(reader = malloc(sizeof *reader)))
        failure_no_memory(why);
    else if (connection_open(reader, self->path, SQLITE_OPEN_READONLY, why))
        return reader;
    free(reader);
    return NULL;
}

static void return_reader(store *self, connection *reader) {
    pthread_mutex_lock(&self->brief_lock);
    bool kept = self->idle_count < MOST_IDLE_READERS && sqlite3_get_autocommit(reader->db);
    if (kept) {
        reader->next_idle = self->idle_readers;
        self->idle_readers = reader;
        self->idle_count++;
    }
    pthread_mutex_unlock(&self->brief_lock);
    if (kept) return;
    connection_close(reader);
    free(reader);
}

connection *store_begin_reading(store *self, failure *why) {
    connection *reader = take_reader(self, why);
    if (!reader || sql_each(reader, "BEGIN", NULL, NULL, NULL, why)) return reader;
    return_reader(self, reader);
    return NULL;
}

/* A connection whose transaction cannot be ended is closed. */
void store_end_reading(store *self, connection *reader) {
    sql_each(reader, "COMMIT", NULL, NULL, NULL, &(failure){0});
    return_reader(self, reader);
}

bool store_read(store *self, const char *sql, const sql_value *values, sql_visitor *visit,
                void *closure, failure *why) {
    connection *reader = take_reader(self, why);
    if (!reader) return false;
    bool finished = sql_each(reader, sql, values, visit, closure, why);
    return_reader(self, reader);
    return finished;
}

typedef struct {
    text_visitor *visit;
    void *closure;
} text_visit;

static bool visit_text(void *closure, sqlite3_stmt *row, failure *why) {
    const text_visit *caller = closure;
    return caller->visit(caller->closure, sql_column(row, 0), why);
}

bool store_read_texts(store *self, const char *sql, const sql_value *values, text_visitor *visit,
                      void *closure, failure *why) {
    return store_read(self, sql, values, visit_text, &(text_visit){visit, closure}, why);
}

bool store_backup(store *self, const char *path, int (*interrupted)(void *), void *closure,
                  failure *why) {
    connection copier;
    if (!connection_open(&copier, self->path, SQLITE_OPEN_READONLY, why)) return false;
    sqlite3_progress_handler(copier.db, 1000, interrupted, closure);
    bool copied = sql_each(&copier, "VACUUM INTO ?", SQL_VALUES(SQL_TEXT(path)), NULL, NULL, why);
    connection_close(&copier);
    return copied;
}
