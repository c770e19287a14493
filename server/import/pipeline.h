#pragma once

#include "server/import/records.h"

/* Reads a body in UTF-8 as a run of the format's records. */
bool read_records(collector *self, const upload_format *format, const spool *body, bool was_utf16,
                  failure *why);
