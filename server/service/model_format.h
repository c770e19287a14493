/* A model's stored form, which every later release must go on reading:
 *
 *   the digest of all that follows, as 16 hexadecimal digits
 *   a JSON object, and a NUL
 *   each graph, as its size in a varint and then its packed form
 *
 * In format 2 the graphs are all of the training graphs, and the object has "format", "kernels",
 * "scales", "classes", "targets", "sigmoid", "least_similarity", and the machine as "rows",
 * "weights", "run_ends" and "offsets".
 *
 * In format 1 they are the support graphs, grouped by class, and it has "format", "kernel",
 * "classes", "group_start", "weights" and "offsets". Group g starts at group_start[g], and a
 * regression has one group. If graph i of n is of class a, its weight against class b is
 * weights[(b - (b > a)) * n + i].
 *
 * Features are left out, since their layout is free to change. */
#pragma once

#include "core/base/names.h"
#include "core/learn/model.h"
#include "server/json/write.h"

enum { MODEL_DIGEST_SIZE = 16 };

/* Near enough to claim memory by. */
size_t model_stored_size(const model *trained);

/* Into an empty buffer. */
void write_model(buffer *out, const model *trained, const names *classes);

/* Relabels the graphs. The caller frees both results, also after a failure. */
bool read_model(span body, model *trained, names *classes, work_context *context, failure *why);

void write_classes(json_writer *out, const names *classes);
