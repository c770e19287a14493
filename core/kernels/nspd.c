/* Neighbourhood subgraph pairs at a distance, after Costa and De Grave (2010). A feature is two
 * vertices' refined labels with the distance between them. docs/histogram-kernels.md defines it.
 *
 * Each vertex is paired only with those in a ball of bounded size, so the time is linear in the
 * size of any graph. */
#include "core/engines/histogram/bins.h"
#include "core/engines/histogram/operations.h"
#include "core/graph/refinement.h"

enum {
    BALL_SIZE = 32,    /* the most vertices in a ball, with its centre */
    BARE_DISTANCE = 2, /* the greatest for pairs of labels that are not refined */
    MOST_RADIUS = 8,
    VERTICES_BETWEEN_CHECKS = 256,
};

static const parameter RADIUS = {
    .name = "radius",
    .summary = "How many rounds of relabeling describe each vertex of a pair.",
    .type = TYPE_INTEGER,
    .default_value = 1,
    .maximum = MOST_RADIUS,
    .fine_grid = NUMBER_LIST(0, 1, 2),
    .coarse_grid = NUMBER_LIST(1),
};

static const parameter DISTANCE = {
    .name = "distance",
    .summary = "How many edges apart the vertices of a pair may be.",
    .type = TYPE_INTEGER,
    .default_value = 6,
    .maximum = BALL_SIZE - 1,
    .fine_grid = NUMBER_LIST(1, 3, 6),
    .coarse_grid = NUMBER_LIST(2, 6),
};

static const parameter RARITY = {RARITY_PARAMETER, .default_value = true};

typedef struct {
    histogram_writer *writer;
    uint32_t radius, distance;
    uint64_t *codes;     /* by vertex: the bare labels, and then those of each radius in turn */
    uint32_t *last_ball; /* by vertex: 1 + the centre of the last search to reach it */
    uint8_t *reach;      /* by vertex: the greatest distance within its ball */
} pair_counter;

/* Those at distance d end at ends[d]. A search may overshoot by one vertex's neighbours. */
typedef struct {
    uint32_t vertices[2 * BALL_SIZE + 1], ends[BALL_SIZE];
} ball;

static void refine_all(const pair_counter *self) {
    const adjacency *source = self->writer->source;
    size_t count = source->vertex_count;
    for (uint32_t v = 0; v < count; v++) {
        uint64_t sum = self->codes[v] = adjacency_code(source, v);
        for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++)
            sum += hash_mix(~adjacency_type(source, i));
        self->codes[count + v] = hash_mix(sum);
    }
    for (size_t r = 1; r <= self->radius; r++)
        refine_labels(source, self->codes + r * count, self->codes + (r + 1) * count);
}

/* A breadth-first search, against the arcs too, out to the last whole distance that fits in a ball.
 * Returns that distance. */
static uint32_t fill_ball(const pair_counter *self, uint32_t centre, ball *out) {
    const adjacency *source = self->writer->source;
    uint32_t size = out->ends[0] = 1, next = 0, distance = 0;
    out->vertices[0] = centre;
    self->last_ball[centre] = centre + 1;
    for (; distance < self->distance && next < size; out->ends[++distance] = size)
        for (; next < out->ends[distance]; next++) {
            uint32_t u = out->vertices[next];
            if (adjacency_degree(source, u) > BALL_SIZE) return distance;
            for (uint32_t i = source->first[u]; i < source->first[u + 1]; i++) {
                uint32_t v = out->vertices[size] = source->neighbours[i];
                size += self->last_ball[v] != centre + 1;
                self->last_ball[v] = centre + 1;
            }
            if (size > BALL_SIZE) return distance;
        }
    return distance;
}

/* A sum of the two codes is the same either way round. */
static inline void add_pair(const pair_counter *self, uint32_t u, uint32_t v, uint32_t distance) {
    size_t count = self->writer->source->vertex_count;
    uint64_t salt = hash_mix(distance + 1);
    for (uint32_t round = distance > BARE_DISTANCE; round <= self->radius + 1; round++) {
        const uint64_t *codes = self->codes + round * count;
        bool swapped = codes[u] > codes[v]; /* so that explanations list the ends in one order */
        histogram_add_narrow(self->writer, codes[u] + codes[v] + salt,
                             (occurrence){.vertex = swapped ? u : v,
                                          .length = distance,
                                          .start = swapped ? v : u,
                                          .is_pair = distance > 0,
                                          .once = round && distance,
                                          .detail = {round ? "radius" : NULL, round - 1}});
    }
}

/* A pair counts if each end is in the other's ball. It is added at its later end, when the reach of
 * both is known. */
static void add_pairs_of(const pair_counter *self, uint32_t v) {
    ball near = {0};
    uint32_t reach = self->reach[v] = fill_ball(self, v, &near);
    for (uint32_t distance = 0, i = 0; distance <= reach; distance++)
        for (; i < near.ends[distance]; i++) {
            uint32_t u = near.vertices[i];
            if (u <= v && distance <= self->reach[u]) add_pair(self, u, v, distance);
        }
}

static bool count_features(histogram_writer *writer, failure *why) {
    size_t count = writer->source->vertex_count;
    pair_counter self = {writer, spec_integer(writer->spec, &RADIUS),
                         spec_integer(writer->spec, &DISTANCE)};
    self.codes = ALLOCATE(uint64_t, (self.radius + 2) * count);
    self.last_ball = ALLOCATE_ZEROED(uint32_t, count);
    self.reach = ALLOCATE(uint8_t, count);
    bool counted = (self.codes && self.last_ball && self.reach) || failure_no_memory(why);
    if (counted) refine_all(&self);
    counter_start(&writer->level, MIN(24 * count, 4096));
    for (uint32_t v = 0; counted && v < count; v++) {
        add_pairs_of(&self, v);
        if ((v + 1) % VERTICES_BETWEEN_CHECKS == 0) counted = histogram_continue(writer, why);
    }
    free(self.codes);
    free(self.last_ball);
    free(self.reach);
    return counted && histogram_count_bins(writer, why) && histogram_end_level(writer, why);
}

const kernel KERNEL_NSPD = {
    .name = "nspd",
    .summary =
        "Neighbourhood pairs: the share of pairs of neighbourhoods in common, rare ones first",
    .family = "histogram",
    .features_name = "pairs-1",
    .parameters = {&RADIUS, &DISTANCE, HISTOGRAM_PARAMETERS_WITH(&RARITY), &PARAMETER_EDGE_WEIGHTS,
                   &PARAMETER_NODE_ATTRIBUTES},
    .operations = &SIGNATURE_OPERATIONS,
    .definition =
        &(const histogram_definition){count_features, SIMILARITY_MINMAX, .narrow_keys = true},
};
