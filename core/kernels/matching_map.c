/* The matching itself, vertex by vertex. */
#include "core/features/stars.h"
#include "core/features/vectors.h"
#include "core/kernels/cloud.h"
#include "core/kernels/matching.h"

/* One graph's points at the level, and which vertices lie at them. */
typedef struct {
    point_list points;
    const blob *features;
    cloud cloud;
    arena memory;
} side;

static bool open_side(side *self, const cloud_space *space, const adjacency *source,
                      work_context *context, failure *why) {
    if (!(space->stars ? stars_list(source, &self->points, context, why)
                       : vectors_list(source, space->level, &self->points, context, why)))
        return false;
    buffer out = {0};
    census_append(source, &out);
    point_table_append(&self->points, &out);
    self->features = out.failed ? NULL : blob_new(buffer_span(&out));
    buffer_free(&out);
    if (!self->features) return failure_no_memory(why);
    ARENA_LAY_OUT(&self->memory,
                  cloud_lay_out(&self->cloud, space, self->features, 0, &self->memory), why);
    cloud_fill(&self->cloud, space);
    return true;
}

static void close_side(side *self) {
    arena_free(&self->memory);
    blob_release(self->features);
    point_list_free(&self->points);
}

static int by_vertex(const void *left, const void *right) {
    const mapped_pair *a = left, *b = right;
    return a->u != b->u ? COMPARE(a->u, b->u) : COMPARE(a->v, b->v);
}

/* Hands out the vertices at each point of the rows in turn, which uses up the cloud. */
static void name_vertices(side *rows, const side *columns, bool rows_are_first,
                          const uint32_t *points, const double *costs, mapped_pair *mapping) {
    for (uint32_t i = 0; i < columns->points.count; i++) {
        uint32_t column = columns->points.ranked[i], row = MAPPED_DUMMY;
        if (points[i] < rows->cloud.table.count)
            row = rows->points.ranked[rows->cloud.points[points[i]].first++];
        mapping[i] = rows_are_first ? (mapped_pair){row, column, costs[i]}
                                    : (mapped_pair){column, row, costs[i]};
    }
    qsort(mapping, columns->points.count, sizeof *mapping, by_vertex);
}

/* The precise costs differ from the distance that `match` reports in their last digits. */
static bool rescale(const cloud_space *space, const cloud_pair *pair, double *costs, arena *memory,
                    failure *why) {
    if (space->level == 0) return true;
    uint32_t count = pair->columns->census.vertex_count;
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += costs[i];
    if (sum > 0 && cloud_pair_is_dense(pair) &&
        !SIMD_CHOSEN(cloud_match_quickly)(space, pair, 1, memory, why))
        return false;
    for (uint32_t i = 0; sum > 0 && i < count; i++) costs[i] *= *pair->distance / sum;
    return true;
}

static bool map(const cloud_space *space, const adjacency *a, const adjacency *b,
                mapped_pair *mapping, work_context *context, failure *why) {
    side left = {.memory.context = context}, right = {.memory.context = context};
    arena scratch = {.context = context, .borrows = true};
    uint32_t count = MAX(a->vertex_count, b->vertex_count), *points = ALLOCATE(uint32_t, count);
    double distance, *costs = ALLOCATE(double, count);
    bool ok = ((points && costs) || failure_no_memory(why)) &&
              open_side(&left, space, a, context, why) && open_side(&right, space, b, context, why);
    if (ok) {
        cloud_pair pair = cloud_pair_of(&left.cloud, &right.cloud, &distance);
        bool in_order = pair.rows == &left.cloud;
        ok = cloud_assign(space, &pair, points, costs, &scratch, why) &&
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
    return ok;
}

bool stars_map(const kernel_spec *spec, const adjacency *a, const adjacency *b, uint32_t level,
               mapped_pair *mapping, work_context *context, failure *why) {
    (void)spec;
    return map(&(cloud_space){.stars = true, .level = level}, a, b, mapping, context, why);
}

bool vectors_map(const kernel_spec *spec, const adjacency *a, const adjacency *b, uint32_t level,
                 mapped_pair *mapping, work_context *context, failure *why) {
    cloud_space space = {.level = level, .standardizer = spec->standardizer};
    return map(&space, a, b, mapping, context, why);
}
