#include "core/learn/feature_matrix.h"

#include <linear.h>
#include <math.h>

#include "core/query/vocabulary.h"

size_t feature_matrix_bytes(size_t rows, size_t features) {
    return (features + 2 * rows) * sizeof(struct feature_node) + rows * sizeof(void *);
}

bool feature_matrix_allocate(feature_matrix *self, size_t rows, size_t features,
                             work_context *context, failure *why) {
    if (!context_reserve(context, feature_matrix_bytes(rows, features), why)) return false;
    self->row_count = rows;
    self->rows = ALLOCATE(struct feature_node *, rows);
    self->nodes = ALLOCATE(struct feature_node, features + 2 * rows);
    return (self->rows && self->nodes) || failure_no_memory(why);
}

void feature_matrix_free(feature_matrix *self) {
    free(self->rows);
    free(self->nodes);
    free(self->landmarks);
    free(self->factor);
    *self = (feature_matrix){0};
}

/* Most features of a large set occur in just one graph, and add only to its value with itself. So
 * all such features of a graph share one column, which leaves every dot product as it was. */
typedef struct {
    const kernel_sum *sum;
    const term_lists *graphs;
    vocabulary numbers[MOST_TERMS];

    /* An int for each feature, by its number less 1: 0 while just one graph has it, and then its
     * column. */
    buffer columns[MOST_TERMS];
    size_t shared_columns, shared_entries;
} explicit_features;

/* The graph's entries under one term, valid until the next call. NULL after a failure. */
static const buffer *read_vector(explicit_features *self, size_t term, size_t row, failure *why) {
    vocabulary *numbers = &self->numbers[term];
    span features = graph_list_at(&self->graphs->of_term[term], row).features;
    return vocabulary_read(numbers, features, why) ? &numbers->vector : NULL;
}

static bool find_shared_features(explicit_features *self, size_t term, size_t row, failure *why) {
    buffer *columns = &self->columns[term];
    const buffer *entries = read_vector(self, term, row, why);
    if (!entries) return false;
    for (size_t i = 0; i < BUFFER_COUNT(entries, sparse_entry); i++) {
        const sparse_entry *entry = BUFFER_ITEMS(entries, sparse_entry) + i;
        if (entry->key > BUFFER_COUNT(columns, int)) {
            BUFFER_PUSH(columns, int, 0);
            continue;
        }
        int *column = BUFFER_ITEMS(columns, int) + entry->key - 1;
        self->shared_entries += *column ? 1 : 2;
        if (!*column) *column = FIRST_FEATURE_COLUMN + (int)self->shared_columns++;
    }
    return !columns->failed || failure_no_memory(why);
}

/* Writes from `*next` on, and leaves it after the row's end. */
static bool write_row(explicit_features *self, size_t row, struct feature_node **next,
                      failure *why) {
    double unshared = 0;
    *(*next)++ = (struct feature_node){OFFSET_COLUMN, 1};
    for (size_t term = 0; term < self->sum->count; term++) {
        const buffer *entries = read_vector(self, term, row, why);
        if (!entries) return false;
        double factor = 1 / sqrt(self->sum->scales[term]);
        for (size_t i = 0; i < BUFFER_COUNT(entries, sparse_entry); i++) {
            const sparse_entry *entry = BUFFER_ITEMS(entries, sparse_entry) + i;
            struct feature_node node = {BUFFER_ITEMS(&self->columns[term], int)[entry->key - 1],
                                        factor * entry->value};
            if (node.index)
                *(*next)++ = node;
            else
                unshared += node.value * node.value;
        }
    }
    int own_column = FIRST_FEATURE_COLUMN + (int)(self->shared_columns + row);
    *(*next)++ = (struct feature_node){own_column, sqrt(unshared)};
    *(*next)++ = (struct feature_node){-1};
    return true;
}

/* While it is being filled. A vocabulary has up to six slots a feature as it grows. */
static size_t bytes_so_far(const explicit_features *self, size_t rows) {
    size_t bytes = feature_matrix_bytes(rows, self->shared_entries + rows);
    for (size_t term = 0; term < self->sum->count; term++)
        bytes += 6 * sizeof(counter_entry) * BUFFER_COUNT(&self->columns[term], int);
    return bytes;
}

bool feature_matrix_explicit(feature_matrix *self, const kernel_sum *sum, const term_lists *graphs,
                             size_t most_bytes, work_context *context, failure *why) {
    for (size_t term = 0; term < sum->count; term++)
        if (!vocabulary_exists(&sum->specs[term])) return true;
    size_t rows = term_lists_count(graphs);
    explicit_features found = {sum, graphs};
    for (size_t term = 0; term < MOST_TERMS; term++)
        found.numbers[term] = (vocabulary){&sum->specs[term], context};

    bool going = true, fits = true;
    for (size_t term = 0; term < sum->count; term++)
        for (size_t row = 0; going && fits && row < rows; row++) {
            going = find_shared_features(&found, term, row, why);
            fits = bytes_so_far(&found, rows) <= most_bytes;
        }
    if (going && fits) {
        going = feature_matrix_allocate(self, rows, found.shared_entries + rows, context, why);
        self->column_count = OFFSET_COLUMN + found.shared_columns + rows;
        struct feature_node *next = self->nodes;
        for (size_t row = 0; going && row < rows; row++) {
            self->rows[row] = next;
            going = write_row(&found, row, &next, why);
        }
    }
    for (size_t term = 0; term < MOST_TERMS; term++) {
        vocabulary_free(&found.numbers[term]);
        buffer_free(&found.columns[term]);
    }
    return going;
}
