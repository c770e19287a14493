#pragma once

#include <stdbool.h>

/* From here on, no database that this process opens waits for the disk. That suits one which nobody
 * will open again: creating it otherwise takes 20 syncs. False if memory ran out. */
bool store_never_sync(void);
