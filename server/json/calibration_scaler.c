/* A scaler as JSON, each list running over a vertex's measurements:
 *
 *   {"id": "...", "weight_unit": 2.5, "mean": [...], "deviation": [...]}
 */
#include "core/engines/mapping/scaler.h"
#include "server/json/calibration.h"
#include "server/json/read.h"

static bool read_columns(const json_t *value, const char *key, bool positive, size_t count,
                         column_moments *columns, failure *why) {
    const json_t *list = read_member(value, key);
    if (list ? !json_is_array(list) || json_array_size(list) != count : count > 0) {
        read_mismatch(list, "a list with a number for each measurement", why);
        return failure_under_key(why, key);
    }
    for (size_t i = 0; i < count; i++) {
        const json_t *given = json_array_get(list, i);
        double number = json_number_value(given);
        *(positive ? &columns[i].deviation : &columns[i].mean) = number;
        if (json_is_number(given) && (!positive || number > 0)) continue;
        read_mismatch(given, positive ? "a positive number" : "a number", why);
        failure_prepend_index(why, i);
        return failure_under_key(why, key);
    }
    return true;
}

static const calibration *read_scaler(const json_t *value, uint32_t depth, failure *why) {
    (void)depth;
    double unit = 1;
    if (!read_known_keys(value, WORDS("id", "weight_unit", "mean", "deviation"), why) ||
        !read_number(value, "weight_unit", &unit, why))
        return NULL;
    if (unit <= 0) {
        read_mismatch(read_member(value, "weight_unit"), "a positive number", why);
        failure_under_key(why, "weight_unit");
        return NULL;
    }
    size_t count = json_array_size(read_member(value, "mean"));
    column_moments *columns = ALLOCATE_ZEROED(column_moments, count);
    const scaler *fitted = NULL;
    if ((columns || failure_no_memory(why)) &&
        read_columns(value, "mean", false, count, columns, why) &&
        read_columns(value, "deviation", true, count, columns, why) &&
        !(fitted = scaler_new(unit, columns, count)))
        failure_no_memory(why);
    free(columns);
    return (const calibration *)fitted;
}

static void write_scaler(json_writer *out, const calibration *header) {
    const scaler *fitted = (const scaler *)header;
    write_number_member(out, "weight_unit", fitted->weight_unit);
    write_begin_list_member(out, "mean");
    for (uint32_t i = 0; i < fitted->column_count; i++) write_number(out, fitted->columns[i].mean);
    write_end_list(out);
    write_begin_list_member(out, "deviation");
    for (uint32_t i = 0; i < fitted->column_count; i++)
        write_number(out, fitted->columns[i].deviation);
    write_end_list(out);
}

static bool is_long(const calibration *header) {
    return 2 * (size_t)((const scaler *)header)->column_count > MOST_BRIEF_NUMBERS;
}

const calibration_form SCALER_FORM = {&SCALER_TYPE, read_scaler, write_scaler, is_long};
