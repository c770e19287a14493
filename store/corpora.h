/* Corpora and their graphs. Writes go between store_begin and store_end. */
#pragma once

#include "core/corpus/segment.h"
#include "store/store.h"

typedef struct {
    int64_t id;
    const char *name;
    span settings;
    uint64_t revision, next_sequence, incarnation, tag, changes;
} corpus_row;

/* Adds or updates the row of that name, and sets its id. */
bool store_put_corpus(store *self, corpus_row *row, failure *why);

/* Hides it and frees its name, in a write of a few pages. store_reclaim removes its data, but
 * not before store_release_corpus or a restart, since queries may still be reading it. */
bool store_delete_corpus(store *self, int64_t corpus, failure *why);

/* In order of name. */
bool store_each_corpus(store *self, bool (*visit)(void *, const corpus_row *, failure *),
                       void *closure, failure *why);

/* Stores or removes graphs. Every set's features go for those that were there before, unless their
 * structure is kept. */
bool store_change_graphs(store *self, int64_t corpus, const graph_change *changes, size_t count,
                         uint64_t first_new_sequence, failure *why);

/* Appends a graph_change with a stub for each graph whose sequence is from `first` up to `end`, in
 * order. The caller releases the stubs, also after a failure. */
bool store_load_stubs(store *self, int64_t corpus, uint64_t first, uint64_t end, buffer *changes,
                      failure *why);

/* Sets graphs[i] to the graph that is now stored at sequences[i], if there is one. The caller
 * releases them, also after a failure. */
bool store_load_graphs(store *self, int64_t corpus, const uint64_t *sequences, size_t count,
                       const graph **graphs, failure *why);
