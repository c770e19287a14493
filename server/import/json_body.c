/* A body of JSON: one graph, a list of them, or JSON Lines. It is cut without being parsed, by
 * following brackets and quotes. Whether each text is valid is left to the parser. */
#include <ctype.h>
#include <stdio.h>

#include "server/import/bare_graph.h"
#include "server/import/json_graph.h"
#include "server/import/lines.h"

typedef struct {
    size_t broken_before; /* how far the scan of a broken value has looked ahead */
    record list;          /* the one that is open, with the index of its next element */
    bool found_any;       /* anything but blanks */
} json_state;

static json_state *state_of(const record_scanner *self) { return self->state; }

static bool is_blank(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
static bool opens(char c) { return c == '{' || c == '['; }

static const char *skip_blanks(const char *at, const char *end) {
    while (at < end && is_blank(*at)) at++;
    return at;
}

static const char *trim_blanks(const char *start, const char *end) {
    while (end > start && is_blank(end[-1])) end--;
    return end;
}

static const char *line_end(const char *at, const char *end) {
    const char *newline = memchr(at, '\n', end - at);
    return newline ? newline : end;
}

static uint64_t count_newlines(const char *at, const char *end) {
    uint64_t count = 0;
    for (; (at = line_end(at, end)) < end; at++) count++;
    return count;
}

/* From after the opening quote to the closing one, or to the newline or end that comes first. */
static const char *string_end(const char *at, const char *end) {
    for (; at < end && *at != '"' && *at != '\n'; at++)
        if (*at == '\\' && at + 1 < end && at[1] != '\n') at++;
    return at;
}

/* A scan over one list or object, which counts brackets outside strings. */
typedef struct {
    const char *start, *at, *end;
    size_t depth;
    bool find_graphs;      /* stop inside the "[" of a member named "graphs" */
    const char *lines_end; /* before here, any line that starts with "{" starts another value */
} walk;

typedef enum { WALK_PAUSED, WALK_CLOSED, WALK_BROKEN, WALK_AT_GRAPHS } walk_outcome;

static bool enter_graphs(walk *self, const char *after_key) {
    const char *colon = skip_blanks(after_key, self->end);
    if (colon == self->end || *colon != ':') return false;
    const char *bracket = skip_blanks(colon + 1, self->end);
    if (bracket == self->end || *bracket != '[') return false;
    self->at = bracket + 1;
    return true;
}

/* Whether a "{" that starts a line begins the next graph, so that the one before was cut short.
 * Inside valid JSON it can only follow "[", "," or ":". */
static bool starts_another(const walk *self, const char *brace) {
    return brace < self->lines_end || !strchr("[,:", trim_blanks(self->start, brace)[-1]);
}

static walk_outcome walk_until(walk *self, const char *pause) {
    const char *at = self->at, *end = self->end;
    size_t depth = self->depth;
    walk_outcome outcome = WALK_PAUSED;
    while (at < pause && outcome == WALK_PAUSED) {
        char c = *at++;
        if (c == '"') {
            const char *text = at;
            at = string_end(at, end);
            if (at == end || *at++ == '\n')
                outcome = WALK_BROKEN;
            else if (depth == 1 && self->find_graphs &&
                     span_starts_with(span_between(text, at), "graphs\"") && enter_graphs(self, at))
                return WALK_AT_GRAPHS;
        } else if (opens(c)) {
            depth++;
        } else if (c == '}' || c == ']') {
            if (--depth == 0) outcome = WALK_CLOSED;
        } else if (c == '\n' && at < end && *at == '{' && starts_another(self, at)) {
            outcome = WALK_BROKEN;
        }
    }
    self->at = at;
    self->depth = depth;
    return outcome == WALK_PAUSED && at == end ? WALK_BROKEN : outcome;
}

static const char *value_end(const char *at, const char *end) {
    if (at < end && opens(*at)) {
        walk inside = {.start = at, .at = at, .end = end, .lines_end = at};
        walk_until(&inside, end);
        return inside.at;
    }
    if (at < end && *at == '"') at = string_end(at + 1, end);
    while (at < end && !is_blank(*at) && !strchr(",:]}", *at)) at++;
    return at;
}

/* The value under `step`, a key or a position, in the object or list at `at`. NULL if none. */
static const char *find_child(const char *at, const char *end, const char *step) {
    if (at == end || !opens(*at)) return NULL;
    bool is_object = *at == '{';
    uint64_t wanted = strtoull(step, NULL, 10);
    for (uint64_t index = 0; index == 0 || (at < end && *at == ','); index++) {
        at = skip_blanks(at + 1, end);
        bool found = index == wanted;
        if (is_object) {
            const char *key = at;
            at = value_end(at, end);
            found = (size_t)(at - key) == strlen(step) + 2 && !memcmp(key + 1, step, strlen(step));
            at = skip_blanks(at, end);
            if (at < end) at = skip_blanks(at + 1, end);
        }
        if (found) return at;
        at = skip_blanks(value_end(at, end), end);
    }
    return NULL;
}

/* The line of `text` that a JSON pointer leads to, or as far as it does lead. */
static uint64_t line_of_pointer(span text, const char *pointer) {
    char steps[sizeof((failure *)0)->pointer], *rest = steps;
    snprintf(steps, sizeof steps, "%s", pointer);
    const char *at = text.data;
    strsep(&rest, "/");
    for (const char *child; rest; at = child)
        if (!(child = find_child(at, text.data + text.size, strsep(&rest, "/")))) break;
    return 1 + count_newlines(text.data, at);
}

static void record_locate(const record *self, failure *why) {
    const char *start = self->text.data;
    uint64_t within = (why->line ? why->line : line_of_pointer(self->text, why->pointer)) - 1;
    why->line = self->line + within;
    if (self->kind == RECORD_ENVELOPE) {
        uint64_t in_head = count_newlines(start, start + self->text.size);
        if (within > in_head) why->line = self->tail_line + within - in_head - 1;
        return;
    }
    if (self->place != PLACE_TOP) failure_prepend_index(why, self->index);
    if (self->place == PLACE_ENVELOPE) failure_prepend_key(why, "graphs");
}

static const char *position(const record_scanner *self) {
    return self->body->bytes.data + self->offset;
}

static const char *body_end(const record_scanner *self) {
    return self->body->bytes.data + self->body->bytes.size;
}

static void advance(record_scanner *self, const char *to) {
    while (position(self) < to) {
        span part = {position(self), MIN((size_t)(to - position(self)), MEBIBYTE)};
        self->newlines += count_newlines(part.data, part.data + part.size);
        self->offset += part.size;
        if (part.size == MEBIBYTE) spool_forget(self->body, part);
    }
}

/* Files that were joined have a byte order mark before each part. */
static const char *advance_past_blanks(record_scanner *self) {
    const char *at = position(self), *end = body_end(self);
    while (at = skip_blanks(at, end), span_starts_with(span_between(at, end), BYTE_ORDER_MARK))
        at += 3;
    advance(self, at);
    return at;
}

static walk walk_from(const record_scanner *self, const char *start, size_t depth) {
    return (walk){.start = start,
                  .at = start,
                  .end = body_end(self),
                  .depth = depth,
                  .lines_end = self->body->bytes.data + state_of(self)->broken_before};
}

/* Gives WALK_PAUSED if the work is cancelled, or if the value is too large and that ends the
 * upload, so that there is no need to find its end. */
static walk_outcome walk_value(record_scanner *self, walk *inside) {
    for (;;) {
        span part = {inside->at, MIN((size_t)(inside->end - inside->at), MEBIBYTE)};
        walk_outcome outcome = walk_until(inside, part.data + part.size);
        if (outcome != WALK_PAUSED) return outcome;
        spool_forget(self->body, part);
        bool too_large =
            (uint64_t)(inside->at - inside->start) > self->owner->options->max_graph_bytes;
        if ((too_large && !self->owner->options->skip_errors) ||
            !context_continue(self->owner->context, &(failure){0}))
            return WALK_PAUSED;
    }
}

/* The next line that looks like a line of JSON Lines, rather than an element of some list. */
static const char *next_line_of_its_own(const char *at, const char *end) {
    while ((at = memmem(at, end - at, "\n{", 2))) {
        const char *start = at + 1;
        at = line_end(start, end);
        const char *last = trim_blanks(start, at) - 1, *after = skip_blanks(at, end);
        bool in_list = (*last == ',' && last[-1] == '}') ||
                       (after < end && (*after == ',' || *after == ']' || *after == '}'));
        if (!in_list && last > start) return start;
    }
    return end;
}

/* Cytoscape's flat list of elements is one graph. Any other is a list of graphs, unless it is a
 * stray line such as "[warning] ...". */
static bool is_list_of_graphs(const record_scanner *self, const char *bracket) {
    const char *end = self->offset < state_of(self)->broken_before ? bracket + 1 : body_end(self);
    const char *first = skip_blanks(bracket + 1, end);
    if (first == end || *first != '{')
        return !state_of(self)->found_any || (first < end && (*first == '[' || *first == ']'));
    end = first + MIN((uint64_t)(end - first), self->owner->options->max_graph_bytes);
    return !find_child(first, end, "data") || find_child(first, end, "elements") ||
           find_child(first, end, "nodes");
}

static void give(record_scanner *self, record *next, const char *text_end, const char *resume) {
    next->text = span_between(position(self), trim_blanks(position(self) + 1, text_end));
    next->line = self->newlines + 1;
    advance(self, resume);
}

static void open_list(record_scanner *self, int place, const char *inside) {
    state_of(self)->list = (record){
        .place = place, .text = span_between(position(self), inside), .line = self->newlines + 1};
    advance(self, inside);
}

/* Gives nothing if the value turns out to hold a list of graphs. */
static void scan_top(record_scanner *self, record *next) {
    enum { ENOUGH_TO_QUOTE = 200 };
    const char *start = position(self), *end = body_end(self), *after = start;
    if (*start == '[' && is_list_of_graphs(self, start)) {
        open_list(self, PLACE_LIST, start + 1);
        return;
    }
    if (opens(*start)) {
        walk inside = walk_from(self, start, 0);
        inside.find_graphs = *start == '{';
        walk_outcome outcome = walk_value(self, &inside);
        if (outcome == WALK_AT_GRAPHS) {
            open_list(self, PLACE_ENVELOPE, inside.at);
            return;
        }
        if (outcome != WALK_CLOSED) {
            const char *resume =
                next_line_of_its_own(start, self->owner->options->skip_errors ? end : inside.at);
            state_of(self)->broken_before =
                MAX(state_of(self)->broken_before, self->offset + (inside.at - start));
            give(self, next, MIN(resume, inside.at), resume);
            if (!self->owner->options->skip_errors) self->offset = self->body->bytes.size;
            return;
        }
        for (after = inside.at; after < end && *after != '\n' && is_blank(*after);) after++;
        if (after == end || *after == '\n' || opens(*after) || *after == BYTE_ORDER_MARK[0]) {
            give(self, next, inside.at, after);
            return;
        }
    }
    /* Text that is not JSON becomes one bad record, which runs to the end of its line. */
    const char *resume = line_end(after, end);
    give(self, next, after + MIN(resume - after, ENOUGH_TO_QUOTE), resume);
}

static bool broken_list(const record_scanner *self, const char *expected, failure *why) {
    bool at_end = position(self) == body_end(self);
    failure_record(why, FAILURE_MALFORMED, "invalid_json",
                   "This is not valid JSON: %s expected in the list of graphs. %s", expected,
                   at_end ? "It ends too early. Check that nothing was cut off."
                          : "Look for a comma that is missing, or one too many.");
    why->line = self->newlines + 1;
    return false;
}

/* Parses a value whose brackets do not close, only to get the parser's message for it. */
static bool broken_value(record_scanner *self, const record *broken, failure *why) {
    tree_arena arena = {.claim = {self->owner->context}};
    span text = {broken->text.data, MIN(broken->text.size, self->owner->options->max_graph_bytes)};
    bool parsed = parse_json_in(&arena, text, why);
    tree_arena_free(&arena);
    if (parsed) return broken_list(self, "a graph", why);
    record_locate(broken, why);
    return false;
}

static bool close_list(record_scanner *self, record *next, failure *why) {
    const char *bracket = position(self);
    record list = state_of(self)->list;
    state_of(self)->list = (record){0};
    if (list.place == PLACE_LIST) {
        advance(self, bracket + 1);
        return true;
    }
    walk rest = walk_from(self, bracket, 2);
    if (walk_value(self, &rest) == WALK_BROKEN && rest.at < rest.end)
        return broken_list(self, "'}' after ']'", why);
    *next = (record){.kind = RECORD_ENVELOPE,
                     .text = list.text,
                     .line = list.line,
                     .tail = span_between(bracket, rest.at),
                     .tail_line = self->newlines + 1};
    advance(self, rest.at);
    return true;
}

/* Gives nothing if a bare list ends here. */
static bool scan_element(record_scanner *self, record *next, failure *why) {
    const char *at = position(self), *end = body_end(self);
    if (at < end && *at == ']') return close_list(self, next, why);
    if (state_of(self)->list.index) {
        if (at == end || *at != ',') return broken_list(self, "',' or ']'", why);
        advance(self, at + 1);
        at = advance_past_blanks(self);
    }
    if (at == end || strchr(",:]}", *at)) return broken_list(self, "a graph", why);

    *next = (record){.place = state_of(self)->list.place, .index = state_of(self)->list.index++};
    walk inside = walk_from(self, at, 0);
    walk_outcome outcome = opens(*at) ? walk_value(self, &inside) : WALK_CLOSED;
    const char *after = opens(*at) ? inside.at : value_end(at, end);
    give(self, next, after, after);
    return outcome != WALK_BROKEN || broken_value(self, next, why);
}

static bool cut_json(record_scanner *self, record *next, failure *why) {
    for (*next = (record){0}; !next->text.size;) {
        const char *at = advance_past_blanks(self);
        if (state_of(self)->list.place != PLACE_TOP) {
            if (!scan_element(self, next, why)) return false;
        } else if (at < body_end(self)) {
            scan_top(self, next);
            state_of(self)->found_any = true;
        } else {
            return state_of(self)->found_any ||
                   failure_set(why, FAILURE_MALFORMED, "empty_body",
                               "The body is empty. Send a graph, or a file of graphs or "
                               "molecules; with curl, use --data-binary @FILE.");
        }
    }
    return true;
}

static bool read_envelope(reader *self, const record *source, failure *why) {
    size_t size = source->text.size + 1 + source->tail.size;
    if (!context_reserve(self->context, size, why)) return false;
    buffer joined = {0};
    buffer_append(&joined, source->text.data, source->text.size);
    buffer_append_text(&joined, "\n");
    buffer_append(&joined, source->tail.data, source->tail.size);
    const json_t *envelope =
        joined.failed ? NULL : parse_json_in(&self->arena, buffer_span(&joined), why);
    bool ok = envelope && reader_take_envelope(self, envelope, "graphs", why);
    if (joined.failed) failure_no_memory(why);
    if (envelope && !ok) why->line = line_of_pointer(buffer_span(&joined), why->pointer);
    buffer_free(&joined);
    context_unreserve(self->context, size);
    return ok;
}

static bool read_json(reader *self, const void *state, record *source, failure *why) {
    (void)state;
    if (source->kind == RECORD_ENVELOPE) return read_envelope(self, source, why);
    if (read_bare_graph(self, source->text)) return true;
    const json_t *tree = parse_json_in(&self->arena, source->text, why);
    source->has_id_key = read_member(tree, "id");
    self->wrapped = source->place == PLACE_ENVELOPE;
    return tree && read_json_graph(self, tree, why);
}

/* A bracket also starts a SMILES, such as [Na+] or [2H]O. A later line of JSON Lines counts too,
 * since on_error=skip can pass over what stands before it. */
static bool recognize_json(span head, const import_options *options) {
    (void)options;
    span text = span_trim(head);
    if (span_starts_with(text, "{")) return true;
    size_t at = 1;
    while (at < text.size && isdigit((unsigned char)text.data[at])) at++;
    bool is_atom =
        at < text.size && (isalpha((unsigned char)text.data[at]) || text.data[at] == '*');
    return (span_starts_with(text, "[") && !is_atom) || span_contains(text, "\n{\"") ||
           span_starts_with(text, "```") || span_starts_with(text, "//");
}

const upload_format FORMAT_JSON = {
    .name = "json",
    .recognize = recognize_json,
    .state_size = sizeof(json_state),
    .cut = cut_json,
    .read = read_json,
    .locate = record_locate,
};
