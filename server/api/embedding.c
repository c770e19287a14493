#include "core/query/embedding.h"

#include "server/api/query.h"

enum { DEFAULT_LANDMARKS = 128, FEWEST_DEFAULT_LANDMARKS = 32, DEFAULT_PAIRS = 1 << 16 };

enum { BY_NEIGHBOURS, BY_SCALING, UNCHOSEN };
static const char *const METHODS[] = {"neighbours", "scaling", NULL};

typedef struct {
    query *query;
    int64_t limit, landmark_count, dimensions, seed;
    unsigned method;
    graph_list passing, graphs, landmarks;
    embedding result;
} map_request;

static bool read_options(map_request *self, failure *why) {
    const json_t *body = self->query->body;
    self->method = UNCHOSEN;
    return read_integer(body, "dimensions", 1, MOST_DIMENSIONS, &self->dimensions, why) &&
           read_choice(body, "method", METHODS, &self->method, why) &&
           read_integer(body, "limit", 1, INT64_MAX, &self->limit, why) &&
           read_integer(body, "landmarks", 1, MOST_LANDMARKS, &self->landmark_count, why) &&
           read_integer(body, "seed", 0, INT64_MAX, &self->seed, why);
}

/* More dimensions or more points than can be drawn are wanted as features, which must keep
 * distances. Scaling is also over ten times quicker. */
static unsigned method_of(const map_request *self) {
    enum { MOST_DRAWN_DIMENSIONS = 3, MOST_DRAWN_GRAPHS = 10000 };
    if (self->method != UNCHOSEN) return self->method;
    bool drawn =
        self->dimensions <= MOST_DRAWN_DIMENSIONS && self->graphs.count <= MOST_DRAWN_GRAPHS;
    return drawn ? BY_NEIGHBOURS : BY_SCALING;
}

/* Each landmark costs a row of values, which is cheap only where an index scores them. */
static size_t landmarks_wanted(const map_request *self) {
    if (self->landmark_count) return self->landmark_count;
    if (operations_of(&self->query->kernel.spec)->scores_by_index) return DEFAULT_LANDMARKS;
    size_t affordable = DEFAULT_PAIRS / (self->graphs.count + 1);
    return MIN(MAX(affordable, FEWEST_DEFAULT_LANDMARKS), DEFAULT_LANDMARKS);
}

static bool choose_graphs(map_request *self, failure *why) {
    return query_filtered(self->query, &self->passing, why) &&
           graph_list_sample(&self->passing, self->limit, self->seed, &self->graphs,
                             self->query->context, why) &&
           graph_list_sample(&self->graphs, landmarks_wanted(self), ~(uint64_t)self->seed,
                             &self->landmarks, self->query->context, why);
}

static void write_texts(json_writer *out, const char *key, const graph_list *graphs,
                        const char *(*text_of)(const graph *)) {
    write_begin_list_member(out, key);
    for (size_t i = 0; i < graphs->count; i++)
        write_string(out, text_of(graph_list_at(graphs, i).graph));
    write_end_list(out);
}

static void write_embedding(json_writer *out, const map_request *self) {
    query_begin_reply(self->query, out);
    write_integer_member(out, "considered", (int64_t)self->passing.count);
    write_string_member(out, "method", METHODS[method_of(self)]);
    write_key(out, "explained");
    write_numbers(out, self->result.explained, self->dimensions);
    write_texts(out, "landmarks", &self->landmarks, graph_id);
    write_texts(out, "ids", &self->graphs, graph_id);
    write_texts(out, "classes", &self->graphs, graph_class);
    write_begin_list_member(out, "points");
    for (size_t i = 0; i < self->graphs.count; i++)
        write_numbers(out, self->result.points + i * self->dimensions, self->dimensions);
    write_end_list(out);
    write_end_object(out);
}

bool post_embedding(http_request *request, failure *why) {
    map_request self = {query_open(request,
                                   WORDS("kernel", "filter", "limit", "landmarks", "dimensions",
                                         "method", "seed", "time_limit"),
                                   why),
                        .limit = INT64_MAX, .dimensions = 2};
    json_writer out = {0};
    bool made = self.query && read_options(&self, why) && choose_graphs(&self, why) &&
                query_resolve(self.query, &self.passing, why) &&
                (method_of(&self) == BY_SCALING ? scaling_of : embedding_of)(
                    &self.query->kernel.spec, &self.graphs, &self.landmarks, self.dimensions,
                    &self.result, self.query->context, why);
    if (made) write_embedding(&out, &self);
    made = made && context_reserve(self.query->context, out.text.size, why) &&
           reply_json(request, 200, &out, why);
    buffer_free(&out.text);
    free(self.result.points);
    graph_list_free(&self.landmarks);
    graph_list_free(&self.graphs);
    graph_list_free(&self.passing);
    query_close(self.query);
    return made;
}
