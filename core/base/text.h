/* Quoting the start of a user's text in a message. */
#pragma once

/* The size of the longest start of `text` that has at most `most` bytes and splits no character. */
int text_prefix_size(const char *text, int most);

/* The two arguments of a "%.*s". */
#define SHORTENED(text, most) text_prefix_size(text, most), (text)
