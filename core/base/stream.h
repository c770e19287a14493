/* A reply that is made a piece at a time, so that its size does not set the memory that it takes.
 * An implementation puts this struct first in its own. One thread uses it at a time. */
#pragma once

#include "core/base/common.h"
#include "core/base/failure.h"

#define STREAM_UNKNOWN_SIZE UINT64_MAX

typedef struct {
    const char *name, *value;
} stream_header;

typedef struct stream stream;
struct stream {
    /* The next piece, valid until the next call. An empty one is the end. */
    bool (*next)(stream *self, span *piece, failure *why);
    void (*close)(stream *self);

    const char *content_type;
    uint64_t size;
    uint64_t least_size; /* a lower bound, by which a reply that cannot fit is refused at once */

    /* Failing part of the way is to be expected. The reply then waits until it is whole, so that
     * the client gets the error and not a broken connection. */
    bool may_fail_late;

    /* More response headers, owned by the stream. They end at a NULL name. */
    stream_header headers[4];
};
