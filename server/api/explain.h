/* Why two graphs have the value that they have. docs/search.md describes the members. */
#pragma once

#include "core/interface/kernel.h"
#include "server/json/write.h"

/* Appends `levels`, and `edit_distance` where the kernel bounds it, to an open JSON object. The
 * kernel must accept both graphs, and have the `explain` operation. */
bool write_explanation(json_writer *out, const kernel_spec *spec, const graph *a, const graph *b,
                       work_context *context, failure *why);
