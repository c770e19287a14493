#include "core/query/scaling.h"

#include <lapacke.h>
#include <math.h>

#include "core/query/matrix.h"

/* An eigenvalue this far below the largest is rounding, and dividing by it would only add noise. */
static const double NEGLIGIBLE = 1e-6;

/* A graph's coordinate is the sum over the landmarks of weight * (mean - its squared distance). */
typedef struct {
    size_t count, dimensions;
    double *means, *weights; /* `count` means, and `count` weights an axis */
} projection;

/* Turns distances into inner products about the landmarks' centre. */
static void centre(const projection *self, double *cells) {
    size_t count = self->count;
    double grand_mean = 0;
    for (size_t i = 0; i < count; i++) {
        double *row = cells + i * count;
        for (size_t j = 0; j < count; j++) self->means[i] += row[j] * row[j] / (double)count;
        grand_mean += self->means[i] / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        double *row = cells + i * count;
        for (size_t j = 0; j < count; j++)
            row[j] = (self->means[i] + self->means[j] - grand_mean - row[j] * row[j]) / 2;
    }
}

/* Eigenvalues come smallest first. An eigenvector's sign is arbitrary, so it is settled here. */
static void choose_axes(const projection *self, const double *values, const double *vectors,
                        double *explained) {
    size_t count = self->count;
    double spread = 0;
    for (size_t i = 0; i < count; i++) spread += fmax(values[i], 0);
    for (size_t axis = 0; axis < MIN(self->dimensions, count); axis++) {
        double value = values[count - 1 - axis], extreme = 0;
        const double *vector = vectors + (count - 1 - axis) * count;
        if (value <= NEGLIGIBLE * spread) break;
        for (size_t i = 0; i < count; i++)
            if (fabs(vector[i]) > fabs(extreme)) extreme = vector[i];
        for (size_t i = 0; i < count; i++)
            self->weights[axis * count + i] = vector[i] / copysign(2 * sqrt(value), extreme);
        explained[axis] = value / spread;
    }
}

/* The Makefile links the reference LAPACK and BLAS into the program. They allocate nothing here and
 * start no thread, which does not hold for every library that a system may choose in their place.
 */
static bool decompose(double *cells, int count, double *values, failure *why) {
    double scratch[3 * MOST_LANDMARKS];
    return LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'U', count, cells, count, values, scratch,
                              COUNT_OF(scratch)) == 0 ||
           failure_set(why, FAILURE_INTERNAL, "no_convergence",
                       "The landmarks' eigenvalues did not converge. Try another \"seed\".");
}

static bool fit(const projection *self, const kernel_spec *spec, const graph_list *landmarks,
                double *explained, work_context *context, failure *why) {
    double values[MOST_LANDMARKS], *cells = ALLOCATE(double, self->count * self->count);
    bool fitted =
        cells ? matrix_fill(spec, landmarks, landmarks, MATRIX_DISTANCES, cells, context, why)
              : failure_no_memory(why);
    if (fitted) centre(self, cells);
    fitted = fitted && decompose(cells, (int)self->count, values, why);
    if (fitted) choose_axes(self, values, cells, explained);
    free(cells);
    return fitted;
}

static void place_graph(const projection *self, const double *distances, double *point) {
    for (size_t axis = 0; axis < self->dimensions; axis++) {
        const double *weights = self->weights + axis * self->count;
        double sum = 0;
        for (size_t i = 0; i < self->count; i++)
            sum += weights[i] * (self->means[i] - distances[i] * distances[i]);
        point[axis] = sum;
    }
}

static bool place_all(const projection *self, const kernel_spec *spec, const graph_list *graphs,
                      const graph_list *landmarks, double *points, work_context *context,
                      failure *why) {
    matrix *distances = matrix_open(spec, graphs, landmarks, MATRIX_DISTANCES, context, why);
    if (!distances) return false;
    matrix_stripe stripe;
    bool placed;
    while ((placed = matrix_next(distances, &stripe, why)) && stripe.row_count)
        for (size_t row = 0; row < stripe.row_count; row++)
            place_graph(self, stripe.cells + row * self->count,
                        points + (stripe.first_row + row) * self->dimensions);
    matrix_close(distances);
    return placed;
}

bool scaling_of(const kernel_spec *spec, const graph_list *graphs, const graph_list *landmarks,
                size_t dimensions, embedding *result, work_context *context, failure *why) {
    *result = (embedding){0};
    if (!graphs->count) return true;
    size_t count = landmarks->count, coordinates = graphs->count * dimensions;
    size_t weights = count * dimensions;
    if (!context_reserve(context, (coordinates + count * count) * sizeof(double), why))
        return false;
    projection axes = {count, dimensions, ALLOCATE_ZEROED(double, count),
                       ALLOCATE_ZEROED(double, weights)};
    double *points = ALLOCATE(double, coordinates);
    bool made = ((axes.means && axes.weights && points) || failure_no_memory(why)) &&
                fit(&axes, spec, landmarks, result->explained, context, why) &&
                place_all(&axes, spec, graphs, landmarks, points, context, why);
    free(axes.means);
    free(axes.weights);
    if (made)
        result->points = points;
    else
        free(points);
    return made;
}
