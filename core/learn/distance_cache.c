#include "core/learn/distance_cache.h"

#include "core/interface/fit.h"
#include "core/query/matrix.h"

enum { BAND_ROWS = 32 };

static size_t triangle(size_t rows) { return rows * (rows + 1) / 2; }

static size_t variant_count(const distance_cache *self) {
    return operations_of(&self->space->base)->combine_levels ? grid_variants(self->space) : 0;
}

static size_t levels_kept(const distance_cache *self) {
    kernel_spec deepest = grid_variant_kernel(self->space, 0);
    return spec_levels(&deepest);
}

size_t distance_cache_bytes(const distance_cache *self) {
    return variant_count(self) * triangle(self->count) * levels_kept(self) * sizeof(double);
}

/* For reporting progress. A step is about a nanosecond. */
static uint64_t steps_a_pair(const distance_cache *self, const kernel_spec *spec) {
    double vertices = 0;
    for (size_t i = 0; i < self->count; i++)
        vertices += (double)kernel_vertex_count(spec, self->graphs[i]) / self->count;
    return (uint64_t)kernel_pair_cost(spec, vertices, vertices);
}

uint64_t distance_cache_steps(const distance_cache *self) {
    uint64_t steps = 0;
    for (size_t variant = 0; variant < variant_count(self); variant++) {
        kernel_spec spec = grid_variant_kernel(self->space, variant);
        steps += steps_a_pair(self, &spec);
    }
    return steps * triangle(self->count);
}

static bool gather_and_fit(const distance_cache *self, const kernel_spec *spec, graph_list *all,
                           kernel_spec *fit, work_context *context, failure *why) {
    return self->features.gather(self->features.closure, spec, self->graphs, self->count, all,
                                 context, why) &&
           fit_of(spec, all, fit, context, why);
}

/* Takes each row's cells from the diagonal on, which are the ones that were just computed. */
static void keep_stripe(const distance_cache *self, const matrix_stripe *stripe, size_t levels,
                        double *distances) {
    for (size_t column = stripe->first_row; column < self->count; column++)
        for (size_t i = 0; i < stripe->row_count && stripe->first_row + i <= column; i++)
            memcpy(distances + (triangle(column) + stripe->first_row + i) * levels,
                   stripe->cells + (i * self->count + column) * levels, levels * sizeof *distances);
}

static bool fill_variant(distance_cache *self, size_t variant, work_context *context,
                         failure *why) {
    struct cached_variant *filled = &self->variants[variant];
    kernel_spec spec = grid_variant_kernel(self->space, variant);
    size_t levels = spec_levels(&spec);
    if (!(filled->distances = ALLOCATE(double, triangle(self->count) * levels)))
        return failure_no_memory(why);

    work_context part = context_part(context);
    graph_list all = {0};
    matrix *distances = NULL;
    bool going =
        gather_and_fit(self, &spec, &all, &filled->fit, &part, why) &&
        (distances = matrix_open(&filled->fit, &all, &all, MATRIX_LEVEL_DISTANCES, &part, why));
    uint64_t steps = steps_a_pair(self, &spec);
    for (matrix_stripe stripe;
         going && (going = matrix_next(distances, &stripe, why)) && stripe.row_count;) {
        keep_stripe(self, &stripe, levels, filled->distances);
        size_t rows_left = self->count - stripe.first_row;
        context->steps_done +=
            steps * (triangle(rows_left) - triangle(rows_left - stripe.row_count));
    }
    matrix_close(distances);
    graph_list_free(&all);
    context_end(&part);
    return going;
}

bool distance_cache_fill(distance_cache *self, work_context *context, failure *why) {
    if (!(self->variants = ALLOCATE_ZEROED(struct cached_variant, variant_count(self))))
        return failure_no_memory(why);
    for (size_t variant = 0; variant < variant_count(self); variant++)
        if (!fill_variant(self, variant, context, why)) return false;
    return true;
}

void distance_cache_free(distance_cache *self) {
    for (size_t variant = 0; self->variants && variant < variant_count(self); variant++) {
        spec_release(&self->variants[variant].fit);
        free(self->variants[variant].distances);
    }
    free(self->variants);
}

static bool resolve(const distance_cache *self, size_t candidate, const kernel_spec *fit,
                    kernel_spec *spec, failure *why) {
    if (!fit_apply(fit, spec, why)) return false;
    grid_apply_scales(self->space, candidate, spec);
    return true;
}

typedef struct {
    const kernel_spec *spec;
    const double *distances;
    size_t levels;
    gram *out;
    work_context *context;
} combining;

/* Takes a square of cells at a time, so that their mirror images are written within the cache. */
static bool combine_band(void *closure, size_t band, failure *why) {
    const combining *job = closure;
    size_t first = band * BAND_ROWS, end = MIN(first + BAND_ROWS, job->out->size);
    for (size_t left = 0; left < end; left += BAND_ROWS)
        for (size_t row = first; row < end; row++) {
            double values[BAND_ROWS];
            size_t count = MIN(BAND_ROWS, row + 1 - left);
            operations_of(job->spec)->combine_levels(
                job->spec, job->distances + (triangle(row) + left) * job->levels, job->levels,
                count, values);
            for (size_t i = 0; i < count; i++)
                *gram_cell(job->out, row, left + i) = *gram_cell(job->out, left + i, row) =
                    values[i];
        }
    return context_continue(job->context, why);
}

static bool combine_cached(const distance_cache *self, size_t candidate, kernel_spec *spec,
                           gram *out, work_context *context, failure *why) {
    const struct cached_variant *cached = &self->variants[grid_variant_of(self->space, candidate)];
    combining job = {spec, cached->distances, levels_kept(self), out, context};
    return resolve(self, candidate, &cached->fit, spec, why) &&
           pool_run(context->pool, howmany(self->count, BAND_ROWS), combine_band, &job, why);
}

static bool score_afresh(const distance_cache *self, size_t candidate, kernel_spec *spec, gram *out,
                         work_context *context, failure *why) {
    work_context part = context_part(context);
    graph_list all = {0};
    kernel_spec fit = {0};
    matrix *values = NULL;
    bool going = gather_and_fit(self, spec, &all, &fit, &part, why) &&
                 resolve(self, candidate, &fit, spec, why) &&
                 (values = matrix_open(spec, &all, &all, MATRIX_VALUES, &part, why));
    for (matrix_stripe stripe;
         going && (going = matrix_next(values, &stripe, why)) && stripe.row_count;)
        for (size_t i = 0; i < stripe.row_count; i++)
            for (size_t column = 0; column < self->count; column++)
                *gram_cell(out, stripe.first_row + i, column) = *stripe.cells++;
    matrix_close(values);
    spec_release(&fit);
    graph_list_free(&all);
    context_end(&part);
    return going;
}

gram *distance_cache_gram(const distance_cache *self, size_t candidate, kernel_spec *resolved,
                          work_context *context, failure *why) {
    kernel_spec borrowed = grid_kernel(self->space, candidate);
    *resolved = spec_copy(&borrowed);
    gram *out = gram_new(self->count);
    if ((out || failure_no_memory(why)) && (variant_count(self) ? combine_cached : score_afresh)(
                                               self, candidate, resolved, out, context, why)) {
        gram_rescale(out);
        return out;
    }
    gram_free(out);
    return NULL;
}
