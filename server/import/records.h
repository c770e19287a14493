/* Cuts a body into the texts of its graphs without parsing them, by following brackets and quotes.
 * Whether each text is valid is left to the parser. */
#pragma once

#include "core/base/context.h"
#include "core/base/spool.h"

typedef struct {
    enum {
        RECORD_GRAPH,
        RECORD_ENVELOPE, /* the object around a list of graphs, after those graphs */
        RECORD_TOO_LARGE,
    } kind;
    enum { PLACE_TOP, PLACE_LIST, PLACE_ENVELOPE } place;
    span text;
    uint64_t line;
    uint64_t index; /* in its list */

    /* An envelope's `text` stops after the list's "[", and this starts at its "]". They are read
     * with a newline between them. */
    span tail;
    uint64_t tail_line;
} record;

/* Starts as {.body = ..., .context = ..., .max_bytes = ..., .skip_errors = ...}. */
typedef struct {
    const spool *body;
    work_context *context;
    uint64_t max_bytes;
    bool skip_errors;

    size_t offset;        /* of the first byte not yet given out */
    uint64_t newlines;    /* before `offset` */
    size_t broken_before; /* how far the scan of a broken value has looked ahead */
    record list;          /* the one that is open, with the index of its next element */
    bool found_any;       /* anything but blanks */
} record_scanner;

/* Gives an empty text at the end. Fails where a broken list leaves no way to go on. */
bool records_next(record_scanner *self, record *next, failure *why);

/* The line of `text` that a JSON pointer leads to, or as far as it does lead. */
uint64_t line_of_pointer(span text, const char *pointer);

/* Turns a location within a record into one within the body. */
void record_locate(const record *self, failure *why);
