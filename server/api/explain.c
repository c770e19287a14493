#include "server/api/explain.h"

#include "core/query/explain.h"

typedef struct {
    graph_contents contents;
    adjacency links;
} side;

static const char *const SIDE_KEYS[] = {"a", "b"}, *const COUNT_KEYS[] = {"count_a", "count_b"};

/* By its id if it has one. The vertices that stand for edges follow the graph's own, by number. */
static void write_vertex(json_writer *out, const side *owner, uint32_t vertex) {
    if (vertex == MAPPED_DUMMY)
        write_null(out);
    else if (owner->contents.vertex_ids && vertex < owner->contents.vertex_count)
        write_string(out, owner->contents.vertex_ids[vertex]);
    else
        write_integer(out, vertex);
}

static void write_label(json_writer *out, const char *key, const side *owner, uint32_t vertex) {
    write_string_member(out, key, owner->links.labels[owner->links.label_of[vertex]].text);
}

static void write_edit(json_writer *out, const side sides[2], const edit *step) {
    static const char *const NAMES[] = {"delete_edge", "delete_vertex", "relabel_vertex",
                                        "insert_vertex", "insert_edge"};
    bool of_edge = step->kind == DELETE_EDGE || step->kind == INSERT_EDGE;
    bool involves[2] = {step->kind <= RELABEL_VERTEX, step->kind >= RELABEL_VERTEX};
    write_begin_object(out);
    write_string_member(out, "op", NAMES[step->kind]);
    for (int s = 0; s < 2; s++) {
        const uint32_t *vertices = s ? step->v : step->u;
        if (!involves[s]) continue;
        if (of_edge) {
            write_begin_list_member(out, SIDE_KEYS[s]);
            write_vertex(out, &sides[s], vertices[0]);
            write_vertex(out, &sides[s], vertices[1]);
            write_end_list(out);
        } else {
            write_key(out, SIDE_KEYS[s]);
            write_vertex(out, &sides[s], vertices[0]);
            write_label(out, s ? "to" : "from", &sides[s], vertices[0]);
        }
    }
    write_end_object(out);
}

static bool write_edit_distance(json_writer *out, const side sides[2], const mapped_pair *mapping,
                                double distance, failure *why) {
    buffer edits = {0};
    bool listed = edit_path(&sides[0].links, &sides[1].links, mapping, &edits);
    size_t count = BUFFER_COUNT(&edits, edit);
    write_begin_object_member(out, "edit_distance");
    write_number_member(out, "lower", edit_floor(&sides[0].links, &sides[1].links, distance));
    write_integer_member(out, "upper", (int64_t)count);
    write_begin_list_member(out, "path");
    for (size_t i = 0; i < count; i++) write_edit(out, sides, BUFFER_ITEMS(&edits, edit) + i);
    write_end_list(out);
    write_end_object(out);
    buffer_free(&edits);
    return listed || failure_no_memory(why);
}

/* Returns the level's distance. */
static double write_mapping(json_writer *out, const side sides[2], uint32_t level,
                            const mapped_pair *mapping, size_t count) {
    double distance = 0;
    for (size_t i = 0; i < count; i++) distance += mapping[i].cost;
    write_begin_object(out);
    write_integer_member(out, "level", level);
    write_number_member(out, "distance", distance);
    write_begin_list_member(out, "mapping");
    for (const mapped_pair *pair = mapping; pair < mapping + count; pair++) {
        write_begin_list(out);
        write_vertex(out, &sides[0], pair->u);
        write_vertex(out, &sides[1], pair->v);
        write_number(out, pair->cost);
        write_end_list(out);
    }
    write_end_list(out);
    write_end_object(out);
    return distance;
}

static bool write_mappings(json_writer *out, const kernel_spec *spec, const side sides[2],
                           work_context *context, failure *why) {
    const mapping_rule *rule = spec->kernel->mapping;
    const adjacency *a = &sides[0].links, *b = &sides[1].links;
    size_t count = MAX(a->vertex_count, b->vertex_count);
    mapped_pair *mapping = ALLOCATE(mapped_pair, count);
    bool mapped = mapping || failure_no_memory(why);
    double distance = 0;
    write_begin_list_member(out, "levels");
    for (uint32_t level = 0; mapped && level < kernel_levels(spec); level++) {
        mapped = rule->map(spec, a, b, level, mapping, context, why) &&
                 (!rule->bounds_edits || align_stars(a, b, mapping, context, why));
        if (mapped) distance += write_mapping(out, sides, level, mapping, count);
    }
    write_end_list(out);
    if (mapped && rule->bounds_edits)
        mapped = write_edit_distance(out, sides, mapping, distance, why);
    free(mapping);
    return mapped;
}

static void write_shared_feature(json_writer *out, const side sides[2],
                                 const shared_feature *feature) {
    const occurrence *first = feature->in[0].begin;
    write_begin_object(out);
    if (first->length) {
        write_string_member(out, "from", sides[0].links.labels[first->start_label].text);
        write_integer_member(out, "length", first->length);
    }
    write_label(out, "label", &sides[0], first->vertex);
    write_number_member(out, "overlap", feature->overlap);
    for (int s = 0; s < 2; s++) {
        write_integer_member(out, COUNT_KEYS[s], (int64_t)feature->in[s].count);
        write_begin_list_member(out, SIDE_KEYS[s]);
        for (const occurrence *each = feature->in[s].begin; each < feature->in[s].end; each++) {
            if (each > feature->in[s].begin && each[-1].vertex == each->vertex) continue;
            write_vertex(out, &sides[s], each->vertex);
        }
        write_end_list(out);
    }
    write_end_object(out);
}

static bool write_shared(json_writer *out, const kernel_spec *spec, const side sides[2],
                         work_context *context, failure *why) {
    shared_features shared;
    bool written =
        shared_features_of(spec, &sides[0].links, &sides[1].links, &shared, context, why);
    const shared_feature *features = BUFFER_ITEMS(&shared.features, shared_feature);
    size_t next = 0, count = BUFFER_COUNT(&shared.features, shared_feature);
    write_begin_list_member(out, "levels");
    for (uint32_t level = 0; written && level < shared.level_count; level++) {
        write_begin_object(out);
        write_integer_member(out, "level", spec->kernel->least_h + level);
        write_number_member(out, "value", shared.level_values[level]);
        write_begin_list_member(out, "shared");
        for (; written && next < count && features[next].in[0].begin->level == level; next++) {
            size_t before = out->text.size;
            write_shared_feature(out, sides, &features[next]);
            written = context_reserve(context, out->text.size - before, why) &&
                      context_continue(context, why);
        }
        write_end_list(out);
        write_end_object(out);
    }
    write_end_list(out);
    shared_features_free(&shared);
    return written;
}

bool write_explanation(json_writer *out, const kernel_spec *spec, const graph *a, const graph *b,
                       work_context *context, failure *why) {
    side sides[2] = {0};
    bool written = true;
    for (int s = 0; written && s < 2; s++)
        written = graph_unpack(s ? b : a, &sides[s].contents, why) &&
                  adjacency_of(s ? b : a, spec->options.edge_labels, &sides[s].links, why);
    written = written && (spec->kernel->mapping ? write_mappings : write_shared)(out, spec, sides,
                                                                                 context, why);
    for (int s = 0; s < 2; s++) {
        graph_contents_free(&sides[s].contents);
        adjacency_free(&sides[s].links);
    }
    return written && (!out->text.failed || failure_no_memory(why));
}
