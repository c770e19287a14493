/* What a file says about a graph as a whole: its id, class, meta and direction. A failure's pointer
 * starts from the value given. */
#pragma once

#include "server/import/reader.h"

bool reader_set_id(reader *self, const json_t *value, failure *why);
bool reader_set_class(reader *self, const json_t *value, failure *why);

/* The first value for a key stands. */
void reader_add_meta(reader *self, const char *key, const json_t *value);

/* Keeps a molecule's canonical SMILES as the field "smiles". Call it before adding other fields:
 * one of that name is then kept as "original_smiles", if it differs. */
void reader_set_smiles(reader *self, const char *smiles);

/* Takes the members "id", "class", "meta" and "directed", which mean the same in every format. */
bool reader_take_common(reader *self, const json_t *object, failure *why);

/* Takes what another tool says about a whole graph under `key`: an object, or a list of pairs. */
bool reader_take_attributes(reader *self, const json_t *object, const char *key, failure *why);

/* Takes a member that its format does not know. A plain value goes to `meta`. Where the graph
 * lacks its edges, a list that could be them under a wrong name is an error. */
bool reader_take_other(reader *self, const char *key, const json_t *value, bool has_edges,
                       failure *why);
bool reader_take_others(reader *self, const json_t *object, const char *const *known,
                        bool has_edges, failure *why);

/* Checks the object that holds a graph, or a list of them, under `key`. */
bool reader_take_envelope(reader *self, const json_t *object, const char *key, failure *why);
