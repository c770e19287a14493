/* Named values about a whole graph: a table's cells, an SD record's data, an XML graph's
 * attributes. One is its id, one its class, and the rest are metadata. */
#pragma once

#include "server/import/metadata.h"

typedef enum { FIELD_METADATA = 0, FIELD_ID = 1, FIELD_CLASS = 2 } field_roles;

/* What the options, or else the names "id" and "class", make of a field. Case does not count. */
field_roles field_roles_by_name(const import_options *options, const char *name);

/* The first id and the first class stand, and later ones are metadata. */
bool fields_take_value(reader *self, const char *name, const json_t *value, field_roles roles,
                       failure *why);

/* The same for text, which may be a number or say that there is no value. An id stays text. */
bool fields_take_text(reader *self, const char *name, const char *text, field_roles roles,
                      char decimal_mark, failure *why);

/* A cell as a number, if it is one, or else as a string. NULL when memory runs out. */
json_t *cell_value(reader *self, const char *name, const char *text, char decimal_mark);

/* Whether a cell is empty, or is how R, pandas or SQL say that there is no value. */
bool cell_is_missing(reader *self, const char *name, const char *text);

/* Call after the last graph. Fails if no graph had the field that id_column or class_column names.
 */
bool fields_check_found(const import_options *options, const warning_set *seen, failure *why);

/* Fails because `option` names a field that is not among those `present`. */
bool failure_no_field(failure *why, const char *option, const char *wanted, const names *present);
