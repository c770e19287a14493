/* A corpus's calibrations: one in use for each kernel, and old ones that requests may still name.
 * Writes go between store_begin and store_end. */
#pragma once

#include "store/store.h"

typedef struct {
    int64_t corpus;
    const char *kernel, *digest;
} calibration_key;

/* If `in_use`, it takes the place of the kernel's last, which becomes the newest of the old ones.
 * Then the oldest of those are dropped, for as long as the rest still take `kept_bytes`.
 * Those of models are never dropped, and do not count. */
bool store_put_calibration(store *self, calibration_key key, bool in_use, span fit,
                           size_t kept_bytes, failure *why);

/* Those in use, oldest first. */
bool store_each_calibration(store *self, int64_t corpus, text_visitor *visit, void *closure,
                            failure *why);

/* In both, an empty `key.kernel` matches any. If there is no such calibration, the size is 0 and
 * nothing is visited. */
bool store_measure_calibration(store *self, calibration_key key, int64_t *size, failure *why);
bool store_read_calibration(store *self, calibration_key key, text_visitor *visit, void *closure,
                            failure *why);
