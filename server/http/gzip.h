#pragma once

#include "core/base/context.h"
#include "core/base/spool.h"

bool gzip_recognize(span bytes);

/* Appends what every member of the sealed `packed` holds to `plain`. More than `limit` bytes are a
 * FAILURE_LIMIT, which is found out before much has been written. */
bool gzip_inflate(const spool *packed, spool *plain, uint64_t limit, work_context *context,
                  failure *why);
