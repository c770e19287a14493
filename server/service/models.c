#include "server/service/models.h"

#include "server/json/write.h"
#include "server/service/catalog.h"
#include "store/models.h"

enum { MOST_READY = 32, SHARE_OF_MEMORY = 4 };

struct models {
    pthread_mutex_t lock;
    ready_model *ready[MOST_READY]; /* the most recently used first, then NULLs */
};

models *models_new(failure *why) {
    models *self = calloc(1, sizeof *self);
    if (self)
        pthread_mutex_init(&self->lock, NULL);
    else
        failure_no_memory(why);
    return self;
}

void ready_model_release(ready_model *self) {
    if (!self || !refcount_release(&self->references)) return;
    model_free(&self->trained);
    names_free(&self->classes);
    free(self);
}

void models_free(models *self) {
    if (!self) return;
    for (size_t i = 0; i < MOST_READY; i++) ready_model_release(self->ready[i]);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static bool failure_no_model(failure *why, const corpus *subject, const char *name) {
    return failure_set(why, FAILURE_NOT_FOUND, "model_not_found",
                       "The corpus \"%.200s\" has no model \"%.200s\". GET its /models for a list, "
                       "or PUT this one to train it.",
                       subject->name, name);
}

/* A deleted corpus's id may pass to a new one, so check before a write and after a read. */
static bool still_there(const corpus *subject, failure *why) {
    return !subject->deleted || failure_no_corpus(why, subject->name);
}

bool models_put(service *owner, corpus *subject, const char *name, span summary, span body,
                work_context *context, failure *why) {
    if (!store_begin(owner->store, why)) return false;
    bool stored =
        still_there(subject, why) &&
        store_put_model(owner->store, (model_key){subject->id, name}, summary, body, why) &&
        context_continue(context, why) && store_commit(owner->store, why);
    store_end(owner->store);
    return stored;
}

bool models_delete(service *owner, corpus *subject, const char *name, failure *why) {
    if (!store_begin(owner->store, why)) return false;
    bool found;
    bool deleted = still_there(subject, why) &&
                   store_delete_model(owner->store, (model_key){subject->id, name}, &found, why) &&
                   (found || failure_no_model(why, subject, name)) &&
                   store_commit(owner->store, why);
    store_end(owner->store);
    return deleted;
}

static bool append(void *out, span text, failure *why) {
    buffer_append(out, text.data, text.size);
    return !((buffer *)out)->failed || failure_no_memory(why);
}

static bool append_item(void *out, span text, failure *why) {
    write_serialized(out, text);
    return !((json_writer *)out)->text.failed || failure_no_memory(why);
}

static bool read_part(service *owner, const corpus *subject, const char *name, model_part part,
                      buffer *out, failure *why) {
    size_t before = out->size;
    return store_read_model(owner->store, (model_key){subject->id, name}, part, append, out, why) &&
           still_there(subject, why) &&
           (out->size > before || failure_no_model(why, subject, name));
}

bool models_describe(service *owner, const corpus *subject, const char *name, json_writer *out,
                     failure *why) {
    buffer summary = {0};
    bool found = read_part(owner, subject, name, MODEL_SUMMARY, &summary, why);
    if (found) write_serialized(out, buffer_span(&summary));
    buffer_free(&summary);
    return found;
}

bool models_describe_all(service *owner, const corpus *subject, json_writer *out, failure *why) {
    write_begin_list(out);
    bool listed = store_each_model(owner->store, subject->id, append_item, out, why) &&
                  still_there(subject, why);
    write_end_list(out);
    return listed;
}

/* The model with this digest, which becomes the most recently used. If there is none, `loaded`
 * takes that place, unless it is NULL. Returns a new reference. */
static ready_model *bring_forward(service *owner, const char *digest, ready_model *loaded) {
    ready_model **ready = owner->models->ready;
    pthread_mutex_lock(&owner->models->lock);
    size_t at = 0;
    while (at < MOST_READY && ready[at] &&
           memcmp(ready[at]->digest, digest, MODEL_DIGEST_SIZE) != 0)
        at++;
    ready_model *found = at < MOST_READY ? ready[at] : NULL;
    if (!found && (found = loaded)) {
        refcount_retain(&loaded->references);
        at = MOST_READY - 1;
        ready_model_release(ready[at]);
    }
    if (found) {
        memmove(ready + 1, ready, at * sizeof *ready);
        refcount_retain(&(ready[0] = found)->references);
        for (size_t i = 1, bytes = found->bytes; i < MOST_READY && ready[i]; i++) {
            if ((bytes += ready[i]->bytes) <= owner->budget.limit / SHARE_OF_MEMORY) continue;
            ready_model_release(ready[i]);
            ready[i] = NULL;
        }
    }
    pthread_mutex_unlock(&owner->models->lock);
    return found;
}

static ready_model *load(service *owner, span body, work_context *context, failure *why) {
    ready_model *loaded = calloc(1, sizeof *loaded), *kept = NULL;
    if (!loaded) {
        failure_no_memory(why);
        return NULL;
    }
    atomic_init(&loaded->references, 1);
    if (read_model(body, &loaded->trained, &loaded->classes, context, why)) {
        memcpy(loaded->digest, body.data, MODEL_DIGEST_SIZE);
        loaded->bytes = body.size;
        for (size_t i = 0; i < loaded->trained.supports.count; i++)
            loaded->bytes += graph_list_at(&loaded->trained.supports, i).features->size;
        owner->cache.relabeled += loaded->trained.supports.count;
        kept = bring_forward(owner, loaded->digest, loaded);
    }
    ready_model_release(loaded);
    return kept;
}

ready_model *models_open(service *owner, const corpus *subject, const char *name,
                         work_context *context, failure *why) {
    buffer digest = {0}, body = {0};
    ready_model *found = NULL;
    if (read_part(owner, subject, name, MODEL_DIGEST, &digest, why)) {
        if (digest.size == MODEL_DIGEST_SIZE) found = bring_forward(owner, digest.data, NULL);
        if (!found && read_part(owner, subject, name, MODEL_BODY, &body, why))
            found = load(owner, buffer_span(&body), context, why);
    }
    buffer_free(&digest);
    buffer_free(&body);
    return found;
}
