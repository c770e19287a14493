/* What the search and pairs routes share. */
#pragma once

#include "core/query/search.h"
#include "server/api/query.h"

/* The graphs that a request searches, and the terms that point to them. Starts as {0}. */
typedef struct {
    search_terms terms;
    graph_list whole;
    bool *passing;
} search_scope;

/* Reads "k", "min_value", "max_distance" and "filter", and resolves the kernel. `default_k` does
 * not apply beside "max_distance". */
bool search_scope_open(search_scope *self, query *source, size_t query_count, size_t default_k,
                       failure *why);
void search_scope_close(search_scope *self);

/* These append members to an open object. */
void write_hit_scores(json_writer *out, const hit *found);
void write_search_counts(json_writer *out, size_t considered, size_t solved);

/* Appends the value and the distance to a table's row, each after a comma. */
void csv_append_scores(buffer *out, const hit *found);
