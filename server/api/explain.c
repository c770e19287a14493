#include "server/api/explain.h"

#include "core/base/claim.h"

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

/* Its label, or if its two arcs differ, a list of theirs: from the first end, and back. */
static void write_edge_type(json_writer *out, const adjacency *links, uint32_t half_edge) {
    shown_arc forth = adjacency_arc(links, half_edge, false);
    shown_arc back = adjacency_arc(links, half_edge, true);
    bool directed = edge_type_of(forth, back) != edge_type_of(back, forth);
    if (directed) write_begin_list(out);
    write_string(out, forth.label);
    if (!directed) return;
    write_string(out, back.label);
    write_end_list(out);
}

static void write_edit(json_writer *out, const side sides[2], const edit_operation *step) {
    static const char *const LABEL_KEYS[] = {"from", "to"};
    static const struct {
        const char *name;
        bool of_edge, involves[2];
    } KINDS[] = {
        [DELETE_EDGE] = {"delete_edge", true, {true, false}},
        [RELABEL_EDGE] = {"relabel_edge", true, {true, true}},
        [DELETE_VERTEX] = {"delete_vertex", false, {true, false}},
        [RELABEL_VERTEX] = {"relabel_vertex", false, {true, true}},
        [INSERT_VERTEX] = {"insert_vertex", false, {false, true}},
        [INSERT_EDGE] = {"insert_edge", true, {false, true}},
    };
    write_begin_object(out);
    write_string_member(out, "op", KINDS[step->kind].name);
    for (int s = 0; s < 2; s++) {
        const uint32_t *vertices = s ? step->v : step->u;
        if (!KINDS[step->kind].involves[s]) continue;
        write_key(out, SIDE_KEYS[s]);
        if (!KINDS[step->kind].of_edge) {
            write_vertex(out, &sides[s], vertices[0]);
            write_label(out, LABEL_KEYS[s], &sides[s], vertices[0]);
            continue;
        }
        write_begin_list(out);
        write_vertex(out, &sides[s], vertices[0]);
        write_vertex(out, &sides[s], vertices[1]);
        write_end_list(out);
        bool plain = adjacency_type(&sides[s].links, step->half_edges[s]) == PLAIN_EDGE;
        if (plain && step->kind != RELABEL_EDGE) continue;
        write_key(out, LABEL_KEYS[s]);
        write_edge_type(out, &sides[s].links, step->half_edges[s]);
    }
    write_end_object(out);
}

static void write_edit_distance(json_writer *out, const side sides[2],
                                const edit_explanation *found) {
    write_begin_object_member(out, "edit_distance");
    write_number_member(out, "lower", found->lower);
    write_number_member(out, "upper", found->upper);
    write_begin_list_member(out, "mapping");
    for (size_t i = 0; i < BUFFER_COUNT(&found->mapping, mapped_pair); i++) {
        const mapped_pair *pair = BUFFER_ITEMS(&found->mapping, mapped_pair) + i;
        write_begin_list(out);
        write_vertex(out, &sides[0], pair->u);
        write_vertex(out, &sides[1], pair->v);
        write_end_list(out);
    }
    write_end_list(out);
    write_begin_list_member(out, "path");
    for (size_t i = 0; i < BUFFER_COUNT(&found->path, edit_operation); i++)
        write_edit(out, sides, BUFFER_ITEMS(&found->path, edit_operation) + i);
    write_end_list(out);
    write_end_object(out);
}

static void write_mapped_pair(json_writer *out, const side sides[2], const explanation *found,
                              size_t number) {
    const mapped_pair *pair = BUFFER_ITEMS(&found->pairs, mapped_pair) + number;
    write_begin_list(out);
    write_vertex(out, &sides[0], pair->u);
    write_vertex(out, &sides[1], pair->v);
    write_number(out, pair->cost);
    write_end_list(out);
}

static void write_shared_feature(json_writer *out, const side sides[2], const explanation *found,
                                 size_t number) {
    const shared_feature *feature = BUFFER_ITEMS(&found->shared, shared_feature) + number;
    const uint32_t *vertices = BUFFER_ITEMS(&found->vertices, uint32_t);
    write_begin_object(out);
    if (feature->length) {
        write_string_member(out, "from", feature->start_label);
        write_integer_member(out, "length", feature->length);
    }
    write_string_member(out, "label", feature->label);
    if (feature->detail.name)
        write_integer_member(out, feature->detail.name, feature->detail.number);
    write_number_member(out, "overlap", feature->overlap);
    for (int s = 0; s < 2; s++) {
        write_integer_member(out, COUNT_KEYS[s], (int64_t)feature->in[s].count);
        write_begin_list_member(out, SIDE_KEYS[s]);
        for (size_t i = feature->in[s].begin; i < feature->in[s].end; i++)
            write_vertex(out, &sides[s], vertices[i]);
        write_end_list(out);
        if (feature->in[s].pairs_end == feature->in[s].end) continue;
        write_begin_list_member(out, s ? "pairs_b" : "pairs_a");
        for (size_t i = feature->in[s].end; i < feature->in[s].pairs_end; i += 2) {
            write_begin_list(out);
            write_vertex(out, &sides[s], vertices[i]);
            write_vertex(out, &sides[s], vertices[i + 1]);
            write_end_list(out);
        }
        write_end_list(out);
    }
    write_end_object(out);
}

/* Each graph's portions of one level, scaled to add up to that level's value. */
static void write_contributions(json_writer *out, const side sides[2], const explanation *found,
                                size_t level, double value) {
    write_begin_object_member(out, "contributions");
    for (int s = 0; s < 2; s++) {
        const double *portions = BUFFER_ITEMS(&found->portions[s], double);
        size_t count = sides[s].links.vertex_count, begin = level * count;
        double sum = 0;
        for (size_t i = begin; i < begin + count; i++) sum += portions[i];
        write_begin_list_member(out, SIDE_KEYS[s]);
        for (size_t i = begin; i < begin + count; i++)
            write_number(out, sum ? value * portions[i] / sum : 0);
        write_end_list(out);
    }
    write_end_object(out);
}

static const struct {
    const char *amount_key, *list_key;
    void (*write_item)(json_writer *, const side[2], const explanation *, size_t number);
} LEVEL_KINDS[] = {
    [LEVEL_OF_MAPPED_PAIRS] = {"distance", "mapping", write_mapped_pair},
    [LEVEL_OF_SHARED_FEATURES] = {"value", "shared", write_shared_feature},
};

/* The text stays claimed, as the reply holds it. */
static bool write_levels(json_writer *out, const side sides[2], const explanation *found,
                         work_context *context, failure *why) {
    growing_claim claim = {context};
    write_begin_list_member(out, "levels");
    for (size_t i = 0; i < BUFFER_COUNT(&found->levels, explained_level); i++) {
        const explained_level *level = BUFFER_ITEMS(&found->levels, explained_level) + i;
        write_begin_object(out);
        write_integer_member(out, "level", level->number);
        write_number_member(out, LEVEL_KINDS[level->kind].amount_key, level->amount);
        if (level->kind == LEVEL_OF_SHARED_FEATURES)
            write_contributions(out, sides, found, i, level->amount);
        write_begin_list_member(out, LEVEL_KINDS[level->kind].list_key);
        for (size_t item = level->begin; item < level->end; item++) {
            LEVEL_KINDS[level->kind].write_item(out, sides, found, item);
            if (!claim_cover(&claim, out->text.capacity, why)) return false;
        }
        write_end_list(out);
        write_end_object(out);
    }
    write_end_list(out);
    if (found->edits.found) write_edit_distance(out, sides, &found->edits);
    return claim_cover(&claim, out->text.capacity, why);
}

bool write_explanation(json_writer *out, const kernel_spec *spec, const graph *a, const graph *b,
                       score_range *proved, work_context *context, failure *why) {
    side sides[2] = {0};
    explanation found = {0};
    graph_parts parts = kernel_parts(spec);
    bool written =
        context_reserve(context, 2 * (adjacency_size(a, parts) + adjacency_size(b, parts)), why);
    for (int s = 0; written && s < 2; s++)
        written = graph_unpack(s ? b : a, &sides[s].contents, why) &&
                  adjacency_of(s ? b : a, parts, &sides[s].links, why);
    written = written &&
              operations_of(spec)->explain(spec, &sides[0].links, &sides[1].links, &found, context,
                                           why) &&
              (!explanation_failed(&found) || failure_no_memory(why)) &&
              write_levels(out, sides, &found, context, why);
    if (written && proved) {
        *proved = (score_range){{.distance = found.edits.lower}, {.distance = found.edits.upper}};
        operations_of(spec)->combine_levels(spec, &found.edits.lower, 1, 1, &proved->best.value);
    }
    explanation_free(&found);
    for (int s = 0; s < 2; s++) {
        graph_contents_free(&sides[s].contents);
        adjacency_free(&sides[s].links);
    }
    return written && (!out->text.failed || failure_no_memory(why));
}
