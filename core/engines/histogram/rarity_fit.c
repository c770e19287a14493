/* A feature that d of a sample's n graphs have weighs floor(n / max(d, least)). `least` caps the
 * weights, and is high enough that few features need be listed. */
#include "core/base/claim.h"
#include "core/base/hash.h"
#include "core/engines/histogram/histogram.h"
#include "core/engines/histogram/rarity.h"

enum {
    SAMPLE_GRAPHS = 4096,
    MOST_READ_GRAPHS = 2 * SAMPLE_GRAPHS,

    /* These bound a fit's time and memory, however large the graphs are. */
    SAMPLE_FEATURES = 1 << 21,
    MOST_FEATURES_A_GRAPH = SAMPLE_FEATURES / 16,

    /* That a feature is in fewer graphs than this is mostly chance. */
    LEAST_HOLDERS = 4,
};

typedef struct {
    uint64_t rank;
    size_t position;
} ranked_graph;

typedef struct {
    growing_claim claim;
    const graph_list *graphs;
    ranked_graph *ranked;
    size_t ranked_count;
    const feature_block *sample[SAMPLE_GRAPHS]; /* of one graph each */
    size_t sample_size;
    counter holders; /* for each feature, how many graphs of the sample have it */
} sample_counts;

static const histogram *histogram_in(const feature_block *alone) {
    return histogram_of(block_features(alone, 0));
}

static uint64_t feature_code(uint64_t key, uint64_t occurrence_number) {
    return hash_mix(key + occurrence_number);
}

/* No graph has an occurrence without the earlier ones. So later occurrences than these cannot be
 * among the commonest features, nor change which are. */
static uint64_t occurrences_that_matter(const histogram *counts, size_t entry) {
    return MIN(histogram_count(counts, entry), RARITY_MOST_LISTED + 1);
}

static uint64_t holders_of(const sample_counts *self, uint64_t code) {
    const counter *table = &self->holders;
    return table->entries[counter_slot(table->entries, table->slot_count, code)].count;
}

/* Lists the graphs whose features are to be read. Of a large corpus, those are evenly spaced in the
 * order of their structures' hashes. */
static bool choose_graphs(sample_counts *self, failure *why) {
    size_t count = self->graphs->count;
    if (!claim_grow(&self->claim, 2 * count * sizeof(ranked_graph), why)) return false;
    ranked_graph *all = self->ranked = ALLOCATE(ranked_graph, count);
    if (!all) return failure_no_memory(why);
    for (size_t i = 0; i < count; i++)
        all[i] = (ranked_graph){graph_list_at(self->graphs, i).graph->structure_hash, i};
    self->ranked_count = MIN(count, MOST_READ_GRAPHS);
    if (count > MOST_READ_GRAPHS) qsort(all, count, sizeof *all, compare_uint64);
    for (size_t i = 0; i < self->ranked_count; i++) all[i] = all[i * count / self->ranked_count];
    return true;
}

static const feature_block *read_ranked(const sample_counts *self, size_t number, failure *why) {
    work_context *context = self->claim.context;
    return context_continue(context, why)
               ? graph_list_gather(self->graphs, &self->ranked[number].position, 1, context, why)
               : NULL;
}

/* Orders those by a hash of their features, which the numbering of vertices does not change. Copies
 * of one graph are numbered, and the number is hashed too, so that they enter the sample in
 * proportion and not all or none. */
static bool rank_graphs(sample_counts *self, failure *why) {
    counter copies = {0};
    counter_start(&copies, self->ranked_count);
    bool ranked = !copies.failed || failure_no_memory(why);
    for (size_t i = 0; ranked && i < self->ranked_count; i++) {
        const feature_block *alone = read_ranked(self, i, why);
        if (!(ranked = alone)) break;
        span features = block_features(alone, 0);
        counter_entry *known =
            counter_entry_of(&copies, hash_bytes(features.data, features.size, 0));
        self->ranked[i].rank = hash_mix(known->key + known->count++);
        block_discard(alone, self->claim.context);
    }
    counter_free(&copies);
    if (ranked) qsort(self->ranked, self->ranked_count, sizeof *self->ranked, compare_uint64);
    return ranked;
}

/* Of the first graphs by rank, keeps those that fit in the sample, and counts their features. */
static bool count_holders(sample_counts *self, failure *why) {
    size_t room = SAMPLE_FEATURES, claimed = self->claim.needed;
    counter_start(&self->holders, 1024);
    for (size_t g = 0; g < MIN(self->ranked_count, SAMPLE_GRAPHS); g++) {
        const feature_block *alone = read_ranked(self, g, why);
        if (!alone) return false;
        const histogram *counts = histogram_in(alone);
        size_t size = 0, most = MIN(room, MOST_FEATURES_A_GRAPH);
        for (size_t i = 0; i < counts->entry_count && size <= most; i++)
            size += occurrences_that_matter(counts, i);
        if (size > most) {
            block_discard(alone, self->claim.context);
            continue;
        }
        room -= size;
        self->sample[self->sample_size++] = alone;

        /* While it grows, a counter holds up to six slots a key. */
        size_t table_size = 6 * (self->holders.used + size) * sizeof(counter_entry);
        if (!claim_cover(&self->claim, claimed + table_size, why)) return false;
        for (size_t i = 0; i < counts->entry_count; i++)
            for (uint64_t k = occurrences_that_matter(counts, i); k--;)
                counter_add(&self->holders, feature_code(histogram_key(counts, i), k), 1);
    }
    return !self->holders.failed || failure_no_memory(why);
}

static size_t choose_least(const sample_counts *self) {
    uint32_t held_by[SAMPLE_GRAPHS + 1] = {0}; /* how many features have each number of holders */
    for (size_t slot = 0; slot < self->holders.slot_count; slot++)
        held_by[self->holders.entries[slot].count]++;
    size_t least = self->sample_size;
    for (size_t above = 0; least && above + held_by[least] <= RARITY_MOST_LISTED; least--)
        above += held_by[least];
    return MAX(least, MAX(LEAST_HOLDERS, howmany(self->sample_size, RARITY_MOST_WEIGHT)));
}

/* The keys whose first occurrence has more than `least` holders, ascending. */
static void collect_common_keys(const sample_counts *self, size_t least, counter *keys) {
    counter_start(keys, RARITY_MOST_LISTED);
    for (size_t g = 0; g < self->sample_size; g++) {
        const histogram *counts = histogram_in(self->sample[g]);
        for (size_t i = 0; i < counts->entry_count; i++) {
            uint64_t key = histogram_key(counts, i);
            if (holders_of(self, feature_code(key, 0)) > least) counter_add(keys, key, 1);
        }
    }
    counter_sort(keys);
}

static const rarity *weigh_features(const sample_counts *self, failure *why) {
    size_t least = choose_least(self), graphs = self->sample_size;
    counter keys = {0};
    buffer listed = {0};
    collect_common_keys(self, least, &keys);
    for (size_t i = 0; i < keys.used; i++) {
        uint64_t key = keys.entries[i].key, holders;
        for (uint64_t k = 0; (holders = holders_of(self, feature_code(key, k))) > least; k++)
            BUFFER_PUSH(&listed, weighted_feature, {key, graphs / holders});
    }
    const rarity *fitted = NULL;
    if (!keys.failed && !listed.failed)
        fitted = rarity_new(BUFFER_ITEMS(&listed, weighted_feature),
                            BUFFER_COUNT(&listed, weighted_feature), MAX(graphs / least, 1));
    if (!fitted) failure_no_memory(why);
    counter_free(&keys);
    buffer_free(&listed);
    return fitted;
}

const rarity *rarity_fit(const graph_list *graphs, work_context *context, failure *why) {
    sample_counts self = {{context}, graphs};
    const rarity *fitted = NULL;
    if (choose_graphs(&self, why) && rank_graphs(&self, why) && count_holders(&self, why))
        fitted = weigh_features(&self, why);
    for (size_t g = 0; g < self.sample_size; g++) block_discard(self.sample[g], context);
    free(self.ranked);
    counter_free(&self.holders);
    claim_release(&self.claim);
    return fitted;
}
