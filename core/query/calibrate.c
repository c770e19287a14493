#include "core/query/calibrate.h"

#include "core/base/hash.h"

/* Large graphs get a smaller sample, since each of their pairs takes milliseconds. */
enum { SAMPLE_PAIRS = 1024, LARGE_SAMPLE_PAIRS = 256, LARGE_VERTICES = 128, PAIRS_A_TASK = 8 };

typedef struct {
    const kernel_spec *spec;
    work_context *context;
    size_t count;
    const blob *pairs[SAMPLE_PAIRS][2];
    double distances[SAMPLE_PAIRS * MAX_LEVELS];
} sample;

static void choose_pairs(sample *self, const graph_list *graphs) {
    size_t size = graphs->count, vertices = 0;
    self->count = 0;
    if (size < 2) return;
    if (size * (size - 1) / 2 <= SAMPLE_PAIRS) {
        for (size_t a = 0; a < size; a++) {
            for (size_t b = 0; b < a; b++, self->count++) {
                self->pairs[self->count][0] = graph_list_at(graphs, a).features;
                self->pairs[self->count][1] = graph_list_at(graphs, b).features;
            }
        }
        return;
    }
    for (uint64_t seed = 0; self->count < SAMPLE_PAIRS; self->count++) {
        if (self->count == LARGE_SAMPLE_PAIRS && vertices > self->count * LARGE_VERTICES) break;
        size_t a = random_below(&seed, size), b = (a + 1 + random_below(&seed, size - 1)) % size;
        self->pairs[self->count][0] = graph_list_at(graphs, a).features;
        self->pairs[self->count][1] = graph_list_at(graphs, b).features;
        vertices += graph_list_at(graphs, a).graph->vertex_count;
    }
}

static bool match_pairs(void *closure, size_t task, failure *why) {
    sample *self = closure;
    for (size_t i = task * PAIRS_A_TASK; i < MIN((task + 1) * PAIRS_A_TASK, self->count); i++) {
        tile pair = {&self->pairs[i][0], &self->pairs[i][1], .row_count = 1, .column_count = 1};
        double *distances = self->distances + i * kernel_levels(self->spec);
        if (!context_continue(self->context, why) ||
            !self->spec->kernel->match(self->spec, &pair, distances, self->context, why))
            return false;
    }
    return true;
}

static int ascending(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* The median; if that is 0, the mean; and if that is 0 too, 1. */
static double typical(const sample *self, uint32_t level) {
    double sorted[SAMPLE_PAIRS], sum = 0;
    size_t count = self->count;
    for (size_t i = 0; i < count; i++)
        sum += sorted[i] = self->distances[i * kernel_levels(self->spec) + level];
    if (sum == 0) return 1;
    qsort(sorted, count, sizeof *sorted, ascending);
    double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    return median > 0 ? median : sum / count;
}

static bool fit_distances(const kernel_spec *spec, const graph_list *graphs, calibration *fit,
                          work_context *context, failure *why) {
    sample *drawn = malloc(sizeof *drawn);
    if (!drawn) return failure_no_memory(why);
    drawn->spec = spec;
    drawn->context = context;
    choose_pairs(drawn, graphs);
    bool matched =
        pool_run(context->pool, howmany(drawn->count, PAIRS_A_TASK), match_pairs, drawn, why);
    for (uint32_t level = 0; matched && level < kernel_levels(spec); level++)
        fit->typical_distance[level] = typical(drawn, level);
    free(drawn);
    return matched;
}

static const standardizer *fit_standardizer(const kernel_spec *spec, const graph_list *graphs,
                                            work_context *context, failure *why) {
    const graph **all = graph_list_graphs(graphs);
    span *vectors = ALLOCATE(span, graphs->count);
    for (size_t i = 0; vectors && i < graphs->count; i++)
        vectors[i] = blob_span(graph_list_at(graphs, i).features);
    const standardizer *fitted = NULL;
    if (all && vectors)
        fitted = standardizer_fit(all, vectors, graphs->count, spec->options.h,
                                  spec->options.edge_labels, context, why);
    else
        failure_no_memory(why);
    free(all);
    free(vectors);
    return fitted;
}

bool calibration_fit(const kernel_spec *spec, const graph_list *graphs, calibration *fit,
                     work_context *context, failure *why) {
    kernel_spec fitting = *spec;
    *fit = (calibration){0};
    if (standardizer_is_missing(spec)) {
        fitting.standardizer = fit->standardizer = fit_standardizer(spec, graphs, context, why);
        if (!fit->standardizer) return false;
    }
    if (!sigma_is_auto(spec) || fit_distances(&fitting, graphs, fit, context, why)) return true;
    standardizer_release(fit->standardizer);
    fit->standardizer = NULL;
    return false;
}

void calibration_apply(const calibration *fit, kernel_spec *spec) {
    if (standardizer_is_missing(spec)) spec->standardizer = standardizer_retain(fit->standardizer);
    if (!sigma_is_auto(spec)) return;
    /* At the median itself the kernel is too flat, and an SVM on it loses half its accuracy. */
    double divisor = spec->form == FORM_GAUSSIAN ? 4 : 2;
    for (uint32_t level = 0; level < kernel_levels(spec); level++)
        spec->sigma[level] = fit->typical_distance[level] / divisor;
}
