#include "core/engines/edit_distance/counts.h"

#include "core/base/counter.h"
#include "core/base/hash.h"

/* A trait is a hash whose lowest bits give its kind. */
typedef enum { HAS_LABEL, HAS_EDGES, HAS_TYPED_EDGES, HAS_LOOP, TRAIT_KINDS } trait_kind;

static uint64_t trait_of(trait_kind kind, uint64_t code, uint32_t least) {
    return hash_mix(code + least) / TRAIT_KINDS * TRAIT_KINDS + kind;
}

/* Leaves the graph's traits in `traits`, sorted. False when memory runs out. */
static bool count_traits(const edit_graph *subject, counter *traits) {
    uint32_t *of_type = ALLOCATE_ZEROED(uint32_t, subject->type_count);
    if (!of_type) return false;
    counter_start(traits, subject->label_count + 4 * subject->type_count + 8);
    for (uint32_t i = 0; i < subject->label_count; i++)
        counter_add(traits, trait_of(HAS_LABEL, subject->labels[i].code, 0),
                    subject->labels[i].count);
    for (uint32_t v = 0; v < subject->vertex_count; v++) {
        uint32_t degree = 0;
        EACH_HALF_EDGE(edge, subject, v) {
            uint64_t type = subject->types[edge->type].code;
            counter_add(traits, trait_of(HAS_EDGES, 0, ++degree), 1);
            counter_add(traits, trait_of(HAS_TYPED_EDGES, type, ++of_type[edge->type]), 1);
        }
        EACH_HALF_EDGE(edge, subject, v) of_type[edge->type] = 0;
    }
    if (subject->loop_count) counter_add(traits, trait_of(HAS_LOOP, 0, 0), subject->loop_count);
    free(of_type);
    counter_sort(traits);
    return !traits->failed;
}

/* ---- The index ---- */

/* Adds a graph's traits to those of the index, as far as there is room. */
static void admit_traits(count_index *self, const counter *traits) {
    uint32_t at = 0;
    for (const counter_entry *each = traits->entries; each < traits->entries + traits->used;
         each++) {
        while (at < self->trait_count && self->traits[at] < each->key) at++;
        if (at < self->trait_count && self->traits[at] == each->key) continue;
        self->has_all_traits = self->trait_count < MOST_INDEXED_TRAITS;
        if (!self->has_all_traits) return;
        memmove(self->traits + at + 1, self->traits + at,
                (self->trait_count++ - at) * sizeof *self->traits);
        self->traits[at] = each->key;
    }
}

static void enter_graph(count_index *self, uint32_t offset, const edit_graph *subject,
                        const counter *traits) {
    self->vertex_counts[offset] = subject->vertex_count;
    count_index_edges(self)[offset] = subject->half_edge_count / 2 + subject->loop_count;
    for (size_t i = 0, at = 0; i < traits->used; i++) {
        while (at < self->trait_count && self->traits[at] < traits->entries[i].key) at++;
        if (at < self->trait_count && self->traits[at] == traits->entries[i].key)
            count_index_trait(self, at)[offset] = traits->entries[i].count;
    }
}

/* The first pass over a block chooses the traits, and the second counts them. */
static bool visit_graphs(count_index *self, const feature_block *block, bool counting,
                         work_context *context, failure *why) {
    counter traits = {0};
    bool going = true;
    for (uint32_t i = 0; going && i < block->count; i++) {
        edit_graph subject = edit_graph_of(block_features(block, i));
        going = context_continue(context, why) &&
                (count_traits(&subject, &traits) || failure_no_memory(why));
        if (going && counting) enter_graph(self, i, &subject, &traits);
        if (going && !counting) admit_traits(self, &traits);
    }
    counter_free(&traits);
    return going;
}

synopsis *count_index_build(const kernel_spec *spec, const feature_block *block,
                            work_context *context, failure *why) {
    (void)spec;
    count_index chosen = {roundup(block->count, COUNT_STRIP), .has_all_traits = true};
    if (!visit_graphs(&chosen, block, false, context, why)) return NULL;
    size_t graph_size = 2 * sizeof(uint32_t) + chosen.trait_count * sizeof(uint16_t);
    synopsis *built = synopsis_new(sizeof chosen + chosen.stride * graph_size, context, why);
    if (!built) return NULL;
    count_index *self = memcpy(built->bytes, &chosen, sizeof chosen);
    if (visit_graphs(self, block, true, context, why)) return built;
    synopsis_discard(built, context);
    return NULL;
}

/* ---- A query ---- */

count_query *count_query_new(const edit_costs *costs, const edit_graph *subject, failure *why) {
    const uint32_t weights[] = {[HAS_LABEL] = 2 * MIN(costs->vertex_label, 2 * costs->vertex),
                                [HAS_EDGES] = 2 * costs->edge - costs->edge_label,
                                [HAS_TYPED_EDGES] = costs->edge_label,
                                [HAS_LOOP] = 4 * costs->edge};
    counter traits = {0};
    count_query *self = count_traits(subject, &traits)
                            ? malloc(sizeof *self + traits.used * sizeof *self->traits)
                            : NULL;
    if (self) {
        *self = (count_query){*costs, edit_graph_cost(costs, subject), subject->vertex_count,
                              traits.used};
        for (size_t i = 0; i < traits.used; i++) {
            counter_entry each = traits.entries[i];
            self->traits[i] =
                (weighted_trait){each.key, each.count, weights[each.key % TRAIT_KINDS]};
        }
    } else {
        failure_no_memory(why);
    }
    counter_free(&traits);
    return self;
}
