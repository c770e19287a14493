#include <math.h>

#include "core/graph/adjacency.h"
#include "core/graph/builder.h"
#include "tests/unit/support.h"

static void repeated_and_reversed_edges_are_one(void **state) {
    (void)state;
    const graph *subject = graph_of("g", "CCO", "01 10 12 12 22");
    assert_int_equal(subject->edge_count, 3);
    adjacency view;
    assert_ok(adjacency_of(subject, (graph_parts){0}, &view, &why));
    assert_int_equal(adjacency_degree(&view, 0), 1);
    assert_int_equal(adjacency_degree(&view, 1), 2);
    assert_int_equal(adjacency_degree(&view, 2), 2); /* the loop counts once */
    assert_true(adjacency_code(&view, 2) == label_code("O", false));
    adjacency_free(&view);
    graph_release(subject);
}

static void subdividing_turns_edges_into_vertices(void **state) {
    (void)state;
    const graph *subject = graph_of("g", "CO", "01 11");
    adjacency view;
    assert_ok(adjacency_of(subject, (graph_parts){EDGE_LABELS_AS_VERTICES}, &view, &why));
    assert_int_equal(view.vertex_count, 4);
    assert_int_equal(adjacency_degree(&view, 2), 2);
    assert_int_equal(adjacency_degree(&view, 3), 1);
    assert_true(adjacency_code(&view, 2) == label_code("", true));
    assert_true(label_code("", true) != label_code("", false));
    adjacency_free(&view);
    graph_release(subject);
}

static void everything_given_comes_back(void **state) {
    (void)state;
    graph_builder builder = {0};
    builder_add_vertex(&builder, "C", "a");
    builder_add_vertex(&builder, "O", "b");
    builder_add_edge(&builder, 1, 0, "single");
    builder_add_edge(&builder, 0, 1, "double");
    builder_add_metadata(&builder, &(metadata_field){"mass", METADATA_NUMBER, "28.5", 28.5});
    const graph *first = NULL;
    assert_ok(first = builder_finish(&builder, "", "gas", &why));
    const graph *subject = graph_with_id(first, "co");

    assert_string_equal(graph_id(subject), "co");
    assert_string_equal(graph_class(subject), "gas");
    assert_int_equal(subject->edge_count, 1);
    assert_true(subject->flags & GRAPH_REPEATS_A_PAIR);
    span rest = graph_metadata(subject);
    metadata_field entry;
    assert_true(metadata_next(&rest, &entry) && entry.number == 28.5);
    assert_false(metadata_next(&rest, &entry));
    graph_contents contents;
    assert_ok(graph_unpack(subject, &contents, &why));
    assert_string_equal(contents.vertex_ids[1], "b");
    assert_string_equal(contents.edge_labels[contents.edges[1].label], "double");
    adjacency view;
    assert_ok(adjacency_of(subject, (graph_parts){0}, &view, &why));
    assert_int_equal(adjacency_degree(&view, 0), 1);

    adjacency_free(&view);
    graph_contents_free(&contents);
    graph_release(subject);
    graph_release(first);
    builder_free(&builder);
}

/* These bytes are the stored form, so they can never change. */
static void a_graph_without_the_optional_parts_has_fixed_bytes(void **state) {
    (void)state;
    static const char PACKED[] = "g\0\2\1\0\0\2C\0O\0\1\0\0\1\1\1\0";
    graph_builder builder = {.opposites = OPPOSITE_ARCS_JOINED_IF_ALL};
    builder_add_vertex(&builder, "C", NULL);
    builder_add_vertex(&builder, "O", NULL);
    builder_add_link(&builder, 1, 0, "", true, &(double){1});
    builder_add_link(&builder, 0, 1, "", true, NULL);
    const graph *subject = NULL;
    assert_ok(subject = builder_finish(&builder, "g", NULL, &why));
    assert_int_equal(subject->size, sizeof PACKED);
    assert_memory_equal(subject->packed, PACKED, sizeof PACKED);
    graph_release(subject);
    builder_free(&builder);
}

static void the_builder_refuses_bad_numbers_and_can_go_on(void **state) {
    (void)state;
    graph_builder builder = {0};
    builder_add_vertex(&builder, "", NULL);
    builder_add_link(&builder, 0, 0, "", false, &(double){NAN});
    assert_fails(builder_finish(&builder, "", NULL, &why), "invalid_value");

    builder_add_vertex(&builder, "", NULL);
    builder_measure_vertex(&builder, (double[]){1, 2}, 2);
    builder_add_vertex(&builder, "", NULL);
    assert_fails(builder_finish(&builder, "", NULL, &why), "invalid_value");

    builder_add_vertex(&builder, "", NULL);
    builder_measure_vertex(&builder, (double[]){0.5}, 1);
    const graph *subject = NULL;
    assert_ok(subject = builder_finish(&builder, "", "class", &why));
    assert_int_equal(subject->flags, GRAPH_HAS_CLASS | GRAPH_HAS_MEASUREMENTS);
    assert_int_equal(subject->measurement_count, 1);
    assert_string_equal(graph_class(subject), "class");
    graph_release(subject);
    builder_free(&builder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeated_and_reversed_edges_are_one),
        cmocka_unit_test(subdividing_turns_edges_into_vertices),
        cmocka_unit_test(everything_given_comes_back),
        cmocka_unit_test(a_graph_without_the_optional_parts_has_fixed_bytes),
        cmocka_unit_test(the_builder_refuses_bad_numbers_and_can_go_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
