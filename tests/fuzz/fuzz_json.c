/* The record scanner, the parser and every JSON format. jansson, given the body whole, is the
 * reference for how the scanner cuts it. */
#include "tests/fuzz/common.h"

/* Whether each of the values is a graph by itself, and no two have one id. */
static bool read_each(const json_t *list, const import_options *options, buffer *graphs) {
    json_t *ids = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        const graph *built =
            read_one_graph(json_array_get(list, i), options, &(work_context){0}, &(failure){0});
        ok = built && !json_object_get(ids, graph_id(built));
        if (built) BUFFER_PUSH(graphs, const graph *, built);
        if (built && *graph_id(built)) json_object_set(ids, graph_id(built), json_true());
    }
    json_decref(ids);
    return ok;
}

static void compare_with_whole(json_t *tree, const import_options *options, bool uploaded,
                               const import_result *result) {
    import_result expected = {0};
    json_t *alone = json_pack("[O]", tree);
    bool is_graph = read_each(alone, options, &expected.graphs);
    if (!is_graph && json_is_array(tree)) is_graph = read_each(tree, options, &expected.graphs);
    /* An upload alone has a limit on bytes, and insists on attributes that it was told to use. */
    if (is_graph && !options->node_label && !options->edge_label && !options->node_attributes &&
        !options->edge_weight && options->max_vertices > 3 &&
        !json_object_get(json_array_get(tree, 0), "data"))
        assert(uploaded);
    if (is_graph && uploaded) {
        assert(expected.graphs.size == result->graphs.size);
        for (size_t i = 0; i < BUFFER_COUNT(&expected.graphs, const graph *); i++)
            assert(same_graph(BUFFER_ITEMS(&expected.graphs, const graph *)[i],
                              BUFFER_ITEMS(&result->graphs, const graph *)[i]));
    }
    json_decref(alone);
    import_result_free(&expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    import_options options = options_from(*data);
    options.format = "json";
    spool body = {.bytes = {(const char *)data + 1, size - 1}};
    import_result result = {0};
    bool uploaded = checked_upload(&body, options, &result);

    size_t claimed;
    json_t *tree = parse_json(body.bytes, &(work_context){0}, &claimed, &(failure){0});
    if (tree) compare_with_whole(tree, &options, uploaded, &result);
    json_decref(tree);
    import_result_free(&result);
    return 0;
}
