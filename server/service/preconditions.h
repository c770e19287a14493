/* Entity tags, and the If-Match and If-None-Match that test them (RFC 9110, 8.8.3 and 13.1). */
#pragma once

#include "core/base/common.h"
#include "core/base/failure.h"

/* A strong tag, with its quotes. It is empty for a resource that does not exist. */
typedef struct {
    char text[19];
} etag;

etag etag_of(uint64_t bits);

/* For a resource that exists but has no tag: only "*" matches it. */
#define UNTAGGED ((etag){"-"})

/* The values of the two headers. NULL is absent. */
typedef struct {
    const char *if_match, *if_none_match;
} preconditions;

/* Fails with 412 if either does not hold, and with 400 if either is malformed. A read passes
 * `not_modified`, which is set in place of the failure of If-None-Match; a write passes NULL. */
bool preconditions_check(const preconditions *self, etag current, bool *not_modified, failure *why);
