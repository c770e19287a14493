#include "server/json/calibration.h"

#include <inttypes.h>

static const calibration_form *const FORMS[] = {&RARITY_FORM, &SCALER_FORM, &STANDARDIZER_FORM};

static const calibration_form *form_of(const calibration_type *type) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(FORMS) && FORMS[i]->type != type) i++;
    return FORMS[i];
}

calibration_name calibration_id_text(uint64_t id) {
    calibration_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64, id);
    return name;
}

bool calibration_id_parse(const char *text, uint64_t *id) {
    *id = text ? strtoull(text, NULL, 16) : 0;
    return *id && !strcmp(text, calibration_id_text(*id).text);
}

const calibration *read_calibration(const json_t *value, const calibration_type *type,
                                    uint32_t depth, failure *why) {
    return form_of(type)->read(value, depth, why);
}

void write_calibration(json_writer *out, const calibration *fitted) {
    write_begin_object(out);
    write_string_member(out, "id", calibration_id_text(fitted->id).text);
    form_of(fitted->type)->write(out, fitted);
    write_end_object(out);
}

bool calibration_is_long(const calibration *fitted) {
    return form_of(fitted->type)->is_long(fitted);
}
