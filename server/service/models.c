#include "server/service/models.h"

#include <stdio.h>

#include "core/interface/fit.h"
#include "server/json/calibration.h"
#include "server/json/write.h"
#include "server/service/calibrations.h"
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

/* What the database holds about a model, but for its long parts. */
typedef struct {
    bool exists;
    char name[MAX_NAME_BYTES + 1], digest[MODEL_DIGEST_SIZE + 1];
    uint64_t tag;
    reading_options reading;
    size_t sizes[MODEL_PART_COUNT];
} model_entry;

static bool keep_entry(void *closure, const model_row *row, failure *why) {
    model_entry *entry = closure;
    *entry = (model_entry){.exists = true, .tag = row->tag};
    snprintf(entry->name, sizeof entry->name, "%s", row->name);
    snprintf(entry->digest, sizeof entry->digest, "%s", row->digest.data);
    for (int part = 0; part < MODEL_PART_COUNT; part++) entry->sizes[part] = row->parts[part].size;
    return reading_options_read(row->reading, &entry->reading, why);
}

/* A deleted corpus's id may pass to a new one, so the corpus is checked after the read. */
static bool find_entry(service *owner, const corpus *subject, const char *name, bool after,
                       model_entry *entry, failure *why) {
    entry->exists = false;
    return store_find_model(owner->store, (model_key){subject->id, name}, after, keep_entry, entry,
                            why) &&
           (!subject->deleted || failure_no_corpus(why, subject->name));
}

static bool require_entry(service *owner, const corpus *subject, const char *name,
                          model_entry *entry, failure *why) {
    return find_entry(owner, subject, name, false, entry, why) &&
           (entry->exists || failure_no_model(why, subject, name));
}

static bool check_edit(service *owner, const model_edit *edit, bool must_exist, failure *why) {
    model_entry entry;
    return find_entry(owner, edit->corpus, edit->name, false, &entry, why) &&
           (entry.exists || !must_exist || failure_no_model(why, edit->corpus, edit->name)) &&
           preconditions_check(&edit->conditions, entry.exists ? etag_of(entry.tag) : (etag){""},
                               NULL, why);
}

uint64_t models_new_tag(void) { return store_random(); }

bool models_check(service *owner, const model_edit *edit, failure *why) {
    return check_edit(owner, edit, false, why);
}

/* The report may name the model's calibration, so the corpus keeps that for as long as the model.
 */
static bool store_record(service *owner, const model_edit *edit, const model_record *record,
                         failure *why) {
    json_writer reading = {0};
    write_begin_object(&reading);
    reading_options_write(&reading, record->reading);
    write_end_object(&reading);
    const calibration *held = spec_calibration(record->kernel);
    calibration_name id = held ? calibration_id_text(held->id) : (calibration_name){""};
    model_row row = {edit->name,
                     record->tag,
                     {record->body.data, MODEL_DIGEST_SIZE},
                     buffer_span(&reading.text),
                     {record->summary, record->report, record->body},
                     id.text};
    bool stored = (!reading.text.failed || failure_no_memory(why)) &&
                  store_put_model(owner->store, edit->corpus->id, &row, why) &&
                  calibrations_keep_in_write(owner, edit->corpus, record->kernel, why) &&
                  (!record->job.id || store_put_job_in_write(owner->store, record->job, why));
    buffer_free(&reading.text);
    return stored;
}

/* Stores `record`, or deletes the model if it is NULL. */
static bool commit_edit(service *owner, const model_edit *edit, const model_record *record,
                        work_context *context, failure *why) {
    store *target = owner->store;
    corpus_part part = {"model", edit->name};
    if (!store_begin(target, why)) return false;
    bool written =
        check_edit(owner, edit, !record, why) &&
        ordering_check(edit->corpus, part, edit->arrival, why) &&
        (record ? store_record(owner, edit, record, why)
                : store_delete_model(target, (model_key){edit->corpus->id, edit->name}, why)) &&
        context_continue(context, why) && store_commit(target, why);
    if (written) ordering_record(owner, edit->corpus, part, edit->arrival);
    store_end(target);
    if (written) store_reclaim(target, context);
    return written;
}

bool models_put(service *owner, const model_edit *edit, const model_record *record,
                work_context *context, failure *why) {
    return commit_edit(owner, edit, record, context, why);
}

bool models_delete(service *owner, const model_edit *edit, work_context *context, failure *why) {
    return commit_edit(owner, edit, NULL, context, why);
}

static bool append_value(void *out, span text, failure *why) {
    write_serialized(out, text);
    return !((json_writer *)out)->text.failed || failure_no_memory(why);
}

/* Appends nothing if the model has been replaced or deleted since `entry` was read. The caller then
 * starts again, so that it never mixes two models. The claim is for SQLite's copy and ours. */
static bool read_part(service *owner, const corpus *subject, const model_entry *entry,
                      model_part part, json_writer *out, work_context *context, failure *why) {
    return context_reserve(context, 2 * entry->sizes[part], why) &&
           store_read_model(owner->store, (model_key){subject->id, entry->name}, entry->tag, part,
                            append_value, out, why);
}

bool models_describe(service *owner, const corpus *subject, const char *name, json_writer *out,
                     etag *tag, work_context *context, failure *why) {
    model_entry entry;
    size_t before = out->text.size;
    do {
        if (!require_entry(owner, subject, name, &entry, why) ||
            !read_part(owner, subject, &entry, MODEL_REPORT, out, context, why))
            return false;
    } while (out->text.size == before && entry.sizes[MODEL_REPORT]);
    *tag = etag_of(entry.tag);
    return true;
}

bool models_describe_next(service *owner, const corpus *subject,
                          char name[static MAX_NAME_BYTES + 1], json_writer *out,
                          work_context *context, failure *why) {
    model_entry entry;
    size_t before = out->text.size;
    do {
        if (!find_entry(owner, subject, name, true, &entry, why) ||
            (entry.exists && !read_part(owner, subject, &entry, MODEL_SUMMARY, out, context, why)))
            return false;
    } while (entry.exists && out->text.size == before && entry.sizes[MODEL_SUMMARY]);
    snprintf(name, MAX_NAME_BYTES + 1, "%s", entry.exists ? entry.name : "");
    return true;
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
        for (size_t t = 0; t < loaded->trained.kernel.count; t++) {
            const graph_list *graphs = &loaded->trained.graphs.of_term[t];
            for (size_t i = 0; i < graphs->count; i++)
                loaded->bytes += graph_list_at(graphs, i).features.size;
            owner->cache.relabeled += graphs->count;
        }
        kept = bring_forward(owner, loaded->digest, loaded);
    }
    ready_model_release(loaded);
    return kept; // NOLINT(clang-analyzer-unix.Malloc): bring_forward gave a reference of its own
}

ready_model *models_open(service *owner, const corpus *subject, const char *name,
                         reading_options *reading, work_context *context, failure *why) {
    model_entry entry;
    json_writer body = {0};
    ready_model *found = NULL;
    while (require_entry(owner, subject, name, &entry, why)) {
        *reading = entry.reading;
        if ((found = bring_forward(owner, entry.digest, NULL)) ||
            !read_part(owner, subject, &entry, MODEL_BODY, &body, context, why))
            break;
        if (!body.text.size && entry.sizes[MODEL_BODY]) continue;
        found = load(owner, buffer_span(&body.text), context, why);
        break;
    }
    buffer_free(&body.text);
    return found;
}
