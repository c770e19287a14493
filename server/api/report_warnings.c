/* Sentences on whatever weakens an evaluation's result. */
#include <math.h>

#include "server/api/training_request.h"
#include "server/json/grid.h"
#include "server/json/parameter.h"

static void warn_of_unconverged_fits(json_writer *out, const training_request *self) {
    const search *contest = &self->outcome.contest;
    json_writer list = {0};
    for (const entrant *each = contest->entrants; each < contest->entrants + contest->entrant_count;
         each++)
        for (size_t penalty = 0; penalty < contest->penalties; penalty++)
            if (each->unconverged[penalty])
                write_candidate(&list, &self->plan.space, &each->kernel, penalty);
    span text = buffer_span(&list.text);
    out->text.failed |= list.text.failed;
    if (text.size)
        write_format(out,
                     "Some fits of these candidates did not converge, so their scores and "
                     "predictions are unreliable. A smaller C converges sooner: [%.*s]",
                     (int)text.size, text.data);
    buffer_free(&list.text);
}

/* Only folds that the request lists can divide a group. Tools differ over a few scaffolds, and up
 * to one graph in a hundred cannot move a score. */
static void warn_of_divided_groups(json_writer *out, const training_request *self) {
    const fold_assignment *folds = &self->outcome.folds;
    size_t apart = 0;
    for (size_t row = 0; row < folds->count; row++)
        apart += fold_of(folds, 0, row) != fold_of(folds, 0, self->groups.first_of[row]);
    if (100 * apart > folds->count)
        write_format(out,
                     "The folds divide groups (%s), so the score may be higher than on new ones. "
                     "Graphs that are not in the fold of their group's first: %zu.",
                     training_request_groups(self), apart);
}

/* The first class whose several graphs are all in one fold. */
static void warn_of_confined_class(json_writer *out, const training_request *self) {
    const targets *truth = &self->plan.truth;
    for (uint32_t c = 0; c < truth->class_count; c++) {
        size_t members = 0, with_first = 0, first = 0;
        for (size_t row = 0; row < truth->count; row++) {
            if (truth->values[row] != c) continue;
            size_t fold = fold_of(&self->outcome.folds, 0, row);
            if (!members++) first = fold;
            with_first += fold == first;
        }
        if (members < 2 || with_first < members) continue;
        write_format(
            out,
            "All graphs of the class \"%s\" are in one fold, so the SVM that predicts them "
            "has never seen that class. Other \"groups\" or \"folds\" may suit them.",
            names_text(&self->data.classes, c));
        return;
    }
}

static void warn_of_groups(json_writer *out, const training_request *self) {
    const grouping *groups = &self->groups;
    const json_t *given = read_member(self->query->body, "groups");
    bool is_automatic = !given || json_is_auto(given);
    if (groups->lacking)
        write_format(out, "Graphs without a \"%s\", which stay only with identical ones: %zu.",
                     training_request_groups(self), groups->lacking);
    if (self->plan.given_folds) {
        warn_of_divided_groups(out, self);
        return;
    }
    if (is_automatic && groups->kind == GROUPS_NONE)
        write_string(out, "So few of the graphs differ that identical ones fall in different "
                          "folds. The score says nothing about new graphs.");
    else if (is_automatic && groups->of_molecules && groups->kind != GROUPS_SCAFFOLD)
        write_string(out, "The molecules have too few scaffolds to give each fold its own, so the "
                          "score may not hold on new scaffolds.");
    if (self->plan.rules.folds < self->folds_asked)
        write_format(out, "Only %zu of the graphs differ, so there are that many folds.",
                     groups->count);
    if (2 * groups->largest > self->plan.truth.count)
        write_format(out,
                     "One group holds %zu of the %zu graphs. It is predicted from the rest alone, "
                     "and dominates the score.",
                     groups->largest, self->plan.truth.count);
}

void training_request_write_warnings(json_writer *out, const training_request *self) {
    const protocol *rules = &self->plan.rules;
    const targets *truth = &self->plan.truth;
    write_begin_list_member(out, "warnings");
    query_write_warnings(self->query, out);
    if (!rules->nested)
        write_string(out,
                     "The score is optimistic: best-of-grid chooses the parameters on the very "
                     "folds that it reports. The nested protocol gives an honest one.");
    if (self->data.skipped)
        write_format(out, "Graphs left out, since they have no \"%s\": %zu.", self->data.target,
                     self->data.skipped);
    if (self->data.unlisted)
        write_format(out, "Graphs left out, since no fold lists them: %zu.", self->data.unlisted);
    long rarest = truth->class_count ? lround(truth->shares[truth->rarest] * truth->count) : 0;
    if (truth->class_count && rarest < rules->folds)
        write_format(out,
                     "The class \"%s\" has fewer graphs (%ld) than there are folds, so "
                     "some folds do not test it.",
                     names_text(&self->data.classes, truth->rarest), rarest);
    warn_of_confined_class(out, self);
    warn_of_groups(out, self);
    if (self->outcome.solver != SOLVER_SMO)
        write_format(
            out,
            "The kernel matrix of %zu graphs is too large to hold, so LIBLINEAR trained on "
            "%s.",
            truth->count,
            self->outcome.solver == SOLVER_EXPLICIT
                ? "the kernel's explicit features, which are exact"
                : "Nyström features, which approximate the kernel");
    warn_of_unconverged_fits(out, self);
    write_end_list(out);
}
