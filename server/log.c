#include "server/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

static const char *const LEVELS[] = {"debug", "info", "warning", "error"};
static log_level threshold = LOG_INFO;

bool log_choose_level(const char *name, failure *why) {
    for (threshold = 0; threshold < COUNT_OF(LEVELS); threshold++)
        if (strcmp(name, LEVELS[threshold]) == 0) return true;
    return failure_set(why, FAILURE_INVALID, "bad_setting",
                       "--log-level is debug, info, warning or error, not \"%s\".", name);
}

bool log_begin(json_writer *line, log_level level, const char *message) {
    if (level < threshold) return false;
    struct timespec now;
    struct tm calendar;
    char stamp[48];
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&now.tv_sec, &calendar));
    snprintf(stamp + length, sizeof stamp - length, ".%03ldZ", now.tv_nsec / 1000000);

    *line = (json_writer){0};
    write_begin_object(line);
    write_string_member(line, "time", stamp);
    write_string_member(line, "level", LEVELS[level]);
    write_string_member(line, "message", message);
    return true;
}

void log_end(json_writer *line) {
    write_end_object(line);
    write_end_document(line);
    if (!line->text.failed) fwrite(line->text.data, 1, line->text.size, stderr);
    buffer_free(&line->text);
}

void log_message(log_level level, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    json_writer line;
    if (log_begin(&line, level, message)) log_end(&line);
}
