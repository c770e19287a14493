/* A corpus's trained models. Writes go between store_begin and store_end. */
#pragma once

#include "store/store.h"

typedef struct {
    int64_t corpus;
    const char *name;
} model_key;

/* The long values of a model, which are read one at a time. */
typedef enum { MODEL_SUMMARY, MODEL_REPORT, MODEL_BODY, MODEL_PART_COUNT } model_part;

typedef struct {
    const char *name;
    uint64_t tag;
    span digest, reading;
    span parts[MODEL_PART_COUNT];
    const char *calibration; /* the digest of one that must not be dropped, or ""; only written */
} model_row;

/* Adds or replaces. */
bool store_put_model(store *self, int64_t corpus, const model_row *row, failure *why);
bool store_delete_model(store *self, model_key key, failure *why);

/* The row is valid until the visitor returns. */
typedef bool model_visitor(void *closure, const model_row *row, failure *why);

/* Visits the model of that name or, if `after`, the first whose name comes after it; nothing if
 * there is none. The row has the size of each part, but no part's bytes. */
bool store_find_model(store *self, model_key key, bool after, model_visitor *visit, void *closure,
                      failure *why);

/* Visits one part, unless the model has gone or has another tag by now. */
bool store_read_model(store *self, model_key key, uint64_t tag, model_part part,
                      text_visitor *visit, void *closure, failure *why);
