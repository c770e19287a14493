/* What makes a file ours, and how an older one is brought up to date. */
#pragma once

#include "store/sql.h"

/* Reads the header itself, since even opening a database can write to it. An empty file passes. */
bool schema_check_file(int file, const char *path, failure *why);

/* Runs the migrations that the file has not had, each in one transaction. */
bool schema_migrate(connection *writer, const char *path, bool is_temporary, failure *why);
