#include "core/base/text.h"

#include <string.h>

/* In UTF-8, a byte of the form 10xxxxxx continues the character before it. */
int text_prefix_size(const char *text, int most) {
    int size = (int)strnlen(text, most);
    while (size && (text[size] & 0xc0) == 0x80) size--;
    return size;
}
