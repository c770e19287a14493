#include "core/kernels/node_labels.h"

const parameter PARAMETER_NODE_LABELS = {
    .name = "node_labels",
    .summary = "Use the vertices' labels.",
    .type = TYPE_BOOLEAN,
    .effect = AFFECTS_FEATURES,
    .default_value = true,
};

/* The vertices that stand for edges keep their labels. */
static void blank_labels(const adjacency *source, adjacency *shown) {
    const coded_label blank = {label_code("", false), ""};
    shown->labels[0] = blank;
    shown->label_count = 1;
    for (uint32_t i = 0; i < source->label_count; i++)
        if (source->labels[i].of_edge) shown->labels[shown->label_count++] = source->labels[i];
    qsort(shown->labels, shown->label_count, sizeof blank, compare_uint64);
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        const coded_label *own = &source->labels[source->label_of[v]];
        const coded_label *found = bsearch(own->of_edge ? own : &blank, shown->labels,
                                           shown->label_count, sizeof blank, compare_uint64);
        shown->label_of[v] = found - shown->labels;
    }
}

bool node_labels_extract(feature_extractor *extract, const kernel_spec *spec,
                         const adjacency *source, buffer *out, work_context *context,
                         failure *why) {
    if (spec_integer(spec, &PARAMETER_NODE_LABELS) || !source->vertex_count)
        return extract(spec, source, out, context, why);
    adjacency shown = *source;
    shown.labels = ALLOCATE(coded_label, source->label_count + 1);
    shown.label_of = ALLOCATE(uint32_t, source->vertex_count);
    bool extracted = (shown.labels && shown.label_of) || failure_no_memory(why);
    if (extracted) {
        blank_labels(source, &shown);
        extracted = extract(spec, &shown, out, context, why);
    }
    free(shown.labels);
    free(shown.label_of);
    return extracted;
}
