#include "server/import/import.h"

#include <errno.h>
#include <unistr.h>

#include "server/import/formats.h"
#include "server/import/json_body.h"
#include "server/import/tudataset.h"
#include "server/json/parse.h"

/* One graph may well lack an attribute, but a name that no graph has is a mistake. */
static bool check_names_were_found(const collector *self, const char *option,
                                   const label_choice *choice, warning_kind found,
                                   warning_kind unused, failure *why) {
    const warning_set *said = &self->warnings;
    if (!said->counts[found] && !said->counts[unused]) return true;
    for (uint32_t i = 0; i < choice->attributes.count; i++) {
        const char *name = names_text(&choice->attributes, i);
        if (names_find(&said->subjects[found], name) == NAMES_ABSENT)
            return failure_no_label(why, option, name, &said->subjects[unused]);
    }
    return true;
}

/* Windows PowerShell saves text as UTF-16. It is converted a piece at a time, into another spool.
 */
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
    collector self = {.options = options, .context = context, .result = result};
    reader choices;
    bool ok = reader_init(&choices, options, context, why) && read_body(&self, body, why) &&
              warnings_write(&self.warnings, &result->warnings, why) &&
              check_names_were_found(&self, "node_label", &choices.node_label,
                                     WARNING_NODE_LABEL_FOUND, WARNING_NODE_CANDIDATES, why) &&
              check_names_were_found(&self, "edge_label", &choices.edge_label,
                                     WARNING_EDGE_LABEL_FOUND, WARNING_EDGE_ATTRIBUTES, why);
    reader_free(&choices);
    warnings_free(&self.warnings);
    return ok;
}

const graph *import_graph(const json_t *value, const import_options *options, work_context *context,
                          failure *why) {
    reader self;
    const graph *built =
        reader_init(&self, options, context, why) ? read_any_format(&self, value, why) : NULL;
    reader_free(&self);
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
