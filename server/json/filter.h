/* {"class": "safe", "meta.mass": {"lt": 300}, "or": [{"meta.tags": "acid"}, {"text": "COOH"}]} */
#pragma once

#include "core/query/filter.h"
#include "server/json/write.h"

typedef struct {
    filter filter; /* its texts point into the JSON, which must outlive it */
    buffer conditions;
    size_t test_count;
} parsed_filter;

/* A NULL value passes every graph. Free the result whether this succeeds or not. */
bool read_filter(const json_t *value, parsed_filter *self, failure *why);
void parsed_filter_free(parsed_filter *self);

/* Warns, as the items of a list, of the first few fields that none of the graphs has, or has only
 * with another type than the filter tests for. */
bool write_filter_warnings(json_writer *out, const filter *self, const snapshot *graphs,
                           work_context *context, failure *why);

/* Fails if the filter rules graphs out by such a field, since that rules out none. */
bool check_filter_exclusions(const filter *self, const snapshot *graphs, work_context *context,
                             failure *why);
