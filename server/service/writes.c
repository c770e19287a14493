#include "server/service/writes.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/names.h"
#include "server/service/cache.h"
#include "server/service/calibrations.h"
#include "server/service/catalog.h"
#include "server/service/write_back.h"
#include "store/corpora.h"
#include "store/features.h"

typedef struct {
    service *owner;
    const char *name;
    const corpus_edit *edit;
    edit_outcome outcome;

    /* Made before the write lock is taken, since it is most of the work. */
    feature_key key;
    graph_list relabeled; /* those of the edit's graphs that the default kernel takes, in order */

    corpus *subject;
    corpus_state next;
    uint64_t first_new_sequence;
    graph_change *changes;
    size_t change_count;
} writing;

/* What a write holds for each graph: its places in the list of changes, the new segments and the
 * map of ids. */
enum { BYTES_A_CHANGE = 96, MOST_AUTOMATIC_ID_BYTES = 32 };

/* Before the write lock is taken, since a claim may wait. */
static bool claim_copies(const corpus_edit *edit, work_context *context, failure *why) {
    size_t bytes = edit->graph_count * BYTES_A_CHANGE;
    for (size_t i = 0; i < edit->graph_count; i++)
        if (!*graph_id(edit->graphs[i]))
            bytes += sizeof(graph) + edit->graphs[i]->size + MOST_AUTOMATIC_ID_BYTES;
    return context_reserve(context, bytes, why);
}

static bool relabel(writing *self, work_context *context, failure *why) {
    const corpus_edit *edit = self->edit;
    corpus *existing = edit->kernel ? NULL : catalog_find(self->owner->catalog, self->name);
    corpus_view view = existing ? corpus_look(existing) : (corpus_view){0};
    kernel_spec spec = edit->kernel ? *edit->kernel
                       : existing   ? view.state.kernel
                                    : kernel_defaults(KERNELS[0]);
    spec.standardizer = NULL;
    corpus_view_release(&view);
    corpus_release(existing);
    self->key = kernel_feature_key(&spec);

    graph_entry *items = ALLOCATE(graph_entry, edit->graph_count);
    if (!items) return failure_no_memory(why);
    size_t count = 0;
    for (size_t i = 0; i < edit->graph_count; i++)
        if (kernel_admits(&spec, edit->graphs[i], self->owner->config->max_assignment_vertices,
                          why))
            items[count++] = (graph_entry){edit->graphs[i], NULL};
    bool made = graph_list_of_items(&spec, items, count, &self->relabeled, context, why);
    if (made) self->owner->cache.relabeled += count;
    free(items);
    return made;
}

static bool find_or_create(writing *self, failure *why) {
    if (self->edit->base && self->edit->base->deleted)
        return failure_set(why, FAILURE_CONFLICT, "corpus_deleted",
                           "The corpus \"%s\" was deleted while this request was under way, so "
                           "nothing was stored.",
                           self->name);
    self->subject = catalog_find(self->owner->catalog, self->name);
    if (self->subject) return true;
    if (self->edit->removes_target) return failure_no_corpus(why, self->name);
    self->outcome.created = true;
    if (!(self->subject = corpus_new(self->name))) return failure_no_memory(why);
    self->subject->incarnation = store_random();
    return catalog_make_room(self->owner->catalog, why);
}

static const graph *find_graph(const corpus_state *state, const char *id) {
    place at;
    return snapshot_find(state->graphs, id, &at) ? snapshot_graph(state->graphs, at) : NULL;
}

static etag target_etag(const writing *self, const corpus_state *state) {
    if (!self->edit->target_id) return state->revision ? corpus_etag(state) : (etag){""};
    const graph *target = find_graph(state, self->edit->target_id);
    return target ? corpus_graph_etag(self->subject, target) : (etag){""};
}

/* A 404 comes before a 412 (RFC 9110, 13.2.1). */
static bool check_target(writing *self, failure *why) {
    const corpus_edit *edit = self->edit;
    const corpus_state *now = &self->subject->state;
    if (edit->removes_target && !(self->outcome.removed = find_graph(now, edit->target_id)))
        return failure_no_graph(why, self->subject, edit->target_id);
    return preconditions_check(&edit->conditions, target_etag(self, now), NULL, why);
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
    if (!edit->sets_direction && used->ignore_direction != options->ignore_direction)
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
    if (!(self->changes = ALLOCATE(graph_change, edit->graph_count + 1)))
        return failure_no_memory(why);
    /* If the default kernel changed meanwhile, its features are made at first use instead. */
    feature_key key = kernel_feature_key(&self->next.kernel);
    size_t usable = feature_keys_equal(&key, &self->key) ? self->relabeled.count : 0, used = 0;
    self->key = key;

    place at;
    for (size_t i = 0; i < edit->graph_count; i++) {
        const graph *added = edit->graphs[i];
        graph_entry item = used < usable ? graph_list_at(&self->relabeled, used) : (graph_entry){0};
        bool replaces = snapshot_find(old, graph_id(added), &at);
        self->changes[self->change_count++] =
            (graph_change){replaces ? snapshot_sequence(old, at) : self->next.next_sequence++,
                           added, item.graph == added ? item.features : NULL};
        used += item.graph == added;
        ++*(replaces ? &self->outcome.replaced : &self->outcome.inserted);
    }
    if (!name_new_graphs(self, why)) return false;
    if (edit->removes_target && snapshot_find(old, edit->target_id, &at))
        self->changes[self->change_count++] = (graph_change){snapshot_sequence(old, at)};
    if (self->change_count > self->outcome.inserted)
        qsort(self->changes, self->change_count, sizeof *self->changes, by_sequence);
    return true;
}

static bool build_next(writing *self, failure *why) {
    corpus_state *next = &self->next;
    *next = corpus_state_copy(&self->subject->state);
    next->revision++;
    next->tag = store_random();
    self->first_new_sequence = next->next_sequence;
    if (self->edit->kernel) corpus_state_set_kernel(next, self->edit->kernel);
    if (self->edit->fits_default) kernel_make_automatic(&next->kernel);
    if (self->edit->reading && !apply_reading(self->edit->reading, &next->reading, why))
        return false;
    if (!list_changes(self, why)) return false;
    if (self->change_count) next->graphs_revision = next->revision;
    const snapshot *old = next->graphs;
    next->graphs = snapshot_apply(old, self->changes, self->change_count, &self->key);
    snapshot_release(old);
    return next->graphs || failure_no_memory(why);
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
                      self->next.tag};
    bool stored = settings.text.failed ? failure_no_memory(why)
                                       : store_put_corpus(self->owner->store, &row, why);
    buffer_free(&settings.text);
    if (self->outcome.created) self->subject->id = row.id;
    return stored;
}

static bool store_changes(writing *self, work_context *context, failure *why) {
    store *target = self->owner->store;
    int64_t id = self->subject->id, set;
    if (!store_put_feature_set(target, id, &(feature_set_row){self->key}, &set, why)) return false;
    for (size_t done = 0; done < self->change_count; done += BLOCK_CAPACITY) {
        const graph_change *run = self->changes + done;
        size_t count = MIN(self->change_count - done, BLOCK_CAPACITY);
        if (!context_continue(context, why) ||
            !store_change_graphs(target, id, run, count, self->first_new_sequence, why) ||
            !store_put_features(target, set, &self->key, run, count, why))
            return false;
    }
    return true;
}

/* A new default kernel's calibration is stored too, so that its id outlasts that kernel. */
static bool store_calibration(const writing *self, failure *why) {
    const corpus_edit *edit = self->edit;
    if (edit->fit) return calibrations_store(self->owner, self->subject, edit->fit, why);
    if (!edit->kernel || !edit->kernel->standardizer) return true;
    corpus_fit fit = fit_holding(edit->kernel);
    return calibrations_store(self->owner, self->subject, &fit, why);
}

static bool prepare_reply(writing *self, failure *why) {
    self->outcome.after = (corpus_view){self->subject, self->next};
    self->outcome.tag = target_etag(self, &self->next);
    return self->edit->prepare_reply(self->edit->closure, &self->outcome, why);
}

static bool write_locked(writing *self, work_context *context, failure *why) {
    store *target = self->owner->store;
    if (!find_or_create(self, why) || !check_target(self, why) || !check_order(self, why) ||
        !build_next(self, why) || !store_settings(self, why))
        return false;
    feature_key old_key = kernel_feature_key(&self->subject->state.kernel);
    bool new_kind = !feature_keys_equal(&old_key, &self->key);
    if ((new_kind && !store_delete_feature_set(target, self->subject->id, &old_key, why)) ||
        !store_changes(self, context, why) || !store_calibration(self, why) ||
        !prepare_reply(self, why) || !store_commit(target, why))
        return false;

    if (self->edit->fit) calibrations_publish(self->subject, self->edit->fit);
    corpus_publish(self->subject, &self->next);
    record_order(self); /* after publishing: whoever read the old state has an older ticket */
    if (new_kind) cache_forget(self->subject, &old_key);
    if (self->outcome.created) catalog_add(self->owner->catalog, self->subject);
    return true;
}

bool corpus_write(service *owner, const char *name, const corpus_edit *edit, work_context *context,
                  failure *why) {
    writing self = {owner, name, edit};
    bool written = claim_copies(edit, context, why) && relabel(&self, context, why) &&
                   store_begin(owner->store, why);
    if (written) {
        written = write_locked(&self, context, why);
        store_end(owner->store);
        write_back_wake(owner->write_back);
    }
    free(self.changes);
    corpus_state_release(&self.next);
    corpus_release(self.subject);
    graph_list_free(&self.relabeled);
    return written;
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
        subject->deleted = true;
        catalog_remove(owner->catalog, subject);
    }
    store_end(owner->store);
    write_back_wake(owner->write_back);
    corpus_release(subject);
    if (deleted) store_reclaim(owner->store, context);
    return deleted;
}
