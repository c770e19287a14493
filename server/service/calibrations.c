#include "server/service/calibrations.h"

#include <stdio.h>

#include "core/base/clock.h"
#include "core/query/calibrate.h"
#include "server/json/kernel.h"
#include "server/json/parse.h"
#include "server/service/cache.h"
#include "server/service/catalog.h"
#include "server/service/write_back.h"
#include "store/calibrations.h"

/* How long a query waits for its fit to be stored, before it leaves that to the write-back thread.
 */
static const double PATIENCE_SECONDS = 1;

calibration_id kernel_calibration_id(const kernel_spec *spec) {
    return spec->standardizer ? calibration_id_of(spec->standardizer) : (calibration_id){0};
}

static calibration_id wanted_id(const kernel_choice *choice) {
    return choice->spec.standardizer ? kernel_calibration_id(&choice->spec) : choice->named;
}

static bool has_id(const kernel_spec *spec, calibration_id id) {
    return !*id.text || !strcmp(kernel_calibration_id(spec).text, id.text);
}

void kernel_make_automatic(kernel_spec *spec) {
    memset(spec->sigma, 0, sizeof spec->sigma);
    standardizer_release(spec->standardizer);
    spec->standardizer = NULL;
}

fit_key fit_key_of(const kernel_spec *spec) {
    fit_key key = {""};
    if (spec)
        snprintf(key.text, sizeof key.text, "%s h=%u edge_labels=%d", spec->kernel->name,
                 spec->options.h, spec->options.edge_labels);
    return key;
}

/* Whether it has this id or, if that is empty, is in use. A NULL `spec` stands for any kernel. */
static bool is_fit_for(const corpus_fit *fit, const kernel_spec *spec, calibration_id id) {
    return (!spec || !strcmp(fit_key_of(&fit->spec).text, fit_key_of(spec).text)) &&
           (*id.text ? has_id(&fit->spec, id) : fit->in_use);
}

/* Needs the corpus's lock. */
static corpus_fit *find_fit(const buffer *fits, const kernel_spec *spec, calibration_id id) {
    for (size_t i = BUFFER_COUNT(fits, corpus_fit); i-- > 0;)
        if (is_fit_for(&BUFFER_ITEMS(fits, corpus_fit)[i], spec, id))
            return &BUFFER_ITEMS(fits, corpus_fit)[i];
    return NULL;
}

static void add_fit(buffer *fits, const corpus_fit *fit) {
    buffer_append(fits, fit, sizeof *fit);
    standardizer_retain(fit->spec.standardizer);
}

static void remove_fit(buffer *fits, corpus_fit *fit) {
    standardizer_release(fit->spec.standardizer);
    fits->size -= sizeof *fit;
    memmove(fit, fit + 1, fits->data + fits->size - (char *)fit);
}

/* With nothing fitted yet, and none of the parameters that a fit does not depend on. */
static corpus_fit blank_fit(const kernel_spec *spec, bool in_use) {
    corpus_fit fit = {kernel_defaults(spec->kernel), in_use};
    fit.spec.options = spec->options;
    return fit;
}

corpus_fit fit_holding(const kernel_spec *spec) {
    corpus_fit fit = blank_fit(spec, false);
    fit.spec.standardizer = spec->standardizer;
    return fit;
}

static void apply_fit(const corpus_fit *fit, kernel_choice *choice) {
    calibration numbers = {fit->spec.standardizer};
    memcpy(numbers.typical_distance, fit->spec.sigma, sizeof fit->spec.sigma);
    choice->nameable = !choice->spec.standardizer;
    if (!sigma_is_auto(&fit->spec))
        calibration_apply(&numbers, &choice->spec);
    else if (!choice->spec.standardizer)
        choice->spec.standardizer = standardizer_retain(numbers.standardizer);
}

/* Copies what find_fit finds in memory, with a reference to its standardizer. */
static bool recall_fit(corpus *subject, const kernel_spec *spec, calibration_id id,
                       corpus_fit *copy, bool *unsaved) {
    pthread_mutex_lock(&subject->lock);
    const corpus_fit *fit = find_fit(&subject->calibrations, spec, id);
    *unsaved = !fit && (fit = find_fit(&subject->unsaved_calibrations, spec, id));
    /* The default kernel may hold one that the database has dropped. Its sigma is its own. */
    corpus_fit of_default = fit_holding(&subject->state.kernel);
    if (!fit && *id.text && is_fit_for(&of_default, spec, id)) fit = &of_default;
    if (fit) standardizer_retain((*copy = *fit).spec.standardizer);
    pthread_mutex_unlock(&subject->lock);
    return fit;
}

typedef struct {
    work_context *context;
    corpus_fit *fit;
} fit_reader;

static bool read_fit(void *closure, span text, failure *why) {
    const fit_reader *reader = closure;
    size_t claimed;
    json_t *value = parse_json(text, reader->context, &claimed, why);
    bool read = value && read_kernel(value, &reader->fit->spec, NULL, why);
    json_decref(value);
    context_unreserve(reader->context, claimed);
    return read;
}

/* Leaves `fit` as {0} if the database has none with this id. */
static bool load_old_fit(service *owner, const corpus *subject, const kernel_spec *spec,
                         calibration_id id, corpus_fit *fit, work_context *context, failure *why) {
    fit_key kernel_key = fit_key_of(spec);
    calibration_key key = {subject->id, kernel_key.text, id.text};
    int64_t size;
    /* The claim covers the text, and the standardizer that is made from it. */
    return store_measure_calibration(owner->store, key, &size, why) &&
           context_reserve(context, 4 * size, why) &&
           store_read_calibration(owner->store, key, read_fit, &(fit_reader){context, fit}, why);
}

static bool failure_unknown(failure *why, failure_kind kind, calibration_id id) {
    return failure_set(why, kind, "unknown_calibration",
                       "No calibration here has the id \"%s\". Either it has been dropped, since a "
                       "corpus keeps only the newest %d MiB of those that are not in use, or it "
                       "belongs to another corpus or kernel. Send the whole \"calibration\" object "
                       "if you have it, or leave it out to use the current one.",
                       id.text, KEPT_CALIBRATION_BYTES >> 20);
}

const standardizer *calibrations_find(service *owner, corpus *subject, const kernel_spec *spec,
                                      calibration_id id, work_context *context, failure *why) {
    corpus_fit fit = {0};
    if (*id.text && !recall_fit(subject, spec, id, &fit, &(bool){0}) &&
        !load_old_fit(owner, subject, spec, id, &fit, context, why)) {
        standardizer_release(fit.spec.standardizer);
        return NULL;
    }
    if (!fit.spec.standardizer) (void)failure_unknown(why, FAILURE_NOT_FOUND, id);
    return fit.spec.standardizer;
}

bool calibrations_fit_on(const graph_list *graphs, kernel_choice *choice, work_context *context,
                         failure *why) {
    if (is_calibrated(&choice->spec)) return true;
    calibration fit;
    if (!calibration_fit(&choice->spec, graphs, &fit, context, why)) return false;
    calibration_apply(&fit, &choice->spec);
    standardizer_release(fit.standardizer);
    choice->provisional = true;
    if (has_id(&choice->spec, choice->named)) return true;
    (void)failure_unknown(why, FAILURE_INVALID, choice->named);
    failure_prepend_key(why, "calibration");
    return failure_under_key(why, "kernel");
}

/* Every graph that the kernel can take. */
static bool admitted_graphs(service *owner, const corpus_view *view, const kernel_spec *spec,
                            graph_list *admitted, work_context *context, failure *why) {
    graph_list whole;
    if (!cache_whole(owner, view, spec, &whole, context, why)) return false;
    bool made = graph_list_subset(&whole, NULL, admitted, why);
    graph_list_free(&whole);
    return made;
}

/* The caller releases the standardizer of `fit`. */
static bool make_fit(const kernel_spec *spec, const graph_list *graphs, corpus_fit *fit,
                     work_context *context, failure *why) {
    *fit = blank_fit(spec, true);
    calibration numbers;
    if (!calibration_fit(&fit->spec, graphs, &numbers, context, why)) return false;
    fit->spec.standardizer = numbers.standardizer;
    memcpy(fit->spec.sigma, numbers.typical_distance, sizeof fit->spec.sigma);
    return true;
}

bool calibrations_store(service *owner, corpus *subject, const corpus_fit *fit, failure *why) {
    json_writer out = {0};
    write_kernel(&out, &fit->spec);
    pthread_mutex_lock(&subject->lock);
    bool room = !out.text.failed && buffer_make_room(&subject->calibrations, sizeof *fit);
    pthread_mutex_unlock(&subject->lock);
    fit_key kernel_key = fit_key_of(&fit->spec);
    calibration_id id = kernel_calibration_id(&fit->spec);
    bool stored = (room || failure_no_memory(why)) &&
                  store_put_calibration(
                      owner->store, (calibration_key){subject->id, kernel_key.text, id.text},
                      fit->in_use, buffer_span(&out.text), KEPT_CALIBRATION_BYTES, why);
    buffer_free(&out.text);
    return stored;
}

void calibrations_publish(corpus *subject, const corpus_fit *fit) {
    pthread_mutex_lock(&subject->lock);
    corpus_fit *replaced = find_fit(&subject->calibrations, &fit->spec, (calibration_id){0});
    if (replaced) remove_fit(&subject->calibrations, replaced);
    add_fit(&subject->calibrations, fit);
    pthread_mutex_unlock(&subject->lock);
}

/* Needs the write lock, whose holder alone takes fits off the list. */
static bool save_oldest(service *owner, corpus *subject, failure *why) {
    buffer *unsaved = &subject->unsaved_calibrations;
    pthread_mutex_lock(&subject->lock);
    corpus_fit fit = unsaved->size ? *BUFFER_ITEMS(unsaved, corpus_fit) : (corpus_fit){0};
    /* A calibrate request has overtaken it, but replies may have named it. */
    if (fit.in_use && find_fit(&subject->calibrations, &fit.spec, (calibration_id){0}))
        fit.in_use = false;
    pthread_mutex_unlock(&subject->lock);
    if (!fit.spec.kernel) return true;
    if (!subject->deleted &&
        !(calibrations_store(owner, subject, &fit, why) && store_commit(owner->store, why)))
        return false;
    if (!subject->deleted && fit.in_use) calibrations_publish(subject, &fit);
    pthread_mutex_lock(&subject->lock);
    remove_fit(unsaved, BUFFER_ITEMS(unsaved, corpus_fit));
    pthread_mutex_unlock(&subject->lock);
    return true;
}

static bool save_all(service *owner, corpus *subject, bool patient, failure *why) {
    for (bool saved = true; saved; store_end(owner->store)) {
        pthread_mutex_lock(&subject->lock);
        bool any = subject->unsaved_calibrations.size;
        double seconds = subject->save_deadline - clock_seconds();
        pthread_mutex_unlock(&subject->lock);
        if (!any) return true;
        if (!(patient ? store_begin(owner->store, why)
                      : store_begin_within(owner->store, seconds, why)))
            break;
        saved = save_oldest(owner, subject, why);
    }
    return false;
}

bool calibrations_save(service *owner, corpus *subject, failure *why) {
    return save_all(owner, subject, true, why);
}

static void save_soon(service *owner, corpus *subject) {
    if (!save_all(owner, subject, false, &(failure){0})) write_back_wake(owner->write_back);
}

/* A query's fit serves from memory until it is saved, so that reads go on beside a large write and
 * on a full disk. One that another request has made meanwhile wins. */
static bool queue_fit(corpus *subject, const corpus_fit *fit, failure *why) {
    calibration_id id = fit->in_use ? (calibration_id){0} : kernel_calibration_id(&fit->spec);
    buffer *unsaved = &subject->unsaved_calibrations;
    pthread_mutex_lock(&subject->lock);
    bool known =
        find_fit(&subject->calibrations, &fit->spec, id) || find_fit(unsaved, &fit->spec, id);
    bool queued = !known && buffer_make_room(unsaved, sizeof *fit);
    if (queued) {
        add_fit(unsaved, fit);
        subject->save_deadline = clock_seconds() + PATIENCE_SECONDS;
    }
    pthread_mutex_unlock(&subject->lock);
    return known || queued || failure_no_memory(why);
}

/* Applies the fit that the choice names, or else the one in use, if the corpus has it. */
static bool apply_kept(service *owner, corpus *subject, kernel_choice *choice,
                       work_context *context, failure *why) {
    calibration_id id = wanted_id(choice);
    corpus_fit fit = {0};
    save_soon(owner, subject);
    bool searched = recall_fit(subject, &choice->spec, id, &fit, &choice->provisional) ||
                    !*id.text ||
                    load_old_fit(owner, subject, &choice->spec, id, &fit, context, why);
    if (searched && fit.spec.kernel) apply_fit(&fit, choice);
    standardizer_release(fit.spec.standardizer);
    return searched;
}

static bool apply_first_fit(service *owner, corpus *subject, const graph_list *graphs,
                            kernel_choice *choice, work_context *context, failure *why) {
    corpus_fit fit;
    bool queued =
        make_fit(&choice->spec, graphs, &fit, context, why) && queue_fit(subject, &fit, why);
    standardizer_release(fit.spec.standardizer);
    return queued && apply_kept(owner, subject, choice, context, why);
}

bool calibrations_keep(service *owner, corpus *subject, const kernel_spec *spec, failure *why) {
    if (!spec->standardizer) return true;
    corpus_fit fit = fit_holding(spec);
    fit_key kernel_key = fit_key_of(spec);
    calibration_id id = kernel_calibration_id(spec);
    calibration_key key = {subject->id, kernel_key.text, id.text};
    int64_t stored_size;
    if (!store_measure_calibration(owner->store, key, &stored_size, why) ||
        (!stored_size && !queue_fit(subject, &fit, why)))
        return false;
    save_soon(owner, subject);
    return true;
}

/* A provisional fit is not reused, but the reply may name its standardizer, so that is kept. */
static bool apply_provisional_fit(service *owner, corpus *subject, const graph_list *graphs,
                                  kernel_choice *choice, work_context *context, failure *why) {
    bool fits_standardizer = standardizer_is_missing(&choice->spec);
    choice->nameable = choice->nameable || fits_standardizer;
    return calibrations_fit_on(graphs, choice, context, why) &&
           (!fits_standardizer || calibrations_keep(owner, subject, &choice->spec, why));
}

bool calibrations_resolve(service *owner, const corpus_view *view, kernel_choice *choice,
                          work_context *context, failure *why) {
    if (!is_calibrated(&choice->spec) && !apply_kept(owner, view->corpus, choice, context, why))
        return false;
    if (is_calibrated(&choice->spec)) return true;
    graph_list graphs;
    if (!admitted_graphs(owner, view, &choice->spec, &graphs, context, why)) return false;
    bool lasts = graphs.count >= LEAST_CALIBRATION_GRAPHS && !*wanted_id(choice).text;
    bool resolved = (lasts ? apply_first_fit : apply_provisional_fit)(owner, view->corpus, &graphs,
                                                                      choice, context, why);
    graph_list_free(&graphs);
    return resolved;
}

bool calibrations_refit(service *owner, const corpus_view *view, kernel_choice *choice,
                        corpus_fit *fit, work_context *context, failure *why) {
    graph_list graphs;
    if (!admitted_graphs(owner, view, &choice->spec, &graphs, context, why)) return false;
    bool fitted = (graphs.count >= 2 ||
                   failure_set(why, FAILURE_INVALID, "too_few_graphs",
                               "A calibration needs at least 2 graphs, and the corpus has %zu that "
                               "this kernel can take.",
                               graphs.count)) &&
                  make_fit(&choice->spec, &graphs, fit, context, why);
    if (fitted) {
        kernel_make_automatic(&choice->spec);
        apply_fit(fit, choice);
    }
    graph_list_free(&graphs);
    return fitted;
}

static bool load_fit(void *closure, span text, failure *why) {
    corpus *loaded = closure;
    corpus_fit fit = {.in_use = true};
    bool read = (buffer_reserve(&loaded->calibrations, sizeof fit) || failure_no_memory(why)) &&
                read_fit(&(fit_reader){&(work_context){0}, &fit}, text, why);
    if (read) buffer_append(&loaded->calibrations, &fit, sizeof fit);
    return read;
}

bool calibrations_load(store *source, corpus *loaded, failure *why) {
    return store_each_calibration(source, loaded->id, load_fit, loaded, why);
}
