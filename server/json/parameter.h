/* One parameter's value as JSON, for the types that a grid can list: booleans, integers, numbers
 * and choices. */
#pragma once

#include "core/base/failure.h"
#include "core/interface/spec.h"
#include "server/json/write.h"

bool read_parameter(const json_t *given, const parameter *declared, parameter_value *value,
                    failure *why);
void write_parameter(json_writer *out, const parameter *declared, const parameter_value *value);

/* The members of an open object that give its range or, under `choices_key`, its choices. */
void write_parameter_range(json_writer *out, const parameter *declared, const char *choices_key);

/* Whether it is the text "auto", which leaves a scale to be fitted. */
bool json_is_auto(const json_t *given);
