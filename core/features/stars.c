#include "core/features/stars.h"

bool stars_list(const adjacency *source, point_list *stars, work_context *context, failure *why) {
    if (!point_list_init(stars, source->vertex_count, STAR_LEAVES + source->label_count, context,
                         why))
        return false;
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        if (source->label_of[v]) point_list_add(stars, STAR_ROOT, source->label_of[v]);
        for (uint32_t e = source->first[v]; e < source->first[v + 1]; e++) {
            point_list_add(stars, STAR_DEGREE, 1);
            point_list_add(stars, STAR_LEAVES + source->label_of[source->neighbours[e]], 1);
        }
        if (!point_list_end_point(stars, why)) return false;
    }
    return point_list_rank(stars, why);
}

static bool extract(const adjacency *source, const feature_options *options, buffer *out,
                    work_context *context, failure *why) {
    (void)options;
    point_list stars;
    bool listed = stars_list(source, &stars, context, why);
    if (listed) {
        census_append(source, out);
        point_table_append(&stars, out);
    }
    point_list_free(&stars);
    return listed;
}

const feature_type FEATURES_STARS = {.name = "stars-1", .extract = extract};
