#include "server/service/writes.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/names.h"
#include "core/interface/fit.h"
#include "core/kernels/automatic.h"
#include "server/service/calibrations.h"
#include "server/service/catalog.h"
#include "server/service/paging.h"
#include "server/service/write_features.h"
#include "store/corpora.h"

typedef struct {
    service *owner;
    const char *name;
    const corpus_edit *edit;
    work_context *context;
    write_features features;
    edit_outcome outcome;

    corpus *subject;
    corpus_view now;
    const graph *target; /* whole, as it is now */
    corpus_state next;
    graph_change *changes;
    size_t change_count;
    uint64_t *sequences; /* of the edit's graphs, in its order */
} writing;

enum { MOST_AUTOMATIC_ID_BYTES = 32 };

/* Before the write lock is taken, since a claim may wait. */
static bool claim_copies(const corpus_edit *edit, work_context *context, failure *why) {
    size_t bytes = edit->graph_count * BYTES_A_CHANGE;
    for (size_t i = 0; i < edit->graph_count; i++) {
        const graph *added = edit->graphs[i];
        bytes += sizeof(graph) + graph_description_size(added); /* its stub */
        if (!*graph_id(added)) bytes += sizeof(graph) + added->size + MOST_AUTOMATIC_ID_BYTES;
    }
    return context_reserve(context, bytes, why);
}

/* The default kernel after this write, unless another write comes first. */
static kernel_spec expected_kernel(service *owner, const char *name, const corpus_edit *edit) {
    if (edit->kernel && edit->kernel->kernel) return spec_copy(edit->kernel);
    corpus_view view = {0};
    bool exists = catalog_look(owner->catalog, name, &view, &(failure){0});
    graph_totals after = exists ? view.state.graphs->totals : (graph_totals){0};
    for (size_t i = 0; i < edit->graph_count; i++) graph_totals_add(&after, edit->graphs[i]);
    kernel_spec spec = exists && !view.state.automatic && !edit->kernel
                           ? spec_copy(&view.state.kernel)
                           : spec_defaults(automatic_kernel(&after, &owner->kernel_limits));
    corpus_view_release(&view);
    return spec;
}

static bool find_or_create(writing *self, failure *why) {
    if (self->edit->base && self->edit->base->deleted)
        return failure_set(why, FAILURE_CONFLICT, "corpus_deleted",
                           "The corpus \"%s\" was deleted while this request was under way, so "
                           "nothing was stored.",
                           self->name);
    self->subject = catalog_find(self->owner->catalog, self->name);
    if (self->subject) return true;
    if (self->edit->removes_target || self->edit->revise) return failure_no_corpus(why, self->name);
    self->outcome.created = true;
    if (!(self->subject = corpus_new(self->name))) return failure_no_memory(why);
    self->subject->incarnation = store_random();
    return catalog_make_room(self->owner->catalog, why);
}

static etag target_etag(const writing *self, const corpus_state *state, const graph *target) {
    if (!self->edit->target_id) return state->revision ? corpus_etag(state) : (etag){""};
    return target ? corpus_graph_etag(self->subject, target) : (etag){""};
}

/* A 404 comes before a 412 (RFC 9110, 13.2.1). */
static bool check_target(writing *self, failure *why) {
    const corpus_edit *edit = self->edit;
    self->now = corpus_look(self->subject);
    const corpus_state *now = &self->now.state;
    place at;
    if (edit->target_id && snapshot_find(now->graphs, edit->target_id, &at) &&
        !(self->target = paging_read_graph(self->owner, &self->now, snapshot_graph(now->graphs, at),
                                           self->context, why)))
        return false;
    if (edit->target_id && !self->target && (edit->removes_target || edit->revise))
        return failure_no_graph(why, self->subject, edit->target_id);
    return preconditions_check(&edit->conditions, target_etag(self, now, self->target), NULL, why);
}

static bool check_order(const writing *self, failure *why) {
    const corpus_edit *edit = self->edit;
    if (edit->kernel && !ordering_check(self->subject, DEFAULT_KERNEL_PART, TICKET_NOW, why))
        return false;
    if (!edit->fit) return true;
    fit_key key = fit_key_of(&edit->fit->spec);
    return (!edit->fits_default ||
            ordering_check(self->subject, DEFAULT_KERNEL_PART, edit->arrival, why)) &&
           ordering_check(self->subject, (corpus_part){"calibration of", key.text}, edit->arrival,
                          why);
}

static void record_order(const writing *self) {
    const corpus_edit *edit = self->edit;
    if (edit->kernel) ordering_record(self->owner, self->subject, DEFAULT_KERNEL_PART, TICKET_NOW);
    if (!edit->fit) return;
    fit_key key = fit_key_of(&edit->fit->spec);
    ordering_record(self->owner, self->subject, (corpus_part){"calibration of", key.text},
                    edit->arrival);
}

static bool apply_reading(const reading_edit *edit, reading_options *options, failure *why) {
    const reading_options *used = &edit->used;
    const char *changed = NULL;
    if (!edit->sets_node_label && strcmp(used->node_label, options->node_label) != 0)
        changed = "node_label";
    if (!edit->sets_edge_label && strcmp(used->edge_label, options->edge_label) != 0)
        changed = "edge_label";
    if (!edit->sets_node_attributes && strcmp(used->node_attributes, options->node_attributes) != 0)
        changed = "node_attributes";
    if (!edit->sets_edge_weight && strcmp(used->edge_weight, options->edge_weight) != 0)
        changed = "edge_weight";
    if (!edit->sets_direction && (used->ignore_direction != options->ignore_direction ||
                                  used->refuse_direction != options->refuse_direction))
        changed = "direction";
    if (changed)
        return failure_set(why, FAILURE_CONFLICT, "settings_changed",
                           "Another request changed the corpus's %s while these graphs were being "
                           "read, so nothing was stored. Send them again.",
                           changed);
    *options = *used;
    return true;
}

/* Not a bare number, which a later upload with ids of its own would be likely to overwrite. */
static const graph *named_copy(const writing *self, const graph *nameless, uint64_t sequence,
                               const names *given_ids) {
    char id[64];
    int length = snprintf(id, sizeof id, "auto-%" PRIu64, sequence + 1);
    for (unsigned attempt = 2; snapshot_find(self->next.graphs, id, &(place){0}) ||
                               names_find(given_ids, id) != NAMES_ABSENT;
         attempt++)
        snprintf(id + length, sizeof id - length, "-%u", attempt);
    return graph_with_id(nameless, id);
}

static bool name_new_graphs(writing *self, failure *why) {
    const corpus_edit *edit = self->edit;
    names given_ids = {0};
    for (size_t i = 0; i < edit->graph_count; i++)
        if (!strncmp(graph_id(edit->graphs[i]), "auto-", strlen("auto-")))
            names_add(&given_ids, graph_id(edit->graphs[i]));
    bool named = !given_ids.failed;
    for (size_t i = 0; named && i < edit->graph_count; i++) {
        graph_change *change = &self->changes[i];
        if (*graph_id(change->graph)) continue;
        const graph *copy = named_copy(self, change->graph, change->sequence, &given_ids);
        if (!(named = copy)) break;
        graph_release(change->graph);
        change->graph = edit->graphs[i] = copy;
    }
    names_free(&given_ids);
    return named || failure_no_memory(why);
}

static int by_sequence(const void *a, const void *b) {
    return COMPARE(((const graph_change *)a)->sequence, ((const graph_change *)b)->sequence);
}

static bool list_changes(writing *self, failure *why) {
    const corpus_edit *edit = self->edit;
    const snapshot *old = self->next.graphs;
    self->changes = ALLOCATE(graph_change, edit->graph_count + 1);
    self->sequences = ALLOCATE(uint64_t, edit->graph_count);
    if (!self->changes || !self->sequences) return failure_no_memory(why);
    place at;
    for (size_t i = 0; i < edit->graph_count; i++) {
        const graph *added = edit->graphs[i];
        bool replaces = snapshot_find(old, graph_id(added), &at);
        self->sequences[i] = replaces ? snapshot_sequence(old, at) : self->next.next_sequence++;
        bool same = replaces && graph_same_structure(snapshot_graph(old, at), added);
        self->changes[self->change_count++] = (graph_change){self->sequences[i], added, same};
        self->next.changes += !same;
        ++*(replaces ? &self->outcome.replaced : &self->outcome.inserted);
    }
    self->next.changes += edit->removes_target;
    if (!name_new_graphs(self, why)) return false;
    if (edit->removes_target && snapshot_find(old, edit->target_id, &at))
        self->changes[self->change_count++] = (graph_change){snapshot_sequence(old, at)};
    if (self->change_count > self->outcome.inserted)
        qsort(self->changes, self->change_count, sizeof *self->changes, by_sequence);
    return true;
}

static bool list_revisions(writing *self, failure *why) {
    const corpus_edit *edit = self->edit;
    if (!edit->revise(edit->closure, &self->now, &self->changes, &self->change_count, why))
        return false;
    for (size_t i = 0; i < self->change_count; i++)
        self->next.changes += !self->changes[i].keeps_structure;
    return true;
}

static void choose_default_kernel(writing *self) {
    corpus_state *next = &self->next;
    const kernel_spec *given = self->edit->kernel;
    if (given) next->automatic = !given->kernel;
    kernel_spec automatic =
        spec_defaults(automatic_kernel(&next->graphs->totals, &self->owner->kernel_limits));
    if (next->automatic || given)
        corpus_state_set_kernel(next, next->automatic ? &automatic : given);
}

static bool build_next(writing *self, failure *why) {
    corpus_state *next = &self->next;
    *next = corpus_state_copy(&self->subject->state);
    next->revision++;
    next->tag = store_random();
    if (self->edit->fits_default &&
        !(spec_reopen(&next->kernel, TYPE_SCALE) && spec_reopen(&next->kernel, TYPE_CALIBRATION)))
        return failure_no_memory(why);
    if (self->edit->reading && !apply_reading(self->edit->reading, &next->reading, why))
        return false;
    if (!(self->edit->revise ? list_revisions : list_changes)(self, why)) return false;
    if (self->change_count) next->graphs_revision = next->revision;
    const snapshot *old = next->graphs;
    next->graphs = snapshot_apply(old, self->changes, self->change_count);
    snapshot_release(old);
    if (!next->graphs) return failure_no_memory(why);
    choose_default_kernel(self);
    return true;
}

static bool store_settings(writing *self, failure *why) {
    json_writer settings = {0};
    write_begin_object(&settings);
    corpus_write_settings(&settings, &self->next);
    write_end_object(&settings);
    corpus_row row = {0,
                      self->name,
                      buffer_span(&settings.text),
                      self->next.revision,
                      self->next.next_sequence,
                      self->subject->incarnation,
                      self->next.tag,
                      self->next.changes};
    bool stored = settings.text.failed ? failure_no_memory(why)
                                       : store_put_corpus(self->owner->store, &row, why);
    buffer_free(&settings.text);
    if (self->outcome.created) self->subject->id = row.id;
    return stored;
}

static bool store_graphs(const writing *self, failure *why) {
    for (size_t done = 0; done < self->change_count; done += BLOCK_CAPACITY)
        if (!context_continue(self->context, why) ||
            !store_change_graphs(self->owner->store, self->subject->id, self->changes + done,
                                 MIN(self->change_count - done, BLOCK_CAPACITY),
                                 self->now.state.next_sequence, why))
            return false;
    return true;
}

/* If the default kernel has changed meanwhile, its features are made at first use instead. */
static bool store_features(writing *self, failure *why) {
    feature_key made = spec_feature_key(&self->features.spec);
    return !feature_keys_equal(&made, &self->next.default_key) ||
           write_features_store(&self->features, self->subject->id, self->sequences, why);
}

/* A new default kernel's calibration is stored too, so that its id outlasts that kernel. */
static bool store_calibration(const writing *self, failure *why) {
    const corpus_edit *edit = self->edit;
    if (edit->fit) return calibrations_store(self->owner, self->subject, edit->fit, why);
    return !edit->kernel ||
           calibrations_keep_in_write(self->owner, self->subject, &self->next.kernel, why);
}

/* A write that has a target changes no other graph. */
static bool prepare_reply(writing *self, failure *why) {
    const graph *after =
        self->edit->target_id && self->change_count ? self->changes->graph : self->target;
    self->outcome.after = (corpus_view){self->subject, self->next};
    self->outcome.tag = target_etag(self, &self->next, after);
    self->outcome.target = after ? after : self->target;
    return self->edit->prepare_reply(self->edit->closure, &self->outcome, why);
}

static bool store_all(writing *self, bool with_features, failure *why) {
    return store_settings(self, why) && store_graphs(self, why) &&
           (!with_features || store_features(self, why)) && store_calibration(self, why) &&
           store_commit(self->owner->store, why);
}

/* The features may be what the disk has no room for. */
static bool store_with_or_without_features(writing *self, failure *why) {
    return store_all(self, true, why) ||
           (self->edit->graph_count && why->kind == FAILURE_DISK_FULL &&
            store_restart(self->owner->store, why) && store_all(self, false, why));
}

static bool commit(writing *self, failure *why) {
    bool committed = paging_supersede(self->owner, &self->now, self->changes, self->change_count,
                                      self->context, why) &&
                     store_with_or_without_features(self, why);
    if (!committed) paging_reinstate(&self->now, self->changes, self->change_count);
    return committed;
}

static void publish(writing *self) {
    service *owner = self->owner;
    corpus *subject = self->subject;
    if (self->edit->fit) calibrations_publish(subject, self->edit->fit);
    corpus_publish(subject, &self->next);
    record_order(self); /* after publishing: whoever read the old state has an older ticket */
    if (self->outcome.created) catalog_add(owner->catalog, subject);
    /* The write-back thread drops the old default's sets, measures what is left, and merges. */
    bool new_default =
        self->edit->kernel || self->edit->fit ||
        !feature_keys_equal(&subject->state.default_key, &self->now.state.default_key);
    bool shrank = self->change_count > self->outcome.inserted;
    write_queue_add(&owner->write_queue, new_default || shrank ? subject : NULL);
}

bool corpus_write(service *owner, const char *name, const corpus_edit *edit, work_context *context,
                  failure *why) {
    if (!claim_copies(edit, context, why)) return false;
    writing self = {owner, name, edit, context,
                    .features = {owner, expected_kernel(owner, name, edit), edit->graphs,
                                 edit->graph_count, context_part(context)}};
    write_features_begin(&self.features);
    bool written = context_continue(context, why) && store_begin(owner->store, why);
    if (written) {
        written = find_or_create(&self, why) && check_target(&self, why) &&
                  check_order(&self, why) && build_next(&self, why) && prepare_reply(&self, why) &&
                  commit(&self, why);
        if (written) publish(&self);
        store_end(owner->store);
    }
    for (size_t i = 0; edit->revise && i < self.change_count; i++)
        graph_release(self.changes[i].graph);
    free(self.changes);
    free(self.sequences);
    graph_release(self.target);
    corpus_state_release(&self.next);
    corpus_view_release(&self.now);
    corpus_release(self.subject);
    write_features_end(&self.features);
    return written;
}

static void allow_purge(void *closure, int64_t id) {
    service *owner = closure;
    store_release_corpus(owner->store, id);
    write_queue_add(&owner->write_queue, NULL);
}

bool corpus_delete(service *owner, const char *name, const preconditions *conditions,
                   work_context *context, failure *why) {
    if (!store_begin(owner->store, why)) return false;
    corpus *subject = catalog_find(owner->catalog, name);
    bool deleted =
        subject && preconditions_check(conditions, corpus_etag(&subject->state), NULL, why) &&
        store_delete_corpus(owner->store, subject->id, why) && store_commit(owner->store, why);
    if (!subject) failure_no_corpus(why, name);
    if (deleted) {
        catalog_remove(owner->catalog, subject);
        corpus_retire(subject, allow_purge, owner);
        eviction_forget(&owner->cached_sets, subject);
    }
    store_end(owner->store);
    corpus_release(subject);
    if (deleted) store_reclaim(owner->store, context);
    return deleted;
}
