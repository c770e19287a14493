/* Fails the Nth allocation, and the Nth write, of each request. The address sanitizer finds leaks.
 *
 * For a request that changes a corpus, N takes every value. A query or a training with over 1,000
 * of them spends most in one loop: its first and last 100 are all tried, and the rest sampled. */
#include <unistd.h>

#include "server/service/write_back.h"
#include "tests/faults/scenario.h"

enum { EDGE = 100 };

/* What a step does when nothing fails. */
typedef struct {
    uint64_t before, after;
    reply answer;
} outcome;

static void check_trial(rig *server, const step *tried, const outcome *expected,
                        uint64_t all_before, const reply *got) {
    uint64_t now = digest_corpora(server->service);
    if (got->status / 100 == 2) {
        assert_int_equal(now, expected->after);
        /* A stream can only break off, which the client sees from its framing. */
        bool cut_short = got->size < expected->answer.size && tried->effect != WRITES;
        if (!tried->varies && memcmp(got->body, expected->answer.body, got->size + !cut_short) != 0)
            fail_msg("%s\n  instead of\n%s", got->body, expected->answer.body);
    } else {
        if (got->status != 0 && got->status != 503 && got->status != 507 &&
            !strstr(got->body, "database_error"))
            fail_msg("%d %s", got->status, got->body);
        assert_int_equal(now, expected->before);
        if (tried->effect == WRITES) assert_int_equal(digest_all(server->service), all_before);
        assert_int_equal(model_tag(server->service, "c", "m"), 0);
        if (strstr(tried->request, "/trained"))
            assert_true(model_tag(server->service, "c", "trained"));
    }
    assert_consistent(server->service);
}

/* For the message, should a trial fail. */
static const step *current;
static long current_skipped;

/* Gives the number of operations of that kind. */
static long try_step(rig *server, fault_kind kind, long skipped, bool lasting, const reply **got) {
    fault_arm(kind, current_skipped = skipped, lasting);
    *got = rig_send(server, current->request);
    if (current->effect == READS_COLD) write_back_run(server->service, &(failure){0});
    return fault_disarm();
}

static long fail_throughout(rig *server, const step *tried, fault_kind kind, bool lasting) {
    static outcome expected;
    const reply *got;
    step_prepare(server, current = tried);
    expected.before = digest_corpora(server->service);
    long total = try_step(server, kind, LONG_MAX, false, &got);
    if (got->status / 100 != 2) fail_msg("%d %s", got->status, got->body);
    expected.answer = *got;
    expected.after = digest_corpora(server->service);

    long stride = tried->effect != WRITES && total > 1000 ? MIN(total / 50, 2L * EDGE) : 1;
    for (long n = 0; n < total; n += n < EDGE || n + stride + EDGE > total ? 1 : stride) {
        if (tried->effect != READS) step_prepare(server, tried);
        uint64_t all_before = tried->effect == WRITES ? digest_all(server->service) : 0;
        try_step(server, kind, n, lasting, &got);
        check_trial(server, tried, &expected, all_before, got);
    }
    current = NULL;
    return total;
}

static void fail_every_step(rig *server, fault_kind kind, bool lasting) {
    rig_start(server);
    for (const step *each = STEPS; each->request; each++) {
        if (kind == FAULT_WRITE && each->effect == READS && !strstr(each->request, "backup"))
            continue;
        long trials = fail_throughout(server, each, kind, lasting);
        assert_true(trials > 0 || (kind == FAULT_WRITE && each->effect != WRITES));
    }
    uint64_t before = digest_corpora(server->service);
    rig_stop(server);
    rig_start(server);
    assert_int_equal(digest_corpora(server->service), before);
}

static void one_allocation_fails(void **state) { fail_every_step(*state, FAULT_ALLOCATION, false); }
static void memory_runs_out(void **state) { fail_every_step(*state, FAULT_ALLOCATION, true); }
static void one_write_fails(void **state) { fail_every_step(*state, FAULT_WRITE, false); }
static void the_disk_fills(void **state) { fail_every_step(*state, FAULT_WRITE, true); }

/* Each attempt either starts with these corpora, or leaves a file that does. */
static void fail_every_start(rig *server, fault_kind kind, uint64_t expected, bool anew) {
    for (long skipped = 0;; skipped++) {
        if (anew) unlink(server->db);
        failure why = {0};
        fault_arm(kind, skipped, false);
        service *started = service_open(&server->settings, &why);
        bool struck = fault_disarm() > skipped;
        if (!started && kind == FAULT_ALLOCATION) assert_string_equal(why.code, "out_of_memory");
        if (!started && anew) started = service_open(&server->settings, &why);
        if (started) assert_int_equal(digest_corpora(started), expected);
        assert_true(started || (struck && !anew));
        service_close(started);
        if (!struck) return;
    }
}

static void a_first_start_fails(void **state) {
    rig *server = *state;
    rig_start(server);
    uint64_t empty = digest_corpora(server->service);
    rig_stop(server);
    fail_every_start(server, FAULT_WRITE, empty, true);
}

static void a_restart_fails(void **state) {
    rig *server = *state;
    rig_start(server);
    step_prepare(server, &(step){"", WRITES});
    rig_call(server, "POST /v1/corpora/c/calibrate {'kernel':{'name':'st-mdkv','h':1}}");
    rig_call(server, "POST /v1/corpora/c/matrix?async=true");
    uint64_t expected = digest_corpora(server->service);
    rig_stop(server);
    fail_every_start(server, FAULT_ALLOCATION, expected, false);
}

/* Stopping is when the log is copied into the file. */
static void a_stop_fails(void **state) {
    rig *server = *state;
    rig_start(server);
    for (long skipped = 0, total = 1; skipped < total; skipped++) {
        step_prepare(server, &(step){"", WRITES});
        uint64_t expected = digest_corpora(server->service);
        fault_arm(FAULT_WRITE, skipped, skipped % 2);
        rig_stop(server);
        total = fault_disarm();
        rig_start(server);
        assert_int_equal(digest_corpora(server->service), expected);
        assert_consistent(server->service);
    }
}

static void a_job_succeeds_exactly_when_its_model_is_stored(void **state) {
    rig *server = *state;
    bool struck = true;
    for (long trial = 0; struck; trial++) {
        unlink(server->db);
        rig_start(server);
        step_prepare(server, current = &TRAINING_JOB);
        const reply *got;
        struck = try_step(server, FAULT_WRITE, trial / 2, trial % 2, &got) > trial / 2;
        bool succeeded = training_job_succeeded(server->service);
        assert_true(succeeded || struck);
        rig_stop(server);
        rig_start(server);
        assert_int_equal(training_job_succeeded(server->service), succeeded);
        rig_stop(server);
    }
    current = NULL;
}

static int tear_down(void **state) {
    if (current) print_error("At failure %ld of %s\n", current_skipped, current->request);
    current = NULL;
    return rig_tear_down(state);
}

int main(void) {
    faults_install();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(one_write_fails, rig_set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_disk_fills, rig_set_up, tear_down),
        cmocka_unit_test_setup_teardown(one_allocation_fails, rig_set_up, tear_down),
        cmocka_unit_test_setup_teardown(memory_runs_out, rig_set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_first_start_fails, rig_set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_restart_fails, rig_set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_stop_fails, rig_set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_job_succeeds_exactly_when_its_model_is_stored, rig_set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
