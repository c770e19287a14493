/* Vertices with equal stars can trade partners at no cost, and the solver picks among them without
 * regard to the edges. This picks again, greedily. It visits the first graph breadth first, from
 * the vertex whose surroundings recur furthest out in the second. Each vertex takes, of the
 * partners that keep the mapping's cost, the one that puts the most of its edges onto edges. Ties
 * go to the partner whose Weisfeiler-Lehman colours agree with its own to the greatest depth. */
#include "core/engines/mapping/costs/star_alignment.h"
#include "core/engines/mapping/costs/stars.h"
#include "core/graph/refinement.h"

enum {
    DEPTH = 8,
    MOST_NEIGHBOURS = 16, /* the neighbours that are consulted, so that dense graphs cost no more */
};

typedef struct {
    const adjacency *links;
    point_list stars;  /* `rank_of` numbers the kinds of star */
    uint64_t *colours; /* the subtree codes of depth 1, then those of depth 2... */
} aligned_graph;

typedef struct {
    aligned_graph a, b;
    mapped_pair *spare; /* the solver's unused pairs; each allows one pair of the same two kinds */
    uint32_t spare_count;
    mapped_pair *chosen; /* by vertex of `a` */

    uint32_t *scratch;
    uint32_t *priority; /* by vertex of `a`: 1 + its best equal_depth, or 0 once it is queued */
    uint32_t *queue;    /* of vertices of `a` */
    uint32_t *taken;    /* by vertex of `b` */
    uint32_t
        *agreement;  /* by vertex of `b`: its neighbours whose partners are next to the vertex */
    uint32_t *offer; /* by kind in `b`: 1 + a spare pair that joins it to the vertex's kind */
} aligner;

static bool describe(aligned_graph *self, work_context *context, failure *why) {
    size_t count = self->links->vertex_count;
    self->colours = ALLOCATE(uint64_t, (DEPTH + 1) * count);
    if (!self->colours) return failure_no_memory(why);
    uint64_t *codes = self->colours + DEPTH * count, *next = self->colours;
    for (uint32_t v = 0; v < count; v++) codes[v] = adjacency_code(self->links, v);
    for (int depth = 0; depth < DEPTH; depth++, codes = next, next += count)
        refine_labels(self->links, codes, next);
    return COST_STARS.list_points(self->links, &(point_space){&COST_STARS}, &self->stars, NULL,
                                  context, why);
}

/* How far out the two vertices' surroundings are the same. */
static uint32_t equal_depth(const aligner *self, uint32_t u, uint32_t v) {
    size_t depth = 0, in_a = self->a.links->vertex_count, in_b = self->b.links->vertex_count;
    while (depth < DEPTH && self->a.colours[depth * in_a + u] == self->b.colours[depth * in_b + v])
        depth++;
    return depth;
}

static void count_agreement(aligner *self, uint32_t u) {
    const adjacency *a = self->a.links, *b = self->b.links;
    memset(self->agreement, 0, b->vertex_count * sizeof *self->agreement);
    for (uint32_t i = a->first[u], consulted = 0;
         i < a->first[u + 1] && consulted < MOST_NEIGHBOURS; i++) {
        uint32_t partner = self->chosen[a->neighbours[i]].v;
        if (partner == MAPPED_DUMMY) continue;
        consulted++;
        for (uint32_t j = b->first[partner]; j < b->first[partner + 1]; j++)
            self->agreement[b->neighbours[j]]++;
    }
}

static void choose_partner(aligner *self, uint32_t u) {
    const uint32_t *kind_in_a = self->a.stars.rank_of, *kind_in_b = self->b.stars.rank_of;
    uint32_t used = 0, partner = MAPPED_DUMMY, best = 0;
    memset(self->offer, 0, self->b.stars.distinct_count * sizeof *self->offer);
    for (uint32_t i = 0; i < self->spare_count; i++) {
        mapped_pair pair = self->spare[i];
        if (pair.u == MAPPED_DUMMY || kind_in_a[pair.u] != kind_in_a[u]) continue;
        used = i; /* if no vertex is on offer, then all of these hold dummies */
        if (pair.v != MAPPED_DUMMY) self->offer[kind_in_b[pair.v]] = i + 1;
    }
    count_agreement(self, u);
    for (uint32_t v = 0; v < self->b.links->vertex_count; v++) {
        if (self->taken[v] || !self->offer[kind_in_b[v]]) continue;
        uint32_t score = 1 + equal_depth(self, u, v) + (DEPTH + 1) * self->agreement[v];
        /* Ties go to the same position, so that a graph maps onto its copy as it stands. */
        if (score + (u == v) <= best) continue;
        best = score;
        partner = v;
        used = self->offer[kind_in_b[v]] - 1;
    }
    if (partner != MAPPED_DUMMY) self->taken[partner] = true;
    self->chosen[u] = (mapped_pair){u, partner, self->spare[used].cost};
    self->spare[used] = self->spare[--self->spare_count];
}

static bool choose_partners(aligner *self, work_context *context, failure *why) {
    const adjacency *a = self->a.links;
    for (uint32_t u = 0; u < a->vertex_count; u++) {
        self->chosen[u].v = MAPPED_DUMMY;
        self->priority[u] = 1;
        for (uint32_t v = 0; v < self->b.links->vertex_count; v++)
            self->priority[u] = MAX(self->priority[u], 1 + equal_depth(self, u, v));
        if (!context_continue(context, why)) return false;
    }
    for (uint32_t done = 0, queued = 0; done < a->vertex_count; done++) {
        if (done == queued) {
            uint32_t root = 0;
            for (uint32_t u = 0; u < a->vertex_count; u++)
                if (self->priority[u] > self->priority[root]) root = u;
            self->priority[self->queue[queued++] = root] = 0;
        }
        uint32_t u = self->queue[done];
        choose_partner(self, u);
        for (uint32_t i = a->first[u]; i < a->first[u + 1]; i++)
            if (self->priority[a->neighbours[i]])
                self->priority[self->queue[queued++] = a->neighbours[i]] = 0;
        if (!context_continue(context, why)) return false;
    }
    return true;
}

bool align_stars(const adjacency *a, const adjacency *b, mapped_pair *mapping,
                 work_context *context, failure *why) {
    size_t count = MAX(a->vertex_count, b->vertex_count);
    size_t bytes_each =
        sizeof(mapped_pair) + 5 * sizeof(uint32_t) + sizeof(uint64_t) * 2 * (DEPTH + 1);
    growing_claim claim = {context};
    if (!claim_cover(&claim, count * bytes_each, why)) return false;
    aligner self = {{a},   {b},     ALLOCATE(mapped_pair, count),
                    count, mapping, ALLOCATE_ZEROED(uint32_t, 5 * count)};
    bool aligned = ((self.spare && self.scratch) || failure_no_memory(why)) &&
                   describe(&self.a, context, why) && describe(&self.b, context, why);
    if (aligned) {
        memcpy(self.spare, mapping, count * sizeof *mapping);
        self.priority = self.scratch;
        self.queue = self.priority + count;
        self.taken = self.queue + count;
        self.agreement = self.taken + count;
        self.offer = self.agreement + count;
        aligned = choose_partners(&self, context, why);
    }
    /* The vertices of `b` that are left over are of the kinds that had dummies. */
    for (uint32_t i = 0; aligned && i < self.spare_count; i++)
        self.offer[self.b.stars.rank_of[self.spare[i].v]] = i;
    for (uint32_t v = 0, next = a->vertex_count; aligned && v < b->vertex_count; v++)
        if (!self.taken[v])
            mapping[next++] = (mapped_pair){MAPPED_DUMMY, v,
                                            self.spare[self.offer[self.b.stars.rank_of[v]]].cost};
    point_list_free(&self.a.stars);
    point_list_free(&self.b.stars);
    free(self.a.colours);
    free(self.b.colours);
    free(self.spare);
    free(self.scratch);
    claim_release(&claim);
    return aligned;
}
