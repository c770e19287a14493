/* Hashes of a graph that do not depend on the order of its vertices. They come from colour
 * refinement, which cannot tell some graphs apart, such as regular ones of one size and degree. So
 * they may join graphs that differ, and never part graphs that are the same. */
#pragma once

#include "core/base/context.h"
#include "core/graph/graph.h"

typedef struct {
    uint64_t whole; /* of all that a kernel can see */

    /* Of its scaffold (Bemis and Murcko, 1996), as RDKit has it: the rings, the chains between
     * them, and the atoms that an edge labelled "double" joins to those. All graphs without rings
     * have the same, empty, scaffold. */
    uint64_t scaffold;

    /* Every label is an element, with or without a charge. It has carbon, never with over 4 bonds.
     */
    bool is_molecule;
} graph_invariants;

/* In time linear in the graph's size. */
bool invariants_of(const graph *subject, graph_invariants *self, work_context *context,
                   failure *why);
