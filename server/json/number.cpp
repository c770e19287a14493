// The C library has no shortest round-trip formatting, and snprintf takes five times as long.
#include "server/json/number.h"

#include <charconv>
#include <cmath>

char *number_format(char *out, double value) {
    // Left to itself it spells out some huge values, which JSON readers refuse as integers.
    if (std::fabs(value) >= 1e15)
        return std::to_chars(out, out + NUMBER_TEXT_SIZE, value, std::chars_format::scientific).ptr;
    return std::to_chars(out, out + NUMBER_TEXT_SIZE, value).ptr;
}

char *number_format_integer(char *out, int64_t value) {
    return std::to_chars(out, out + NUMBER_TEXT_SIZE, value).ptr;
}

char *number_format_real(char *out, double value) {
    double size = std::fabs(value);
    if (size >= 1e16 || (size < 1e-4 && size > 0))
        return std::to_chars(out, out + NUMBER_TEXT_SIZE, value, std::chars_format::scientific).ptr;
    char *end = std::to_chars(out, out + NUMBER_TEXT_SIZE, value, std::chars_format::fixed).ptr;
    if (value == std::floor(value)) {
        *end++ = '.';
        *end++ = '0';
    }
    return end;
}
