#include "core/engines/histogram/signatures.h"

#include "core/base/claim.h"

enum {
    LAYOUT = 1, /* a new one makes stored synopses obsolete */

    /* As parts of the weight of the rarest features: up to the one a feature sets no bit, and above
     * the other it sets two. */
    NO_BIT_PARTS = 8,
    TWO_BITS_PARTS = 2,

    MOST_OCCURRENCES = 64, /* later ones of a key set no bits */

    /* About one bit in five is then set. A slice takes the same room however few graphs the block
     * has, so short blocks get shorter signatures. */
    POSITIONS_A_BIT = 5,
    LEAST_GRAPHS = 256,
};

size_t signature_most_features(const histogram *counts) {
    return MIN(counts->total, (uint64_t)counts->entry_count * MOST_OCCURRENCES);
}

typedef struct {
    signature_feature *next;
    uint64_t rarest, marked;
} feature_writer;

/* Which features set bits cannot be predicted, so each is written and only those are kept. */
static inline void add_feature(feature_writer *self, uint64_t code, uint64_t weight) {
    uint64_t hash = hash_mix(code), two_bits = weight * TWO_BITS_PARTS > self->rarest;
    uint64_t sets_bits = weight * NO_BIT_PARTS > self->rarest;
    *self->next = (signature_feature){{hash, hash >> 32 * two_bits}, weight};
    self->next += sets_bits;
    self->marked += sets_bits * weight;
}

feature_weights signature_features(similarity rule, const histogram *counts, buffer *features) {
    char *room =
        buffer_reserve(features, signature_most_features(counts) * sizeof(signature_feature));
    if (!room) return (feature_weights){0};
    feature_writer out = {(void *)room, rule.weights ? rule.weights->other_weight : 1};
    uint64_t total = 0;
    for (uint32_t i = 0; i < counts->entry_count; i++) {
        uint64_t key = histogram_key(counts, i), count = histogram_count(counts, i);
        occurrence_weights weights = rarity_find(rule.weights, key);
        uint64_t before = weights_of_first(weights, 1);
        add_feature(&out, key, before);
        for (size_t k = 1; k < MIN(count, MOST_OCCURRENCES); k++) {
            uint64_t after = weights_of_first(weights, k + 1);
            add_feature(&out, key + k, after - before);
            before = after;
        }
        total += weights_of_first(weights, count);
    }
    features->size += (char *)out.next - room;
    return (feature_weights){out.marked, total - out.marked};
}

uint64_t signatures_variant(const kernel_spec *spec) {
    similarity rule = similarity_of(spec);
    return hash_mix(LAYOUT) + (rule.weights ? rule.weights->header.id : 0);
}

/* Every graph's features, one graph after another. */
typedef struct {
    buffer features;
    size_t ends[BLOCK_CAPACITY];
    feature_weights weights[BLOCK_CAPACITY];
    growing_claim claim;
} listed_features;

static bool list_features(similarity rule, const feature_block *block, listed_features *self,
                          failure *why) {
    for (uint32_t c = 0; c < block->count; c++) {
        const histogram *counts = histogram_of(block_features(block, c));
        size_t most = signature_most_features(counts);
        if (!claim_cover(&self->claim, self->features.size + most * sizeof(signature_feature), why))
            return false;
        self->weights[c] = signature_features(rule, counts, &self->features);
        self->ends[c] = BUFFER_COUNT(&self->features, signature_feature);
    }
    return !self->features.failed || failure_no_memory(why);
}

/* The bits that a graph sets, as a mean in which each graph counts in proportion to them. The large
 * graphs' signatures would otherwise be too full to rule much out. */
static double typical_bits(const listed_features *listed, uint32_t count) {
    const signature_feature *features = BUFFER_ITEMS(&listed->features, signature_feature);
    double sum = 0, squares = 0;
    for (size_t c = 0, i = 0; c < count; c++) {
        double bits = 0;
        for (; i < listed->ends[c]; i++)
            bits += 1 + (features[i].hashes[0] != features[i].hashes[1]);
        sum += bits;
        squares += bits * bits;
    }
    return sum ? MIN(squares / sum, 2 * sum / MAX(count, LEAST_GRAPHS)) : 0;
}

static synopsis *set_bits(const listed_features *listed, uint32_t count, work_context *context,
                          failure *why) {
    const signature_feature *features = BUFFER_ITEMS(&listed->features, signature_feature);
    uint32_t slice_count = 1 + (uint32_t)(POSITIONS_A_BIT * typical_bits(listed, count));
    synopsis *built = synopsis_new(sizeof(signatures) + slice_count * sizeof(bit_slice) +
                                       2 * sizeof(float) * count,
                                   context, why);
    if (!built) return NULL;
    signatures *self = (void *)built->bytes;
    self->count = count;
    self->slice_count = slice_count;
    for (size_t c = 0, i = 0; c < count; c++) {
        signatures_weights(self)[c] = (float)listed->weights[c].marked;
        signatures_weights(self)[count + c] = (float)listed->weights[c].unmarked;
        for (; i < listed->ends[c]; i++)
            for (int h = 0; h < 2; h++)
                self->slices[signature_position(features[i].hashes[h], slice_count)]
                    .words[c % SLICE_WORDS] |= 1 << c / SLICE_WORDS;
    }
    return built;
}

synopsis *signatures_build(const kernel_spec *spec, const feature_block *block,
                           work_context *context, failure *why) {
    listed_features listed = {.claim = {context}};
    synopsis *built = list_features(similarity_of(spec), block, &listed, why)
                          ? set_bits(&listed, block->count, context, why)
                          : NULL;
    buffer_free(&listed.features);
    claim_release(&listed.claim);
    return built;
}
