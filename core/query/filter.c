#include "core/query/filter.h"

#include <ctype.h>
#include <math.h>

/* ---- One value ---- */

/* Only a graph's value may be escaped, and never an operand. */
static int compare_texts(const field_value *value, span other) {
    span rest = value->text;
    if (!value->escaped) {
        int order = memcmp(rest.data, other.data, MIN(rest.size, other.size));
        return order ? order : COMPARE(rest.size, other.size);
    }
    for (; rest.size && other.size; other = (span){other.data + 1, other.size - 1}) {
        int order = value_next_byte(value, &rest) - (uint8_t)*other.data;
        if (order) return order;
    }
    return COMPARE(rest.size, other.size);
}

static inline int compare_values(const void *left, const void *right) {
    const field_value *a = left, *b = right;
    if (a->type != b->type) return COMPARE(a->type, b->type);
    if (a->type != VALUE_NUMBER) return compare_texts(a, b->text);
    /* Whole numbers past 2^53, such as ids, can differ and yet be the same double. */
    if (a->number == b->number && fabs(a->number) >= 0x1p53)
        return COMPARE(strtold(a->text.data, NULL), strtold(b->text.data, NULL));
    return COMPARE(a->number, b->number);
}

void condition_sort(condition *self) {
    qsort(self->operands, self->operand_count, sizeof *self->operands, compare_values);
}

/* An id or a class is text, unless it is being measured against a number. `scratch` then holds the
 * result. */
static const field_value *as_compared(const condition *self, const field_value *value,
                                      const field_value *operand, field_value *scratch) {
    if (self->field.kind == FIELD_META || value->type != VALUE_TEXT ||
        operand->type != VALUE_NUMBER)
        return value;
    *scratch = (field_value){VALUE_NUMBER, .text = value->text};
    return text_as_number(value->text.data, &scratch->number) ? scratch : value;
}

static bool is_among(void *closure, const field_value *value) {
    const condition *self = closure;
    if (value->type == VALUE_LIST) return value_any_member(value, is_among, closure);
    return bsearch(value, self->operands, self->operand_count, sizeof *value, compare_values);
}

static bool is_within(void *closure, const field_value *value) {
    const condition *self = closure;
    if (value->type == VALUE_LIST) return value_any_member(value, is_within, closure);
    bool within = true; /* with no branch on the outcome, which a scan could not predict */
    for (size_t i = 0; i < self->operand_count; i++) {
        const field_value *bound = &self->operands[i];
        field_value scratch;
        const field_value *compared = as_compared(self, value, bound, &scratch);
        if (compared->type != bound->type) return false;
        int order = compare_values(compared, bound);
        within &= (self->accepted[i] & IS_LESS << (1 + COMPARE(order, 0))) != 0;
    }
    return within;
}

void text_pattern_init(text_pattern *self, const char *text) {
    *self = (text_pattern){0};
    for (size_t i = 0; text[i]; i++) {
        self->last = (position_set)1 << i;
        self->matches[tolower((uint8_t)text[i])] |= self->last;
        self->matches[toupper((uint8_t)text[i])] |= self->last;
    }
}

/* Shift-And (Baeza-Yates and Gonnet, 1992), which reads each byte once. Bit i of `matched` says
 * that the text so far ends in the pattern's first i + 1 bytes. */
static bool contains(void *closure, const field_value *value) {
    const text_pattern *pattern = ((const condition *)closure)->pattern;
    if (value->type == VALUE_LIST) return value_any_member(value, contains, closure);
    if (value->type != VALUE_TEXT && value->type != VALUE_NUMBER) return false;
    position_set matched = 0;
    for (span rest = value->text; rest.size && !(matched & pattern->last);)
        matched = (matched << 1 | 1) & pattern->matches[value_next_byte(value, &rest)];
    return matched & pattern->last;
}

/* ---- One graph ---- */

static bool holds(condition *self, const graph *subject);

/* Whether one of the conditions from `first` up to `end`, and inside no other, comes out so. */
static inline bool any_is(bool outcome, condition *first, const condition *end,
                          const graph *subject) {
    bool found = false;
    for (condition *each = first; each < end && !found; each += 1 + each->inside)
        found = (holds(each, subject) != each->negated) == outcome;
    return found;
}

/* Before any negation. */
static bool holds(condition *self, const graph *subject) {
    switch (self->kind) {
    case CONDITION_AMONG:
        return field_any(&self->field, subject, is_among, self);
    case CONDITION_WITHIN:
        return field_any(&self->field, subject, is_within, self);
    case CONDITION_CONTAINS:
        return field_any(&self->field, subject, contains, self);
    case CONDITION_EXISTS:
        return field_find(&self->field, subject, &(field_value){0});
    case CONDITION_MENTIONS:
        return graph_any_value(subject, contains, self);
    case CONDITION_ALL:
        return !any_is(false, self + 1, self + 1 + self->inside, subject);
    default:
        return any_is(true, self + 1, self + 1 + self->inside, subject);
    }
}

bool filter_passes(const filter *self, const graph *subject) {
    return !self->count ||
           !any_is(false, self->conditions, self->conditions + self->count, subject);
}

/* ---- A corpus ---- */

/* Graphs lie all over the heap, so a scan waits on memory unless it asks ahead. Three cache lines
 * hold a graph's counts, its id, and its class and metadata if they are short. */
static inline const graph *scanned_graph(const segment *part, uint32_t offset) {
    enum { AHEAD = 16, LINE = 64, LINES = 3 };
    for (size_t line = 0; line < LINES && offset + AHEAD < part->count; line++)
        __builtin_prefetch((const char *)part->graphs[offset + AHEAD] + line * LINE);
    return part->graphs[offset];
}

typedef struct {
    const filter *filter;
    const snapshot *graphs;
    bool *passing;
    work_context *context;
} filtering;

/* Clients tend to repeat a filter, and a scan costs several times what a search does. */
static bool filter_segment(void *closure, size_t number, failure *why) {
    enum { LEAST_KEPT_GRAPHS = 64 };
    const filtering *job = closure;
    segment *part = job->graphs->segments[number];
    bool is_kept = *job->filter->text && part->count >= LEAST_KEPT_GRAPHS;
    bool *passing = job->passing + snapshot_position(job->graphs, (place){number});
    if (is_kept && segment_recall_filter(part, job->filter->text, passing)) return true;
    for (uint32_t i = 0; i < part->count; i++)
        passing[i] = filter_passes(job->filter, scanned_graph(part, i));
    if (is_kept) segment_keep_filter(part, job->filter->text, passing);
    return context_continue(job->context, why);
}

bool filter_snapshot(const filter *self, const snapshot *graphs, bool *passing,
                     work_context *context, failure *why) {
    filtering job = {self, graphs, passing, context};
    return pool_run(context->pool, graphs->segment_count, filter_segment, &job, why);
}

bool filter_seek(const filter *self, const snapshot *graphs, place *at, work_context *context,
                 failure *why) {
    for (; snapshot_holds(graphs, *at); snapshot_advance(graphs, at)) {
        if (!at->offset && !context_continue(context, why)) return false;
        if (filter_passes(self, scanned_graph(graphs->segments[at->segment], at->offset))) break;
    }
    return true;
}

typedef struct {
    const condition *condition;
    unsigned wanted, found; /* a bit for each value_type */
} surveying;

static unsigned comparable_types(const condition *self) {
    if (self->kind == CONDITION_CONTAINS) return 1 << VALUE_TEXT | 1 << VALUE_NUMBER;
    unsigned types = 0;
    for (size_t i = 0; i < self->operand_count; i++) types |= 1 << self->operands[i].type;
    /* Null stands for a missing value of any type. */
    return !types || types & 1 << VALUE_NULL ? ~0U : types;
}

static bool is_comparable(void *closure, const field_value *value) {
    surveying *self = closure;
    const condition *test = self->condition;
    if (value->type == VALUE_LIST && value_any_member(value, is_comparable, self)) return true;
    value_type type = test->operand_count
                          ? as_compared(test, value, test->operands, &(field_value){0})->type
                          : value->type;
    self->found |= 1 << type;
    return self->found & self->wanted;
}

bool condition_survey(const condition *self, const snapshot *graphs, field_survey *survey,
                      work_context *context, failure *why) {
    surveying job = {self, comparable_types(self)};
    bool comparable = false;
    for (place at = {0}; !comparable && snapshot_holds(graphs, at); snapshot_advance(graphs, &at)) {
        if (!at.offset && !context_continue(context, why)) return false;
        comparable = field_any(&self->field, scanned_graph(graphs->segments[at.segment], at.offset),
                               is_comparable, &job);
    }
    *survey = (field_survey){comparable, job.found};
    return true;
}
