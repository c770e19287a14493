/* Lanczos iteration with full reorthogonalization and locking (Parlett, The Symmetric Eigenvalue
 * Problem, chapter 13). One run finds at most one eigenvector for each eigenvalue. So runs are
 * repeated, each orthogonal to the eigenvectors that are locked, until one finds nothing new. */
#include "core/graph/spectrum.h"

#include <lapacke.h>
#include <math.h>

#include "core/base/buffer.h"
#include "core/base/claim.h"
#include "core/base/hash.h"
#include "core/graph/spectrum_steps.h"

/* The matrix is scaled so that no row's absolute sum exceeds 1, and these are in that unit. */
static const double SAME_EIGENVALUE = 1e-8, CONVERGED = 1e-13;

/* A Ritz vector that is not wanted need only show that it holds next to nothing of one that is. It
 * holds at most its residual over the gap between the two values. */
static const double SHARE_OF_GAP = 1e-5;

enum { STEPS_BEFORE_FIRST_CHECK = 48 };

typedef struct {
    double value;
    uint32_t row, multiplicity;
} eigenpair;

typedef struct {
    const adjacency *source;
    size_t size, stride, wanted; /* a row is padded with zeros to `stride` numbers */
    work_context *context;
    growing_claim claim;
    uint64_t seed;

    double *entries; /* by half-edge */
    buffer rows;     /* the locked eigenvectors, and then the run's basis */
    eigenpair *pairs;
    size_t locked;

    /* The run's tridiagonal matrix. Its eigenvalues are the Ritz values, of which the outermost are
     * kept, ascending. */
    double *diagonal, *beside, *ritz_values;
    size_t steps, ritz_count;

    /* The Ritz values that are examined, and each one's eigenvector of the tridiagonal matrix. */
    double *examined;
    size_t examined_count;
    buffer ritz_vectors;
    double threshold; /* the least magnitude that is wanted */

    double *scratch;      /* 5 * size */
    lapack_int *integers; /* 3 * size */
} lanczos;

static double *row_at(const lanczos *self, size_t row) {
    return BUFFER_ITEMS(&self->rows, double) + row * self->stride;
}

/* Makes a buffer hold this many numbers, of which the new ones are 0. It may double, and be copied
 * as it does. */
static bool resize(lanczos *self, buffer *numbers, size_t count, failure *why) {
    size_t size = count * sizeof(double);
    if (size <= numbers->size) return true;
    size_t more = size - numbers->size;
    if (!claim_grow(&self->claim, 2 * more, why)) return false;
    void *added = buffer_extend(numbers, more);
    if (added) memset(added, 0, more);
    return added || failure_no_memory(why);
}

static void add_multiple(double *restrict to, const double *from, double factor, size_t size) {
    for (size_t i = 0; i < size; i++) to[i] += factor * from[i];
}

/* Makes a row orthogonal to those before it, and a unit vector. Returns its length between the two.
 * A pass that takes away most of it leaves rounding errors that need another pass. */
static double orthonormalize(const lanczos *self, size_t row) {
    double *vector = row_at(self, row);
    projection_remover *remove_projection = SIMD_CHOSEN(spectrum_remove_projection);
    double length = remove_projection(vector, NULL, 0, self->stride), before;
    do {
        before = length;
        length = remove_projection(vector, row_at(self, 0), row, self->stride);
    } while (length < before / 2 && length > CONVERGED);
    double factor = length > CONVERGED ? 1 / length : 1;
    for (size_t i = 0; i < self->size; i++) vector[i] *= factor;
    return length;
}

static void scale_entries(const lanczos *self) {
    const adjacency *source = self->source;
    double largest = 0;
    for (uint32_t v = 0; v < self->size; v++) {
        double sum = 0;
        for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++)
            sum += fabs(self->entries[i] =
                            adjacency_weight(source, i, false) + adjacency_weight(source, i, true));
        largest = MAX(largest, sum);
    }
    for (uint32_t i = 0; largest > 0 && i < source->first[self->size]; i++)
        self->entries[i] /= largest;
}

static bool step(lanczos *self, failure *why) {
    const adjacency *source = self->source;
    size_t row = self->locked + self->steps;
    if (!context_continue(self->context, why) ||
        !resize(self, &self->rows, (row + 2) * self->stride, why))
        return false;
    double *vector = row_at(self, row), *next = vector + self->stride, product = 0;
    for (uint32_t v = 0; v < self->size; v++) {
        double sum = 0;
        for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++)
            sum += self->entries[i] * vector[source->neighbours[i]];
        next[v] = sum;
        product += sum * vector[v];
    }
    self->diagonal[self->steps] = product;
    add_multiple(next, vector, -self->diagonal[self->steps], self->size);
    if (self->steps)
        add_multiple(next, vector - self->stride, -self->beside[self->steps - 1], self->size);
    self->beside[self->steps++] = row + 1 < self->size ? orthonormalize(self, row + 1) : 0;
    return true;
}

static int descending(const void *a, const void *b) {
    return COMPARE(*(const double *)b, *(const double *)a);
}

static void set_threshold(lanczos *self) {
    size_t count = self->ritz_count, known = count + self->locked;
    double *magnitudes = self->scratch;
    for (size_t i = 0; i < known; i++)
        magnitudes[i] = fabs(i < count ? self->ritz_values[i] : self->pairs[i - count].value);
    qsort(magnitudes, known, sizeof *magnitudes, descending);
    self->threshold = (known < self->wanted ? 0 : magnitudes[self->wanted - 1]) - SAME_EIGENVALUE;
}

/* Finds so many at each end that the innermost are not wanted. Only ties call for a second try. */
static void find_ritz_values(lanczos *self) {
    double *values = self->ritz_values;
    for (size_t at_each_end = self->wanted + 1;; at_each_end *= 2) {
        size_t count = self->ritz_count = MIN(2 * at_each_end, self->steps);
        for (size_t i = 0; i < count; i++)
            values[i] = i < at_each_end ? i : self->steps - count + i;
        SIMD_CHOSEN(spectrum_find_eigenvalues)
        (self->diagonal, self->beside, self->steps, values, count);
        set_threshold(self);
        if (count == self->steps ||
            fmax(-values[at_each_end - 1], values[at_each_end]) < self->threshold)
            return;
    }
}

/* Chooses the Ritz values that are wanted, given those that are locked, and the next one inwards at
 * each end. Once those have converged too, none is still on its way outwards. */
static void choose_examined(lanczos *self) {
    bool exact = self->beside[self->steps - 1] <= CONVERGED;
    self->examined_count = 0;
    for (size_t i = 0; i < self->ritz_count; i++) {
        const double *value = &self->ritz_values[i];
        bool next_inwards = i == 0 || i + 1 == self->ritz_count || value[-1] <= -self->threshold ||
                            value[1] >= self->threshold;
        if (fabs(*value) >= self->threshold || (next_inwards && !exact))
            self->examined[self->examined_count++] = *value;
    }
}

/* The Makefile links the reference LAPACK, whose results do not depend on the processor. */
static bool examine(lanczos *self, bool *converged, failure *why) {
    lapack_int steps = self->steps, *blocks = self->integers, *work = blocks + steps;
    find_ritz_values(self);
    choose_examined(self);
    size_t count = self->examined_count;
    if (!resize(self, &self->ritz_vectors, count * steps, why)) return false;
    double *vectors = BUFFER_ITEMS(&self->ritz_vectors, double);
    for (size_t i = 0; i < count; i++) blocks[i] = 1;
    bool solved =
        !count || LAPACKE_dstein_work(LAPACK_COL_MAJOR, steps, self->diagonal, self->beside, count,
                                      self->examined, blocks, &steps, vectors, steps, self->scratch,
                                      work, work + steps) == 0;
    if (!solved)
        return failure_set(why, FAILURE_INTERNAL, "no_convergence",
                           "A graph's eigenvectors did not converge. Use another kernel.");
    *converged = true;
    for (size_t i = 0; i < count; i++) {
        double residual = fabs(self->beside[steps - 1] * vectors[(i + 1) * steps - 1]);
        double gap = self->threshold - fabs(self->examined[i]);
        *converged &= residual <= fmax(CONVERGED, SHARE_OF_GAP * gap);
    }
    return true;
}

/* The eigenvectors are made beyond the basis, and then take its place. */
static bool lock_wanted(lanczos *self, failure *why) {
    size_t basis = self->locked, end = basis + self->steps, size = self->stride;
    if (!resize(self, &self->rows, (end + self->examined_count) * size, why)) return false;
    for (size_t i = 0; i < self->examined_count; i++) {
        if (fabs(self->examined[i]) < self->threshold) continue;
        if (!context_continue(self->context, why)) return false;
        const double *factors = BUFFER_ITEMS(&self->ritz_vectors, double) + i * self->steps;
        double *vector = memset(row_at(self, end + self->locked - basis), 0, size * sizeof(double));
        for (size_t j = 0; j < self->steps; j++)
            add_multiple(vector, row_at(self, basis + j), factors[j], size);
        self->pairs[self->locked] = (eigenpair){self->examined[i], self->locked, 1};
        self->locked++;
    }
    memmove(row_at(self, basis), row_at(self, end), (self->locked - basis) * size * sizeof(double));
    return true;
}

/* If a random vector is an eigenvector, all that is left is one eigenspace, as in a star or a
 * clique. The squares of a whole orthonormal basis add up to 1 at each vertex, so one row can stand
 * for that space. */
static void lock_the_rest(lanczos *self) {
    double *rest = row_at(self, self->locked);
    for (size_t v = 0; v < self->size; v++) {
        double square = 1;
        for (size_t row = 0; row < self->locked; row++)
            square -= row_at(self, row)[v] * row_at(self, row)[v];
        rest[v] = sqrt(fmax(square, 0));
    }
    self->pairs[self->locked] =
        (eigenpair){self->diagonal[0], self->locked, self->size - self->locked};
    self->locked++;
}

static bool run(lanczos *self, bool *finished, failure *why) {
    size_t first = self->locked;
    if (!resize(self, &self->rows, (first + 1) * self->stride, why)) return false;
    for (size_t v = 0; v < self->size; v++)
        row_at(self, first)[v] = (double)(int64_t)random_next(&self->seed) * 0x1p-63;
    orthonormalize(self, first);
    self->steps = 0;
    bool converged = false;
    for (size_t next_check = STEPS_BEFORE_FIRST_CHECK; !converged;) {
        if (!step(self, why)) return false;
        if (self->steps == 1 && self->beside[0] <= 100 * CONVERGED) {
            lock_the_rest(self);
            return *finished = true;
        }
        if (self->steps < next_check && self->beside[self->steps - 1] > CONVERGED) continue;
        next_check += next_check / 3;
        if (!examine(self, &converged, why)) return false;
    }
    if (!lock_wanted(self, why)) return false;
    *finished = self->locked == first || first + self->steps == self->size;
    return true;
}

/* Gives the eigenvalue at one end of pairs[*begin..*end) up to `most` rows of coordinates, from
 * `out` inwards. Removes it from the range, and returns how many it took. */
static size_t take_eigenvalue(const lanczos *self, size_t *begin, size_t *end, bool from_end,
                              size_t most, double *out) {
    size_t multiplicity = 0, size = self->size;
    memset(out, 0, size * sizeof *out);
    for (double last = NAN; *begin < *end; from_end ? --*end : ++*begin) {
        const eigenpair *pair = &self->pairs[from_end ? *end - 1 : *begin];
        if (fabs(pair->value - last) > SAME_EIGENVALUE) break;
        last = pair->value;
        multiplicity += pair->multiplicity;
        const double *vector = row_at(self, pair->row);
        for (size_t v = 0; v < size; v++) out[v] += vector[v] * vector[v];
    }
    for (size_t v = 0; v < size; v++) out[v] = sqrt(out[v] / (double)multiplicity);
    size_t taken = MIN(multiplicity, most);
    for (size_t copy = 1; copy < taken; copy++)
        memcpy(from_end ? out - copy * size : out + copy * size, out, size * sizeof *out);
    return taken;
}

static void write_coordinates(const lanczos *self, double *coordinates) {
    qsort(self->pairs, self->locked, sizeof *self->pairs, descending);
    size_t begin = 0, end = self->locked, top = 0, bottom = self->wanted;
    while (top < bottom) {
        if (self->pairs[begin].value + SAME_EIGENVALUE >= -self->pairs[end - 1].value)
            top += take_eigenvalue(self, &begin, &end, false, bottom - top,
                                   coordinates + top * self->size);
        else
            bottom -= take_eigenvalue(self, &begin, &end, true, bottom - top,
                                      coordinates + (bottom - 1) * self->size);
    }
}

bool spectral_embedding(const adjacency *source, uint32_t count, double *coordinates,
                        work_context *context, failure *why) {
    if (!count) return true;
    size_t size = source->vertex_count, numbers = 9 * size + source->first[size];
    lanczos self = {source, size, roundup(size, PROJECTION_GRAIN), count, context, {context}};
    if (!claim_grow(&self.claim, (numbers + 4 * size) * sizeof(double), why)) return false;
    self.scratch = ALLOCATE(double, numbers);
    self.pairs = ALLOCATE(eigenpair, size);
    self.integers = ALLOCATE(lapack_int, 3 * size);
    bool going = (self.scratch && self.pairs && self.integers) || failure_no_memory(why);
    if (going) {
        self.diagonal = self.scratch + 5 * size;
        self.beside = self.diagonal + size;
        self.ritz_values = self.beside + size;
        self.examined = self.ritz_values + size;
        self.entries = self.examined + size;
        scale_entries(&self);
    }
    for (bool finished = false; going && !finished;) going = run(&self, &finished, why);
    if (going) write_coordinates(&self, coordinates);
    buffer_free(&self.rows);
    buffer_free(&self.ritz_vectors);
    free(self.scratch);
    free(self.pairs);
    free(self.integers);
    claim_release(&self.claim);
    return going;
}
