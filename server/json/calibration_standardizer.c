/* A standardizer as JSON, each list running over the levels 1..h:
 *
 *   {"id": "...", "vertex_labels": {"C": {"mean": [...], "deviation": [...]}}, "edge_labels": {},
 *    "edge_types": [{"out": "calls", "in": null, "mean": [...], "deviation": [...]}]}
 *
 * "edge_labels" are those of edges that have become vertices. An edge's type is named by the labels
 * of its two arcs, with null for no arc, and {"part": label} for a shown_arc that is `partial`.
 */
#include "core/engines/mapping/standardizer.h"
#include "server/json/calibration.h"
#include "server/json/read.h"

enum { MOST_BRIEF_LABEL_BYTES = 64 << 10 };

static const char *const GROUPS[] = {"vertex_labels", "edge_labels"}, *const ARC_KEYS[] = {"out",
                                                                                           "in"};

/* Wider than any fit, and narrow enough that no squared distance overflows. */
static const double LEAST_DEVIATION = 1e-20, MOST_MOMENT = 1e120;

static bool read_levels(const json_t *entry, const char *key, uint32_t h, double least,
                        double *levels, failure *why) {
    const json_t *list = read_member(entry, key);
    if (!json_is_array(list) || json_array_size(list) != h) {
        read_mismatch(list, "a list with a number for each level from 1 to h", why);
        return failure_under_key(why, key);
    }
    for (uint32_t i = 0; i < h; i++) {
        const json_t *number = json_array_get(list, i);
        levels[i + 1] = json_number_value(number);
        if (json_is_number(number) && levels[i + 1] >= least && levels[i + 1] <= MOST_MOMENT)
            continue;
        read_mismatch(number, least > 0 ? "a positive number" : "a number that is not negative",
                      why);
        failure_prepend_index(why, i);
        return failure_under_key(why, key);
    }
    return true;
}

static bool read_moments(const json_t *entry, axis_name name, uint32_t h, buffer *labels,
                         failure *why) {
    label_moments moments = {name, .deviation = {1}};
    if (!read_levels(entry, "mean", h, 0, moments.mean, why) ||
        !read_levels(entry, "deviation", h, LEAST_DEVIATION, moments.deviation, why))
        return false;
    buffer_append(labels, &moments, sizeof moments);
    return true;
}

static bool read_group(const json_t *group, bool of_edge, uint32_t h, buffer *labels,
                       failure *why) {
    if (group && !json_is_object(group)) return read_mismatch(group, "an object", why);
    const char *text;
    json_t *entry;
    json_object_foreach((json_t *)group, text, entry) {
        axis_name name = {{label_code(text, of_edge), text, of_edge}};
        if (!read_known_keys(entry, WORDS("mean", "deviation"), why) ||
            !read_moments(entry, name, h, labels, why))
            return failure_under_key(why, text);
    }
    return true;
}

static bool read_arc(const json_t *entry, const char *key, shown_arc *arc, failure *why) {
    const json_t *given = read_member(entry, key);
    arc->partial = json_object_size(given) == 1;
    arc->label = json_string_value(arc->partial ? json_object_get(given, "part") : given);
    return !given || arc->label || read_mismatch(given, "an arc's label, or null", why) ||
           failure_under_key(why, key);
}

static bool read_edge_type(const json_t *entry, uint32_t h, buffer *labels, failure *why) {
    axis_name name = {0};
    if (!read_known_keys(entry, WORDS(ARC_KEYS[0], ARC_KEYS[1], "mean", "deviation"), why) ||
        !read_arc(entry, ARC_KEYS[0], &name.arcs[0], why) ||
        !read_arc(entry, ARC_KEYS[1], &name.arcs[1], why))
        return false;
    name.label.code = edge_type_of(name.arcs[0], name.arcs[1]);
    if (name.label.code == PLAIN_EDGE || !(name.arcs[0].label || name.arcs[1].label))
        return read_mismatch(entry, "a type of edge that has a label or a direction", why);
    return read_moments(entry, name, h, labels, why);
}

static bool read_edge_types(const json_t *list, uint32_t h, buffer *labels, failure *why) {
    if (list && !json_is_array(list)) return read_mismatch(list, "a list", why);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read_edge_type(json_array_get(list, i), h, labels, why))
            return failure_under_index(why, i);
    BUFFER_SORT(labels, label_moments, compare_uint64);
    const label_moments *all = BUFFER_ITEMS(labels, label_moments);
    for (size_t i = 1; i < BUFFER_COUNT(labels, label_moments); i++)
        if (!compare_uint64(&all[i - 1], &all[i]))
            return read_mismatch(list, "a list that names each type of edge once", why);
    return true;
}

static const calibration *read_standardizer(const json_t *value, uint32_t h, failure *why) {
    buffer labels = {0};
    bool read = read_known_keys(value, WORDS("id", GROUPS[0], GROUPS[1], "edge_types"), why) &&
                (read_edge_types(read_member(value, "edge_types"), h, &labels, why) ||
                 failure_under_key(why, "edge_types"));
    for (size_t g = 0; read && g < COUNT_OF(GROUPS); g++)
        read = read_group(read_member(value, GROUPS[g]), g, h, &labels, why) ||
               failure_under_key(why, GROUPS[g]);
    const standardizer *fitted = NULL;
    if (read && !labels.failed)
        fitted = standardizer_new(BUFFER_ITEMS(&labels, label_moments),
                                  BUFFER_COUNT(&labels, label_moments), h);
    if (read && !fitted) failure_no_memory(why);
    buffer_free(&labels);
    return (const calibration *)fitted;
}

/* Ends the object that names them. */
static void write_moments(json_writer *out, const label_moments *moments, uint32_t h) {
    write_key(out, "mean");
    write_numbers(out, moments->mean + 1, h);
    write_key(out, "deviation");
    write_numbers(out, moments->deviation + 1, h);
    write_end_object(out);
}

static void write_arc(json_writer *out, const char *key, shown_arc arc) {
    if (arc.partial) write_begin_object_member(out, key);
    write_string_member(out, arc.partial ? "part" : key, arc.label);
    if (arc.partial) write_end_object(out);
}

/* The list is left out where it would be empty. */
static void write_edge_types(json_writer *out, const standardizer *fitted) {
    size_t written = 0;
    for (uint32_t i = 0; i < fitted->label_count; i++) {
        const label_moments *each = &fitted->labels[i];
        if (each->name.label.text) continue;
        if (!written++) write_begin_list_member(out, "edge_types");
        write_begin_object(out);
        for (int arc = 0; arc < 2; arc++) write_arc(out, ARC_KEYS[arc], each->name.arcs[arc]);
        write_moments(out, each, fitted->header.depth);
    }
    if (written) write_end_list(out);
}

static void write_standardizer(json_writer *out, const calibration *header) {
    const standardizer *fitted = (const standardizer *)header;
    for (size_t g = 0; g < COUNT_OF(GROUPS); g++) {
        write_begin_object_member(out, GROUPS[g]);
        for (uint32_t i = 0; i < fitted->label_count; i++) {
            const coded_label *label = &fitted->labels[i].name.label;
            if (!label->text || label->of_edge != g) continue;
            write_begin_object_member(out, label->text);
            write_moments(out, &fitted->labels[i], header->depth);
        }
        write_end_object(out);
    }
    write_edge_types(out, fitted);
}

static bool is_long(const calibration *header) {
    const standardizer *fitted = (const standardizer *)header;
    if (2 * (size_t)header->depth * fitted->label_count > MOST_BRIEF_NUMBERS) return true;
    size_t bytes = 0;
    for (uint32_t i = 0; i < fitted->label_count && bytes <= MOST_BRIEF_LABEL_BYTES; i++)
        bytes += axis_name_size(&fitted->labels[i].name);
    return bytes > MOST_BRIEF_LABEL_BYTES;
}

const calibration_form STANDARDIZER_FORM = {&STANDARDIZER_TYPE, read_standardizer,
                                            write_standardizer, is_long};
