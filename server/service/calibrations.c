#include "server/service/calibrations.h"

#include <stdio.h>

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/interface/fit.h"
#include "server/json/calibration.h"
#include "server/json/kernel.h"
#include "server/json/parse.h"
#include "store/calibrations.h"

/* How long a query waits for the write lock, before it leaves its fit to the write-back thread. */
static const double PATIENCE_SECONDS = 1;

fit_key fit_key_of(const kernel_spec *spec) {
    fit_key key;
    snprintf(key.text, sizeof key.text, "%s %s", spec->kernel->name, spec_feature_key(spec).text);
    return key;
}

bool failure_no_calibration(failure *why, failure_kind kind, const char *id) {
    return failure_set(
        why, kind, "unknown_calibration",
        "No calibration here has the id \"%.*s\". Either it belongs to another server or kernel, "
        "or "
        "it has been dropped, since a corpus keeps only the newest %d MiB of those not in use. "
        "Send "
        "the whole object, which GET /v1/corpora/NAME/calibrations/ID gives, or leave it out.",
        SHORTENED(id, 40), KEPT_CALIBRATION_BYTES >> 20);
}

/* ---- The list in memory. All of these need the corpus's lock. ---- */

#define EACH_FIT(each, subject)                                                                    \
    for (size_t at = 0; at < BUFFER_COUNT(&(subject)->fits, corpus_fit) &&                         \
                        ((each) = BUFFER_ITEMS(&(subject)->fits, corpus_fit) + at);                \
         at++)

static corpus_fit *find_in_use(corpus *subject, const kernel_spec *spec) {
    corpus_fit *each;
    EACH_FIT(each, subject) {
        if (each->in_use && fit_is_for(&each->spec, spec)) return each;
    }
    return NULL;
}

static bool holds(const kernel_spec *spec, uint64_t id) {
    const calibration *held = spec_calibration(spec);
    return held && held->id == id;
}

static const kernel_spec *find_holding(corpus *subject, uint64_t id, const kernel_spec *preferred) {
    const kernel_spec *found = NULL;
    corpus_fit *each;
    EACH_FIT(each, subject) {
        if (holds(&each->spec, id) && (!found || (preferred && fit_is_for(&each->spec, preferred))))
            found = &each->spec;
    }
    return found;
}

static void drop_if_done(corpus *subject, corpus_fit *fit) {
    if (fit->in_use || fit->unsaved) return;
    spec_release(&fit->spec);
    subject->fits.size -= sizeof *fit;
    memmove(fit, fit + 1, subject->fits.data + subject->fits.size - (char *)fit);
}

/* Leaves room for one more besides, which is what lets calibrations_publish follow a commit. */
static bool make_room(corpus *subject) {
    return buffer_make_room(&subject->fits, 2 * sizeof(corpus_fit));
}

static void add_fit(corpus *subject, corpus_fit fit) {
    corpus_fit *replaced = fit.in_use ? find_in_use(subject, &fit.spec) : NULL;
    if (replaced) {
        replaced->in_use = false;
        replaced->unsaved = replaced->unsaved && spec_calibration(&replaced->spec);
        drop_if_done(subject, replaced);
    }
    fit.spec = spec_copy(&fit.spec);
    fit.serial = ++subject->last_fit_serial;
    buffer_append(&subject->fits, &fit, sizeof fit);
}

bool calibrations_in_use(corpus *subject, const kernel_spec *spec, corpus_fit *copy) {
    pthread_mutex_lock(&subject->lock);
    const corpus_fit *found = find_in_use(subject, spec);
    if (found) {
        *copy = *found;
        copy->spec = spec_copy(&found->spec);
    }
    pthread_mutex_unlock(&subject->lock);
    return found;
}

feature_key calibrations_default_synopses(corpus *subject) {
    feature_key key = {""};
    pthread_mutex_lock(&subject->lock);
    kernel_spec spec = spec_copy(&subject->state.kernel);
    const corpus_fit *fit = synopses_of(&spec) ? find_in_use(subject, &spec) : NULL;
    if ((!fit || fit_apply(&fit->spec, &spec, &(failure){0})) && spec_is_resolved(&spec))
        key = kernel_synopsis_key(&spec);
    pthread_mutex_unlock(&subject->lock);
    spec_release(&spec);
    return key;
}

void calibrations_publish(corpus *subject, const corpus_fit *fit) {
    pthread_mutex_lock(&subject->lock);
    add_fit(subject, *fit);
    pthread_mutex_unlock(&subject->lock);
}

/* ---- Saving ---- */

bool calibrations_store(service *owner, corpus *subject, const corpus_fit *fit, failure *why) {
    json_writer out = {0};
    write_kernel(&out, &fit->spec, CALIBRATIONS_WHOLE);
    pthread_mutex_lock(&subject->lock);
    bool room = !out.text.failed && make_room(subject);
    pthread_mutex_unlock(&subject->lock);
    const calibration *held = spec_calibration(&fit->spec);
    fit_key key = fit_key_of(&fit->spec);
    calibration_name id = held ? calibration_id_text(held->id) : (calibration_name){""};
    calibration_row row = {{subject->id, key.text, id.text},
                           fit->basis.revision,
                           fit->basis.graph_count,
                           fit->basis.changes,
                           buffer_span(&out.text)};
    bool stored =
        (room || failure_no_memory(why)) &&
        store_put_calibration(owner->store, &row, fit->in_use, KEPT_CALIBRATION_BYTES, why);
    buffer_free(&out.text);
    return stored;
}

/* The oldest, as a copy to release. */
static bool find_unsaved(corpus *subject, corpus_fit *copy) {
    bool found = false;
    corpus_fit *each;
    pthread_mutex_lock(&subject->lock);
    EACH_FIT(each, subject) {
        if (found || !each->unsaved) continue;
        found = true;
        *copy = *each;
        copy->spec = spec_copy(&each->spec);
    }
    pthread_mutex_unlock(&subject->lock);
    return found;
}

static void mark_saved(corpus *subject, uint64_t serial) {
    corpus_fit *each;
    pthread_mutex_lock(&subject->lock);
    EACH_FIT(each, subject) {
        if (each->serial != serial) continue;
        each->unsaved = false;
        drop_if_done(subject, each);
    }
    pthread_mutex_unlock(&subject->lock);
}

/* Needs the write lock, and commits. */
static bool save_oldest(service *owner, corpus *subject, failure *why) {
    corpus_fit fit;
    if (!find_unsaved(subject, &fit)) return true;
    bool saved = subject->deleted ||
                 (calibrations_store(owner, subject, &fit, why) && store_commit(owner->store, why));
    if (saved) mark_saved(subject, fit.serial);
    spec_release(&fit.spec);
    return saved;
}

bool calibrations_save(service *owner, corpus *subject, failure *why) {
    bool saved = true;
    for (corpus_fit next; saved && find_unsaved(subject, &next); store_end(owner->store)) {
        spec_release(&next.spec);
        if (!store_begin(owner->store, why)) return false;
        saved = save_oldest(owner, subject, why);
    }
    return saved;
}

/* Needs the corpus's lock. */
static bool is_overtaken(corpus *subject, const corpus_fit *fit) {
    const corpus_fit *current = fit->in_use ? find_in_use(subject, &fit->spec) : NULL;
    return current && current->basis.revision >= fit->basis.revision;
}

/* Needs the write lock, and commits. */
static bool save_new(service *owner, corpus *subject, const corpus_fit *fit) {
    pthread_mutex_lock(&subject->lock);
    bool wanted = !subject->deleted && !is_overtaken(subject, fit);
    pthread_mutex_unlock(&subject->lock);
    failure why;
    return wanted && calibrations_store(owner, subject, fit, &why) &&
           store_commit(owner->store, &why);
}

/* Saving comes first, so that no request finds a fit unsaved, and calls it provisional, while the
 * database is able to take it. */
bool calibrations_adopt(service *owner, corpus *subject, const corpus_fit *fit, failure *why) {
    bool locked = store_begin_within(owner->store, PATIENCE_SECONDS, &(failure){0});
    corpus_fit added = *fit;
    added.unsaved = !locked || !save_new(owner, subject, fit);
    pthread_mutex_lock(&subject->lock);
    bool listed = (added.in_use || added.unsaved) && !is_overtaken(subject, fit);
    bool room = !listed || !added.unsaved || make_room(subject);
    if (listed && room) add_fit(subject, added);
    pthread_mutex_unlock(&subject->lock);
    if (locked) store_end(owner->store);
    if (listed && added.unsaved) write_queue_add(&owner->write_queue, subject);
    return room || failure_no_memory(why);
}

/* A fit with nothing but the kernel's calibration. The kernel's own scales are no fit's. */
static bool fit_of_calibration(const kernel_spec *spec, corpus_fit *fit, failure *why) {
    *fit = (corpus_fit){spec_copy(spec)};
    return spec_reopen(&fit->spec, TYPE_SCALE) || failure_no_memory(why);
}

static bool is_kept(service *owner, corpus *subject, uint64_t id, bool *kept, failure *why) {
    pthread_mutex_lock(&subject->lock);
    *kept = find_holding(subject, id, NULL);
    pthread_mutex_unlock(&subject->lock);
    if (*kept) return true;
    int64_t size;
    calibration_name name = calibration_id_text(id);
    bool measured = store_measure_calibration(
        owner->store, (calibration_key){subject->id, "", name.text}, &size, why);
    *kept = size;
    return measured;
}

bool calibrations_keep(service *owner, corpus *subject, const kernel_spec *spec, failure *why) {
    const calibration *held = spec_calibration(spec);
    bool kept = true;
    if (held && !is_kept(owner, subject, held->id, &kept, why)) return false;
    if (kept) return true;
    corpus_fit fit;
    kept = fit_of_calibration(spec, &fit, why) && calibrations_adopt(owner, subject, &fit, why);
    spec_release(&fit.spec);
    return kept;
}

bool calibrations_keep_in_write(service *owner, corpus *subject, const kernel_spec *spec,
                                failure *why) {
    if (!spec_calibration(spec)) return true;
    corpus_fit fit;
    bool kept =
        fit_of_calibration(spec, &fit, why) && calibrations_store(owner, subject, &fit, why);
    spec_release(&fit.spec);
    return kept;
}

/* ---- Loading ---- */

typedef struct {
    work_context *context;
    kernel_spec *fit;
} fit_reader;

static bool read_fit(void *closure, span text, failure *why) {
    const fit_reader *reader = closure;
    size_t claimed;
    json_t *value = parse_json(text, reader->context, &claimed, why);
    bool read = value && read_kernel(value, false, reader->fit, why);
    json_decref(value);
    context_unreserve(reader->context, claimed);
    return read;
}

bool calibrations_find(service *owner, corpus *subject, uint64_t id, const kernel_spec *preferred,
                       kernel_spec *fit, work_context *context, failure *why) {
    pthread_mutex_lock(&subject->lock);
    const kernel_spec *found = find_holding(subject, id, preferred);
    /* The default kernel may hold one that the database has dropped. */
    bool of_default = !found && holds(&subject->state.kernel, id);
    *fit = spec_copy(found ? found : of_default ? &subject->state.kernel : &(kernel_spec){0});
    pthread_mutex_unlock(&subject->lock);
    if (fit->kernel) return !of_default || spec_reopen(fit, TYPE_SCALE) || failure_no_memory(why);

    fit_key kernel_key = preferred ? fit_key_of(preferred) : (fit_key){""};
    calibration_name name = calibration_id_text(id);
    calibration_key key = {subject->id, kernel_key.text, name.text};
    int64_t size;
    /* The claim covers the text, and the calibration that is made from it. */
    return store_measure_calibration(owner->store, key, &size, why) &&
           context_reserve(context, 4 * size, why) &&
           store_read_calibration(owner->store, key, read_fit, &(fit_reader){context, fit}, why);
}

static bool load_fit(void *closure, const calibration_row *row, failure *why) {
    corpus *loaded = closure;
    corpus_fit fit = {.basis = {row->revision, row->graph_count, row->changes}, .in_use = true};
    bool read = (make_room(loaded) || failure_no_memory(why)) &&
                read_fit(&(fit_reader){&(work_context){0}, &fit.spec}, row->fit, why);
    if (read) add_fit(loaded, fit);
    spec_release(&fit.spec);
    return read;
}

bool calibrations_load(store *source, corpus *loaded, failure *why) {
    return store_each_calibration(source, loaded->id, load_fit, loaded, why);
}
