#include "core/learn/sample.h"

#include "core/base/hash.h"
#include "core/interface/fit.h"

/* The first is the matrix of 16,384 graphs. A matrix may take half of the memory that requests may
 * use, and the caches a quarter. */
static const size_t MOST_GRAM_BYTES = 1024 * MEBIBYTE, MOST_CACHE_BYTES = 2048 * MEBIBYTE;

bool whole_matrix_fits(size_t graphs, const work_context *context) {
    return gram_bytes(graphs) <= MIN(MOST_GRAM_BYTES, memory_limit(context) / 2);
}

size_t sample_bytes(size_t size) { return size * (sizeof(uint32_t) + 3 * sizeof(uint64_t)); }

/* The classes take turns to give a random graph, for as long as each has any. */
static bool draw_rows(sample *self) {
    const targets *all = &self->plan->truth;
    uint64_t *order = ALLOCATE(uint64_t, all->count), state = hash_mix(~self->plan->rules.seed);
    uint64_t *turns = ALLOCATE_ZEROED(uint64_t, verdict_size(all->class_count));
    bool drawn = order && turns;
    if (drawn) {
        for (size_t row = 0; row < all->count; row++) order[row] = random_next(&state) << 32 | row;
        qsort(order, all->count, sizeof *order, compare_uint64);
        for (size_t i = 0; i < all->count; i++) {
            uint32_t row = order[i];
            order[i] = turns[all->class_count ? (size_t)all->values[row] : 0]++ << 32 | row;
        }
        qsort(order, all->count, sizeof *order, compare_uint64);
        for (size_t i = 0; i < self->truth.count; i++) order[i] &= UINT32_MAX;
        qsort(order, self->truth.count, sizeof *order, compare_uint64);
        for (size_t i = 0; i < self->truth.count; i++) self->rows[i] = order[i];
    }
    free(order);
    free(turns);
    return drawn;
}

bool sample_open(sample *self, const evaluation_plan *plan, size_t size, work_context *context,
                 failure *why) {
    *self = (sample){plan, context, plan->truth, ALLOCATE(uint32_t, size),
                     ALLOCATE(const graph *, size)};
    self->truth.count = size;
    self->truth.values = ALLOCATE(double, size);
    if (!self->rows || !self->graphs || !self->truth.values || !draw_rows(self))
        return failure_no_memory(why);
    for (size_t i = 0; i < size; i++) {
        self->graphs[i] = plan->graphs[self->rows[i]];
        self->truth.values[i] = plan->truth.values[self->rows[i]];
    }
    for (size_t g = 0; g < plan->space.count; g++)
        self->caches[g] =
            (distance_cache){&plan->space.grids[g], self->graphs, size, plan->features};
    if (whole_matrix_fits(size, context))
        self->cache_bytes_left = MIN(MOST_CACHE_BYTES, memory_limit(context) / 4);
    return true;
}

typedef struct {
    struct recipe_term term;
    kernel_sum kernel;
    gram whole;
} kept_term;

static const kept_term *find_kept(const sample *self, struct recipe_term term) {
    const kept_term *all = BUFFER_ITEMS(&self->kept_terms, kept_term);
    for (size_t i = 0; i < BUFFER_COUNT(&self->kept_terms, kept_term); i++)
        if (all[i].term.grid == term.grid && all[i].term.candidate == term.candidate)
            return &all[i];
    return NULL;
}

void sample_close(sample *self) {
    for (size_t i = 0; i < BUFFER_COUNT(&self->kept_terms, kept_term); i++) {
        kept_term *each = BUFFER_ITEMS(&self->kept_terms, kept_term) + i;
        kernel_sum_release(&each->kernel);
        free(each->whole.cells);
        context_unreserve(self->context, gram_bytes(self->truth.count));
    }
    buffer_free(&self->kept_terms);
    for (size_t g = 0; self->plan && g < self->plan->space.count; g++)
        distance_cache_free(&self->caches[g], self->context);
    free(self->rows);
    free(self->graphs);
    free(self->truth.values);
    *self = (sample){0};
}

static bool keep_term(sample *self, struct recipe_term term, failure *why) {
    size_t bytes = gram_bytes(self->truth.count);
    if (bytes > self->cache_bytes_left || find_kept(self, term)) return true;
    if (!buffer_make_room(&self->kept_terms, sizeof(kept_term))) return failure_no_memory(why);
    if (!context_reserve(self->context, bytes, why)) return false;
    self->cache_bytes_left -= bytes;
    training_matrix alone;
    bool made = training_matrix_make(&alone, self, &(recipe){1, {term}}, why);
    BUFFER_PUSH(&self->kept_terms, kept_term, {term, alone.kernel, alone.whole});
    return made;
}

bool sample_prepare(sample *self, const recipe *wanted, failure *why) {
    for (size_t t = 0; t < wanted->count; t++) {
        struct recipe_term term = wanted->terms[t];
        distance_cache *cache = &self->caches[term.grid];
        if (!distance_cache_fill(cache, term.candidate, &self->cache_bytes_left, self->context,
                                 why))
            return false;
        if (self->plan->space.count > 1 && !distance_cache_has(cache, term.candidate) &&
            !keep_term(self, term, why))
            return false;
    }
    return true;
}

/* Term `t` as a sum of its own, which borrows from the whole. */
static kernel_sum term_alone(const kernel_sum *whole, size_t t) {
    return (kernel_sum){1, {whole->specs[t]}, {whole->scales[t]}};
}

/* Gathers the features of a term, resolves its spec, and multiplies its scale by the mean of its
 * diagonal. */
static bool fit_term(kernel_sum *sum, size_t t, const sample *source, struct recipe_term term,
                     graph_list *graphs, work_context *context, failure *why) {
    const feature_source *features = &source->plan->features;
    size_t count = source->truth.count;
    kernel_spec *spec = &sum->specs[t], fit = {0};
    bool resolved =
        features->gather(features->closure, spec, source->graphs, count, graphs, context, why) &&
        fit_of(spec, graphs, &fit, context, why) &&
        grid_resolve(&source->plan->space.grids[term.grid], term.candidate, &fit, spec, why);
    spec_release(&fit);
    if (!resolved) return false;
    double *diagonal =
        kernel_sum_diagonal(&(kernel_sum){1, {*spec}, {1}}, &(term_lists){{*graphs}}, context, why);
    if (!diagonal) return false;
    double trace = 0;
    for (size_t row = 0; row < count; row++) trace += diagonal[row];
    free(diagonal);
    sum->scales[t] *= mean_of_diagonal(trace, count);
    return true;
}

static bool add_afresh(training_matrix *self, size_t t, const sample *source,
                       struct recipe_term term, failure *why) {
    work_context part = context_part(source->context);
    term_lists graphs = {0};
    sum_rows values = {0};
    bool going = fit_term(&self->kernel, t, source, term, graphs.of_term, &part, why);
    kernel_sum alone = term_alone(&self->kernel, t);
    going = going && sum_rows_open(&values, &alone, &graphs, &graphs, &part, why);
    for (size_t row = 0; going && row < self->whole.size && (going = sum_rows_next(&values, why));
         row++) {
        float *cells = gram_row(&self->whole, row);
        for (size_t i = 0; i < values.columns; i++) cells[i] += gram_cell(values.values[i]);
    }
    sum_rows_close(&values);
    term_lists_free(&graphs);
    context_end(&part);
    return going;
}

static bool add_kept(training_matrix *self, size_t t, const kept_term *kept, work_context *context,
                     failure *why) {
    float share = 1.0F / (float)self->kernel.count;
    spec_release(&self->kernel.specs[t]);
    self->kernel.specs[t] = spec_copy(kept->kernel.specs);
    self->kernel.scales[t] *= kept->kernel.scales[0];
    for (size_t row = 0; row < self->whole.size; row++) {
        float *to = gram_row(&self->whole, row), *from = gram_row(&kept->whole, row);
        for (size_t i = 0; i < self->whole.size; i++) to[i] += share * from[i];
        if (!context_continue(context, why)) return false;
    }
    return true;
}

static bool add_term(training_matrix *self, size_t t, const sample *source, struct recipe_term term,
                     failure *why) {
    const kept_term *kept = find_kept(source, term);
    const distance_cache *cache = &source->caches[term.grid];
    if (kept) return add_kept(self, t, kept, source->context, why);
    if (!distance_cache_has(cache, term.candidate)) return add_afresh(self, t, source, term, why);
    return distance_cache_add(cache, term.candidate, &self->kernel.specs[t],
                              &self->kernel.scales[t], &self->whole, source->context, why);
}

static bool make_whole(training_matrix *self, const sample *source, const recipe *wanted,
                       failure *why) {
    bool made = gram_init(&self->whole, source->truth.count) || failure_no_memory(why);
    for (size_t t = 0; made && t < wanted->count; t++)
        made = add_term(self, t, source, wanted->terms[t], why);
    return made;
}

static bool make_features(training_matrix *self, const sample *source, const recipe *wanted,
                          failure *why) {
    work_context part = context_part(source->context), *claims = &self->claims;
    size_t most_bytes = memory_limit(source->context) / 3;
    feature_matrix *out = &self->features;
    term_lists graphs = {0};
    bool made = true;
    for (size_t t = 0; made && t < wanted->count; t++)
        made = fit_term(&self->kernel, t, source, wanted->terms[t], &graphs.of_term[t], &part, why);
    made =
        made && feature_matrix_explicit(out, &self->kernel, &graphs, most_bytes, claims, why) &&
        (out->rows || feature_matrix_nystrom(out, &self->kernel, &graphs, most_bytes, claims, why));
    term_lists_free(&graphs);
    context_end(&part);
    return made;
}

bool training_matrix_make(training_matrix *self, const sample *source, const recipe *wanted,
                          failure *why) {
    *self = (training_matrix){{wanted->count}, .claims = context_part(source->context)};
    for (size_t t = 0; t < wanted->count; t++) {
        struct recipe_term term = wanted->terms[t];
        kernel_spec borrowed = grid_kernel(&source->plan->space.grids[term.grid], term.candidate);
        self->kernel.specs[t] = spec_copy(&borrowed);
        self->kernel.scales[t] = wanted->count;
    }
    return whole_matrix_fits(source->truth.count, source->context)
               ? make_whole(self, source, wanted, why)
               : make_features(self, source, wanted, why);
}

void training_matrix_free(training_matrix *self) {
    kernel_sum_release(&self->kernel);
    free(self->whole.cells);
    feature_matrix_free(&self->features);
    context_end(&self->claims);
}
