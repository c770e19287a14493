#include "server/service/resolve.h"

#include "core/interface/fit.h"
#include "server/json/calibration.h"
#include "server/service/cache.h"
#include "server/service/calibrations.h"
#include "server/service/catalog.h"
#include "store/calibrations.h"

/* A fit on fewer graphs than this is rough, and lasts only until a graph changes. A larger one
 * lasts until more than a quarter as many graphs have been added, replaced or deleted. */
enum { LEAST_STEADY_GRAPHS = 64, GRAPHS_A_CHANGE = 4 };

static bool is_rough(const fit_basis *basis) { return basis->graph_count < LEAST_STEADY_GRAPHS; }

/* A fit may be newer than the view, and is then used as it is. */
static bool is_stale(const fit_basis *basis, const corpus_state *state) {
    uint64_t allowed = is_rough(basis) ? 0 : basis->graph_count / GRAPHS_A_CHANGE;
    return state->changes > basis->changes + allowed;
}

static bool failure_unknown(failure *why, uint64_t id) {
    failure_no_calibration(why, FAILURE_INVALID, calibration_id_text(id).text);
    failure_prepend_key(why, "calibration");
    return failure_under_key(why, "kernel");
}

/* Takes what a kept fit with this calibration has for the kernel. Its scales suit only its own
 * features, but the calibration itself is all that an id names, within any framework or none. */
static bool apply_kept(service *owner, corpus *subject, uint64_t id, bool with_scales,
                       kernel_choice *choice, work_context *context, failure *why) {
    kernel_spec fit;
    bool applied = calibrations_find(owner, subject, id, &choice->spec, &fit, context, why);
    kernel_spec holder = spec_innermost(&fit), taker = spec_innermost(&choice->spec);
    if (applied && holder.kernel == taker.kernel && spec_depth(&holder) == spec_depth(&taker)) {
        with_scales = with_scales && fit_is_for(&fit, &choice->spec);
        applied = (with_scales || spec_reopen(&fit, TYPE_SCALE) || failure_no_memory(why)) &&
                  fit_apply(&fit, &choice->spec, why);
        choice->nameable = spec_wanted_id(&choice->spec);
    }
    spec_release(&fit);
    return applied;
}

bool resolve_check_named(const kernel_choice *choice, failure *why) {
    uint64_t id = spec_wanted_id(&choice->spec);
    return !id || spec_calibration(&choice->spec) || failure_unknown(why, id);
}

typedef struct {
    corpus_permission *permitted;
    const void *closure;
    char name[MAX_NAME_BYTES + 1]; /* empty until one is found */
} lender_search;

static bool consider_lender(void *closure, span name, failure *why) {
    (void)why;
    lender_search *self = closure;
    if (*self->name) return true;
    snprintf(self->name, sizeof self->name, "%.*s", (int)name.size, name.data);
    if (!self->permitted(self->closure, self->name)) *self->name = '\0';
    return true;
}

bool resolve_named(service *owner, corpus *own, corpus_permission *permitted, const void *closure,
                   kernel_choice *choice, work_context *context, failure *why) {
    uint64_t id = spec_wanted_id(&choice->spec);
    if (!id) return true;
    if (own && !apply_kept(owner, own, id, false, choice, context, why)) return false;
    if (spec_calibration(&choice->spec)) return true;
    lender_search found = {permitted, closure};
    if (!store_each_calibration_holder(owner->store, calibration_id_text(id).text, consider_lender,
                                       &found, why))
        return false;
    corpus *lender = catalog_find(owner->catalog, found.name);
    bool applied = !lender || apply_kept(owner, lender, id, false, choice, context, why);
    corpus_release(lender);
    return applied;
}

bool resolve_on_graphs(const graph_list *graphs, kernel_choice *choice, work_context *context,
                       failure *why) {
    if (spec_is_resolved(&choice->spec)) return true;
    kernel_spec fit;
    if (!fit_of(&choice->spec, graphs, &fit, context, why)) return false;
    bool applied = fit_apply(&fit, &choice->spec, why);
    spec_release(&fit);
    choice->provisional = true;
    /* The same graphs give the same calibration, so its id can be sent back with them. */
    uint64_t id = spec_wanted_id(&choice->spec);
    return applied &&
           (!id || spec_calibration(&choice->spec)->id == id || failure_unknown(why, id));
}

static bool drop_refused(service *owner, const kernel_spec *spec, graph_list *graphs,
                         work_context *context, failure *why) {
    if (kernel_accepts_all(spec)) return true;
    graph_list whole = *graphs;
    *graphs = (graph_list){0};
    bool *accepted = ALLOCATE(bool, whole.count);
    for (size_t i = 0; accepted && i < whole.count; i++)
        accepted[i] = kernel_accepts(spec, graph_list_at(&whole, i).graph, &owner->kernel_limits,
                                     &(failure){0});
    bool made = (accepted || failure_no_memory(why)) &&
                graph_list_subset(&whole, accepted, graphs, context, why);
    free(accepted);
    graph_list_free(&whole);
    return made;
}

/* Every graph that the kernel accepts. One that has synopses can do without the cache. */
static bool accepted_graphs(service *owner, const corpus_view *view, const kernel_spec *spec,
                            graph_list *accepted, work_context *context, failure *why) {
    cache_policy policy = !synopses_of(spec)                        ? CACHE_FILL
                          : kernel_searches_by_synopses_alone(spec) ? CACHE_AS_IS
                                                                    : CACHE_IF_ALL_FIT;
    return cache_features(owner, view, spec, NULL, policy, accepted, context, why) &&
           drop_refused(owner, spec, accepted, context, why);
}

/* Fits every scale and calibration, whatever the kernel gives, so that the fit serves all requests.
 */
static bool fit_corpus(service *owner, const corpus_view *view, const kernel_spec *spec,
                       corpus_fit *fit, work_context *context, failure *why) {
    kernel_spec open = spec_copy(spec);
    graph_list graphs = {0};
    work_context part = context_part(context);
    bool fitted = ((spec_reopen(&open, TYPE_SCALE) && spec_reopen(&open, TYPE_CALIBRATION)) ||
                   failure_no_memory(why)) &&
                  accepted_graphs(owner, view, &open, &graphs, &part, why) &&
                  fit_of(&open, &graphs, &fit->spec, &part, why);
    fit->basis = (fit_basis){view->state.revision, graphs.count, view->state.changes};
    fit->in_use = true;
    graph_list_free(&graphs);
    context_end(&part);
    spec_release(&open);
    return fitted;
}

static bool apply_corpus_fit(const corpus_fit *fit, kernel_choice *choice, failure *why) {
    choice->basis = fit->basis;
    choice->provisional = fit->unsaved || is_rough(&fit->basis);
    choice->nameable = true;
    return fit_apply(&fit->spec, &choice->spec, why);
}

static bool apply_fit_in_use(service *owner, const corpus_view *view, kernel_choice *choice,
                             work_context *context, failure *why) {
    corpus_fit fit = {0};
    bool ready = calibrations_in_use(view->corpus, &choice->spec, &fit) &&
                 !is_stale(&fit.basis, &view->state);
    if (!ready) {
        spec_release(&fit.spec);
        ready = fit_corpus(owner, view, &choice->spec, &fit, context, why) &&
                calibrations_adopt(owner, view->corpus, &fit, why);
        spec_release(&fit.spec);
        /* Whichever is now in use, which may be another request's. */
        ready = ready && calibrations_in_use(view->corpus, &choice->spec, &fit);
    }
    ready = ready && apply_corpus_fit(&fit, choice, why);
    spec_release(&fit.spec);
    return ready;
}

bool resolve_on_corpus(service *owner, const corpus_view *view, kernel_choice *choice,
                       work_context *context, failure *why) {
    if (spec_is_resolved(&choice->spec)) return true;
    const calibration *own = spec_calibration(&choice->spec);
    uint64_t id = own ? own->id : spec_wanted_id(&choice->spec);
    if (!id) return apply_fit_in_use(owner, view, choice, context, why);

    /* The scales in use belong to another calibration than the request's, so it needs its own. */
    if (!apply_kept(owner, view->corpus, id, true, choice, context, why)) return false;
    if (!spec_calibration(&choice->spec)) return failure_unknown(why, id);
    if (spec_is_resolved(&choice->spec)) return true;
    graph_list graphs = {0};
    bool resolved = accepted_graphs(owner, view, &choice->spec, &graphs, context, why) &&
                    resolve_on_graphs(&graphs, choice, context, why);
    graph_list_free(&graphs);
    return resolved;
}

bool resolve_afresh(service *owner, const corpus_view *view, kernel_choice *choice, corpus_fit *fit,
                    work_context *context, failure *why) {
    if (!spec_reopen(&choice->spec, TYPE_SCALE) || !spec_reopen(&choice->spec, TYPE_CALIBRATION))
        return failure_no_memory(why);
    if (spec_is_resolved(&choice->spec)) {
        failure_record(why, FAILURE_INVALID, "nothing_to_calibrate",
                       "The kernel %s takes nothing from the corpus, so it has no calibration.",
                       choice->spec.kernel->name);
        return failure_under_key(why, "kernel");
    }
    if (!fit_corpus(owner, view, &choice->spec, fit, context, why)) return false;
    if (fit->basis.graph_count < 2)
        return failure_set(
            why, FAILURE_INVALID, "too_few_graphs",
            "A calibration needs at least 2 graphs, and the corpus has %zu that this "
            "kernel can take.",
            (size_t)fit->basis.graph_count);
    return apply_corpus_fit(fit, choice, why);
}
