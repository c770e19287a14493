/* Quoting the start of a user's text in a message. */
#pragma once

#include <string.h>

/* The size of the longest start of `text` that has at most `most` bytes and splits no character.
 * In UTF-8, a byte of the form 10xxxxxx continues the character before it. */
static inline int text_prefix_size(const char *text, int most) {
    int size = (int)strnlen(text, most);
    while (size && (text[size] & 0xc0) == 0x80) size--;
    return size;
}

/* The two arguments of a "%.*s". */
#define SHORTENED(text, most) text_prefix_size(text, most), (text)
