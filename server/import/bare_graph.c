#include "server/import/bare_graph.h"

enum { MOST_DIGITS = 9, LABEL_SIZE = 64 };

/* Each take_ function moves past what it takes, and past any blanks before that. */
typedef struct {
    const char *at, *end;
} scanner;

/* NUL at the end. */
static inline char peek(const scanner *self) { return self->at < self->end ? *self->at : '\0'; }

static inline void skip_blanks(scanner *self) {
    while (peek(self) == ' ') self->at++;
}

static inline bool take(scanner *self, char wanted) {
    skip_blanks(self);
    if (peek(self) != wanted) return false;
    self->at++;
    return true;
}

/* The key in its quotes, the colon and the list's opening bracket. */
static bool take_list_start(scanner *self, const char *key) {
    skip_blanks(self);
    if (!span_starts_with((span){self->at, self->end - self->at}, key)) return false;
    self->at += strlen(key);
    return take(self, ':') && take(self, '[');
}

/* Whatever makes the number longer, such as a fraction, then fails to be a comma or a bracket. */
static inline bool take_number(scanner *self, uint32_t *number) {
    skip_blanks(self);
    const char *start = self->at;
    for (*number = 0; peek(self) >= '0' && peek(self) <= '9'; self->at++)
        *number = 10 * *number + (*self->at - '0');
    size_t digits = self->at - start;
    return digits == 1 || (digits > 1 && digits <= MOST_DIGITS && *start != '0');
}

static inline bool take_label(scanner *self, char label[static LABEL_SIZE]) {
    bool is_text = take(self, '"');
    const char *start = self->at;
    while (is_text && peek(self) >= ' ' && peek(self) <= '~' && *self->at != '"' &&
           *self->at != '\\')
        self->at++;
    if (!is_text && !take_number(self, &(uint32_t){0})) return false;
    size_t size = self->at - start;
    if (size >= LABEL_SIZE) return false;
    for (size_t i = 0; i < size; i++) label[i] = start[i];
    label[size] = '\0';
    return !is_text || take(self, '"');
}

static bool take_vertices(scanner *self, reader *into) {
    char label[LABEL_SIZE];
    do {
        if (!take_label(self, label)) return false;
        builder_add_vertex(&into->builder, label, NULL);
    } while (take(self, ','));
    return take(self, ']');
}

static bool take_edges(scanner *self, reader *into) {
    if (take(self, ']')) return true;
    char label[LABEL_SIZE];
    do {
        uint32_t from, to;
        *label = '\0';
        if (!take(self, '[') || !take_number(self, &from) || !take(self, ',') ||
            !take_number(self, &to) || (take(self, ',') && !take_label(self, label)) ||
            !take(self, ']') || MAX(from, to) >= builder_vertex_count(&into->builder))
            return false;
        builder_add_edge(&into->builder, from, to, label);
    } while (take(self, ','));
    return take(self, ']');
}

bool read_bare_graph(reader *self, span text) {
    scanner rest = {text.data, text.data + text.size};
    if (reader_drops(self, &self->node_label, false) ||
        reader_drops(self, &self->edge_label, false) || !take(&rest, '{') ||
        !take_list_start(&rest, "\"nodes\""))
        return false;
    failure ignored;
    if (take_vertices(&rest, self) &&
        reader_expect_vertices(self, builder_vertex_count(&self->builder), &ignored) &&
        take(&rest, ',') && take_list_start(&rest, "\"edges\"") && take_edges(&rest, self) &&
        take(&rest, '}') && rest.at == rest.end)
        return true;
    builder_clear(&self->builder);
    return false;
}
