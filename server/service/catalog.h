/* The corpora by name. Reading is thread-safe; changes belong to the holder of the write lock. */
#pragma once

#include "server/service/corpus.h"

typedef struct catalog catalog;

catalog *catalog_new(failure *why);
void catalog_free(catalog *self);

/* A reference to release, or NULL. */
corpus *catalog_find(catalog *self, const char *name);

/* The same for the first corpus whose name comes after this one. */
corpus *catalog_after(catalog *self, const char *name);

/* The first corpus whose name comes after this one's, which it releases; NULL is both ends:
 * for (corpus *each = NULL; (each = catalog_next(catalog, each));) */
corpus *catalog_next(catalog *self, corpus *previous);

bool catalog_look(catalog *self, const char *name, corpus_view *view, failure *why);

/* Adding cannot fail once there is room, so it can follow a commit. */
bool catalog_make_room(catalog *self, failure *why);
void catalog_add(catalog *self, corpus *added);
void catalog_remove(catalog *self, corpus *removed);

/* Both are always false. */
bool failure_no_corpus(failure *why, const char *name);
bool failure_no_graph(failure *why, const corpus *owner, const char *id);
