#include "server/api/explain.h"
#include "server/api/query.h"

static bool resolve_for_pair(query *self, graph_entry a, graph_entry b, failure *why) {
    graph_list both = {0};
    bool resolved =
        (self->view.corpus || graph_list_extract(&self->kernel.spec, (graph_entry[]){a, b}, NULL, 2,
                                                 &both, self->context, why)) &&
        query_resolve(self, &both, why);
    graph_list_free(&both);
    return resolved;
}

static bool compare(query *self, const graph_list *a, const graph_list *b, bool explain,
                    json_writer *out, failure *why) {
    const kernel_spec *spec = &self->kernel.spec;
    graph_entry left = graph_list_at(a, 0), right = graph_list_at(b, 0);
    tile pair = {graph_list_slice(a, 0, 1), graph_list_slice(b, 0, 1)};
    double value, distance;
    if (!resolve_for_pair(self, left, right, why) ||
        !operations_of(spec)->score(spec, &pair, &(tile_scores){&value, &distance}, self->context,
                                    why))
        return false;
    context_count_pairs(self->context, 1, 0);
    query_begin_reply(self, out);
    write_number_member(out, "value", value);
    write_number_member(out, "distance", distance);
    return !explain || write_explanation(out, spec, left.graph, right.graph, self->context, why);
}

static bool explains(const kernel *other) { return other->operations->explain; }

static bool read_explain(const query *self, bool *explain, failure *why) {
    return read_boolean(self->body, "explain", explain, why) &&
           (!*explain || explains(self->kernel.spec.kernel) ||
            query_lacks(self, "explanations", explains, "no_explanation", why));
}

bool post_compare(http_request *request, failure *why) {
    query *self = query_open(request, WORDS("a", "b", "kernel", "explain"), why);
    graph_list a = {0}, b = {0};
    json_writer out = {0};
    bool explain = false;
    bool compared = self && read_explain(self, &explain, why) && query_graphs(self, "a", &a, why) &&
                    query_graphs(self, "b", &b, why) && compare(self, &a, &b, explain, &out, why);
    write_end_object(&out);
    compared = compared && reply_json(request, 200, &out, why);
    buffer_free(&out.text);
    graph_list_free(&a);
    graph_list_free(&b);
    query_close(self);
    return compared;
}
