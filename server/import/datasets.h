/* The layouts that a zip can hold. Each lists a whole set of graphs, a part of them to a file. */
#pragma once

#include "server/import/collector.h"
#include "server/import/zip.h"

bool is_ogb(const zip_file *zip);
bool read_ogb(collector *owner, zip_file *zip, failure *why);

bool read_tudataset(collector *owner, zip_file *zip, failure *why);
