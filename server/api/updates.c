/* Changes to stored graphs: a patch of one, and a patch or the deletion of many. They are worked
 * out under the write lock, so no other write can come between choosing a graph and changing it. */
#include "server/api/request.h"
#include "server/import/patch.h"
#include "server/json/filter.h"
#include "server/service/catalog.h"
#include "server/service/paging.h"
#include "server/service/writes.h"

typedef struct {
    http_request *request;
    work_context *context;
    json_t *body;
    bool deletes;

    /* One of these three chooses the graphs. */
    const char *target_id;
    const json_t *ids;
    parsed_filter filter;

    buffer changes; /* graph_change: at first the chosen graphs, each with a reference */
    size_t matched, changed;
    json_writer warnings;
} updating;

static bool make_room(updating *self, size_t count, failure *why) {
    return context_reserve(self->context, count * BYTES_A_CHANGE, why) &&
           (buffer_reserve(&self->changes, count * sizeof(graph_change)) || failure_no_memory(why));
}

static void choose(updating *self, const snapshot *graphs, place at) {
    BUFFER_PUSH(&self->changes, graph_change,
                {snapshot_sequence(graphs, at),
                 self->deletes ? NULL : graph_retain(snapshot_graph(graphs, at)), !self->deletes});
}

static bool choose_by_id(updating *self, const corpus_view *now, const char *id) {
    place at;
    bool found = snapshot_find(now->state.graphs, id, &at);
    if (found) choose(self, now->state.graphs, at);
    return found;
}

/* Puts the changes in corpus order, and drops those for an id that was listed before. */
static void sort_changes(buffer *list) {
    BUFFER_SORT(list, graph_change, compare_uint64);
    graph_change *changes = BUFFER_ITEMS(list, graph_change);
    size_t kept = 0;
    for (size_t i = 0; i < BUFFER_COUNT(list, graph_change); i++)
        if (kept && changes[kept - 1].sequence == changes[i].sequence)
            graph_release(changes[i].graph);
        else
            changes[kept++] = changes[i];
    list->size = kept * sizeof *changes;
}

/* A graph that is not there is as good as deleted, so a deletion can safely be sent twice. */
static bool choose_listed(updating *self, const corpus_view *now, failure *why) {
    if (!make_room(self, json_array_size(self->ids), why)) return false;
    size_t missing = 0;
    char scratch[NUMBER_TEXT_SIZE];
    const json_t *first_missing = NULL;
    for (size_t i = 0; i < json_array_size(self->ids); i++) {
        const json_t *given = json_array_get(self->ids, i);
        const char *id = json_as_name(given, scratch);
        if (!context_continue(self->context, why)) return false;
        if (choose_by_id(self, now, id)) continue;
        if (!self->deletes)
            return failure_no_graph(why, now->corpus, id) || failure_under_index(why, i) ||
                   failure_under_key(why, "ids");
        if (!missing++) first_missing = given;
    }
    if (missing)
        write_format(&self->warnings, "The corpus lacks %zu of the ids. The first is \"%.*s\".",
                     missing, SHORTENED(json_as_name(first_missing, scratch), 100));
    sort_changes(&self->changes);
    return true;
}

static bool choose_passing(updating *self, const snapshot *graphs, failure *why) {
    const filter *wanted = &self->filter.filter;
    if (!context_reserve(self->context, graphs->graph_count, why)) return false;
    bool *passing = ALLOCATE(bool, graphs->graph_count);
    bool chosen = (passing || failure_no_memory(why)) &&
                  filter_snapshot(wanted, graphs, passing, self->context, why);
    size_t count = 0;
    for (size_t i = 0; chosen && i < graphs->graph_count; i++) count += passing[i];
    if (chosen && count && self->deletes)
        chosen = check_filter_exclusions(wanted, graphs, self->context, why) ||
                 failure_under_key(why, "filter");
    chosen = chosen && make_room(self, count, why);
    for (place at = {0}; chosen && snapshot_holds(graphs, at); snapshot_advance(graphs, &at))
        if (passing[snapshot_position(graphs, at)]) choose(self, graphs, at);
    free(passing);
    return chosen && write_filter_warnings(&self->warnings, wanted, graphs, self->context, why);
}

static bool choose_graphs(updating *self, const corpus_view *now, failure *why) {
    if (self->target_id) return make_room(self, 1, why) && choose_by_id(self, now, self->target_id);
    return self->ids ? choose_listed(self, now, why) : choose_passing(self, now->state.graphs, why);
}

static size_t drop_unchanged(const snapshot *graphs, graph_change *changes, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (graph_equal(changes[i].graph,
                        snapshot_graph(graphs, snapshot_seek(graphs, changes[i].sequence))))
            graph_release(changes[i].graph);
        else
            changes[kept++] = changes[i];
    return kept;
}

static bool replace_stubs(const updating *self, const corpus_view *now, graph_change *changes,
                          size_t count, failure *why) {
    for (size_t done = 0, size; done < count; done += size) {
        const graph *whole[BLOCK_CAPACITY];
        size = MIN(count - done, BLOCK_CAPACITY);
        for (size_t i = 0; i < size; i++) whole[i] = changes[done + i].graph;
        if (!context_continue(self->context, why) ||
            !paging_read_graphs(request_service(self->request), now, whole, size, self->context,
                                why))
            return false;
        for (size_t i = 0; i < size; i++) {
            graph_release(changes[done + i].graph);
            changes[done + i].graph = whole[i];
        }
    }
    return true;
}

static bool revise(void *closure, const corpus_view *now, graph_change **changes, size_t *count,
                   failure *why) {
    updating *self = closure;
    bool chosen = choose_graphs(self, now, why);
    *changes = BUFFER_ITEMS(&self->changes, graph_change);
    *count = self->matched = BUFFER_COUNT(&self->changes, graph_change);
    if (!chosen || self->deletes) return chosen;
    size_t most_bytes = request_service(self->request)->config->max_graph_bytes;
    if (!replace_stubs(self, now, *changes, *count, why) ||
        !patch_graphs(self->body, *changes, *count, most_bytes, self->context, why))
        return false;
    *count = self->changed = drop_unchanged(now->state.graphs, *changes, *count);
    return true;
}

static bool reply_with_graph(void *closure, const edit_outcome *outcome, failure *why) {
    const updating *self = closure;
    json_writer out = {0};
    return write_graph(self->request, &out, outcome->target, why) &&
           reply_tagged(self->request, 200, outcome->tag, &out, why);
}

static bool reply_with_counts(void *closure, const edit_outcome *outcome, failure *why) {
    const updating *self = closure;
    json_writer out = {0};
    write_begin_object(&out);
    write_integer_member(&out, self->deletes ? "deleted" : "matched", (int64_t)self->matched);
    if (!self->deletes) write_integer_member(&out, "updated", (int64_t)self->changed);
    write_integer_member(&out, "revision", (int64_t)outcome->after.state.revision);
    write_begin_list_member(&out, "warnings");
    write_serialized(&out, buffer_span(&self->warnings.text));
    write_end_list(&out);
    write_end_object(&out);
    out.text.failed |= self->warnings.text.failed;
    return reply_tagged(self->request, 200, outcome->tag, &out, why);
}

static bool check_ids(const json_t *ids, failure *why) {
    if (!json_is_array(ids)) return read_mismatch(ids, "a list of ids", why);
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const json_t *id = json_array_get(ids, i);
        if (!json_is_string(id) && !json_is_number(id))
            return read_mismatch(id, "an id that is a string or a number", why) ||
                   failure_under_index(why, i);
    }
    return true;
}

static bool read_choice_of_graphs(updating *self, failure *why) {
    const json_t *given = read_member(self->body, "filter");
    self->ids = read_member(self->body, "ids");
    if (self->ids && given)
        return failure_set(why, FAILURE_INVALID, "conflicting_keys",
                           "Give \"ids\" or \"filter\", not both. A filter can test \"id\".");
    if (self->ids) return check_ids(self->ids, why) || failure_under_key(why, "ids");
    if (!read_filter(given, &self->filter, why)) return failure_under_key(why, "filter");
    return self->filter.filter.count ||
           failure_set(why, FAILURE_INVALID, "missing_key",
                       "Say which graphs, with \"ids\" or with a \"filter\" that has a condition. "
                       "The filter {\"id\": {\"exists\": true}} passes all of them.");
}

static bool check_has_patch(const json_t *body, failure *why) {
    return json_object_get(body, "class") || json_object_get(body, "meta") ||
           failure_set(why, FAILURE_INVALID, "missing_key",
                       "Say what to change, with \"class\" or \"meta\".");
}

static bool update(http_request *request, const char *const *known, bool deletes, failure *why) {
    const char *target_id = http_path_value(request, "id");
    updating self = {request, http_context(request), request_object(request, known, why), deletes,
                     target_id};
    corpus_edit edit = {.revise = revise,
                        .target_id = target_id,
                        .conditions = request_preconditions(request),
                        .prepare_reply = target_id ? reply_with_graph : reply_with_counts,
                        .closure = &self};
    bool written = self.body && patch_check(self.body, why) &&
                   (target_id || (read_choice_of_graphs(&self, why) &&
                                  (deletes || check_has_patch(self.body, why)))) &&
                   corpus_write(request_service(request), http_path_value(request, "corpus"), &edit,
                                self.context, why);
    parsed_filter_free(&self.filter);
    buffer_free(&self.warnings.text);
    json_decref(self.body);
    return written;
}

bool patch_graph(http_request *request, failure *why) {
    return update(request, WORDS("class", "meta"), false, why);
}

bool post_update(http_request *request, failure *why) {
    return update(request, WORDS("ids", "filter", "class", "meta"), false, why);
}

bool post_delete(http_request *request, failure *why) {
    return update(request, WORDS("ids", "filter"), true, why);
}
