/* Nodes and edges that are written as objects with attributes, as most tools write them. Add all
 * the nodes, call elements_check_labels, then add the edges. */
#pragma once

#include "server/import/reader.h"

typedef struct {
    const json_t *own;
    const json_t *more; /* further attributes, or NULL */
    bool more_is_style; /* they say how to draw it, and count only if asked for by name */
} element;

/* An object's members, and those of the one that it may hold as "attributes", "metadata"... */
element element_of(const json_t *object);

/* Starts as {.reader = ..., .id_key = ...}.  */
typedef struct {
    reader *reader;
    const char *id_key;    /* NULL when nodes are known by position */
    bool arcs_by_default;  /* the format's rule for a graph that states no direction */
    bool ends_by_position; /* even though nodes have ids */

    uint32_t names_met[PART_EDGE_WEIGHT + 1]; /* for each part, a bit for each attribute in it */
    size_t unlabeled_nodes;
    names candidates;        /* for the vertex label */
    const char *measured_by; /* the default attribute that the first node has measurements in */
    size_t edge_count, weighted_edges;

    const json_t *used[2 * MAX_SUBJECTS]; /* the values taken from the current node or edge */
    size_t used_count;
} elements;

/* `id` is for formats that keep it outside the node. A failure's pointer starts from `node.own`. */
bool elements_add_node(elements *self, element node, const char *id, failure *why);

/* Fails if no node had a label, though they had something else that could be one. */
bool elements_check_labels(elements *self, failure *why);

/* An edge may also be a list, as in the service's own format. */
const json_t *edge_end(const json_t *edge, unsigned side, const char **key);
bool elements_add_edge(elements *self, element edge, failure *why);

/* Call after the last edge, or after a failure. */
void elements_end(elements *self);
