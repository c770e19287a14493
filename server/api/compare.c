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

static bool score_pair(query *self, const tile *pair, score_range *proved, failure *why) {
    const kernel_spec *spec = &self->kernel.spec;
    const kernel_operations *operations = operations_of(spec);
    if (operations->bracket)
        return operations->bracket(spec, slice_features(pair->rows, 0),
                                   slice_features(pair->columns, 0), proved, self->context, why);
    tile_scores out = {&proved->best.value, &proved->best.distance};
    if (!operations->score(spec, pair, &out, self->context, why)) return false;
    proved->worst = proved->best;
    return true;
}

/* Where time ran out, no number stands in the place of the exact one. */
static void write_score(json_writer *out, const kernel_spec *spec, score_range proved) {
    bool exact = proved.best.distance == proved.worst.distance;
    if (operations_of(spec)->bracket) write_boolean_member(out, "exact", exact);
    if (exact) {
        write_number_member(out, "value", proved.best.value);
        write_number_member(out, "distance", proved.best.distance);
        return;
    }
    write_key(out, "value");
    write_null(out);
    write_key(out, "distance");
    write_null(out);
    write_begin_object_member(out, "bounds");
    write_number_member(out, "lower", proved.best.distance);
    write_number_member(out, "upper", proved.worst.distance);
    write_end_object(out);
}

static bool explain_pair(query *self, const graph_list *a, const graph_list *b, score_range *proved,
                         json_writer *out, failure *why) {
    const graph *left = graph_list_whole_graph(a, 0, self->context, why);
    const graph *right = left ? graph_list_whole_graph(b, 0, self->context, why) : NULL;
    bool written = right && write_explanation(out, &self->kernel.spec, left, right, proved,
                                              self->context, why);
    graph_release(left);
    graph_release(right);
    return written;
}

static bool compare(query *self, const graph_list *a, const graph_list *b, bool explain,
                    json_writer *out, failure *why) {
    const kernel_spec *spec = &self->kernel.spec;
    graph_entry left = graph_list_at(a, 0), right = graph_list_at(b, 0);
    tile pair = {graph_list_slice(a, 0, 1), graph_list_slice(b, 0, 1)};
    score_range proved;
    /* Where time is limited, the pair is solved only once. */
    bool explaining_scores = explain && operations_of(spec)->bracket;
    if (!resolve_for_pair(self, left, right, why) ||
        (!explaining_scores && !score_pair(self, &pair, &proved, why)))
        return false;
    context_count_pairs(self->context, 1, 0);
    query_begin_reply(self, out);
    if (explain && !explain_pair(self, a, b, explaining_scores ? &proved : NULL, out, why))
        return false;
    write_score(out, spec, proved);
    return true;
}

static bool explains(const kernel *other) { return other->operations->explain; }

static bool read_explain(const query *self, bool *explain, failure *why) {
    return read_boolean(self->body, "explain", explain, why) &&
           (!*explain || explains(self->kernel.spec.kernel) ||
            query_lacks(self, "explanations", explains, "no_explanation", why));
}

bool post_compare(http_request *request, failure *why) {
    query *self = query_open(request, WORDS("a", "b", "kernel", "explain", "time_limit"), why);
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
