#include "store/schema.h"

#include <endian.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/embed.h"
#include "store/migrations/steps.h"

/* A released migration never changes. A new version is one more file, and one more entry here. */
EMBED(MIGRATION_1, "store/migrations/1.sql");
EMBED(MIGRATION_2, "store/migrations/2.sql");

static const struct {
    const char *sql;
    migration_step *step; /* may be NULL */
} MIGRATIONS[] = {{MIGRATION_1}, {MIGRATION_2, migrate_to_2}};

enum { VERSION = COUNT_OF(MIGRATIONS) };

static bool check_version(int64_t version, const char *path, failure *why) {
    return version <= VERSION ||
           failure_set(why, FAILURE_INVALID, "newer_schema",
                       "%s has schema version %lld, which is newer than this graphkin's %d. "
                       "Upgrade graphkin.",
                       path, (long long)version, VERSION);
}

static bool has_journal(const char *path) {
    char journal[PATH_MAX];
    snprintf(journal, sizeof journal, "%s-journal", path);
    return access(journal, F_OK) == 0;
}

bool schema_check_file(int file, const char *path, failure *why) {
    struct {
        char magic[16], other[44];
        uint32_t user_version, vacuum_mode;
        char application_id[4];
    } header = {0};
    if (pread(file, &header, sizeof header, 0) == 0) return true;
    /* A power cut tore the very first write, which SQLite will undo. */
    if (!*header.magic && has_journal(path)) return true;
    if (memcmp(header.magic, "SQLite format 3", sizeof header.magic) != 0 ||
        memcmp(header.application_id, "GKIN", sizeof header.application_id) != 0)
        return failure_set(why, FAILURE_INVALID, "foreign_file",
                           "%s is not a graphkin database. Give --db another path.", path);
    return check_version(be32toh(header.user_version), path, why);
}

static bool execute(connection *writer, const char *sql, failure *why) {
    return sqlite3_exec(writer->db, sql, NULL, NULL, NULL) == SQLITE_OK ||
           connection_failure(writer, why);
}

bool schema_migrate(connection *writer, const char *path, bool is_temporary, failure *why) {
    int64_t version = 0;
    if (!sql_each(writer, "PRAGMA user_version", NULL, sql_keep_integer, &version, why) ||
        !check_version(version, path, why) ||
        !execute(writer, is_temporary ? "PRAGMA synchronous = OFF" : "PRAGMA synchronous = FULL",
                 why) ||
        !execute(writer, "PRAGMA foreign_keys = ON", why))
        return false;
    /* Our id, "GKIN", is the first thing written, so a crash never leaves a file that looks
     * foreign. */
    if (version == 0 && !execute(writer,
                                 "PRAGMA page_size = 16384; PRAGMA application_id = 0x474b494e;"
                                 "PRAGMA auto_vacuum = FULL; VACUUM",
                                 why))
        return false;
    for (; version < VERSION; version++) {
        char stamp[64];
        sqlite3_snprintf(sizeof stamp, stamp, "PRAGMA user_version = %lld; COMMIT",
                         (long long)version + 1);
        migration_step *step = MIGRATIONS[version].step;
        if (!execute(writer, "BEGIN IMMEDIATE", why) ||
            !execute(writer, MIGRATIONS[version].sql, why) || (step && !step(writer, why)) ||
            !execute(writer, stamp, why))
            return false;
    }
    /* The log starts last, so that the application id is always in the file's own header. */
    return execute(writer,
                   "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 67108864;"
                   "PRAGMA cache_size = -16384; PRAGMA secure_delete = FAST",
                   why);
}
