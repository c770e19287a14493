/* A standardizer as JSON, each list running over the levels 1..h:
 *
 *   {"id": "...", "vertex_labels": {"C": {"mean": [...], "deviation": [...]}}, "edge_labels": {}}
 */
#pragma once

#include <jansson.h>

#include "core/features/standardizer.h"
#include "server/json/write.h"

/* A digest of a standardizer, by which a request may name one instead of spelling it out. */
typedef struct {
    char text[17];
} calibration_id;

calibration_id calibration_id_of(const standardizer *fitted);

const standardizer *read_calibration(const json_t *value, uint32_t h, failure *why);
void write_calibration(json_writer *out, const standardizer *fitted);
