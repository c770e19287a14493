#include "core/query/kd_forest.h"

#include <math.h>

enum {
    LEAF_SIZE = 24,
    MOST_DEPTH = 64, /* a split at the mean need not be even */
    SPLIT_SAMPLE = 32,
};

/* The low child is the next node. */
typedef struct {
    uint32_t begin, end;
    uint32_t high_child; /* 0 for a leaf */
    uint32_t axis;
    float low_top, high_bottom; /* the children's nearest coordinates on that axis */
} kd_node;

static kd_node *node_at(const kd_forest *self, uint32_t number) {
    return BUFFER_ITEMS(&self->nodes, kd_node) + number;
}

/* ---- Building ---- */

/* Chooses the axis on which a sample varies most, and returns the sample's mean there. */
static float choose_split(const kd_forest *self, kd_node *node) {
    double sums[SKETCH_AXES] = {0}, squares[SKETCH_AXES] = {0}, count = 0, widest = 0;
    size_t stride = howmany(node->end - node->begin, SPLIT_SAMPLE);
    for (size_t i = node->begin; i < node->end; i += stride, count++)
        for (size_t axis = 0; axis < SKETCH_AXES; axis++) {
            double coordinate = self->points[self->members[i]].axes[axis];
            sums[axis] += coordinate;
            squares[axis] += coordinate * coordinate;
        }
    for (uint32_t axis = 0; axis < SKETCH_AXES; axis++) {
        double spread = squares[axis] - sums[axis] * sums[axis] / count;
        if (spread <= widest) continue;
        widest = spread;
        node->axis = axis;
    }
    return (float)(sums[node->axis] / count);
}

/* Returns where the high child's members start. */
static uint32_t split(kd_forest *self, kd_node *node) {
    float mean = choose_split(self, node);
    uint32_t middle = node->begin;
    node->low_top = -INFINITY;
    node->high_bottom = INFINITY;
    for (uint32_t i = node->begin; i < node->end; i++) {
        size_t member = self->members[i];
        float coordinate = self->points[member].axes[node->axis];
        bool low = coordinate <= mean;
        node->low_top = MAX(node->low_top, low ? coordinate : -INFINITY);
        node->high_bottom = MIN(node->high_bottom, low ? INFINITY : coordinate);
        self->members[i] = self->members[middle];
        self->members[middle] = member;
        middle += low;
    }
    return middle;
}

static bool add_node(kd_forest *self, kd_node node, uint32_t depth, uint32_t *number,
                     failure *why) {
    bool large = node.end - node.begin > LEAF_SIZE && depth < MOST_DEPTH;
    uint32_t middle = large ? split(self, &node) : node.end, low_child, high_child;
    *number = BUFFER_COUNT(&self->nodes, kd_node);
    buffer_append(&self->nodes, &node, sizeof node);
    if (self->nodes.failed) return failure_no_memory(why);
    if (!claim_cover(&self->claim, self->nodes.capacity, why)) return false;
    if (middle == node.begin || middle == node.end) return true;
    if (!context_continue(self->claim.context, why) ||
        !add_node(self, (kd_node){node.begin, middle}, depth + 1, &low_child, why) ||
        !add_node(self, (kd_node){middle, node.end}, depth + 1, &high_child, why))
        return false;
    node_at(self, *number)->high_child = high_child;
    return true;
}

bool kd_forest_add_tree(kd_forest *self, uint32_t begin, uint32_t end, uint32_t *root,
                        failure *why) {
    return add_node(self, (kd_node){begin, end}, 0, root, why);
}

void kd_forest_free(kd_forest *self) {
    buffer_free(&self->nodes);
    claim_release(&self->claim);
}

/* ---- Finding. Lengths are raised to the power of the norm, so that those of axes add up. ---- */

typedef struct {
    const kd_forest *forest;
    kd_query *query;
    double reach;
    double gaps[SKETCH_AXES]; /* from the centre to the node's box */
} descent;

static inline float length_between(bool squared, const kd_point *a, const kd_point *b) {
    enum { LANES = 4 }; /* a sum for each, as the compiler may not reorder one sum of floats */
    float sums[LANES] = {0};
    for (size_t first = 0; first < SKETCH_AXES; first += LANES)
#pragma GCC unroll 1 /* unrolled first, it would not be vectorized */
        for (size_t lane = 0; lane < LANES; lane++) {
            float gap = a->axes[first + lane] - b->axes[first + lane];
            sums[lane] += squared ? gap * gap : fabsf(gap);
        }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static void scan_leaf(const descent *self, const kd_node *leaf) {
    const kd_forest *forest = self->forest;
    kd_query *query = self->query;
    size_t *listed =
        (void *)buffer_reserve(&query->found, (leaf->end - leaf->begin) * sizeof *listed);
    size_t count = 0, kept = 0;
    for (uint32_t i = leaf->begin; listed && i < leaf->end; i++) {
        size_t member = listed[count] = forest->members[i];
        count += member - query->skip_from >= query->skip_to - query->skip_from;
    }
    for (size_t i = 0; i < count; i++) {
        const kd_point *other = &forest->points[listed[i]];
        float length = forest->norm == 2 ? length_between(true, query->centre, other)
                                         : length_between(false, query->centre, other);
        if (length <= self->reach) listed[kept++] = listed[i];
    }
    query->found.size += kept * sizeof *listed;
    query->visited += leaf->end - leaf->begin;
}

/* `length` is the sum of the gaps, of which a split changes one (Arya and Mount, 1993). */
static void descend(descent *self, uint32_t number, double length) {
    const kd_node *node = node_at(self->forest, number);
    if (!node->high_child) {
        scan_leaf(self, node);
        return;
    }
    double centre = self->query->centre->axes[node->axis], before = self->gaps[node->axis];
    for (int high = 0; high < 2; high++) {
        double gap = MAX(high ? node->high_bottom - centre : centre - node->low_top, 0);
        gap = self->forest->norm == 2 ? gap * gap : gap;
        self->gaps[node->axis] = MAX(gap, before);
        double longer = length + (self->gaps[node->axis] - before);
        if (longer <= self->reach) descend(self, high ? node->high_child : number + 1, longer);
    }
    self->gaps[node->axis] = before;
}

void kd_forest_find(const kd_forest *self, uint32_t root, kd_query *query) {
    double radius = query->radius;
    descend(&(descent){self, query, self->norm == 2 ? radius * radius : radius}, root, 0);
}
