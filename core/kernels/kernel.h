/* A kernel is one constant descriptor. Validation, the list that the API serves and the tests all
 * read the registry, and nothing switches on a kernel's name. docs/kernels.md defines the values.
 *
 * Every function here is thread-safe, and gives one pair one value, bit for bit, whichever of the
 * two is the row and whatever else is in the tile. */
#pragma once

#include "core/engines/mapping/standardizer.h"
#include "core/features/features.h"

typedef struct kernel kernel;
typedef struct histogram_rule histogram_rule;
typedef struct mapping_rule mapping_rule;

typedef enum { FORM_GAUSSIAN, FORM_LAPLACIAN } kernel_form;

/* A kernel with its parameters. */
typedef struct {
    const kernel *kernel;
    feature_options options;
    bool normalize;
    kernel_form form;
    double sigma[MAX_LEVELS];         /* one a level; all 0 until "auto" is resolved */
    const standardizer *standardizer; /* borrowed; for kernels that take a calibration */
} kernel_spec;

/* The parameters that a kernel takes, beyond `normalize` and `edge_labels`. */
enum {
    TAKES_H = 1,
    TAKES_SIGMA = 2, /* and `form` */
    TAKES_CALIBRATION = 4,
    TAKES_BITS = 8, /* and `seed` */
};

/* Where a tile's results go. Cell (r, c) is number r * stride + c. Any of the three may be NULL. */
typedef struct {
    double *values, *distances;
    double *level_distances; /* kernel_levels() of them a cell; mapping kernels only */
    size_t stride;
} tile_scores;

struct kernel {
    const char *name, *alias, *summary;
    unsigned takes;
    uint32_t least_h;
    const feature_type *features;

    bool (*score)(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                  work_context *context, failure *why);

    /* Mapping kernels only: the cost of the cheapest matching at each level, as
     * distances[(r * column_count + c) * levels + level]. Sigma plays no part in it. */
    bool (*match)(const kernel_spec *spec, const tile *pairs, double *distances,
                  work_context *context, failure *why);

    /* A kernel has one of these: how vertices are matched, or what is counted and how. */
    const mapping_rule *mapping;
    const histogram_rule *histogram;

    /* Digests up to BLOCK_CAPACITY graphs' features into one allocation that speeds up scoring or
     * searching them; NULL when memory runs out. Kernels of one feature type share this function,
     * since a block keeps one index. */
    void *(*index)(const blob *const *features, uint32_t count, const feature_options *options);
};

enum { BLOCK_CAPACITY = 1024 };

/* The registry, which ends at a NULL. */
extern const kernel *const KERNELS[];

/* By name or alias; NULL when there is none. */
const kernel *kernel_named(const char *name);

kernel_spec kernel_defaults(const kernel *self);

/* How many distances a mapping kernel adds up, each with its own sigma. */
static inline uint32_t kernel_levels(const kernel_spec *spec) { return spec->options.h + 1; }

/* Whether the kernel can take this graph, given the limit on the vertices in one matching. */
bool kernel_admits(const kernel_spec *spec, const graph *subject, uint32_t max_matched_vertices,
                   failure *why);

/* The graph's features, or an empty graph's if `subject` is NULL. */
const blob *kernel_extract(const kernel_spec *spec, const graph *subject, work_context *context,
                           failure *why);

/* Two specs have the same features exactly when they have the same key. */
typedef struct {
    char text[96];
} feature_key;

feature_key kernel_feature_key(const kernel_spec *spec);
