#include "core/learn/model.h"

#include "core/query/matrix.h"

void model_free(model *self) {
    spec_release(&self->spec);
    graph_list_free(&self->supports);
    svm_free(&self->machine);
    *self = (model){0};
}

bool model_predict(const model *self, const graph_list *queries, double *predictions,
                   double *scores, work_context *context, failure *why) {
    size_t classes = self->machine.class_count;
    double *scratch = ALLOCATE(double, 2 * classes);
    if (!scratch) return failure_no_memory(why);
    matrix *values =
        matrix_open(&self->spec, queries, &self->supports, MATRIX_VALUES, context, why);
    bool going = values;
    for (matrix_stripe stripe;
         going && (going = matrix_next(values, &stripe, why)) && stripe.row_count;) {
        for (size_t i = 0, query = stripe.first_row; i < stripe.row_count; i++, query++) {
            predictions[query] =
                svm_decide(&self->machine, stripe.cells + i * self->supports.count, scratch);
            memcpy(scores + query * classes, scratch, classes * sizeof *scores);
        }
    }
    matrix_close(values);
    free(scratch);
    return going;
}
