#include "server/json/write.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistr.h>

#include "server/json/number.h"

static void append_byte(buffer *out, char byte) { buffer_append(out, &byte, 1); }

void append_number(buffer *out, double value) {
    char *room = buffer_reserve(out, NUMBER_TEXT_SIZE);
    if (room) out->size = number_format(room, value) - out->data;
}

void append_integer(buffer *out, int64_t value) {
    char digits[24], *end = digits + sizeof digits, *start = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0) *--start = '-';
    buffer_append(out, start, end - start);
}

void append_as_ascii(buffer *out, span json) {
    for (size_t done = 0; done < json.size;) {
        ucs4_t point;
        done += u8_mbtouc(&point, (const uint8_t *)json.data + done, json.size - done);
        uint16_t units[2];
        int count = point < 0x80 ? 0 : u16_uctomb(units, point, COUNT_OF(units));
        if (!count) append_byte(out, (char)point);
        for (int i = 0; i < count; i++) buffer_format(out, "\\u%04x", units[i]);
    }
}

static bool is_plain_ascii(uint8_t byte) {
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

static void append_escaped(buffer *out, const char *text) {
    append_byte(out, '"');
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        const uint8_t *plain = at;
        while (is_plain_ascii(*at)) at++;
        buffer_append(out, plain, at - plain);
        if (!*at) break;
        int length = u8_strmblen(at);
        if (*at == '"' || *at == '\\')
            buffer_format(out, "\\%c", *at);
        else if (*at < 0x80)
            buffer_format(out, "\\u%04x", *at);
        else if (length > 0)
            buffer_append(out, at, length);
        else
            buffer_append_text(out, "\\ufffd");
        at += MAX(length, 1);
    }
    append_byte(out, '"');
}

/* Most texts are short and need no escapes, so they are copied as they are checked. */
static void append_quoted(buffer *out, const char *text) {
    enum { SHORT_TEXT = 64 };
    char *room = buffer_reserve(out, SHORT_TEXT + 2);
    if (!room) return;
    size_t length = 0;
    for (; length < SHORT_TEXT && is_plain_ascii(text[length]); length++)
        room[1 + length] = text[length];
    if (text[length]) {
        append_escaped(out, text);
    } else {
        room[0] = room[1 + length] = '"';
        out->size += length + 2;
    }
}

/* Writes the comma if one is due, and returns the text for the value to go into. */
static inline buffer *begin_value(json_writer *out) {
    if (out->needs_comma) append_byte(&out->text, ',');
    out->needs_comma = true;
    return &out->text;
}

/* Comes where a value could, and is followed by one with no comma between. */
static void write_prefix(json_writer *out, char byte) {
    append_byte(begin_value(out), byte);
    out->needs_comma = false;
}

static void write_closing(json_writer *out, char bracket) {
    append_byte(&out->text, bracket);
    out->needs_comma = true;
}

void write_begin_object(json_writer *out) { write_prefix(out, '{'); }
void write_end_object(json_writer *out) { write_closing(out, '}'); }
void write_begin_list(json_writer *out) { write_prefix(out, '['); }
void write_end_list(json_writer *out) { write_closing(out, ']'); }
void write_line_break(json_writer *out) { write_prefix(out, '\n'); }

void write_end_document(json_writer *out) {
    append_byte(&out->text, '\n');
    out->needs_comma = false;
}

void write_key(json_writer *out, const char *key) {
    append_quoted(begin_value(out), key);
    append_byte(&out->text, ':');
    out->needs_comma = false;
}

void write_null(json_writer *out) { buffer_append_text(begin_value(out), "null"); }

void write_boolean(json_writer *out, bool value) {
    buffer_append_text(begin_value(out), value ? "true" : "false");
}

void write_string(json_writer *out, const char *text) {
    if (text)
        append_quoted(begin_value(out), text);
    else
        write_null(out);
}

void write_format(json_writer *out, const char *format, ...) {
    va_list measuring, writing;
    va_start(measuring, format);
    va_copy(writing, measuring);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measuring) + 1;
    char *text = malloc(size);
    if (text) {
        vsnprintf(text, size, format, writing);
        write_string(out, text);
    } else {
        out->text.failed = true;
    }
    free(text);
    va_end(writing);
    va_end(measuring);
}

void write_integer(json_writer *out, int64_t value) { append_integer(begin_value(out), value); }

void write_number(json_writer *out, double value) {
    if (isfinite(value))
        append_number(begin_value(out), value);
    else
        write_null(out);
}

void write_numbers(json_writer *out, const double *values, size_t count) {
    write_begin_list(out);
    for (size_t i = 0; i < count; i++) write_number(out, values[i]);
    write_end_list(out);
}

void write_serialized(json_writer *out, span json) {
    if (json.size) buffer_append(begin_value(out), json.data, json.size);
}

void write_json(json_writer *out, const json_t *value) {
    const char *key;
    size_t index;
    json_t *member;
    if (!value) {
        out->text.failed = true;
    } else if (json_is_object(value)) {
        write_begin_object(out);
        json_object_foreach((json_t *)value, key, member) {
            write_key(out, key);
            write_json(out, member);
        }
        write_end_object(out);
    } else if (json_is_array(value)) {
        write_begin_list(out);
        json_array_foreach(value, index, member) write_json(out, member);
        write_end_list(out);
    } else if (json_is_string(value)) {
        write_string(out, json_string_value(value));
    } else if (json_is_integer(value)) {
        write_integer(out, json_integer_value(value));
    } else if (json_is_real(value)) {
        write_number(out, json_real_value(value));
    } else if (json_is_boolean(value)) {
        write_boolean(out, json_is_true(value));
    } else {
        write_null(out);
    }
}

void write_string_member(json_writer *out, const char *key, const char *text) {
    write_key(out, key);
    write_string(out, text);
}

void write_number_member(json_writer *out, const char *key, double value) {
    write_key(out, key);
    write_number(out, value);
}

void write_integer_member(json_writer *out, const char *key, int64_t value) {
    write_key(out, key);
    write_integer(out, value);
}

void write_boolean_member(json_writer *out, const char *key, bool value) {
    write_key(out, key);
    write_boolean(out, value);
}

void write_begin_object_member(json_writer *out, const char *key) {
    write_key(out, key);
    write_begin_object(out);
}

void write_begin_list_member(json_writer *out, const char *key) {
    write_key(out, key);
    write_begin_list(out);
}
