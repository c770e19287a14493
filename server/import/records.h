/* What a format of uploads provides. A body is cut into records, which are the texts of single
 * graphs, on one thread. Many threads then read the records. */
#pragma once

#include "server/import/collector.h"

typedef struct {
    enum {
        RECORD_GRAPH,
        RECORD_UNQUOTED_ROW, /* a table's row, whose quotes are ordinary characters */
        RECORD_ENVELOPE,     /* the JSON object around a list of graphs, after those graphs */
    } kind;
    span text;
    uint64_t line;

    /* The rest is for JSON, where a failure also has a pointer. */
    enum { PLACE_TOP, PLACE_LIST, PLACE_ENVELOPE } place;
    uint64_t index;  /* in its list */
    bool has_id_key; /* the id is at "/id", and not nested as in other tools' formats */

    /* An envelope's `text` stops after the list's "[", and this starts at its "]". They are read
     * with a newline between them. */
    span tail;
    uint64_t tail_line;
} record;

/* A place in a body that is being cut. */
typedef struct {
    const spool *body;
    bool was_utf16;
    collector *owner;
    size_t offset;     /* of the first byte not yet given out */
    uint64_t newlines; /* before `offset` */
    void *state;       /* the format's own: `state_size` bytes, which start as zeros */
} record_scanner;

typedef struct {
    const char *name; /* for ?format= */

    /* Whether a body that starts with `head` is in this format. NULL if it has to be named. */
    bool (*recognize)(span head, const import_options *options);

    /* A format that is not a run of records reads the body with this, and has none of the rest. */
    bool (*read_whole)(collector *owner, const spool *body, failure *why);

    /* Optional. `open` reads what concerns all records, such as a header, into the state. `close`
     * follows, whether it succeeds or not. */
    size_t state_size;
    bool (*open)(record_scanner *scanner, failure *why);
    void (*close)(void *state);

    /* Gives an empty text at the end. A failure here ends the upload. */
    bool (*cut)(record_scanner *scanner, record *next, failure *why);

    /* Adds a record's parts to the reader, while `cut` goes on. A failure's line counts from the
     * record's first, and `locate`, if there is one, moves it into the body. */
    bool (*read)(reader *into, const void *state, record *source, failure *why);
    void (*locate)(const record *source, failure *why);

    /* Its ids are names that may repeat or be missing, so the upload makes them distinct. */
    bool has_loose_ids;
} upload_format;
