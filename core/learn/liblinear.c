/* LIBLINEAR checks none of its allocations and cannot be interrupted. So the program links a copy
 * of it whose allocator is the one in this file (see liblinear.symbols), and whose calls of BLAS's
 * dot product are points at which to cancel.
 *
 * To end a call early, a hook jumps out of LIBLINEAR with longjmp. That skips its destructors,
 * which is harmless: training takes no lock and changes no global, the destructors only free
 * memory, and every allocation is on the call's list and is freed from there. A C++ exception would
 * not do, since LIBLINEAR was compiled on the promise that malloc never throws. */
#include "core/learn/liblinear.h"

#include <linear.h>
#include <math.h>
#include <setjmp.h>
#include <stdalign.h>
#include <sys/queue.h>

/* LIBLINEAR stops when the gradient has shrunk by this factor, or after so many Newton steps. */
static const double TOLERANCE = 1e-3;
enum { MOST_ITERATIONS = 1000 };

/* How far the outputs of the rows' weights may be from those of the columns' weights. */
static const double ROW_WEIGHT_ERROR = 1e-2;

/* What precedes each of LIBLINEAR's allocations. */
typedef struct allocation {
    alignas(max_align_t) LIST_ENTRY(allocation) links;
    size_t bytes; /* this header included */
} allocation;

/* The call that this thread is in. LIBLINEAR's hooks take no argument that could carry it. */
static _Thread_local struct {
    jmp_buf exit;
    LIST_HEAD(, allocation) allocations;
    size_t bytes_left, iterations;
    work_context *context;
    failure *why;
} call;

/* ---- What LIBLINEAR calls ---- */

void *liblinear_malloc(size_t size);
void *liblinear_realloc(void *memory, size_t size), liblinear_free(void *memory);

/* Takes the allocation off the list, and gives what to pass to realloc or free. */
static allocation *forget(void *memory) {
    if (!memory) return NULL;
    allocation *header = (allocation *)memory - 1;
    LIST_REMOVE(header, links);
    call.bytes_left += header->bytes;
    return header;
}

void *liblinear_realloc(void *memory, size_t size) {
    allocation *old = forget(memory);
    size_t bytes = sizeof(allocation) + size;
    bool allowed = bytes <= call.bytes_left;
    allocation *header = allowed ? realloc(old, bytes) : NULL;
    if (!header) {
        free(old);
        if (allowed)
            failure_no_memory(call.why);
        else
            failure_record(call.why, FAILURE_INTERNAL, "fit_memory",
                           "LIBLINEAR asked for more memory than was set aside for it.");
        longjmp(call.exit, 1);
    }
    header->bytes = bytes;
    call.bytes_left -= bytes;
    LIST_INSERT_HEAD(&call.allocations, header, links);
    return header + 1;
}

void *liblinear_malloc(size_t size) { return liblinear_realloc(NULL, size); }
void liblinear_free(void *memory) { free(forget(memory)); }

/* C++'s operators. A sized delete passes a second argument, which liblinear_free does not need. */
void *liblinear_new(size_t) __attribute__((alias("liblinear_malloc")));
void *liblinear_new_array(size_t) __attribute__((alias("liblinear_malloc")));
void liblinear_delete(void *) __attribute__((alias("liblinear_free")));
void liblinear_delete_array(void *) __attribute__((alias("liblinear_free")));
void liblinear_delete_sized(void *) __attribute__((alias("liblinear_free")));

typedef double dot_function(int *count, double *x, int *x_stride, double *y, int *y_stride);
dot_function ddot_, liblinear_dot;

/* The solver calls this after every pass over the rows. */
double liblinear_dot(int *count, double *x, int *x_stride, double *y, int *y_stride) {
    if (!context_continue(call.context, call.why)) longjmp(call.exit, 1);
    return ddot_(count, x, x_stride, y, y_stride);
}

static void on_message(const char *text) { call.iterations += !strncmp(text, "iter", 4); }

__attribute__((constructor)) static void install_hook(void) {
    set_print_string_function(on_message);
}

/* ---- Calling LIBLINEAR ---- */

/* It keeps ten vectors as long as the weights, and copies of the rows' pointers and targets. */
static size_t bytes_needed(const feature_matrix *features) {
    return 12 * sizeof(double) * (features->column_count + features->row_count) + 4096;
}

static void train_on(const feature_matrix *features, const svm_problem *problem, double penalty,
                     double tolerance, svm_solution *solution) {
    struct problem chosen = {.n = (int)features->column_count,
                             .y = liblinear_malloc(problem->count * sizeof *chosen.y),
                             .x = liblinear_malloc(problem->count * sizeof *chosen.x),
                             .bias = -1};
    double costs[2] = {0}, members[2] = {0};
    for (size_t row = 0; row < problem->count; row++) {
        if (problem->costs[row] == 0) continue;
        costs[problem->targets[row] < 0] = problem->costs[row];
        members[problem->targets[row] < 0]++;
        chosen.x[chosen.l] = features->rows[row];
        chosen.y[chosen.l++] = problem->targets[row];
    }
    /* LIBLINEAR multiplies the tolerance by the rarer class's share, which weights make needless.
     */
    if (costs[0] != costs[1] && !problem->is_regression)
        tolerance *= chosen.l / fmin(members[0], members[1]) / 2;
    struct parameter settings = {
        .solver_type = problem->is_regression ? L2R_L2LOSS_SVR : L2R_L2LOSS_SVC,
        .eps = tolerance,
        .C = penalty,
        .nr_weight = problem->is_regression ? 0 : 2,
        .weight_label = (int[]){1, -1},
        .weight = costs,
        .p = problem_epsilon(problem),
        .init_sol = solution->weights,
    };
    const struct model *found = train(&chosen, &settings);
    memcpy(solution->weights, found->w, features->column_count * sizeof *found->w);
    solution->converged = call.iterations < MOST_ITERATIONS;
}

/* Frees LIBLINEAR's model, or after a jump whatever it held then. */
static void end_call(void) {
    for (allocation *each = LIST_FIRST(&call.allocations), *next; each; each = next) {
        next = LIST_NEXT(each, links);
        free(each);
    }
    memset(&call, 0, sizeof call);
}

static bool train_safely(const feature_matrix *features, const svm_problem *problem, double penalty,
                         double tolerance, svm_solution *solution, work_context *context,
                         failure *why) {
    call.bytes_left = bytes_needed(features);
    call.context = context;
    call.why = why;
    if (setjmp(call.exit)) {
        end_call();
        return false;
    }
    train_on(features, problem, penalty, tolerance, solution);
    end_call();
    return true;
}

/* Where the gradient is 0, the columns' weights are a sum of the rows, each times the slope of its
 * loss. Elsewhere the two differ by the gradient. */
static void weights_from_losses(const svm_problem *problem, double penalty,
                                const svm_solution *solution, double *row_weights) {
    for (size_t row = 0; row < problem->count; row++) {
        double error = problem->targets[row] - solution->outputs[row];
        double sign = problem->is_regression ? copysign(1, error) : problem->targets[row];
        double excess = fmax(sign * error - problem_epsilon(problem), 0);
        row_weights[row] = 2 * penalty * problem->costs[row] * sign * excess;
    }
}

bool liblinear_solve(const feature_matrix *features, const svm_problem *problem, double penalty,
                     svm_solution *solution, double *row_weights, work_context *context,
                     failure *why) {
    /* The gradient starts below 2 C times the rows, since they are about 1 long. */
    double tolerance = TOLERANCE;
    if (row_weights && !features->landmarks)
        tolerance = fmin(tolerance, ROW_WEIGHT_ERROR / (2 * penalty * problem->count));
    if (!context_borrow(context, bytes_needed(features), why)) return false;
    bool solved = train_safely(features, problem, penalty, tolerance, solution, context, why);
    context_return(context, bytes_needed(features));
    if (!solved) return false;

    solution->offset = solution->weights[OFFSET_COLUMN - 1];
    for (size_t row = 0; row < problem->count; row++) {
        double sum = 0;
        for (const struct feature_node *node = features->rows[row]; node->index > 0; node++)
            sum += solution->weights[node->index - 1] * node->value;
        solution->outputs[row] = sum;
    }
    if (row_weights && features->landmarks)
        nystrom_row_weights(features, solution->weights, row_weights);
    else if (row_weights)
        weights_from_losses(problem, penalty, solution, row_weights);
    return true;
}
