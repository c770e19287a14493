#include "tests/unit/support.h"

#include <stdio.h>

#include "core/base/hash.h"
#include "core/graph/builder.h"

static const graph *finish(graph_builder *builder, const char *id) {
    const graph *built = NULL;
    assert_ok(built = builder_finish(builder, id, NULL, &why));
    builder_free(builder);
    return built;
}

const graph *graph_of(const char *id, const char *labels, const char *edges) {
    graph_builder builder = {0};
    for (; *labels; labels++) builder_add_vertex(&builder, (char[]){*labels, '\0'}, NULL);
    for (; *edges; edges += edges[2] ? 3 : 2)
        builder_add_edge(&builder, edges[0] - '0', edges[1] - '0', "");
    return finish(&builder, id);
}

const graph *random_graph(uint64_t *seed, const char *id, uint32_t vertices, double degree,
                          uint32_t labels) {
    graph_builder builder = {0};
    for (uint32_t v = 0; v < vertices; v++) {
        char label[16];
        snprintf(label, sizeof label, "L%u", (unsigned)random_below(seed, labels));
        builder_add_vertex(&builder, label, NULL);
    }
    for (size_t e = 0; vertices && e < (size_t)(degree * vertices / 2); e++) {
        uint32_t from = random_below(seed, vertices), to = random_below(seed, vertices);
        builder_add_edge(&builder, from, to, (from + to) % 3 ? "single" : "double");
    }
    return finish(&builder, id);
}

const graph *renumbered_graph(uint64_t *seed, const graph *source) {
    graph_contents contents;
    assert_ok(graph_unpack(source, &contents, &why));
    uint32_t count = contents.vertex_count;
    uint32_t *old_at = ALLOCATE_ZEROED(uint32_t, count), *new_at = ALLOCATE(uint32_t, count);
    for (uint32_t v = 0; v < count; v++) {
        uint32_t other = random_below(seed, v + 1);
        old_at[v] = old_at[other];
        old_at[other] = v;
    }
    graph_builder builder = {0};
    for (uint32_t v = 0; v < count; v++) {
        new_at[old_at[v]] = v;
        builder_add_vertex(&builder, contents.labels[contents.label_of[old_at[v]]], NULL);
    }
    for (uint32_t e = contents.listed_edge_count; e-- > 0;) {
        graph_edge edge = contents.edges[e];
        builder_add_edge(&builder, new_at[edge.to], new_at[edge.from],
                         contents.edge_labels[edge.label]);
    }
    free(old_at);
    free(new_at);
    graph_contents_free(&contents);
    return finish(&builder, graph_id(source));
}

kernel_spec spec_named(const char *name, uint32_t depth) {
    kernel_spec spec = spec_defaults(kernel_named(name));
    set_parameter(&spec, "h", depth);
    return spec;
}

void set_parameter(kernel_spec *spec, const char *name, double value) {
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(spec, i)); i++)
        if (!strcmp(each->name, name)) spec_set_number(spec, each, value);
}

graph_list list_of(const kernel_spec *spec, const graph *const *graphs, size_t count) {
    graph_entry *entries = ALLOCATE_ZEROED(graph_entry, count);
    for (size_t i = 0; i < count; i++) entries[i].graph = graphs[i];
    graph_list list;
    assert_ok(graph_list_extract(spec, entries, NULL, count, &list, &(work_context){0}, &why));
    free(entries);
    return list;
}

pair_score score_pair(const kernel_spec *spec, block_slice a, block_slice b) {
    pair_score found;
    assert_ok(operations_of(spec)->score(spec, &(tile){a, b},
                                         &(tile_scores){&found.value, &found.distance},
                                         &(work_context){0}, &why));
    return found;
}
