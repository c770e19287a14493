/* A molecule as a graph: its heavy atoms labeled by element and charge, and its bonds by type. */
#pragma once

#include "server/chemistry/rdkit.h"
#include "server/import/metadata.h"

/* Adds the atoms and bonds, and the canonical SMILES as the metadata field "smiles". */
bool reader_add_molecule(reader *self, molecule_notation notation, span text, failure *why);

/* Whether this is the line of a molfile that follows its header, and ends in its version. */
bool is_counts_line(span line);

/* {"smiles": "CCO"} or {"molfile": "..."} */
bool is_molecule(const json_t *value);
bool read_molecule(reader *self, const json_t *object, failure *why);
