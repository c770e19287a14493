#include "server/service/catalog.h"

#include "server/chemistry/rdkit.h"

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

corpus *catalog_after(catalog *self, const char *name) { return retain_from(self, name, true); }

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
    return failure_set(
        why, FAILURE_NOT_FOUND, "graph_not_found",
        "The corpus \"%.200s\" has no graph with the id \"%.200s\".%s", owner->name, id,
        reads_as_smiles(id)
            ? " If that is a SMILES, send it as {\"smiles\": \"...\"} in place of an id."
            : "");
}

catalog *catalog_new(failure *why) {
    catalog *self = calloc(1, sizeof *self);
    if (self)
        pthread_mutex_init(&self->lock, NULL);
    else
        failure_no_memory(why);
    return self;
}

void catalog_free(catalog *self) {
    if (!self) return;
    for (size_t i = 0; i < count_of(self); i++) corpus_release(corpora_of(self)[i]);
    buffer_free(&self->corpora);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
