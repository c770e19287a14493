/* Reads the database into memory at start-up. */
#pragma once

#include "server/service/catalog.h"
#include "store/store.h"

/* Every corpus, with its graphs and the calibrations in use. Features follow at first use. */
catalog *load_catalog(store *source, failure *why);
