/* Why two graphs have the value that they have. docs/search.md describes the members. */
#pragma once

#include "core/kernels/kernel.h"

/* Appends `levels`, and `edit_distance` where the kernel bounds it, to an open JSON object. The
 * kernel must admit both graphs. */
bool write_explanation(buffer *out, const kernel_spec *spec, const graph *a, const graph *b,
                       work_context *context, failure *why);
