/* A kernel is a constant descriptor: a name, a list of parameters and a table of operations. Code
 * outside a kernel and its engine asks only which operations it has. docs/architecture.md walks
 * through adding one, and docs/kernels.md defines the values.
 *
 * Every operation is thread-safe. One pair has one value, bit for bit, whichever of the two is the
 * row and whatever else is in the tile. */
#pragma once

#include "core/graph/adjacency.h"
#include "core/interface/block.h"
#include "core/interface/explanation.h"
#include "core/interface/spec.h"
#include "core/interface/synopsis.h"

typedef struct graph_list graph_list;

/* How alike two graphs are, and how far apart. Neither is negative, but for the value of a kernel
 * that multiplies signed measurements. Such a kernel has no bounds. */
typedef struct {
    double value, distance;
} pair_score;

/* The distance breaks a tie. */
static inline bool score_is_nearer(pair_score a, pair_score b) {
    return a.value > b.value || (a.value == b.value && a.distance < b.distance);
}

typedef struct {
    pair_score best, worst;
} score_range;

/* Every row against every column: the unit of work for one thread. */
typedef struct {
    block_slice rows, columns;

    /* The index of the columns' block, or NULL. With one, the columns are that whole block. */
    const void *index;

    /* The rows are the columns, and cells below the diagonal need not be filled. */
    bool upper_only;

    /* If not NULL, the least value and the greatest distance that the caller will use. A kernel
     * that has proved a pair to be worse may stop, and give it any score that is worse too. */
    const pair_score *cutoff;
} tile;

/* Where a tile's results go. Cell (r, c) is number r * stride + c. Any of the three may be NULL. */
typedef struct {
    double *values, *distances;
    double *level_distances; /* spec_levels() of them a cell; see `combine_levels` */
    size_t stride;
} tile_scores;

static inline void tile_scores_set(const tile_scores *self, size_t row, size_t column,
                                   pair_score score) {
    if (self->values) self->values[row * self->stride + column] = score.value;
    if (self->distances) self->distances[row * self->stride + column] = score.distance;
}

typedef enum { BY_VALUE, BY_DISTANCE } rank_order;

/* A best case in 16 bits, so that a search can keep one for every graph. Lower is better. */
typedef int16_t quantized_bound;
enum { WORST_QUANTIZED_BOUND = INT16_MAX - 1 };

/* The first stage of a search, which needs no features: see synopsis.h. */
typedef struct {
    /* A hash of all that a synopsis depends on besides the features, its own layout included.
     * NULL counts as 0, which suits a first layout that depends on nothing else. */
    uint64_t (*variant)(const kernel_spec *spec);

    synopsis *(*build)(const kernel_spec *spec, const feature_block *block, work_context *context,
                       failure *why);

    /* A bound for each graph of the block, into room for BLOCK_CAPACITY. `next` is there to be
     * prefetched: it is the synopsis that will probably come next, or else this one. */
    void (*bound_all)(const void *query, const synopsis *digest, const synopsis *next,
                      quantized_bound *bounds);

    /* A score that no graph with this bound can beat. NULL for a kernel that has `dequantize`. */
    pair_score (*best_case)(const void *query, quantized_bound bound);
} synopsis_operations;

/* The filters of a filter-and-verify search. The first four members are required. The later stages
 * are given blocks that are in memory and have their index. */
typedef struct {
    /* Makes one graph ready to be bounded against many. Any number of threads may use the result.
     */
    void *(*prepare)(const kernel_spec *spec, span features, rank_order order,
                     work_context *context, failure *why);
    void (*release)(void *query, work_context *context);

    const synopsis_operations *synopses; /* the first stage */

    /* No graph whose score is as good as `cutoff` has a bound above this. */
    quantized_bound (*quantize)(const void *query, pair_score cutoff);

    /* The second stage, slower and closer: for each slice of one graph, a value that it cannot
     * exceed and a distance that it cannot be below. */
    void (*bound_each)(const void *query, const block_slice *graphs, size_t count,
                       pair_score *best_cases);

    /* In place of `bound_each`, for a kernel whose time grows steeply with the cutoff: the scores
     * that have this bound. A search then loosens its cutoff a step at a time. For that, values
     * must fall as distances rise, and `score` must give a best case where it stops early. */
    score_range (*dequantize)(const void *query, quantized_bound bound);

    /* A third stage, for the queries of which `has_third_stage` says that it pays: as `bound_each`,
     * but much slower and closer still. It may stop at any best case that is worse than `cutoff`.
     */
    bool (*has_third_stage)(const void *query);
    bool (*bound_closely)(const void *query, const block_slice *graphs, size_t count,
                          pair_score cutoff, pair_score *best_cases, work_context *context,
                          failure *why);
} kernel_bounds;

/* An index that grows a graph at a time, and that one visit scores a graph against. */
typedef struct {
    /* Its memory is claimed in `context` until it is closed. */
    void *(*open)(const kernel_spec *spec, work_context *context, failure *why);
    void (*close)(void *index);

    /* Borrows the features. No other call may be under way, and after a failure it can only be
     * closed. */
    bool (*add)(void *index, span features, failure *why);

    /* Raises `*nearest` to the graph's best score with those added from number `first` on, if that
     * is nearer. Some earlier ones may count too. */
    bool (*raise_nearest)(const void *index, span features, size_t first, pair_score *nearest,
                          failure *why);
} growing_index_operations;

/* One coordinate of a sparse vector. */
typedef struct {
    uint64_t key;
    double value;
} sparse_entry;

enum { SKETCH_AXES = 32 };

/* What a graph says of every other that is within a cutoff of it. A kernel may fill in either half
 * or both. It starts as {0}, but that `tokens` may have room. */
typedef struct {
    /* sparse_entry: distinct well-mixed keys, each with a weight. Those that the other graph lacks
     * weigh at most `slack` together. */
    buffer tokens;
    double slack;

    /* The other's point is at most `radius` away, by the p-norm where p is `norm`: 1 or 2 for every
     * graph alike, or 0 if there are no points. The radius need not allow for rounding errors of a
     * part in 10,000 of itself, or in a million of a coordinate. */
    uint32_t norm;
    double point[SKETCH_AXES], radius;
} sketch;

/* For finding all pairs within a cutoff without a search for each graph: see core/query/join.h. */
typedef struct {
    /* Whether sketches can rule out pairs under this cutoff. */
    bool (*apply)(const kernel_spec *spec, pair_score cutoff);

    /* `choices` is what `choose` made, or NULL. The caller checks `out->tokens.failed`. */
    bool (*draw)(const kernel_spec *spec, pair_score cutoff, const void *choices, span features,
                 sketch *out, failure *why);

    /* May be NULL. Chooses from a few graphs what the sketches of all will show, as one small
     * allocation to free(). */
    void *(*choose)(const kernel_spec *spec, const feature_block *sample, failure *why);
} sketch_operations;

typedef struct {
    uint32_t matched_vertices; /* in a graph whose vertices are matched with another's */
} kernel_limits;

/* `extract` and `score` are enough for matrices, search, pairs, learning and the map. Each of the
 * others may be NULL. */
typedef struct {
    /* Appends a graph's features to `out`, which is empty. The caller checks `out->failed`. */
    bool (*extract)(const kernel_spec *spec, const adjacency *source, buffer *out,
                    work_context *context, failure *why);

    bool (*score)(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                  work_context *context, failure *why);

    /* Refuses a graph that is beyond the kernel. It may be a stub. */
    bool (*accepts)(const kernel_spec *spec, const graph *subject, const kernel_limits *limits,
                    failure *why);

    /* Roughly how many nanoseconds a pair of graphs of these sizes takes, to size tiles by. */
    double (*pair_cost)(const kernel_spec *spec, double row_vertices, double column_vertices);

    /* Digests a block into one allocation of `*size` bytes, which stay claimed in `context`. It is
     * cached with the block, so it may depend on no parameter that the features do not. */
    void *(*index)(const kernel_spec *spec, const feature_block *block, size_t *size,
                   work_context *context, failure *why);

    /* Whether `score` is much quicker on a tile that has an index. */
    bool scores_by_index;

    const kernel_bounds *bounds;
    const growing_index_operations *growing_index;
    const sketch_operations *sketches;

    /* For a kernel whose value follows from a distance at each level, which `score` can then give.
     * Turns `count` pairs' distances, `stride` numbers apart, into values. A grid search computes
     * the distances once, at its greatest depth, for all values of the parameters that
     * AFFECTS_VALUE. */
    void (*combine_levels)(const kernel_spec *spec, const double *distances, size_t stride,
                           size_t count, double *values);

    /* Sets each scale and calibration of `spec` that is still open, from these graphs. The same
     * graphs in the same order always give the same fit. */
    bool (*fit)(kernel_spec *spec, const graph_list *graphs, work_context *context, failure *why);

    /* For a kernel whose `score` may fail as OUT_OF_TIME: what it can prove of one pair in the time
     * that the work has. The two ends are equal if that was enough. */
    bool (*bracket)(const kernel_spec *spec, span a, span b, score_range *proved,
                    work_context *context, failure *why);

    /* The caller checks explanation_failed. */
    bool (*explain)(const kernel_spec *spec, const adjacency *a, const adjacency *b,
                    explanation *out, work_context *context, failure *why);

    /* Appends the sparse_entry's of a vector whose dot product with another graph's is the kernel's
     * value. `has_vectors` says for which specs there are such vectors, and is NULL if for all. */
    void (*vector)(const kernel_spec *spec, span features, buffer *out);
    bool (*has_vectors)(const kernel_spec *spec);
} kernel_operations;

struct kernel {
    const char *name, *alias, *summary;
    const char *family; /* for people to read; no code depends on it */

    /* Kernels that give the same name share cached features and indexes. A new layout of the
     * features takes a new name, and what is cached under the old one ages out. */
    const char *features_name;

    bool never_subdivides; /* `edge_labels: true` means "native" */

    /* For clients that draw. Of any other part of a graph, a parameter says whether it is seen. */
    bool ignores_node_labels;

    const parameter *parameters[MAX_PARAMETERS];
    const kernel_operations *operations;
    const void
        *definition; /* for an engine that serves several kernels: what sets this one apart */
};

static inline const kernel_operations *operations_of(const kernel_spec *spec) {
    return spec->kernel->operations;
}

/* NULL for a kernel that has none. */
static inline const synopsis_operations *synopses_of(const kernel_spec *spec) {
    const kernel_bounds *bounds = operations_of(spec)->bounds;
    return bounds ? bounds->synopses : NULL;
}

/* Whether a search gains little from having all features in memory. A second stage, or rounds of
 * deepening, would read many of them. */
static inline bool kernel_searches_by_synopses_alone(const kernel_spec *spec) {
    const kernel_bounds *bounds = operations_of(spec)->bounds;
    return bounds && !bounds->bound_each && !bounds->dequantize;
}

/* Two resolved specs have the same synopses exactly when they have the same key. It is empty for a
 * kernel that has none. */
feature_key kernel_synopsis_key(const kernel_spec *spec);

/* What of a graph the kernel sees, and how many vertices that has, as edges may become vertices. */
graph_parts kernel_parts(const kernel_spec *spec);
uint64_t kernel_vertex_count(const kernel_spec *spec, const graph *subject);

/* These stand in for the operations of the same names, and do what all kernels have in common. */
bool kernel_accepts(const kernel_spec *spec, const graph *subject, const kernel_limits *limits,
                    failure *why);
bool kernel_accepts_all(const kernel_spec *spec);
double kernel_pair_cost(const kernel_spec *spec, double row_vertices, double column_vertices);

/* The `accepts` of a kernel that matches one graph's vertices with another's. */
bool kernel_can_match(const kernel_spec *spec, const graph *subject, const kernel_limits *limits,
                      failure *why);

/* Into an empty buffer. A NULL `subject` is the empty graph. The kernel must accept it. */
bool kernel_extract(const kernel_spec *spec, const graph *subject, buffer *out,
                    work_context *context, failure *why);

/* A block of the entries. Features that are not known are extracted, in parallel, where `wanted` is
 * true or NULL, and are otherwise missing. */
feature_block *kernel_extract_block(const kernel_spec *spec, const graph_entry *entries,
                                    const bool *wanted, uint32_t count, work_context *context,
                                    failure *why);

/* Gives the block its index, if the kernel has one and the block has not. */
bool kernel_index_block(const kernel_spec *spec, const feature_block *block, work_context *context,
                        failure *why);
