/* tests/api compares these kernels with the reference. Here: what that cannot reach. */
#include "core/engines/histogram/operations.h"
#include "core/graph/builder.h"
#include "core/interface/fit.h"
#include "core/simd/simd.h"
#include "tests/unit/support.h"

/* A hub and leaves, all of one label, beside some isolated vertices of another. */
static const graph *star(uint32_t leaves, uint32_t isolated) {
    graph_builder builder = {0};
    for (uint32_t v = 0; v <= leaves + isolated; v++)
        builder_add_vertex(&builder, v <= leaves ? "C" : "N", NULL);
    for (uint32_t v = 1; v <= leaves; v++) builder_add_edge(&builder, 0, v, "");
    const graph *made;
    assert_ok(made = builder_finish(&builder, "", NULL, &why));
    builder_free(&builder);
    return made;
}

/* Releases the graphs. */
static pair_score compare(const kernel_spec *spec, const graph *a, const graph *b) {
    graph_list pair = list_of(spec, (const graph *[]){a, b}, 2);
    pair_score found =
        score_pair(spec, graph_list_slice(&pair, 0, 1), graph_list_slice(&pair, 1, 1));
    graph_list_free(&pair);
    graph_release(a);
    graph_release(b);
    return found;
}

static void check_against_single_pairs(const kernel_spec *spec, const feature_block *graphs) {
    assert_ok(kernel_index_block(spec, graphs, &(work_context){0}, &why));
    for (uint32_t r = 0; r < graphs->count; r += r < 8 ? 1 : 16) {
        tile row = {{graphs, r, 1}, block_whole(graphs), graphs->index};
        pair_score single[BLOCK_CAPACITY];
        for (uint32_t c = 0; c < graphs->count; c++)
            single[c] = score_pair(spec, (block_slice){graphs, c, 1}, row.rows);
        assert_true(single[r].distance == 0 &&
                    (!spec_integer(spec, &PARAMETER_NORMALIZE) || single[r].value == 1));
        for (unsigned set = 0; set < simd_supported_count(); set++) {
            double values[BLOCK_CAPACITY], distances[BLOCK_CAPACITY];
            assert_ok(simd_choose(simd_name(set), &why));
            assert_ok(operations_of(spec)->score(spec, &row, &(tile_scores){values, distances},
                                                 &(work_context){0}, &why));
            for (uint32_t c = 0; c < graphs->count; c++)
                assert_true(values[c] == single[c].value && distances[c] == single[c].distance);
        }
    }
}

/* A tile of many rows takes another way through the row tables than one row does. */
static void check_whole_tile(const kernel_spec *spec, const feature_block *graphs) {
    size_t count = MAX(graphs->count, 1), rows = 45;
    double *values = ALLOCATE(double, (rows * count));
    tile all = {{graphs, 0, rows}, block_whole(graphs), graphs->index};
    for (unsigned set = 0; set < simd_supported_count(); set++) {
        assert_ok(simd_choose(simd_name(set), &why));
        assert_ok(operations_of(spec)->score(spec, &all, &(tile_scores){values, .stride = count},
                                             &(work_context){0}, &why));
        for (size_t cell = 0; cell < rows * count; cell += 37) {
            block_slice row = {graphs, cell / count, 1}, column = {graphs, cell % count, 1};
            assert_true(values[cell] == score_pair(spec, row, column).value);
        }
    }
    free(values);
}

static void check_bounds(const kernel_spec *spec, const feature_block *graphs) {
    const kernel_bounds *filters = operations_of(spec)->bounds;
    work_context context = {0};
    if (!filters) return;
    const synopsis *digest;
    assert_ok(digest = filters->synopses->build(spec, graphs, &context, &why));
    for (uint32_t r = 0; r < graphs->count; r += r < 8 ? 1 : 16) {
        void *query;
        assert_ok(query =
                      filters->prepare(spec, block_features(graphs, r), BY_VALUE, &context, &why));
        quantized_bound bounds[SIMD_MAX_SETS][BLOCK_CAPACITY] = {0};
        for (unsigned set = 0; set < simd_supported_count(); set++) {
            assert_ok(simd_choose(simd_name(set), &why));
            filters->synopses->bound_all(query, digest, digest, bounds[set]);
            assert_memory_equal(bounds[set], bounds[0], graphs->count * sizeof **bounds);
        }
        for (uint32_t c = 0; c < graphs->count; c++) {
            block_slice column = {graphs, c, 1};
            pair_score exact = score_pair(spec, (block_slice){graphs, r, 1}, column);
            pair_score best = filters->synopses->best_case(query, bounds[0][c]);
            assert_true(best.value >= exact.value && best.distance <= exact.distance);
            assert_true(bounds[0][c] >= 0 && bounds[0][c] <= filters->quantize(query, exact));
        }
        filters->release(query, &context);
    }
    synopsis_release(digest);
}

/* One kernel of each index is enough for the measures that are not a kernel's own. */
static void check_measures(kernel_spec spec, const graph_list *list) {
    bool all = spec.kernel == kernel_named("wl") || spec.kernel == kernel_named("nspd");
    for (int choice = 0; PARAMETER_SIMILARITY.choices[choice] && (all || !choice); choice++)
        for (int normalize = 0; normalize < 2; normalize++) {
            set_parameter(&spec, "similarity", choice);
            set_parameter(&spec, "normalize", normalize);
            check_against_single_pairs(&spec, list->parts->block);
            check_whole_tile(&spec, list->parts->block);
            check_bounds(&spec, list->parts->block);
        }
}

/* The stars have counts past 8 bits, products past 16, and squares too large for the index. */
static void tiles_and_bounds_agree_with_single_pairs(void **state) {
    (void)state;
    enum { COUNT = 150 };
    const graph *graphs[COUNT] = {graph_of("", "", ""), graph_of("", "CN", ""), star(300, 2),
                                  star(150, 400),       star(1, 50000),         star(1, 30000)};
    uint64_t seed = 1;
    for (uint32_t i = 6; i < COUNT; i++)
        graphs[i] = random_graph(&seed, "", 1 + i % 60, 1 + i % 3, 1 + i % 5);
    for (const kernel *const *each = KERNELS; *each; each++) {
        if (strcmp((*each)->family, "histogram") != 0) continue;
        kernel_spec spec = spec_defaults(*each), fit;
        graph_list list = list_of(&spec, graphs, COUNT);
        for (int weighted = 0; weighted < 2; weighted++) {
            set_parameter(&spec, "rarity", weighted);
            assert_ok(fit_of(&spec, &list, &fit, &(work_context){0}, &why));
            check_measures(fit, &list);
            spec_release(&fit);
        }
        graph_list_free(&list);
    }
    for (uint32_t i = 0; i < COUNT; i++) graph_release(graphs[i]);
}

static void sums_past_32_bits_are_exact(void **state) {
    (void)state;
    kernel_spec spec = spec_defaults(kernel_named("wl"));
    set_parameter(&spec, "normalize", false);
    set_parameter(&spec, "h", 1);
    pair_score found = compare(&spec, star(70000, 0), star(70001, 0));
    assert_true(found.value == 70001.0 * 70002 + 70000.0 * 70001);
    assert_true(found.distance == 2);
}

/* The graphs share 144 million paths, and differ in the two along one more edge. */
static void distances_survive_squares_past_53_bits(void **state) {
    (void)state;
    kernel_spec spec = spec_defaults(kernel_named("shortest-path"));
    set_parameter(&spec, "normalize", false);
    graph_builder builder = {0};
    const graph *pair[2];
    for (int side = 0; side < 2; side++) {
        for (uint32_t v = 0; v < 12003; v++) builder_add_vertex(&builder, "C", NULL);
        for (uint32_t v = 1; v <= 12000; v++) builder_add_edge(&builder, 0, v, "");
        if (side) builder_add_edge(&builder, 12001, 12002, "");
        assert_ok(pair[side] = builder_finish(&builder, "", NULL, &why));
    }
    builder_free(&builder);
    pair_score found = compare(&spec, pair[0], pair[1]);
    assert_true(found.value == (double)(143988000ULL * 143988000 + 24000ULL * 24002));
    assert_true(found.distance == 2);
}

static void few_bits_collide_as_the_seed_decides(void **state) {
    (void)state;
    for (int sensitive = 0; sensitive < 2; sensitive++) {
        kernel_spec spec = spec_defaults(kernel_named(sensitive ? "csnh" : "nh"));
        double values[4];
        for (int i = 0; i < 4; i++) {
            uint64_t seed = 2;
            set_parameter(&spec, "bits", i < 2 ? 64 : 8);
            set_parameter(&spec, "seed", i);
            const graph *a = random_graph(&seed, "", 200, 3, 9);
            values[i] = compare(&spec, a, random_graph(&seed, "", 200, 3, 9)).value;
        }
        assert_true(values[0] == values[1] && values[2] != values[3]);
        assert_true(values[0] < values[2] && values[0] < values[3]);
    }
}

static bool gone(void *owner) {
    (void)owner;
    return true;
}

/* Left alone, this search would take ten billion steps. */
static void shortest_paths_can_be_cancelled(void **state) {
    (void)state;
    graph_builder builder = {0};
    for (uint32_t v = 0; v < 100000; v++) {
        builder_add_vertex(&builder, "C", NULL);
        builder_add_edge(&builder, v, (v + 1) % 100000, "");
    }
    const graph *ring;
    assert_ok(ring = builder_finish(&builder, "", NULL, &why));
    kernel_spec spec = spec_defaults(kernel_named("shortest-path"));
    assert_fails(
        kernel_extract(&spec, ring, &(buffer){0}, &(work_context){.abandoned = gone}, &why),
        "cancelled");
    graph_release(ring);
    builder_free(&builder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_and_bounds_agree_with_single_pairs),
        cmocka_unit_test(sums_past_32_bits_are_exact),
        cmocka_unit_test(distances_survive_squares_past_53_bits),
        cmocka_unit_test(few_bits_collide_as_the_seed_decides),
        cmocka_unit_test(shortest_paths_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
