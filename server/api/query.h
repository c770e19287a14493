/* A request that computes kernel values: its body, its view of the corpus, its kernel, and the
 * graphs that it names. A handler opens one, gathers lists of graphs, resolves the kernel and
 * replies.
 *
 * A query needs nothing of its request once opened, so a stream or a job can own it. */
#pragma once

#include "server/api/references.h"
#include "server/api/request.h"
#include "server/json/filter.h"
#include "server/service/cache.h"
#include "server/service/resolve.h"

typedef struct {
    service *service;
    json_t *body;     /* a handler may drop it early by setting it to NULL */
    corpus_view view; /* all zero on the routes that store nothing */
    references named;
    parsed_filter filter; /* points into the body */
    json_writer filter_warnings;
    uint32_t graph_flags; /* of all the graphs that it compares */
    kernel_choice kernel;
    buffer kernel_header, warnings_header;
    bool shows_smiles; /* the reply may hold the SMILES of the request's own molecules */

    bool async;
    work_context *context; /* the request's or, if `async`, the job's */
    work_context job_context;
} query;

/* `known` lists the body's keys. The graphs that it names are read, and its kernel is chosen but
 * not yet resolved. */
query *query_open(http_request *request, const char *const *known, failure *why);

/* The same in two steps, between which the caller may set the kernel and the view's reading
 * options. */
query *query_receive(http_request *request, const char *const *known, failure *why);
bool query_read(query *self, const http_request *request, failure *why);

void query_close(query *self);

/* The graphs under `key`, which is required, with their features. Each key can be taken once. */
bool query_graphs(query *self, const char *key, graph_list *named, failure *why);

/* The whole corpus, and which of its graphs pass the body's "filter". `passing`, to free(), is NULL
 * when there is no filter. Fails if a graph that passes is one that the kernel refuses. */
bool query_masked(query *self, cache_policy policy, graph_list *whole, bool **passing,
                  failure *why);

/* Just the graphs that pass. Those that the cache has no room for are paged out. */
bool query_filtered(query *self, graph_list *filtered, failure *why);

/* Resolves the kernel, from the corpus or else from `fit_on`. Do it after the cheap
 * checks, since the first use of a kernel fits them. */
bool query_resolve(query *self, const graph_list *fit_on, failure *why);

/* Refuses a kernel that lacks something, and lists those that have it. Always false. */
bool query_lacks(const query *self, const char *what, bool (*has)(const kernel *), const char *code,
                 failure *why);

/* What reading found, what the kernel ignores and what the filter cannot test, as the items of a
 * list. */
void query_write_warnings(const query *self, json_writer *out);

/* Starts a JSON reply, with the kernel, the warnings, and what there is to say about its fit. */
void query_begin_reply(const query *self, json_writer *out);

/* Says the same in the headers of a reply that is not JSON. The query owns their texts. */
bool query_set_headers(query *self, stream *body, failure *why);

/* Sends a stream that owns the query or, with ?async=true, makes it a job of this kind. */
bool query_reply(query *self, http_request *request, const char *kind, stream *body, failure *why);
