/* All the chemistry in the service, which is RDKit's. Every call is thread-safe. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "core/base/failure.h"

/* RDKit cannot be interrupted, and its ring perception and canonical order take more than linear
 * time and recurse once an atom. These limits keep one molecule to seconds, and within a stack. */
enum {
    MAX_SMILES_BYTES = 100000,
    MAX_MOLFILE_BYTES = 4 << 20,
    MAX_ATOMS = 8192, /* a ring of them takes a mebibyte of stack in RDKit 2022.09 */
    MAX_RINGS = 500,
    MAX_CANONICAL_ATOMS = 1000, /* a larger molecule gets no canonical SMILES */
};

typedef enum { NOTATION_SMILES, NOTATION_MOLFILE } molecule_notation;

/* Receives a molecule: its heavy atoms in their order, the bonds between them, and last the rest.
 */
typedef struct {
    void *closure;
    void (*atom)(void *closure, const char *label); /* "C", "O-", "Fe+2" */
    void (*bond)(void *closure, uint32_t from, uint32_t to, const char *label);
    void (*end)(void *closure, const char *canonical_smiles /* or NULL */, bool unusual_valence);

    /* Writing the SMILES takes as long as all the rest. With this, only an unusual molecule gets
     * one, to name it in a warning. */
    bool skip_smiles;
} molecule_visitor;

bool molecule_read(molecule_notation notation, const char *text, const molecule_visitor *visitor,
                   failure *why);

/* Whether `text` has the syntax of a SMILES. Its chemistry is not checked. */
bool reads_as_smiles(const char *text);

#ifdef __cplusplus
}
#endif
