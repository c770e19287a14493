/* A shortcut for the commonest JSON, which builds no tree and takes a third of the time. */
#pragma once

#include "server/import/reader.h"

/* Reads {"nodes": [...], "edges": [...]} as read_native() would, if it has just those members in
 * that order, and labels that are whole numbers or short ASCII texts without escapes. For any other
 * text, valid or not, it returns false and leaves the reader as it was. */
bool read_bare_graph(reader *self, span text);
