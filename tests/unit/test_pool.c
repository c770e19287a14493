#include <sched.h>

#include "core/base/context.h"
#include "tests/unit/support.h"

enum { OUTER = 40, INNER = 50 };

typedef struct {
    pool *threads;
    atomic_int runs[OUTER][INNER];
} grid;

static bool count_run(void *row, size_t index, failure *why) {
    (void)why;
    ((atomic_int *)row)[index]++;
    return true;
}

static bool run_row(void *closure, size_t index, failure *why) {
    grid *self = closure;
    return pool_run(self->threads, INNER, count_run, self->runs[index], why);
}

static void nested_batches_run_each_item_once(void **state) {
    (void)state;
    for (unsigned threads = 1; threads <= 4; threads++) {
        grid all = {pool_new(threads)};
        assert_ok(pool_run(all.threads, OUTER, run_row, &all, &why));
        for (size_t i = 0; i < (size_t)OUTER * INNER; i++)
            assert_int_equal(all.runs[i / INNER][i % INNER], 1);
        pool_free(all.threads);
    }
}

static bool fail_at_five(void *closure, size_t index, failure *why) {
    (void)closure;
    return index != 5 || failure_set(why, FAILURE_INVALID, "five", "Five.");
}

static void a_failure_ends_a_batch_that_would_never_end(void **state) {
    (void)state;
    pool *threads = pool_new(3);
    assert_fails(pool_run(threads, SIZE_MAX / 2, fail_at_five, NULL, &why), "five");
    pool_free(threads);
}

static void claims_on_memory_are_bounded_and_given_back(void **state) {
    (void)state;
    memory_budget budget = {.limit = 100};
    work_context first = {.budget = &budget}, second = {.budget = &budget, .cancelled = true};
    assert_fails(context_reserve(&first, 101, &why), "memory_limit");
    assert_ok(context_reserve(&first, 60, &why));
    assert_fails(context_reserve(&first, 60, &why), "memory_limit");
    assert_fails(context_reserve(&second, 60, &why), "cancelled"); /* it would have waited */
    context_end(&first);
    assert_ok(context_reserve(&second, 100, &why));
}

static bool borrow_most(void *closure, size_t index, failure *why) {
    (void)index;
    work_context *context = closure;
    if (!context_borrow(context, 60, why)) return false;
    sched_yield();
    context_return(context, 60);
    return true;
}

static void tasks_take_turns_with_scratch(void **state) {
    (void)state;
    work_context context = {.pool = pool_new(3), .budget = &(memory_budget){.limit = 100}};
    assert_ok(pool_run(context.pool, 200, borrow_most, &context, &why));
    assert_int_equal(context.budget->used, 0);
    pool_free(context.pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_batches_run_each_item_once),
        cmocka_unit_test(a_failure_ends_a_batch_that_would_never_end),
        cmocka_unit_test(claims_on_memory_are_bounded_and_given_back),
        cmocka_unit_test(tasks_take_turns_with_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
