#include "server/service/corpus.h"

#include <stdio.h>

#include "core/base/hash.h"
#include "core/kernels/automatic.h"
#include "server/json/kernel.h"
#include "server/json/parse.h"

corpus *corpus_new(const char *name) {
    corpus *self = calloc(1, sizeof *self + strlen(name) + 1);
    if (!self) return NULL;
    atomic_init(&self->references, 1);
    atomic_init(&self->view_count, 1);
    pthread_mutex_init(&self->lock, NULL);
    memcpy(self->name, name, strlen(name) + 1);
    kernel_spec first = spec_defaults(automatic_kernel(&(graph_totals){0}, &(kernel_limits){0}));
    corpus_state_set_kernel(&self->state, &first);
    self->state.automatic = true;
    if ((self->state.graphs = snapshot_apply(NULL, NULL, 0))) return self;
    corpus_release(self);
    return NULL;
}

corpus *corpus_retain(corpus *self) {
    refcount_retain(&self->references);
    return self;
}

void corpus_release(corpus *self) {
    if (!self || !refcount_release(&self->references)) return;
    corpus_state_release(&self->state);
    for (size_t i = 0; i < BUFFER_COUNT(&self->fits, corpus_fit); i++)
        spec_release(&BUFFER_ITEMS(&self->fits, corpus_fit)[i].spec);
    buffer_free(&self->fits);
    buffer_free(&self->last_writes);
    blob_release(self->summary);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

corpus_state corpus_state_copy(const corpus_state *state) {
    snapshot_retain(state->graphs);
    spec_copy(&state->kernel); /* for its references */
    return *state;
}

void corpus_state_release(corpus_state *state) {
    snapshot_release(state->graphs);
    spec_release(&state->kernel);
    state->graphs = NULL;
}

void corpus_state_set_kernel(corpus_state *state, const kernel_spec *spec) {
    kernel_spec copy = spec_copy(spec);
    spec_release(&state->kernel);
    state->kernel = copy;
    state->default_key = spec_feature_key(&copy);
}

corpus_view corpus_look(corpus *self) {
    refcount_retain(&self->view_count);
    pthread_mutex_lock(&self->lock);
    corpus_view view = {corpus_retain(self), corpus_state_copy(&self->state)};
    pthread_mutex_unlock(&self->lock);
    return view;
}

corpus_view corpus_view_copy(const corpus_view *view) {
    refcount_retain(&view->corpus->view_count);
    return (corpus_view){corpus_retain(view->corpus), corpus_state_copy(&view->state)};
}

static void count_view_out(corpus *self) {
    if (!refcount_release(&self->view_count)) return;
    void (*notify)(void *, int64_t) = atomic_exchange(&self->on_last_view, NULL);
    if (notify) notify(self->closure, self->id);
}

void corpus_retire(corpus *self, void (*on_last_view)(void *closure, int64_t id), void *closure) {
    self->deleted = true;
    self->closure = closure;
    self->on_last_view = on_last_view;
    count_view_out(self);
}

void corpus_view_release(corpus_view *view) {
    if (view->corpus) count_view_out(view->corpus);
    corpus_state_release(&view->state);
    corpus_release(view->corpus);
    view->corpus = NULL;
}

etag corpus_etag(const corpus_state *state) { return etag_of(state->tag); }

etag corpus_graph_etag(const corpus *self, const graph *whole) {
    return etag_of(hash_mix(self->incarnation ^ graph_hash(whole)));
}

void corpus_publish(corpus *self, corpus_state *next) {
    pthread_mutex_lock(&self->lock);
    corpus_state previous = self->state;
    self->state = *next;
    pthread_mutex_unlock(&self->lock);
    *next = previous;
}

feature_key corpus_default_key(corpus *self) {
    pthread_mutex_lock(&self->lock);
    feature_key key = self->state.default_key;
    pthread_mutex_unlock(&self->lock);
    return key;
}

void reading_options_write(json_writer *out, const reading_options *reading) {
    if (*reading->node_label) write_string_member(out, "node_label", reading->node_label);
    if (*reading->edge_label) write_string_member(out, "edge_label", reading->edge_label);
    if (*reading->node_attributes)
        write_string_member(out, "node_attributes", reading->node_attributes);
    if (*reading->edge_weight) write_string_member(out, "edge_weight", reading->edge_weight);
    if (reading->ignore_direction) write_string_member(out, "direction", "ignore");
    if (reading->refuse_direction) write_string_member(out, "direction", "refuse");
}

void corpus_write_settings(json_writer *out, const corpus_state *state) {
    write_key(out, "kernel");
    write_kernel(out, &state->kernel, CALIBRATIONS_WHOLE);
    write_boolean_member(out, "automatic", state->automatic);
    reading_options_write(out, &state->reading);
}

static void copy_option(char option[static MAX_OPTION_BYTES], const json_t *given) {
    snprintf(option, MAX_OPTION_BYTES, "%s", given ? json_string_value(given) : "");
}

/* Gives the whole object, to release. */
static json_t *parse_options(span text, reading_options *reading, failure *why) {
    json_t *settings = parse_json(text, &(work_context){0}, &(size_t){0}, why);
    if (!settings) return NULL;
    copy_option(reading->node_label, json_object_get(settings, "node_label"));
    copy_option(reading->edge_label, json_object_get(settings, "edge_label"));
    copy_option(reading->node_attributes, json_object_get(settings, "node_attributes"));
    copy_option(reading->edge_weight, json_object_get(settings, "edge_weight"));
    const char *direction = json_string_value(json_object_get(settings, "direction"));
    reading->ignore_direction = direction && !strcmp(direction, "ignore");
    reading->refuse_direction = direction && !strcmp(direction, "refuse");
    return settings;
}

bool reading_options_read(span text, reading_options *reading, failure *why) {
    json_t *settings = parse_options(text, reading, why);
    bool read = settings;
    json_decref(settings);
    return read;
}

bool corpus_read_settings(span text, corpus_state *state, failure *why) {
    json_t *settings = parse_options(text, &state->reading, why);
    kernel_spec stored = {0};
    bool read = settings && read_kernel(json_object_get(settings, "kernel"), false, &stored, why);
    if (read) corpus_state_set_kernel(state, &stored);
    state->automatic = json_is_true(json_object_get(settings, "automatic"));
    spec_release(&stored);
    json_decref(settings);
    return read;
}
