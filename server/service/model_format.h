/* A model's stored form, which every later release must go on reading:
 *
 *   the digest of all that follows, as 16 hexadecimal digits
 *   {"format": 1, "kernel", "classes", "group_start", "weights", "offsets"}, and a NUL
 *   each support graph, as its size in a varint and then its packed form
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

/* Relabels the support graphs. The caller frees both results, also after a failure. */
bool read_model(span body, model *trained, names *classes, work_context *context, failure *why);

void write_classes(json_writer *out, const names *classes);
