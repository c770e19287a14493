#pragma once

#include "server/import/collector.h"

/* Reads a zip that holds one TUDataset. */
bool read_tudataset(collector *owner, const spool *zip, failure *why);
