/* Calibrations as JSON. Each type has a form of its own, which starts with its "id". */
#pragma once

#include "core/base/failure.h"
#include "core/interface/parameter.h"
#include "server/json/write.h"

/* An id as requests and replies spell it: 16 hexadecimal digits. */
typedef struct {
    char text[17];
} calibration_name;

calibration_name calibration_id_text(uint64_t id);

/* False if `text` is NULL or spells no id. */
bool calibration_id_parse(const char *text, uint64_t *id);

/* `depth` is that of the kernel that it is for. */
const calibration *read_calibration(const json_t *value, const calibration_type *type,
                                    uint32_t depth, failure *why);
void write_calibration(json_writer *out, const calibration *fitted);

/* Whether it is too long to repeat in every reply. */
bool calibration_is_long(const calibration *fitted);

/* What a calibration may hold and not be long: about 64 KiB of them. */
enum { MOST_BRIEF_NUMBERS = 3000 };

/* What the form of one type supplies. Its writer gives the members that follow the id. */
typedef struct {
    const calibration_type *type;
    const calibration *(*read)(const json_t *value, uint32_t depth, failure *why);
    void (*write)(json_writer *out, const calibration *fitted);
    bool (*is_long)(const calibration *fitted);
} calibration_form;

extern const calibration_form RARITY_FORM;       /* calibration_rarity.c */
extern const calibration_form STANDARDIZER_FORM; /* calibration_standardizer.c */
extern const calibration_form SCALER_FORM;       /* calibration_scaler.c */
