/* Reads whole graphs from the database, as a view saw them.
 *
 * The database holds only the newest version of a graph. So before a write replaces or deletes a
 * row, it hands the old graph to that graph's stub, which every older snapshot shares. A reader
 * that finds another graph in the row, or none, takes it from there. It is freed with the stub.
 *
 * Every call is thread-safe. What they read stays claimed in `context`. */
#pragma once

#include "server/service/service.h"

/* Replaces each of the view's stubs in `graphs` with a reference to its whole graph, and retains
 * any other graph. After a failure `graphs` is as it was. */
bool paging_read_graphs(service *owner, const corpus_view *view, const graph **graphs, size_t count,
                        work_context *context, failure *why);

const graph *paging_read_graph(service *owner, const corpus_view *view, const graph *stub,
                               work_context *context, failure *why);

/* Releases what those gave, with its claim. Passes NULL through. */
void paging_discard(const graph *whole, work_context *context);

/* For a write, which has the write lock: before its commit, and again if that does not happen. */
bool paging_supersede(service *owner, const corpus_view *now, const graph_change *changes,
                      size_t count, work_context *context, failure *why);
void paging_reinstate(const corpus_view *now, const graph_change *changes, size_t count);

enum { MOST_READ_AHEAD = 256 };

/* Reads graphs one by one, and further ahead the longer it is asked for consecutive ones. Starts as
 * {owner, view, context}, and belongs to one thread. */
typedef struct {
    service *owner;
    const corpus_view *view;
    work_context *context;
    size_t first, count; /* the positions of `graphs` */
    const graph *graphs[MOST_READ_AHEAD];
} graph_reader;

/* Valid until the next call. */
const graph *graph_reader_read(graph_reader *self, place at, failure *why);
void graph_reader_close(graph_reader *self);
