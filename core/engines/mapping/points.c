#include "core/engines/mapping/points.h"

#include "core/base/varint.h"

uint32_t label_histogram_shared(const label_histogram *a, const label_histogram *b) {
    uint32_t shared = 0;
    for (uint32_t i = 0, j = 0; i < a->label_count && j < b->label_count;) {
        uint64_t left = a->codes[i], right = b->codes[j];
        if (left == right) shared += MIN(a->counts[i], b->counts[j]);
        i += left <= right;
        j += right <= left;
    }
    return shared;
}

void label_histogram_append(const label_histogram *self, buffer *out) {
    BUFFER_PUSH(out, uint32_t, self->vertex_count);
    BUFFER_PUSH(out, uint32_t, self->label_count);
    buffer_append(out, self->codes, self->label_count * sizeof *self->codes);
    buffer_append(out, self->counts, self->label_count * sizeof *self->counts);
}

/* A table starts with these, as varints. Its arrays follow in the order of lay_out(). */
typedef struct {
    uint32_t count, axis_count, copies_width, values_width;
    size_t value_count; /* below count * axis_count in a sparse table */
} table_shape;

static narrow_array take_array(const char *base, size_t *size, size_t count, uint32_t width) {
    narrow_array array = {base + *size, width};
    *size += count * width;
    return array;
}

/* Points `table` at arrays that start at `base`, and returns their size. */
static size_t lay_out(const table_shape *shape, const char *base, point_table *table) {
    size_t size = 0;
    *table = (point_table){.count = shape->count, .axis_count = shape->axis_count};
    table->copies = take_array(base, &size, shape->count, shape->copies_width);
    table->values = take_array(base, &size, shape->value_count, shape->values_width);
    table->sparse = shape->value_count < (size_t)shape->count * shape->axis_count;
    if (table->sparse) {
        table->starts = take_array(base, &size, shape->axis_count + 1,
                                   narrow_width((double)shape->value_count));
        table->owners = take_array(base, &size, shape->value_count, narrow_width(shape->count));
    }
    return size;
}

point_table point_table_of(span features, uint32_t index) {
    label_histogram histogram = label_histogram_of(features);
    const char *at = (const char *)(histogram.counts + histogram.label_count);
    point_table table;
    do {
        table_shape shape;
        shape.count = varint_read(&at);
        shape.axis_count = varint_read(&at);
        shape.copies_width = varint_read(&at);
        shape.values_width = varint_read(&at);
        shape.value_count = varint_read(&at);
        at += lay_out(&shape, at, &table);
    } while (index-- > 0);
    return table;
}

double point_coordinate(const point_table *self, uint32_t axis, uint32_t point) {
    if (!self->sparse) return narrow_at(self->values, (size_t)axis * self->count + point);
    uint32_t low = narrow_integer(self->starts, axis),
             high = narrow_integer(self->starts, axis + 1);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2, owner = narrow_integer(self->owners, middle);
        if (owner == point) return narrow_at(self->values, middle);
        if (owner > point)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

void point_table_read(const point_table *self, uint32_t axis, double *coordinates) {
    if (!self->sparse) {
        NARROW_SWITCH(self->values.width, {
            const stored *values = (const stored *)self->values.bytes + (size_t)axis * self->count;
            for (uint32_t point = 0; point < self->count; point++)
                coordinates[point] = values[point];
        });
        return;
    }
    memset(coordinates, 0, self->count * sizeof *coordinates);
    uint32_t end = narrow_integer(self->starts, axis + 1);
    for (uint32_t at = narrow_integer(self->starts, axis); at < end; at++)
        coordinates[narrow_integer(self->owners, at)] = narrow_at(self->values, at);
}

bool point_list_init(point_list *self, uint32_t vertex_count, uint32_t axis_count,
                     work_context *context, failure *why) {
    size_t words = howmany(axis_count, 64), expected = 4 * sizeof(coordinate) * vertex_count;
    size_t size = (axis_count + words + 2 * (size_t)vertex_count + 1) * sizeof(double);
    *self = (point_list){.axis_count = axis_count, .claim = {context}, .fixed_size = size};
    if (!claim_cover(&self->claim, size + expected, why)) return false;
    self->sums = calloc(1, size);
    if (!self->sums || !buffer_reserve(&self->coordinates, expected)) return failure_no_memory(why);
    self->touched = (uint64_t *)(self->sums + axis_count);
    self->starts = (size_t *)(self->touched + words);
    self->rank_of = (uint32_t *)(self->starts + vertex_count + 1);
    self->ranked = self->rank_of + vertex_count;
    return true;
}

void point_list_free(point_list *self) {
    claim_release(&self->claim);
    buffer_free(&self->coordinates);
    free(self->sums);
    *self = (point_list){0};
}

static size_t size_of(const point_list *self) {
    return self->fixed_size + self->coordinates.capacity;
}

/* Marking the axes a word at a time keeps each addition from waiting for the one before. */
void point_list_add_point(point_list *self, sparse_point point, double factor) {
    double *restrict sums = self->sums;
    for (const coordinate *each = point.begin; each < point.end;) {
        uint32_t word = each->axis / 64;
        uint64_t bits = 0;
        for (; each < point.end && each->axis / 64 == word; each++) {
            sums[each->axis] += factor * each->value;
            bits |= (uint64_t)1 << each->axis % 64;
        }
        self->touched[word] |= bits;
    }
}

bool point_list_end_point(point_list *self, failure *why) {
    coordinate *room = (void *)buffer_reserve(&self->coordinates, self->axis_count * sizeof *room);
    if (!room) return failure_no_memory(why);
    coordinate *next = room;
    for (uint32_t word = 0; word < howmany(self->axis_count, 64); word++) {
        for (uint64_t bits = self->touched[word]; bits; bits &= bits - 1) {
            uint32_t axis = 64 * word + __builtin_ctzll(bits);
            double sum = self->sums[axis];
            *next = (coordinate){axis, self->real ? coordinate_clamped(sum) : sum};
            next += sum != 0;
            self->sums[axis] = 0;
        }
        self->touched[word] = 0;
    }
    self->coordinates.size += (next - room) * sizeof *room;
    self->starts[++self->count] = BUFFER_COUNT(&self->coordinates, coordinate);

    return claim_cover(&self->claim, size_of(self), why) &&
           (self->count % 64 || context_continue(self->claim.context, why));
}

static int compare_points(sparse_point a, sparse_point b) {
    for (; a.begin < a.end && b.begin < b.end; a.begin++, b.begin++) {
        if (a.begin->axis != b.begin->axis) return COMPARE(a.begin->axis, b.begin->axis);
        if (a.begin->value != b.begin->value) return COMPARE(b.begin->value, a.begin->value);
    }
    return COMPARE(b.end - b.begin, a.end - a.begin);
}

typedef struct {
    double length;
    sparse_point point;
    uint32_t vertex;
} sorted_point;

static int longest_first(const void *left, const void *right) {
    const sorted_point *a = left, *b = right;
    return a->length != b->length ? COMPARE(b->length, a->length)
                                  : compare_points(a->point, b->point);
}

bool point_list_rank(point_list *self, failure *why) {
    if (!claim_cover(&self->claim, size_of(self) + self->count * sizeof(sorted_point), why))
        return false;
    sorted_point *order = ALLOCATE(sorted_point, self->count);
    if (!order) return failure_no_memory(why);
    for (uint32_t v = 0; v < self->count; v++) {
        order[v] = (sorted_point){.point = point_list_at(self, v), .vertex = v};
        for (const coordinate *each = order[v].point.begin; each < order[v].point.end; each++)
            order[v].length += each->value * each->value;
    }
    qsort(order, self->count, sizeof *order, longest_first);
    for (uint32_t i = 0; i < self->count; i++) {
        self->distinct_count += i == 0 || longest_first(&order[i - 1], &order[i]) != 0;
        self->ranked[i] = order[i].vertex;
        self->rank_of[order[i].vertex] = self->distinct_count - 1;
    }
    free(order);
    return true;
}

/* Whether ranked[i] is the last of the vertices at its point. */
static bool ends_run(const point_list *points, uint32_t i) {
    return i + 1 == points->count ||
           points->rank_of[points->ranked[i]] != points->rank_of[points->ranked[i + 1]];
}

static table_shape shape_of(const point_list *points) {
    table_shape shape = {.count = points->distinct_count, .axis_count = points->axis_count};
    double largest = 0;
    for (uint32_t i = 0; i < points->count; i++) {
        if (!ends_run(points, i)) continue;
        sparse_point point = point_list_at(points, points->ranked[i]);
        shape.value_count += point.end - point.begin;
        for (; !points->real && point.begin < point.end; point.begin++)
            largest = MAX(largest, point.begin->value);
    }
    shape.copies_width = narrow_width(points->count);
    shape.values_width = points->real ? sizeof(double) : narrow_width(largest);
    /* A dense table is quicker to read, so it may be a few times the larger. */
    size_t cells = (size_t)shape.count * shape.axis_count;
    if (shape.axis_count <= 32 || cells <= 4 * shape.value_count) shape.value_count = cells;
    return shape;
}

/* Leaves starts[a] at the end of axis a, from where filling counts it down to the start. */
static void count_axes(const point_list *points, const point_table *table) {
    for (uint32_t i = 0; i < points->count; i++) {
        if (!ends_run(points, i)) continue;
        sparse_point point = point_list_at(points, points->ranked[i]);
        for (const coordinate *each = point.begin; each < point.end; each++)
            narrow_set(table->starts, each->axis, narrow_at(table->starts, each->axis) + 1);
    }
    for (uint32_t axis = 1; axis <= table->axis_count; axis++)
        narrow_set(table->starts, axis,
                   narrow_at(table->starts, axis) + narrow_at(table->starts, axis - 1));
}

static void store_point(const point_table *table, uint32_t rank, sparse_point point) {
    for (const coordinate *each = point.begin; each < point.end; each++) {
        size_t at = (size_t)each->axis * table->count + rank;
        if (table->sparse) {
            at = narrow_integer(table->starts, each->axis) - 1;
            narrow_set(table->starts, each->axis, (double)at);
            narrow_set(table->owners, at, rank);
        }
        narrow_set(table->values, at, each->value);
    }
}

void point_table_append(const point_list *points, buffer *out) {
    table_shape shape = shape_of(points);
    size_t header[] = {shape.count, shape.axis_count, shape.copies_width, shape.values_width,
                       shape.value_count};
    for (size_t i = 0; i < COUNT_OF(header); i++) varint_append(out, header[i]);
    if (out->failed) return;
    point_table table;
    size_t size = lay_out(&shape, out->data, &table);
    char *arrays = buffer_extend(out, size);
    if (!arrays) return;
    lay_out(&shape, memset(arrays, 0, size), &table);

    if (table.sparse) count_axes(points, &table);
    for (uint32_t i = 0, rank = 0, run_start = 0; i < points->count; i++) {
        if (!ends_run(points, i)) continue;
        narrow_set(table.copies, rank, i + 1 - run_start);
        store_point(&table, rank++, point_list_at(points, points->ranked[i]));
        run_start = i + 1;
    }
}
