#include "core/engines/mapping/axes.h"

#include "core/base/counter.h"

static uint32_t axis_of(const label_histogram *histogram, uint64_t code) {
    const uint64_t *found =
        bsearch(&code, histogram->codes, histogram->label_count, sizeof code, compare_uint64);
    return found ? found - histogram->codes : NO_AXIS;
}

/* Leaves the distinct codes, the labels' among them, in ascending order. */
static bool list_distinct(const adjacency *source, const uint64_t *codes, size_t count,
                          counter *distinct) {
    counter_start(distinct, source->label_count + MIN(count, 8));
    for (size_t i = 0; i < count; i++)
        if (codes[i]) counter_add(distinct, codes[i], 1);
    for (uint32_t v = 0; v < source->vertex_count; v++)
        counter_add(distinct, adjacency_code(source, v), 1);
    if (!distinct->failed) counter_sort(distinct);
    return !distinct->failed;
}

/* `distinct` is NULL where the axes are the labels alone. */
static bool number_axes(graph_axes *self, const adjacency *source, const counter *distinct,
                        const uint64_t *codes, size_t count) {
    size_t axes = distinct ? distinct->used : source->label_count, vertices = source->vertex_count;
    self->allocation = ALLOCATE(uint32_t, 3 * axes + (distinct ? vertices + count : 0));
    if (!self->allocation) return false;
    uint64_t *sorted = self->allocation;
    uint32_t *counts = memset(sorted + axes, 0, axes * sizeof *counts);
    self->histogram = (label_histogram){vertices, axes, sorted, counts};
    for (size_t axis = 0; axis < axes; axis++)
        sorted[axis] = distinct ? distinct->entries[axis].key : source->labels[axis].code;
    if (distinct) {
        uint32_t *of_vertex = counts + axes, *of_code = of_vertex + vertices;
        for (uint32_t v = 0; v < vertices; v++)
            of_vertex[v] = axis_of(&self->histogram, adjacency_code(source, v));
        for (size_t i = 0; i < count; i++) of_code[i] = axis_of(&self->histogram, codes[i]);
        self->of_vertex = of_vertex;
        self->of_code = of_code;
    }
    for (uint32_t v = 0; v < vertices; v++) counts[self->of_vertex[v]]++;
    return true;
}

bool graph_axes_open(graph_axes *self, const adjacency *source, const uint64_t *codes, size_t count,
                     work_context *context, failure *why) {
    /* The counter is at least a quarter full, and holds two tables while it grows. */
    enum { BYTES_A_CODE = 6 * sizeof(counter_entry) };
    *self = (graph_axes){.of_vertex = source->label_of, .claim = {context}};
    if (!codes) return number_axes(self, source, NULL, NULL, 0) || failure_no_memory(why);
    if (!claim_cover(&self->claim, (source->vertex_count + count) * BYTES_A_CODE, why))
        return false;
    counter distinct = {0};
    bool opened = list_distinct(source, codes, count, &distinct) &&
                  number_axes(self, source, &distinct, codes, count);
    counter_free(&distinct);
    return opened || failure_no_memory(why);
}

void graph_axes_close(graph_axes *self) {
    free(self->allocation);
    claim_release(&self->claim);
}
