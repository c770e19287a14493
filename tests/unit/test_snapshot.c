#include <stdio.h>

#include "core/base/hash.h"
#include "core/corpus/snapshot.h"
#include "tests/unit/support.h"

enum { MOST_GRAPHS = 6000 };

/* The plain model: for each sequence number, its graph's structure hash, or 0 if it has none. */
typedef struct {
    uint64_t structures[MOST_GRAPHS];
    size_t count;
} model;

static const graph *graph_numbered(size_t sequence) {
    static size_t made;
    char id[24], labels[] = {'C', (char)('A' + made++ % 26), '\0'};
    snprintf(id, sizeof id, "g%zu", sequence);
    return graph_of(id, labels, "01");
}

static void assert_matches(const snapshot *actual, const model *expected) {
    place at = snapshot_seek(actual, 0), found;
    size_t alive = 0;
    for (size_t sequence = 0; sequence < expected->count; sequence++) {
        char id[24];
        snprintf(id, sizeof id, "g%zu", sequence);
        assert_int_equal(snapshot_find(actual, id, &found), expected->structures[sequence] != 0);
        if (!expected->structures[sequence]) continue;
        assert_int_equal(snapshot_graph(actual, found)->structure_hash,
                         expected->structures[sequence]);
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
        if (state->structures[sequence] && !random_below(seed, odds))
            changes[count++] = (graph_change){
                sequence, random_below(seed, odds) ? graph_numbered(sequence) : NULL};
    size_t added = random_below(seed, 2) ? 1 : random_below(seed, 1500);
    for (; added && state->count < MOST_GRAPHS; added--, state->count++)
        changes[count++] = (graph_change){state->count, graph_numbered(state->count)};
    const snapshot *next = snapshot_apply(old, changes, count);
    for (size_t i = 0; i < count; i++) {
        state->structures[changes[i].sequence] =
            changes[i].graph ? changes[i].graph->structure_hash : 0;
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

static void merging_joins_short_segments_and_keeps_every_graph(void **state) {
    (void)state;
    enum { COUNT = 5 * BLOCK_CAPACITY, THINNED = 4 * BLOCK_CAPACITY };
    static graph_change changes[COUNT];
    static model kept = {.count = COUNT};
    for (size_t i = 0; i < COUNT; i++) changes[i] = (graph_change){i, graph_numbered(i)};
    const snapshot *full = snapshot_apply(NULL, changes, COUNT);
    size_t removed = 0;
    for (size_t i = 0; i < COUNT; i++) {
        bool stays = i >= THINNED || i % 3 == 0;
        kept.structures[i] = stays ? changes[i].graph->structure_hash : 0;
        graph_release(changes[i].graph);
        if (!stays) changes[removed++] = (graph_change){i};
    }
    const snapshot *thinned = snapshot_apply(full, changes, removed);
    const snapshot *merged = snapshot_merge(thinned);
    assert_true(!snapshot_is_fragmented(full) && snapshot_is_fragmented(thinned) &&
                !snapshot_is_fragmented(merged));
    assert_int_equal(merged->segment_count, 3);
    assert_ptr_equal(merged->segments[2], full->segments[4]);
    assert_matches(merged, &kept);
    snapshot_release(full);
    snapshot_release(thinned);
    snapshot_release(merged);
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
    assert_true(graph_equal(entries[0].graph, added) && !entries[0].features.data);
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
        cmocka_unit_test(merging_joins_short_segments_and_keeps_every_graph),
        cmocka_unit_test(a_changed_segment_keeps_the_features_of_the_graphs_that_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
