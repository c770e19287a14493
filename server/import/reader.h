/* The graph under construction, which the readers of all formats share. One thread reads graph
 * after graph with it. */
#pragma once

#include "server/import/import.h"
#include "server/import/labels.h"

typedef struct {
    const import_options *options;
    work_context *context;
    label_choice node_label, edge_label;
    warning_set warnings;

    graph_builder builder;
    names vertex_ids, meta_keys;
    buffer id, class;       /* with a NUL, or empty while there is none */
    const char *dropped_by; /* the option that set its labels aside, if one did */
    bool directed;
    bool mirrored; /* the format lists an undirected edge once in each direction */

    buffer label, text;                    /* scratch */
    uint64_t counts_before[WARNING_KINDS]; /* the warnings' counts when this graph began */
} reader;

/* Free it whether this succeeds or not. */
bool reader_init(reader *self, const import_options *options, work_context *context, failure *why);
void reader_free(reader *self);

/* Ends the graph, and gives it if `read` is true and it passes every check. Its memory stays
 * claimed in the context. A graph that fails leaves no warnings. */
const graph *reader_finish(reader *self, bool read, failure *why);

/* Call before adding that many vertices. */
bool reader_expect_vertices(const reader *self, uint64_t count, failure *why);

/* `id` may be NULL, and must be new. */
bool reader_add_vertex(reader *self, const char *label, const char *id, failure *why);

/* Whether `choice`, which is one of the reader's two, sets aside the labels that a file gives. */
bool reader_drops(reader *self, const label_choice *choice, bool has_label);

/* An end of an edge, given as a position. */
bool reader_position(const reader *self, const json_t *value, uint32_t *vertex, failure *why);

bool is_one_of(const char *word, const char *const *words);
