#include "tests/unit/plain.h"

#include <math.h>

#include "core/engines/mapping/costs/stars.h"

/* Column `size` is where each search starts. */
double plain_assignment(const double *costs, size_t size) {
    struct {
        long double dual, slack;
        size_t row, before;
        bool seen, taken;
    } *column = calloc(size + 1, sizeof *column);
    long double *base = ALLOCATE_ZEROED(long double, size);
    for (size_t root = 0; root < size; root++) {
        for (size_t j = 0; j <= size; j++) column[j].slack = INFINITY, column[j].seen = false;
        size_t at = size;
        column[at].row = root;
        do {
            column[at].seen = true;
            size_t row = column[at].row, next = size;
            for (size_t j = 0; j < size; j++) {
                if (column[j].seen) continue;
                long double slack = costs[row * size + j] - base[row] - column[j].dual;
                if (slack < column[j].slack) column[j].slack = slack, column[j].before = at;
                if (next == size || column[j].slack < column[next].slack) next = j;
            }
            long double step = column[next].slack;
            for (size_t j = 0; j <= size; j++) {
                if (column[j].seen)
                    base[column[j].row] += step, column[j].dual -= step;
                else
                    column[j].slack -= step;
            }
            at = next;
        } while (column[at].taken);
        column[at].taken = true;
        for (; at != size; at = column[at].before) column[at].row = column[column[at].before].row;
    }
    double total = 0;
    for (size_t j = 0; j < size; j++) total += costs[column[j].row * size + j];
    free(column);
    free(base);
    return total;
}

double *plain_vectors(const adjacency *source, const uint64_t *codes, size_t code_count,
                      uint32_t level) {
    size_t cells = source->vertex_count * code_count;
    double *now = ALLOCATE_ZEROED(double, cells), *before = ALLOCATE_ZEROED(double, cells);
    for (size_t v = 0; v < source->vertex_count; v++)
        for (size_t q = 0; q < code_count; q++)
            now[v * code_count + q] = adjacency_code(source, v) == codes[q];
    while (level-- > 0) {
        memcpy(before, now, cells * sizeof *now);
        for (size_t v = 0; v < source->vertex_count; v++)
            for (size_t e = source->first[v]; e < source->first[v + 1]; e++)
                for (size_t q = 0; q < code_count; q++)
                    now[v * code_count + q] += before[source->neighbours[e] * code_count + q];
    }
    free(before);
    return now;
}

static void add_code(buffer *codes, uint64_t code) {
    for (size_t i = 0; i < BUFFER_COUNT(codes, uint64_t); i++)
        if (BUFFER_ITEMS(codes, uint64_t)[i] == code) return;
    BUFFER_PUSH(codes, uint64_t, code);
}

typedef struct {
    const adjacency *source;
    double *vectors;
} side;

static double star_cost(side a, size_t u, side b, size_t v, const uint64_t *codes, size_t count) {
    if (u >= a.source->vertex_count) return 1 + 2.0 * adjacency_degree(b.source, v);
    if (v >= b.source->vertex_count) return 1 + 2.0 * adjacency_degree(a.source, u);
    uint64_t root_a = adjacency_code(a.source, u), root_b = adjacency_code(b.source, v);
    double degree_a = adjacency_degree(a.source, u), degree_b = adjacency_degree(b.source, v);
    double cost = (root_a != root_b) + fabs(degree_a - degree_b) + fmax(degree_a, degree_b);
    for (size_t q = 0; q < count; q++)
        cost -= fmin(a.vectors[u * count + q] - (root_a == codes[q]),
                     b.vectors[v * count + q] - (root_b == codes[q]));
    return cost;
}

static double vector_cost(side a, size_t u, side b, size_t v, const label_moments **moments,
                          size_t count, uint32_t level) {
    double sum = 0;
    for (size_t q = 0; q < count; q++) {
        double mean = moments[q]->mean[level];
        double x = u < a.source->vertex_count ? a.vectors[u * count + q] : mean;
        double y = v < b.source->vertex_count ? b.vectors[v * count + q] : mean;
        double gap = (x - y) / moments[q]->deviation[level];
        sum += gap * gap;
    }
    return sqrt(sum);
}

double *plain_costs(const mapping_model *model, const adjacency *a, const adjacency *b,
                    uint32_t level) {
    buffer alphabet = {0};
    for (size_t i = 0; i < a->label_count; i++) add_code(&alphabet, a->labels[i].code);
    for (size_t i = 0; i < b->label_count; i++) add_code(&alphabet, b->labels[i].code);
    for (size_t i = 0; model->standardizer && i < model->standardizer->label_count; i++)
        add_code(&alphabet, model->standardizer->labels[i].name.label.code);
    const uint64_t *codes = BUFFER_ITEMS(&alphabet, uint64_t);
    size_t count = BUFFER_COUNT(&alphabet, uint64_t), size = MAX(a->vertex_count, b->vertex_count);
    const label_moments **moments = ALLOCATE(const label_moments *, count);
    for (size_t q = 0; q < count; q++)
        moments[q] = standardizer_find(model->standardizer, codes[q]);

    bool stars = model->cost == &COST_STARS;
    side left = {a, plain_vectors(a, codes, count, stars ? 1 : level)};
    side right = {b, plain_vectors(b, codes, count, stars ? 1 : level)};
    double *costs = ALLOCATE(double, (size * size));
    for (size_t u = 0; u < size; u++)
        for (size_t v = 0; v < size; v++)
            costs[u * size + v] = stars ? star_cost(left, u, right, v, codes, count)
                                        : vector_cost(left, u, right, v, moments, count, level);
    free(left.vectors);
    free(right.vectors);
    free(moments);
    buffer_free(&alphabet);
    return costs;
}
