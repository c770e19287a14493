#include "core/query/prefixes.h"

#include <math.h>
#include <pthread.h>

#include "core/base/counter.h"

enum {
    GRADES = 13, /* a count's grade is the number of its bits */
    MOST_COUNT = (1 << (GRADES - 1)) - 1,

    /* Most of a graph's tokens are common ones, so the table takes fewer slots than tokens. */
    TOKENS_A_SLOT = 16,
    LEAST_SLOTS = 1 << 12,
};

/* Squares of these stay finite. Moving points into a box brings none further apart. */
static const double LARGEST_COORDINATE = 1e15;

typedef struct {
    prefixes *result;
    const search_terms *terms;
    const void *choices;
    work_context *context;

    /* How many graphs have each token. Tokens that share a slot share a count, which makes the
     * order worse but no less of an order. NULL if graphs have too few tokens to choose among. */
    _Atomic(uint16_t) *counts;
    size_t slot_count;

    bool counting;        /* in the first pass */
    pthread_mutex_t lock; /* for the result's entries */
} finder;

/* One thread's scratch. */
typedef struct {
    sketch drawn;
    buffer ranked, entries;
    growing_claim claim;
} workspace;

typedef struct {
    uint64_t count;
    sparse_entry token;
} ranked_token;

static bool draw(const finder *self, span features, sketch *out, failure *why) {
    const search_terms *terms = self->terms;
    *out = (sketch){.tokens = {out->tokens.data, 0, out->tokens.capacity}};
    return operations_of(terms->spec)
               ->sketches->draw(terms->spec, terms->cutoff, self->choices, features, out, why) &&
           (!out->tokens.failed || failure_no_memory(why));
}

static _Atomic(uint16_t) *count_of(const finder *self, uint64_t token) {
    return &self->counts[slot_of_key(token, self->slot_count)];
}

/* Threads may overshoot the limit together, and readers cut that off. Stopping there spares them
 * from fighting over the commonest tokens. */
static void count_tokens(const finder *self, const sparse_entry *tokens, size_t count) {
    for (size_t i = 0; i < count; i++) __builtin_prefetch(count_of(self, tokens[i].key));
    for (size_t i = 0; i < count; i++) {
        _Atomic(uint16_t) *holders = count_of(self, tokens[i].key);
        if (atomic_load_explicit(holders, memory_order_relaxed) < MOST_COUNT)
            atomic_fetch_add_explicit(holders, 1, memory_order_relaxed);
    }
}

static int rarest_first(const void *first, const void *second) {
    const ranked_token *a = first, *b = second;
    return a->count != b->count ? COMPARE(a->count, b->count) : COMPARE(a->token.key, b->token.key);
}

static int grade_of(uint64_t count) { return 32 - __builtin_clz(count); }

/* Sorts only the tokens up to the grade in which the prefix ends, and returns their number. */
static size_t rank_tokens(const finder *self, const sketch *drawn, ranked_token *ranked) {
    const sparse_entry *tokens = BUFFER_ITEMS(&drawn->tokens, sparse_entry);
    size_t count = BUFFER_COUNT(&drawn->tokens, sparse_entry), kept = 0;
    double weights[GRADES] = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t holders = self->counts ? *count_of(self, tokens[i].key) : MOST_COUNT;
        ranked[i] = (ranked_token){MIN(holders, MOST_COUNT), tokens[i]};
    }
    for (size_t i = 0; i < count; i++) weights[grade_of(ranked[i].count)] += ranked[i].token.value;
    int last = 0;
    for (double weight = 0; last + 1 < GRADES && weight <= drawn->slack;) weight += weights[++last];
    for (size_t i = 0; i < count; i++) {
        ranked[kept] = ranked[i];
        kept += ranked[i].count >> last == 0;
    }
    qsort(ranked, kept, sizeof *ranked, rarest_first);
    return kept;
}

static bool add_prefix(const finder *self, workspace *own, size_t position, failure *why) {
    size_t most = BUFFER_COUNT(&own->drawn.tokens, sparse_entry);
    ranked_token *ranked = (void *)buffer_reserve(&own->ranked, most * sizeof *ranked);
    if (!ranked) return failure_no_memory(why);
    size_t count = rank_tokens(self, &own->drawn, ranked);
    double weight = 0;
    for (size_t i = 0; i < count && weight <= own->drawn.slack; weight += ranked[i++].token.value)
        if (ranked[i].count > 1)
            BUFFER_PUSH(&own->entries, prefix_entry, {ranked[i].token.key, position});
    if (weight <= own->drawn.slack && count == most)
        BUFFER_PUSH(&own->entries, prefix_entry, {0, position});
    return !own->entries.failed || failure_no_memory(why);
}

static void keep_point(prefixes *self, const sketch *drawn, size_t position) {
    double length = 0;
    for (size_t axis = 0; axis < SKETCH_AXES; axis++) {
        double coordinate = MAX(MIN(drawn->point[axis], LARGEST_COORDINATE), -LARGEST_COORDINATE);
        self->points[position].axes[axis] = (float)coordinate;
        length += fabs(coordinate);
    }
    /* The least radius is one whose square is a normal float. */
    self->radii[position] = (float)MIN(drawn->radius * (1 + 2e-4) + 3e-6 * length + 1e-15, 1e30);
}

static bool visit_graph(const finder *self, workspace *own, size_t position, span features,
                        failure *why) {
    const buffer *tokens = &own->drawn.tokens;
    if (!context_continue(self->context, why) || !draw(self, features, &own->drawn, why) ||
        !claim_cover(&own->claim, 4 * tokens->capacity + own->entries.capacity, why))
        return false;
    if (self->counting) {
        count_tokens(self, BUFFER_ITEMS(tokens, sparse_entry), BUFFER_COUNT(tokens, sparse_entry));
        return true;
    }
    if (self->result->norm) keep_point(self->result, &own->drawn, position);
    return add_prefix(self, own, position, why);
}

/* Sorting takes a copy. */
static bool hand_in(finder *self, const buffer *entries, failure *why) {
    prefixes *result = self->result;
    pthread_mutex_lock(&self->lock);
    bool added = claim_grow(&result->entries_claim, 2 * entries->size, why);
    if (added) buffer_append(&result->entries, entries->data, entries->size);
    added = added && (!result->entries.failed || failure_no_memory(why));
    pthread_mutex_unlock(&self->lock);
    return added;
}

static bool visit_part(void *closure, size_t number, failure *why) {
    finder *self = closure;
    const graph_list_part *part = &self->terms->corpus->parts[number];
    graph_cursor cursor = {self->terms->corpus, self->context};
    workspace own = {.claim = {self->context}};
    bool visited = true;
    for (size_t i = part->start; visited && i < part->start + part->block->count; i++) {
        graph_entry entry;
        if (self->terms->mask && !self->terms->mask[i]) continue;
        visited = graph_cursor_read(&cursor, i, &entry, why) &&
                  visit_graph(self, &own, i, entry.features, why);
    }
    visited = visited && hand_in(self, &own.entries, why);
    graph_cursor_close(&cursor);
    buffer_free(&own.drawn.tokens);
    buffer_free(&own.ranked);
    buffer_free(&own.entries);
    claim_release(&own.claim);
    return visited;
}

/* The sample tells whether there are points, and how many tokens a graph has. */
static bool allocate(finder *self, const feature_block *sample, growing_claim *scratch,
                     failure *why) {
    prefixes *result = self->result;
    size_t count = self->terms->corpus->count, tokens = 0;
    sketch drawn = {0};
    bool made = true;
    for (uint32_t i = 0; made && i < sample->count; i++) {
        made = draw(self, block_features(sample, i), &drawn, why);
        tokens += BUFFER_COUNT(&drawn.tokens, sparse_entry);
    }
    buffer_free(&drawn.tokens);
    if (made && (result->norm = drawn.norm))
        made = claim_grow(&result->claim, count * (sizeof(kd_point) + sizeof(float)), why) &&
               (((result->points = aligned_alloc(_Alignof(kd_point), count * sizeof(kd_point))) &&
                 (result->radii = ALLOCATE(float, count))) ||
                failure_no_memory(why));
    if (!made || tokens <= sample->count) return made;
    self->slot_count = count * (tokens / sample->count) / TOKENS_A_SLOT + LEAST_SLOTS;
    return claim_grow(scratch, self->slot_count * sizeof *self->counts, why) &&
           ((self->counts = ALLOCATE_ZEROED(_Atomic(uint16_t), self->slot_count)) ||
            failure_no_memory(why));
}

static int by_token(const void *first, const void *second) {
    const prefix_entry *a = first, *b = second;
    return a->token != b->token ? COMPARE(a->token, b->token) : COMPARE(a->position, b->position);
}

bool prefixes_find(prefixes *self, const search_terms *terms, const feature_block *sample,
                   const void *choices, work_context *context, failure *why) {
    *self = (prefixes){.claim = {context}, .entries_claim = {context}};
    finder job = {
        self, terms, choices, context, .counting = true, .lock = PTHREAD_MUTEX_INITIALIZER};
    growing_claim scratch = {context};
    size_t parts = terms->corpus->part_count;
    bool found = allocate(&job, sample, &scratch, why) &&
                 (!job.counts || pool_run(context->pool, parts, visit_part, &job, why));
    job.counting = false;
    found = found && pool_run(context->pool, parts, visit_part, &job, why);
    free(job.counts);
    claim_release(&scratch);
    if (found) BUFFER_SORT(&self->entries, prefix_entry, by_token);
    return found;
}

void prefixes_free_entries(prefixes *self) {
    buffer_free(&self->entries);
    claim_release(&self->entries_claim);
}

void prefixes_free(prefixes *self) {
    prefixes_free_entries(self);
    free(self->points);
    free(self->radii);
    claim_release(&self->claim);
}
