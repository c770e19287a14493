/* A spec as JSON: {"name": "mdkv", "h": 3, "sigma": [1.5, 2, 4, 9], ...}, or just the name. */
#pragma once

#include "core/interface/kernel.h"
#include "server/json/write.h"

/* The caller releases the spec, whether this succeeds or not. A calibration may be named by its id
 * only where `ids_allowed`, since something must then look it up. */
bool read_kernel(const json_t *value, bool ids_allowed, kernel_spec *spec, failure *why);

typedef enum {
    CALIBRATIONS_WHOLE,
    CALIBRATIONS_BRIEF, /* a long one is named by its id */
    CALIBRATIONS_NAMED,
} calibration_detail;

/* What read_kernel takes back as the very same numbers. */
void write_kernel(json_writer *out, const kernel_spec *spec, calibration_detail detail);

/* Writes a sentence, as an item of a list, for each part that these GRAPH_ flags stand for and that
 * the kernel, or a framework's base, has no parameter for. A part that a parameter turns off was
 * left out on purpose. */
void write_unused_parts(json_writer *out, const kernel_spec *spec, uint32_t graph_flags);
