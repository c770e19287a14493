/* The matching itself, vertex by vertex. */
#include "core/engines/mapping/match.h"

/* One graph's points at the level, and which vertices lie at them. */
typedef struct {
    point_list points;
    buffer features;
    point_set set;
    arena memory;
} listed_points;

static bool open_side(listed_points *self, const point_space *space, const adjacency *source,
                      work_context *context, failure *why) {
    if (!space->cost->list_points(source, space, &self->points, &self->features, context, why))
        return false;
    point_table_append(&self->points, &self->features);
    if (self->features.failed) return failure_no_memory(why);
    ARENA_LAY_OUT(
        &self->memory,
        point_set_lay_out(&self->set, space, buffer_span(&self->features), 0, &self->memory), why);
    point_set_fill(&self->set, space);
    return true;
}

static void close_side(listed_points *self) {
    arena_free(&self->memory);
    buffer_free(&self->features);
    point_list_free(&self->points);
}

static int by_vertex(const void *left, const void *right) {
    const mapped_pair *a = left, *b = right;
    return a->u != b->u ? COMPARE(a->u, b->u) : COMPARE(a->v, b->v);
}

/* Hands out the vertices at each point of the rows in turn, which uses up the point set. */
static void name_vertices(listed_points *rows, const listed_points *columns, bool rows_are_first,
                          const uint32_t *points, const double *costs, mapped_pair *mapping) {
    for (uint32_t i = 0; i < columns->points.count; i++) {
        uint32_t column = columns->points.ranked[i], row = MAPPED_DUMMY;
        if (points[i] < rows->set.table.count)
            row = rows->points.ranked[rows->set.points[points[i]].first++];
        mapping[i] = rows_are_first ? (mapped_pair){row, column, costs[i]}
                                    : (mapped_pair){column, row, costs[i]};
    }
    qsort(mapping, columns->points.count, sizeof *mapping, by_vertex);
}

/* The precise costs differ from the distance that mapping_match reports in their last digits. */
static bool rescale(const point_space *space, const set_pair *pair, double *costs, arena *memory,
                    failure *why) {
    if (space->cost->integral || follows_from_histograms(space, pair->rows, pair->columns))
        return true;
    uint32_t count = pair->columns->histogram.vertex_count;
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += costs[i];
    if (sum > 0 && set_pair_is_dense(pair) &&
        !space->cost->match_dense[simd_chosen()](space, pair, 1, memory, why))
        return false;
    for (uint32_t i = 0; sum > 0 && i < count; i++) costs[i] *= *pair->distance / sum;
    return true;
}

bool mapping_match_vertices(const mapping_model *model, const adjacency *a, const adjacency *b,
                            uint32_t level, mapped_pair *mapping, work_context *context,
                            failure *why) {
    const point_space of_level = mapping_space(model, level), *space = &of_level;
    size_t count = MAX(a->vertex_count, b->vertex_count);
    growing_claim claim = {context};
    if (!claim_cover(&claim, count * (sizeof(uint32_t) + sizeof(double)), why)) return false;
    listed_points left = {.memory.context = context}, right = {.memory.context = context};
    arena scratch = {.context = context, .borrows = true};
    uint32_t *points = ALLOCATE(uint32_t, count);
    double distance, *costs = ALLOCATE(double, count);
    bool ok = ((points && costs) || failure_no_memory(why)) &&
              open_side(&left, space, a, context, why) && open_side(&right, space, b, context, why);
    if (ok) {
        set_pair pair = set_pair_of(&left.set, &right.set, &distance);
        bool in_order = pair.rows == &left.set;
        ok = set_pair_match_precisely(space, &pair, points, costs, &scratch, why) &&
             rescale(space, &pair, costs, &scratch, why);
        if (ok)
            name_vertices(in_order ? &left : &right, in_order ? &right : &left, in_order, points,
                          costs, mapping);
    }
    free(points);
    free(costs);
    arena_free(&scratch);
    close_side(&left);
    close_side(&right);
    claim_release(&claim);
    return ok;
}
