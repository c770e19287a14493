/* A graph's sorted marginals: the coordinates of its points on each axis alone, sorted, and rounded
 * to a byte a vertex.
 *
 * On one axis the cheapest matching pairs the values off in sorted order, so two graphs' marginals
 * give a lower bound on their mapping distance in linear time. docs/search.md has the argument.
 *
 * Each point table gives a marginal for each label of the histogram, and then one of the points'
 * lengths in the cost's norm. */
#pragma once

#include "core/base/varint.h"
#include "core/engines/mapping/model.h"

/* Keeps sums within a float. Capping brings no two values further apart, as long as the dummies'
 * values are capped too. */
static inline double marginal_cap(double value) { return MIN(value, 1e32); }

enum { MARGINAL_GROUP = 8 };

/* Values in descending order, without the zeros at the end but for those that fill a group. */
typedef struct {
    const uint8_t *steps;
    uint32_t size; /* a multiple of MARGINAL_GROUP */
    float step;    /* what each of `steps` stands for */
    float error;   /* at least the sum of what rounding changed */
} marginal;

/* A marginal is stored as: twice its groups, plus 1 if it was rounded; if so, its step and its
 * error; then the steps. */
static inline marginal marginal_next(const char **at) {
    uint64_t header = varint_read(at);
    marginal read = {.size = header / 2 * MARGINAL_GROUP, .step = 1};
    if (header & 1) {
        memcpy(&read.step, *at, sizeof read.step);
        memcpy(&read.error, *at + sizeof read.step, sizeof read.error);
        *at += sizeof read.step + sizeof read.error;
    }
    read.steps = (const uint8_t *)*at;
    *at += read.size;
    return read;
}

/* Starts as {model, {context}}, and serves one graph after another. */
typedef struct {
    const mapping_model *model;
    growing_claim claim;

    /* Doubles, for the last graph, in layers of one more than it has labels. Layer 0 is its label
     * counts and its vertex count. Each table adds a layer: the sums of its marginals, before
     * rounding. */
    buffer sums;

    buffer scratch;
    size_t until_poll; /* bytes of features, until the next check for cancellation */

    /* How many vertices have each step. All 0 between marginals, but for the first, which is not
     * read. */
    uint32_t copies_at[UINT8_MAX + 1];
} marginal_writer;

/* The writer's claim covers `out` too. If that is NULL, only the sums are found. */
bool marginals_append(marginal_writer *self, span features, buffer *out, failure *why);
void marginal_writer_free(marginal_writer *self);
