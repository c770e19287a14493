#include "server/service/writes.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/names.h"
#include "server/service/cache.h"
#include "server/service/catalog.h"
#include "server/service/write_back.h"
#include "store/corpora.h"
#include "store/features.h"

typedef struct {
    service *owner;
    const char *name;
    const corpus_edit *edit;
    edit_outcome *outcome;

    /* Made before the turn, since it is most of the work. */
    feature_key key;
    graph_list relabeled; /* those of the edit's graphs that the default kernel takes, in order */

    corpus *subject;
    corpus_state next;
    uint64_t first_new_sequence;
    graph_change *changes;
    size_t change_count;
} writing;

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
    self->subject = catalog_find(self->owner->catalog, self->name);
    if (self->subject) return true;
    if (self->edit->removed_id) return failure_no_corpus(why, self->name);
    self->outcome->created = true;
    return ((self->subject = corpus_new(self->name)) || failure_no_memory(why)) &&
           catalog_make_room(self->owner->catalog, why);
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
        ++*(replaces ? &self->outcome->replaced : &self->outcome->inserted);
    }
    if (!name_new_graphs(self, why)) return false;
    if (edit->removed_id) {
        if (!snapshot_find(old, edit->removed_id, &at))
            return failure_no_graph(why, self->subject, edit->removed_id);
        self->changes[self->change_count++] = (graph_change){snapshot_sequence(old, at)};
    }
    if (self->change_count > self->outcome->inserted)
        qsort(self->changes, self->change_count, sizeof *self->changes, by_sequence);
    return true;
}

static bool build_next(writing *self, failure *why) {
    corpus_state *next = &self->next;
    *next = corpus_state_copy(&self->subject->state);
    next->revision++;
    self->first_new_sequence = next->next_sequence;
    if (self->edit->kernel) corpus_state_set_kernel(next, self->edit->kernel);
    if (self->edit->reading) next->reading = *self->edit->reading;
    if (!list_changes(self, why)) return false;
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
    corpus_row row = {0, self->name, buffer_span(&settings.text), self->next.revision,
                      self->next.next_sequence};
    bool stored = settings.text.failed ? failure_no_memory(why)
                                       : store_put_corpus(self->owner->store, &row, why);
    buffer_free(&settings.text);
    if (self->outcome->created) self->subject->id = row.id;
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

static bool write_in_turn(writing *self, work_context *context, failure *why) {
    store *target = self->owner->store;
    if (!find_or_create(self, why) || !build_next(self, why) || !store_settings(self, why))
        return false;
    feature_key old_key = kernel_feature_key(&self->subject->state.kernel);
    bool new_kind = !feature_keys_equal(&old_key, &self->key);
    if ((new_kind && !store_delete_feature_set(target, self->subject->id, &old_key, why)) ||
        !store_changes(self, context, why) || !store_commit(target, why))
        return false;

    self->outcome->revision = self->next.revision;
    corpus_publish(self->subject, &self->next);
    if (new_kind) cache_forget(self->subject, &old_key);
    if (self->outcome->created) catalog_add(self->owner->catalog, self->subject);
    return true;
}

bool corpus_write(service *owner, const char *name, const corpus_edit *edit, edit_outcome *outcome,
                  work_context *context, failure *why) {
    *outcome = (edit_outcome){0};
    writing self = {owner, name, edit, outcome};
    bool written = relabel(&self, context, why) && store_begin(owner->store, why);
    if (written) {
        written = write_in_turn(&self, context, why);
        store_end(owner->store);
        write_back_wake(owner->write_back);
    }
    free(self.changes);
    corpus_state_release(&self.next);
    corpus_release(self.subject);
    graph_list_free(&self.relabeled);
    return written;
}

bool corpus_delete(service *owner, const char *name, failure *why) {
    if (!store_begin(owner->store, why)) return false;
    corpus *subject = catalog_find(owner->catalog, name);
    bool deleted = subject && store_delete_corpus(owner->store, subject->id, why) &&
                   store_commit(owner->store, why);
    if (!subject) failure_no_corpus(why, name);
    if (deleted) {
        subject->deleted = true;
        catalog_remove(owner->catalog, subject);
    }
    store_end(owner->store);
    write_back_wake(owner->write_back);
    corpus_release(subject);
    return deleted;
}
