#include "tests/fuzz/common.h"

#include "tests/unit/zip_writer.h"

const graph *read_one_graph(const json_t *value, const import_options *options,
                            work_context *context, failure *why) {
    import_reader *self = import_reader_new(options, context, why);
    const graph *built = self ? import_reader_read(self, value, why) : NULL;
    import_reader_free(self);
    return built;
}

import_options options_from(uint8_t choice) {
    static const char *const NODE_LABELS[] = {NULL,  "none",  "degree",     "id",
                                              "a.b", "a,b,z", "attributes", "label"};
    static const char *const EDGE_LABELS[] = {NULL, "none", "weight,a", "attributes"};
    /* These two follow the labels' bits, so that each can meet a label of the same name. */
    static const char *const MEASUREMENTS[] = {NULL,    NULL, "none",       "x",
                                               "a,pos", "a",  "attributes", "label"};
    static const char *const WEIGHTS[] = {"a", "none", "weight", "attributes"};
    bool names_numbers = !(choice & 0x40);
    return (import_options){.node_attributes = names_numbers ? MEASUREMENTS[choice & 7] : NULL,
                            .edge_weight = names_numbers ? WEIGHTS[choice >> 3 & 3] : NULL,
                            .node_label = NODE_LABELS[choice & 7],
                            .edge_label = EDGE_LABELS[choice >> 3 & 3],
                            .ignore_direction = choice & 0x20,
                            .max_graph_bytes = choice & 0x80 ? 60 : MEBIBYTE,
                            .max_vertices = choice & 0x80 ? 3 : 1000,
                            .max_body = MEBIBYTE};
}

bool same_graph(const graph *a, const graph *b) {
    return a->size == b->size && !memcmp(a->packed, b->packed, a->size);
}

static void check_failure(const failure *why) {
    assert(why->kind == FAILURE_MALFORMED || why->kind == FAILURE_INVALID ||
           why->kind == FAILURE_LIMIT);
    assert(why->code && *why->detail);
}

static void check_round_trip(const graph *subject) {
    json_writer out = {0};
    failure why = {0};
    export_graph(&out, subject);
    tree_arena arena = {0};
    const json_t *tree = parse_json_in(&arena, buffer_span(&out.text), &why);
    assert(tree);
    const graph *again = read_one_graph(tree, &(import_options){.max_vertices = UINT32_MAX},
                                        &(work_context){0}, &why);
    assert(again && same_graph(subject, again));
    graph_release(again);
    tree_arena_free(&arena);
    buffer_free(&out.text);
}

bool checked_upload(const spool *body, import_options options, import_result *result) {
    failure why = {0}, why_skipping = {0};
    import_result skipping = {0};
    bool ok = import_upload(body, &options, result, &(work_context){0}, &why);
    options.skip_errors = true;
    bool ok_skipping = import_upload(body, &options, &skipping, &(work_context){0}, &why_skipping);
    if (!ok) check_failure(&why);
    if (!ok_skipping) check_failure(&why_skipping);
    assert(ok == (ok_skipping && !skipping.skipped));
    assert(!ok || skipping.graphs.size == result->graphs.size);

    for (size_t i = 0; i < BUFFER_COUNT(&skipping.failures, failure); i++)
        check_failure(&BUFFER_ITEMS(&skipping.failures, failure)[i]);
    for (size_t i = 0; i < BUFFER_COUNT(&skipping.graphs, const graph *); i++) {
        const graph *subject = BUFFER_ITEMS(&skipping.graphs, const graph *)[i];
        assert(!ok || same_graph(subject, BUFFER_ITEMS(&result->graphs, const graph *)[i]));
        check_round_trip(subject);
    }
    import_result_free(&skipping);
    return ok;
}

void check_zip(const uint8_t *data, size_t size, const char *const *paths, size_t path_count) {
    if (!size) return;
    span files[16];
    size_t count = 0;
    for (size_t at = 1; at <= size && count < MIN(path_count, COUNT_OF(files));
         at += files[count++].size + 1) {
        const uint8_t *bar = memchr(data + at, '|', size - at);
        files[count] = (span){(const char *)data + at, bar ? (size_t)(bar - data) - at : size - at};
    }
    spool zip = {.directory = "/tmp"};
    zip_files(&zip, paths, files, count);
    import_result result = {0};
    checked_upload(&zip, options_from(*data), &result);
    import_result_free(&result);
    spool_free(&zip);
}
