#include "core/engines/mapping/bounds/duals.h"

/* A table is stored axis by axis. So one pass counts each row's terms, and another places them. */

static size_t count_terms(const point_table *table, double *values, size_t *next_term) {
    for (uint32_t label = 0; label < table->axis_count; label++) {
        point_table_read(table, label, values);
        for (uint32_t i = 0; i < table->count; i++) next_term[i + 1] += values[i] != 0;
    }
    for (uint32_t i = 0; i < table->count; i++) next_term[i + 1] += next_term[i];
    return next_term[table->count];
}

static void place_terms(dual_rows *self, const point_table *table, double *values,
                        size_t *next_term) {
    for (uint32_t i = 0; i < table->count; i++)
        self->rows[i] = (dual_row){point_copies(table, i), next_term[i + 1] - next_term[i]};
    for (uint32_t label = 0; label < table->axis_count; label++) {
        double deviation = standardizer_find(self->space.standardizer, self->histogram.codes[label])
                               ->deviation[self->space.level];
        point_table_read(table, label, values);
        self->sums[label] = 0;
        for (uint32_t i = 0; i < table->count; i++) {
            if (values[i] == 0) continue;
            float value = (float)(values[i] / deviation);
            self->terms[next_term[i]++] = (dual_term){label, value};
            self->rows[i].square += value * value;
            self->sums[label] += self->rows[i].copies * (double)value;
            self->greatest_square = MAX(self->greatest_square, self->rows[i].square);
        }
    }
}

static bool allocate(dual_rows *self, size_t term_count, growing_claim *claim, failure *why) {
    size_t labels = self->histogram.label_count;
    size_t size =
        labels * sizeof(double) + self->count * sizeof(dual_row) + term_count * sizeof(dual_term);
    if (!claim_grow(claim, size, why)) return false;
    if (!(self->sums = (void *)ALLOCATE(char, size))) return failure_no_memory(why);
    self->rows = (dual_row *)(self->sums + labels);
    self->terms = (dual_term *)(self->rows + self->count);
    return true;
}

bool dual_rows_open(dual_rows *self, point_space space, span features, growing_claim *claim,
                    failure *why) {
    point_table table = point_table_of(features, space.level - space.cost->first_table_level);
    *self = (dual_rows){space, label_histogram_of(features), table.count};
    double *values = ALLOCATE(double, table.count);
    size_t *next_term = ALLOCATE_ZEROED(size_t, table.count + 1);
    bool opened = ((values && next_term) || failure_no_memory(why)) &&
                  allocate(self, count_terms(&table, values, next_term), claim, why);
    if (opened) place_terms(self, &table, values, next_term);
    free(values);
    free(next_term);
    return opened;
}

void dual_rows_close(dual_rows *self) { free(self->sums); }
