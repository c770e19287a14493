/* What the registry's declarations say, for clients. */
#pragma once

#include "core/interface/kernel.h"
#include "server/json/write.h"

/* One entry of GET /v1/kernels, from which the dashboard makes its form. */
void write_kernel_description(json_writer *out, const kernel *described);

/* Members of OpenAPI's `schemas`: KernelName, KernelObject and Grid. */
void write_kernel_schemas(json_writer *out);
