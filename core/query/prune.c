/* Search under a mapping kernel.
 *
 * Every graph gets a coarse grade. Then, in rounds of ever worse grades, graphs get a best case
 * from the finer bound, and are solved in that order until no best case would rank. A best case is
 * a hit with a ceiling for its value and a floor for its distance, so ties need no rule of their
 * own. */
#include "core/bounds/probe.h"
#include "core/kernels/mapping.h"
#include "core/kernels/mapping_rule.h"
#include "core/query/hunt.h"

enum {
    LEFT_OUT = WORST_GRADE + 1,
    FIRST_ROUND = 256, /* graphs, about */
    ROUND_GROWTH = 16,
    GRADE_SAMPLE = 8192,
    LOOK_AHEAD = 8,
    MAX_CHUNK = 256,
};

typedef struct {
    hit outcome; /* the best case until it is solved */
    const graph_list_part *part;
} candidate;

typedef struct {
    hunt *hunt;
    probe probe;
    grade *grades; /* BLOCK_CAPACITY for each part */
    size_t grade_count;
    buffer candidates;
    size_t reserved;

    /* What the pool is working on. */
    candidate *wave;
    size_t wave_size, chunk_size;
} pruner;

static bool grade_stretch(void *closure, size_t stretch, failure *why) {
    const pruner *self = closure;
    const hunt *search = self->hunt;
    const graph_list_part *end = hunt_stretch(search, stretch + 1);
    for (const graph_list_part *part = hunt_stretch(search, stretch); part < end; part++) {
        grade *grades = self->grades + (part - search->terms->corpus->parts) * BLOCK_CAPACITY;
        size_t allowed = hunt_allowed_in(search, part), count = allowed ? part->block->count : 0;
        if (count) SIMD_CHOSEN(probe_grade)(&self->probe, part->block->index, grades);
        for (size_t i = 0; allowed < count && i < count; i++)
            grades[i] = hunt_allows(search, part->start + i) ? grades[i] : LEFT_OUT;
        for (size_t i = count; i < BLOCK_CAPACITY; i++) grades[i] = LEFT_OUT;
    }
    return context_continue(search->context, why);
}

/* A grade that about `wanted` graphs reach, judged from a sample. */
static grade grade_of_rank(const pruner *self, size_t wanted) {
    size_t strips = self->grade_count / SKETCH_STRIP;
    size_t stride = howmany(self->grade_count, GRADE_SAMPLE);
    grade low = 0, high = WORST_GRADE;
    while (low < high) {
        grade middle = (grade)((low + high) / 2);
        size_t reached = 0;
        for (size_t strip = 0; strip < strips; strip += stride) {
            const grade *grades = self->grades + strip * SKETCH_STRIP;
            uint16_t here = 0;
            for (size_t i = 0; i < SKETCH_STRIP; i++) here += grades[i] <= middle;
            reached += here;
        }
        if (reached >= MAX(wanted / stride, 1))
            high = middle;
        else
            low = (grade)(middle + 1);
    }
    return low;
}

/* Lists the graphs with a grade from `best` to `worst`. */
static void gather(pruner *self, grade best, grade worst) {
    const graph_list *corpus = self->hunt->terms->corpus;
    self->candidates.size = 0;
    for (size_t first = 0; first < self->grade_count; first += SKETCH_STRIP) {
        const grade *grades = self->grades + first;
        uint8_t listed[SKETCH_STRIP];
        uint16_t any = 0, count = 0;
        for (size_t i = 0; i < SKETCH_STRIP; i++) any += (grades[i] >= best) & (grades[i] <= worst);
        if (!any) continue;
        for (size_t i = 0; i < SKETCH_STRIP; i++) {
            listed[count] = i;
            count += (grades[i] >= best) & (grades[i] <= worst);
        }
        const graph_list_part *part = &corpus->parts[first / BLOCK_CAPACITY];
        for (size_t i = 0; i < count; i++)
            BUFFER_PUSH(&self->candidates, candidate,
                        {{.position = part->start + first % BLOCK_CAPACITY + listed[i]}, part});
    }
}

static size_t column_of(const candidate *self) {
    return self->outcome.position - self->part->start;
}

static candidate *chunk_of(const pruner *self, size_t chunk, size_t *count) {
    size_t first = chunk * self->chunk_size;
    *count = MIN(self->chunk_size, self->wave_size - first);
    return self->wave + first;
}

static bool bound_chunk(void *closure, size_t chunk, failure *why) {
    const pruner *self = closure;
    const kernel_spec *spec = self->hunt->terms->spec;
    probe_floor_function *floor_levels = SIMD_CHOSEN(probe_floor);
    size_t count;
    candidate *bounded = chunk_of(self, chunk, &count);

    /* Nearly every load here misses the cache, so many are set going at once. */
    const blob *features[MAX_CHUNK];
    const char *profiles[MAX_CHUNK];
    for (size_t i = 0; i < count; i++) {
        const sketch *index = bounded[i].part->block->index;
        features[i] = bounded[i].part->block->features[column_of(&bounded[i])];
        profiles[i] = index->profiles + index->profile_starts[column_of(&bounded[i])];
    }
    for (size_t i = 0, ahead = 0; i < count; i++) {
        for (; ahead < MIN(i + LOOK_AHEAD, count); ahead++) {
            __builtin_prefetch(features[ahead]);
            __builtin_prefetch((const char *)features[ahead] + 64);
            for (size_t line = 0; line < 2 * (size_t)self->probe.terms.tiers; line++)
                __builtin_prefetch(profiles[ahead] + 64 * line);
        }
        double floors[MAX_LEVELS];
        floor_levels(&self->probe, features[i], profiles[i], floors);
        bounded[i].outcome.value = mapping_value(spec, floors);
        for (uint32_t level = 0; level < kernel_levels(spec); level++)
            bounded[i].outcome.distance += floors[level];
    }
    return context_continue(self->hunt->context, why);
}

static bool solve_chunk(void *closure, size_t chunk, failure *why) {
    const pruner *self = closure;
    const kernel_spec *spec = self->hunt->terms->spec;
    const blob *columns[MAX_CHUNK];
    double values[MAX_CHUNK], distances[MAX_CHUNK];
    size_t count;
    candidate *solved = chunk_of(self, chunk, &count);
    for (size_t i = 0; i < count; i++)
        columns[i] = solved[i].part->block->features[column_of(&solved[i])];
    tile row = {&self->hunt->query->features, columns, 1, count};
    if (!spec->kernel->score(spec, &row, &(tile_scores){values, distances}, self->hunt->context,
                             why))
        return false;
    for (size_t i = 0; i < count; i++)
        solved[i].outcome = (hit){values[i], distances[i], solved[i].outcome.position};
    return true;
}

/* Cuts the wave into chunks that outweigh waking a thread, given a guess at one graph's cost. */
static bool run_wave(pruner *self, candidate *wave, size_t size, pool_task *task,
                     size_t nanoseconds, failure *why) {
    size_t even = howmany(size, 4 * (size_t)pool_threads(self->hunt->pool));
    self->wave = wave;
    self->wave_size = size;
    self->chunk_size = MIN(MAX(even, 1 + 40000 / nanoseconds), MAX_CHUNK);
    return pool_run(self->hunt->pool, howmany(size, self->chunk_size), task, self, why);
}

/* Ranks the gathered graphs. Waves double, so that the bar rises early and threads seldom meet. */
static bool rank_candidates(pruner *self, failure *why) {
    ranking *best = &self->hunt->best;
    candidate *all = BUFFER_ITEMS(&self->candidates, candidate);
    size_t gathered = BUFFER_COUNT(&self->candidates, candidate), count = 0;
    size_t vertices = self->probe.census.vertex_count + 1;
    size_t levels = kernel_levels(self->hunt->terms->spec);
    if (!run_wave(self, all, gathered, bound_chunk, 4 * levels * vertices, why)) return false;
    for (size_t i = 0; i < gathered; i++)
        if (ranking_admits(best, &all[i].outcome)) all[count++] = all[i];
    if (count) qsort(all, count, sizeof *all, hit_order);

    for (size_t next = 0, most = MAX(best->k, 8);; most = MAX(most, next)) {
        size_t size = 0;
        while (size < most && next + size < count &&
               ranking_admits(best, &all[next + size].outcome))
            size++;
        if (!size) return true;
        if (!run_wave(self, all + next, size, solve_chunk, 2 * levels * vertices * vertices, why))
            return false;
        self->hunt->solved += size;
        for (; size--; next++) ranking_offer(best, &all[next].outcome);
    }
}

/* Claims the candidates' memory, and as much again for sorting them and for their hits. */
static bool claim_candidates(pruner *self, failure *why) {
    if (self->candidates.failed) return failure_no_memory(why);
    size_t held = 2 * self->candidates.capacity;
    if (!context_reserve(self->hunt->context, held - self->reserved, why)) return false;
    self->reserved = held;
    return true;
}

static bool run_rounds(pruner *self, failure *why) {
    const kernel_spec *spec = self->hunt->terms->spec;
    const ranking *best = &self->hunt->best;
    double top_value = spec->normalize ? 1 : kernel_levels(spec);
    size_t wanted = FIRST_ROUND + 4 * MIN(best->k, self->grade_count);
    for (grade from = 0;; wanted *= ROUND_GROWTH) {
        grade limit = grade_reaching(best->bar.value / top_value);
        if (from > limit) return true;
        grade to = grade_of_rank(self, wanted);
        to = MIN(to, limit);
        if (to < from) continue;
        gather(self, from, to);
        if (!claim_candidates(self, why)) return false;
        if (self->candidates.size && !rank_candidates(self, why)) return false;
        from = (grade)(to + 1);
    }
}

bool hunt_by_bounds(hunt *search, failure *why) {
    probe_terms terms = mapping_probe_terms(search->terms->spec);
    pruner self = {search, .grade_count = search->terms->corpus->part_count * BLOCK_CAPACITY};
    self.grades = ALLOCATE(grade, self.grade_count);
    bool found = probe_open(&self.probe, &terms, search->query->features, search->context, why) &&
                 (self.grades || failure_no_memory(why)) &&
                 pool_run(search->pool, hunt_stretches(search), grade_stretch, &self, why) &&
                 run_rounds(&self, why);
    probe_close(&self.probe, search->context);
    buffer_free(&self.candidates);
    context_unreserve(search->context, self.reserved);
    free(self.grades);
    return found;
}
