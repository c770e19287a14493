/* A corpus in memory.
 *
 * Readers take a view, which never changes under them. Its state is replaced only by the holder of
 * the write lock, after the commit, so memory never shows what the file might not keep. */
#pragma once

#include "core/base/blob.h"
#include "core/corpus/snapshot.h"
#include "server/json/write.h"
#include "server/service/preconditions.h"

enum { MAX_NAME_BYTES = 200, MAX_OPTION_BYTES = 256 };

/* How to read graphs that come in other tools' formats. An empty name was never given. */
typedef struct {
    char node_label[MAX_OPTION_BYTES], edge_label[MAX_OPTION_BYTES];
    char node_attributes[MAX_OPTION_BYTES], edge_weight[MAX_OPTION_BYTES];
    bool ignore_direction, refuse_direction;
} reading_options;

/* Holds a reference to the snapshot and to what the kernel holds. */
typedef struct {
    const snapshot *graphs;
    kernel_spec kernel;      /* the default */
    bool automatic;          /* each write chooses that kernel, by automatic_kernel() */
    feature_key default_key; /* of its features */
    reading_options reading;
    uint64_t revision, next_sequence;
    uint64_t changes;         /* how many graphs have ever been added, deleted or restructured */
    uint64_t graphs_revision; /* the last that changed graphs, or 0 if none has since start-up */
    uint64_t tag;             /* random at every write, so not even a restored backup repeats one */
} corpus_state;

/* The corpus as it was when a fit was made. */
typedef struct {
    uint64_t revision, graph_count, changes;
} fit_basis;

/* See calibrations.h. */
typedef struct {
    kernel_spec spec;
    fit_basis basis;
    bool in_use; /* otherwise it serves only requests that name its calibration */
    bool unsaved;
    uint64_t serial; /* tells it from the corpus's others */
} corpus_fit;

typedef struct corpus {
    refcount references;
    int64_t id;
    uint64_t incarnation; /* random: tells it from earlier corpora of the same name */
    buffer last_writes;   /* see ordering.h; guarded by the write lock */
    atomic_bool deleted;  /* set in the write lock */

    /* The views, and one more until it is deleted. Its rows are kept until that falls to 0, and
     * `on_last_view` is then called, once. From then on another corpus may take the id. */
    refcount view_count;
    _Atomic(void (*)(void *closure, int64_t id)) on_last_view;
    void *closure;

    struct cached_set *sets; /* see eviction.h, whose lock guards it */
    bool queued;             /* see write_queue.h, whose lock guards these two */
    struct corpus *next_queued;

    pthread_mutex_t lock; /* guards the rest, and is held only briefly */
    corpus_state state;
    buffer fits; /* corpus_fit: those in use or not yet saved, oldest first */
    uint64_t last_fit_serial;
    const blob *summary; /* of the graphs whose graphs_revision is `summary_revision` */
    uint64_t summary_revision;

    char name[];
} corpus;

typedef struct {
    corpus *corpus;
    corpus_state state;
} corpus_view;

/* With no graphs and the automatic kernel. NULL when memory runs out. */
corpus *corpus_new(const char *name);
corpus *corpus_retain(corpus *self);
void corpus_release(corpus *self);

corpus_view corpus_look(corpus *self);
corpus_view corpus_view_copy(const corpus_view *view);

/* Accepts a view that is {0}. */
void corpus_view_release(corpus_view *view);

/* Marks it as deleted. `on_last_view` is called now, or by whoever releases the last view. */
void corpus_retire(corpus *self, void (*on_last_view)(void *closure, int64_t id), void *closure);

corpus_state corpus_state_copy(const corpus_state *state);
void corpus_state_release(corpus_state *state);
void corpus_state_set_kernel(corpus_state *state, const kernel_spec *spec);

/* Neither repeats in a corpus that is deleted and created again. */
etag corpus_etag(const corpus_state *state);
etag corpus_graph_etag(const corpus *self, const graph *whole);

/* Swaps `next` with the current state. */
void corpus_publish(corpus *self, corpus_state *next);

feature_key corpus_default_key(corpus *self);

/* The default kernel and the reading options: as members of an open object, and from an object. */
void corpus_write_settings(json_writer *out, const corpus_state *state);
bool corpus_read_settings(span text, corpus_state *state, failure *why);

/* The same for the reading options alone. */
void reading_options_write(json_writer *out, const reading_options *reading);
bool reading_options_read(span text, reading_options *reading, failure *why);
