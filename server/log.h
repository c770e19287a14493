/* One JSON object a line on standard error. Thread-safe once the level is chosen. */
#pragma once

#include "core/base/failure.h"
#include "server/json/write.h"

typedef enum { LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR } log_level;

/* By name. Until then it is "info". */
bool log_choose_level(const char *name, failure *why);

void log_message(log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For a line with more fields: if log_begin is true, write them as members and call log_end. */
bool log_begin(json_writer *line, log_level level, const char *message);
void log_end(json_writer *line);
