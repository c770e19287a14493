/* The C steps of migrations. Each runs after the SQL of its version, in the same transaction. It
 * describes the formats of its own time, so it shares no constants with the rest of the program. */
#pragma once

#include "store/sql.h"

typedef bool migration_step(connection *writer, failure *why);

migration_step migrate_to_2;
