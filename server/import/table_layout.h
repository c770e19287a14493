/* How a table of molecules is laid out, which is found from its first lines. */
#pragma once

#include "server/import/cells.h"

#define NO_COLUMN SIZE_MAX

typedef struct {
    char delimiter;
    uint64_t header_line; /* 0 if there is none, and columns go by their numbers from 1 */
    names columns;        /* one with no name, or with a name that is taken, has its number in it */
    size_t smiles, id, class; /* columns, of which the last two may be NO_COLUMN */
    bool id_is_name;          /* the column "name" serves as the id, and is a field as well */
} table_layout;

/* Free `columns` whether this succeeds or not. */
bool table_layout_find(table_layout *self, span head, const import_options *options, failure *why);

/* Splits a row. With no header, a line of a .smi file is a SMILES and then cells between tabs. */
bool table_split(const table_layout *self, cell_list *cells, span row, bool quoted, failure *why);

/* Whether the word that starts a line is a SMILES. */
bool starts_with_smiles(span line);
