/* The mean and deviation of the count of each label and each type of edge, at each level, over all
 * vertices of a corpus. It is the calibration of st-mdkv. */
#pragma once

#include "core/engines/mapping/points.h"
#include "core/interface/graph_list.h"

/* What an axis counts: a label, or where the label has no text, the type of edge with these arcs.
 */
typedef struct {
    coded_label label;
    shown_arc arcs[2]; /* leaving and arriving */
} axis_name;

/* The bytes of its texts. */
size_t axis_name_size(const axis_name *name);

typedef struct {
    axis_name name; /* its texts belong to the standardizer */

    /* By level. Level 0 is never standardized: its mean is 0 and its deviation 1. */
    double mean[MAX_LEVELS], deviation[MAX_LEVELS];
} label_moments;

/* A label that is not listed has mean 0 and deviation 1. */
typedef struct {
    calibration header;
    uint32_t label_count;
    double squared_offset[MAX_LEVELS]; /* of the zero vector, once standardized */
    label_moments labels[];            /* by ascending code */
} standardizer;

extern const calibration_type STANDARDIZER_TYPE;

/* Copies `labels`, in any order, and their texts. NULL when memory runs out. */
const standardizer *standardizer_new(const label_moments *labels, size_t count, uint32_t h);

/* Fits on graphs and their label vectors. The result does not depend on the number of threads, nor,
 * for two graphs, on their order. */
const standardizer *standardizer_fit(const kernel_spec *spec, const graph_list *graphs,
                                     work_context *context, failure *why);

/* Never NULL: a label that is not listed gets mean 0 and deviation 1, and so does every label when
 * `self` is NULL. */
const label_moments *standardizer_find(const standardizer *self, uint64_t code);

/* What the labels that a graph lacks add to the squared length of each of its standardized vectors.
 * 0 when `self` is NULL. */
double standardizer_absent(const standardizer *self, const label_histogram *histogram,
                           uint32_t level);
