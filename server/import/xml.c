#include "server/import/xml.h"

#include <expat.h>
#include <stdio.h>

#include "server/import/lines.h"

/* Expat scans an unfinished tag again with each piece that it is fed, so their size is limited. */
enum { MAX_DEPTH = 100, MAX_TAG_BYTES = 16 << 20 };

typedef struct {
    XML_Parser expat;
    xml_tree *tree;
    xml_document *document; /* if the root's <graph> children are to be listed, and not parsed */
    span text;
    size_t open[MAX_DEPTH], depth; /* the elements that have begun and not ended */
    record graph;                  /* the one being passed over, if its text is set */
    bool takes_text;               /* the last element has had no child, and has not ended */
    growing_claim expat_claim;
    failure refusal;
} xml_parse;

/* Expat gives its allocator no closure. */
static _Thread_local xml_parse *parse_under_way;

static void *reallocate(void *block, size_t size) {
    xml_parse *self = parse_under_way;
    return claim_grow(&self->expat_claim, size, &self->refusal) ? realloc(block, size) : NULL;
}

static void *allocate(size_t size) { return reallocate(NULL, size); }

static bool stop(xml_parse *self) {
    XML_StopParser(self->expat, XML_FALSE);
    return false;
}

static void keep(xml_parse *self, buffer *into, const void *bytes, size_t size) {
    if (claim_grow(&self->tree->claim, 2 * size, &self->refusal)) buffer_append(into, bytes, size);
    if (into->failed) failure_no_memory(&self->refusal);
    if (self->refusal.kind) stop(self);
}

static void keep_text(xml_parse *self, const char *text) {
    keep(self, &self->tree->texts, text, strlen(text) + 1);
}

static void end_text(xml_parse *self) {
    if (self->takes_text) keep_text(self, "");
    self->takes_text = false;
}

static const char *local_name(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static const char *event_start(const xml_parse *self) {
    return self->text.data + XML_GetCurrentByteIndex(self->expat);
}

static void start_element(void *closure, const char *name, const char **attributes) {
    xml_parse *self = closure;
    if (self->depth == MAX_DEPTH)
        failure_record(&self->refusal, FAILURE_MALFORMED, "invalid_xml",
                       "The XML is nested more than %d deep. Flatten it.", MAX_DEPTH);
    if (self->refusal.kind && !stop(self)) return;
    end_text(self);
    self->open[self->depth++] = BUFFER_COUNT(&self->tree->elements, xml_element);
    if (self->graph.text.data) return;
    uint64_t line = XML_GetCurrentLineNumber(self->expat);
    if (self->document && self->depth == 2 && !strcmp(local_name(name), "graph")) {
        span tag = {event_start(self), XML_GetCurrentByteCount(self->expat)};
        self->graph = (record){.text = tag, .line = line};
        return;
    }
    keep(self, &self->tree->elements, &(xml_element){.line = line}, sizeof(xml_element));
    keep_text(self, local_name(name));
    while (*attributes) keep_text(self, *attributes++);
    keep_text(self, "");
    self->takes_text = true;
}

static void end_element(void *closure, const char *name) {
    (void)name;
    xml_parse *self = closure;
    if (self->refusal.kind) return;
    end_text(self);
    size_t index = self->open[--self->depth];
    buffer *elements = &self->tree->elements;
    if (!self->graph.text.data) {
        BUFFER_ITEMS(elements, xml_element)
        [index].descendants = BUFFER_COUNT(elements, xml_element) - index - 1;
    } else if (self->depth == 1) {
        int tag_size = XML_GetCurrentByteCount(self->expat); /* 0 for <graph/> */
        if (tag_size)
            self->graph.text = span_between(self->graph.text.data, event_start(self) + tag_size);
        keep(self, &self->document->graphs, &self->graph, sizeof(record));
        self->graph = (record){0};
    }
}

static void take_text(void *closure, const char *text, int size) {
    xml_parse *self = closure;
    if (self->takes_text) keep(self, &self->tree->texts, text, size);
}

static void take_declaration(void *closure, const char *version, const char *encoding,
                             int standalone) {
    (void)version, (void)standalone;
    xml_document *document = ((xml_parse *)closure)->document;
    if (document && encoding && !*document->encoding)
        snprintf(document->encoding, sizeof document->encoding, "%s", encoding);
}

static void refuse_entity(void *closure, const char *name, int is_parameter, const char *value,
                          int size, const char *base, const char *system_id, const char *public_id,
                          const char *notation) {
    (void)is_parameter, (void)value, (void)size, (void)base, (void)system_id, (void)public_id;
    (void)notation;
    xml_parse *self = closure;
    failure_record(&self->refusal, FAILURE_MALFORMED, "invalid_xml",
                   "The XML declares the entity \"%.*s\", and entities are not read. Write out "
                   "their text.",
                   SHORTENED(name, 60));
    stop(self);
}

static bool explain(xml_parse *self, failure *why) {
    enum XML_Error error = XML_GetErrorCode(self->expat);
    bool is_encoding = error == XML_ERROR_INVALID_TOKEN || error == XML_ERROR_UNKNOWN_ENCODING ||
                       error == XML_ERROR_INCORRECT_ENCODING;
    if (self->refusal.kind)
        *why = self->refusal;
    else if (error == XML_ERROR_NO_MEMORY)
        failure_no_memory(why);
    else
        failure_record(why, FAILURE_MALFORMED, "invalid_xml", "This is not well-formed XML: %s. %s",
                       XML_ErrorString(error),
                       is_encoding ? "Save it as UTF-8, with & and < escaped."
                                   : "Check that nothing was cut off.");
    why->line = XML_GetCurrentLineNumber(self->expat);
    return false;
}

static bool feed(xml_parse *self, const spool *body, failure *why) {
    XML_SetUserData(self->expat, self);
    XML_SetElementHandler(self->expat, start_element, end_element);
    XML_SetCharacterDataHandler(self->expat, take_text);
    XML_SetXmlDeclHandler(self->expat, take_declaration);
    XML_SetEntityDeclHandler(self->expat, refuse_entity);
    span rest = self->text;
    do {
        span piece = {rest.data, MIN(rest.size, MEBIBYTE)};
        rest = span_between(span_end(piece), span_end(rest));
        if (XML_Parse(self->expat, piece.data, (int)piece.size, !rest.size) != XML_STATUS_OK)
            return explain(self, why);
        if (XML_GetCurrentByteIndex(self->expat) >= 0 &&
            rest.data - event_start(self) > MAX_TAG_BYTES)
            return failure_set(why, FAILURE_MALFORMED, "invalid_xml",
                               "A tag or a comment runs past %d bytes.", MAX_TAG_BYTES);
        if (body) spool_forget(body, piece);
        if (!context_continue(self->tree->claim.context, why)) return false;
    } while (rest.size);
    return true;
}

static const char *after_text(const char *text) { return text + strlen(text) + 1; }

/* The texts have stopped moving, and lie in the order of the elements. */
static void point_at_texts(xml_tree *tree) {
    const char *at = tree->texts.data;
    for (size_t i = 0; i < BUFFER_COUNT(&tree->elements, xml_element); i++) {
        xml_element *element = &BUFFER_ITEMS(&tree->elements, xml_element)[i];
        element->name = at;
        for (element->attributes = at = after_text(at); *at;) at = after_text(after_text(at));
        element->text = at + 1;
        at = after_text(element->text);
    }
}

/* An empty `encoding` leaves it to the text's own declaration. */
static bool run(xml_parse *self, const spool *body, const char *encoding, failure *why) {
    static const XML_Memory_Handling_Suite MEMORY = {allocate, reallocate, free};
    self->expat_claim.context = self->tree->claim.context;
    parse_under_way = self;
    self->expat = XML_ParserCreate_MM(*encoding ? encoding : NULL, &MEMORY, NULL);
    bool ok = self->expat ? feed(self, body, why) : failure_no_memory(why);
    XML_ParserFree(self->expat);
    parse_under_way = NULL;
    claim_release(&self->expat_claim);
    if (ok) point_at_texts(self->tree);
    return ok;
}

bool xml_open(record_scanner *scanner, failure *why) {
    xml_document *self = scanner->state;
    self->frame.claim.context = scanner->owner->context;
    if (scanner->was_utf16) snprintf(self->encoding, sizeof self->encoding, "UTF-8");
    /* Expat takes nothing before the declaration, not even a blank line. */
    span text = span_trim(scanner->body->bytes),
         blanks = span_between(scanner->body->bytes.data, text.data);
    for (span line; next_line(&blanks, &line);) scanner->newlines += span_end(line) < blanks.data;
    if (run(&(xml_parse){.tree = &self->frame, .document = self, .text = text}, scanner->body,
            self->encoding, why))
        return true;
    if (why->line) why->line += scanner->newlines;
    return false;
}

bool xml_cut(record_scanner *scanner, record *next, failure *why) {
    (void)why;
    xml_document *self = scanner->state;
    if (self->given_out == BUFFER_COUNT(&self->graphs, record)) return true;
    *next = BUFFER_ITEMS(&self->graphs, record)[self->given_out++];
    next->line += scanner->newlines;
    scanner->offset = span_end(next->text) - scanner->body->bytes.data;
    return true;
}

void xml_close(void *document) {
    xml_document *self = document;
    buffer_free(&self->graphs);
    xml_tree_free(&self->frame);
}

bool xml_parse_graph(const xml_document *document, span text, xml_tree *tree, failure *why) {
    return run(&(xml_parse){.tree = tree, .text = text}, NULL, document->encoding, why);
}

void xml_tree_free(xml_tree *tree) {
    buffer_free(&tree->elements);
    buffer_free(&tree->texts);
    claim_release(&tree->claim);
}

const char *xml_attribute(const xml_element *element, const char *name) {
    for (const char *at = element->attributes; *at; at = after_text(after_text(at)))
        if (!strcmp(at, name)) return after_text(at);
    return NULL;
}

const xml_element *xml_child(const xml_element *parent, const char *name) {
    EACH_CHILD(child, parent) if (xml_is(child, name)) return child;
    return NULL;
}

/* The root's is the first tag that is no comment, declaration or processing instruction. */
bool xml_has_root(span head, const char *name) {
    head = span_trim(head);
    const char *end = span_end(head), *at = span_starts_with(head, "<") ? head.data : NULL;
    while (at) {
        span rest = span_between(at + 1, end);
        if (span_starts_with(rest, "!--")) {
            if (!(at = memmem(rest.data, rest.size, "-->", 3))) return false;
        } else if (!span_starts_with(rest, "!") && !span_starts_with(rest, "?")) {
            span tag = next_word(&rest, " \t\r\n/>");
            const char *colon = memchr(tag.data, ':', tag.size);
            return span_equals_ignoring_case(colon ? span_between(colon + 1, span_end(tag)) : tag,
                                             name);
        }
        at = memchr(at + 1, '<', end - at - 1);
    }
    return false;
}
