#include "server/import/import.h"

#include <errno.h>
#include <unistr.h>

#include "server/import/formats.h"
#include "server/import/json_body.h"
#include "server/import/tudataset.h"
#include "server/json/parse.h"

/* Windows PowerShell saves text as UTF-16. It goes into another spool, a piece at a time. */
static bool convert_utf16(collector *self, const spool *body, spool *utf8, failure *why) {
    const uint16_t *at = (const void *)body->bytes.data, *end = at + body->bytes.size / 2;
    for (size_t count; at < end; at += count) {
        count = MIN((size_t)(end - at), MEBIBYTE / 4);
        count += at + count < end && (at[count - 1] & 0xfc00) == 0xd800; /* surrogate */
        size_t size;
        char *text = (char *)u16_to_u8(at, count, NULL, &size);
        if (!text && errno == ENOMEM) return failure_no_memory(why);
        if (!text)
            return failure_set(
                why, FAILURE_MALFORMED, "invalid_json",
                "The body starts as UTF-16, but does not go on so. Save it as UTF-8.");
        bool ok =
            spool_append(utf8, (span){text, size}, why) && context_continue(self->context, why);
        free(text);
        if (!ok) return false;
        spool_forget(body, (span){(const char *)at, 2 * count});
    }
    return spool_seal(utf8, why);
}

static bool read_body(collector *self, const spool *body, failure *why) {
    span bytes = body->bytes;
    if (span_starts_with(bytes, "PK\3\4") || span_starts_with(bytes, "PK\5\6"))
        return read_tudataset(self, body, why);
    if (!span_starts_with(bytes, "\xff\xfe")) return read_json_body(self, body, why);
    spool utf8 = {.directory = body->directory};
    bool ok = convert_utf16(self, body, &utf8, why) && read_json_body(self, &utf8, why);
    spool_free(&utf8);
    return ok;
}

bool import_upload(const spool *body, const import_options *options, import_result *result,
                   work_context *context, failure *why) {
    reader whole; /* reads nothing itself, but gathers the warnings of those that do */
    collector self = {options, context, result, &whole.warnings};
    bool ok = reader_init(&whole, options, context, why) && read_body(&self, body, why) &&
              import_reader_finish(&whole, &result->warnings, why);
    reader_free(&whole);
    return ok;
}

import_reader *import_reader_new(const import_options *options, work_context *context,
                                 failure *why) {
    reader *self = malloc(sizeof *self);
    if (self ? reader_init(self, options, context, why) : failure_no_memory(why)) return self;
    import_reader_free(self);
    return NULL;
}

const graph *import_reader_read(import_reader *self, const json_t *value, failure *why) {
    return read_any_format(self, value, why);
}

bool import_reader_finish(import_reader *self, json_writer *warnings, failure *why) {
    if (warnings_failed(&self->warnings)) return failure_no_memory(why);
    return choice_check_found(&self->node_label, &self->warnings, why) &&
           choice_check_found(&self->edge_label, &self->warnings, why) &&
           choice_check_found(&self->node_attributes, &self->warnings, why) &&
           choice_check_found(&self->edge_weight, &self->warnings, why) &&
           warnings_write(&self->warnings, warnings, why);
}

void import_reader_free(import_reader *self) {
    if (self) reader_free(self);
    free(self);
}

const graph *import_graph(const json_t *value, const import_options *options, work_context *context,
                          failure *why) {
    import_reader *self = import_reader_new(options, context, why);
    const graph *built = self ? import_reader_read(self, value, why) : NULL;
    import_reader_free(self);
    return built;
}

void import_result_free(import_result *result) {
    for (size_t i = 0; i < BUFFER_COUNT(&result->graphs, const graph *); i++)
        graph_release(BUFFER_ITEMS(&result->graphs, const graph *)[i]);
    buffer_free(&result->graphs);
    buffer_free(&result->failures);
    buffer_free(&result->warnings.text);
    *result = (import_result){0};
}
