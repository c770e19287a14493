/* XML through Expat, for the formats whose root holds <graph> elements. Nothing outside the body is
 * ever read, and a document that declares entities is refused. */
#pragma once

#include "server/import/records.h"

/* A tree is an array of these in document order, so an element's descendants follow it. */
typedef struct {
    const char *name; /* without its namespace prefix */
    const char
        *attributes;  /* name, value, name, value..., each with its NUL, up to an empty name */
    const char *text; /* up to its first child */
    uint32_t descendants;
    uint64_t line;
} xml_element;

/* Starts as {.claim = {context}}. */
typedef struct {
    buffer elements, texts;
    growing_claim claim;
} xml_tree;

static inline const xml_element *xml_root(const xml_tree *tree) {
    return BUFFER_ITEMS(&tree->elements, xml_element);
}

void xml_tree_free(xml_tree *tree);

/* The element that follows this one and all that it holds. */
static inline const xml_element *xml_after(const xml_element *element) {
    return element + 1 + element->descendants;
}

#define EACH_CHILD(child, parent)                                                                  \
    for (const xml_element *(child) = (parent) + 1; (child) < xml_after(parent);                   \
         (child) = xml_after(child))

static inline bool xml_is(const xml_element *element, const char *name) {
    return !strcmp(element->name, name);
}

/* Both give NULL when there is none. */
const char *xml_attribute(const xml_element *element, const char *name);
const xml_element *xml_child(const xml_element *parent, const char *name);

/* Whether a body that starts with `head` is XML with this root. */
bool xml_has_root(span head, const char *name);

/* A whole document. An upload_format's state starts with one. */
typedef struct {
    xml_tree frame; /* all but the graphs */
    buffer graphs;  /* record */
    size_t given_out;
    char encoding[32];
} xml_document;

/* These three serve as an upload_format's own. Opening checks that all the body is well-formed. */
bool xml_open(record_scanner *scanner, failure *why);
bool xml_cut(record_scanner *scanner, record *next, failure *why);
void xml_close(void *document);

/* Parses one of the document's graphs. Free the tree whether this succeeds or not. */
bool xml_parse_graph(const xml_document *document, span text, xml_tree *tree, failure *why);
