/* Kernels as JSON: reading a request's, writing a resolved one, and describing the registry. */
#pragma once

#include <jansson.h>

#include "core/kernels/kernel.h"
#include "server/json/calibration.h"

/* A name or an object. The caller releases `spec->standardizer`. A calibration that is only named
 * goes to `named`, which is otherwise empty; where `named` is NULL, naming one is an error. */
bool read_kernel(const json_t *value, kernel_spec *spec, calibration_id *named, failure *why);

/* What read_kernel takes back as the very same numbers. */
void write_kernel(json_writer *out, const kernel_spec *spec);

/* The same, but a calibration of over 64 KiB is only named. */
void write_kernel_briefly(json_writer *out, const kernel_spec *spec);

/* The same in ASCII, and short enough for proxies: a large calibration is only named. */
void write_kernel_header(buffer *out, const kernel_spec *spec);

/* One entry of GET /v1/kernels. */
void write_kernel_description(json_writer *out, const kernel *self);
