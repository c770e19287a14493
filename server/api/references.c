#include "server/api/references.h"

#include "server/json/read.h"
#include "server/service/catalog.h"

static const struct {
    const char *name;
    bool is_list;
} KEYS[REFERENCE_KEY_COUNT] = {
    {"a"},
    {"b"},
    {"query"},
    {"queries", true},
    {"graphs", true},
    {"rows", true},
    {"columns", true},
    {"unlike", true},
};

typedef struct {
    references *result;
    const corpus_view *view;
    const import_options *options;
    work_context *context;
    import_reader *reader; /* made for the first graph that is written out */
} following;

static const graph *read_written_out(following *self, const json_t *reference, failure *why) {
    if (!self->reader) self->reader = import_reader_new(self->options, self->context, why);
    return self->reader ? import_reader_read(self->reader, reference, why) : NULL;
}

static const graph *find_stored(const corpus_view *view, const json_t *reference, failure *why) {
    char scratch[NUMBER_TEXT_SIZE];
    const char *id = json_as_name(reference, scratch);
    place at;
    if (!view->corpus)
        read_mismatch(reference, "a graph written out, since this route has no corpus", why);
    else if (!id)
        read_mismatch(reference, "a stored graph's id, or a graph written out", why);
    else if (snapshot_find(view->state.graphs, id, &at) || failure_no_graph(why, view->corpus, id))
        return graph_retain(snapshot_graph(view->state.graphs, at));
    return NULL;
}

static bool follow(following *self, const json_t *reference, reference_list *list, failure *why) {
    bool written_out = json_is_object(reference) || json_is_array(reference);
    const graph *found = written_out ? read_written_out(self, reference, why)
                                     : find_stored(self->view, reference, why);
    if (!found) return false;
    list->graphs[list->count++] = found;
    list->stored_count += !written_out;
    graph_totals_add(&self->result->totals, found);
    return true;
}

static bool follow_all(following *self, const json_t *given, bool is_list, reference_list *list,
                       failure *why) {
    list->is_list = is_list;
    if (is_list && !json_is_array(given))
        return read_mismatch(given, "a list of ids or graphs", why);
    list->graphs = ALLOCATE(const graph *, is_list ? json_array_size(given) : 1);
    if (!list->graphs) return failure_no_memory(why);
    if (!is_list) return follow(self, given, list, why);
    for (size_t i = 0; i < json_array_size(given); i++) {
        if (!context_continue(self->context, why)) return false;
        if (!follow(self, json_array_get(given, i), list, why)) return failure_under_index(why, i);
    }
    return true;
}

bool references_read(references *self, const json_t *body, const corpus_view *view,
                     const import_options *reading, bool names_attributes, work_context *context,
                     failure *why) {
    following work = {self, view, reading, context};
    bool read = true;
    for (size_t k = 0; read && k < REFERENCE_KEY_COUNT; k++) {
        const json_t *given = read_member(body, KEYS[k].name);
        read = !given || follow_all(&work, given, KEYS[k].is_list, &self->lists[k], why) ||
               failure_under_key(why, KEYS[k].name);
    }
    if (read && work.reader && !import_reader_finish(work.reader, &self->warnings, why)) {
        read = !names_attributes && why->kind == FAILURE_INVALID;
        if (read) write_string(&self->warnings, why->detail);
    }
    import_reader_free(work.reader);
    return read && (!self->warnings.text.failed || failure_no_memory(why));
}

reference_list *references_under(references *self, const char *key) {
    size_t k = 0;
    while (strcmp(KEYS[k].name, key) != 0) k++;
    return &self->lists[k];
}

void reference_list_free(reference_list *self) {
    for (size_t i = 0; i < self->count; i++) graph_release(self->graphs[i]);
    free(self->graphs);
    *self = (reference_list){0};
}

void references_free(references *self) {
    for (size_t k = 0; k < REFERENCE_KEY_COUNT; k++) reference_list_free(&self->lists[k]);
    buffer_free(&self->warnings.text);
}
