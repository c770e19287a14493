/* A corpus's calibrations: one in use for each kernel, and old ones that requests may still name.
 * Writes go between store_begin and store_end. */
#pragma once

#include "store/store.h"

typedef struct {
    int64_t corpus;
    const char *kernel, *digest;
} calibration_key;

typedef struct {
    calibration_key key;
    uint64_t revision, graph_count, changes; /* of the corpus that it was fitted on */
    span fit;
} calibration_row;

/* If `in_use`, it takes the place of the kernel's last, which becomes the newest of the old ones.
 * Then the oldest of those are dropped, for as long as the rest still take `kept_bytes`.
 * Those of models are never dropped, and do not count. */
bool store_put_calibration(store *self, const calibration_row *row, bool in_use, size_t kept_bytes,
                           failure *why);

/* Those in use, oldest first, without their keys. */
bool store_each_calibration(store *self, int64_t corpus,
                            bool (*visit)(void *, const calibration_row *, failure *),
                            void *closure, failure *why);

/* In both, `key.kernel` only chooses among several with that digest. If there is no such
 * calibration, the size is 0 and nothing is visited. */
bool store_measure_calibration(store *self, calibration_key key, int64_t *size, failure *why);
bool store_read_calibration(store *self, calibration_key key, text_visitor *visit, void *closure,
                            failure *why);

/* The name of each corpus that keeps a calibration with this digest. */
bool store_each_calibration_holder(store *self, const char *digest, text_visitor *visit,
                                   void *closure, failure *why);
