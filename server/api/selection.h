/* The graphs that a GET lists: those of its corpus that pass its ?filter, in corpus order. */
#pragma once

#include "server/api/request.h"
#include "server/json/filter.h"
#include "server/service/paging.h"

typedef struct {
    corpus_view view;
    work_context *context;
    graph_reader reader;
    place at; /* a graph that passes, or the end */

    json_t *given; /* the filter, or NULL */
    parsed_filter filter;
    json_writer warnings; /* a list, if there is a filter */
    buffer warnings_header;
} selection;

/* Starts from the sequence number `cursor`. Close it whether this succeeds or not. */
bool selection_open(selection *self, http_request *request, uint64_t cursor, failure *why);
void selection_close(selection *self);

/* NULL at the end. */
const graph *selection_graph(const selection *self);

/* That graph whole, and not its stub. Valid until the next call. */
const graph *selection_whole_graph(selection *self, failure *why);

bool selection_advance(selection *self, failure *why);

/* If there is a filter, these give its warnings: as a member of an open object, or in a header. */
void selection_write_warnings(const selection *self, json_writer *out);
bool selection_set_headers(selection *self, stream *body, failure *why);
