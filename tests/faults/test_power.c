/* Cuts the power before every sync and after every reply, and starts a server on what is left. */
#include <stdio.h>

#include "tests/faults/scenario.h"

enum { TORN_COPIES = 3 };

static rig *server;
static uint64_t seed = 1;
static atomic_uint cut_count;

static const char *cut_path(unsigned number, char path[static PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/cut-%u.db", server->folder, number);
    return path;
}

static void cut_power(void) {
    char path[PATH_MAX];
    for (unsigned i = 0; i <= TORN_COPIES; i++)
        disk_cut_power(cut_path(cut_count++, path), i ? &seed : NULL);
}

/* One at a time. */
static service *start_after(unsigned cut) {
    static char path[PATH_MAX];
    static config settings;
    settings = server->settings;
    settings.db = cut_path(cut, path);
    service *restarted;
    assert_ok(restarted = service_open(&settings, &why));
    return restarted;
}

static uint64_t recover(unsigned cut) {
    service *restarted = start_after(cut);
    assert_consistent(restarted);
    uint64_t digest = digest_all(restarted);
    service_close(restarted);
    remove(cut_path(cut, (char[PATH_MAX]){0}));
    return digest;
}

/* The cuts from `first` on came while the corpora went from `before` to what they are now. */
static void check_cuts(unsigned first, uint64_t before) {
    uint64_t after = digest_all(server->service);
    for (unsigned cut = first, end = cut_count; cut < end; cut++) {
        uint64_t found = recover(cut);
        assert_true(found == before || found == after);
    }
    char path[PATH_MAX];
    unsigned last = cut_count++;
    disk_cut_power(cut_path(last, path), NULL);
    assert_int_equal(recover(last), after);
}

static void acknowledged_writes_survive_and_others_are_whole(void **state) {
    server = *state;
    disk_watch(server->db, cut_power);
    rig_start(server);
    check_cuts(0, digest_all(server->service));

    for (const step *each = STEPS; each->request; each++) {
        if (each->effect != WRITES) continue;
        step_prepare(server, each);
        unsigned first = cut_count;
        uint64_t before = digest_all(server->service);
        rig_call(server, each->request);
        assert_true(cut_count > first);
        check_cuts(first, before);

        /* Stopping stores the cache, and copies the log into the file. */
        first = cut_count;
        before = digest_all(server->service);
        rig_stop(server);
        rig_start(server);
        check_cuts(first, before);
    }
}

static void a_job_and_its_model_survive_together(void **state) {
    server = *state;
    disk_watch(server->db, cut_power);
    rig_start(server);
    step_prepare(server, &TRAINING_JOB);
    unsigned first = cut_count, succeeded = 0;
    rig_call(server, TRAINING_JOB.request);
    cut_power();
    unsigned end = cut_count;
    for (unsigned cut = first; cut < end; cut++) {
        service *restarted = start_after(cut);
        succeeded += training_job_succeeded(restarted);
        service_close(restarted);
    }
    assert_in_range(succeeded, 1, end - first - 1);
}

int main(void) {
    faults_install();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(acknowledged_writes_survive_and_others_are_whole,
                                        rig_set_up, rig_tear_down),
        cmocka_unit_test_setup_teardown(a_job_and_its_model_survive_together, rig_set_up,
                                        rig_tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
