/* The folder of a server that was started with --temporary. */
#pragma once

#include "server/config.h"

/* Makes a folder in TMPDIR that only this user can enter, and points `db` and `directory` at it.
 * Call it once, before any thread starts. */
bool temporary_create(config *settings, failure *why);

/* Removes that folder, if there is one. Other threads may still be using it. */
void temporary_remove(void);
