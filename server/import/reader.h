/* The graph under construction, which the readers of all formats share. One thread reads graph
 * after graph with it. */
#pragma once

#include "server/import/choice.h"
#include "server/import/import.h"
#include "server/import/labels.h"
#include "server/json/parse.h"

typedef struct import_reader {
    const import_options *options;
    work_context *context;
    attribute_choice node_label, edge_label, node_attributes, edge_weight;
    warning_set warnings;

    graph_builder builder;
    names vertex_ids, meta_keys;
    buffer id, class, smiles; /* with a NUL, or empty while there is none */
    unsigned dropped;      /* a bit for each graph_part that the file has and an option set aside */
    bool wrapped;          /* it stands under "graph" or "graphs", as in JSON Graph Format */
    bool states_direction; /* the file says whether the graph is directed */
    bool directed;         /* and it is: an edge is an arc unless it says otherwise */
    bool lists_both_arcs;  /* the format writes an undirected edge as two opposite arcs */
    bool ignored_arcs;     /* direction=ignore made an edge of some arc */

    tree_arena arena;                      /* for a record of JSON */
    buffer label, text, numbers;           /* scratch */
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

/* Gives the vertex added last its measurements: the numbers in `parts`, each of which is a number
 * or a list of them. */
bool reader_measure_vertex(reader *self, const json_t *const *parts, size_t count, failure *why);

/* `weight` may be NULL. Where the format lists both arcs, every edge is an arc. */
bool reader_add_edge(reader *self, const uint32_t ends[static 2], const char *label, bool is_arc,
                     const double *weight, failure *why);

/* Notes what the file says of the whole graph. Fails for a directed one under direction=refuse. */
bool reader_state_direction(reader *self, bool directed, failure *why);

/* Whether `choice` sets its part aside. If the file `has_part`, that gets a warning, since the
 * option may be one that the corpus remembers from an earlier upload. */
bool reader_drops(reader *self, const attribute_choice *choice, bool has_part);

/* A weight is a number, alone or as the one item of a list. */
bool read_weight(const json_t *value, double *weight, failure *why);

/* An end of an edge, given as a position. */
bool reader_position(const reader *self, const json_t *value, uint32_t *vertex, failure *why);

bool is_one_of(const char *word, const char *const *words);
