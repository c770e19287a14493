#include <math.h>

#include "core/base/hash.h"
#include "core/engines/mapping/bounds/duals.h"
#include "core/engines/mapping/bounds/index.h"
#include "core/engines/mapping/bounds/query.h"
#include "core/engines/mapping/match.h"
#include "core/engines/mapping/operations.h"
#include "core/query/search.h"
#include "tests/unit/parts.h"
#include "tests/unit/support.h"

typedef struct {
    uint32_t count, most_vertices, most_labels, h;
    double degree;
    double closeness; /* that the bounds must reach */
    int edge_labels;
    unsigned parts; /* the GRAPH_ flags of what else the graphs have */
} recipe;

/* One graph in eight repeats an earlier one. The caller releases the spec. */
static graph_list make_corpus(const recipe *from, kernel_spec *spec, uint64_t *seed) {
    const graph **graphs = ALLOCATE_ZEROED(const graph *, from->count);
    assert_non_null(graphs);
    for (uint32_t i = 0; i < from->count; i++) {
        uint32_t vertices = random_below(seed, from->most_vertices + 1);
        uint32_t labels = 1 + random_below(seed, from->most_labels);
        graphs[i] = i % 8 == 7 ? renumbered_graph(seed, graphs[random_below(seed, i)])
                               : random_graph(seed, "", vertices, from->degree, labels);
        if (i % 8 != 7 && from->parts) graphs[i] = with_parts(seed, graphs[i], from->parts);
    }
    set_parameter(spec, "h", from->h);
    graph_list corpus = list_of(spec, graphs, from->count);

    /* A few graphs only, so that others bring labels that the fit never saw. */
    graph_list few = list_of(spec, graphs, 4);
    if (operations_of(spec)->fit)
        assert_ok(operations_of(spec)->fit(spec, &few, &(work_context){0}, &why));
    graph_list_free(&few);
    for (uint32_t i = 0; i < from->count; i++) graph_release(graphs[i]);
    free(graphs);
    return corpus;
}

/* The sums of the bounds and of the exact distances. */
typedef struct {
    double by_marginals, in_sigmas; /* each level's, over its sigma */
    double by_sums, distance;
} totals;

static float dequantized(quantized_bound bound) {
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)bound << 16}, sizeof value);
    return value;
}

static totals check_bounds(kernel_spec spec, const feature_block *graphs, uint32_t query) {
    assert_ok(kernel_index_block(&spec, graphs, &(work_context){0}, &why));
    const bound_index *index = graphs->index;
    mapping_model model = mapping_model_of(&spec);
    size_t levels = model.level_count;
    double *distances = ALLOCATE(double, (graphs->count * levels)), sigma[MAX_LEVELS] = {0};
    assert_non_null(distances);
    tile row = {{graphs, query, 1}, block_whole(graphs)};
    assert_ok(mapping_match(&model, &row, distances, &(work_context){0}, &why));
    for (size_t level = 0; level < levels; level++) sigma[level] = distances[level] / 2 + 1;
    value_rule rule = {levels, sigma, .laplacian = query % 2, .normalize = true};
    bound_order order = {query % 2 ? ORDER_BY_LAPLACIAN_VALUE : ORDER_BY_GAUSSIAN_VALUE, sigma};

    span own = block_features(graphs, query);
    work_context context = {0};
    prepared_query by_value, by_distance;
    assert_ok(prepared_query_open(&by_value, &model, order, own, &context, &why));
    assert_ok(prepared_query_open(&by_distance, &model, (bound_order){ORDER_BY_DISTANCE}, own,
                                  &context, &why));
    synopsis *digest;
    assert_ok(digest = block_sums_build(&model, graphs, &context, &why));
    totals sum = {0};
    for (unsigned set = 0; set < simd_supported_count(); set++) {
        quantized_bound of_values[BLOCK_CAPACITY], of_distances[BLOCK_CAPACITY];
        assert_ok(simd_choose(simd_name(set), &why));
        prepared_query_bound_all(&by_value, (void *)digest->bytes, of_values);
        prepared_query_bound_all(&by_distance, (void *)digest->bytes, of_distances);
        for (uint32_t c = 0; c < graphs->count; c++) {
            const double *exact = distances + c * levels;
            double bounds[MAX_LEVELS], distance = 0;
            prepared_query_bound_one(&by_value, block_features(graphs, c),
                                     bound_index_marginals(index, c), bounds);
            for (size_t level = 0; level < levels; level++) {
                assert_true(bounds[level] >= 0 && bounds[level] <= exact[level]);
                sum.by_marginals += bounds[level] / sigma[level];
                sum.in_sigmas += exact[level] / sigma[level];
                distance += exact[level];
            }
            assert_in_range(of_values[c], 0, quantized_bound_of_value(mapping_value(&rule, exact)));
            assert_in_range(of_distances[c], 0, quantized_bound_of_distance(distance));
            assert_true(quantized_bound_best_case(&rule, false, of_values[c]).value >=
                        mapping_value(&rule, exact));
            assert_true(quantized_bound_best_case(&rule, true, of_distances[c]).distance <=
                        distance);
            sum.by_sums += dequantized(of_distances[c]);
            sum.distance += distance;
        }
    }
    synopsis_release(digest);
    prepared_query_close(&by_value);
    prepared_query_close(&by_distance);
    free(distances);
    return sum;
}

static void bounds_hold_and_are_close(void **state) {
    (void)state;
    static const recipe RECIPES[] = {
        {70, 12, 3, 3, 2, 0.6, EDGE_LABELS_AS_VERTICES},
        {70, 14, 3, 3, 2, 0.6, EDGE_LABELS_NATIVE},
        {70, 14, 3, 3, 3, 0.6, EDGE_LABELS_NATIVE, GRAPH_DIRECTED},
        {40, 20, 12, 2, 3, 0.75},
        {40, 9, 4, 0, 2, 0.8},
        {40, 24, 1, 20, 9, 0.97}, /* one axis: only the slack keeps these from being exact */
        {12, 90, 2, 20, 160, 0},  /* counts past what a float holds */
    };
    uint64_t seed = 3;
    for (const kernel *const *each = KERNELS; *each; each++)
        for (size_t i = 0; (*each)->operations == &MAPPING_OPERATIONS && i < COUNT_OF(RECIPES);
             i++) {
            kernel_spec spec = spec_defaults(*each);
            set_parameter(&spec, "edge_labels", RECIPES[i].edge_labels);
            graph_list corpus = make_corpus(&RECIPES[i], &spec, &seed);
            for (uint32_t query = 1; query < 5; query++) {
                totals sum = check_bounds(spec, corpus.parts->block, query);
                assert_true(sum.by_marginals > RECIPES[i].closeness * sum.in_sigmas);
                /* The first stage gives up closeness on huge sums, to stay within a float. */
                if (RECIPES[i].h < MAX_DEPTH)
                    assert_true(sum.by_sums > RECIPES[i].closeness / 2 * sum.distance);
            }
            spec_release(&spec);
            graph_list_free(&corpus);
        }
}

/* Returns the share of one level's distances that the duals reach, on the worst instruction set. */
static double check_duals(const mapping_model *model, const feature_block *graphs, uint32_t query,
                          uint32_t level, const double *distances) {
    work_context context = {0};
    arena memory = {.context = &context};
    dual_rows rows;
    assert_ok(dual_rows_open(&rows, mapping_space(model, level), block_features(graphs, query),
                             &(growing_claim){0}, &why));
    double share = 1;
    for (unsigned set = 0; set < simd_supported_count(); set++) {
        assert_ok(simd_choose(simd_name(set), &why));
        double bounded = 0, total = 0;
        for (uint32_t c = 0; c < graphs->count; c++) {
            double bound, exact = distances[c * model->level_count + level];
            assert_ok(
                SIMD_CHOSEN(duals_bound)(&rows, block_features(graphs, c), &bound, &memory, &why));
            assert_true(bound >= 0 && bound * MATCH_SHORTFALL <= exact);
            bounded += bound;
            total += exact;
        }
        share = MIN(share, bounded / total);
    }
    dual_rows_close(&rows);
    arena_free(&memory);
    return share;
}

static void dual_bounds_hold_and_are_close(void **state) {
    (void)state;
    static const recipe RECIPES[] = {
        {40, 150, 30, 3, 4, 0.9}, {60, 14, 3, 3, 3, 0.9, EDGE_LABELS_NATIVE, GRAPH_DIRECTED},
        {60, 2, 9, 2, 1, 0.99},  /* with a point or two, only the slack keeps these from being exact
                                  */
        {40, 24, 1, 8, 9, 0.6},  /* likewise with one axis, and their squares are rounded */
        {12, 90, 2, 20, 160, 0}, /* squares past what a float holds */
    };
    uint64_t seed = 7;
    for (size_t i = 0; i < 2 * COUNT_OF(RECIPES); i++) {
        const recipe *from = &RECIPES[i / 2];
        kernel_spec spec = spec_defaults(kernel_named(i % 2 ? "st-mdkv" : "mdkv"));
        set_parameter(&spec, "edge_labels", from->edge_labels);
        graph_list corpus = make_corpus(from, &spec, &seed);
        const feature_block *graphs = corpus.parts->block;
        mapping_model model = mapping_model_of(&spec);
        double *distances = ALLOCATE(double, ((size_t)graphs->count * model.level_count));
        assert_non_null(distances);
        for (uint32_t query = 0; query < 8; query++) {
            tile row = {{graphs, query, 1}, block_whole(graphs)};
            assert_ok(mapping_match(&model, &row, distances, &(work_context){0}, &why));
            for (uint32_t level = 1; level < model.level_count; level++)
                assert_true(check_duals(&model, graphs, query, level, distances) >=
                            from->closeness);
        }
        free(distances);
        spec_release(&spec);
        graph_list_free(&corpus);
    }
}

/* Returns the share of the distances that the second stage reaches. */
static double check_best_cases(const kernel_spec *spec, const feature_block *graphs,
                               uint32_t query) {
    const kernel_bounds *filters = operations_of(spec)->bounds;
    rank_order order = query % 2 ? BY_VALUE : BY_DISTANCE;
    work_context context = {0};
    double bounded = 0, total = 0;
    synopsis *digest;
    assert_ok(digest = filters->synopses->build(spec, graphs, &context, &why));
    for (unsigned set = 0; set < simd_supported_count(); set++) {
        assert_ok(simd_choose(simd_name(set), &why));
        void *prepared;
        assert_ok(prepared =
                      filters->prepare(spec, block_features(graphs, query), order, &context, &why));
        quantized_bound first_stage[BLOCK_CAPACITY];
        filters->synopses->bound_all(prepared, digest, digest, first_stage);
        for (uint32_t c = 0; c < graphs->count; c++) {
            block_slice other = {graphs, c, 1};
            pair_score exact = score_pair(spec, (block_slice){graphs, query, 1}, other), best;
            filters->bound_each(prepared, &other, 1, &best);
            assert_in_range(first_stage[c], 0, filters->quantize(prepared, exact));
            assert_true(best.distance <= exact.distance && best.value >= exact.value);
            bounded += best.distance;
            total += exact.distance;
        }
        filters->release(prepared, &context);
    }
    synopsis_release(digest);
    return bounded / total;
}

static void bounds_hold_with_weights_and_measurements(void **state) {
    (void)state;
    enum { ALL = GRAPH_DIRECTED | GRAPH_HAS_WEIGHTS | GRAPH_HAS_MEASUREMENTS };
    static const recipe RECIPES[] = {
        {60, 14, 3, 3, 3, 0.7, EDGE_LABELS_NATIVE, ALL},
        {30, 10, 3, 2, 2, 0.6, EDGE_LABELS_AS_VERTICES, ALL},
        {60, 6, 1, 0, 2, 0.7, EDGE_LABELS_IGNORED, GRAPH_HAS_MEASUREMENTS},
        {40, 1, 1, 20, 2, 0.7, EDGE_LABELS_IGNORED,
         ALL}, /* only the slack keeps some from being exact */
        {30, 16, 1, 20, 9, 0.5, EDGE_LABELS_IGNORED, GRAPH_HAS_WEIGHTS},
        {5, 420, 900, 1, 1, 0, EDGE_LABELS_IGNORED, ALL}, /* more axes than the bound reads */
    };
    uint64_t seed = 6;
    for (size_t i = 0; i < COUNT_OF(RECIPES); i++) {
        kernel_spec spec = spec_defaults(kernel_named("mdka"));
        set_parameter(&spec, "edge_labels", RECIPES[i].edge_labels);
        graph_list corpus = make_corpus(&RECIPES[i], &spec, &seed);
        for (uint32_t query = 1; query < 5; query++)
            assert_true(check_best_cases(&spec, corpus.parts->block, query) > RECIPES[i].closeness);
        spec_release(&spec);
        graph_list_free(&corpus);
    }
}

static void cutoffs_past_any_distance_admit_every_graph(void **state) {
    (void)state;
    assert_int_equal(quantized_bound_of_distance(0), 0);
    assert_int_equal(quantized_bound_of_distance(1e300), WORST_QUANTIZED_BOUND);
    assert_int_equal(quantized_bound_of_distance(INFINITY), WORST_QUANTIZED_BOUND);
}

static void the_index_claims_its_size_and_can_be_cancelled(void **state) {
    (void)state;
    enum { COUNT = 40 };
    uint64_t seed = 5;
    kernel_spec spec = spec_defaults(kernel_named("mdkv"));
    graph_list corpus = make_corpus(&(recipe){COUNT, 20, 4, 3, 2}, &spec, &seed);
    mapping_model model = mapping_model_of(&spec);

    memory_budget budget = {.limit = MEBIBYTE};
    work_context context = {.budget = &budget};
    bound_index *index;
    assert_ok(index = bound_index_new(&model, corpus.parts->block, &context, &why));
    assert_in_range(bound_index_marginals(index, COUNT - 1) - (char *)index, 1, index->size - 1);
    assert_int_equal(budget.used, index->size);
    context_end(&context);

    budget.limit = index->size - 1;
    assert_fails(bound_index_new(&model, corpus.parts->block, &context, &why), "memory_limit");
    context.cancelled = true;
    assert_fails(bound_index_new(&model, corpus.parts->block, &context, &why), "cancelled");
    assert_fails(block_sums_build(&model, corpus.parts->block, &context, &why), "cancelled");
    assert_int_equal(budget.used, 0);
    free(index);
    graph_list_free(&corpus);
}

/* Every graph that the query allows, in order. */
static hit *rank_row(const search_terms *terms, const search_query *query, size_t *count) {
    hit *all = ALLOCATE(hit, terms->corpus->count);
    assert_non_null(all);
    *count = 0;
    for (size_t i = 0; i < terms->corpus->count; i++) {
        if ((terms->mask && !terms->mask[i]) || (i >= query->skip_from && i < query->skip_to))
            continue;
        pair_score found =
            score_pair(terms->spec, query->graph, graph_list_slice(terms->corpus, i, 1));
        all[(*count)++] = (hit){found.value, found.distance, i};
    }
    hits_sort(terms->order, all, *count);
    return all;
}

static void check_search(search_terms terms, const search_query *query, pool *threads) {
    size_t allowed;
    hit *expected = rank_row(&terms, query, &allowed);
    const size_t limits[] = {1, 10, 700, SIZE_MAX};
    hit *wanted = ALLOCATE(hit, allowed);
    assert_non_null(wanted);
    for (size_t i = 0; i < 3 * COUNT_OF(limits); i++) {
        terms.k = limits[i / 3];
        terms.cutoff = (pair_score){i % 3 == 1 ? expected[5].value : 0,
                                    i % 3 == 2 ? expected[30].distance : INFINITY};
        size_t count = 0;
        for (const hit *each = expected; each < expected + allowed && count < terms.k; each++)
            if (each->value >= terms.cutoff.value && each->distance <= terms.cutoff.distance)
                wanted[count++] = *each;

        memory_budget budget = {.limit = SIZE_MAX};
        work_context context = {.pool = threads, .budget = &budget};
        search_result found;
        assert_ok(search_all(&terms, query, 1, &found, &context, &why));
        assert_int_equal(found.hit_count, count);
        assert_memory_equal(found.hits, wanted, count * sizeof(hit));
        assert_int_equal(found.considered, allowed);
        /* Random measurements leave all graphs about equally far apart, so that few are pruned. */
        bool measured = spec_integer(terms.spec, &PARAMETER_NODE_ATTRIBUTES);
        if (operations_of(terms.spec)->bounds && terms.k <= 10)
            assert_true(found.solved < (measured ? allowed : allowed / 4));
        search_results_free(&found, 1, &context);
        assert_int_equal(budget.used, 0);
    }
    free(wanted);
    free(expected);
}

/* The first sigma makes nearly every value 0, and the last makes every value 1. */
static void hits_are_those_of_the_whole_row(void **state) {
    (void)state;
    enum { COUNT = 2200 };
    static const double SIGMAS[] = {1e-200, 0.05, 3, 1e200};
    uint64_t seed = 4;
    bool mask[COUNT];
    for (size_t i = 0; i < COUNT; i++) mask[i] = i / BLOCK_CAPACITY != 1 && random_below(&seed, 4);
    pool *threads = pool_new(3);
    for (const kernel *const *each = KERNELS; *each; each++) {
        kernel_spec spec = spec_defaults(*each);
        unsigned parts = spec_integer(&spec, &PARAMETER_EDGE_WEIGHTS)
                             ? GRAPH_HAS_WEIGHTS | GRAPH_HAS_MEASUREMENTS
                             : 0;
        graph_list corpus = make_corpus(&(recipe){COUNT, 7, 4, 2, 2, .parts = parts}, &spec, &seed);
        assert_ok(graph_list_index(&corpus, &spec, NULL, &(work_context){0}, &why));
        for (size_t i = 0; i < COUNT_OF(SIGMAS); i++) {
            set_parameter(&spec, "sigma", SIGMAS[i]);
            set_parameter(&spec, "normalize", random_below(&seed, 2));
            set_parameter(&spec, "form", random_below(&seed, 2));
            /* Every graph ties against the empty one, so no bound could prune for that query. */
            size_t own = random_below(&seed, COUNT);
            while (!graph_list_at(&corpus, own).graph->vertex_count) own = (own + 1) % COUNT;
            search_query query = {graph_list_slice(&corpus, own, 1), own, own + i % 2};
            for (rank_order order = BY_VALUE; order <= BY_DISTANCE; order++)
                check_search((search_terms){&spec, &corpus, i / 2 ? NULL : mask, .order = order},
                             &query, threads);
        }
        spec_release(&spec);
        graph_list_free(&corpus);
    }
    pool_free(threads);
}

/* Among large graphs with many labels, the first two stages leave most to be solved. */
static void the_third_stage_changes_no_hit(void **state) {
    (void)state;
    uint64_t seed = 8;
    pool *threads = pool_new(3);
    for (size_t i = 0; i < 2; i++) {
        kernel_spec spec = spec_defaults(kernel_named(i ? "st-mdkv" : "mdkv"));
        graph_list corpus = make_corpus(&(recipe){300, 70, 40, 2, 4}, &spec, &seed);
        assert_ok(graph_list_index(&corpus, &spec, NULL, &(work_context){0}, &why));
        size_t own = 0;
        for (;; own++) {
            label_histogram labels = label_histogram_of(block_features(corpus.parts->block, own));
            if (labels.vertex_count >= 50 && labels.label_count >= 20) break;
        }
        search_query query = {graph_list_slice(&corpus, own, 1), own, own + i};
        for (rank_order order = BY_VALUE; order <= BY_DISTANCE; order++)
            check_search((search_terms){&spec, &corpus, .order = order}, &query, threads);
        spec_release(&spec);
        graph_list_free(&corpus);
    }
    pool_free(threads);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_hold_and_are_close),
        cmocka_unit_test(dual_bounds_hold_and_are_close),
        cmocka_unit_test(bounds_hold_with_weights_and_measurements),
        cmocka_unit_test(cutoffs_past_any_distance_admit_every_graph),
        cmocka_unit_test(the_index_claims_its_size_and_can_be_cancelled),
        cmocka_unit_test(hits_are_those_of_the_whole_row),
        cmocka_unit_test(the_third_stage_changes_no_hit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
