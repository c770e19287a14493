/* The formats that an upload can be in. */
#pragma once

#include "server/import/records.h"

/* The one that the options name, or else the one that the body's content shows. */
const upload_format *format_choose(const spool *body, const import_options *options, failure *why);
