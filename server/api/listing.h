/* A reply that lists named things. It is streamed, so its memory does not grow with their number.
 */
#pragma once

#include "server/api/request.h"

/* Appends the first item whose name comes after `name`, and puts that item's name there. If there
 * is none, `name` becomes empty. What it claims is given back once the item has been sent. */
typedef bool listing_step(http_request *request, char name[static MAX_NAME_BYTES + 1],
                          json_writer *out, failure *why);

/* Replies with {"KEY": [...]}. */
bool reply_listing(http_request *request, const char *key, listing_step *step, failure *why);
