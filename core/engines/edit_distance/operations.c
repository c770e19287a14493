#include "core/engines/edit_distance/operations.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/base/text.h"
#include "core/engines/edit_distance/colours.h"
#include "core/engines/edit_distance/explain.h"
#include "core/interface/graph_list.h"

static bool extract(const kernel_spec *spec, const adjacency *source, buffer *out,
                    work_context *context, failure *why) {
    (void)spec, (void)context;
    return edit_features_extract(source, out, why);
}

/* ---- Scores ---- */

/* Solves one pair after another in the same memory. */
typedef struct {
    edit_model model;
    edit_solver *solver;
    arena memory;
    buffer mapping;
} scorer;

static edit_solver *solver_of(const kernel_spec *spec) {
    return operations_of(spec) == &EXACT_EDIT_OPERATIONS ? edit_solve_exactly : edit_solve_quickly;
}

static scorer scorer_open(const kernel_spec *spec, work_context *context) {
    return (scorer){edit_model_of(spec), solver_of(spec), {context, .borrows = true}};
}

static void scorer_close(scorer *self) {
    arena_free(&self->memory);
    buffer_free(&self->mapping);
}

static bool solve(scorer *self, span a, span b, int32_t limit, edit_bounds *bounds, failure *why) {
    edit_pair pair = edit_pair_of(&self->model.costs, a, b);
    bounds->mapping = (void *)buffer_reserve(&self->mapping, pair.size * sizeof *bounds->mapping);
    return (bounds->mapping || failure_no_memory(why)) && edit_check_size(pair.ceiling, why) &&
           self->solver(&pair, limit, bounds, &self->memory, why);
}

static void name_graph(char name[static 128], block_slice graphs, uint32_t position) {
    const graph *subject = graphs.block->graphs[graphs.first + position];
    if (*graph_id(subject))
        snprintf(name, 128, "\"%.*s\"", SHORTENED(graph_id(subject), 100));
    else
        snprintf(name, 128, "a graph of %" PRIu32 " vertices and %" PRIu32 " edges",
                 subject->vertex_count, subject->edge_count);
}

static bool refuse_for_time(const tile *pairs, uint32_t row, uint32_t column,
                            const work_context *context, failure *why) {
    char a[128], b[128];
    name_graph(a, pairs->rows, row);
    name_graph(b, pairs->columns, column);
    return failure_set(why, FAILURE_LIMIT, OUT_OF_TIME,
                       "The time limit of %g seconds passed before the edit distance between %s "
                       "and %s was proved. Raise \"time_limit\", ask for fewer or smaller graphs, "
                       "or use the kernel ged-upper, which is quick but not exact.",
                       context->time_limit, a, b);
}

static bool score_cell(scorer *self, const tile *pairs, uint32_t row, uint32_t column,
                       int32_t limit, const tile_scores *out, failure *why) {
    enum { PAIRS_BETWEEN_POLLS = 16 }; /* a pair that takes long polls for itself */
    work_context *context = self->memory.context;
    bool exact = self->solver == edit_solve_exactly;
    if (column % PAIRS_BETWEEN_POLLS == 0) {
        if (!context_continue(context, why)) return false;
        if (exact && !context_has_time(context))
            return refuse_for_time(pairs, row, column, context, why);
    }
    edit_bounds bounds;
    if (!solve(self, slice_features(pairs->rows, row), slice_features(pairs->columns, column),
               limit, &bounds, why))
        return false;
    bool beyond = bounds.lower > limit;
    if (exact && !beyond && bounds.lower < bounds.upper)
        return refuse_for_time(pairs, row, column, context, why);
    pair_score found = edit_score(&self->model, beyond ? bounds.lower : bounds.upper);
    tile_scores_set(out, row, column, found);
    if (out->level_distances) out->level_distances[row * out->stride + column] = found.distance;
    return true;
}

static bool score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                  work_context *context, failure *why) {
    scorer self = scorer_open(spec, context);
    int32_t limit = edit_limit(&self.model, pairs->cutoff);
    bool scored = true;
    for (uint32_t r = 0; scored && r < pairs->rows.count; r++)
        for (uint32_t c = pairs->upper_only ? r : 0; scored && c < pairs->columns.count; c++)
            scored = score_cell(&self, pairs, r, c, limit, out, why);
    scorer_close(&self);
    return scored;
}

static bool bracket(const kernel_spec *spec, span a, span b, score_range *proved,
                    work_context *context, failure *why) {
    scorer self = scorer_open(spec, context);
    edit_bounds bounds;
    bool solved = solve(&self, a, b, NO_EDIT_LIMIT, &bounds, why);
    if (solved)
        *proved = (score_range){edit_score(&self.model, bounds.lower),
                                edit_score(&self.model, bounds.upper)};
    scorer_close(&self);
    return solved;
}

static void combine_levels(const kernel_spec *spec, const double *distances, size_t stride,
                           size_t count, double *values) {
    edit_model model = edit_model_of(spec);
    for (size_t i = 0; i < count; i++) values[i] = edit_value(&model, distances[i * stride]);
}

/* ---- The rest ---- */

/* The one level holds the mapping. It has no distance if time ran out. */
static bool explain(const kernel_spec *spec, const adjacency *a, const adjacency *b,
                    explanation *out, work_context *context, failure *why) {
    edit_model model = edit_model_of(spec);
    if (!edit_explain(&model, solver_of(spec), a, b, NULL, out, context, why)) return false;
    const edit_explanation *found = &out->edits;
    bool cut_short = solver_of(spec) == edit_solve_exactly && found->lower < found->upper;
    buffer_append(&out->pairs, found->mapping.data, found->mapping.size);
    BUFFER_PUSH(&out->levels, explained_level,
                {0, LEVEL_OF_MAPPED_PAIRS, cut_short ? NAN : found->upper, 0,
                 BUFFER_COUNT(&out->pairs, mapped_pair)});
    return true;
}

/* That of the quick search. No estimate holds for the exact one. */
static double pair_cost(const kernel_spec *spec, double row_vertices, double column_vertices) {
    (void)spec;
    return 300 * row_vertices * column_vertices;
}

static bool sketches_apply(const kernel_spec *spec, pair_score cutoff) {
    (void)spec;
    return cutoff.distance == 0;
}

/* One token: a hash that any two graphs at distance 0 share, and few others. */
static bool draw_sketch(const kernel_spec *spec, pair_score cutoff, const void *choices,
                        span features, sketch *out, failure *why) {
    (void)cutoff, (void)choices;
    edit_graph subject = edit_graph_of(features);
    edit_model model = edit_model_of(spec);
    uint64_t hash;
    if (!edit_graph_hash(&model.costs, &subject, &hash, why)) return false;
    BUFFER_PUSH(&out->tokens, sparse_entry, {hash, 1});
    return true;
}

static const sketch_operations SKETCHES = {sketches_apply, draw_sketch};

/* Sigma follows from the graphs' sizes, since a sample of distances might never finish. */
static bool fit(kernel_spec *spec, const graph_list *graphs, work_context *context, failure *why) {
    (void)context, (void)why;
    uint64_t total = 0;
    for (size_t i = 0; i < graphs->count; i++) {
        const graph *each = graph_list_at(graphs, i).graph;
        total += (uint64_t)each->vertex_count + each->edge_count;
    }
    spec_find(spec, &PARAMETER_EDIT_SIGMA)->scale[0] = total ? (double)total / graphs->count : 1;
    return true;
}

#define SHARED_OPERATIONS                                                                          \
    .extract = extract, .score = score, .accepts = kernel_can_match, .pair_cost = pair_cost,       \
    .bounds = &EDIT_BOUNDS, .combine_levels = combine_levels, .fit = fit, .sketches = &SKETCHES,   \
    .explain = explain

const kernel_operations EXACT_EDIT_OPERATIONS = {SHARED_OPERATIONS, .bracket = bracket};
const kernel_operations UPPER_EDIT_OPERATIONS = {SHARED_OPERATIONS};
