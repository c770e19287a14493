#include "core/query/filter.h"

#include <math.h>

bool text_as_number(const char *text, double *number) {
    if (!*text || text[strspn(text, "0123456789+-.eE")]) return false;
    char *end;
    *number = strtod(text, &end);
    return !*end && isfinite(*number);
}

static int compare_values(const void *left, const void *right) {
    const metadata_field *a = left, *b = right;
    if (a->type != b->type) return COMPARE(a->type, b->type);
    if (a->type != METADATA_NUMBER) return strcmp(a->text, b->text);
    /* Whole numbers past 2^53, such as ids, can differ and yet be the same double. */
    if (a->number == b->number && fabs(a->number) >= 0x1p53)
        return COMPARE(strtold(a->text, NULL), strtold(b->text, NULL));
    return COMPARE(a->number, b->number);
}

void filter_sort(condition *self) {
    qsort(self->operands, self->operand_count, sizeof *self->operands, compare_values);
}

static bool find_value(const condition *test, const graph *subject, metadata_field *value) {
    if (test->field == FIELD_META) {
        for (span rest = graph_metadata(subject); metadata_next(&rest, value);)
            if (!strcmp(value->key, test->key)) return true;
        return false;
    }
    if (test->field == FIELD_CLASS) {
        /* A class is text, unless it is being measured against a number. */
        *value = (metadata_field){.type = METADATA_TEXT, .text = graph_class(subject)};
        if (value->text && test->operand_count && test->operands->type == METADATA_NUMBER &&
            text_as_number(value->text, &value->number))
            value->type = METADATA_NUMBER;
        return value->text;
    }
    uint32_t count = test->field == FIELD_VERTICES ? subject->vertex_count : subject->edge_count;
    *value = (metadata_field){.type = METADATA_NUMBER, .text = "", .number = count};
    return true;
}

static bool accepts(const condition *test, const graph *subject) {
    metadata_field value;
    if (!find_value(test, subject, &value)) return false;
    if (test->accepted == IS_EQUAL)
        return bsearch(&value, test->operands, test->operand_count, sizeof value, compare_values);
    int order = compare_values(&value, test->operands);
    return value.type == test->operands->type && test->accepted & (order < 0   ? IS_LESS
                                                                   : order > 0 ? IS_GREATER
                                                                               : IS_EQUAL);
}

bool filter_passes(const filter *self, const graph *subject) {
    for (size_t i = 0; i < self->count; i++)
        if (accepts(&self->conditions[i], subject) == self->conditions[i].negated) return false;
    return true;
}

typedef struct {
    const filter *filter;
    const snapshot *graphs;
    bool *passing;
    work_context *context;
} filtering;

static bool filter_segment(void *closure, size_t number, failure *why) {
    const filtering *job = closure;
    const segment *part = job->graphs->segments[number];
    bool *passing = job->passing + snapshot_position(job->graphs, (place){number});
    for (uint32_t i = 0; i < part->count; i++) {
        if (i + 8 < part->count) __builtin_prefetch(part->graphs[i + 8]->packed);
        passing[i] = filter_passes(job->filter, part->graphs[i]);
    }
    return context_continue(job->context, why);
}

bool filter_snapshot(const filter *self, const snapshot *graphs, bool *passing,
                     work_context *context, failure *why) {
    filtering job = {self, graphs, passing, context};
    return pool_run(context->pool, graphs->segment_count, filter_segment, &job, why);
}
