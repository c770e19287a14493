#include "server/api/search.h"

#include <math.h>

#include "core/query/combined.h"
#include "server/api/table.h"

enum { DEFAULT_K = 10, MOST_OFFSET = 1000000000, BATCH_STRIPE = 64, PIECE_BYTES = 256 << 10 };

static bool read_max_distance(const json_t *body, double *most, failure *why) {
    if (!read_number(body, "max_distance", most, why)) return false;
    if (*most >= 0) return true;
    read_mismatch(read_member(body, "max_distance"), "a distance of at least 0", why);
    return failure_under_key(why, "max_distance");
}

/* With synopses alone, a query reads the features of a few dozen graphs. Reading them all pays only
 * for many queries, or where they take little room. With later stages it reads thousands, so
 * reading them all pays too if they can stay in the cache. */
static cache_policy policy_for(const query *source, size_t query_count) {
    enum { SMALL_CORPUS = 8 * BLOCK_CAPACITY, GRAPHS_A_QUERY = 64 };
    const kernel_spec *spec = &source->kernel.spec;
    size_t graph_count = source->view.state.graphs->graph_count;
    if (!synopses_of(spec) || graph_count <= GRAPHS_A_QUERY * query_count) return CACHE_FILL;
    if (!kernel_searches_by_synopses_alone(spec)) return CACHE_IF_ALL_FIT;
    return graph_count > SMALL_CORPUS + GRAPHS_A_QUERY * query_count ? CACHE_AS_IS : CACHE_FILL;
}

bool search_scope_open(search_scope *self, query *source, size_t query_count, size_t default_k,
                       failure *why) {
    int64_t k = 0;
    double min_value = 0, max_distance = INFINITY;
    if (!read_integer(source->body, "k", 1, INT64_MAX, &k, why) ||
        !read_number(source->body, "min_value", &min_value, why) ||
        !read_max_distance(source->body, &max_distance, why) ||
        !query_masked(source, policy_for(source, query_count), &self->whole, &self->passing, why))
        return false;
    if (isfinite(max_distance)) default_k = SIZE_MAX;
    self->terms =
        (search_terms){&source->kernel.spec,      &self->whole, self->passing,
                       k ? (size_t)k : default_k, BY_VALUE,     {min_value, max_distance}};
    return query_resolve(source, &self->whole, why);
}

void search_scope_close(search_scope *self) {
    graph_list_free(&self->whole);
    free(self->passing);
}

void write_hit_scores(json_writer *out, const hit *found) {
    write_number_member(out, "value", found->value);
    write_number_member(out, "distance", found->distance);
}

void write_search_counts(json_writer *out, size_t considered, size_t solved) {
    write_integer_member(out, "considered", (int64_t)considered);
    write_integer_member(out, "solved", (int64_t)solved);
}

void csv_append_scores(buffer *out, const hit *found) {
    buffer_append_text(out, ",");
    append_number(out, found->value);
    buffer_append_text(out, ",");
    append_number(out, found->distance);
}

/* ---- The request ---- */

typedef struct {
    stream stream; /* for a table */
    query *query;
    const json_t *list; /* the references of a batch, or NULL */
    bool include_self, combined;
    size_t offset;
    graph_list asked;
    search_scope scope;
    search_result totals; /* over the queries, with no hits */
    json_writer out;      /* the whole of a reply in JSON, or a piece of a table */

    table *columns; /* NULL for JSON */
    buffer hits;    /* query_hit: all of a table's, or of a combined ranking's */
    size_t next_hit;
    bool started;
} searching;

static void close_search(stream *base) {
    searching *self = (searching *)base;
    table_free(self->columns);
    buffer_free(&self->hits);
    buffer_free(&self->out.text);
    search_scope_close(&self->scope);
    graph_list_free(&self->asked);
    query_close(self->query);
    free(self);
}

static bool read_queries(searching *self, failure *why) {
    const json_t *body = self->query->body;
    if (!read_boolean(body, "include_self", &self->include_self, why)) return false;
    self->list = read_member(body, "queries");
    if (!self->list) return query_graphs(self->query, "query", &self->asked, why);
    if (!read_member(body, "query")) return query_graphs(self->query, "queries", &self->asked, why);
    return read_not_both("queries", "\"query\"", why);
}

static bool read_presentation(searching *self, const http_request *request, failure *why) {
    const json_t *body = self->query->body;
    int64_t offset = 0;
    if (!read_integer(body, "offset", 0, MOST_OFFSET, &offset, why) ||
        !read_choice(body, "combine", WORDS("max"), &(unsigned){0}, why))
        return false;
    self->offset = (size_t)offset;
    self->combined = read_member(body, "combine");
    if (self->combined && !self->list)
        return read_conflict(why, "combine",
                             "Only \"queries\" can be combined, and not \"query\".");
    const char *const *leading = self->list ? WORDS("query", "query_id", "id", "value", "distance")
                                            : WORDS("id", "value", "distance");
    return table_read(request, body, leading, &self->columns, self->query->context, why);
}

/* A graph that is written out is never a stored one, whatever id it carries. */
static search_query query_at(const searching *self, size_t index) {
    search_query asked = {graph_list_slice(&self->asked, index, 1)};
    const json_t *reference =
        self->list ? json_array_get(self->list, index) : read_member(self->query->body, "query");
    char scratch[NUMBER_TEXT_SIZE];
    const char *id = self->include_self ? NULL : json_as_name(reference, scratch);
    place at;
    if (id && snapshot_find(self->query->view.state.graphs, id, &at)) {
        asked.skip_from = snapshot_position(self->query->view.state.graphs, at);
        asked.skip_to = asked.skip_from + 1;
    }
    return asked;
}

static const graph *graph_of(const searching *self, const hit *found) {
    return graph_list_at(&self->scope.whole, found->position).graph;
}

/* ---- Searching ---- */

typedef bool result_taker(searching *self, size_t number, const search_result *result,
                          failure *why);

/* Gives each query's number and result to `take`, in order. */
static bool search_each(searching *self, result_taker *take, failure *why) {
    bool taken = true;
    for (size_t first = 0; taken && first < self->asked.count; first += BATCH_STRIPE) {
        search_query queries[BATCH_STRIPE] = {0};
        search_result results[BATCH_STRIPE];
        size_t count = MIN(BATCH_STRIPE, self->asked.count - first);
        for (size_t i = 0; i < count; i++) queries[i] = query_at(self, first + i);
        taken = search_all(&self->scope.terms, queries, count, results, self->query->context, why);
        for (size_t i = 0; taken && i < count; i++) taken = take(self, first + i, &results[i], why);
        search_results_free(results, count, self->query->context);
    }
    return taken;
}

/* A stored query is left out for all queries, or the others would find it. */
static bool mask_out(search_scope *scope, const search_query *asked, work_context *context,
                     failure *why) {
    if (asked->skip_from == asked->skip_to) return true;
    if (!scope->passing) {
        if (!context_reserve(context, scope->whole.count, why)) return false;
        if (!(scope->passing = ALLOCATE(bool, scope->whole.count))) return failure_no_memory(why);
        scope->terms.mask = memset(scope->passing, true, scope->whole.count);
    }
    scope->passing[asked->skip_from] = false;
    return true;
}

/* Fills `hits` and `totals`, and passes over the offset. */
static bool search_together(searching *self, failure *why) {
    work_context *context = self->query->context;
    size_t count = self->asked.count;
    if (!context_reserve(context, count * sizeof(search_query), why)) return false;
    search_query *queries = ALLOCATE(search_query, count);
    bool found = queries || failure_no_memory(why);
    for (size_t i = 0; found && i < count; i++) {
        queries[i] = query_at(self, i);
        found = mask_out(&self->scope, &queries[i], context, why);
    }
    found = found && search_combined(&self->scope.terms, queries, count, &self->hits, &self->totals,
                                     context, why);
    free(queries);
    self->next_hit = self->offset;
    return found;
}

/* ---- As JSON ---- */

/* Leaves the object open. */
static void begin_hit(searching *self, const hit *found) {
    json_writer *out = &self->out;
    const graph *subject = graph_of(self, found);
    write_begin_object(out);
    write_string_member(out, "id", graph_id(subject));
    write_hit_scores(out, found);
    write_string_member(out, "class", graph_class(subject));
    write_key(out, "meta");
    export_meta(out, subject);
}

/* Only for a kernel that can run out of time. A batch as a whole has no `result`. */
static void write_completeness(searching *self, bool partial, const search_result *result) {
    if (!operations_of(self->scope.terms.spec)->bracket) return;
    write_boolean_member(&self->out, "complete", !partial);
    if (!partial || !result) return;
    write_key(&self->out, "complete_to");
    if (result->complete_to < 0)
        write_null(&self->out);
    else
        write_number(&self->out, result->complete_to);
}

static bool write_result(searching *self, size_t number, const search_result *result,
                         failure *why) {
    (void)number;
    json_writer *out = &self->out;
    size_t before = out->text.size;
    self->totals.considered += result->considered;
    self->totals.solved += result->solved;
    self->totals.partial |= result->partial;
    if (self->list) write_begin_object(out);
    write_completeness(self, result->partial, result);
    write_begin_list_member(out, "hits");
    for (size_t i = self->offset; i < result->hit_count; i++) {
        begin_hit(self, &result->hits[i]);
        write_end_object(out);
    }
    write_end_list(out);
    if (self->list) {
        write_search_counts(out, result->considered, result->solved);
        write_end_object(out);
    }
    return context_reserve(self->query->context, out->text.size - before, why);
}

static bool write_results(searching *self, failure *why) {
    if (!self->list) return search_each(self, write_result, why);
    write_begin_list_member(&self->out, "results");
    if (!search_each(self, write_result, why)) return false;
    write_end_list(&self->out);
    write_completeness(self, self->totals.partial, NULL);
    return true;
}

static bool write_combined(searching *self, failure *why) {
    json_writer *out = &self->out;
    if (!search_together(self, why)) return false;
    write_completeness(self, self->totals.partial, &self->totals);
    write_begin_list_member(out, "hits");
    for (size_t i = self->next_hit; i < BUFFER_COUNT(&self->hits, query_hit); i++) {
        const query_hit *each = BUFFER_ITEMS(&self->hits, query_hit) + i;
        begin_hit(self, &each->found);
        write_integer_member(out, "query", (int64_t)each->query);
        write_end_object(out);
    }
    write_end_list(out);
    return context_reserve(self->query->context, out->text.size, why);
}

static bool reply_in_json(searching *self, http_request *request, failure *why) {
    self->scope.terms.partial_results = true;
    query_begin_reply(self->query, &self->out);
    if (!(self->combined ? write_combined : write_results)(self, why)) return false;
    write_search_counts(&self->out, self->totals.considered, self->totals.solved);
    write_end_object(&self->out);
    return reply_json(request, 200, &self->out, why);
}

/* ---- As a table ---- */

static bool keep_hits(searching *self, size_t number, const search_result *result, failure *why) {
    size_t before = self->hits.capacity;
    for (size_t i = self->offset; i < result->hit_count; i++)
        BUFFER_PUSH(&self->hits, query_hit, {result->hits[i], number});
    return (!self->hits.failed || failure_no_memory(why)) &&
           context_reserve(self->query->context, self->hits.capacity - before, why);
}

static bool write_row(searching *self, const query_hit *row, buffer *out, failure *why) {
    if (self->list) {
        buffer_format(out, "%zu,", row->query);
        csv_append_text(out, graph_id(graph_list_at(&self->asked, row->query).graph));
        buffer_append_text(out, ",");
    }
    const graph *subject = graph_of(self, &row->found);
    csv_append_text(out, graph_id(subject));
    csv_append_scores(out, &row->found);
    return table_end_row(self->columns, subject, out, why);
}

static bool next_rows(stream *base, span *piece, failure *why) {
    searching *self = (searching *)base;
    buffer *out = &self->out.text;
    out->size = 0;
    if (!self->started) table_write_header(self->columns, out);
    self->started = true;
    while (self->next_hit < BUFFER_COUNT(&self->hits, query_hit) && out->size < PIECE_BYTES)
        if (!write_row(self, BUFFER_ITEMS(&self->hits, query_hit) + self->next_hit++, out, why))
            return false;
    *piece = buffer_span(out);
    return !out->failed || failure_no_memory(why);
}

/* The header depends on every hit, so all are found before any is sent. A table cannot say that it
 * is incomplete, so running out of time is a failure. */
static bool prepare_table(searching *self, failure *why) {
    if (!(self->combined ? search_together(self, why) : search_each(self, keep_hits, why)))
        return false;
    for (size_t i = self->next_hit; i < BUFFER_COUNT(&self->hits, query_hit); i++) {
        const query_hit *row = BUFFER_ITEMS(&self->hits, query_hit) + i;
        if (!table_add_columns(self->columns, graph_of(self, &row->found), why)) return false;
    }
    return query_set_headers(self->query, &self->stream, why);
}

bool post_search(http_request *request, failure *why) {
    searching *self = calloc(1, sizeof *self);
    if (!self) return failure_no_memory(why);
    self->stream = (stream){next_rows, close_search, CSV_CONTENT_TYPE, STREAM_UNKNOWN_SIZE};
    self->query = query_open(request,
                             WORDS("query", "queries", "combine", "kernel", "k", "offset",
                                   "min_value", "max_distance", "filter", "include_self", "format",
                                   "fields", "time_limit"),
                             why);
    bool opened = self->query && read_queries(self, why) && read_presentation(self, request, why) &&
                  search_scope_open(&self->scope, self->query, self->asked.count, DEFAULT_K, why);
    /* A k that was given is at most INT64_MAX, so the sum cannot overflow. */
    if (opened && self->scope.terms.k != SIZE_MAX) self->scope.terms.k += self->offset;
    if (opened && self->columns && prepare_table(self, why))
        return http_reply_stream(request, &self->stream, why);
    bool replied = opened && !self->columns && reply_in_json(self, request, why);
    close_search(&self->stream);
    return replied;
}
