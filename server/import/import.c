#include "server/import/import.h"

#include <errno.h>
#include <iconv.h>

#include "server/import/fields.h"
#include "server/import/formats.h"
#include "server/import/json_graph.h"
#include "server/import/pipeline.h"

/* Windows PowerShell and Excel save text as UTF-16. It goes into another spool, a piece at a time.
 */
static bool convert_utf16(collector *self, const spool *body, spool *utf8, failure *why) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) return failure_no_memory(why);
    char *at = (char *)body->bytes.data, piece[32 << 10];
    bool ok = true;
    for (size_t left = body->bytes.size; ok && left;) {
        char *start = at, *end = piece;
        size_t room = sizeof piece;
        ok = (iconv(converter, &at, &left, &end, &room) != SIZE_MAX || errno == E2BIG ||
              failure_set(why, FAILURE_MALFORMED, "invalid_text",
                          "The body starts as UTF-16, but does not go on so. Save it as UTF-8.")) &&
             spool_append(utf8, (span){piece, end - piece}, why) &&
             context_continue(self->context, why);
        spool_forget(body, (span){start, at - start});
    }
    iconv_close(converter);
    return ok && spool_seal(utf8, why);
}

static bool read_format(collector *self, const spool *body, bool was_utf16, failure *why) {
    const upload_format *format = format_choose(body, self->options, why);
    if (!format || !(format->read_whole ? format->read_whole(self, body, why)
                                        : read_records(self, format, body, was_utf16, why)))
        return false;
    /* JSON alone has a way to say that no graphs are meant: an empty list. */
    if (self->result->graphs.size) return fields_check_found(self->options, self->warnings, why);
    return self->result->skipped || !strcmp(format->name, "json") ||
           failure_set(why, FAILURE_MALFORMED, "empty_body",
                       "The body was read as %s, and holds no graph. With curl, use --data-binary "
                       "@FILE, since -d drops line breaks.",
                       format->name);
}

static bool read_body(collector *self, const spool *body, failure *why) {
    if (!span_starts_with(body->bytes, "\xff\xfe") && !span_starts_with(body->bytes, "\xfe\xff"))
        return read_format(self, body, false, why);
    spool utf8 = {.directory = body->directory};
    bool ok = convert_utf16(self, body, &utf8, why) && read_format(self, &utf8, true, why);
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
    return reader_finish(self, read_json_graph(self, value, why), why);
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

void import_result_free(import_result *result) {
    for (size_t i = 0; i < BUFFER_COUNT(&result->graphs, const graph *); i++)
        graph_release(BUFFER_ITEMS(&result->graphs, const graph *)[i]);
    buffer_free(&result->graphs);
    buffer_free(&result->failures);
    buffer_free(&result->warnings.text);
    *result = (import_result){0};
}
