#include "store/migrations/steps.h"

/* Moves one row at a time. Each copy reuses the pages that the last row freed, so the file does not
 * grow to hold both tables. */
static bool move_rows(connection *writer, const char *copy_first, const char *delete_first,
                      failure *why) {
    do {
        if (!sql_each(writer, copy_first, NULL, NULL, NULL, why) ||
            !sql_each(writer, delete_first, NULL, NULL, NULL, why))
            return false;
    } while (sqlite3_changes(writer->db));
    return true;
}

/* The old name is the kernel, a space and the digest. Rows arrive oldest first, and the last of
 * each kernel is the one in use. Each counts as fitted on its corpus as that is now. */
static bool move_calibrations(connection *writer, failure *why) {
    return move_rows(writer,
                     "INSERT INTO calibrations SELECT id, corpus, "
                     "substr(name, 1, length(name) - length(digest) - 1), digest, 0, "
                     "(SELECT revision FROM corpora WHERE corpora.id = corpus), "
                     "(SELECT count(*) FROM graphs WHERE key >= corpus << 36 "
                     "AND key < (corpus + 1) << 36), 0, "
                     "CAST(fit AS BLOB) FROM (SELECT *, "
                     "coalesce(json_extract(fit, '$.calibration.id'), '') AS digest "
                     "FROM old_calibrations ORDER BY id LIMIT 1)",
                     "DELETE FROM old_calibrations "
                     "WHERE id = (SELECT min(id) FROM old_calibrations)",
                     why) &&
           sql_each(writer,
                    "UPDATE calibrations SET in_use = 1 "
                    "WHERE id IN (SELECT max(id) FROM calibrations GROUP BY corpus, kernel)",
                    NULL, NULL, NULL, why) &&
           sql_each(writer, "DROP TABLE old_calibrations", NULL, NULL, NULL, why);
}

/* A model of schema 1 reads graphs with its corpus's options, so it gets a copy of those. */
static bool move_models(connection *writer, failure *why) {
    return move_rows(writer,
                     "INSERT INTO models SELECT corpus, old.name, random(), "
                     "json_extract(summary, '$.digest'), '', json_remove(settings, '$.kernel'), "
                     "CAST(json_remove(summary, '$.grid', '$.ranking', '$.fold_results', "
                     "'$.confusion') AS BLOB), CAST(summary AS BLOB), body "
                     "FROM old_models AS old JOIN corpora ON id = corpus "
                     "WHERE old.rowid = (SELECT min(rowid) FROM old_models)",
                     "DELETE FROM old_models WHERE rowid = (SELECT min(rowid) FROM old_models)",
                     why) &&
           sql_each(writer, "DROP TABLE old_models", NULL, NULL, NULL, why);
}

bool migrate_to_2(connection *writer, failure *why) {
    return move_calibrations(writer, why) && move_models(writer, why);
}
