#include "server/service/catalog.h"

#include "server/service/calibrations.h"
#include "store/corpora.h"
#include "store/features.h"

struct catalog {
    pthread_mutex_t lock;
    buffer corpora; /* corpus *, in order of name */
};

static corpus **corpora_of(const catalog *self) { return BUFFER_ITEMS(&self->corpora, corpus *); }
static size_t count_of(const catalog *self) { return BUFFER_COUNT(&self->corpora, corpus *); }

/* The position of the first name that is not below this one or, if `after`, is above it. */
static size_t seek(const catalog *self, const char *name, bool after) {
    size_t low = 0, high = count_of(self);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(corpora_of(self)[middle]->name, name) < after)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static corpus *retain_from(catalog *self, const char *name, bool after) {
    pthread_mutex_lock(&self->lock);
    size_t at = seek(self, name, after);
    corpus *found = at < count_of(self) ? corpus_retain(corpora_of(self)[at]) : NULL;
    pthread_mutex_unlock(&self->lock);
    return found;
}

corpus *catalog_find(catalog *self, const char *name) {
    corpus *found = retain_from(self, name, false);
    if (found && !strcmp(found->name, name)) return found;
    corpus_release(found);
    return NULL;
}

corpus *catalog_next(catalog *self, corpus *previous) {
    corpus *next = retain_from(self, previous ? previous->name : "", true);
    corpus_release(previous);
    return next;
}

bool catalog_look(catalog *self, const char *name, corpus_view *view, failure *why) {
    corpus *found = catalog_find(self, name);
    if (!found) return failure_no_corpus(why, name);
    *view = corpus_look(found);
    corpus_release(found);
    return true;
}

bool catalog_make_room(catalog *self, failure *why) {
    pthread_mutex_lock(&self->lock);
    bool made = buffer_make_room(&self->corpora, sizeof(corpus *));
    pthread_mutex_unlock(&self->lock);
    return made || failure_no_memory(why);
}

void catalog_add(catalog *self, corpus *added) {
    pthread_mutex_lock(&self->lock);
    size_t at = seek(self, added->name, false);
    corpus **slot = corpora_of(self) + at;
    memmove(slot + 1, slot, (count_of(self) - at) * sizeof *slot);
    *slot = corpus_retain(added);
    self->corpora.size += sizeof *slot;
    pthread_mutex_unlock(&self->lock);
}

void catalog_remove(catalog *self, corpus *removed) {
    pthread_mutex_lock(&self->lock);
    size_t at = seek(self, removed->name, false);
    corpus **slot = corpora_of(self) + at;
    self->corpora.size -= sizeof *slot;
    memmove(slot, slot + 1, (count_of(self) - at) * sizeof *slot);
    pthread_mutex_unlock(&self->lock);
    corpus_release(removed);
}

bool failure_no_corpus(failure *why, const char *name) {
    return failure_set(why, FAILURE_NOT_FOUND, "corpus_not_found",
                       "There is no corpus named \"%.200s\". Posting graphs to it creates it, and "
                       "GET /v1/corpora lists those that exist.",
                       name);
}

bool failure_no_graph(failure *why, const corpus *owner, const char *id) {
    return failure_set(why, FAILURE_NOT_FOUND, "graph_not_found",
                       "The corpus \"%.200s\" has no graph with the id \"%.200s\".", owner->name,
                       id);
}

static bool load_graphs(store *source, corpus *loaded, failure *why) {
    buffer changes = {0};
    bool read = store_load_graphs(source, loaded->id, &changes, why);
    const graph_change *items = BUFFER_ITEMS(&changes, graph_change);
    size_t count = BUFFER_COUNT(&changes, graph_change);
    if (read) {
        feature_key key = kernel_feature_key(&loaded->state.kernel);
        snapshot_release(loaded->state.graphs);
        loaded->state.graphs = snapshot_apply(NULL, items, count, &key);
    }
    for (size_t i = 0; i < count; i++) graph_release(items[i].graph);
    buffer_free(&changes);
    return read && (loaded->state.graphs || failure_no_memory(why));
}

static bool load_sets(store *source, corpus *loaded, failure *why) {
    buffer rows = {0};
    bool read = store_list_feature_sets(source, loaded->id, &rows, why);
    loaded->set_count = read ? MIN(BUFFER_COUNT(&rows, feature_set_row), MOST_CACHED_SETS) : 0;
    for (size_t i = 0; i < loaded->set_count; i++) {
        const feature_set_row *row = &BUFFER_ITEMS(&rows, feature_set_row)[i];
        loaded->sets[i] = (cached_set){row->key, row->bytes};
    }
    loaded->has_stray_sets = BUFFER_COUNT(&rows, feature_set_row) > loaded->set_count;
    buffer_free(&rows);
    return read;
}

typedef struct {
    catalog *catalog;
    store *source;
} loading;

static bool load_corpus(void *closure, const corpus_row *row, failure *why) {
    const loading *job = closure;
    corpus *loaded = corpus_new(row->name);
    if (!loaded) return failure_no_memory(why);
    loaded->id = row->id;
    loaded->state.revision = row->revision;
    loaded->state.next_sequence = row->next_sequence;
    bool read = corpus_read_settings(row->settings, &loaded->state, why) &&
                load_graphs(job->source, loaded, why) && load_sets(job->source, loaded, why) &&
                calibrations_load(job->source, loaded, why) && catalog_make_room(job->catalog, why);
    if (read) catalog_add(job->catalog, loaded);
    corpus_release(loaded);
    return read;
}

catalog *catalog_load(store *source, failure *why) {
    catalog *self = calloc(1, sizeof *self);
    if (!self) {
        failure_no_memory(why);
        return NULL;
    }
    pthread_mutex_init(&self->lock, NULL);
    if (store_each_corpus(source, load_corpus, &(loading){self, source}, why)) return self;
    catalog_free(self);
    return NULL;
}

void catalog_free(catalog *self) {
    if (!self) return;
    for (size_t i = 0; i < count_of(self); i++) corpus_release(corpora_of(self)[i]);
    buffer_free(&self->corpora);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
