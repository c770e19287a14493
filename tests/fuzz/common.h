/* The first byte of every input chooses the options, and the rest is what is read. */
#pragma once

#include <assert.h>

#include "server/import/import.h"
#include "server/json/parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

import_options options_from(uint8_t choice);

bool same_graph(const graph *a, const graph *b);

/* Uploads `body`, and checks what must hold of any outcome: that a failure is explained, that each
 * graph survives being exported and read again, and that on_error=skip changes nothing about a
 * body that is good. */
bool checked_upload(const spool *body, import_options options, import_result *result);

/* The same for an input that is files with "|" between them. They are zipped here, so that a
 * mutation reaches our code and not just a checksum. */
void check_zip(const uint8_t *data, size_t size, const char *const *paths, size_t path_count);

/* A graph as a request writes it out, without the warnings. */
const graph *read_one_graph(const json_t *value, const import_options *options,
                            work_context *context, failure *why);
