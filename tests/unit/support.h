/* cmocka, and graphs to test with. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/interface/graph_list.h"
#include "core/kernels/registry.h"

/* Asserts that a call which fills `why` succeeded, and shows the reason if it did not. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        failure why = {0};                                                                         \
        if (!(call)) fail_msg("%s: %s", #call, why.detail);                                        \
    } while (0)

#define assert_fails(call, expected_code)                                                          \
    do {                                                                                           \
        failure why = {0};                                                                         \
        assert_false(call);                                                                        \
        assert_string_equal(why.code, expected_code);                                              \
    } while (0)

/* One letter a vertex, and edges as pairs of digits: graph_of("ethanol", "CCO", "01 12"). */
const graph *graph_of(const char *id, const char *labels, const char *edges);

/* With about `degree` neighbours a vertex, a loop now and then, and two edge labels. */
const graph *random_graph(uint64_t *seed, const char *id, uint32_t vertices, double degree,
                          uint32_t labels);

/* The same graph with its vertices and edges in another order. */
const graph *renumbered_graph(uint64_t *seed, const graph *source);

/* With its defaults, but for the depth if it has one. */
kernel_spec spec_named(const char *name, uint32_t depth);

/* Sets a boolean, a number, a choice or every level of a scale, if the kernel takes it. */
void set_parameter(kernel_spec *spec, const char *name, double value);

graph_list list_of(const kernel_spec *spec, const graph *const *graphs, size_t count);

/* One pair alone in a tile. */
pair_score score_pair(const kernel_spec *spec, block_slice a, block_slice b);
