/* The only code that calls LIBSVM.
 *
 * LIBSVM cannot be interrupted, so a fit runs on a thread of its own and holds a reference to all
 * that it reads. Whoever waits for it can then walk away. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "core/base/clock.h"
#include "core/learn/svm.h"

static const double TOLERANCE = 1e-3; /* LIBSVM's and scikit-learn's default */
static const double TUBE = 0.1;       /* a regression's free error, in standard deviations */

enum { MOST_CACHE_BYTES = 128 << 20 };

static const double POLL_SECONDS = 0.02;

typedef struct {
    refcount references;
    atomic_bool abandoned;
    gram *matrix;
    size_t penalty_count;
    double *penalties;
    svm *fitted;

    /* The problem in hand: two classes, or all rows of a regression. */
    struct svm_problem problem;
    uint32_t *position_of; /* in `rows` */
    double *weights, offset;

    double center, spread; /* of a regression's targets */
    bool diverged;
} fitting;

static size_t cache_bytes(size_t rows) {
    return MIN(rows * (rows * sizeof(float) + 128), MOST_CACHE_BYTES);
}

size_t svm_fit_bytes(const targets *truth, size_t penalty_count) {
    size_t solver = cache_bytes(truth->count) + 256 * truth->count;
    size_t a_fit = (truth->count + truth->class_count) * (truth->class_count + 2) * sizeof(double);
    return solver + penalty_count * a_fit;
}

static void fitting_release(fitting *self) {
    if (!refcount_release(&self->references)) return;
    for (size_t p = 0; self->fitted && p < self->penalty_count; p++) svm_free(&self->fitted[p]);
    gram_release(self->matrix);
    free(self->penalties);
    free(self->fitted);
    free(self->problem.x);
    free(self->problem.y);
    free(self->position_of);
    free(self->weights);
    free(self);
}

/* Solves the problem in hand, and returns whether C held any weight back. */
static bool solve(fitting *self, double penalty) {
    struct svm_parameter settings = {
        .svm_type = self->fitted->class_count ? C_SVC : EPSILON_SVR,
        .kernel_type = PRECOMPUTED,
        .cache_size = (double)cache_bytes(self->problem.l) / MEBIBYTE,
        .eps = TOLERANCE,
        .C = penalty,
        .p = TUBE,
        .shrinking = true,
    };
    struct svm_model *model = svm_train(&self->problem, &settings);
    bool bounded = false;
    memset(self->weights, 0, self->problem.l * sizeof *self->weights);
    for (int i = 0; i < model->l; i++) {
        double weight = model->sv_coef[0][i];
        bounded |= fabs(weight) >= penalty;
        self->diverged |=
            !isfinite(self->weights[model->sv_indices[i] - 1] = weight * self->spread);
    }
    self->offset = self->center - model->rho[0] * self->spread;
    self->diverged |= !isfinite(self->offset);
    svm_free_and_destroy_model(&model);
    return bounded;
}

static void add_group(fitting *self, size_t group, double sign) {
    const svm *layout = self->fitted;
    for (size_t i = layout->group_start[group]; i < layout->group_start[group + 1]; i++) {
        int at = self->problem.l++;
        self->problem.x[at] = gram_row(self->matrix, layout->rows[i]);
        self->position_of[at] = i;
        if (layout->class_count) self->problem.y[at] = sign;
    }
}

/* Class a against class b. For a regression both are 0. */
static void fit_pair(fitting *self, size_t a, size_t b, size_t pair) {
    self->problem.l = 0;
    add_group(self, a, 1);
    int first_of_b = self->problem.l;
    if (b != a) add_group(self, b, -1);

    /* A class that has no rows here loses, with no fit. */
    bool contested = first_of_b && (b == a || first_of_b < self->problem.l), bounded = contested;
    self->offset = b == a ? 0 : first_of_b ? 1 : -1;
    for (size_t p = 0; p < self->penalty_count && !self->abandoned; p++) {
        /* A solution that no bound touches is also the solution for every larger C. */
        if (bounded) bounded = solve(self, self->penalties[p]);
        svm *out = &self->fitted[p];
        out->offsets[pair] = self->offset;
        for (int i = 0; contested && i < self->problem.l; i++) {
            size_t other = i < first_of_b ? b - (b > a) : a;
            out->weights[other * out->row_count + self->position_of[i]] = self->weights[i];
        }
    }
}

static void *fit_all(void *closure) {
    fitting *self = closure;
    size_t classes = self->fitted->class_count;
    if (!classes) fit_pair(self, 0, 0, 0);
    for (size_t a = 0, pair = 0; a < classes && !self->abandoned; a++)
        for (size_t b = a + 1; b < classes; b++) fit_pair(self, a, b, pair++);
    fitting_release(self);
    return NULL;
}

static size_t group_of(const targets *truth, size_t row) {
    return truth->class_count ? (size_t)truth->values[row] : 0;
}

/* A counting sort, which keeps each group in corpus order. */
static void group_rows(svm *self, const targets *truth, const bool *chosen) {
    uint32_t *start = self->group_start;
    for (size_t row = 0; row < truth->count; row++) start[group_of(truth, row)] += chosen[row];
    for (size_t group = 0; group < svm_groups(self); group++) start[group + 1] += start[group];
    for (size_t row = truth->count; row--;)
        if (chosen[row]) self->rows[--start[group_of(truth, row)]] = row;
}

/* So that C and the tube mean the same whatever the targets' unit. */
static void standardize(fitting *self, const targets *truth) {
    const svm *layout = self->fitted;
    double *y = self->problem.y, count = layout->row_count, sum = 0, squares = 0;
    for (size_t i = 0; i < layout->row_count; i++) sum += y[i] = truth->values[layout->rows[i]];
    self->center = sum / count;
    for (size_t i = 0; i < layout->row_count; i++) squares += pow(y[i] -= self->center, 2);
    if (squares > 0) self->spread = sqrt(squares / count);
    for (size_t i = 0; i < layout->row_count; i++) y[i] /= self->spread;
}

static fitting *fitting_new(gram *matrix, const targets *truth, const bool *chosen,
                            const double *penalties, size_t penalty_count) {
    fitting *self = malloc(sizeof *self);
    if (!self) return NULL;
    size_t rows = 0;
    for (size_t row = 0; row < truth->count; row++) rows += chosen[row];
    *self = (fitting){
        .references = 1,
        .matrix = gram_retain(matrix),
        .penalty_count = penalty_count,
        .penalties = ALLOCATE(double, penalty_count),
        .fitted = ALLOCATE_ZEROED(svm, penalty_count),
        .problem = {.x = ALLOCATE(struct svm_node *, rows), .y = ALLOCATE(double, rows)},
        .position_of = ALLOCATE(uint32_t, rows),
        .weights = ALLOCATE(double, rows),
        .spread = 1,
    };
    bool made = self->penalties && self->fitted && self->problem.x && self->problem.y &&
                self->position_of && self->weights;
    for (size_t p = 0; made && p < penalty_count; p++) {
        self->penalties[p] = penalties[p];
        made = svm_init(&self->fitted[p], truth->class_count, rows);
        if (made) group_rows(&self->fitted[p], truth, chosen);
    }
    if (!made) {
        fitting_release(self);
        return NULL;
    }
    if (!truth->class_count) standardize(self, truth);
    return self;
}

static void say_nothing(const char *text) { (void)text; }
static void silence_libsvm(void) { svm_set_print_string_function(say_nothing); }

static bool joins_soon(pthread_t thread) {
    struct timespec deadline = clock_deadline(POLL_SECONDS);
    return !pthread_timedjoin_np(thread, NULL, &deadline);
}

static bool run_unless_cancelled(fitting *self, work_context *context, failure *why) {
    static pthread_once_t silenced = PTHREAD_ONCE_INIT;
    pthread_once(&silenced, silence_libsvm);
    pthread_t thread;
    refcount_retain(&self->references);
    if (pthread_create(&thread, NULL, fit_all, self)) {
        refcount_release(&self->references);
        return failure_no_memory(why);
    }
    while (!joins_soon(thread)) {
        if (context_continue(context, why)) continue;
        /* It ends soon. Until then it gets only the time that nobody else wants. */
        self->abandoned = true;
        gram_spoil(self->matrix);
        pthread_setschedparam(thread, SCHED_IDLE, &(struct sched_param){0});
        pthread_detach(thread);
        return false;
    }
    return context_continue(context, why); /* another fit may have spoiled the matrix */
}

bool svm_fit(gram *matrix, const targets *truth, const bool *chosen, const double *penalties,
             size_t penalty_count, svm *fitted, work_context *context, failure *why) {
    fitting *self = fitting_new(matrix, truth, chosen, penalties, penalty_count);
    if (!self) return failure_no_memory(why);
    bool done = run_unless_cancelled(self, context, why);
    if (done && self->diverged)
        done = failure_set(why, FAILURE_INVALID, "fit_diverged",
                           "The SVM's coefficients are not finite numbers. Use a smaller C, or a "
                           "kernel with normalize set to true.");
    for (size_t p = 0; done && p < penalty_count; p++) {
        fitted[p] = self->fitted[p];
        self->fitted[p] = (svm){0};
    }
    fitting_release(self);
    return done;
}
