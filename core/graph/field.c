/* Lists and objects are stored as JSON that the server wrote, so they are trusted to be well
 * formed, to have no spaces between tokens, and to use no escapes but \", \\ and \u00XX. */
#include "core/graph/field.h"

#include <math.h>

bool text_as_number(const char *text, double *number) {
    if (!*text || text[strspn(text, "0123456789+-.eE")]) return false;
    char *end;
    *number = strtod(text, &end);
    return !*end && isfinite(*number);
}

const char *const FIELD_NAMES[FIELD_META] = {"id", "class", "vertices", "edges"};

bool field_named(const char *name, graph_field *self) {
    for (size_t kind = 0; kind < FIELD_META; kind++) {
        *self = (graph_field){kind};
        if (!strcmp(name, FIELD_NAMES[kind])) return true;
    }
    if (strncmp(name, "meta.", strlen("meta.")) != 0) return false;
    *self = (graph_field){FIELD_META, name + strlen("meta.")};
    size_t steps = 1;
    for (const char *at = self->path; *at; at++) steps += *at == '.';
    return steps <= MOST_PATH_STEPS;
}

/* ---- Reading stored JSON ---- */

uint8_t value_next_byte(const field_value *self, span *rest) {
    const char *at = rest->data;
    size_t length = !self->escaped || *at != '\\' ? 1 : at[1] == 'u' ? 6 : 2;
    *rest = (span){at + length, rest->size - length};
    return length == 6 ? strtol((char[]){at[4], at[5], '\0'}, NULL, 16) : at[length - 1];
}

void value_append_text(const field_value *self, buffer *out) {
    if (!self->escaped) buffer_append(out, self->text.data, self->text.size);
    for (span rest = self->text; self->escaped && rest.size;)
        BUFFER_PUSH(out, uint8_t, value_next_byte(self, &rest));
}

static const char *skip_string(const char *at) {
    for (at++; *at != '"'; at++) at += *at == '\\';
    return at + 1;
}

static const char *skip_container(const char *at) {
    size_t depth = 0;
    do {
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        at = *at == '"' ? skip_string(at) : at + 1;
    } while (depth);
    return at;
}

static value_type type_starting_with(char first) {
    if (first == '"') return VALUE_TEXT;
    if (first == '[') return VALUE_LIST;
    if (first == '{') return VALUE_OBJECT;
    if (first == 'n') return VALUE_NULL;
    return first == 't' || first == 'f' ? VALUE_BOOLEAN : VALUE_NUMBER;
}

static const char *skip_value(const char *at) {
    if (*at == '"') return skip_string(at);
    return *at == '[' || *at == '{' ? skip_container(at) : at + strcspn(at, ",]}");
}

/* Moves `at` past the value that starts there. */
static field_value read_value(const char **at) {
    const char *start = *at;
    *at = skip_value(start);
    field_value value = {type_starting_with(*start), .text = {start, *at - start}};
    if (value.type == VALUE_TEXT)
        return (field_value){VALUE_TEXT, true, {start + 1, value.text.size - 2}};
    if (value.type == VALUE_NUMBER) value.number = strtod(start, NULL);
    return value;
}

/* The values in a list or an object, in one pass. It steps over the `punctuation` between them, so
 * a bracket that is listed there is entered. */
static bool any_between(const char *punctuation, span json, value_test *test, void *closure) {
    for (const char *at = json.data; at < json.data + json.size;) {
        if (strchr(punctuation, *at)) {
            at++;
            continue;
        }
        field_value value = read_value(&at);
        bool is_key = *at == ':';
        if (!is_key && test(closure, &value)) return true;
    }
    return false;
}

bool value_any_member(const field_value *list, value_test *test, void *closure) {
    return any_between("[],", list->text, test, closure);
}

/* ---- Following a path ---- */

static field_value text_value(const char *text) {
    return (field_value){VALUE_TEXT, .text = {text, strlen(text)}};
}

field_value metadata_value(const metadata_field *entry) {
    field_value value = text_value(entry->text);
    if (entry->type != METADATA_TEXT) value.type = type_starting_with(*entry->text);
    value.number = entry->number;
    return value;
}

/* Where the steps that spell `key` end in `path`: at a dot or at its end. NULL if none do. */
static const char *match_key(const char *path, const field_value *key) {
    for (span rest = key->text; rest.size; path++)
        if (value_next_byte(key, &rest) != (uint8_t)*path) return NULL;
    return !*path || *path == '.' ? path : NULL;
}

typedef struct {
    const char *rest; /* of the path: empty, or a dot and the steps that are left */
    value_test *test;
    void *closure;
} descent;

static bool descend(void *closure, const field_value *value);

static bool enter_object(descent next, const field_value *object) {
    const char *path = next.rest + 1, *chosen = NULL;
    for (const char *at = object->text.data + 1; *at == '"'; at += *at == ',') {
        field_value key = read_value(&at);
        const char *end = match_key(path, &key);
        if (end && end > next.rest) next.rest = end, chosen = at + 1;
        at = skip_value(at + 1);
    }
    if (!chosen) return false;
    field_value member = read_value(&chosen);
    return descend(&next, &member);
}

static bool enter_list(descent next, const field_value *list) {
    const char *step = next.rest + 1, *end = step + strspn(step, "0123456789");
    if (end == step || (*end && *end != '.')) return value_any_member(list, descend, &next);
    const char *at = list->text.data + 1;
    for (uint64_t position = strtoull(step, NULL, 10); position && *at != ']'; position--) {
        at = skip_value(at);
        at += *at == ',';
    }
    if (*at == ']') return false;
    field_value member = read_value(&at);
    next.rest = end;
    return descend(&next, &member);
}

static bool descend(void *closure, const field_value *value) {
    const descent *self = closure;
    if (!*self->rest) return self->test(self->closure, value);
    if (value->type == VALUE_OBJECT) return enter_object(*self, value);
    return value->type == VALUE_LIST && enter_list(*self, value);
}

static bool enter_metadata(const char *path, const graph *subject, value_test *test,
                           void *closure) {
    descent next = {NULL, test, closure};
    field_value member;
    metadata_field entry;
    for (span rest = graph_metadata(subject); metadata_next(&rest, &entry);) {
        const char *key = entry.key, *end = path;
        for (; *key && *key == *end; key++) end++;
        if (*key || (*end && *end != '.') || (next.rest && end < next.rest)) continue;
        member = metadata_value(&entry);
        if (!*end) return test(closure, &member);
        next.rest = end;
    }
    return next.rest && descend(&next, &member);
}

bool field_any(const graph_field *self, const graph *subject, value_test *test, void *closure) {
    if (self->kind == FIELD_META) return enter_metadata(self->path, subject, test, closure);
    field_value value = {VALUE_NUMBER, .text = {""}};
    if (self->kind == FIELD_VERTICES)
        value.number = subject->vertex_count;
    else if (self->kind == FIELD_EDGES)
        value.number = subject->edge_count;
    else if (self->kind == FIELD_ID)
        value = text_value(graph_id(subject));
    else if (graph_class(subject))
        value = text_value(graph_class(subject));
    else
        return false;
    return test(closure, &value);
}

static bool keep_value(void *kept, const field_value *value) {
    *(field_value *)kept = *value;
    return true;
}

bool field_find(const graph_field *self, const graph *subject, field_value *value) {
    return field_any(self, subject, keep_value, value);
}

bool graph_any_value(const graph *subject, value_test *test, void *closure) {
    if (field_any(&(graph_field){FIELD_ID}, subject, test, closure) ||
        field_any(&(graph_field){FIELD_CLASS}, subject, test, closure))
        return true;
    metadata_field entry;
    for (span rest = graph_metadata(subject); metadata_next(&rest, &entry);) {
        field_value value = metadata_value(&entry);
        bool nested = value.type == VALUE_LIST || value.type == VALUE_OBJECT;
        if (nested ? any_between("[]{},:", value.text, test, closure) : test(closure, &value))
            return true;
    }
    return false;
}
