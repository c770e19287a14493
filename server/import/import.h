/* Reads graphs in every format that the service takes, told apart by their content. */
#pragma once

#include <jansson.h>

#include "core/base/context.h"
#include "core/base/spool.h"
#include "core/graph/graph.h"
#include "server/json/write.h"

enum { MAX_ID_BYTES = 1024 };

typedef struct {
    /* Attribute names between commas, or "none". NULL leaves each format to its own fields. */
    const char *node_label; /* may also be "degree" */
    const char *edge_label;
    const char *node_attributes;
    const char *edge_weight;                 /* one name */
    bool ignore_direction, refuse_direction; /* with neither, it is kept */
    bool skip_smiles; /* nobody will see the graphs, so molecules need no `meta.smiles` */

    /* For uploads alone. Each text may be NULL. */
    const char *format;
    const char *smiles_column, *id_column, *class_column;
    bool skip_errors;
    bool id_is_in_path; /* so none is made for a graph that lacks one */

    uint64_t max_body, max_graph_bytes, max_vertices;
} import_options;

enum { MAX_LISTED_FAILURES = 1000 };

/* Starts as {0}. */
typedef struct {
    buffer graphs;        /* const graph *, in the order of the body; those without an id have "" */
    json_writer warnings; /* sentences, as a run of strings for a list */
    size_t skipped;
    buffer failures; /* failure: why the first MAX_LISTED_FAILURES of those were skipped */
} import_result;

/* A whole upload, read in parallel and never all at once. The graphs' memory stays claimed in
 * `context`. Free the result whether this succeeds or not. */
bool import_upload(const spool *body, const import_options *options, import_result *result,
                   work_context *context, failure *why);
void import_result_free(import_result *result);

/* Reads the graphs that are written out inside one request, and gathers what an upload of them all
 * would say. It belongs to one thread at a time, and `options` and `context` must outlive it. */
typedef struct import_reader import_reader;

import_reader *import_reader_new(const import_options *options, work_context *context,
                                 failure *why);

/* The graph's memory stays claimed in the context. A failure's pointer starts from `value`. */
const graph *import_reader_read(import_reader *self, const json_t *value, failure *why);

/* Call after the last graph. Fails if an option names an attribute that none of them had. Otherwise
 * writes each warning once, as the items of a list. */
bool import_reader_finish(import_reader *self, json_writer *warnings, failure *why);

/* Accepts NULL. */
void import_reader_free(import_reader *self);

/* Appends a graph in the service's own format, which reads back as the same graph. */
void export_graph(json_writer *out, const graph *subject);

/* Appends a graph's `meta` object, which may be empty. */
void export_meta(json_writer *out, const graph *subject);
