#include "core/learn/distance_cache.h"

#include <float.h>

#include "core/kernels/mapping.h"
#include "core/query/matrix.h"

enum { BAND_ROWS = 32 };

static size_t triangle(size_t rows) { return rows * (rows + 1) / 2; }
static size_t levels_kept(const distance_cache *self) {
    return (size_t)axis_last(&self->space->axes[AXIS_H]) + 1;
}

static size_t variants_matched(const distance_cache *self) {
    return self->space->base.kernel->match ? self->space->axes[AXIS_EDGE_LABELS].count : 0;
}

size_t distance_cache_bytes(const distance_cache *self) {
    return variants_matched(self) * triangle(self->count) * levels_kept(self) * sizeof(double);
}

/* A step is about a nanosecond, and matching takes two for each pair of vertices at each level. */
static uint64_t steps_a_pair(const distance_cache *self, bool edge_labels) {
    uint64_t vertices = 0;
    for (const graph_entry *item = self->graphs; item < self->graphs + self->count; item++)
        vertices += item->graph->vertex_count + (edge_labels ? item->graph->edge_count : 0);
    vertices /= self->count;
    return 2 * vertices * vertices * levels_kept(self);
}

uint64_t distance_cache_steps(const distance_cache *self) {
    uint64_t steps = 0;
    for (size_t v = 0; v < variants_matched(self); v++)
        steps += steps_a_pair(self, self->space->axes[AXIS_EDGE_LABELS].values[v]);
    return steps * triangle(self->count);
}

static bool parent_cancelled(void *parent) { return !context_continue(parent, &(failure){0}); }

/* A part of the work that keeps its own count of steps, and whose claims end with it. It knows of
 * the whole's claims, so that it does not wait for memory that they hold. */
static work_context part_of(work_context *whole) {
    return (work_context){.pool = whole->pool,
                          .budget = whole->budget,
                          .totals = whole->totals,
                          .abandoned = parent_cancelled,
                          .owner = whole,
                          .reserved = whole->reserved};
}

static void end_part(work_context *part) {
    const work_context *whole = part->owner;
    context_unreserve(part, part->reserved - whole->reserved);
}

/* Takes each row's cells from the diagonal on, which are the ones that it has just matched. */
static void keep_stripe(const distance_cache *self, const matrix_stripe *stripe,
                        double *distances) {
    size_t levels = levels_kept(self);
    for (size_t column = stripe->first_row; column < self->count; column++)
        for (size_t i = 0; i < stripe->row_count && stripe->first_row + i <= column; i++)
            memcpy(distances + (triangle(column) + stripe->first_row + i) * levels,
                   stripe->cells + (i * self->count + column) * levels, levels * sizeof *distances);
}

static bool fill_variant(distance_cache *self, bool edge_labels, work_context *context,
                         failure *why) {
    kernel_spec spec = self->space->base;
    spec.options.h = levels_kept(self) - 1;
    spec.options.edge_labels = edge_labels;
    calibration *fit = &self->variants[edge_labels].fit;
    double *distances = self->variants[edge_labels].distances =
        ALLOCATE(double, triangle(self->count) * levels_kept(self));
    if (!distances) return failure_no_memory(why);

    work_context part = part_of(context);
    graph_list all = {0};
    matrix *matching = NULL;
    bool filled = graph_list_of_items(&spec, self->graphs, self->count, &all, &part, why) &&
                  calibration_fit(&spec, &all, fit, &part, why);
    if (!spec.standardizer) spec.standardizer = fit->standardizer;
    filled =
        filled && (matching = matrix_open(&spec, &all, &all, MATRIX_LEVEL_DISTANCES, &part, why));
    uint64_t steps = steps_a_pair(self, edge_labels);
    for (matrix_stripe stripe;
         filled && (filled = matrix_next(matching, &stripe, why)) && stripe.row_count;) {
        keep_stripe(self, &stripe, distances);
        size_t rows_left = self->count - stripe.first_row;
        context->steps_done +=
            steps * (triangle(rows_left) - triangle(rows_left - stripe.row_count));
    }
    matrix_close(matching);
    graph_list_free(&all);
    end_part(&part);
    return filled;
}

bool distance_cache_fill(distance_cache *self, work_context *context, failure *why) {
    for (size_t v = 0; v < variants_matched(self); v++)
        if (!fill_variant(self, self->space->axes[AXIS_EDGE_LABELS].values[v], context, why))
            return false;
    return true;
}

void distance_cache_free(distance_cache *self) {
    for (size_t v = 0; v < COUNT_OF(self->variants); v++) {
        standardizer_release(self->variants[v].fit.standardizer);
        free(self->variants[v].distances);
    }
}

kernel_spec distance_cache_kernel(const distance_cache *self, size_t candidate) {
    const grid *space = self->space;
    kernel_spec spec = space->base;
    spec.options.edge_labels = grid_value(space, candidate, AXIS_EDGE_LABELS);
    spec.options.h = grid_value(space, candidate, AXIS_H);
    if (!spec.kernel->match) return spec;

    const calibration *fit = &self->variants[spec.options.edge_labels].fit;
    if (!spec.standardizer) spec.standardizer = fit->standardizer;
    spec.form = grid_value(space, candidate, AXIS_FORM);
    calibration_apply(fit, &spec);
    double sigma = grid_value(space, candidate, AXIS_SIGMA);
    double scale = grid_value(space, candidate, AXIS_SIGMA_SCALE);
    for (uint32_t level = 0; level < kernel_levels(&spec); level++)
        spec.sigma[level] = MIN(MAX(scale * (sigma ? sigma : spec.sigma[level]), DBL_MIN), DBL_MAX);
    return spec;
}

typedef struct {
    const distance_cache *source;
    const kernel_spec *spec;
    gram *out;
    work_context *context;
} mapping;

/* Goes down the band's columns, so that the mirror images are written along rows. */
static bool map_band(void *closure, size_t band, failure *why) {
    const mapping *job = closure;
    const double *distances = job->source->variants[job->spec->options.edge_labels].distances;
    size_t levels = levels_kept(job->source), first = band * BAND_ROWS;
    size_t end = MIN(first + BAND_ROWS, job->out->size);
    for (size_t column = 0; column < end; column++)
        for (size_t row = MAX(first, column); row < end; row++)
            *gram_cell(job->out, row, column) = *gram_cell(job->out, column, row) =
                mapping_value(job->spec, distances + (triangle(row) + column) * levels);
    return context_continue(job->context, why);
}

static bool score_histograms(const distance_cache *self, const kernel_spec *spec, gram *out,
                             work_context *context, failure *why) {
    work_context part = part_of(context);
    graph_list all = {0};
    matrix *scoring = NULL;
    bool scored = graph_list_of_items(spec, self->graphs, self->count, &all, &part, why) &&
                  (scoring = matrix_open(spec, &all, &all, MATRIX_VALUES, &part, why));
    for (matrix_stripe stripe;
         scored && (scored = matrix_next(scoring, &stripe, why)) && stripe.row_count;)
        for (size_t i = 0; i < stripe.row_count; i++)
            for (size_t column = 0; column < self->count; column++)
                *gram_cell(out, stripe.first_row + i, column) = *stripe.cells++;
    matrix_close(scoring);
    graph_list_free(&all);
    end_part(&part);
    return scored;
}

gram *distance_cache_gram(const distance_cache *self, size_t candidate, work_context *context,
                          failure *why) {
    kernel_spec spec = distance_cache_kernel(self, candidate);
    gram *out = gram_new(self->count);
    bool made = !out ? failure_no_memory(why)
                : spec.kernel->match
                    ? pool_run(context->pool, howmany(self->count, BAND_ROWS), map_band,
                               &(mapping){self, &spec, out, context}, why)
                    : score_histograms(self, &spec, out, context, why);
    if (!made) {
        gram_free(out);
        return NULL;
    }
    gram_rescale(out);
    return out;
}
