#include "core/learn/distance_cache.h"

#include "core/interface/fit.h"
#include "core/query/matrix.h"

enum { BAND_ROWS = 32 };

static size_t triangle(size_t rows) { return rows * (rows + 1) / 2; }

/* For reporting progress. A step is about a nanosecond. */
static uint64_t steps_a_pair(const distance_cache *self, const kernel_spec *spec) {
    double vertices = 0;
    for (size_t i = 0; i < self->count; i++)
        vertices += (double)kernel_vertex_count(spec, self->graphs[i]) / self->count;
    return (uint64_t)kernel_pair_cost(spec, vertices, vertices);
}

void distance_cache_plan_steps(distance_cache *self, work_context *context) {
    self->counts_steps = operations_of(&self->space->base)->combine_levels;
    for (size_t variant = 0; self->counts_steps && variant < grid_variants(self->space);
         variant++) {
        kernel_spec spec = grid_variant_kernel(self->space, variant);
        context->steps_planned += steps_a_pair(self, &spec) * triangle(self->count);
    }
}

/* Takes each row's cells from the diagonal on, which are the ones that were just computed. */
static void keep_stripe(const distance_cache *self, const matrix_stripe *stripe, size_t levels,
                        double *distances) {
    for (size_t column = stripe->first_row; column < self->count; column++)
        for (size_t i = 0; i < stripe->row_count && stripe->first_row + i <= column; i++)
            memcpy(distances + (triangle(column) + stripe->first_row + i) * levels,
                   stripe->cells + (i * self->count + column) * levels, levels * sizeof *distances);
}

static bool fill_variant(const distance_cache *self, const kernel_spec *spec,
                         struct cached_variant *filled, work_context *context, failure *why) {
    if (!(filled->distances = ALLOCATE(double, triangle(self->count) * filled->levels)))
        return failure_no_memory(why);
    uint64_t steps = self->counts_steps ? steps_a_pair(self, spec) : 0;

    work_context part = context_part(context);
    graph_list all = {0};
    matrix *distances = NULL;
    bool going =
        self->features.gather(self->features.closure, spec, self->graphs, self->count, &all, &part,
                              why) &&
        fit_of(spec, &all, &filled->fit, &part, why) &&
        (distances = matrix_open(&filled->fit, &all, &all, MATRIX_LEVEL_DISTANCES, &part, why));
    for (matrix_stripe stripe;
         going && (going = matrix_next(distances, &stripe, why)) && stripe.row_count;) {
        keep_stripe(self, &stripe, filled->levels, filled->distances);
        size_t rows_left = self->count - stripe.first_row;
        context->steps_done +=
            steps * (triangle(rows_left) - triangle(rows_left - stripe.row_count));
    }
    matrix_close(distances);
    graph_list_free(&all);
    context_end(&part);
    return going;
}

bool distance_cache_fill(distance_cache *self, size_t candidate, size_t *bytes_left,
                         work_context *context, failure *why) {
    if (!operations_of(&self->space->base)->combine_levels || distance_cache_has(self, candidate))
        return true;
    size_t variant = grid_variant_of(self->space, candidate);
    kernel_spec spec = grid_variant_kernel(self->space, variant);
    size_t bytes = triangle(self->count) * spec_levels(&spec) * sizeof(double);
    if (bytes > *bytes_left) return true;
    if (!self->variants &&
        !(self->variants = ALLOCATE_ZEROED(struct cached_variant, grid_variants(self->space))))
        return failure_no_memory(why);
    if (!context_reserve(context, bytes, why)) return false;
    *bytes_left -= bytes;
    self->reserved += bytes;
    self->variants[variant].levels = spec_levels(&spec);
    return fill_variant(self, &spec, &self->variants[variant], context, why);
}

bool distance_cache_has(const distance_cache *self, size_t candidate) {
    return self->variants && self->variants[grid_variant_of(self->space, candidate)].distances;
}

void distance_cache_free(distance_cache *self, work_context *context) {
    for (size_t variant = 0; self->variants && variant < grid_variants(self->space); variant++) {
        spec_release(&self->variants[variant].fit);
        free(self->variants[variant].distances);
    }
    free(self->variants);
    context_unreserve(context, self->reserved);
}

typedef struct {
    const kernel_spec *spec;
    const struct cached_variant *cached;
    double scale;
    gram *out;
    work_context *context;
} combining;

static void combine(const combining *job, size_t row, size_t column, size_t count, double *values) {
    size_t levels = job->cached->levels;
    operations_of(job->spec)->combine_levels(
        job->spec, job->cached->distances + (triangle(row) + column) * levels, levels, count,
        values);
}

/* Takes a square of cells at a time, so that their mirror images are written within the cache. */
static bool combine_band(void *closure, size_t band, failure *why) {
    const combining *job = closure;
    size_t first = band * BAND_ROWS, end = MIN(first + BAND_ROWS, job->out->size);
    for (size_t left = 0; left < end; left += BAND_ROWS)
        for (size_t row = first; row < end; row++) {
            double values[BAND_ROWS];
            size_t count = MIN(BAND_ROWS, row + 1 - left);
            combine(job, row, left, count, values);
            for (size_t i = 0; i < count; i++)
                gram_row(job->out, left + i)[row] = gram_row(job->out, row)[left + i] +=
                    gram_cell(values[i] / job->scale);
        }
    return context_continue(job->context, why);
}

bool distance_cache_add(const distance_cache *self, size_t candidate, kernel_spec *spec,
                        double *scale, gram *out, work_context *context, failure *why) {
    combining job = {spec, &self->variants[grid_variant_of(self->space, candidate)], .out = out,
                     .context = context};
    if (!grid_resolve(self->space, candidate, &job.cached->fit, spec, why)) return false;
    double trace = 0;
    for (size_t row = 0; row < self->count; row++) {
        double value;
        combine(&job, row, row, 1, &value);
        trace += value;
    }
    job.scale = *scale *= mean_of_diagonal(trace, self->count);
    return pool_run(context->pool, howmany(self->count, BAND_ROWS), combine_band, &job, why);
}
