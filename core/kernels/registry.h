/* Every kernel that requests can name. */
#pragma once

#include "core/interface/kernel.h"

/* Ends at a NULL. */
extern const kernel *const KERNELS[];

/* By name or alias; NULL when there is none. */
const kernel *kernel_named(const char *name);
