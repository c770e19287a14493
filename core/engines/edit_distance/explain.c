#include "core/engines/edit_distance/explain.h"

#include "core/engines/edit_distance/path.h"

static void read_start(const edit_pair *pair, const mapped_pair *start, uint32_t *mapping) {
    uint32_t next_dummy = pair->rows.vertex_count;
    for (const mapped_pair *each = start; each < start + pair->size; each++) {
        uint32_t row = pair->swapped ? each->v : each->u;
        mapping[row == MAPPED_DUMMY ? next_dummy++ : row] = pair->swapped ? each->u : each->v;
    }
}

static int by_vertex(const void *left, const void *right) {
    const mapped_pair *a = left, *b = right;
    return a->u != b->u ? COMPARE(a->u, b->u) : COMPARE(a->v, b->v);
}

static void list_pairs(const edit_pair *pair, const uint32_t *mapping, buffer *pairs) {
    for (uint32_t r = 0; r < pair->size; r++) {
        uint32_t row = r < pair->rows.vertex_count ? r : MAPPED_DUMMY;
        uint32_t column = mapping[r] < pair->columns.vertex_count ? mapping[r] : MAPPED_DUMMY;
        if (row == MAPPED_DUMMY && column == MAPPED_DUMMY) continue;
        BUFFER_PUSH(pairs, mapped_pair,
                    pair->swapped ? (mapped_pair){column, row} : (mapped_pair){row, column});
    }
    BUFFER_SORT(pairs, mapped_pair, by_vertex);
}

static bool find_mapping(const edit_model *model, edit_solver *solver, const buffer features[2],
                         const mapped_pair *start, edit_explanation *out, work_context *context,
                         failure *why) {
    edit_pair pair = edit_pair_of(&model->costs, buffer_span(features), buffer_span(features + 1));
    edit_bounds bounds = {.mapping = ALLOCATE(uint32_t, pair.size)};
    if (!bounds.mapping) return failure_no_memory(why);
    if (start) read_start(&pair, start, bounds.mapping);
    arena memory = {context, .borrows = true};
    bool solved =
        edit_check_size(pair.ceiling, why) && solver(&pair, NO_EDIT_LIMIT, &bounds, &memory, why);
    if (solved) {
        out->found = true;
        out->lower = edit_distance(model, bounds.lower);
        out->upper = edit_distance(model, bounds.upper);
        list_pairs(&pair, bounds.mapping, &out->mapping);
    }
    arena_free(&memory);
    free(bounds.mapping);
    return solved && (!out->mapping.failed || failure_no_memory(why));
}

bool edit_explain(const edit_model *model, edit_solver *solver, const adjacency *a,
                  const adjacency *b, const mapped_pair *start, explanation *out,
                  work_context *context, failure *why) {
    size_t vertices = (size_t)a->vertex_count + b->vertex_count;
    size_t half_edges = (size_t)a->first[a->vertex_count] + b->first[b->vertex_count];
    buffer features[2] = {0};
    /* The path has at most an edit for each of these, and all else takes less than it does. */
    bool explained =
        context_reserve(context, 3 * (vertices + half_edges) * sizeof(edit_operation), why) &&
        edit_features_extract(a, features, why) && edit_features_extract(b, features + 1, why) &&
        find_mapping(model, solver, features, start, &out->edits, context, why) &&
        edit_path(model, a, b, &out->edits, why);
    buffer_free(features);
    buffer_free(features + 1);
    return explained;
}
