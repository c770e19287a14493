#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "store/calibrations.h"
#include "store/corpora.h"
#include "store/features.h"
#include "store/jobs.h"
#include "tests/unit/support.h"

static const feature_key KIND = {"kind"}, OTHER_KIND = {"other"};

typedef struct {
    char path[40];
    store *store;
    int64_t corpus;
    graph_change changes[3];
} fixture;

static int64_t put_corpus(store *target, const char *name) {
    corpus_row row = {.name = name, .settings = {"{}", 2}};
    assert_ok(store_put_corpus(target, &row, &why));
    return row.id;
}

static void commit(store *target) {
    assert_ok(store_commit(target, &why));
    store_end(target);
}

/* The graphs without features, for the store to fill in. */
static feature_rows rows_of(const fixture *self, feature_row entries[static 3]) {
    static const uint64_t SEQUENCES[] = {0, 2, 4};
    for (size_t i = 0; i < 3; i++)
        entries[i] = (feature_row){self->changes[i].graph->structure_hash};
    return (feature_rows){SEQUENCES, entries, 3};
}

/* The same, each with its id as its features. */
static feature_rows rows_with_ids(const fixture *self, feature_row entries[static 3]) {
    feature_rows rows = rows_of(self, entries);
    for (size_t i = 0; i < 3; i++) entries[i].body = (span){graph_id(self->changes[i].graph), 2};
    return rows;
}

/* One corpus of three graphs, with gaps between them, each with its id as its features. */
static int set_up(void **state) {
    fixture *self = *state = malloc(sizeof *self);
    *self = (fixture){"/tmp/graphkin-store-XXXXXX"};
    close(mkstemp(self->path));
    assert_ok(self->store = store_open(self->path, false, &why));
    assert_ok(store_begin(self->store, &why));
    self->corpus = put_corpus(self->store, "'; DROP TABLE graphs; --");
    for (size_t i = 0; i < 3; i++) {
        const char id[] = {(char)('a' + i), '\0'};
        self->changes[i] = (graph_change){2 * i, graph_of(id, "CO", "01")};
    }
    assert_ok(store_change_graphs(self->store, self->corpus, self->changes, 3, 0, &why) &&
              store_put_features(self->store, &(feature_set){self->corpus, KIND},
                                 rows_with_ids(self, (feature_row[3]){0}), &why));
    commit(self->store);
    return 0;
}

static int tear_down(void **state) {
    fixture *self = *state;
    store_close(self->store);
    unlink(self->path);
    for (size_t i = 0; i < 3; i++) graph_release(self->changes[i].graph);
    free(self);
    return 0;
}

static void assert_ids(store *source, int64_t corpus, const char *expected) {
    buffer changes = {0};
    assert_ok(store_load_stubs(source, corpus, 0, 100, &changes, &why));
    assert_int_equal(BUFFER_COUNT(&changes, graph_change), strlen(expected));
    for (size_t i = 0; expected[i]; i++) {
        const graph *loaded = BUFFER_ITEMS(&changes, graph_change)[i].graph;
        assert_int_equal(*graph_id(loaded), expected[i]);
        graph_release(loaded);
    }
    buffer_free(&changes);
}

/* `expected` has a dash for each graph whose features must not be found. */
static void assert_features(const fixture *self, const feature_key *key, const char *expected) {
    feature_row entries[3];
    loaded_features loaded = {.claim = {&(work_context){0}}};
    assert_ok(store_load_features(self->store, &(feature_set){self->corpus, *key},
                                  rows_of(self, entries), &loaded, &why));
    assert_int_equal(loaded.damaged, 0);
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(entries[i].body.data ? *entries[i].body.data : '-', expected[i]);
    buffer_free(&loaded.bytes);
}

static void what_was_committed_comes_back(void **state) {
    fixture *self = *state;
    store_close(self->store);
    assert_ok(self->store = store_open(self->path, false, &why));
    assert_ids(self->store, self->corpus, "abc");
    assert_features(self, &KIND, "abc");
    assert_features(self, &OTHER_KIND, "---");
}

static void graphs_are_read_in_any_order(void **state) {
    fixture *self = *state;
    const uint64_t sequences[] = {4, 0, 1, 4, NO_SEQUENCE, 2, 2, 100};
    const graph *read[COUNT_OF(sequences)] = {0};
    assert_ok(
        store_load_graphs(self->store, self->corpus, sequences, COUNT_OF(sequences), read, &why));
    for (size_t i = 0; i < COUNT_OF(sequences); i++) {
        assert_int_equal(read[i] ? *graph_id(read[i]) : '-', "ca-c-bb-"[i]);
        graph_release(read[i]);
    }
}

static void a_synopsis_replaces_those_of_the_segments_that_it_covers(void **state) {
    fixture *self = *state;
    feature_set set = {self->corpus, KIND};
    assert_ok(store_begin(self->store, &why) &&
              store_save_synopsis(self->store, &set, 0, 3, (feature_row){1, {"s", 1}}, &why));
    commit(self->store);
    buffer sequences = {0};
    assert_ok(store_list_sequences(self->store, &set, &sequences, &why));
    assert_int_equal(sequences.size, 2 * sizeof(uint64_t));
    assert_memory_equal(sequences.data, ((uint64_t[]){0, 4}), sequences.size);
    buffer_free(&sequences);
}

static void a_write_is_unseen_until_committed(void **state) {
    fixture *self = *state;
    assert_ok(store_begin(self->store, &why) &&
              store_change_graphs(self->store, self->corpus,
                                  &(graph_change){self->changes[0].sequence}, 1, 0, &why));
    assert_ids(self->store, self->corpus, "abc");
    store_end(self->store);
    assert_ids(self->store, self->corpus, "abc");
    assert_features(self, &KIND, "abc");
}

static void a_change_drops_the_features_of_that_graph_alone(void **state) {
    fixture *self = *state;
    const graph_change changes[] = {self->changes[0], {.sequence = 4}};
    assert_ok(store_begin(self->store, &why) &&
              store_change_graphs(self->store, self->corpus, changes, 2, 5, &why));
    commit(self->store);
    assert_ids(self->store, self->corpus, "ab");
    assert_features(self, &KIND, "-b-");
}

static void features_of_another_version_are_passed_over(void **state) {
    fixture *self = *state;
    graph_release(self->changes[1].graph);
    self->changes[1].graph = graph_of("b", "CN", "01");
    assert_features(self, &KIND, "a-c");
}

/* Saves these rows as OTHER_KIND, and returns the size that the store then gives that set. */
static uint64_t save_other(const fixture *self, feature_rows rows) {
    assert_ok(
        store_begin(self->store, &why) &&
        store_save_features(self->store, &(feature_set){self->corpus, OTHER_KIND}, rows, &why));
    commit(self->store);
    buffer sets = {0};
    assert_ok(store_list_feature_sets(self->store, self->corpus, &sets, &why));
    assert_int_equal(BUFFER_COUNT(&sets, feature_set_row), 2);
    uint64_t bytes = BUFFER_ITEMS(&sets, feature_set_row)[1].bytes;
    buffer_free(&sets);
    return bytes;
}

static void the_size_of_a_set_follows_its_rows(void **state) {
    fixture *self = *state;
    feature_row entries[3];
    uint64_t all = save_other(self, rows_with_ids(self, entries));
    assert_true(all > 0);
    assert_int_equal(save_other(self, rows_with_ids(self, entries)), all);
    assert_ok(store_begin(self->store, &why) &&
              store_change_graphs(self->store, self->corpus, &(graph_change){2}, 1, 5, &why));
    commit(self->store);
    assert_int_equal(save_other(self, rows_of(self, entries)), all / 3 * 2);
}

static void features_past_the_limit_of_sqlite_are_left_out(void **state) {
    fixture *self = *state;
    size_t size = (size_t)1 << 30;
    char *zeros = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(zeros, MAP_FAILED);
    feature_row entries[3];
    feature_rows rows = rows_with_ids(self, entries);
    entries[1].body = (span){zeros, size};
    save_other(self, rows);
    munmap(zeros, size);
    assert_features(self, &OTHER_KIND, "a-c");
}

static void deleting_a_corpus_spares_its_neighbour(void **state) {
    fixture *self = *state;
    assert_ok(store_begin(self->store, &why));
    int64_t next = put_corpus(self->store, "next");
    assert_ok(store_change_graphs(self->store, next, self->changes, 1, 0, &why) &&
              store_delete_corpus(self->store, self->corpus, &why));
    commit(self->store);
    store_reclaim(self->store, &(work_context){0});
    assert_ids(self->store, self->corpus, "abc");
    store_release_corpus(self->store, self->corpus);
    store_reclaim(self->store, &(work_context){0});
    assert_ids(self->store, self->corpus, "");
    assert_features(self, &KIND, "---");
    assert_ids(self->store, next, "a");
}

static bool append_text(void *texts, span text, failure *why) {
    (void)why;
    strncat(texts, text.data, text.size);
    return true;
}

static bool append_fit(void *texts, const calibration_row *row, failure *why) {
    return append_text(texts, row->fit, why);
}

static void a_refit_becomes_the_newest_but_a_job_keeps_its_place(void **state) {
    fixture *self = *state;
    const char *kernels[] = {"a", "b", "a"};
    for (size_t i = 0; i < 3; i++) {
        span text = {&"123"[i], 1};
        assert_ok(store_put_job(self->store, (job_row){kernels[i], text}, &why) &&
                  store_begin(self->store, &why) &&
                  store_put_calibration(
                      self->store, &(calibration_row){{self->corpus, kernels[i], ""}, .fit = text},
                      true, 0, &why));
        commit(self->store);
    }
    char fits[8] = "", jobs[8] = "";
    assert_ok(store_each_calibration(self->store, self->corpus, append_fit, fits, &why) &&
              store_each_job(self->store, append_text, jobs, &why));
    assert_string_equal(fits, "23");
    assert_string_equal(jobs, "32");
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(what_was_committed_comes_back),
        TEST(graphs_are_read_in_any_order),
        TEST(a_synopsis_replaces_those_of_the_segments_that_it_covers),
        TEST(a_write_is_unseen_until_committed),
        TEST(a_change_drops_the_features_of_that_graph_alone),
        TEST(features_of_another_version_are_passed_over),
        TEST(the_size_of_a_set_follows_its_rows),
        TEST(features_past_the_limit_of_sqlite_are_left_out),
        TEST(deleting_a_corpus_spares_its_neighbour),
        TEST(a_refit_becomes_the_newest_but_a_job_keeps_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
