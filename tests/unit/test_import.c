/* How bodies are cut, located, limited and survived. tests/api/test_formats.py has the formats. */
#include "tests/unit/support.h"

#include <errno.h>
#include <stdio.h>

#include "core/base/hash.h"
#include "server/import/import.h"
#include "server/json/parse.h"
#include "tests/unit/zip_writer.h"

static _Thread_local long allocations_before_failure = -1;

#define FAILING(name, parameters, arguments)                                                       \
    void *__real_##name parameters, *__wrap_##name parameters;                                     \
    void *__wrap_##name parameters {                                                               \
        if (allocations_before_failure-- != 0) return __real_##name arguments;                     \
        errno = ENOMEM;                                                                            \
        return NULL;                                                                               \
    }
FAILING(malloc, (size_t size), (size))
FAILING(calloc, (size_t count, size_t size), (count, size))
FAILING(realloc, (void *old, size_t size), (old, size))
FAILING(reallocarray, (void *old, size_t count, size_t size), (old, count, size))

static const import_options DEFAULTS = {
    .max_body = 64 * MEBIBYTE, .max_graph_bytes = 4 * MEBIBYTE, .max_vertices = 1000000};

static span text_span(const char *text) { return (span){text, strlen(text)}; }

static bool upload(span text, const import_options *options, import_result *result,
                   work_context *context, failure *why) {
    return import_upload(&(spool){.bytes = text}, options, result, context, why);
}

static size_t graph_count(const import_result *result) {
    return BUFFER_COUNT(&result->graphs, const graph *);
}

static const graph *graph_at(const import_result *result, size_t index) {
    return BUFFER_ITEMS(&result->graphs, const graph *)[index];
}

static void assert_same_graph(const graph *a, const graph *b) {
    assert_int_equal(a->size, b->size);
    assert_memory_equal(a->packed, b->packed, a->size);
}

static void every_layout_gives_the_graphs_in_order(void **state) {
    (void)state;
    enum { COUNT = 3000 };
    static const char *const LAYOUTS[][3] = {
        {"", "\n", "\n"},      {BYTE_ORDER_MARK, "\r\n\r\n", ""}, {"", "", ""},
        {"[\n", ",\n", "\n]"}, {"{\"graphs\" : [", " , ", "]}"},  {"[", "]\n[", "]"}};
    uint64_t seed = 1;
    const graph *graphs[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        char id[40];
        snprintf(id, sizeof id, "]}\\\"graphs\":[{%zu\\", i);
        graphs[i] = random_graph(&seed, id, i == 700 ? 9000 : random_below(&seed, 12), 2, 4);
    }
    work_context context = {.pool = pool_new(3)};
    for (size_t l = 0; l < COUNT_OF(LAYOUTS); l++) {
        buffer body = {0};
        for (size_t i = 0; i < COUNT; i++) {
            buffer_append_text(&body, LAYOUTS[l][i > 0]);
            json_writer out = {body};
            export_graph(&out, graphs[i]);
            body = out.text;
        }
        buffer_append_text(&body, LAYOUTS[l][2]);
        import_result result = {0};
        assert_ok(upload(buffer_span(&body), &DEFAULTS, &result, &context, &why));
        assert_int_equal(graph_count(&result), COUNT);
        for (size_t i = 0; i < COUNT; i++) assert_same_graph(graph_at(&result, i), graphs[i]);
        import_result_free(&result);
        buffer_free(&body);
    }
    pool_free(context.pool);
    for (size_t i = 0; i < COUNT; i++) graph_release(graphs[i]);
}

#define GOOD "{\"nodes\":[\"C\"]}"

static void failures_have_their_line_and_pointer(void **state) {
    (void)state;
    static const struct {
        const char *body, *code, *pointer;
        uint64_t line;
    } CASES[] = {
        {" \n", "empty_body", "", 0},
        {GOOD "\r\n\r\n{\"nodes\":[],\n\"edges\":[\n[0,\n0]]}", "missing_vertex", "/edges/0/0", 5},
        {"[" GOOD ",\n{\"nodes\":[1,\n{}]}]", "invalid_value", "/1/nodes/1", 3},
        {"{\"graphs\":[\n" GOOD ",\n{\"nodes\":[],\n\"egdes\":[]}]}", "unknown_key",
         "/graphs/1/egdes", 4},
        {"{\"graphs\":[\n" GOOD "\n],\n\"nodes\":[]}", "unknown_key", "/nodes", 4},
        {"{\"graphs\":[\n" GOOD "\n],\n\"type\":oops}", "invalid_json", "", 4},
        {"{\"graphs\":[\n" GOOD "]", "invalid_json", "", 2},
        {"{\"id\":6,\"nodes\":[]}\n{\"nodes\":[],\n\"id\":\"6\"}", "duplicate_id", "/id", 3},
        {"{\"nodes\":[],\"id\":\"\"}", "invalid_id", "/id", 1},
        {"{\"nodes\":[\"C\",\n" GOOD "\n" GOOD, "invalid_json", "", 1},
        {"{\"nodes\":[\n{\"id\":1},\n{\"id\":2}\n],\n\"links\":[", "invalid_json", "", 5},
        {"[\n" GOOD "\n" GOOD "\n]", "invalid_json", "", 3},
        {"[\n" GOOD ",\n]", "invalid_json", "", 3},
        {"[\n" GOOD ",\n{\"nodes\":[\"C\n\"]}]", "invalid_json", "/1", 3},
        {GOOD "\n" GOOD ",\n" GOOD, "invalid_json", "", 2},
        {"\n{\"nodes\":[],\n\"nodes\":[]}", "invalid_json", "", 3},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        import_result result = {0};
        failure why = {0};
        assert_false(
            upload(text_span(CASES[i].body), &DEFAULTS, &result, &(work_context){0}, &why));
        if (strcmp(why.code, CASES[i].code) != 0 || strcmp(why.pointer, CASES[i].pointer) != 0 ||
            why.line != CASES[i].line)
            fail_msg("%s gave %s at %s, line %d", CASES[i].body, why.code, why.pointer,
                     (int)why.line);
        import_result_free(&result);
    }
}

static void a_line_cut_anywhere_takes_no_other_with_it(void **state) {
    (void)state;
    const char *whole = "{\"id\":\"a\\\"\",\"nodes\":[{\"id\":1},{\"id\":2}],\"links\":[[1,2]]}";
    import_options options = DEFAULTS;
    options.skip_errors = true;
    for (int cut = 1; whole[cut]; cut++) {
        buffer body = {0};
        for (int round = 0; round < 3; round++)
            buffer_format(&body, "%.*s\n" GOOD "\n" GOOD "\n", cut, whole);
        import_result result = {0};
        assert_ok(upload(buffer_span(&body), &options, &result, &(work_context){0}, &why));
        assert_int_equal(graph_count(&result), 6);
        assert_int_equal(result.skipped, 3);
        for (int round = 0; round < 3; round++)
            assert_int_equal(BUFFER_ITEMS(&result.failures, failure)[round].line, 1 + 3 * round);
        import_result_free(&result);
        buffer_free(&body);
    }
}

static void skipping_counts_all_and_lists_the_first(void **state) {
    (void)state;
    buffer body = {0};
    for (int i = 0; i < 5000; i++) buffer_append_text(&body, "{\"nodes\":[\n");
    buffer_append_text(&body, "{\"nodes\":[");
    for (int i = 0; i < 1000000; i++) buffer_append_text(&body, "1,");
    buffer_append_text(&body, "1]}\n" GOOD);
    import_options options = DEFAULTS;
    options.skip_errors = true;
    options.max_graph_bytes = 100;
    import_result result = {0};
    assert_ok(upload(buffer_span(&body), &options, &result, &(work_context){0}, &why));
    assert_int_equal(graph_count(&result), 1);
    assert_int_equal(result.skipped, 5001);
    assert_int_equal(BUFFER_COUNT(&result.failures, failure), MAX_LISTED_FAILURES);
    import_result_free(&result);
    buffer_free(&body);
}

static void memory_is_claimed_and_work_can_be_cancelled(void **state) {
    (void)state;
    buffer body = {0};
    buffer_append_text(&body, "{\"nodes\":[");
    for (int i = 0; i < 200000; i++) buffer_append_text(&body, "1,");
    buffer_append_text(&body, "1]}");
    memory_budget budget = {.limit = 100 * MEBIBYTE};
    work_context context = {.budget = &budget};
    size_t claimed;
    json_t *tree = NULL;
    assert_ok(tree = parse_json(buffer_span(&body), &context, &claimed, &why));
    assert_in_range(claimed, 200000 * 24, budget.limit);
    assert_int_equal(budget.used, claimed);
    json_decref(tree);
    context_end(&context);

    import_result result = {0};
    assert_ok(upload(buffer_span(&body), &DEFAULTS, &result, &context, &why));
    assert_in_range(budget.used, graph_at(&result, 0)->size, MEBIBYTE);
    import_result_free(&result);
    context_end(&context);

    budget.limit = MEBIBYTE;
    assert_fails(parse_json(buffer_span(&body), &context, &claimed, &why), "memory_limit");
    assert_int_equal(claimed + budget.used, 0);
    context.cancelled = true;
    assert_fails(upload(buffer_span(&body), &DEFAULTS, &result, &context, &why), "cancelled");
    import_result_free(&result);
    buffer_free(&body);
}

/* Each failure either shows as one, or leaves the result as it would have been. */
static void fail_each_allocation(span body, const import_options *options) {
    import_result expected = {0};
    assert_ok(upload(body, options, &expected, &(work_context){0}, &why));
    for (long n = 0, left = -1; left < 0; n++) {
        import_result result = {0};
        failure why = {0};
        allocations_before_failure = n;
        bool ok = upload(body, options, &result, &(work_context){0}, &why);
        left = allocations_before_failure;
        allocations_before_failure = -1;
        if (ok) {
            assert_int_equal(graph_count(&result), graph_count(&expected));
            const buffer *said = &result.warnings.text;
            assert_int_equal(said->size, expected.warnings.text.size);
            assert_memory_equal(said->data, expected.warnings.text.data, said->size);
            for (size_t i = 0; i < graph_count(&result); i++)
                assert_same_graph(graph_at(&result, i), graph_at(&expected, i));
        } else {
            assert_string_equal(why.code, "out_of_memory");
        }
        import_result_free(&result);
    }
    import_result_free(&expected);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    static const char *const BODIES[] = {
        "{\"graphs\":[{\"id\":1,\"nodes\":[6,\"O\"],\"node_ids\":[1,2],\"edges\":[[0,1,2],[1,0]],"
        "\"class\":\"c\",\"meta\":{\"a name that outgrows the lexer's buffer\":[1.5]}}],\"x\":1}",
        "{\"graph\":{\"y\":1},\"nodes\":[{\"id\":1,\"a\":[1,2]},{\"id\":2,\"b\":3}],"
        "\"links\":[{\"source\":1,\"target\":2,\"weight\":2,\"c\":3}]}\nbroken",
        "[{\"data\":{\"id\":\"p\",\"a\":1,\"b\":2}},{\"data\":{\"source\":\"p\",\"target\":\"p\"}}"
        "]",
        "{\"edge_index\":[[0,1],[1,0]],\"a\":[1,2],\"b\":[3,4],\"edge_attr\":[1,1],\"y\":[0.5]}",
        "{\"nodes\":[1,2],\"edges\":[[0,1]],\"directed\":true,\"edge_weights\":[2],\"node_"
        "attributes\":[[1],[2]]}",
        "{\"nodes\":[{\"a\":1,\"b\":2,\"feat\":[0.5]}],\"edges\":[[0,0],{\"from\":0,\"to\":0,"
        "\"directed\":true,\"weight\":2}]}"};
    import_options options = DEFAULTS;
    options.skip_errors = true;
    for (size_t i = 0; i < 2 * COUNT_OF(BODIES); i++) {
        options.node_label = i % 2 ? "degree" : "a,b";
        fail_each_allocation(text_span(BODIES[i / 2]), &options);
    }

    static const char *const FILES[] = {
        "[{\"smiles\":\"CO\",\"meta\":{\"smiles\":\"OC\"}}]",
        "title\nid;smiles;class;;x\na;CO;1,5;\"two\nlines\";NA\na;N;\"b;1.000\n;C(",
        "CO a\tb\nN\n",
        "a\n\n\n  1  0  0  0  0  0  0  0  0  0999 V2000\n"
        "    0.0000    0.0000    0.0000 C   0  0\nM  END\n> <class>\n1.5\n\nstray\n$$$$\n",
        "t # 1 x\nv 0 C\nv 1 O\ne 0 1 2\nt # 1\nv a C\n",
        "source,target,type,weight,kind\na,b,directed,0.5,x\n",
        "<graphml><key id='k' attr.name='label'><default>C</default></key>"
        "<key id='f' attr.name='feat' attr.type='vector_float'/><graph id='G'>"
        "<node id='a'><data key='f'>1, 2</data></node><edge source='a' target='a' directed='1'/>"
        "</graph></graphml>",
        "<gexf><graph><attributes class='edge'><attribute id='0' type='integer'/></attributes>"
        "<node id='a' label='C'/><edge source='a' target='a' weight='2'><attvalues>"
        "<attvalue for='0' value='1'/></attvalues></edge></graph></gexf>",
        "<gxl><graph><node id='a'><attr name='label'><set><int>1</int><string>x</string></set>"
        "</attr></node></graph></gxl>"};
    options.node_label = NULL;
    for (size_t i = 0; i < COUNT_OF(FILES); i++)
        fail_each_allocation(text_span(FILES[i]), &options);

    spool zip = {0};
    zip_files(&zip,
              (const char *[]){"num-node-list.csv", "num-edge-list.csv", "edge.csv",
                               "node-feat.csv", "edge-feat.csv", "graph-label.csv"},
              (span[]){text_span("2"), text_span("1"), text_span("0,1"), text_span("6\n7"),
                       text_span("0.5"), text_span("1,,0.5")},
              6);
    fail_each_allocation(zip.bytes, &DEFAULTS);
    spool_free(&zip);

    zip_files(&zip,
              (const char *[]){"S_A.txt", "S_graph_indicator.txt", "S_graph_labels.txt",
                               "S_node_labels.txt", "S_node_attributes.txt",
                               "S_edge_attributes.txt"},
              (span[]){text_span("1, 2\n\n2, 1"), text_span("1\n1\n2"), text_span("0\n1"),
                       text_span("6\n7\n8"), text_span("1\n2\n3"), text_span("2\n3")},
              6);
    fail_each_allocation(zip.bytes, &DEFAULTS);
    spool_free(&zip);

    json_t *tree = NULL;
    for (long n = 0; !tree; n++) {
        failure why = {0};
        size_t claimed;
        allocations_before_failure = n;
        tree = parse_json(text_span(BODIES[0]), &(work_context){0}, &claimed, &why);
        allocations_before_failure = -1;
        if (!tree) assert_string_equal(why.code, "out_of_memory");
    }
    assert_int_equal(json_object_size(tree), 2);
    json_decref(tree);
}

static bool read_in_one_request(const char *const *texts, const import_options *options,
                                json_writer *warnings, failure *why) {
    work_context context = {0};
    import_reader *reader = import_reader_new(options, &context, why);
    bool ok = reader;
    for (; ok && *texts; texts++) {
        json_t *tree = json_loads(*texts, 0, NULL);
        const graph *built = import_reader_read(reader, tree, why);
        ok = built;
        graph_release(built);
        json_decref(tree);
    }
    ok = ok && import_reader_finish(reader, warnings, why);
    import_reader_free(reader);
    return ok;
}

static void written_out_graphs_get_the_warnings_and_refusals_of_an_upload(void **state) {
    (void)state;
    const char *const texts[] = {
        "{\"nodes\":[0.5,1.5],\"edges\":[[0,1],[1,0]]}", "{\"nodes\":[2.5,3.5]}",
        "{\"nodes\":[{\"id\":1}],\"links\":[{\"source\":1,\"target\":1,\"bond\":2}]}", NULL};
    buffer body = {0};
    for (size_t i = 0; texts[i]; i++) buffer_append_text(&body, texts[i]);
    import_result uploaded = {0};
    json_writer said = {0};
    assert_ok(upload(buffer_span(&body), &DEFAULTS, &uploaded, &(work_context){0}, &why));
    assert_ok(read_in_one_request(texts, &DEFAULTS, &said, &why));
    buffer_append(&said.text, "", 1);
    buffer_append(&uploaded.warnings.text, "", 1);
    assert_string_equal(said.text.data, uploaded.warnings.text.data);
    assert_true(said.text.data && strstr(said.text.data, "look like measurements (2 graphs)"));

    import_options misspelt = DEFAULTS;
    misspelt.edge_label = "bnod";
    assert_fails(read_in_one_request(texts, &misspelt, &said, &why), "edge_label_needed");
    import_result_free(&uploaded);
    buffer_free(&said.text);
    buffer_free(&body);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gives_the_graphs_in_order),
        cmocka_unit_test(failures_have_their_line_and_pointer),
        cmocka_unit_test(a_line_cut_anywhere_takes_no_other_with_it),
        cmocka_unit_test(skipping_counts_all_and_lists_the_first),
        cmocka_unit_test(memory_is_claimed_and_work_can_be_cancelled),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(written_out_graphs_get_the_warnings_and_refusals_of_an_upload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
