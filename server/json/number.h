#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMBER_TEXT_SIZE = 32 };

/* Writes the shortest text that reads back as exactly `value`, with no NUL, and returns its end. */
char *number_format(char *out, double value);

char *number_format_integer(char *out, int64_t value);

/* The same as Python writes a float, which never looks like an integer: 1.0, 100000.0, 1e+16. */
char *number_format_real(char *out, double value);

#ifdef __cplusplus
}
#endif
