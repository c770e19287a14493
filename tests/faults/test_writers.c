/* Holds the write lock, as a huge upload would, and expects every query to be answered. */
#include "store/store.h"
#include "tests/faults/scenario.h"

static void queries_go_on_while_a_writer_has_the_write_lock(void **state) {
    rig *server = *state;
    rig_start(server);
    step_prepare(server, &(step){"/trained", READS, LARGE});
    const char *first_use = "POST /v1/corpora/c/compare {'a':'g0','b':'g1'}";

    assert_ok(store_begin(server->service->store, &why));
    static reply during;
    during = *rig_send(server, first_use);
    size_t refused = 0;
    for (const step *each = STEPS; each->request; each++)
        if (each->effect != WRITES && !each->takes_write_lock)
            refused += rig_send(server, each->request)->status != 200;
    store_end(server->service->store);
    assert_int_equal(refused, 0);

    /* The calibration that could not be stored then is the one that is stored now. */
    const char *mark = ",\"provisional\":true";
    char *marked = strstr(during.body, mark);
    assert_non_null(marked);
    memmove(marked, marked + strlen(mark), strlen(marked + strlen(mark)) + 1);
    rig_call(server, "POST /v1/corpora/c/graphs {'id':'g5','nodes':[1,2,3,4,5,6,7,8,9]}");
    rig_stop(server);
    rig_start(server);
    assert_string_equal(rig_call(server, first_use)->body, during.body);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(queries_go_on_while_a_writer_has_the_write_lock, rig_set_up,
                                        rig_tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
