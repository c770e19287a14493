#include "core/engines/mapping/point_set.h"

#include <math.h>

#include "core/assign/solver.h"
#include "core/engines/mapping/model.h"

static size_t slot_count(const point_set *self) { return (size_t)1 << (64 - self->slot_shift); }

void point_set_lay_out(point_set *self, const point_space *space, span features, uint32_t table,
                       arena *memory) {
    self->histogram = label_histogram_of(features);
    self->table = point_table_of(features, table);
    self->dense = self->histogram.label_count <= (space->scaler && !self->table.sparse &&
                                                          self->table.values.width == sizeof(double)
                                                      ? MAX_DENSE_AXES
                                                      : MAX_DENSE_LABELS);
    self->real = false;

    /* Padding lanes lie at one more point, which is all zeros. */
    size_t points = self->table.count + 1, axes = self->table.axis_count;
    self->axes = ARENA_TAKE(memory, point_axis, axes);
    self->points = ARENA_TAKE(memory, distinct_point, points);
    self->dummy_costs = ARENA_TAKE(memory, double, points);
    self->lengths = ARENA_TAKE(memory, double, points);
    self->values = ARENA_TAKE(memory, double, (self->dense ? axes : 1) * points);
    if (!self->dense) return;
    self->stride = assign_padded(self->histogram.vertex_count, 16);
    self->slot_shift = __builtin_clzll(points) - 4;
    self->lanes = ARENA_TAKE(memory, float, (axes + 1) * self->stride);
    self->slots = ARENA_TAKE(memory, uint16_t, slot_count(self));
    self->point_at = ARENA_TAKE(memory, uint32_t, self->stride + 1);
    if (!space->cost->needs_nonzeros) return;
    self->nonzeros = ARENA_TAKE(memory, nonzero_coordinate, points * axes);
    self->nonzero_starts = ARENA_TAKE(memory, uint32_t, self->stride + 1);
}

static void measure_points(point_set *self, const point_space *space) {
    uint32_t count = self->table.count;
    for (uint32_t point = 0, first = 0; point < count; point++) {
        self->points[point] = (distinct_point){0, first, point_copies(&self->table, point)};
        first += self->points[point].copies;
    }
    space->cost->measure(self, space);

    double dearest = 0;
    uint64_t fingerprint = 0;
    for (uint32_t point = 0; point < count; point++) {
        dearest = MAX(dearest, self->dummy_costs[point]);
        fingerprint += hash_mix(self->points[point].key + self->points[point].copies);
    }
    self->dummy_radius = dearest;
    self->fingerprint = fingerprint;
}

/* Counting is worth its time only where there are many labels. */
static uint32_t most_labels_at_a_point(const point_set *self, uint32_t first_label_axis) {
    if (self->histogram.label_count <= 32) return self->histogram.label_count;
    uint32_t most = 0;
    for (uint32_t point = 0; point < self->table.count; point++) {
        uint32_t labels = 0;
        for (uint32_t axis = first_label_axis; axis < self->table.axis_count; axis++)
            labels += point_set_values(self, axis)[point] != 0;
        most = MAX(most, labels);
    }
    return most;
}

/* Copies each point's number to the lanes of its vertices, and returns the sum of the lanes. */
static float spread(const point_set *self, double *by_point, double factor, float *restrict lanes) {
    typedef float four __attribute__((vector_size(4 * sizeof(float))));
    typedef double two __attribute__((vector_size(2 * sizeof(double))));
    by_point[self->table.count] = 0;
    four sums = {0};
    for (size_t lane = 0, end = self->histogram.vertex_count; lane < end; lane += 4) {
        const uint32_t *at = self->point_at + lane;
        two low = (two){by_point[at[0]], by_point[at[1]]} * factor;
        two high = (two){by_point[at[2]], by_point[at[3]]} * factor;
        sums += *(four *)(lanes + lane) =
            __builtin_convertvector(__builtin_shufflevector(low, high, 0, 1, 2, 3), four);
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void fill_lanes(point_set *self, const point_space *space) {
    double extent = MAX(self->radius, self->dummy_radius);
    for (self->unit = 1; extent >= 0x1p60 * self->unit;) self->unit *= 0x1p90;
    while (extent > 0 && extent < 0x1p-30 * self->unit) self->unit *= 0x1p-90;
    double per_unit = 1 / self->unit;
    self->squared_radius = (float)pow(self->radius * per_unit, 2);
    self->squared_dummy_radius = (float)pow(self->dummy_radius * per_unit, 2);
    self->rounded = space->standardizer || self->real || self->radius > 0x1p24;
    self->most_labels = most_labels_at_a_point(self, space->cost->first_label_axis);

    /* The lanes, the slots and point_at lie side by side, so one call clears them. A 1 then marks
     * the lane after each point's last, and a running sum of the marks gives each lane's point. */
    memset(self->lanes, 0, (char *)(self->point_at + self->stride) - (char *)self->lanes);
    for (uint32_t point = 0; point < self->table.count; point++) {
        distinct_point each = self->points[point];
        self->point_at[each.first + each.copies] = 1;
        self->slots[each.key >> self->slot_shift] = point;
    }
    for (size_t lane = 0, point = 0, end = roundup(self->histogram.vertex_count, 4); lane < end;
         lane++)
        self->point_at[lane] = point += self->point_at[lane];

    for (uint32_t axis = 0; axis < self->table.axis_count; axis++) {
        point_axis *each = &self->axes[axis];
        double factor = each->weight * per_unit;
        each->sum = spread(self, point_set_values(self, axis), factor, point_set_lanes(self, axis));
        each->centre = (float)(each->mean * factor);
    }
    spread(self, self->dummy_costs, per_unit, point_set_dummy_lanes(self));
}

static void list_nonzeros(point_set *self, uint32_t first_label_axis) {
    uint32_t count = 0;
    for (uint32_t point = 0; point < self->table.count; point++) {
        uint32_t vertex = self->points[point].first;
        self->nonzero_starts[vertex] = count;
        for (uint32_t label = 0; label < self->histogram.label_count; label++) {
            float value = point_set_lanes(self, first_label_axis + label)[vertex];
            self->nonzeros[count] = (nonzero_coordinate){label, value};
            count += value != 0;
        }
        self->nonzero_starts[vertex + 1] = count;
    }
}

void point_set_fill(point_set *self, const point_space *space) {
    measure_points(self, space);
    if (self->dense) fill_lanes(self, space);
    if (self->dense && space->cost->needs_nonzeros)
        list_nonzeros(self, space->cost->first_label_axis);
}
