/* What GraphML, GEXF and GXL share: a <graph> holds <node> and <edge> elements, at any depth, and
 * each has typed attributes. Those become JSON values, so that elements.h can choose among them. */
#pragma once

#include "server/import/xml.h"

/* A value by the name of its type, such as "int" or "vector_float". Text that is not of its type
 * stays text, which is an error only if something needs the number. NULL when memory runs out. */
json_t *xml_value(const char *type, const char *text);

/* The attributes that a file declares for nodes, for edges or for graphs. Starts as {0}. */
typedef struct {
    names ids;
    buffer keys;      /* xml_key, for each id */
    json_t *defaults; /* by name */
} xml_keys;

/* Its texts must outlive the list. `name`, `type` and `by_default` may be NULL. */
bool xml_keys_add(xml_keys *self, const char *id, const char *name, const char *type,
                  const xml_element *by_default, failure *why);
void xml_keys_free(xml_keys *self);

/* Both return false when memory runs out. A key that was not declared is text, named by its id. */
bool xml_keys_set_defaults(const xml_keys *self, json_t *attributes);
bool xml_keys_set(const xml_keys *self, const char *id, const char *text, json_t *attributes);

typedef struct {
    const char *source, *target; /* the XML attributes that hold an edge's ends */
    const char *edge_direction;  /* and the one in which it may differ from its graph */
    const char *hyperedge;       /* the element for one */

    /* Fills `attributes` for a graph, node or edge. False when memory runs out. */
    bool (*describe)(const void *closure, const xml_element *element, json_t *attributes);
} xml_dialect;

/* A failure has its line. */
bool xml_read_graph(reader *self, const xml_element *root, bool directed,
                    const xml_dialect *dialect, const void *closure, failure *why);
