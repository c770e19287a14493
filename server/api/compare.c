#include "core/graph/builder.h"
#include "core/interface/fit.h"
#include "server/api/explain.h"
#include "server/api/query.h"

/* A sigma fitted on one pair alone would give every pair the same value. With the empty graph as a
 * third, it follows the graphs' size instead. */
static bool resolve_for_pair(query *self, graph_entry a, graph_entry b, failure *why) {
    if (self->view.corpus || spec_is_resolved(&self->kernel.spec))
        return query_resolve(self, NULL, why);
    graph_builder builder = {0};
    graph_entry items[] = {a, b, {builder_finish(&builder, "", NULL, why)}};
    graph_list three = {0};
    bool resolved = items[2].graph &&
                    graph_list_extract(&self->kernel.spec, items, NULL, COUNT_OF(items), &three,
                                       self->context, why) &&
                    query_resolve(self, &three, why);
    graph_list_free(&three);
    graph_release(items[2].graph);
    builder_free(&builder);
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
    bool compared = self && read_explain(self, &explain, why) && query_one(self, "a", &a, why) &&
                    query_one(self, "b", &b, why) && compare(self, &a, &b, explain, &out, why);
    write_end_object(&out);
    compared = compared && reply_json(request, 200, &out, why);
    buffer_free(&out.text);
    graph_list_free(&a);
    graph_list_free(&b);
    query_close(self);
    return compared;
}
