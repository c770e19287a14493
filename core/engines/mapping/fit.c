/* Fits what a mapping distance kernel takes from its data: its calibration, and each level's
 * median distance, from which an automatic sigma follows. */
#include "core/base/hash.h"
#include "core/engines/mapping/costs/attributed.h"
#include "core/engines/mapping/operations.h"
#include "core/engines/mapping/scaler_fit.h"

/* Large graphs get a smaller sample, since each of their pairs takes milliseconds. */
enum { SAMPLE_PAIRS = 1024, LARGE_SAMPLE_PAIRS = 256, LARGE_VERTICES = 128, PAIRS_A_TASK = 8 };

typedef struct {
    const kernel_spec *spec;
    const graph_list *graphs;
    uint32_t level_count;
    work_context *context;
    size_t count;
    size_t pairs[SAMPLE_PAIRS][2];
    double distances[SAMPLE_PAIRS * MAX_LEVELS];
} sample;

static void add_pair(sample *self, size_t a, size_t b) {
    self->pairs[self->count][0] = a;
    self->pairs[self->count++][1] = b;
}

static void choose_pairs(sample *self) {
    const graph_list *graphs = self->graphs;
    size_t size = graphs->count, vertices = 0;
    self->count = 0;
    if (size < 2) return;
    if (size * (size - 1) / 2 <= SAMPLE_PAIRS) {
        for (size_t a = 0; a < size; a++)
            for (size_t b = 0; b < a; b++) add_pair(self, a, b);
        return;
    }
    for (uint64_t seed = 0; self->count < SAMPLE_PAIRS;) {
        if (self->count == LARGE_SAMPLE_PAIRS && vertices > self->count * LARGE_VERTICES) break;
        size_t a = random_below(&seed, size), b = (a + 1 + random_below(&seed, size - 1)) % size;
        add_pair(self, a, b);
        vertices += graph_list_at(graphs, a).graph->vertex_count;
    }
}

static bool match_pairs(void *closure, size_t task, failure *why) {
    sample *self = closure;
    for (size_t i = task * PAIRS_A_TASK; i < MIN((task + 1) * PAIRS_A_TASK, self->count); i++) {
        double *distances = self->distances + i * self->level_count;
        /* A kernel of one level need not give its levels' distances. */
        tile_scores out = self->level_count > 1 ? (tile_scores){.level_distances = distances}
                                                : (tile_scores){.distances = distances};
        const feature_block *both =
            graph_list_gather(self->graphs, self->pairs[i], 2, self->context, why);
        bool scored =
            both && context_continue(self->context, why) &&
            operations_of(self->spec)
                ->score(self->spec, &(tile){{both, 0, 1}, {both, 1, 1}}, &out, self->context, why);
        block_discard(both, self->context);
        if (!scored) return false;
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
        sum += sorted[i] = self->distances[i * self->level_count + level];
    if (sum == 0) return 1;
    qsort(sorted, count, sizeof *sorted, ascending);
    double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    return median > 0 ? median : sum / count;
}

static bool fit_distances(const kernel_spec *spec, const graph_list *graphs,
                          double *typical_distances, work_context *context, failure *why) {
    sample *drawn = malloc(sizeof *drawn);
    if (!drawn) return failure_no_memory(why);
    drawn->spec = spec;
    drawn->level_count = spec_levels(spec);
    drawn->context = context;
    drawn->graphs = graphs;
    choose_pairs(drawn);
    bool matched =
        pool_run(context->pool, howmany(drawn->count, PAIRS_A_TASK), match_pairs, drawn, why);
    for (uint32_t level = 0; matched && level < spec_levels(spec); level++)
        typical_distances[level] = typical(drawn, level);
    free(drawn);
    return matched;
}

static graph_numbers attributed_numbers(span features) {
    vector_graph source = attributed_graph_of(features, NULL);
    return (graph_numbers){source.first[source.histogram.vertex_count],
                           source.weights,
                           source.measured_count,
                           source.measurement_count,
                           source.measurements,
                           .vertex_stride = source.measurement_count,
                           .column_stride = 1};
}

bool mapping_fit(kernel_spec *spec, const graph_list *graphs, work_context *context, failure *why) {
    parameter_value *moments = spec_find(spec, &PARAMETER_STANDARDIZER);
    if (moments && !moments->fitted &&
        !(moments->fitted = (const calibration *)standardizer_fit(spec, graphs, context, why)))
        return false;
    parameter_value *units = spec_find(spec, &PARAMETER_SCALER);
    if (units && !units->fitted &&
        !(units->fitted =
              (const calibration *)scaler_fit(graphs, attributed_numbers, context, why)))
        return false;
    double *sigma = spec_find(spec, mapping_definition_of(spec)->sigma)->scale;
    return sigma[0] != 0 || fit_distances(spec, graphs, sigma, context, why);
}
