#pragma once

#include "server/import/collector.h"

/* Reads a body of JSON in UTF-8: one graph, a list of them, or JSON Lines. */
bool read_json_body(collector *self, const spool *body, failure *why);
