/* A reader for each JSON format. Each adds one graph's parts to `self`, and leaves the rest to
 * reader_finish. */
#pragma once

#include "server/import/metadata.h"

/* Tells the format by the content, and reads it. */
bool read_json_graph(reader *self, const json_t *value, failure *why);

bool is_cytoscape(const json_t *value);
bool read_cytoscape(reader *self, const json_t *value, failure *why);

bool is_geometric(const json_t *value);
bool read_geometric(reader *self, const json_t *object, failure *why);

bool is_node_link(const json_t *value);
bool read_node_link(reader *self, const json_t *object, failure *why);

bool read_native(reader *self, const json_t *object, failure *why);
