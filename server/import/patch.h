/* Changes a graph's class and meta by a JSON merge patch (RFC 7396), and leaves the rest alone. */
#pragma once

#include "core/corpus/segment.h"
#include "server/import/import.h"

/* Checks the members "class" and "meta" of `patch`. Any others are no part of it. */
bool patch_check(const json_t *patch, failure *why);

/* Replaces the graph that each change holds by a patched copy, unless that would be the same. After
 * a failure some have been replaced. Runs in parallel, and the copies stay claimed in `context`. No
 * graph may grow past `most_bytes`. */
bool patch_graphs(const json_t *patch, graph_change *changes, size_t count, size_t most_bytes,
                  work_context *context, failure *why);
