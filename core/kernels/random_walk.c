/* The random-walk kernel (Gärtner, Flach and Wrobel, 2003): Σ weight(k) · t_k for k up to `steps`,
 * where t_k is the number of pairs of walks of k arcs, one in each graph, with the same labels.
 *
 * The sum is finite, so it converges on any graphs. Each t_k is the number of walks in the two
 * graphs' direct product, which is never built: a step multiplies a matrix of vertex pairs by one
 * graph's arcs from the left, and by the other's from the right (Vishwanathan et al., 2010). Counts
 * are doubles, and exact up to 2^53. */
#include <inttypes.h>

#include "core/assign/arena.h"
#include "core/base/claim.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/interface/inner_product.h"
#include "core/kernels/node_labels.h"

enum { MAX_STEPS = 100 };
enum { SERIES_GEOMETRIC, SERIES_EXPONENTIAL };

static const parameter STEPS = {
    .name = "steps",
    .summary = "The most edges in a walk.",
    .type = TYPE_INTEGER,
    .effect = AFFECTS_FEATURES,
    .default_value = 4,
    .maximum = MAX_STEPS,
    .fine_grid = NUMBER_LIST(2, 4, 6),
    .coarse_grid = NUMBER_LIST(4),
};

static const parameter LAMBDA = {
    .name = "lambda",
    .summary = "What each further edge multiplies a walk's weight by.",
    .type = TYPE_NUMBER,
    .effect = AFFECTS_DISTANCES,
    .default_value = 0.1,
    .maximum = 1,
    .fine_grid = NUMBER_LIST(0.01, 0.1, 1),
    .coarse_grid = NUMBER_LIST(0.1, 1),
};

static const parameter SERIES = {
    .name = "series",
    .summary = "A walk of k edges weighs lambda^k, or that over k factorial.",
    .type = TYPE_CHOICE,
    .effect = AFFECTS_DISTANCES,
    .choices = (const char *const[]){"geometric", "exponential", NULL},
};

/* ---- Features ---- */

/* The vertices with one label. They are numbered from 0 among themselves. */
typedef struct {
    uint64_t code, count;
} label_class;

/* The arcs with one label that lead from one label_class to another. */
typedef struct {
    uint64_t code;
    uint32_t from_label, to_label, begin, end;
} arc_class;

typedef struct {
    uint32_t from, to;
} arc;

/* The features are this, and then the arrays of a walk_graph in their order. */
typedef struct {
    uint32_t label_count, class_count, arc_count;
    uint32_t symmetric; /* each arc has an opposite with the same label */
} graph_shape;

typedef struct {
    graph_shape shape;
    double *own_terms;   /* t_k of the graph with itself */
    double *walk_counts; /* by number of arcs, if the graph is_uniform() */
    label_class *labels; /* by ascending code, and so are the classes */
    arc_class *classes;
    arc *arcs; /* by class, and then by `from` */
} walk_graph;

static walk_graph walk_graph_of(span features, size_t steps) {
    walk_graph self = {*(const graph_shape *)features.data};
    self.own_terms = (double *)(features.data + sizeof self.shape);
    self.walk_counts = self.own_terms + steps + 1;
    self.labels = (label_class *)(self.walk_counts + steps + 1);
    self.classes = (arc_class *)(self.labels + self.shape.label_count);
    self.arcs = (arc *)(self.classes + self.shape.class_count);
    return self;
}

/* All its walks of one length have the same labels. */
static bool is_uniform(const walk_graph *self) {
    return self->shape.label_count == 1 && self->shape.class_count == 1;
}

/* ---- Counting pairs of walks ---- */

/* Where the pairs of vertices with one label lie: a row for each of the first graph's vertices, and
 * a column for each of the second's. */
typedef struct {
    size_t start, width;
} pair_block;

typedef struct {
    const arc_class *in_a, *in_b;
} shared_class;

typedef struct {
    const walk_graph *a, *b;
    size_t pair_count, widest, shared_count;
    pair_block *blocks; /* by label of `a` */
    shared_class *shared;
    double *counts[2], *row_sum;
    size_t work; /* since the last check for cancellation */
} product;

/* Fills `blocks` unless it is NULL. */
static void match_labels(product *self, pair_block *blocks) {
    const label_class *x = self->a->labels, *y = self->b->labels;
    self->pair_count = 0;
    for (uint32_t i = 0, j = 0; i < self->a->shape.label_count && j < self->b->shape.label_count;) {
        int order = COMPARE(x[i].code, y[j].code);
        if (!order) {
            if (blocks) blocks[i] = (pair_block){self->pair_count, y[j].count};
            self->pair_count += x[i].count * y[j].count;
            self->widest = MAX(self->widest, y[j].count);
        }
        i += order <= 0;
        j += order >= 0;
    }
}

static void match_classes(product *self) {
    const arc_class *x = self->a->classes, *x_end = x + self->a->shape.class_count;
    const arc_class *y = self->b->classes, *y_end = y + self->b->shape.class_count;
    while (x < x_end && y < y_end) {
        int order = COMPARE(x->code, y->code);
        self->shared[self->shared_count] = (shared_class){x, y};
        self->shared_count += !order;
        x += order <= 0;
        y += order >= 0;
    }
}

static void lay_out(product *self, arena *memory) {
    self->blocks = ARENA_TAKE(memory, pair_block, self->a->shape.label_count);
    self->shared = ARENA_TAKE(memory, shared_class, self->a->shape.class_count);
    self->counts[0] = ARENA_TAKE(memory, double, self->pair_count);
    self->counts[1] = ARENA_TAKE(memory, double, self->pair_count);
    self->row_sum = ARENA_TAKE(memory, double, self->widest);
}

/* `before` has the number of pairs of walks of some length that start at each pair of vertices.
 * Adds to `after` those that are one arc longer, and start with an arc of this class. */
static bool extend_walks(product *self, shared_class by, const double *before, double *after,
                         work_context *context, failure *why) {
    pair_block from = self->blocks[by.in_a->from_label], to = self->blocks[by.in_a->to_label];
    const arc *x = self->a->arcs + by.in_a->begin, *x_end = self->a->arcs + by.in_a->end;
    const arc *y_begin = self->b->arcs + by.in_b->begin, *y_end = self->b->arcs + by.in_b->end;
    while (x < x_end) {
        uint32_t vertex = x->from;
        const double *row = before + to.start + x->to * to.width;
        for (x++; x < x_end && x->from == vertex; x++, row = self->row_sum) {
            const double *next = before + to.start + x->to * to.width;
            for (size_t i = 0; i < to.width; i++) self->row_sum[i] = row[i] + next[i];
            self->work += to.width;
        }
        double *out = after + from.start + vertex * from.width;
        for (const arc *y = y_begin; y < y_end; y++) out[y->from] += row[y->to];
        if ((self->work += y_end - y_begin) < 1 << 20) continue;
        self->work = 0;
        if (!context_continue(context, why)) return false;
    }
    return true;
}

/* Several partial sums, so that each addition need not wait for the last. */
static double dot(const double *x, const double *y, size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t k = 0; k < 4; k++) sums[k] += x[i + k] * y[i + k];
    for (; i < count; i++) sums[0] += x[i] * y[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* Writes t_0 to t_steps. Where walks can be reversed, each is two halves that start in its middle,
 * so half as many steps are enough. */
static bool count_in_product(product *self, size_t steps, double *terms, arena *memory,
                             failure *why) {
    match_labels(self, NULL);
    ARENA_LAY_OUT(memory, lay_out(self, memory), why);
    match_labels(self, self->blocks);
    match_classes(self);
    size_t count = self->pair_count;
    for (size_t i = 0; i < count; i++) self->counts[0][i] = 1;
    terms[0] = (double)count;
    bool reversible = self->a->shape.symmetric && self->b->shape.symmetric;
    for (size_t length = 1, known = 0; known < steps; length++) {
        double *before = self->counts[!(length % 2)], *after = self->counts[length % 2];
        memset(after, 0, count * sizeof *after);
        for (size_t i = 0; i < self->shared_count; i++)
            if (!extend_walks(self, self->shared[i], before, after, memory->context, why))
                return false;
        if (count > 1 << 16 && !context_continue(memory->context, why)) return false;
        if (reversible) {
            terms[++known] = dot(before, after, count);
            if (known < steps) terms[++known] = dot(after, after, count);
        } else {
            terms[++known] = 0;
            for (size_t i = 0; i < count; i++) terms[known] += after[i];
        }
    }
    return true;
}

static bool count_pairs(const walk_graph *a, const walk_graph *b, size_t steps, double *terms,
                        arena *memory, failure *why) {
    if (!is_uniform(a) || !is_uniform(b) || a->classes->code != b->classes->code)
        return count_in_product(&(product){a, b}, steps, terms, memory, why);
    for (size_t k = 0; k <= steps; k++) terms[k] = a->walk_counts[k] * b->walk_counts[k];
    return true;
}

/* ---- Extraction ---- */

typedef struct {
    uint64_t code;
    uint32_t from, to;
} listed_arc;

static int by_class_and_ends(const void *a, const void *b) {
    const listed_arc *x = a, *y = b;
    if (x->code != y->code) return COMPARE(x->code, y->code);
    return x->from != y->from ? COMPARE(x->from, y->from) : COMPARE(x->to, y->to);
}

/* Lists the arcs by class, and fills in what the shape says of them. */
static void list_arcs(const adjacency *source, listed_arc *arcs, graph_shape *shape) {
    bool one_class = true;
    for (uint32_t v = 0; v < source->vertex_count; v++)
        for (uint32_t e = source->first[v]; e < source->first[v + 1]; e++) {
            shown_arc out = adjacency_arc(source, e, false), in = adjacency_arc(source, e, true);
            if (!out.label) continue;
            uint64_t label = edge_type_of(out, out);
            shape->symmetric &= label == edge_type_of(in, in);
            uint64_t code = hash_mix(hash_mix(~adjacency_code(source, v)) + label);
            code = hash_mix(code + adjacency_code(source, source->neighbours[e]));
            arcs[shape->arc_count++] = (listed_arc){code, v, source->neighbours[e]};
            one_class &= code == arcs[0].code;
        }
    if (!one_class) qsort(arcs, shape->arc_count, sizeof *arcs, by_class_and_ends);
    for (uint32_t i = 0; i < shape->arc_count; i++)
        shape->class_count += !i || arcs[i].code != arcs[i - 1].code;
}

/* `places` has room for a number a vertex. */
static void fill_graph(const adjacency *source, const listed_arc *arcs, uint32_t *places,
                       const walk_graph *self) {
    for (uint32_t i = 0; i < source->label_count; i++)
        self->labels[i].code = source->labels[i].code;
    for (uint32_t v = 0; v < source->vertex_count; v++)
        places[v] = self->labels[source->label_of[v]].count++;
    for (uint32_t i = 0, classes = 0; i < self->shape.arc_count; i++) {
        listed_arc each = arcs[i];
        if (!i || each.code != arcs[i - 1].code)
            self->classes[classes++] =
                (arc_class){each.code, source->label_of[each.from], source->label_of[each.to], i};
        self->classes[classes - 1].end = i + 1;
        self->arcs[i] = (arc){places[each.from], places[each.to]};
    }
}

/* A graph's walks are its pairs of walks with a single vertex that has a loop. */
static bool count_walks(const walk_graph *self, size_t steps, arena *memory, failure *why) {
    walk_graph loop = {{1, 1, 1, true},
                       .labels = &(label_class){self->labels->code, 1},
                       .classes = &(arc_class){self->classes->code, .end = 1},
                       .arcs = &(arc){0, 0}};
    return count_in_product(&(product){&loop, self}, steps, self->walk_counts, memory, why);
}

static bool append_graph(const adjacency *source, size_t steps, buffer *out, failure *why) {
    listed_arc *arcs = ALLOCATE(listed_arc, source->first[source->vertex_count]);
    uint32_t *places = ALLOCATE(uint32_t, source->vertex_count);
    graph_shape shape = {source->label_count, .symmetric = true};
    if (arcs) list_arcs(source, arcs, &shape);
    size_t size = sizeof shape + 2 * (steps + 1) * sizeof(double) +
                  shape.label_count * sizeof(label_class) + shape.class_count * sizeof(arc_class) +
                  shape.arc_count * sizeof(arc);
    bool appended = arcs && places && buffer_extend(out, size);
    if (appended) {
        memcpy(memset(out->data, 0, size), &shape, sizeof shape);
        walk_graph self = walk_graph_of(buffer_span(out), steps);
        fill_graph(source, arcs, places, &self);
    }
    free(arcs);
    free(places);
    return appended || failure_no_memory(why);
}

static bool extract_shown(const kernel_spec *spec, const adjacency *source, buffer *out,
                          work_context *context, failure *why) {
    enum { BYTES_AN_ARC = 2 * sizeof(listed_arc) + sizeof(arc) }; /* qsort takes a copy */
    size_t steps = spec_integer(spec, &STEPS);
    growing_claim claim = {context};
    arena memory = {context};
    bool ok = claim_grow(&claim, (size_t)source->first[source->vertex_count] * BYTES_AN_ARC, why) &&
              append_graph(source, steps, out, why);
    if (ok) {
        walk_graph self = walk_graph_of(buffer_span(out), steps);
        ok = (!is_uniform(&self) || count_walks(&self, steps, &memory, why)) &&
             count_pairs(&self, &self, steps, self.own_terms, &memory, why);
    }
    arena_free(&memory);
    claim_release(&claim);
    return ok;
}

static bool extract(const kernel_spec *spec, const adjacency *source, buffer *out,
                    work_context *context, failure *why) {
    return node_labels_extract(extract_shown, spec, source, out, context, why);
}

/* ---- The kernel ---- */

static bool score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                  work_context *context, failure *why) {
    size_t steps = spec_integer(spec, &STEPS);
    double weights[MAX_STEPS + 1] = {1}, terms[MAX_STEPS + 1], lambda = spec_number(spec, &LAMBDA);
    bool exponential = spec_integer(spec, &SERIES) == SERIES_EXPONENTIAL;
    for (size_t k = 1; k <= steps; k++)
        weights[k] = weights[k - 1] * lambda / (exponential ? k : 1);
    bool normalize = spec_integer(spec, &PARAMETER_NORMALIZE), ok = true;
    arena memory = {context, .borrows = true};
    for (uint32_t r = 0; ok && r < pairs->rows.count; r++)
        for (uint32_t c = pairs->upper_only ? r : 0; c < pairs->columns.count; c++) {
            span row = slice_features(pairs->rows, r), column = slice_features(pairs->columns, c);
            bool in_order = inner_product_in_order(row, column);
            walk_graph a = walk_graph_of(in_order ? row : column, steps);
            walk_graph b = walk_graph_of(in_order ? column : row, steps);
            if (!(ok = count_pairs(&a, &b, steps, terms, &memory, why))) break;
            tile_scores_set(out, r, c,
                            inner_product_score(dot(weights, terms, steps + 1),
                                                dot(weights, a.own_terms, steps + 1),
                                                dot(weights, b.own_terms, steps + 1), normalize));
        }
    arena_free(&memory);
    return ok;
}

static bool sees_labels(const kernel_spec *spec) {
    return spec_integer(spec, &PARAMETER_NODE_LABELS) ||
           kernel_parts(spec).edge_labels != EDGE_LABELS_IGNORED;
}

/* A graph of n vertices has at most n · ρ^k walks of k arcs, and ρ² is at most its number of arcs,
 * since that is the sum of all its squared eigenvalues. */
static bool accepts(const kernel_spec *spec, const graph *subject, const kernel_limits *limits,
                    failure *why) {
    double vertices = (double)kernel_vertex_count(spec, subject);
    double arcs = (vertices > subject->vertex_count ? 4.0 : 2.0) * subject->edge_count;
    double most_steps = floor((298 - 2 * log10(vertices + 1)) / log10(MAX(arcs, 2)));
    if (spec_number(spec, &STEPS) > most_steps)
        return failure_set(why, FAILURE_LIMIT, "too_many_walks",
                           "The graph \"%.*s\" has %" PRIu32 " edges, so its walks could be too "
                           "many to count. Set \"steps\" to at most %.0f, or filter the graph out.",
                           SHORTENED(graph_id(subject), 100), subject->edge_count, most_steps);
    return !sees_labels(spec) || kernel_can_match(spec, subject, limits, why);
}

static double pair_cost(const kernel_spec *spec, double row_vertices, double column_vertices) {
    return (spec_number(spec, &STEPS) + 1) *
           (sees_labels(spec) ? row_vertices * column_vertices / 2 : 4);
}

const kernel KERNEL_RANDOM_WALK = {
    .name = "random-walk",
    .summary = "Random walk: counts pairs of walks with equal labels",
    .family = "walk",
    .features_name = "walks-1",
    .parameters = {&STEPS, &LAMBDA, &SERIES, &PARAMETER_NORMALIZE, &PARAMETER_NODE_LABELS,
                   &PARAMETER_EDGE_LABELS, &PARAMETER_DIRECTION},
    .operations = &(const kernel_operations){extract, score, accepts, pair_cost},
};
