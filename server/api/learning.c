#include "server/api/learning.h"

#include "server/json/kernel.h"
#include "server/service/cache.h"

static bool gather_features(void *asked, const kernel_spec *spec, const graph *const *graphs,
                            size_t count, graph_list *gathered, work_context *context,
                            failure *why) {
    const query *source = asked;
    return cache_gather(source->service, &source->view, spec, graphs, count, gathered, context,
                        why);
}

feature_source query_feature_source(query *asked) {
    return (feature_source){gather_features, asked};
}

void write_target_member(json_writer *out, const char *key, const names *classes, double value) {
    if (classes->count)
        write_string_member(out, key, names_text(classes, value));
    else
        write_number_member(out, key, value);
}

void write_scores_member(json_writer *out, const names *classes, const class_score *verdict) {
    write_begin_object_member(out, "scores");
    for (uint32_t c = 0; c < classes->count; c++)
        write_number_member(out, names_text(classes, c), verdict[c].score);
    write_end_object(out);
}

void write_probabilities_member(json_writer *out, const names *classes,
                                const class_score *verdict) {
    write_begin_object_member(out, "probabilities");
    for (uint32_t c = 0; c < classes->count; c++)
        write_number_member(out, names_text(classes, c), verdict[c].confidence);
    write_end_object(out);
}

/* The corpus keeps only the first term's calibration, so the second's cannot go by its id. */
void write_second_term(json_writer *out, const kernel_sum *sum) {
    if (sum->count < 2) return;
    write_begin_object_member(out, "plus");
    write_key(out, "kernel");
    write_kernel(out, &sum->specs[1], CALIBRATIONS_WHOLE);
    write_number_member(out, "scale", sum->scales[1]);
    write_end_object(out);
}
