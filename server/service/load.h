/* Reads the database into memory at start-up. */
#pragma once

#include "server/service/catalog.h"
#include "server/service/service.h"
#include "store/store.h"

/* Every corpus, with its graphs' stubs and the calibrations in use. Features follow at first use.
 */
catalog *load_catalog(store *source, pool *threads, failure *why);

/* Lists the sets of features that the database holds, so that they count against --max-cache. */
bool load_cached_sets(service *owner, failure *why);
