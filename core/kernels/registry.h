/* Every kernel that requests can name. */
#pragma once

#include "core/interface/kernel.h"

/* Ends at a NULL. The first is a new corpus's default. */
extern const kernel *const KERNELS[];

/* By name or alias; NULL when there is none. */
const kernel *kernel_named(const char *name);
