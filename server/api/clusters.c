/* Clusters and diverse picks. Each is known only once all its work is done, so the reply is a
 * stream of one piece, which a job can make as well as a request. */
#include "core/query/clusters.h"

#include "core/query/diverse.h"
#include "server/api/query.h"

typedef struct cluster_request cluster_request;
struct cluster_request {
    stream stream;
    bool (*answer)(cluster_request *self, failure *why); /* appends a member to the reply */
    query *query;
    graph_list graphs, unlike;
    double min_value;
    int64_t k;
    json_writer out;
    growing_claim claim; /* for `out` */
};

static bool write_id(cluster_request *self, size_t position, failure *why) {
    write_string(&self->out, graph_id(graph_list_at(&self->graphs, position).graph));
    return claim_cover(&self->claim, self->out.text.capacity, why);
}

static bool write_cluster(cluster_request *self, const uint32_t *members, size_t count,
                          failure *why) {
    json_writer *out = &self->out;
    write_line_break(out);
    write_begin_object(out);
    write_key(out, "centroid");
    bool written = write_id(self, members[0], why);
    write_begin_list_member(out, "members");
    for (size_t i = 0; written && i < count; i++) written = write_id(self, members[i], why);
    write_end_list(out);
    write_end_object(out);
    return written;
}

static bool answer_clusters(cluster_request *self, failure *why) {
    clustering found = {0};
    bool written = clustering_of(&self->query->kernel.spec, &self->graphs, self->min_value, &found,
                                 self->query->context, why);
    write_begin_list_member(&self->out, "clusters");
    for (size_t c = 0, start = 0; written && c < found.count; start = found.ends[c++])
        written = write_cluster(self, found.members + start, found.ends[c] - start, why);
    write_end_list(&self->out);
    clustering_free(&found);
    return written;
}

static bool answer_diverse(cluster_request *self, failure *why) {
    json_writer *out = &self->out;
    buffer picks = {0};
    bool written = diverse_picks(&self->query->kernel.spec, &self->graphs, &self->unlike, self->k,
                                 &picks, self->query->context, why);
    write_begin_list_member(out, "picks");
    for (size_t i = 0; written && i < BUFFER_COUNT(&picks, diverse_pick); i++) {
        const diverse_pick *each = BUFFER_ITEMS(&picks, diverse_pick) + i;
        write_line_break(out);
        write_begin_object(out);
        write_key(out, "id");
        written = write_id(self, each->position, why);
        write_number_member(out, "value", each->score.value);
        write_number_member(out, "distance", each->score.distance);
        write_end_object(out);
    }
    write_end_list(out);
    buffer_free(&picks);
    return written;
}

static bool next_piece(stream *base, span *piece, failure *why) {
    cluster_request *self = (cluster_request *)base;
    json_writer *out = &self->out;
    *piece = (span){""};
    if (out->text.size) return true;
    self->claim.context = self->query->context;
    query_begin_reply(self->query, out);
    write_integer_member(out, "considered", (int64_t)self->graphs.count);
    if (!self->answer(self, why)) return false;
    write_end_object(out);
    write_end_document(out);
    *piece = buffer_span(&out->text);
    return !out->text.failed || failure_no_memory(why);
}

static void close_grouping(stream *base) {
    cluster_request *self = (cluster_request *)base;
    graph_list_free(&self->graphs);
    graph_list_free(&self->unlike);
    buffer_free(&self->out.text);
    query_close(self->query);
    free(self);
}

static bool read_clusters(cluster_request *self, failure *why) {
    self->answer = answer_clusters;
    return read_required(self->query->body, "min_value", &(json_t *){NULL}, why) &&
           read_number(self->query->body, "min_value", &self->min_value, why);
}

static bool read_diverse(cluster_request *self, failure *why) {
    const json_t *body = self->query->body;
    self->answer = answer_diverse;
    return read_required(body, "k", &(json_t *){NULL}, why) &&
           read_integer(body, "k", 1, INT64_MAX, &self->k, why) &&
           (!read_member(body, "unlike") ||
            query_graphs(self->query, "unlike", &self->unlike, why));
}

static bool reply(http_request *request, const char *kind, const char *const *known,
                  bool (*read)(cluster_request *, failure *), failure *why) {
    cluster_request *self = malloc(sizeof *self);
    if (!self) return failure_no_memory(why);
    *self = (cluster_request){{next_piece, close_grouping, "application/json", STREAM_UNKNOWN_SIZE},
                              .query = query_open(request, known, why)};
    if (self->query && read(self, why) && query_filtered(self->query, &self->graphs, why) &&
        query_resolve(self->query, &self->graphs, why))
        return query_reply(self->query, request, kind, &self->stream, why);
    close_grouping(&self->stream);
    return false;
}

bool post_clusters(http_request *request, failure *why) {
    return reply(request, "clusters", WORDS("kernel", "filter", "min_value", "time_limit"),
                 read_clusters, why);
}

bool post_diverse(http_request *request, failure *why) {
    return reply(request, "diverse", WORDS("kernel", "filter", "k", "unlike", "time_limit"),
                 read_diverse, why);
}
