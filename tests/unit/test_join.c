/* The join and the set of picks, against every pair scored alone. */
#include <math.h>

#include "core/base/hash.h"
#include "core/query/pairs.h"
#include "core/query/picked.h"
#include "core/simd/simd.h"
#include "tests/unit/parts.h"
#include "tests/unit/support.h"

enum { DOT = 1, INTERSECTION, MINMAX };

typedef struct {
    const char *kernel;
    struct {
        const char *name;
        double value;
    } settings[3];
    unsigned parts; /* the GRAPH_ flags of what else the graphs have */
} recipe;

/* Small graphs of few labels, so that many are alike. Some are empty, and some are copies. */
static graph_list make_corpus(const recipe *from, size_t count, kernel_spec *spec) {
    const graph **graphs = ALLOCATE_ZEROED(const graph *, count);
    assert_non_null(graphs);
    uint64_t seed = 5;
    for (size_t i = 0; i < count; i++) {
        uint32_t labels = i % 10 ? 3 : 12, vertices = i % 50 ? 2 + random_below(&seed, 9) : 0;
        graphs[i] = i % 16 == 15 ? renumbered_graph(&seed, graphs[random_below(&seed, i)])
                                 : random_graph(&seed, "", vertices, 1.5, labels);
        if (i % 16 != 15 && from->parts) graphs[i] = with_parts(&seed, graphs[i], from->parts);
    }
    *spec = spec_named(from->kernel, 2);
    for (size_t i = 0; i < COUNT_OF(from->settings) && from->settings[i].name; i++)
        set_parameter(spec, from->settings[i].name, from->settings[i].value);
    graph_list corpus = list_of(spec, graphs, count);
    if (strcmp(from->kernel, "wl") != 0 && strcmp(from->kernel, "nh") != 0)
        assert_ok(operations_of(spec)->fit(spec, &corpus, &(work_context){0}, &why));
    for (size_t i = 0; i < count; i++) graph_release(graphs[i]);
    free(graphs);
    return corpus;
}

static pair_score score_at(const kernel_spec *spec, const graph_list *corpus, size_t a, size_t b) {
    return score_pair(spec, graph_list_slice(corpus, a, 1), graph_list_slice(corpus, b, 1));
}

enum { COUNT = 200 };
typedef hit matrix_row[COUNT];

static void check_hits(const search_terms *terms, size_t position, const hit *row,
                       const search_result *found) {
    hit expected[COUNT];
    size_t count = 0, considered = 0;
    for (size_t b = terms->k == SIZE_MAX ? position : 0; b < COUNT; b++) {
        if (b == position || (terms->mask && !terms->mask[b])) continue;
        considered++;
        if (row[b].value >= terms->cutoff.value && row[b].distance <= terms->cutoff.distance)
            expected[count++] = row[b];
    }
    hits_sort(terms->order, expected, count);
    assert_int_equal(found->considered, considered);
    assert_int_equal(found->hit_count, MIN(count, terms->k));
    if (count) assert_memory_equal(found->hits, expected, found->hit_count * sizeof(hit));
}

/* Returns whether a join ran. */
static bool check_walk(const search_terms *terms, matrix_row *matrix, pool *threads) {
    work_context context = {threads};
    pair_walk walk;
    pair_walk_open(&walk, terms, &context);
    size_t walked = 0;
    do {
        assert_ok(pair_walk_next(&walk, &why));
        for (size_t i = 0; i < walk.count; i++, walked++)
            check_hits(terms, walk.positions[i], matrix[walk.positions[i]], &walk.results[i]);
    } while (walk.count);
    assert_int_equal(walked, terms->mask ? COUNT - COUNT / 4 : COUNT);
    assert_int_equal(context.steps_done, context.steps_planned);
    bool joined = walk.join;
    pair_walk_close(&walk);
    return joined;
}

/* Each cutoff is the very score of a pair: a copy's, and then those of ever less alike graphs. */
static void check_join(const recipe *from, pool *threads) {
    static matrix_row matrix[COUNT];
    static hit ranked[COUNT * COUNT];
    kernel_spec spec;
    graph_list corpus = make_corpus(from, COUNT, &spec);
    bool mask[COUNT];
    size_t count = 0, joins = 0;
    for (size_t a = 0; a < COUNT; a++) {
        mask[a] = a % 4 != 1;
        for (size_t b = 0; b <= a; b++) {
            pair_score score = score_at(&spec, &corpus, a, b);
            matrix[a][b] = (hit){score.value, score.distance, b};
            matrix[b][a] = (hit){score.value, score.distance, a};
            if (score.distance > 0) ranked[count++] = matrix[a][b];
        }
    }
    for (rank_order order = BY_VALUE; order <= BY_DISTANCE; order++) {
        hits_sort(order, ranked, count);
        for (size_t step = 0, rank = 0; step < 6; rank = 3 * rank + step++) {
            hit last = step ? ranked[rank] : matrix[1][1];
            search_terms terms = {&spec,
                                  &corpus,
                                  step % 2 ? mask : NULL,
                                  step % 3 == 2 ? 2 : SIZE_MAX,
                                  order,
                                  {last.value, INFINITY}};
            if (order == BY_DISTANCE) terms.cutoff = (pair_score){0, last.distance};
            joins += check_walk(&terms, matrix, threads);
        }
    }
    if (joins < 4) fail_msg("%s: only %zu walks were joins", from->kernel, joins);
    spec_release(&spec);
    graph_list_free(&corpus);
}

static void a_join_finds_what_the_matrix_holds(void **state) {
    (void)state;
    static const recipe RECIPES[] = {
        {"nspd"},
        {"nspd", {{"similarity", DOT}}},
        {"nspd", {{"similarity", INTERSECTION}}},
        {"wl"},
        {"wl", {{"similarity", MINMAX}}},
        {"wl", {{"normalize", false}}},
        {"wl", {{"normalize", false}, {"similarity", INTERSECTION}}},
        {"mdks"},
        {"mdks", {{"form", 1}}, GRAPH_DIRECTED},
        {"mdkv"},
        {"mdkv", {{"h", 9}, {"form", 1}, {"normalize", false}}},
        {"st-mdkv", .parts = GRAPH_DIRECTED},
    };
    pool *threads = pool_new(3);
    for (size_t i = 0; i < COUNT_OF(RECIPES); i++) check_join(&RECIPES[i], i % 2 ? threads : NULL);
    pool_free(threads);
}

/* Graphs are visited after gaps of every length, with sets on both sides of a block's end. */
static void check_picked_set(const kernel_spec *spec, const graph_list *corpus, size_t visitors) {
    work_context context = {0};
    picked_set picked;
    assert_ok(picked_set_open(&picked, spec, corpus->count, &context, &why));
    pair_score nearest[8], expected[8];
    size_t seen[8] = {0};
    for (size_t v = 0; v < visitors; v++)
        nearest[v] = expected[v] = (pair_score){-INFINITY, INFINITY};
    for (size_t added = visitors; added < corpus->count; added++) {
        assert_ok(picked_set_add(&picked, corpus, added, &why));
        for (size_t v = 0; v < visitors; v++) {
            pair_score score = score_at(spec, corpus, v, added);
            if (score_is_nearer(score, expected[v])) expected[v] = score;
            if (added % (1 + 7 * v * v) && added + 1 < corpus->count) continue;
            assert_ok(simd_choose(simd_name((added + v) % simd_supported_count()), &why));
            assert_ok(picked_set_raise_nearest(&picked, graph_list_slice(corpus, v, 1), seen[v],
                                               &nearest[v], &why));
            assert_memory_equal(&nearest[v], &expected[v], sizeof *nearest);
            seen[v] = picked.graphs.count;
        }
    }
    picked_set_close(&picked);
}

static void a_set_of_picks_gives_the_nearest(void **state) {
    (void)state;
    static const recipe RECIPES[] = {
        {"nspd"}, {"nspd", {{"similarity", DOT}}}, {"wl", {{"normalize", false}}}, {"nh"}, {"mdks"},
    };
    for (size_t i = 0; i < COUNT_OF(RECIPES); i++) {
        kernel_spec spec;
        graph_list corpus = make_corpus(&RECIPES[i], BLOCK_CAPACITY + 100, &spec);
        check_picked_set(&spec, &corpus, 8);
        spec_release(&spec);
        graph_list_free(&corpus);
    }
}

/* With one label and no edges, a graph's counts are its vertex count. */
static void picks_may_have_counts_past_16_bits(void **state) {
    (void)state;
    static const uint32_t SIZES[] = {3,     30000, 70000, 5,     20000, 21000,
                                     22000, 23000, 24000, 66000, 31000, 2};
    const graph *graphs[COUNT_OF(SIZES)];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(SIZES); i++)
        graphs[i] = random_graph(&seed, "", SIZES[i], 0, 1);
    for (int measure = DOT; measure <= MINMAX; measure++) {
        kernel_spec spec = spec_named("wl", 2);
        set_parameter(&spec, "similarity", measure);
        set_parameter(&spec, "normalize", false);
        graph_list corpus = list_of(&spec, graphs, COUNT_OF(SIZES));
        check_picked_set(&spec, &corpus, 3);
        graph_list_free(&corpus);
    }
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) graph_release(graphs[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_join_finds_what_the_matrix_holds),
        cmocka_unit_test(a_set_of_picks_gives_the_nearest),
        cmocka_unit_test(picks_may_have_counts_past_16_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
