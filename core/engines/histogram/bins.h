/* Turns measurements and weights into features, with no fit. Each number is counted in a bin at
 * each of several scales, so that two numbers share the more bins the nearer they are: a pyramid
 * match (Grauman and Darrell, 2005), on a logarithmic axis. */
#pragma once

#include "core/engines/histogram/histogram.h"

/* Adds narrow keys to the level that is being counted. */
bool histogram_count_bins(histogram_writer *writer, failure *why);
