/* A standardizer as JSON, each list running over the levels 1..h:
 *
 *   {"id": "...", "vertex_labels": {"C": {"mean": [...], "deviation": [...]}}, "edge_labels": {}}
 */
#include "core/engines/mapping/standardizer.h"
#include "server/json/calibration.h"
#include "server/json/read.h"

/* That many numbers also take about 64 KiB. */
enum { MOST_BRIEF_NUMBERS = 3000, MOST_BRIEF_LABEL_BYTES = 64 << 10 };

static const char *const GROUPS[] = {"vertex_labels", "edge_labels"};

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

static bool read_group(const json_t *group, bool of_edge, uint32_t h, buffer *labels,
                       failure *why) {
    if (group && !json_is_object(group)) return read_mismatch(group, "an object", why);
    const char *text;
    json_t *entry;
    json_object_foreach((json_t *)group, text, entry) {
        label_moments moments = {{label_code(text, of_edge), text, of_edge}, .deviation = {1}};
        if (!read_known_keys(entry, WORDS("mean", "deviation"), why) ||
            !read_levels(entry, "mean", h, 0, moments.mean, why) ||
            !read_levels(entry, "deviation", h, LEAST_DEVIATION, moments.deviation, why))
            return failure_under_key(why, text);
        buffer_append(labels, &moments, sizeof moments);
    }
    return true;
}

static const calibration *read_standardizer(const json_t *value, uint32_t h, failure *why) {
    buffer labels = {0};
    bool read = read_known_keys(value, WORDS("id", GROUPS[0], GROUPS[1]), why);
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

static void write_standardizer(json_writer *out, const calibration *header) {
    const standardizer *fitted = (const standardizer *)header;
    for (size_t g = 0; g < COUNT_OF(GROUPS); g++) {
        write_begin_object_member(out, GROUPS[g]);
        for (uint32_t i = 0; i < fitted->label_count; i++) {
            const label_moments *each = &fitted->labels[i];
            if (each->label.of_edge != g) continue;
            write_begin_object_member(out, each->label.text);
            write_key(out, "mean");
            write_numbers(out, each->mean + 1, header->depth);
            write_key(out, "deviation");
            write_numbers(out, each->deviation + 1, header->depth);
            write_end_object(out);
        }
        write_end_object(out);
    }
}

static bool is_long(const calibration *header) {
    const standardizer *fitted = (const standardizer *)header;
    if (2 * (size_t)header->depth * fitted->label_count > MOST_BRIEF_NUMBERS) return true;
    size_t bytes = 0;
    for (uint32_t i = 0; i < fitted->label_count && bytes <= MOST_BRIEF_LABEL_BYTES; i++)
        bytes += strlen(fitted->labels[i].label.text);
    return bytes > MOST_BRIEF_LABEL_BYTES;
}

const calibration_form STANDARDIZER_FORM = {&STANDARDIZER_TYPE, read_standardizer,
                                            write_standardizer, is_long};
