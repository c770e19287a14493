/* LIBSVM checks none of its allocations, cannot be interrupted, and says only on stderr that it
 * gave up. So the program links a copy of it whose allocator and stderr are the ones in this file
 * (see libsvm.symbols), and uses its progress messages as points at which to cancel.
 *
 * To end a call early, a hook jumps out of LIBSVM with longjmp. That skips LIBSVM's destructors,
 * which is harmless: training takes no lock and changes no global, the destructors only free
 * memory, and every allocation is on the call's list and is freed from there. A C++ exception would
 * not do, since LIBSVM was compiled on the promise that malloc never throws. */
#include "core/learn/libsvm.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>

static const double TOLERANCE = 1e-3; /* LIBSVM's and scikit-learn's default */
static const double EPSILON = 0.1;    /* the error that costs a regression nothing */

enum { MOST_CACHE_BYTES = 128 << 20 };

/* What precedes each of LIBSVM's allocations. */
typedef struct allocation {
    alignas(max_align_t) LIST_ENTRY(allocation) links;
    size_t bytes; /* this header included */
} allocation;

/* The call that this thread is in. LIBSVM's hooks take no argument that could carry it. */
static _Thread_local struct {
    jmp_buf exit;
    LIST_HEAD(, allocation) allocations;
    size_t bytes_left;
    bool gave_up;
    work_context *context;
    failure *why;
} call;

/* ---- What LIBSVM calls ---- */

void *libsvm_malloc(size_t size), *libsvm_calloc(size_t count, size_t size);
void *libsvm_realloc(void *memory, size_t size), libsvm_free(void *memory);

/* Takes the allocation off the list, and gives what to pass to realloc or free. */
static allocation *forget(void *memory) {
    if (!memory) return NULL;
    allocation *header = (allocation *)memory - 1;
    LIST_REMOVE(header, links);
    call.bytes_left += header->bytes;
    return header;
}

void *libsvm_realloc(void *memory, size_t size) {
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
                           "LIBSVM asked for more memory than was set aside for it.");
        longjmp(call.exit, 1);
    }
    header->bytes = bytes;
    call.bytes_left -= bytes;
    LIST_INSERT_HEAD(&call.allocations, header, links);
    return header + 1;
}

void *libsvm_malloc(size_t size) { return libsvm_realloc(NULL, size); }
void libsvm_free(void *memory) { free(forget(memory)); }

void *libsvm_calloc(size_t count, size_t size) {
    return memset(libsvm_malloc(count * size), 0, count * size);
}

/* C++'s operators. A sized delete passes a second argument, which libsvm_free does not need. */
void *libsvm_new(size_t) __attribute__((alias("libsvm_malloc")));
void *libsvm_new_array(size_t) __attribute__((alias("libsvm_malloc")));
void libsvm_delete(void *) __attribute__((alias("libsvm_free")));
void libsvm_delete_array(void *) __attribute__((alias("libsvm_free")));
void libsvm_delete_sized(void *) __attribute__((alias("libsvm_free")));
void libsvm_delete_array_sized(void *) __attribute__((alias("libsvm_free")));

/* The solver reports its progress at least every 1,000 iterations. */
static void on_progress(const char *text) {
    (void)text;
    if (!context_continue(call.context, call.why)) longjmp(call.exit, 1);
}

/* All that training ever writes to stderr is that it reached its limit of iterations. */
static ssize_t on_warning(void *cookie, const char *text, size_t size) {
    (void)cookie, (void)text;
    call.gave_up = true;
    return size;
}

FILE *libsvm_stderr;

/* The stream is unbuffered, so that on_warning runs on the thread whose call wrote to it. */
__attribute__((constructor)) static void install_hooks(void) {
    libsvm_stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = on_warning});
    if (!libsvm_stderr || setvbuf(libsvm_stderr, NULL, _IONBF, 0)) abort();
    svm_set_print_string_function(on_progress);
}

/* ---- Calling LIBSVM ---- */

/* LIBSVM caches the kernel's columns as floats. This is room for them all, up to a limit. */
static size_t cache_bytes(size_t rows) {
    return MIN(rows * (rows * sizeof(float) + 128), MOST_CACHE_BYTES);
}

/* Beside its cache, a regression takes about 200 bytes a row, and a classification less. */
size_t libsvm_bytes(size_t rows) { return cache_bytes(rows) + 320 * rows + 4096; }

static void train(const struct svm_problem *problem, int type, double penalty,
                  libsvm_solution *solution) {
    struct svm_parameter settings = {
        .svm_type = type,
        .kernel_type = PRECOMPUTED,
        .cache_size = (double)cache_bytes(problem->l) / MEBIBYTE,
        .eps = TOLERANCE,
        .C = penalty,
        .p = EPSILON,
        .shrinking = true,
    };
    const struct svm_model *model = svm_train(problem, &settings);
    memset(solution->weights, 0, problem->l * sizeof *solution->weights);
    for (int i = 0; i < model->l; i++)
        solution->weights[model->sv_indices[i] - 1] = model->sv_coef[0][i];
    solution->offset = -model->rho[0];
    solution->converged = !call.gave_up;
}

/* Frees LIBSVM's model, or after a jump whatever it held then. */
static void end_call(void) {
    for (allocation *each = LIST_FIRST(&call.allocations), *next; each; each = next) {
        next = LIST_NEXT(each, links);
        free(each);
    }
    memset(&call, 0, sizeof call);
}

bool libsvm_solve(const struct svm_problem *problem, int type, double penalty,
                  libsvm_solution *solution, work_context *context, failure *why) {
    call.bytes_left = libsvm_bytes(problem->l);
    call.context = context;
    call.why = why;
    if (setjmp(call.exit)) {
        end_call();
        return false;
    }
    train(problem, type, penalty, solution);
    end_call();
    return true;
}
