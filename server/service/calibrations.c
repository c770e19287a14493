#include "server/service/calibrations.h"

#include <stdio.h>

#include "core/base/clock.h"
#include "core/query/calibrate.h"
#include "server/json/kernel.h"
#include "server/json/parse.h"
#include "server/service/cache.h"
#include "server/service/catalog.h"
#include "server/service/write_back.h"
#include "store/corpora.h"

/* How long a query waits for its fit to be stored, before it leaves that to the keeper. */
static const double PATIENCE_SECONDS = 1;

static calibration_id id_of(const kernel_spec *spec) {
    return spec->standardizer ? calibration_id_of(spec->standardizer) : (calibration_id){0};
}

static calibration_id wanted_id(const kernel_choice *choice) {
    return choice->spec.standardizer ? id_of(&choice->spec) : choice->named;
}

static bool has_id(const kernel_spec *spec, calibration_id id) {
    return !*id.text || !strcmp(id_of(spec).text, id.text);
}

/* The newest fit for this kernel and, unless it is empty, this id. Needs the corpus's lock. */
static kernel_spec *find_fit(const buffer *fits, const kernel_spec *spec, calibration_id id) {
    for (size_t i = BUFFER_COUNT(fits, kernel_spec); i-- > 0;) {
        kernel_spec *fit = &BUFFER_ITEMS(fits, kernel_spec)[i];
        if (fit->kernel == spec->kernel && fit->options.h == spec->options.h &&
            fit->options.edge_labels == spec->options.edge_labels && has_id(fit, id))
            return fit;
    }
    return NULL;
}

static void add_fit(buffer *fits, const kernel_spec *fit) {
    buffer_append(fits, fit, sizeof *fit);
    standardizer_retain(fit->standardizer);
}

static void remove_fit(buffer *fits, kernel_spec *fit) {
    standardizer_release(fit->standardizer);
    fits->size -= sizeof *fit;
    memmove(fit, fit + 1, fits->data + fits->size - (char *)fit);
}

static void apply_fit(const kernel_spec *fit, kernel_spec *spec) {
    calibration numbers = {fit->standardizer};
    memcpy(numbers.typical_distance, fit->sigma, sizeof fit->sigma);
    calibration_apply(&numbers, spec);
}

static bool apply_known(corpus *subject, const buffer *fits, kernel_choice *choice) {
    calibration_id id = wanted_id(choice);
    pthread_mutex_lock(&subject->lock);
    const kernel_spec *fit = find_fit(fits, &choice->spec, id);
    if (fit) apply_fit(fit, &choice->spec);
    pthread_mutex_unlock(&subject->lock);
    return fit;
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
    failure_record(why, FAILURE_INVALID, "unknown_calibration",
                   "No calibration here has the id \"%s\". Send the whole \"calibration\" object, "
                   "which every JSON reply carries.",
                   choice->named.text);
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
static bool make_fit(const kernel_spec *spec, const graph_list *graphs, kernel_spec *fit,
                     work_context *context, failure *why) {
    *fit = kernel_defaults(spec->kernel);
    fit->options = spec->options;
    calibration numbers;
    if (!calibration_fit(fit, graphs, &numbers, context, why)) return false;
    fit->standardizer = numbers.standardizer;
    memcpy(fit->sigma, numbers.typical_distance, sizeof fit->sigma);
    return true;
}

/* Makes it the one in use. Needs the store's turn. */
static bool commit_fit(service *owner, corpus *subject, const kernel_spec *fit, failure *why) {
    if (subject->deleted) return failure_no_corpus(why, subject->name);
    calibration_id id = id_of(fit);
    char name[96];
    snprintf(name, sizeof name, "%s h=%u edge_labels=%d %s", fit->kernel->name, fit->options.h,
             fit->options.edge_labels, id.text);
    json_writer out = {0};
    write_kernel(&out, fit);
    pthread_mutex_lock(&subject->lock);
    bool room = !out.text.failed && buffer_make_room(&subject->calibrations, sizeof *fit);
    pthread_mutex_unlock(&subject->lock);
    bool stored =
        (room || failure_no_memory(why)) &&
        store_put_calibration(owner->store, subject->id, name, buffer_span(&out.text), why) &&
        store_commit(owner->store, why);
    buffer_free(&out.text);
    if (!stored) return false;
    pthread_mutex_lock(&subject->lock);
    kernel_spec *replaced = find_fit(&subject->calibrations, fit, id);
    if (replaced) remove_fit(&subject->calibrations, replaced);
    add_fit(&subject->calibrations, fit);
    pthread_mutex_unlock(&subject->lock);
    return true;
}

/* Needs the store's turn, whose holder alone takes fits off the list. */
static bool save_oldest(service *owner, corpus *subject, failure *why) {
    buffer *unsaved = &subject->unsaved_calibrations;
    pthread_mutex_lock(&subject->lock);
    kernel_spec fit = unsaved->size ? *BUFFER_ITEMS(unsaved, kernel_spec) : (kernel_spec){0};
    bool overtaken = find_fit(&subject->calibrations, &fit, (calibration_id){0});
    pthread_mutex_unlock(&subject->lock);
    if (!fit.kernel) return true;
    if (!overtaken && !subject->deleted && !commit_fit(owner, subject, &fit, why)) return false;
    pthread_mutex_lock(&subject->lock);
    remove_fit(unsaved, BUFFER_ITEMS(unsaved, kernel_spec));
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

/* A first fit is in use at once, so that reads go on beside a large write and on a full disk. One
 * that another request has made meanwhile wins. */
static bool adopt_first_fit(corpus *subject, const kernel_spec *spec, const graph_list *graphs,
                            work_context *context, failure *why) {
    kernel_spec fit;
    if (!make_fit(spec, graphs, &fit, context, why)) return false;
    buffer *unsaved = &subject->unsaved_calibrations;
    pthread_mutex_lock(&subject->lock);
    bool known = find_fit(&subject->calibrations, &fit, (calibration_id){0}) ||
                 find_fit(unsaved, &fit, (calibration_id){0});
    bool adopted = !known && buffer_make_room(unsaved, sizeof fit);
    if (adopted) {
        add_fit(unsaved, &fit);
        subject->save_deadline = clock_seconds() + PATIENCE_SECONDS;
    }
    pthread_mutex_unlock(&subject->lock);
    standardizer_release(fit.standardizer);
    return known || adopted || failure_no_memory(why);
}

static bool apply_in_use(service *owner, corpus *subject, kernel_choice *choice) {
    if (apply_known(subject, &subject->calibrations, choice)) return true;
    if (!save_all(owner, subject, false, &(failure){0})) write_back_wake(owner->write_back);
    choice->provisional = apply_known(subject, &subject->unsaved_calibrations, choice);
    return choice->provisional || apply_known(subject, &subject->calibrations, choice);
}

bool calibrations_resolve(service *owner, const corpus_view *view, kernel_choice *choice,
                          work_context *context, failure *why) {
    if (is_calibrated(&choice->spec) || apply_in_use(owner, view->corpus, choice)) return true;
    graph_list graphs;
    if (!admitted_graphs(owner, view, &choice->spec, &graphs, context, why)) return false;
    bool keeps = graphs.count >= LEAST_CALIBRATION_GRAPHS && !*wanted_id(choice).text;
    bool resolved =
        (!keeps || adopt_first_fit(view->corpus, &choice->spec, &graphs, context, why)) &&
        (apply_in_use(owner, view->corpus, choice) ||
         calibrations_fit_on(&graphs, choice, context, why));
    graph_list_free(&graphs);
    return resolved;
}

bool calibrations_refit(service *owner, const corpus_view *view, kernel_choice *choice,
                        work_context *context, failure *why) {
    graph_list graphs;
    if (!admitted_graphs(owner, view, &choice->spec, &graphs, context, why)) return false;
    kernel_spec fit = {0};
    bool fitted = (graphs.count >= 2 ||
                   failure_set(why, FAILURE_INVALID, "too_few_graphs",
                               "A calibration needs at least 2 graphs, and the corpus has %zu that "
                               "this kernel can take.",
                               graphs.count)) &&
                  make_fit(&choice->spec, &graphs, &fit, context, why) &&
                  store_begin(owner->store, why);
    if (fitted) {
        fitted = commit_fit(owner, view->corpus, &fit, why);
        store_end(owner->store);
    }
    if (fitted) apply_fit(&fit, &choice->spec);
    standardizer_release(fit.standardizer);
    graph_list_free(&graphs);
    return fitted;
}

static bool load_fit(void *closure, span text, failure *why) {
    corpus *loaded = closure;
    json_t *value = parse_json(text, &(work_context){0}, &(size_t){0}, why);
    kernel_spec record;
    bool read = value &&
                (buffer_reserve(&loaded->calibrations, sizeof record) || failure_no_memory(why)) &&
                read_kernel(value, &record, NULL, why);
    if (read) buffer_append(&loaded->calibrations, &record, sizeof record);
    json_decref(value);
    return read;
}

bool calibrations_load(store *source, corpus *loaded, failure *why) {
    return store_each_calibration(source, loaded->id, load_fit, loaded, why);
}
