#include "core/graph/adjacency.h"
#include "core/graph/builder.h"
#include "tests/unit/support.h"

static void repeated_and_reversed_edges_are_one(void **state) {
    (void)state;
    const graph *subject = graph_of("g", "CCO", "01 10 12 12 22");
    assert_int_equal(subject->edge_count, 3);
    adjacency view;
    assert_ok(adjacency_of(subject, false, &view, &why));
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
    assert_ok(adjacency_of(subject, true, &view, &why));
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
    assert_true(subject->flags & GRAPH_HAS_AMBIGUOUS_EDGE);
    span rest = graph_metadata(subject);
    metadata_field entry;
    assert_true(metadata_next(&rest, &entry) && entry.number == 28.5);
    assert_false(metadata_next(&rest, &entry));
    graph_contents contents;
    assert_ok(graph_unpack(subject, &contents, &why));
    assert_string_equal(contents.vertex_ids[1], "b");
    assert_string_equal(contents.edge_labels[contents.edges[1].label], "double");
    adjacency view;
    assert_ok(adjacency_of(subject, false, &view, &why));
    assert_int_equal(adjacency_degree(&view, 0), 1);

    adjacency_free(&view);
    graph_contents_free(&contents);
    graph_release(subject);
    graph_release(first);
    builder_free(&builder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeated_and_reversed_edges_are_one),
        cmocka_unit_test(subdividing_turns_edges_into_vertices),
        cmocka_unit_test(everything_given_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
