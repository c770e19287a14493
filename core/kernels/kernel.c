#include "core/kernels/kernel.h"

#include <inttypes.h>
#include <stdio.h>

kernel_spec kernel_defaults(const kernel *self) {
    return (kernel_spec){
        .kernel = self,
        .options = {.h = self->takes & TAKES_H ? 3 : 0, .bits = self->takes & TAKES_BITS ? 64 : 0},
        .normalize = true,
        .form = FORM_GAUSSIAN,
    };
}

bool kernel_admits(const kernel_spec *spec, const graph *subject, uint32_t max_matched_vertices,
                   failure *why) {
    bool subdivided = spec->options.edge_labels;
    if (subdivided && subject->flags & GRAPH_HAS_AMBIGUOUS_EDGE)
        return failure_set(why, FAILURE_INVALID, "ambiguous_edge_label",
                           "The graph \"%.100s\" lists one edge with two different labels. Give "
                           "each edge one label, or set edge_labels to false.",
                           graph_id(subject));
    uint64_t vertices = (uint64_t)subject->vertex_count + (subdivided ? subject->edge_count : 0);
    if (spec->kernel->match && vertices > max_matched_vertices)
        return failure_set(why, FAILURE_LIMIT, "assignment_limit",
                           "The graph \"%.100s\" has %" PRIu64 " vertices%s, and %s takes at most "
                           "%" PRIu32 ". Use a histogram kernel such as wl, filter the graph out, "
                           "or raise --max-assignment-vertices.",
                           graph_id(subject), vertices, subdivided ? " with its edges" : "",
                           spec->kernel->name, max_matched_vertices);
    return true;
}

const blob *kernel_extract(const kernel_spec *spec, const graph *subject, work_context *context,
                           failure *why) {
    adjacency source = {.first = (uint32_t[]){0}};
    if (subject && !adjacency_of(subject, spec->options.edge_labels, &source, why)) return NULL;
    buffer out = {0};
    const blob *features = NULL;
    if (spec->kernel->features->extract(&source, &spec->options, &out, context, why)) {
        features = out.failed ? NULL : blob_new(buffer_span(&out));
        if (!features) failure_no_memory(why);
    }
    buffer_free(&out);
    if (subject) adjacency_free(&source);
    return features;
}

feature_key kernel_feature_key(const kernel_spec *spec) {
    const feature_options *options = &spec->options;
    feature_key key;
    snprintf(key.text, sizeof key.text, "%s h=%" PRIu32 " bits=%" PRIu32 " seed=%" PRIu64 "%s",
             spec->kernel->features->name, options->h, options->bits, options->seed,
             options->edge_labels ? " edge-labels" : "");
    return key;
}
