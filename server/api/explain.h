/* Why two graphs have the value that they have. docs/search.md describes the members. */
#pragma once

#include "core/interface/kernel.h"
#include "server/json/write.h"

/* Appends `levels`, and `edit_distance` where the kernel bounds it, to an open JSON object. The
 * kernel must accept both graphs, and have the `explain` operation. For a kernel with `bracket`,
 * `proved` may ask for the distances that the explanation proves, and the best value. */
bool write_explanation(json_writer *out, const kernel_spec *spec, const graph *a, const graph *b,
                       score_range *proved, work_context *context, failure *why);
