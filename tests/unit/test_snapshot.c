#include <stdio.h>

#include "core/base/hash.h"
#include "core/corpus/snapshot.h"
#include "tests/unit/support.h"

enum { MOST_GRAPHS = 6000 };

/* The plain model: each sequence number's graph, or NULL. */
typedef struct {
    const graph *graphs[MOST_GRAPHS];
    size_t count;
} model;

static const graph *graph_numbered(size_t sequence) {
    char id[24];
    snprintf(id, sizeof id, "g%zu", sequence);
    return graph_of(id, "CO", "01");
}

static void assert_matches(const snapshot *actual, const model *expected) {
    place at = snapshot_seek(actual, 0), found;
    size_t alive = 0;
    for (size_t sequence = 0; sequence < expected->count; sequence++) {
        char id[24];
        snprintf(id, sizeof id, "g%zu", sequence);
        assert_int_equal(snapshot_find(actual, id, &found), expected->graphs[sequence] != NULL);
        if (!expected->graphs[sequence]) continue;
        assert_ptr_equal(snapshot_graph(actual, found), expected->graphs[sequence]);
        assert_int_equal(snapshot_sequence(actual, at), sequence);
        assert_int_equal(snapshot_position(actual, at), alive);
        snapshot_advance(actual, &at);
        alive++;
    }
    assert_false(snapshot_holds(actual, at));
    assert_int_equal(actual->graph_count, alive);
    assert_int_equal(actual->totals.vertices, 2 * alive);
}

static const snapshot *change_at_random(const snapshot *old, model *state, uint64_t *seed) {
    static graph_change changes[MOST_GRAPHS];
    size_t count = 0, odds = (size_t[]){1, 3, 500}[random_below(seed, 3)];
    for (size_t sequence = 0; sequence < state->count; sequence++)
        if (state->graphs[sequence] && !random_below(seed, odds))
            changes[count++] = (graph_change){
                sequence, random_below(seed, odds) ? graph_numbered(sequence) : NULL};
    size_t added = random_below(seed, 2) ? 1 : random_below(seed, 1500);
    for (; added && state->count < MOST_GRAPHS; added--, state->count++)
        changes[count++] = (graph_change){state->count, graph_numbered(state->count)};
    const snapshot *next = snapshot_apply(old, changes, count);
    for (size_t i = 0; i < count; i++) {
        state->graphs[changes[i].sequence] = changes[i].graph;
        graph_release(changes[i].graph);
    }
    return next;
}

static void each_snapshot_matches_the_model_and_outlives_the_next(void **state) {
    (void)state;
    static model now, before;
    uint64_t seed = 7;
    const snapshot *current = snapshot_apply(NULL, NULL, 0);
    for (int round = 0; round < 30; round++) {
        before = now;
        const snapshot *next = change_at_random(current, &now, &seed);
        assert_matches(next, &now);
        assert_matches(current, &before);
        snapshot_release(current);
        current = next;
    }
    snapshot_release(current);
}

static void a_write_shares_the_segments_that_it_leaves_alone(void **state) {
    (void)state;
    static graph_change changes[2 * BLOCK_CAPACITY + 2];
    size_t last = COUNT_OF(changes) - 1;
    for (size_t i = 0; i <= last; i++) changes[i] = (graph_change){i, graph_numbered(i)};
    const snapshot *old = snapshot_apply(NULL, changes, last);
    const snapshot *next = snapshot_apply(old, changes + last, 1);
    assert_int_equal(next->segment_count, 3);
    assert_ptr_equal(next->segments[0], old->segments[0]);
    assert_ptr_equal(next->segments[1], old->segments[1]);
    assert_int_equal(next->segments[2]->count, 2);
    for (size_t i = 0; i <= last; i++) graph_release(changes[i].graph);
    snapshot_release(old);
    snapshot_release(next);
}

static void a_changed_segment_keeps_the_features_of_the_graphs_that_stay(void **state) {
    (void)state;
    const graph *graphs[] = {graph_of("a", "C", ""), graph_of("b", "N", ""),
                             graph_of("c", "O", "")};
    const graph *added = graph_of("d", "S", "");
    kernel_spec spec = spec_named("wl", 1);
    graph_list list = list_of(&spec, graphs, 3);
    const feature_block *block = list.parts->block;
    feature_key key = spec_feature_key(&spec);
    segment *old =
        segment_apply(NULL, (graph_change[]){{0, graphs[0]}, {1, graphs[1]}, {2, graphs[2]}}, 3);
    segment_cache(old, &(cache_entry){key, block});
    segment *next = segment_apply(old, (graph_change[]){{0, NULL}, {1, added}}, 2);

    cache_entry inherited = segment_cached(next, &key);
    assert_true(inherited.stale);
    graph_entry entries[2];
    segment_entries(next, inherited.block, entries);
    assert_true(entries[0].graph == added && !entries[0].features.data);
    assert_ptr_equal(entries[1].features.data, block_features(block, 2).data);

    block_release(inherited.block);
    segment_release(old);
    segment_release(next);
    graph_list_free(&list);
    graph_release(added);
    for (size_t i = 0; i < 3; i++) graph_release(graphs[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_snapshot_matches_the_model_and_outlives_the_next),
        cmocka_unit_test(a_write_shares_the_segments_that_it_leaves_alone),
        cmocka_unit_test(a_changed_segment_keeps_the_features_of_the_graphs_that_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
