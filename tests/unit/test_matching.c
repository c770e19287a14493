/* The mapping distances, against plain C and on every instruction set that runs here. */
#include <math.h>
#include <stdio.h>

#include "core/base/hash.h"
#include "core/engines/mapping/match.h"
#include "core/engines/mapping/operations.h"
#include "core/graph/builder.h"
#include "core/simd/simd.h"
#include "tests/unit/parts.h"
#include "tests/unit/plain.h"
#include "tests/unit/support.h"

static const char *const NAMES[] = {"mdks", "mdkv", "st-mdkv"};

/* Graphs with their features, under a kernel that is calibrated on them. */
typedef struct {
    kernel_spec spec;
    mapping_model model;
    work_context context;
    uint32_t count, levels;
    const graph *const *graphs;
    graph_list list;
} sample;

static void open_sample_of(sample *self, kernel_spec spec, const graph *const *graphs,
                           uint32_t count) {
    *self = (sample){spec, .count = count, .graphs = graphs};
    self->levels = spec_levels(&self->spec);
    self->list = list_of(&self->spec, graphs, count);
    set_parameter(&self->spec, "sigma", 1); /* which leaves only a calibration to fit */
    assert_ok(mapping_fit(&self->spec, &self->list, &self->context, &why));
    self->model = mapping_model_of(&self->spec);
}

/* Without the edge labels, which the plain costs do not know. */
static void open_sample(sample *self, const char *name, uint32_t h, const graph *const *graphs,
                        uint32_t count) {
    kernel_spec spec = spec_named(name, h);
    set_parameter(&spec, "edge_labels", EDGE_LABELS_IGNORED);
    open_sample_of(self, spec, graphs, count);
}

static void close_sample(sample *self) {
    graph_list_free(&self->list);
    spec_release(&self->spec);
}

static void release_graphs(const graph **graphs, size_t count) {
    for (size_t i = 0; i < count; i++) graph_release(graphs[i]);
}

static bool match_one(sample *self, uint32_t a, uint32_t b, double *distances, failure *why) {
    tile pair = {graph_list_slice(&self->list, a, 1), graph_list_slice(&self->list, b, 1)};
    return mapping_match(&self->model, &pair, distances, &self->context, why);
}

/* The mapping is one to one, has the plain costs, and adds up to the distance. */
static void check_mapping(sample *self, const adjacency *a, const adjacency *b, uint32_t level,
                          const double *costs, double distance) {
    size_t size = MAX(a->vertex_count, b->vertex_count);
    mapped_pair *mapping = ALLOCATE(mapped_pair, size);
    bool *seen = ALLOCATE_ZEROED(bool, size);
    assert_ok(mapping_match_vertices(&self->model, a, b, level, mapping, &self->context, &why));
    double sum = 0;
    size_t mapped = 0;
    for (size_t u = 0; u < size; u++) {
        assert_int_equal(mapping[u].u, u < a->vertex_count ? u : MAPPED_DUMMY);
        size_t v = mapping[u].v == MAPPED_DUMMY ? size - 1 : mapping[u].v;
        if (mapping[u].v != MAPPED_DUMMY) {
            assert_true(v < b->vertex_count && !seen[v]);
            mapped += seen[v] = true;
        }
        assert_true(fabs(mapping[u].cost - costs[u * size + v]) <= 1e-5 * costs[u * size + v]);
        sum += mapping[u].cost;
    }
    assert_int_equal(mapped, b->vertex_count);
    assert_true(fabs(sum - distance) <= 1e-12 * distance);
    free(mapping);
    free(seen);
}

/* Right at each level from `first_level`, and the same bits either way round and on every set. */
static void check_pair(sample *self, uint32_t i, uint32_t j, uint32_t first_level) {
    double distances[MAX_LEVELS], again[MAX_LEVELS];
    assert_ok(match_one(self, i, j, distances, &why));
    for (unsigned set = 0; set < simd_supported_count(); set++) {
        assert_ok(simd_choose(simd_name(set), &why));
        assert_ok(match_one(self, j, i, again, &why));
        assert_memory_equal(distances, again, self->levels * sizeof *again);
    }
    adjacency a, b;
    assert_ok(adjacency_of(self->graphs[i], (graph_parts){0}, &a, &why));
    assert_ok(adjacency_of(self->graphs[j], (graph_parts){0}, &b, &why));
    double tolerance = self->model.cost->integral ? 0 : 1e-5;
    for (uint32_t level = MIN(first_level, self->levels - 1); level < self->levels; level++) {
        double *costs = plain_costs(&self->model, &a, &b, level);
        double expected = plain_assignment(costs, MAX(a.vertex_count, b.vertex_count));
        if (!(fabs(distances[level] - expected) <= tolerance * expected))
            fail_msg("%s of graphs %u and %u at level %u is %.17g, not %.17g",
                     self->spec.kernel->name, i, j, level, distances[level], expected);
        check_mapping(self, &a, &b, level, costs, distances[level]);
        free(costs);
    }
    adjacency_free(&a);
    adjacency_free(&b);
}

/* Checks each graph against the next under all three kernels, and releases them. */
static void check_neighbours(const graph **graphs, uint32_t count, uint32_t first_level,
                             uint32_t h) {
    for (size_t k = 0; k < COUNT_OF(NAMES); k++) {
        sample self;
        open_sample(&self, NAMES[k], h, graphs, count);
        for (uint32_t i = 0; i + 1 < count; i++) check_pair(&self, i, i + 1, first_level);
        close_sample(&self);
    }
    release_graphs(graphs, count);
}

/* Every other graph is smaller by some way, so that there are few dummies and many. */
static void distances_are_right_at_every_width(void **state) {
    (void)state;
    static const uint32_t SIZES[] = {0,  0,  1,  1,  2,  8, 3,  9,  16, 16, 17, 5,  24, 25, 32, 33,
                                     20, 40, 41, 48, 49, 0, 56, 57, 64, 64, 65, 30, 96, 97, 130};
    uint64_t seed = 1;
    const graph *graphs[COUNT_OF(SIZES)];
    for (uint32_t i = 0; i < COUNT_OF(SIZES); i++)
        graphs[i] = random_graph(&seed, "", SIZES[i], 1 + i % 3, 1 + i % 5);
    check_neighbours(graphs, COUNT_OF(SIZES), 0, 2);
}

static void counts_beyond_floats_and_64_bits_keep_their_distance(void **state) {
    (void)state;
    uint64_t seed = 2;
    const graph *graphs[] = {
        random_graph(&seed, "", 12, 2, 3),   random_graph(&seed, "", 30, 60, 2),
        random_graph(&seed, "", 28, 60, 3),  random_graph(&seed, "", 100, 900, 2),
        random_graph(&seed, "", 99, 900, 2), random_graph(&seed, "", 9, 1, 2),
    };
    check_neighbours(graphs, COUNT_OF(graphs), MAX_DEPTH - 1, MAX_DEPTH);
}

static void graphs_with_many_labels_are_right(void **state) {
    (void)state;
    uint64_t seed = 3;
    const graph *graphs[] = {
        random_graph(&seed, "", 90, 2, 200),
        random_graph(&seed, "", 70, 1, 200),
        random_graph(&seed, "", 20, 2, 3),
    };
    check_neighbours(graphs, COUNT_OF(graphs), 1, 1);
}

/* With this many distinct stars, their prices are smoothed too. */
static void large_graphs_of_varied_stars_are_right(void **state) {
    (void)state;
    uint64_t seed = 9;
    const graph *graphs[] = {random_graph(&seed, "", 170, 5, 9),
                             random_graph(&seed, "", 180, 5, 9)};
    sample self;
    open_sample(&self, "mdks", 0, graphs, 2);
    check_pair(&self, 0, 1, 0);
    close_sample(&self);
    release_graphs(graphs, 2);
}

static const graph *finish(graph_builder *builder) {
    const graph *built = NULL;
    assert_ok(built = builder_finish(builder, "", NULL, &why));
    builder_free(builder);
    return built;
}

/* A ring whose labels count up from `first`. */
static const graph *ring(uint32_t size, uint32_t first) {
    graph_builder builder = {0};
    for (uint32_t v = 0; v < size; v++) {
        char label[16];
        snprintf(label, sizeof label, "%u", first + v);
        builder_add_vertex(&builder, label, NULL);
        builder_add_edge(&builder, v, (v + 1) % size, "");
    }
    return finish(&builder);
}

/* Rings with no label in common differ at every vertex by a root and two leaves, or by six ones. */
static void graphs_past_the_dense_form_are_right(void **state) {
    (void)state;
    const graph *graphs[] = {ring(520, 0), ring(530, 1000)};
    double expected[] = {520 * 3 + 10 * 5, 520 * sqrt(6) + 10 * sqrt(3)}, distances[2];
    for (size_t k = 0; k < COUNT_OF(expected); k++) {
        sample self;
        open_sample(&self, NAMES[k], 1, graphs, 2);
        assert_ok(match_one(&self, 0, 1, distances, &why));
        assert_true(fabs(distances[self.levels - 1] - expected[k]) <= 1e-6 * expected[k]);
        close_sample(&self);
    }
    release_graphs(graphs, 2);
}

/* A clique with a tail, at whose end one label varies. */
static const graph *lollipop(uint32_t clique, uint32_t tail, const char *last_label) {
    graph_builder builder = {0};
    for (uint32_t v = 0; v < clique + tail; v++) {
        builder_add_vertex(&builder, v + 1 < clique + tail ? "C" : last_label, NULL);
        for (uint32_t u = v < clique ? 0 : v - 1; u < v; u++) builder_add_edge(&builder, u, v, "");
    }
    return finish(&builder);
}

/* The vectors reach 10^14 and the distances stay below 10^9, which floats cannot tell from 0. */
static void nearly_equal_graphs_with_huge_vectors_are_right(void **state) {
    (void)state;
    const graph *graphs[] = {lollipop(15, 9, "C"), lollipop(15, 9, "N"), lollipop(15, 10, "N"),
                             lollipop(15, 11, "O")};
    check_neighbours(graphs, COUNT_OF(graphs), 6, 12);
}

/* Standardized, every vertex of a ring is the zero vector, as a dummy is. */
static void a_count_that_never_varies_is_standardized_to_zero(void **state) {
    (void)state;
    const graph *graphs[] = {graph_of("", "CCC", "01 12 20"), graph_of("", "CCCC", "01 12 23 30")};
    sample self;
    open_sample(&self, "st-mdkv", MAX_DEPTH, graphs, 2);
    double distances[MAX_LEVELS];
    assert_ok(match_one(&self, 0, 1, distances, &why));
    for (uint32_t level = 0; level <= MAX_DEPTH; level++)
        assert_true(distances[level] == (level == 0));
    close_sample(&self);
    release_graphs(graphs, 2);
}

static void the_standardizer_has_each_labels_mean_and_deviation(void **state) {
    (void)state;
    uint64_t seed = 4;
    const graph *graphs[6];
    for (uint32_t i = 0; i < 6; i++) graphs[i] = random_graph(&seed, "", 5 * i, 2, 1 + 3 * i);
    sample self;
    open_sample(&self, "st-mdkv", 3, graphs, 6);
    const standardizer *fit = self.model.standardizer;
    assert_true(fit->label_count >= 12);
    for (const label_moments *each = fit->labels; each < fit->labels + fit->label_count; each++) {
        assert_int_equal(each->name.label.code, label_code(each->name.label.text, false));
        double count = 0, sum = 0, squares = 0;
        for (uint32_t i = 0; i < 6; i++) {
            adjacency source;
            assert_ok(adjacency_of(graphs[i], (graph_parts){0}, &source, &why));
            double *x = plain_vectors(&source, &each->name.label.code, 1, 3);
            for (uint32_t v = 0; v < source.vertex_count; v++)
                count++, sum += x[v], squares += x[v] * x[v];
            free(x);
            adjacency_free(&source);
        }
        double mean = sum / count;
        assert_true(fabs(each->mean[3] - mean) < 1e-9);
        assert_true(fabs(each->deviation[3] - sqrt(squares / count - mean * mean)) < 1e-9);
    }
    close_sample(&self);
    release_graphs(graphs, 6);
}

/* At the highest level these counts have been rounded many times over. */
static void numbering_changes_no_byte_of_the_features(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (size_t trial = 0; trial < 9; trial++) {
        const graph *graphs[2] = {random_graph(&seed, "", 40, 2.0 + 4.0 * (double)trial, 3)};
        graphs[1] = renumbered_graph(&seed, graphs[0]);
        sample self;
        open_sample(&self, NAMES[trial % 3], MAX_DEPTH, graphs, 2);
        assert_int_equal(graph_list_at(&self.list, 0).features.size,
                         graph_list_at(&self.list, 1).features.size);
        assert_memory_equal(graph_list_at(&self.list, 0).features.data,
                            graph_list_at(&self.list, 1).features.data,
                            graph_list_at(&self.list, 0).features.size);
        double distances[MAX_LEVELS];
        assert_ok(match_one(&self, 0, 1, distances, &why));
        for (uint32_t level = 0; level < self.levels; level++) assert_true(distances[level] == 0);
        close_sample(&self);
        release_graphs(graphs, 2);
    }
}

static void features_grow_with_the_graph_and_not_with_its_labels(void **state) {
    (void)state;
    uint64_t seed = 6;
    const graph *graphs[] = {random_graph(&seed, "", 22, 2, 4),
                             random_graph(&seed, "", 2000, 1, 100000)};
    sample self;
    open_sample(&self, "mdkv", 3, graphs, 2);
    assert_true(graph_list_at(&self.list, 0).features.size < 400);
    assert_true(graph_list_at(&self.list, 1).features.size < (size_t)2000 * 100);
    close_sample(&self);
    release_graphs(graphs, 2);
}

static void a_pair_has_the_same_bits_in_any_tile(void **state) {
    (void)state;
    enum { COUNT = 70 };
    static double square[COUNT][COUNT][2], triangle[COUNT][COUNT][2];
    uint64_t seed = 7;
    const graph *graphs[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) graphs[i] = random_graph(&seed, "", i * 7 % 19, 2, 3);
    for (size_t k = 0; k < COUNT_OF(NAMES); k++) {
        sample self;
        open_sample(&self, NAMES[k], 1, graphs, COUNT);
        tile all = {block_whole(self.list.parts->block), block_whole(self.list.parts->block)};
        assert_ok(mapping_match(&self.model, &all, **square, &self.context, &why));
        all.upper_only = true;
        assert_ok(mapping_match(&self.model, &all, **triangle, &self.context, &why));
        size_t levels = self.levels, size = levels * sizeof(double);
        for (size_t r = 0; r < COUNT; r++) {
            for (size_t c = r; c < COUNT; c++) {
                double alone[2];
                assert_ok(match_one(&self, c, r, alone, &why));
                assert_memory_equal(alone, **square + (r * COUNT + c) * levels, size);
                assert_memory_equal(alone, **square + (c * COUNT + r) * levels, size);
                assert_memory_equal(alone, **triangle + (r * COUNT + c) * levels, size);
            }
        }
        close_sample(&self);
    }
    release_graphs(graphs, COUNT);
}

/* A path of carbons with one nitrogen. */
static const graph *marked_path(uint32_t size, uint32_t marked) {
    graph_builder builder = {0};
    for (uint32_t v = 0; v < size; v++) {
        builder_add_vertex(&builder, v == marked ? "N" : "C", NULL);
        if (v > 0) builder_add_edge(&builder, v - 1, v, "");
    }
    return finish(&builder);
}

/* Some of these paths are the same, and others have the same points only up to the level at which
 * their nitrogen meets an end. */
static void repeats_in_a_tile_get_the_distances_of_their_own_pairs(void **state) {
    (void)state;
    enum { COUNT = 30, LEVELS = 4 };
    static double square[COUNT * COUNT * LEVELS], triangle[COUNT * COUNT * LEVELS];
    const graph *graphs[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) graphs[i] = marked_path(9 + i % 2, i % 7);
    for (size_t k = 0; k < COUNT_OF(NAMES); k++) {
        sample self;
        open_sample(&self, NAMES[k], LEVELS - 1, graphs, COUNT);
        block_slice all = block_whole(self.list.parts->block);
        assert_ok(mapping_match(&self.model, &(tile){all, all}, square, &self.context, &why));
        assert_ok(mapping_match(&self.model, &(tile){all, all, .upper_only = true}, triangle,
                                &self.context, &why));
        for (size_t cell = 0; cell < (size_t)COUNT * COUNT; cell++) {
            double alone[LEVELS];
            size_t r = cell / COUNT, c = cell % COUNT, size = self.levels * sizeof *alone;
            assert_ok(match_one(&self, r, c, alone, &why));
            assert_memory_equal(alone, square + cell * self.levels, size);
            if (r <= c) assert_memory_equal(alone, triangle + cell * self.levels, size);
        }
        close_sample(&self);
    }
    release_graphs(graphs, COUNT);
}

/* tests/api/test_mapping.py holds these distances to the reference. */
static void typed_and_attributed_pairs_have_the_same_bits_everywhere(void **state) {
    (void)state;
    enum { COUNT = 24, LEVELS = 3 };
    static const char *const KERNEL_NAMES[] = {"mdks", "mdkv", "st-mdkv", "mdka"};
    static double triangle[COUNT * COUNT * LEVELS];
    uint64_t seed = 11;
    const graph *graphs[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        graphs[i] = with_parts(&seed, random_graph(&seed, "", i * 7 % 80, 3, 1 + 9 * i),
                               GRAPH_DIRECTED | GRAPH_HAS_WEIGHTS | GRAPH_HAS_MEASUREMENTS);
    for (size_t k = 0; k < COUNT_OF(KERNEL_NAMES); k++) {
        sample self;
        open_sample_of(&self, spec_named(KERNEL_NAMES[k], LEVELS - 1), graphs, COUNT);
        block_slice all = block_whole(self.list.parts->block);
        assert_ok(mapping_match(&self.model, &(tile){all, all, .upper_only = true}, triangle,
                                &self.context, &why));
        for (unsigned set = 0; set < simd_supported_count(); set++) {
            assert_ok(simd_choose(simd_name(set), &why));
            for (size_t r = 0; r < COUNT; r++) {
                size_t c = r + random_below(&seed, COUNT - r);
                double alone[LEVELS];
                assert_ok(match_one(&self, c, r, alone, &why));
                assert_memory_equal(alone, triangle + (r * COUNT + c) * self.levels,
                                    self.levels * sizeof *alone);
            }
        }
        close_sample(&self);
    }
    release_graphs(graphs, COUNT);
}

static void a_large_pair_shares_threads_and_heeds_its_limits(void **state) {
    (void)state;
    uint64_t seed = 8;
    const graph *graphs[] = {random_graph(&seed, "", 560, 5, 9),
                             random_graph(&seed, "", 580, 5, 9)};
    sample self;
    open_sample(&self, "mdkv", 2, graphs, 2);
    double alone[3], shared[3];
    assert_ok(match_one(&self, 0, 1, alone, &why));

    /* Room for one level's matrix at a time. */
    memory_budget budget = {.limit = 5 * MEBIBYTE};
    self.context.pool = pool_new(3);
    self.context.budget = &budget;
    assert_ok(match_one(&self, 0, 1, shared, &why));
    assert_memory_equal(alone, shared, sizeof alone);

    budget.limit = MEBIBYTE;
    assert_fails(match_one(&self, 0, 1, shared, &why), "memory_limit");
    self.context.cancelled = true;
    assert_fails(match_one(&self, 0, 1, shared, &why), "cancelled");
    assert_int_equal(budget.used, 0);
    pool_free(self.context.pool);
    close_sample(&self);
    release_graphs(graphs, 2);
}

static void extraction_claims_the_memory_of_a_large_graph(void **state) {
    (void)state;
    uint64_t seed = 10;
    const graph *large = random_graph(&seed, "", 30000, 1, 2);
    for (size_t k = 0; k < 2; k++) {
        kernel_spec spec = spec_defaults(kernel_named(NAMES[k]));
        memory_budget budget = {.limit = MEBIBYTE};
        work_context context = {.budget = &budget};
        buffer features = {0};
        assert_fails(kernel_extract(&spec, large, &features, &context, &why), "memory_limit");
        budget.limit = 32 * MEBIBYTE;
        assert_ok(kernel_extract(&spec, large, &features, &context, &why));
        assert_int_equal(budget.used, 0);
        buffer_free(&features);
    }
    graph_release(large);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distances_are_right_at_every_width),
        cmocka_unit_test(counts_beyond_floats_and_64_bits_keep_their_distance),
        cmocka_unit_test(graphs_with_many_labels_are_right),
        cmocka_unit_test(large_graphs_of_varied_stars_are_right),
        cmocka_unit_test(graphs_past_the_dense_form_are_right),
        cmocka_unit_test(nearly_equal_graphs_with_huge_vectors_are_right),
        cmocka_unit_test(a_count_that_never_varies_is_standardized_to_zero),
        cmocka_unit_test(the_standardizer_has_each_labels_mean_and_deviation),
        cmocka_unit_test(numbering_changes_no_byte_of_the_features),
        cmocka_unit_test(features_grow_with_the_graph_and_not_with_its_labels),
        cmocka_unit_test(a_pair_has_the_same_bits_in_any_tile),
        cmocka_unit_test(repeats_in_a_tile_get_the_distances_of_their_own_pairs),
        cmocka_unit_test(typed_and_attributed_pairs_have_the_same_bits_everywhere),
        cmocka_unit_test(a_large_pair_shares_threads_and_heeds_its_limits),
        cmocka_unit_test(extraction_claims_the_memory_of_a_large_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
