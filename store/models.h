/* A corpus's trained models. Writes go between store_begin and store_end. */
#pragma once

#include "store/store.h"

typedef struct {
    int64_t corpus;
    const char *name;
} model_key;

/* Adds or replaces. The summary is a JSON object with the body's "digest". */
bool store_put_model(store *self, model_key key, span summary, span body, failure *why);
bool store_delete_model(store *self, model_key key, bool *found, failure *why);

typedef enum { MODEL_SUMMARY, MODEL_DIGEST, MODEL_BODY } model_part;

/* Visits nothing if there is no such model. */
bool store_read_model(store *self, model_key key, model_part part, text_visitor *visit,
                      void *closure, failure *why);

/* Each model's summary without its long members, in order of name. */
bool store_each_model(store *self, int64_t corpus, text_visitor *visit, void *closure,
                      failure *why);
