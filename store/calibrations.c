#include "store/calibrations.h"

#include "store/sql.h"

#define THE_CALIBRATION                                                                            \
    " FROM calibrations WHERE corpus = ?1 AND ?2 IN (kernel, '') AND digest = ?3 LIMIT 1"
#define KEY_VALUES(key) SQL_INTEGER((key).corpus), SQL_TEXT((key).kernel), SQL_TEXT((key).digest)
#define INTO " INTO calibrations (corpus, kernel, digest, in_use, fit) VALUES (?, ?, ?, ?, ?)"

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

bool store_put_calibration(store *self, calibration_key key, bool in_use, span fit,
                           size_t kept_bytes, failure *why) {
    return (!in_use || retire(self, key, why)) &&
           store_write(self, in_use ? "REPLACE" INTO : "INSERT OR IGNORE" INTO,
                       SQL_VALUES(KEY_VALUES(key), SQL_INTEGER(in_use), SQL_BLOB(fit)), why) &&
           drop_oldest(self, key.corpus, kept_bytes, why);
}

bool store_each_calibration(store *self, int64_t corpus, text_visitor *visit, void *closure,
                            failure *why) {
    return store_read_texts(self,
                            "SELECT fit FROM calibrations WHERE corpus = ? AND in_use ORDER BY id",
                            SQL_VALUES(SQL_INTEGER(corpus)), visit, closure, why);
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
