/* A graph's description goes out as JSON, is merged with the patch, and comes back through the
 * reader as a graph with no vertices. So it is stored just as an upload would store it. */
#include "server/import/patch.h"

#include "server/json/parse.h"
#include "server/json/read.h"

enum { GRAPHS_A_TASK = 256 };

bool patch_check(const json_t *patch, failure *why) {
    const json_t *class = read_member(patch, "class"), *meta = read_member(patch, "meta");
    if (class && !json_is_string(class) && !json_is_number(class))
        return read_mismatch(class, "a class that is a string or a number, or null", why) ||
               failure_under_key(why, "class");
    if (meta && !json_is_object(meta))
        return read_mismatch(meta, "\"meta\" to be an object, or null", why) ||
               failure_under_key(why, "meta");
    return true;
}

/* Merges one member of a patch into the object `target`. False when memory runs out. */
static bool merge(json_t *target, const char *key, json_t *patch) {
    if (json_is_null(patch)) return json_object_del(target, key), true;
    if (!json_is_object(patch)) return !json_object_set(target, key, patch);
    if (!json_is_object(json_object_get(target, key)) &&
        json_object_set_new(target, key, json_object()))
        return false;
    json_t *merged = json_object_get(target, key), *member;
    const char *inner;
    json_object_foreach(patch, inner, member) {
        if (!merge(merged, inner, member)) return false;
    }
    return true;
}

static json_t *description_of(const graph *subject, work_context *context, failure *why) {
    /* Twice, as the buffer doubles. A text that is mostly escapes takes more, but only briefly. */
    if (!context_reserve(context, 2 * graph_metadata(subject).size, why)) return NULL;
    json_writer out = {0};
    write_begin_object(&out);
    write_begin_list_member(&out, "nodes");
    write_end_list(&out);
    write_string_member(&out, "class", graph_class(subject));
    write_key(&out, "meta");
    export_meta(&out, subject);
    write_end_object(&out);
    json_t *tree = NULL;
    if (!out.text.failed || failure_no_memory(why))
        tree = parse_json(buffer_span(&out.text), context, &(size_t){0}, why);
    buffer_free(&out.text);
    return tree;
}

typedef struct {
    const json_t *patch;
    graph_change *changes;
    size_t count, most_bytes;
    work_context *context;
} patching;

static const graph *patched_description(const patching *job, import_reader *reader,
                                        const graph *subject, work_context *scratch, failure *why) {
    json_t *tree = description_of(subject, scratch, why);
    if (!tree) return NULL;
    json_t *class = json_object_get(job->patch, "class"),
           *meta = json_object_get(job->patch, "meta");
    const graph *read = NULL;
    if (((!class || merge(tree, "class", class)) && (!meta || merge(tree, "meta", meta))) ||
        failure_no_memory(why))
        read = import_reader_read(reader, tree, why);
    json_decref(tree);
    return read;
}

static bool patch_one(const patching *job, graph_change *change, import_reader *reader,
                      work_context *scratch, failure *why) {
    const graph *old = change->graph;
    const graph *description = patched_description(job, reader, old, scratch, why);
    if (!description) return false;
    size_t claimed = graph_footprint(old->size + description->size);
    const graph *copy = NULL;
    if (context_reserve(job->context, claimed, why) &&
        !(copy = graph_with_description(old, description)))
        failure_no_memory(why);
    graph_release(description);
    if (!copy) return false;
    if (graph_equal(copy, old)) {
        graph_release(copy);
        context_unreserve(job->context, claimed);
        return true;
    }
    bool fits = copy->size <= MAX(job->most_bytes, old->size);
    change->graph = copy;
    graph_release(old);
    context_unreserve(job->context, claimed - graph_footprint(copy->size));
    return fits ||
           failure_set(why, FAILURE_LIMIT, "graph_too_large",
                       "The graph \"%.*s\" would grow past %zu bytes. Store less in its \"meta\", "
                       "or raise --max-graph-bytes.",
                       SHORTENED(graph_id(copy), 100), job->most_bytes);
}

static bool patch_some(void *closure, size_t task, failure *why) {
    const patching *job = closure;
    work_context scratch = context_part(job->context);
    import_options options = {0};
    import_reader *reader = import_reader_new(&options, &scratch, why);
    bool patched = reader;
    size_t end = MIN((task + 1) * GRAPHS_A_TASK, job->count);
    for (size_t i = task * GRAPHS_A_TASK; patched && i < end; i++) {
        patched = context_continue(job->context, why) &&
                  patch_one(job, &job->changes[i], reader, &scratch, why);
        if (patched) context_end(&scratch);
    }
    import_reader_free(reader);
    context_end(&scratch);
    return patched;
}

bool patch_graphs(const json_t *patch, graph_change *changes, size_t count, size_t most_bytes,
                  work_context *context, failure *why) {
    patching job = {patch, changes, count, most_bytes, context};
    return pool_run(context->pool, howmany(count, GRAPHS_A_TASK), patch_some, &job, why);
}
