/* A corpus at a glance: its counts, sizes, labels, classes and digest. */
#pragma once

#include "server/service/service.h"

/* Appends them as members of an open object. The first call after a write reads every graph. */
bool summary_write(json_writer *out, service *owner, const corpus_view *view, work_context *context,
                   failure *why);
