#include "core/learn/invariants.h"

#include <stdio.h>

#include "core/graph/refinement.h"

enum { ROUNDS = 12 }; /* each vertex's code then describes nearly all of a drug */

static const char ELEMENTS[] =
    " * H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se"
    " Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy"
    " Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk "
    "Cf ";

/* Such as "Cl", "N+" or "Fe+3". */
static bool is_element(const char *label) {
    size_t length = strcspn(label, "+-");
    const char *charge = label[length] ? label + length + 1 : "";
    if (length > 2 || charge[strspn(charge, "0123456789")]) return false;
    char word[8];
    snprintf(word, sizeof word, " %.*s ", (int)length, label);
    return strstr(ELEMENTS, word);
}

static bool is_molecule(const adjacency *source) {
    bool has_carbon = false;
    for (uint32_t i = 0; i < source->label_count; i++) {
        if (!is_element(source->labels[i].text)) return false;
        has_carbon |= !strcmp(source->labels[i].text, "C");
    }
    for (uint32_t v = 0; v < source->vertex_count; v++)
        if (adjacency_degree(source, v) > 4 &&
            !strcmp(source->labels[source->label_of[v]].text, "C"))
            return false;
    return has_carbon;
}

/* An entry for each vertex. */
typedef struct {
    const adjacency *source;
    uint64_t *codes, *next;
    uint32_t *degrees, *leaves;
    bool *kept;
} workspace;

static uint64_t mix_number(uint64_t code, double number) {
    number += 0.0; /* -0 becomes 0 */
    return hash_bytes(&number, sizeof number, code);
}

/* Refines the colours in `codes` within the subgraph of the kept vertices, and sums them. */
static uint64_t hash_kept(workspace *self) {
    const adjacency *source = self->source;
    uint64_t total = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        for (uint32_t v = 0; v < source->vertex_count; v++) {
            uint64_t sum = hash_mix(~self->codes[v]);
            for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++)
                if (self->kept[source->neighbours[i]])
                    sum += neighbour_code(source, self->codes, i);
            self->next[v] = hash_mix(sum);
        }
        memcpy(self->codes, self->next, source->vertex_count * sizeof *self->codes);
    }
    for (uint32_t v = 0; v < source->vertex_count; v++) total += self->kept[v] * self->codes[v];
    return total;
}

static uint64_t hash_whole(workspace *self) {
    const adjacency *source = self->source;
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        uint64_t code = adjacency_code(source, v);
        for (size_t m = 0; m < source->measurement_count; m++)
            code =
                mix_number(code, source->measurements[(size_t)v * source->measurement_count + m]);
        for (uint32_t i = source->first[v]; source->weighted && i < source->first[v + 1]; i++)
            code += mix_number(adjacency_type(source, i), adjacency_weight(source, i, false));
        self->codes[v] = code;
        self->kept[v] = true;
    }
    return hash_kept(self);
}

/* Strips leaves until there are none. What is left, with degrees of 2 or more, is the 2-core. */
static void strip_leaves(workspace *self) {
    const adjacency *source = self->source;
    size_t count = 0;
    for (uint32_t v = 0; v < source->vertex_count; v++)
        if ((self->degrees[v] = adjacency_degree(source, v)) < 2) self->leaves[count++] = v;
    while (count) {
        uint32_t leaf = self->leaves[--count];
        for (uint32_t i = source->first[leaf]; i < source->first[leaf + 1]; i++) {
            uint32_t v = source->neighbours[i];
            if (self->degrees[v] >= 2 && --self->degrees[v] < 2) self->leaves[count++] = v;
        }
    }
}

static bool is_double_bond(const adjacency *source, uint32_t half_edge) {
    if (adjacency_type(source, half_edge) == PLAIN_EDGE) return false;
    const char *label = adjacency_arc(source, half_edge, false).label;
    return label && !strcasecmp(label, "double");
}

static uint64_t hash_scaffold(workspace *self) {
    const adjacency *source = self->source;
    strip_leaves(self);
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        self->codes[v] = adjacency_code(source, v);
        self->kept[v] = self->degrees[v] >= 2;
        for (uint32_t i = source->first[v]; !self->kept[v] && i < source->first[v + 1]; i++)
            self->kept[v] = self->degrees[source->neighbours[i]] >= 2 && is_double_bond(source, i);
    }
    return hash_kept(self);
}

static bool hash_adjacency(const adjacency *source, graph_invariants *self, failure *why) {
    size_t count = source->vertex_count;
    uint64_t *codes = ALLOCATE(uint64_t, 2 * count);
    uint32_t *numbers = ALLOCATE(uint32_t, 2 * count);
    bool *kept = ALLOCATE(bool, count), hashed = codes && numbers && kept;
    if (hashed) {
        workspace room = {source, codes, codes + count, numbers, numbers + count, kept};
        self->whole = hash_whole(&room);
        self->scaffold = hash_scaffold(&room);
        self->is_molecule = is_molecule(source);
    }
    free(codes);
    free(numbers);
    free(kept);
    return hashed || failure_no_memory(why);
}

bool invariants_of(const graph *subject, graph_invariants *self, work_context *context,
                   failure *why) {
    graph_parts all = {EDGE_LABELS_NATIVE, true, true, true};
    size_t bytes = adjacency_size(subject, all);
    if (!context_continue(context, why) || !context_borrow(context, bytes, why)) return false;
    adjacency source;
    bool hashed = adjacency_of(subject, all, &source, why);
    if (hashed) {
        hashed = hash_adjacency(&source, self, why);
        adjacency_free(&source);
    }
    context_return(context, bytes);
    return hashed;
}
